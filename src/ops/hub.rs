use crate::api::hub::*;
use crate::api::{Code, Done, Result};
use crate::host::context::Context;

pub fn status(_: &Context, _: HubStatusParams) -> Result<Done> {
    Err(Code::Fail.error("not built yet"))
}

pub fn up(_: &Context, _: HubUpParams) -> Result<Done> {
    Err(Code::Fail.error("not built yet"))
}

pub fn restart(_: &Context, _: HubRestartParams) -> Result<Done> {
    Err(Code::Fail.error("not built yet"))
}

pub fn down(_: &Context, _: HubDownParams) -> Result<Done> {
    Err(Code::Fail.error("not built yet"))
}

pub fn attach(_: &Context, _: HubAttachParams) -> Result<Done> {
    Err(Code::Fail.error("not built yet"))
}

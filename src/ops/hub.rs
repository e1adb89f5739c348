use crate::api::hub::*;
use crate::api::{Code, Result, attach::Attachment};
use crate::host::context::Context;

pub fn status(_: &Context, _: HubStatusParams) -> Result<HubStatus> {
    Err(Code::Fail.error("not built yet"))
}

pub fn up(_: &Context, _: HubUpParams) -> Result<HubUp> {
    Err(Code::Fail.error("not built yet"))
}

pub fn restart(_: &Context, _: HubRestartParams) -> Result<HubUp> {
    Err(Code::Fail.error("not built yet"))
}

pub fn down(_: &Context, _: HubDownParams) -> Result<HubDown> {
    Err(Code::Fail.error("not built yet"))
}

pub fn attach(_: &Context, _: HubAttachParams) -> Result<Attachment> {
    Err(Code::Fail.error("not built yet"))
}

use crate::api::restore::*;
use crate::api::{Code, Done, Result};
use crate::host::context::Context;

pub fn plan(_: &Context, _: RestorePlanParams) -> Result<Done> {
    Err(Code::Fail.error("not built yet"))
}

pub fn apply(_: &Context, _: RestoreApplyParams) -> Result<Done> {
    Err(Code::Fail.error("not built yet"))
}

pub fn list(_: &Context, _: RestoreListParams) -> Result<Done> {
    Err(Code::Fail.error("not built yet"))
}

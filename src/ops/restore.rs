use crate::api::restore::*;
use crate::api::{Code, Result};
use crate::host::context::Context;

pub fn plan(_: &Context, _: RestorePlanParams) -> Result<RestorePlan> {
    Err(Code::Fail.error("not built yet"))
}

pub fn apply(_: &Context, _: RestoreApplyParams) -> Result<RestoreReport> {
    Err(Code::Fail.error("not built yet"))
}

pub fn list(_: &Context, _: RestoreListParams) -> Result<RestoreList> {
    Err(Code::Fail.error("not built yet"))
}

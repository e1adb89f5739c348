use crate::api::gc::*;
use crate::api::{Code, Done, Result};
use crate::host::context::Context;

pub fn plan(_: &Context, _: GcPlanParams) -> Result<Done> {
    Err(Code::Fail.error("not built yet"))
}

pub fn apply(_: &Context, _: GcApplyParams) -> Result<Done> {
    Err(Code::Fail.error("not built yet"))
}

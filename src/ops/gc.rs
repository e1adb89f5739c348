use crate::api::gc::*;
use crate::api::{Code, Result};
use crate::host::context::Context;

pub fn plan(_: &Context, _: GcPlanParams) -> Result<GcPlan> {
    Err(Code::Fail.error("not built yet"))
}

pub fn apply(_: &Context, _: GcApplyParams) -> Result<GcReport> {
    Err(Code::Fail.error("not built yet"))
}

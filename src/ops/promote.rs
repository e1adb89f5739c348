use crate::api::promote::*;
use crate::api::{Code, Result};
use crate::host::context::Context;

pub fn run(_: &Context, _: PromoteParams) -> Result<crate::api::new::Launched> {
    Err(Code::Fail.error("not built yet"))
}

use crate::api::promote::*;
use crate::api::{Code, Done, Result};
use crate::host::context::Context;

pub fn run(_: &Context, _: PromoteParams) -> Result<Done> {
    Err(Code::Fail.error("not built yet"))
}

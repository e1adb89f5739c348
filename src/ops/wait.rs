use crate::api::wait::*;
use crate::api::{Code, Done, Result};
use crate::host::context::Context;

pub fn run(_: &Context, _: WaitParams) -> Result<Done> {
    Err(Code::Fail.error("not built yet"))
}

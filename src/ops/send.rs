use crate::api::send::*;
use crate::api::{Code, Done, Result};
use crate::host::context::Context;

pub fn run(_: &Context, _: SendParams) -> Result<Done> {
    Err(Code::Fail.error("not built yet"))
}

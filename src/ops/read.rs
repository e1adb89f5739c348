use crate::api::read::*;
use crate::api::{Code, Done, Result};
use crate::host::context::Context;

pub fn run(_: &Context, _: ReadParams) -> Result<Done> {
    Err(Code::Fail.error("not built yet"))
}

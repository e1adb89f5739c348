use crate::api::adopt::*;
use crate::api::{Code, Done, Result};
use crate::host::context::Context;

pub fn run(_: &Context, _: AdoptParams) -> Result<Done> {
    Err(Code::Fail.error("not built yet"))
}

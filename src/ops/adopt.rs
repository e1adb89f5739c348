use crate::api::adopt::*;
use crate::api::new::Launched;
use crate::api::{Code, Result};
use crate::host::context::Context;

pub fn run(_: &Context, _: AdoptParams) -> Result<Launched> {
    Err(Code::Fail.error("not built yet"))
}

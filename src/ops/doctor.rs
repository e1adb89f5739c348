use crate::api::doctor::*;
use crate::api::{Code, Done, Result};
use crate::host::context::Context;

pub fn run(_: &Context, _: DoctorParams) -> Result<Done> {
    Err(Code::Fail.error("not built yet"))
}

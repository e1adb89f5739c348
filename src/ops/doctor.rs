use crate::api::doctor::*;
use crate::api::{Code, Result};
use crate::host::context::Context;

pub fn run(_: &Context, _: DoctorParams) -> Result<Diagnosis> {
    Err(Code::Fail.error("not built yet"))
}

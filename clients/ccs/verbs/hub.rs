use ccs::api::{Code, Result};

/// Not built yet
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args) -> Result<u8> {
    Err(Code::Fail.error("not built yet"))
}

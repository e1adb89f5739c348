use ccs::api::Result;
use ccs::api::adopt::AdoptParams;

use crate::{client, output};

/// Move a claude that runs outside ccs into a session
///
/// It asks that claude to end, waits until it has, and resumes its conversation. It prints the same
/// JSON as `new`.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  ccs adopt api
  ccs adopt . --pid 4242")]
pub struct Args {
    /// Where it runs: a path, a ghq repository, or repo@branch
    target: String,
    /// Which one, if several run there
    #[arg(long)]
    pid: Option<u32>,
    /// Take it even while it is working, which cuts its turn short
    #[arg(short, long)]
    force: bool,
    /// Changes nothing: the output is always JSON
    #[arg(long)]
    json: bool,
}

pub fn run(Args { target, pid, force, json: _ }: Args) -> Result<u8> {
    output::json(&client::call_for_json(AdoptParams { target, pid, force })?);
    Ok(0)
}

use ccs::api::Result;
use ccs::api::hook::{HookEvent, HookParams};

use crate::client;

/// Take a Claude Code hook's JSON from stdin
#[derive(clap::Args)]
pub struct Args {}

#[derive(serde::Deserialize)]
struct Input {
    hook_event_name: String,
    session_id: String,
    cwd: Option<std::path::PathBuf>,
}

pub fn run(_: Args) -> Result<u8> {
    let input: Input = serde_json::from_reader(std::io::stdin().lock()).map_err(anyhow::Error::from)?;
    let event = if input.hook_event_name == "SessionEnd" { HookEvent::Exited } else { HookEvent::Began };
    client::call(HookParams { event, session_id: input.session_id, cwd: input.cwd }).map(|_| 0)
}

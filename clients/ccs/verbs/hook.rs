use std::path::PathBuf;

use ccs::api::hook::{HookEvent, HookParams};
use ccs::api::{Result, SessionId};
use ccs::host::claude::kept;
use ccs::host::context::Context;
use ccs::host::{pending, records, tmux};
use ccs::session::{asks, seen};

use crate::{client, consent, output};

/// Take a Claude Code hook's JSON from stdin
#[derive(clap::Args)]
pub struct Args {
    /// Take no JSON: this process's pane has been hung up on
    #[arg(long)]
    hung_up: bool,
    /// What to do in this very process, in place of telling the server
    role: Option<Role>,
}

#[derive(Clone, clap::ValueEnum)]
enum Role {
    Request,
    Consent,
    Viewed,
}

#[derive(serde::Deserialize)]
struct Input {
    hook_event_name: String,
    session_id: SessionId,
    transcript_path: Option<PathBuf>,
}

fn input<T: serde::de::DeserializeOwned>() -> Result<T> {
    Ok(serde_json::from_reader(std::io::stdin().lock()).map_err(anyhow::Error::from)?)
}

pub fn run(Args { hung_up, role }: Args) -> Result<u8> {
    match role {
        None if hung_up => note_closed_pane()?,
        None => return report(input()?),
        Some(Role::Request) => asks::hook::wait(&Context::local(), input()?)?.iter().for_each(output::json),
        Some(Role::Consent) => consent::ask(&input()?)?.iter().for_each(output::json),
        Some(Role::Viewed) => {
            input::<serde::de::IgnoredAny>().map(|_| seen::mark_if_viewed(&Context::local()))?
        }
    }
    Ok(0)
}

fn report(input: Input) -> Result<u8> {
    let event = match input.hook_event_name.as_str() {
        "SessionEnd" => HookEvent::Exited,
        // This comes at every turn, and so does without the server.
        "Stop" => {
            let context = Context::local();
            pending::remove(&context, &input.session_id);
            return input
                .transcript_path
                .map_or(Ok(()), |file| kept::keep(&context, &input.session_id, &file))
                .map(|()| 0);
        }
        _ => HookEvent::Began,
    };
    client::call(HookParams { event, session_id: input.session_id.into() }).map(|_| 0)
}

/// If its tmux server carries on without the pane, the user has closed that, and the session did not go down.
fn note_closed_pane() -> Result<()> {
    let context = Context::local();
    let panes = tmux::list_panes(&context)?;
    if panes.is_empty() || panes.iter().any(|pane| context.variable("TMUX_PANE") == Some(&pane.id)) {
        return Ok(());
    }
    records::close_seat(&context, std::os::unix::process::parent_id())
}

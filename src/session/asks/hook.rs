//! The `PermissionRequest` hook. It runs in the hook's own process, so that it keeps no server alive.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Context as _;
use serde::Deserialize;
use serde_json::Value;
use tokio::signal::unix::{SignalKind, signal};

use super::{Pending, Reply};
use crate::api::{Result, Status};
use crate::host::claude::calls;
use crate::host::claude::registry::{self, Claude};
use crate::host::clock;
use crate::host::context::Context;
use crate::host::notes::{self, Notes};
use crate::host::process::Process;
use crate::rules::asks::Request;
use crate::rules::asks::calls::START_MS;

/// How often a waiting hook looks whether its request has passed.
const TICK: Duration = Duration::from_millis(200);

/// What Claude Code tells a hook of a tool call.
#[derive(Deserialize)]
pub struct Input {
    #[serde(flatten)]
    pub request: Request,
    transcript_path: PathBuf,
    agent_id: Option<String>,
    pub(super) tool_use_id: Option<String>,
}

impl Input {
    pub(super) fn transcript(&self) -> PathBuf {
        let main = &self.transcript_path;
        self.agent_id.as_ref().map_or_else(|| main.clone(), |agent| calls::of_subagent(main, agent))
    }
}

/// The claude whose hook this process is, if a person can be at its dialogs.
pub(super) fn own_claude(context: &Context) -> Option<Claude> {
    let nearest =
        context.caller.lineage().skip(1).find_map(|process| registry::of_process(context, &process));
    nearest.filter(|claude| !claude.entry.is_headless())
}

/// Notes the request, and waits until it is answered through ccs or has passed. Returns what to print.
pub fn wait(context: &Context, input: Input) -> Result<Option<Value>> {
    let at = clock::now_ms();
    let Some(claude) = own_claude(context) else { return Ok(None) };
    let notes = Notes::of(context, &claude.process);
    let own = Process::get(std::process::id()).filter(|_| input.agent_id.is_none());
    let pending = Pending {
        id: uuid::Uuid::new_v4().simple().to_string()[..12].to_owned(),
        at,
        place: claude.entry.cwd.clone(),
        transcript: input.transcript(),
        hook: own.map(|own| (own.pid, own.start)),
        request: input.request,
    };
    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_all().build().context("cannot wait")?;
    let reply = runtime.block_on(stand_by(context, &claude, &notes, &pending));
    if pending.hook.is_some() {
        notes.remove::<Pending>(&pending.id);
        notes.remove::<Reply>(&pending.id);
    }
    reply
}

async fn stand_by(
    context: &Context,
    claude: &Claude,
    notes: &Notes,
    pending: &Pending,
) -> Result<Option<Value>> {
    // Whoever reads the note may signal at once.
    let mut answered = signal(SignalKind::user_defined1()).context("cannot wait")?;
    let mut dismissed = signal(SignalKind::terminate()).context("cannot wait")?;
    notes.put(&pending.id, pending)?;
    tidy(context, claude, notes);
    let (mut call, mut length) = (None, None);
    while pending.hook.is_some() && claude.process.is_running() {
        tokio::select! {
            _ = dismissed.recv() => break,
            _ = answered.recv() => {}
            () = tokio::time::sleep(TICK) => {}
        }
        if let Some(Reply(reply)) = notes.get(&pending.id) {
            return Ok(Some(reply));
        }
        let now = pending.transcript.metadata().ok().map(|file| file.len());
        if std::mem::replace(&mut length, now) != now {
            call = pending.call();
        }
        let Some(Claude { entry, .. }) = claude.again() else { continue };
        // Where no dialog comes, Claude Code may be waiting for this very hook.
        let has_no_dialog = entry.status() != Status::Waiting && clock::now_ms() > pending.at + START_MS;
        if has_no_dialog || pending.has_passed(&entry, call.as_ref()) {
            break;
        }
    }
    Ok(None)
}

/// Removes the notes that no hook is left to remove.
fn tidy(context: &Context, claude: &Claude, notes: &Notes) {
    notes::sweep(context);
    for old in notes.all::<Pending>() {
        if old.hook().is_none() && old.has_passed(&claude.entry, None) {
            notes.remove::<Pending>(&old.id);
            notes.remove::<Reply>(&old.id);
        }
    }
}

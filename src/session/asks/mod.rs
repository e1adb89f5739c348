//! What a session asks, and passing an answer on.
//!
//! While a dialog shows, one process of ccs's `PermissionRequest` hook waits beside it. An id names that process,
//! and an answer is what it prints, which Claude Code can take for no other request. No key is ever pressed.

pub mod consent;
pub mod hook;

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::api::answer::Asks;
use crate::api::{Slug, Status};
use crate::host::claude::registry::{Claude, Entry};
use crate::host::claude::{calls, transcript};
use crate::host::clock;
use crate::host::context::Context;
use crate::host::notes::{Note, Notes};
use crate::host::process::Process;
use crate::rules::asks::calls::{Call, START_MS, matching};
use crate::rules::asks::{Request, other};
use crate::rules::slug;
use crate::session::follow::start_up_dialog;
use crate::session::observe::{Session, State};

/// How far the registry and the transcript may be behind each other at a dialog, in milliseconds.
const LAG_MS: u64 = 500;

/// A request, as its hook noted it.
#[derive(Serialize, Deserialize)]
pub struct Pending {
    pub id: String,
    pub request: Request,
    /// When the hook began, in epoch milliseconds.
    at: u64,
    /// The directory of the claude that asks.
    place: PathBuf,
    /// The transcript that holds the call.
    transcript: PathBuf,
    /// The pid and start of the hook. A subagent's request has none: its dialog would not show while one waited.
    hook: Option<(u32, u64)>,
}

impl Note for Pending {
    const KIND: &'static str = "request";
}

/// What a hook is to print.
#[derive(Serialize, Deserialize)]
pub struct Reply(pub serde_json::Value);

impl Note for Reply {
    const KIND: &'static str = "reply";
}

impl Pending {
    pub fn call(&self) -> Option<Call> {
        matching(calls::since(&self.transcript, self.at), &self.request, self.at)
    }

    pub fn hook(&self) -> Option<Process> {
        self.hook.and_then(|(pid, start)| Process::get(pid).filter(|hook| hook.start == start))
    }

    /// Whether it has been decided, as far as anything shows. The hook is not told of a yes in the pane, and
    /// the registry does not change between dialogs that were queued together.
    fn has_passed(&self, entry: &Entry, call: Option<&Call>) -> bool {
        let has_moved_on = |slack| entry.status_updated_at > Some(self.at + slack);
        match call {
            Some(call) if call.decided_at().is_some() => true,
            // A subagent that is stopped may leave its call open for good.
            _ if self.hook.is_none() => has_moved_on(START_MS),
            Some(_) => self.hook().is_none(),
            None => self.hook().is_none() || has_moved_on(LAG_MS),
        }
    }

    fn asks(&self) -> Asks {
        self.request.asks(self.id.clone(), self.hook.is_some())
    }
}

/// The noted requests that a claude still waits on, oldest first.
pub fn pending(context: &Context, claude: &Claude) -> Vec<Pending> {
    let is_waiting = claude.entry.status() == Status::Waiting;
    let mut all: Vec<Pending> =
        if is_waiting { Notes::of(context, &claude.process).all() } else { Vec::new() };
    all.retain(|pending| !pending.has_passed(&claude.entry, pending.call().as_ref()));
    all.sort_by_key(|pending| (pending.at, pending.hook));
    all
}

/// What a claude that was seen waiting asks. None if it does not wait, or no longer.
///
/// The registry tells of a dialog a moment before its hook is up, and a moment after it has closed. This waits
/// for those moments to pass.
pub fn of(context: &Context, claude: &Claude) -> Option<Asks> {
    if claude.entry.status() != Status::Waiting {
        return None;
    }
    let look = |is_last: bool| {
        let Some(claude) = claude.again().filter(|now| now.entry.status() == Status::Waiting) else {
            return Some(None);
        };
        let entry = &claude.entry;
        let cause = entry.waiting_for.as_deref().unwrap_or("input needed");
        let dialog = || other(dialog_id((entry.pid, entry.status_updated_at)), cause);
        if let Some(first) = pending(context, &claude).first() {
            return Some(Some(first.asks()));
        }
        if !matches!(cause, "permission prompt" | "input needed") {
            return Some(Some(dialog()));
        }
        let file = transcript::find(context, &entry.cwd, &entry.session_id);
        let (call, changed_at) = file.map(|file| unhooked(&file, entry, cause)).unwrap_or_default();
        let patience = match (claude.process.mentions("--plugin-dir"), &call) {
            (true, _) => START_MS,
            (false, None) => LAG_MS,
            (false, Some(_)) => 0,
        };
        let is_settled = changed_at.max(entry.status_updated_at).unwrap_or(0) + patience <= clock::now_ms();
        (is_settled || is_last)
            .then(|| Some(call.map_or_else(dialog, |call| call.request.asks(call.id, false))))
    };
    clock::poll(Duration::from_millis(START_MS), || look(false)).or_else(|| look(true)).flatten()
}

/// The call that a dialog is about, by the transcripts alone, and when the last call was decided.
fn unhooked(transcript: &Path, entry: &Entry, cause: &str) -> (Option<Call>, Option<u64>) {
    let subagents = calls::of_subagents(transcript, entry.started_at.unwrap_or(0));
    let files = std::iter::once(transcript).chain(subagents.iter().map(PathBuf::as_path));
    let calls: Vec<_> = files.flat_map(|file| calls::since(file, u64::MAX)).collect();
    let decided_at = calls.iter().filter_map(Call::decided_at).max();
    let fits = |call: &Call| {
        call.decided_at().is_none()
            && (call.request.tool_name == "AskUserQuestion") == (cause == "input needed")
    };
    // The call that runs a subagent in the foreground stays open while that one asks.
    let is_agent = |call: &Call| matches!(call.request.tool_name.as_str(), "Agent" | "Task");
    (calls.into_iter().filter(fits).min_by_key(is_agent), decided_at)
}

/// What a session asks, also before its claude has registered. `needs_login` comes from its transcript.
pub fn of_session(context: &Context, session: &Session, needs_login: bool) -> Option<Asks> {
    match &session.state {
        State::Starting => Some(shown_only(&session.slug, start_up_dialog(context, session)?)),
        _ if needs_login => Some(shown_only(&session.slug, "login")),
        State::Live(claude) => of(context, claude),
        _ => None,
    }
}

/// A dialog that the registry does not tell of.
pub fn shown_only(slug: &Slug, what: &str) -> Asks {
    other(dialog_id((slug, what)), what)
}

fn dialog_id(of: impl std::fmt::Debug) -> String {
    slug::hash(format!("{of:?}").as_bytes(), 6)
}

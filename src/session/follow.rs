//! Waiting on a session for as long as the caller cares to, and saying what it is doing meanwhile.

use crate::api::{Code, Error, Result, Slug, Status};
use crate::host::changes::Changes;
use crate::host::claude::turns::Followed;
use crate::host::context::Context;
use crate::host::run::Exiting;
use crate::host::{clock, tmux};
use crate::rules::pane::{self, Dialog};
use crate::session::observe::Session;
use std::collections::HashSet;
use std::path::PathBuf;
use std::time::{Duration, Instant};

/// How often to look for what leaves no file event: a SIGKILL, a start-up dialog, a caller that has left.
pub const TICK: Duration = Duration::from_millis(500);

/// Sleeping until files change, for as long as the caller cares to.
pub struct Waiter {
    pub changes: Changes,
    deadline: Option<Instant>,
}

impl Waiter {
    pub fn new(timeout_ms: Option<u64>) -> Self {
        let deadline = timeout_ms.and_then(|limit| Instant::now().checked_add(Duration::from_millis(limit)));
        Self { changes: Changes::default(), deadline }
    }

    /// Returns the paths that changed, by the epoch time `due` at the latest. Fails once the time is up, the
    /// caller has left or the server is to stop, with the state of things and the next step from `explain`.
    pub fn pause(
        &mut self,
        context: &Context,
        due: Option<u64>,
        explain: impl FnOnce() -> (String, String),
    ) -> Result<HashSet<PathBuf>> {
        let left = self.deadline.map_or(TICK, |deadline| deadline.saturating_duration_since(Instant::now()));
        let until_due = due.map_or(TICK, |due| Duration::from_millis(due.saturating_sub(clock::now_ms())));
        let paths = self.changes.wait(TICK.min(left).min(until_due));
        Exiting::of(context).collect();
        let (code, cause) = match () {
            () if left.is_zero() => (Code::Timeout, "timed out"),
            () if context.is_abandoned() => (Code::Server, "the server was told to stop"),
            () => return Ok(paths),
        };
        let (state, hint) = explain();
        Err(code.error(format!("{cause}: {state}")).hint(hint))
    }
}

/// What a claude that is not yet done is doing.
pub fn activity(followed: &Followed) -> String {
    match followed.status() {
        Status::Idle => "has only just become idle, and may be between two turns".into(),
        status => format!("is still working ({status})"),
    }
}

pub fn backgrounded(slug: &Slug) -> Error {
    Code::Backgrounded
        .error(format!("the conversation of {slug} was moved to the background, where ccs cannot follow it"))
        .hint(format!("go on with it through `ccs attach {slug}` or `claude agents`"))
}

/// What the claude in a pane asks before it registers, if anything.
pub fn start_up_dialog(context: &Context, session: &Session) -> Option<&'static str> {
    Some(match pane::dialog(&tmux::screen(context, &session.pane.id).ok()?)? {
        Dialog::Trust => "trust",
        Dialog::FirstRun => "login",
        Dialog::Other => "dialog open",
    })
}

//! Waiting on a session for as long as the caller cares to, and saying what it is doing meanwhile.

use crate::api::{Code, Error, Result, Slug, Status};
use crate::host::changes::Changes;
use crate::host::claude::registry::Claude;
use crate::host::claude::turns::Followed;
use crate::host::claude::typing::{self, DRAWING_MS};
use crate::host::context::Context;
use crate::host::{clock, deadline, tmux};
use crate::rules::input_box::InputBox;
use crate::rules::pane::{self, Dialog, Pane};
use crate::session::observe::Session;
use std::collections::HashSet;
use std::path::PathBuf;
use std::time::Duration;

/// How often to look for what leaves no file event: a SIGKILL, a start-up dialog, a caller that has left.
pub const TICK: Duration = Duration::from_millis(500);

/// Sleeping until files change, for as long as the caller cares to.
#[derive(Default)]
pub struct Waiter {
    pub changes: Changes,
}

impl Waiter {
    /// The limit also holds for the programs that the request runs, and for the locks that it waits for.
    pub fn new(context: &Context, timeout_ms: Option<u64>) -> Self {
        timeout_ms.inspect(|limit| deadline::set(context, Duration::from_millis(*limit)));
        Self::default()
    }

    /// Returns the paths that changed, by the epoch time `due` at the latest. Fails as [`nap`] does.
    pub fn pause(
        &mut self,
        context: &Context,
        due: Option<u64>,
        explain: impl FnOnce() -> (String, String),
    ) -> Result<HashSet<PathBuf>> {
        let until_due = due.map_or(TICK, |due| Duration::from_millis(due.saturating_sub(clock::now_ms())));
        nap(context, |limit| self.changes.wait(limit.min(until_due)), explain)
    }
}

/// Has `sleep` wait for no longer than it is told. Fails once the time is up, the caller has left or the
/// server is to stop, with the state of things and the next step from `explain`.
pub fn nap<T>(
    context: &Context,
    sleep: impl FnOnce(Duration) -> T,
    explain: impl FnOnce() -> (String, String),
) -> Result<T> {
    let left = deadline::left(context).unwrap_or(TICK);
    let woken = sleep(TICK.min(left));
    let (code, cause) = match () {
        () if left.is_zero() => (Code::Timeout, "timed out"),
        () if context.is_abandoned() => (Code::Server, "the server was told to stop"),
        () => return Ok(woken),
    };
    let (state, hint) = explain();
    Err(code.error(format!("{cause}: {state}")).hint(hint))
}

/// The registry tells of a dialog a moment before the pane shows it.
pub fn await_dialog(context: &Context, pane: &Pane, claude: &Claude) {
    let drawn_by = claude.entry.status_updated_at.unwrap_or(0).min(clock::now_ms()) + DRAWING_MS;
    let is_drawn = || typing::box_of(context, pane).is_ok_and(|shown| shown == InputBox::Absent);
    let is_asking = || claude.again().is_some_and(|now| now.entry.status() == Status::Waiting);
    while clock::now_ms() < drawn_by && is_asking() && !is_drawn() {
        if deadline::left(context) == Some(Duration::ZERO) {
            return;
        }
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// What the queue of messages calls a session. It lasts through a wake and a change of directory.
pub fn address(session: &Session) -> String {
    format!("{} {}", session.pane.id, session.slug)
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

//! Telling and noting whether a session's last turn has been seen.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::Path;

use crate::api::Status;
use crate::host::claude::registry::Entry;
use crate::host::context::Context;
use crate::host::memo::Memo;
use crate::host::{clock, tmux};
use crate::rules::seen::{self, Ended};
use crate::rules::turn::{self, Event};
use crate::session::observe::Session;

/// The session option behind `Looks::noted_at`.
const OPTION: &str = "@ccs_seen";

/// How much of a transcript's end is searched, at first and at most. A listing must not pay for a long running turn.
const REACH_BYTES: [u64; 2] = [8 << 10, 256 << 10];

/// Claude Code writes a turn's end after it has run the hooks.
const HOOK_LEAD_MS: u64 = 100;

/// The end of a conversation's last turn.
#[derive(Clone, Copy, Default)]
pub struct LastTurn {
    ended: Option<Ended>,
    /// It failed for want of a login.
    pub needs_login: bool,
}

fn written(transcript: &Path) -> Option<LastTurn> {
    static ENDS: Memo<Option<LastTurn>> = Memo::new();
    let is_end = |event: &Event| {
        matches!(event, Event::End { agents_pending: false } | Event::Interrupted | Event::Failed { .. })
    };
    let search = |path: &Path, bytes: u64| {
        let file = File::open(path).ok()?;
        let length = file.metadata().ok()?.len();
        let mut end = vec![0; bytes.min(length) as usize];
        file.read_exact_at(&mut end, length.saturating_sub(bytes)).ok()?;
        let lines = end.rsplit(|byte| *byte == b'\n').filter(|line| turn::may_be_event(line));
        let mut events = lines.filter_map(turn::event);
        let end = events.find(|stamped| is_end(&stamped.event))?;
        // A mark of the end may follow a failure.
        let is_login = |event: &Event| matches!(event, Event::Failed { login: true, .. });
        let needs_login = is_login(&end.event)
            || (matches!(end.event, Event::End { .. })
                && events.next().is_some_and(|before| is_login(&before.event)));
        Some(LastTurn { ended: Some(Ended::At(end.at)), needs_login })
    };
    ENDS.get(transcript, |path| Some(REACH_BYTES.iter().find_map(|bytes| search(path, *bytes))))?
}

/// Its claude's entry tells the time where it can, since the transcript lags.
pub fn last_turn(entry: Option<&Entry>, transcript: Option<&Path>) -> LastTurn {
    let idle = || {
        let entry = entry.filter(|entry| matches!(entry.status(), Status::Idle | Status::Shell))?;
        Some(Ended::Idle { prompted_at: entry.prompted_at?, since: entry.status_updated_at? })
    };
    let written = transcript.and_then(written).unwrap_or_default();
    LastTurn { ended: idle().or(written.ended), ..written }
}

pub fn is_unseen(session: &Session, turn: LastTurn) -> bool {
    !session.attached && turn.ended.is_some_and(|ended| seen::is_unseen(ended, session.pane.looks))
}

/// Notes that the turns which had ended by a time have been read.
pub fn mark_at(context: &Context, session: &Session, at: u64) {
    if session.pane.looks.noted_at < Some(at) {
        let set = ["set-option", "-t", &session.pane.id, OPTION, &at.to_string()];
        // A session that has just gone has nothing left to note.
        let _ = tmux::run_on(context, &session.pane, &[&set]);
    }
}

/// Notes that the session's last turn, which is over, has been read.
pub fn mark(context: &Context, session: &Session) {
    mark_at(context, session, clock::now_ms());
}

/// For the `Stop` hook: notes a turn that ends before a viewer's eyes. tmux keeps no time of a viewer's leaving.
pub fn mark_if_viewed(context: &Context) {
    let Some(pane) = context.variable("TMUX_PANE") else { return };
    let is_viewed = "#{||:#{session_attached},#{session_group_attached}}";
    let set = format!("set-option -t '{pane}' {OPTION} {}", clock::now_ms() + HOOK_LEAD_MS);
    let _ = tmux::run(context, &[&["if-shell", "-F", "-t", pane, is_viewed, &set]]);
}

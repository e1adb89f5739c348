//! Telling and noting whether a session's last turn has been seen.

use std::path::Path;

use crate::api::Status;
use crate::host::claude::turns;
use crate::host::context::Context;
use crate::host::memo::Memo;
use crate::host::{clock, tmux};
use crate::rules::seen::{self, Ended};
use crate::rules::turn::Event;
use crate::session::observe::Session;

/// The session option behind `Looks::noted_at`.
const OPTION: &str = "@ccs_seen";

/// How much of a transcript is searched for the end of a turn. A listing must not pay for a long running one.
const REACH_BYTES: u64 = 1 << 20;

/// Claude Code writes a turn's end after it has run the hooks.
const HOOK_LEAD_MS: u64 = 100;

fn ended_at(transcript: &Path) -> Option<u64> {
    static ENDS: Memo<Option<u64>> = Memo::new();
    let is_end = |event: &Event| {
        matches!(event, Event::End { agents_pending: false } | Event::Interrupted | Event::Failed { .. })
    };
    let search = |file: &Path| turns::newest_first(file, REACH_BYTES).find(|stamped| is_end(&stamped.event));
    ENDS.get(transcript, |file| Some(search(file).map(|end| end.at)))?
}

pub fn is_unseen(session: &Session, transcript: Option<&Path>) -> bool {
    let idle = || {
        let entry = session.entry().filter(|entry| matches!(entry.status(), Status::Idle | Status::Shell))?;
        Some(Ended::Idle { prompted_at: entry.prompted_at?, since: entry.status_updated_at? })
    };
    let ended = || idle().or_else(|| Some(Ended::At(ended_at(transcript?)?)));
    !session.attached && ended().is_some_and(|ended| seen::is_unseen(ended, session.pane.looks))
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

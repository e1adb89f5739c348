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

fn ended_at(transcript: &Path) -> Option<u64> {
    static ENDS: Memo<Option<u64>> = Memo::new();
    let is_end = |event: &Event| {
        matches!(event, Event::End { agents_pending: false } | Event::Interrupted | Event::Failed { .. })
    };
    let search = |path: &Path, bytes: u64| {
        let file = File::open(path).ok()?;
        let length = file.metadata().ok()?.len();
        let mut end = vec![0; bytes.min(length) as usize];
        file.read_exact_at(&mut end, length.saturating_sub(bytes)).ok()?;
        let lines = end.rsplit(|byte| *byte == b'\n').filter(|line| turn::may_be_event(line));
        lines.filter_map(turn::event).find(|stamped| is_end(&stamped.event)).map(|stamped| stamped.at)
    };
    ENDS.get(transcript, |path| Some(REACH_BYTES.iter().find_map(|bytes| search(path, *bytes))))?
}

/// When a conversation's last turn ended. Its claude's entry tells where it can, and else its transcript.
pub fn last_end(entry: Option<&Entry>, transcript: Option<&Path>) -> Option<Ended> {
    let idle = || {
        let entry = entry.filter(|entry| matches!(entry.status(), Status::Idle | Status::Shell))?;
        Some(Ended::Idle { prompted_at: entry.prompted_at?, since: entry.status_updated_at? })
    };
    idle().or_else(|| ended_at(transcript?).map(Ended::At))
}

pub fn is_unseen(session: &Session, ended: Option<Ended>) -> bool {
    !session.attached && ended.is_some_and(|ended| seen::is_unseen(ended, session.pane.looks))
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

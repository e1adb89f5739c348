//! The last turns of a conversation, or the screen of its pane.

use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::api::read::{ReadParams, Reading, Turn};
use crate::api::wait::TurnOutcome;
use crate::api::{Code, Result, Status};
use crate::host::claude::registry::Entry;
use crate::host::claude::{branch, turns};
use crate::host::context::Context;
use crate::host::{clock, records, tmux};
use crate::rules::transcript::unwrapped;
use crate::rules::turn::{Event, FLUSH_MS, Outcome, Progress, Stamped};
use crate::session::follow::await_dialog;
use crate::session::observe::{Session, Sessions};
use crate::session::target::Ended;
use crate::session::{asks, seen};

/// How long after a turn its end is waited for, in milliseconds. Some turns have none.
const LAG_MS: u64 = 1000;

pub fn run(context: &Context, ReadParams { slug, turns, screen, peek }: ReadParams) -> Result<Reading> {
    if turns == Some(0) || (screen && turns.is_some()) {
        return Err(Code::Usage
            .error("cannot read that")
            .hint("ask for one or more turns, or for the screen"));
    }
    let sessions = Sessions::observe(context)?;
    let count = turns.unwrap_or(1) as usize;
    let session = match sessions.named(context, &slug) {
        Err(error) if error.code() == Code::NotFound && !screen => {
            let Ended { slug, id, transcript, .. } = Ended::named(context, &slug)?.ok_or(error)?;
            let turns = Some(last_turns(None, &transcript, 0, count));
            return Ok(Reading {
                slug,
                session_id: Some(id),
                status: Status::Ended,
                asks: None,
                turns,
                screen: None,
            });
        }
        found => found?,
    };
    let (slug, session_id, status) = (session.slug.clone(), session.id.clone(), session.status());
    match (session.claude(), &status) {
        (Some(claude), Status::Waiting) if screen => await_dialog(context, &session.pane, claude),
        (Some(claude), Status::Idle) if !screen => await_transcript(context, session, &claude.entry),
        _ => {}
    }
    let transcript = session.transcript(context);
    let needs_login = || {
        let last = transcript.as_deref().and_then(|file| turns::tail(file).last);
        matches!(last, Some((Outcome::Failed { login: true, .. }, _)))
    };
    let asks = asks::of_session(context, session, status == Status::Idle && needs_login());
    let ended = || seen::last_turn(session.entry(), transcript.as_deref());
    let (is_unseen, read_at) = (!peek && seen::is_unseen(session, ended()), clock::now_ms());
    if screen {
        let screen = tmux::screen(context, &session.pane.id)?;
        let screen = screen.trim_end().lines().map(str::trim_end).collect::<Vec<_>>().join("\n");
        is_unseen.then(|| seen::mark_at(context, session, read_at));
        return Ok(Reading { slug, session_id, status, asks, turns: None, screen: Some(screen) });
    }
    if session.entry().is_some_and(|entry| entry.parked_job_id.is_some()) {
        context.warn(format!("{slug} went on in the background; these are its turns from before that"));
    }
    let turns = match (transcript, &session.id) {
        (Some(file), _) => {
            let undone =
                session.entry().map(|entry| branch::undone_turns(context, &session.pane, entry, &file));
            last_turns(session.entry(), &file, undone.unwrap_or(0), count)
        }
        (None, Some(id)) if !session.is_running() && records::find(context, id)?.is_some_and(|r| r.used) => {
            return Err(Code::NoTranscript
                .error(format!("the transcript of conversation {id} is gone"))
                .hint(format!("`ccs read {slug} --screen` shows what is left in the pane")));
        }
        (None, _) => Vec::new(),
    };
    // Right after a turn, its reply may not be written yet, and so has not been read.
    let lags = !session.entry().is_some_and(|entry| entry.status() == Status::Busy)
        && turns.last().is_some_and(|turn| turn.outcome == TurnOutcome::Working);
    (is_unseen && !lags).then(|| seen::mark_at(context, session, read_at));
    Ok(Reading { slug, session_id, status, asks, turns: Some(turns), screen: None })
}

/// A turn's last lines are written a moment after it has ended, and `send --wait` does not wait for them.
fn await_transcript(context: &Context, session: &Session, entry: &Entry) {
    let (Some(prompted_at), Some(idle_since)) = (entry.prompted_at, entry.status_updated_at) else { return };
    let has_end = |file: PathBuf| {
        turns::tail(&file).last.is_some_and(|(outcome, at)| outcome.is_final() && at >= prompted_at)
    };
    let left = (idle_since + LAG_MS).saturating_sub(clock::now_ms()).min(LAG_MS);
    if left > 0 {
        clock::until(Duration::from_millis(left), || session.transcript(context).is_some_and(has_end));
    }
}

/// The newest turns before those that are `undone`.
fn last_turns(entry: Option<&Entry>, transcript: &Path, mut undone: usize, count: usize) -> Vec<Turn> {
    let (mut turns, mut later) = (Vec::new(), Vec::new());
    for Stamped { at, event } in branch::newest_first(transcript) {
        let Event::Prompt { text, origin } = event else {
            later.push(event);
            continue;
        };
        if undone > 0 {
            undone -= 1;
            later.clear();
            continue;
        }
        let (mut progress, mut prompt) = (Progress::default(), unwrapped(&text).into_owned());
        for event in later.drain(..).rev() {
            match &event {
                Event::Absorbed(text) if !text.starts_with("<task-notification>") => {
                    prompt = format!("{prompt}\n\n{}", unwrapped(text));
                }
                _ => {}
            }
            progress.push(&event);
        }
        // An agent's report begins a turn of its own, so only the newest can still be owed one.
        if progress.outcome == Outcome::Answered && progress.agents_pending && turns.is_empty() {
            progress.outcome = Outcome::Open;
        }
        // Only the newest turn can be running, and only in the process that began it.
        let entry = entry.filter(|entry| turns.is_empty() && entry.started_at <= Some(at));
        let (outcome, error) = match (progress.outcome, entry.and_then(|entry| entry.status.as_ref())) {
            (Outcome::Failed { text, .. }, _) => (TurnOutcome::Failed, Some(text)),
            (Outcome::Blocked(reason), _) => (TurnOutcome::NotDelivered, Some(reason)),
            (Outcome::Open, Some(Status::Waiting)) => (TurnOutcome::Waiting, None),
            (Outcome::Open | Outcome::Answered, Some(Status::Busy)) => (TurnOutcome::Working, None),
            (Outcome::Open, Some(_)) if entry.is_some_and(is_catching_up) => (TurnOutcome::Working, None),
            (Outcome::Open | Outcome::Interrupted, _) => (TurnOutcome::Interrupted, None),
            (Outcome::Answered | Outcome::Done, _) => (TurnOutcome::Done, None),
        };
        let reply = Some(progress.reply).filter(|reply| !reply.is_empty());
        turns.push(Turn {
            prompt,
            origin,
            requested_at: (at > 0).then_some(at / 1000),
            reply,
            outcome,
            error,
        });
        if turns.len() == count {
            break;
        }
    }
    turns.reverse();
    turns
}

/// Whether the registry changed so lately that the transcript may not have followed yet.
fn is_catching_up(entry: &Entry) -> bool {
    let changed_at = entry.status_updated_at.max(entry.prompted_at);
    changed_at.is_some_and(|at| at + FLUSH_MS > clock::now_ms())
}

//! Waiting until sessions have finished their turns, need a person or have stopped.

use std::collections::HashSet;
use std::path::PathBuf;
use std::time::Instant;

use crate::api::wait::{Settled, TurnOutcome, WaitParams, Waited};
use crate::api::{Code, Result, SessionId, Slug, Status};
use crate::host::changes::Changes;
use crate::host::claude::registry;
use crate::host::claude::turns::{self, Followed};
use crate::host::context::Context;
use crate::host::{clock, failpoint, queue};
use crate::rules::target::has_labels;
use crate::rules::turn::{self, Outcome, Tail};
use crate::session::asks;
use crate::session::follow::{TICK, Waiter, activity, address, backgrounded, start_up_dialog};
use crate::session::observe::{Session, Sessions, State};

/// No file tells of a message that has left the queue undelivered.
const QUEUE_TICK_MS: u64 = 50;

#[derive(Default)]
struct Awaited {
    slug: Slug,
    session_id: Option<SessionId>,
    /// None while no registered claude is known.
    followed: Option<Followed>,
    /// When to look again even if no file changes.
    due: Option<u64>,
    /// When it was last seen to have only a background job running.
    job_since: Option<u64>,
    /// Its name in the queue of messages, and whether one was there before the last look.
    address: String,
    has_message: bool,
    settled: Option<Settled>,
}

pub fn run(context: &Context, params: WaitParams) -> Result<Waited> {
    if params.slugs.is_empty() && params.labels.is_empty() {
        return Err(Code::Usage
            .error("no session to wait for")
            .hint("name one or more, or give a label; `ccs ls` lists them"));
    }
    let mut waiter = Waiter::new(context, params.timeout_ms);
    registry::directories(context).iter().for_each(|directory| waiter.changes.watch(directory));
    let sessions = Sessions::observe(context)?;
    let mut all = chosen(context, &sessions, &params)?;
    let (mut sessions, mut paths, mut checked) = (Some(sessions), HashSet::<PathBuf>::new(), Instant::now());
    let mut is_last_look = false;
    loop {
        let checks_pulse = checked.elapsed() >= 2 * TICK;
        if checks_pulse {
            checked = Instant::now();
        }
        // One that has settled may have been given more work, or an answer, while the others went on.
        for awaited in all.iter_mut().filter(|awaited| awaited.settled.is_some()) {
            let is_touched = |followed: &Followed| paths.iter().any(|path| followed.is_touched_by(path));
            if is_last_look || awaited.followed.as_ref().is_some_and(is_touched) {
                (awaited.settled, awaited.due) = (None, Some(0));
            }
        }
        let has_earlier = all.iter().any(|awaited| awaited.settled.is_some());
        for awaited in all.iter_mut().filter(|awaited| awaited.settled.is_none()) {
            // A message leaves the queue only once it shows in the conversation, so the queue is asked first.
            let had_message =
                std::mem::replace(&mut awaited.has_message, queue::has_message_for(&awaited.address));
            if had_message && !awaited.has_message {
                (sessions, awaited.due) = (None, Some(0));
            }
            let is_stale = |followed: &Followed| {
                paths.iter().any(|path| followed.is_touched_by(path))
                    || awaited.due.is_some_and(|due| due <= clock::now_ms())
                    || (checks_pulse && !followed.claude.process.is_running())
            };
            if awaited.followed.as_ref().is_some_and(is_stale) {
                awaited.look(context, &mut waiter.changes);
            }
            // One listing serves all that need it, and none is made while every claude is known.
            if awaited.followed.is_none() {
                let listing = sessions.take().map_or_else(|| Sessions::observe(context), Ok)?;
                awaited.find(context, sessions.insert(listing), &mut waiter.changes);
            }
        }
        sessions = None;
        let working: Vec<_> = all.iter().filter(|awaited| awaited.settled.is_none()).collect();
        is_last_look = working.is_empty() && has_earlier && !params.any;
        if is_last_look {
            continue;
        }
        if working.is_empty() || (params.any && working.len() < all.len()) {
            return Ok(Waited { sessions: all.into_iter().filter_map(|awaited| awaited.settled).collect() });
        }
        failpoint::reach("wait-looked");
        let due = working.iter().filter_map(|awaited| awaited.due).min();
        paths = waiter.pause(context, due, || unfinished(&working)).map_err(|mut error| {
            error.data.waited =
                Some(Box::new(Waited { sessions: all.iter().map(Awaited::so_far).collect() }));
            error
        })?;
    }
}

/// The sessions that were named, and then those with the labels, each once.
fn chosen(context: &Context, sessions: &Sessions, params: &WaitParams) -> Result<Vec<Awaited>> {
    let ancestors: HashSet<_> = context.caller.lineage().map(|process| process.pid).collect();
    let is_own =
        |session: &Session| session.claude().is_some_and(|claude| ancestors.contains(&claude.process.pid));
    let awaited = |session: &Session| Awaited {
        slug: session.slug.clone(),
        session_id: session.id.clone(),
        address: address(session),
        ..Awaited::default()
    };
    let mut all = Vec::new();
    for name in &params.slugs {
        all.push(match sessions.named(context, name) {
            Err(error) if params.any && error.code() == Code::NotFound => {
                let mut missing = Awaited { slug: Slug::new(name), ..Awaited::default() };
                missing.settle(Status::Stopped, TurnOutcome::Stopped, Some(error.message));
                missing
            }
            Ok(session) if is_own(session) => {
                let slug = &session.slug;
                let message =
                    format!("{slug} is the session that this command runs in, so it would wait for ever");
                return Err(Code::OwnSession.error(message).hint("name only other sessions"));
            }
            found => awaited(found?),
        });
    }
    let is_labelled =
        |session: &&Session| !params.labels.is_empty() && has_labels(&session.labels(), &params.labels);
    all.extend(sessions.managed.iter().filter(is_labelled).filter(|session| !is_own(session)).map(awaited));
    if all.is_empty() {
        return Err(Code::NotFound
            .error("no session has those labels")
            .hint("`ccs ls --json` shows the labels"));
    }
    let mut seen = HashSet::new();
    all.retain(|awaited| seen.insert(awaited.slug.clone()));
    Ok(all)
}

fn unfinished(working: &[&Awaited]) -> (String, String) {
    let describe = |awaited: &&Awaited| match &awaited.followed {
        _ if awaited.has_message => format!("{} has a message on its way", awaited.slug),
        followed => format!("{} {}", awaited.slug, followed.as_ref().map_or("is starting".into(), activity)),
    };
    let states: Vec<_> = working.iter().map(describe).collect();
    (states.join("; "), "wait again, or see how far it is with `ccs read`".into())
}

/// What became of the last turn, given that nothing more will come.
fn at_rest(tail: &Tail) -> (TurnOutcome, Option<String>) {
    match tail.last.as_ref().map_or(Outcome::Done, |(outcome, _)| outcome.at_rest()) {
        Outcome::Failed { login: true, .. } => (TurnOutcome::Waiting, Some("login".into())),
        Outcome::Failed { text, .. } => (TurnOutcome::Failed, Some(text)),
        Outcome::Blocked(reason) => (TurnOutcome::NotDelivered, Some(reason)),
        Outcome::Interrupted => (TurnOutcome::Interrupted, None),
        _ => (TurnOutcome::Done, None),
    }
}

impl Awaited {
    fn so_far(&self) -> Settled {
        self.settled.clone().unwrap_or_else(|| Settled {
            slug: self.slug.clone(),
            session_id: self.session_id.clone(),
            status: self.followed.as_ref().map_or(Status::Starting, Followed::status),
            outcome: TurnOutcome::Working,
            waiting_for: None,
            error: None,
            asks: None,
        })
    }

    fn settle(&mut self, status: Status, outcome: TurnOutcome, why: Option<String>) {
        if self.has_message && status != Status::Waiting {
            self.due = Some(clock::now_ms() + QUEUE_TICK_MS);
            return;
        }
        let (waiting_for, error) = if outcome == TurnOutcome::Waiting { (why, None) } else { (None, why) };
        let asks = waiting_for.as_ref().map(|what| asks::shown_only(&self.slug, what));
        self.settled = Some(Settled { status, outcome, waiting_for, error, asks, ..self.so_far() });
    }

    fn find(&mut self, context: &Context, sessions: &Sessions, changes: &mut Changes) {
        self.due = None;
        let Some(session) = sessions.get(&self.slug) else {
            return self.settle(Status::Stopped, TurnOutcome::Stopped, None);
        };
        match &session.state {
            State::Live(claude) => {
                self.followed = Some(Followed::new(context, claude, changes));
                self.look(context, changes);
            }
            State::Asleep => {
                let tail = session.transcript(context).map(|file| turns::tail(&file));
                let (outcome, why) = at_rest(&tail.unwrap_or_default());
                self.settle(Status::Asleep, outcome, why)
            }
            State::Stopped => self.settle(Status::Stopped, TurnOutcome::Stopped, None),
            State::Starting => match start_up_dialog(context, session) {
                Some(asked) => self.settle(Status::Starting, TurnOutcome::Waiting, Some(asked.into())),
                // A claude that is on its way out looks the same for a moment.
                None => self.due = Some(clock::now_ms() + 100),
            },
        }
    }

    fn look(&mut self, context: &Context, changes: &mut Changes) {
        self.due = None;
        self.followed.take_if(|followed| !followed.look(context, changes));
        let Some(followed) = &self.followed else { return };
        self.session_id = Some(followed.entry().session_id.clone());
        let status = followed.status();
        let (outcome, why) = if followed.entry().parked_job_id.is_some() {
            (TurnOutcome::Failed, Some(backgrounded(&self.slug).to_string()))
        } else if let Some(asked) = followed.dialog() {
            // Without a request, the dialog has just closed, and the registry's next word is on its way.
            let (outcome, waiting_for) = (TurnOutcome::Waiting, Some(asked.to_owned()));
            let settled = |asks| Settled { outcome, waiting_for, asks: Some(asks), ..self.so_far() };
            (self.settled, self.due) =
                (asks::of(context, &followed.claude).map(settled), Some(clock::now_ms() + 100));
            return;
        } else if status != Status::Idle {
            if status == Status::Shell {
                self.job_since = Some(followed.stamps().idle_since + 1);
            }
            return;
        } else {
            // A job's end prompts a turn of its own, which the registry does not count as a prompt.
            let mut stamps = followed.stamps();
            stamps.prompted_at = stamps.prompted_at.max(self.job_since);
            let over = turn::over_from(stamps, &followed.tail);
            if over > clock::now_ms() {
                self.due = Some(over);
                return;
            }
            at_rest(&followed.tail)
        };
        self.settle(status, outcome, why);
    }
}

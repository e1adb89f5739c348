//! Each step of a session as it is written, from a cursor on.
//!
//! A session is in one conversation at a time, so the steps of all its conversations are merged by their times. That
//! carries a cursor across any `/clear` and `/resume` that happened while nobody listened.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::api::follow::{FollowEvent, FollowEventKind, FollowParams, NOTIFICATION};
use crate::api::wait::TurnOutcome;
use crate::api::watch::Subscribed;
use crate::api::{Code, Result, SessionId, Slug, Status};
use crate::host::changes::Changes;
use crate::host::claude::account::Account;
use crate::host::claude::steps::Steps;
use crate::host::claude::transcript;
use crate::host::claude::turns::Followed;
use crate::host::context::Context;
use crate::host::{clock, files, forks, records};
use crate::rules::steps::Cursor;
use crate::rules::turn::{self, Outcome};
use crate::session::follow::TICK;
use crate::session::observe::{Session, Sessions};
use crate::session::seen;
use crate::session::target::Ended;

/// How often to ask tmux about a session that has no claude.
const PAUSE: Duration = Duration::from_secs(1);

struct Follow {
    subscription: u64,
    slug: Slug,
    place: PathBuf,
    /// As it last was; None once it is gone.
    session: Option<Session>,
    claude: Option<Followed>,
    conversations: Vec<Steps>,
    cursor: Cursor,
    changes: Changes,
    /// A step has been sent, and no end since.
    is_in_turn: bool,
    /// The conversation that the session was last seen in.
    current: Option<SessionId>,
}

pub fn run(context: &Context, params: FollowParams) -> Result<Subscribed> {
    let link = context.link().ok_or_else(|| Code::Usage.error("following needs a connection"))?;
    if params.cursor.is_some() && params.turns.is_some() {
        return Err(Code::Usage.error("a cursor says where to begin").hint("leave out the number of turns"));
    }
    let given = params.cursor.as_deref().map(Cursor::parse).transpose()?;
    let now = clock::now_ms();
    let (slug, id, place, session) = match Sessions::observe(context)?.named(context, &params.slug) {
        Err(error) if error.code() == Code::NotFound => {
            let Ended { slug, id, place, .. } = Ended::named(context, &params.slug)?.ok_or(error)?;
            (slug, Some(id), place, None)
        }
        found => found.map(|one| {
            (one.slug.clone(), one.id.clone(), one.place.clone().unwrap_or_default(), Some(one.clone()))
        })?,
    };
    let cursor = given.clone().unwrap_or(Cursor { id: id.unwrap_or_default(), at: now, ..Cursor::default() });
    let (conversations, changes) = (Vec::new(), Changes::default());
    let mut follow = Follow {
        subscription: 0,
        slug,
        place,
        session,
        claude: None,
        conversations,
        cursor,
        changes,
        is_in_turn: false,
        current: None,
    };
    if !follow.cursor.id.is_empty() {
        let path = follow.locate(context, &follow.cursor.id.clone());
        if follow.cursor.offset > 0 && !path.exists() {
            let message = format!("the transcript of conversation {} is gone", follow.cursor.id);
            return Err(Code::NoTranscript.error(message).hint("follow again without the cursor"));
        }
        let steps = match &given {
            Some(cursor) => Steps::resume(cursor, path),
            // A fork's transcript appears with its first message, and holds its parent's turns before that.
            None => match forks::made_at(context, &follow.cursor.id).filter(|_| !path.exists()) {
                Some(at) => {
                    (follow.cursor.at, follow.cursor.is_at_end) = (at, true);
                    Steps::resume(&follow.cursor, path)
                }
                None => Steps::of_last_turns(&follow.cursor.id, path, params.turns.unwrap_or(1)),
            },
        };
        (follow.cursor.offset, follow.cursor.done) = steps.position();
        follow.conversations.push(steps);
    }
    let subscription = link.subscribe();
    context.after_reply(move |context| {
        follow.subscription = subscription;
        if given.is_none() {
            follow.send(context, FollowEvent::default());
        }
        follow.go_on(context);
    });
    Ok(Subscribed { subscription })
}

impl Follow {
    fn is_heard(&self, context: &Context) -> bool {
        context.link().is_some_and(|link| link.is_subscribed(self.subscription) && !link.is_gone())
    }

    fn go_on(&mut self, context: &Context) {
        let mut listed = Instant::now();
        self.take_up(context);
        while self.is_heard(context) {
            let is_cut_off = self.is_cut_off(context);
            let before = self.cursor.clone();
            self.report(context);
            if is_cut_off && self.cursor == before {
                (self.cursor.is_at_end, self.is_in_turn) = (true, false);
                let (outcome, at) = (Some(TurnOutcome::Interrupted), Some(clock::now_ms()));
                self.send(
                    context,
                    FollowEvent { event: FollowEventKind::End, outcome, at, ..FollowEvent::default() },
                );
            }
            if self.session.is_none() {
                self.send(context, FollowEvent { event: FollowEventKind::Gone, ..FollowEvent::default() });
                context.link().map(|link| link.unsubscribe(self.subscription));
                return;
            }
            self.changes.wait(TICK);
            let entry = self.claude.as_ref().and_then(Followed::current);
            match (&mut self.claude, entry) {
                (Some(claude), Some(entry)) => {
                    let is_known = |steps: &Steps| steps.id == entry.session_id && steps.path.exists();
                    if self.current.as_ref() != Some(&entry.session_id)
                        || !self.conversations.iter().any(is_known)
                    {
                        (self.place, claude.claude.entry) = (entry.cwd.clone(), entry.clone());
                        self.add_conversations(context, Some(&entry.session_id));
                    }
                }
                // A listing that fails says nothing of the session, and is tried again.
                (claude, _) if claude.is_some() || listed.elapsed() >= PAUSE => {
                    (self.claude, listed) = (None, Instant::now());
                    if let Ok(sessions) = Sessions::observe(context) {
                        self.session = sessions.get(&self.slug).or_else(|| sessions.at(&self.place)).cloned();
                        self.take_up(context);
                    }
                }
                _ => {}
            }
        }
    }

    /// Whether the turn that was reported last is over, with nothing written to say so. That is how one ends that
    /// is interrupted before the model's first word.
    fn is_cut_off(&mut self, context: &Context) -> bool {
        let Some(claude) = self.claude.as_mut().filter(|_| !self.cursor.is_at_end) else { return false };
        let has_come_to_rest = claude.current().is_some_and(|entry| {
            entry.status() == Status::Idle
                && (self.is_in_turn || entry.status_updated_at >= Some(self.cursor.at))
        });
        if !has_come_to_rest || !claude.look(context, &mut self.changes) || claude.status() != Status::Idle {
            return false;
        }
        let is_open = match &claude.tail.last {
            Some((Outcome::Open, _)) => true,
            Some((Outcome::Answered, _)) => false,
            // Claude Code may have taken the prompt out of the file again.
            _ => self.is_in_turn,
        };
        is_open && turn::over_from(claude.stamps(), &claude.tail) <= clock::now_ms()
    }

    /// Goes by what tmux last said of the session.
    fn take_up(&mut self, context: &Context) {
        let session = self.session.as_ref();
        self.claude =
            session.and_then(Session::claude).map(|claude| Followed::new(context, claude, &mut self.changes));
        self.place = session.and_then(|session| session.place.clone()).unwrap_or(self.place.clone());
        self.add_conversations(context, session.and_then(|session| session.id.clone()).as_ref());
    }

    /// Where a conversation's transcript is or will be, which is watched from now on.
    fn locate(&mut self, context: &Context, id: &SessionId) -> PathBuf {
        let found = transcript::find(context, &self.place, id);
        let account =
            || self.session.as_ref().map_or_else(|| Account::of_caller(context), |one| one.account.clone());
        let path = found.unwrap_or_else(|| transcript::predicted(&account(), &self.place, id));
        self.changes.watch(path.parent().unwrap_or(Path::new("/")));
        path
    }

    /// Adds the session's conversations that may hold a later step, and finds those that `/cd` has moved.
    fn add_conversations(&mut self, context: &Context, current: Option<&SessionId>) {
        self.current = current.cloned();
        let mut records = records::launched(context).unwrap_or_default();
        records.retain(|record| record.path == self.place || record.slug.as_ref() == Some(&self.slug));
        // File times move in steps, which may be as long as two seconds.
        let has_news = |file: PathBuf| files::modified_ms(&file).is_some_and(|at| at + 2000 > self.cursor.at);
        records.retain(|record| transcript::find(context, &record.path, &record.id).is_some_and(has_news));
        for id in records.iter().map(|record| &record.id).chain(current) {
            let path = self.locate(context, id);
            match self.conversations.iter_mut().find(|steps| steps.id == *id) {
                Some(steps) => steps.path = path,
                None => self.conversations.push(Steps::since(id, path, self.cursor.at)),
            }
        }
    }

    /// Sends all that has been written. While the reader stalls, sending blocks and nothing piles up.
    fn report(&mut self, context: &Context) {
        let mut ended_at = None;
        while self.is_heard(context) {
            let heads = self.conversations.iter_mut().filter_map(|steps| Some((steps.peek()?.at, steps)));
            let Some((_, steps)) = heads.min_by_key(|(at, _)| *at) else { break };
            let Some(step) = steps.take() else { break };
            let (is_end, (offset, done)) = (step.event == FollowEventKind::End, steps.position());
            let is_repeated = is_end && self.cursor.is_at_end;
            let at = self.cursor.at.max(step.at.unwrap_or(0));
            self.cursor = Cursor { id: steps.id.clone(), offset, done, at, is_at_end: is_end };
            self.is_in_turn = !is_end;
            ended_at = step.at.filter(|_| is_end).or(ended_at);
            if !is_repeated {
                self.send(context, step);
            }
        }
        if let Some((session, at)) = self.session.as_ref().zip(ended_at) {
            seen::mark_at(context, session, at);
        }
    }

    fn send(&self, context: &Context, event: FollowEvent) {
        let (cursor, session_id) = (self.cursor.to_string(), self.cursor.id.clone());
        context.notify(
            NOTIFICATION,
            &FollowEvent { subscription: self.subscription, cursor, session_id, ..event },
        );
    }
}

//! What becomes of a message once it has been typed.

use std::time::{Duration, Instant};

use super::follow::{Waiter, backgrounded};
use crate::api::send::Answer;
use crate::api::{Code, Result, SessionId, Slug, Status};
use crate::host::changes::Changes;
use crate::host::claude::turns::{Additions, Followed};
use crate::host::context::Context;
use crate::host::{clock, tmux};
use crate::rules::message::Message;
use crate::rules::text::last_lines;
use crate::rules::turn::{self, Event, Outcome, Progress, Stamped};

/// How long a message may take to show in the transcript while claude does nothing, and while it works,
/// as it does during the user's own hooks.
const PATIENCE: Duration = Duration::from_secs(20);
const WORKING_PATIENCE: Duration = Duration::from_secs(120);
const TICK: Duration = Duration::from_millis(250);

/// Nothing marks the end of a command, so what it prints is given this long to reach the transcript.
const PRINTING_MS: u64 = 1500;

pub struct Delivery<'a> {
    slug: Slug,
    message: &'a Message,
    pub followed: Followed,
    additions: Additions,
    /// The message is in the transcript, if only as queued.
    has_arrived: bool,
    /// Its own turn has begun.
    has_begun: bool,
    /// Why a hook turned it away.
    blocked: Option<String>,
    progress: Progress,
    had_job: bool,
}

impl<'a> Delivery<'a> {
    /// To be made before typing, so that nothing earlier in the transcript can pass for the message.
    pub fn new(slug: &Slug, message: &'a Message, followed: Followed) -> Self {
        let (slug, additions) = (slug.to_owned(), Additions::from_now(&followed.transcript));
        let progress = Progress::default();
        Self {
            had_job: followed.status() == Status::Shell,
            slug,
            message,
            followed,
            additions,
            has_arrived: false,
            has_begun: false,
            blocked: None,
            progress,
        }
    }

    pub fn session_id(&self) -> &SessionId {
        &self.followed.entry().session_id
    }

    /// Looks at claude, and then takes in all that it had written by then. False once it has exited.
    fn look(&mut self, context: &Context, changes: &mut Changes) -> bool {
        let is_running = self.followed.look(context, changes);
        for Stamped { event, .. } in self.additions.take(&self.followed.transcript) {
            match &event {
                _ if self.has_begun => self.progress.push(&event),
                Event::Blocked(reason) => self.blocked = Some(reason.clone()),
                Event::Notice(text) if self.message.is_command => {
                    self.progress.push(&Event::Output(text.clone()))
                }
                // A command is not written down as it was typed, and may start no turn at all.
                Event::Prompt { .. } if self.message.is_command => self.has_begun = true,
                _ if self.message.is_command => self.progress.push(&event),
                Event::Prompt { origin, .. } if origin != "human" => {}
                Event::Prompt { text, .. } | Event::Absorbed(text) | Event::Queued(text)
                    if self.message.arrived_as(text) =>
                {
                    if text.trim() != self.message.text.trim() {
                        context.warn("the input box changed the text; `ccs read` shows it as it arrived");
                    }
                    (self.has_arrived, self.has_begun) = (true, !matches!(event, Event::Queued(_)));
                }
                _ => {}
            }
            self.has_arrived |= self.message.is_command;
        }
        is_running
    }

    /// Returns once the message is in the transcript, or a command has had any effect.
    pub fn confirm(&mut self, context: &Context, pane: &str, changes: &mut Changes) -> Result<()> {
        let (before, began) = (self.followed.entry().clone(), Instant::now());
        let mut last_work = began;
        loop {
            let is_running = self.look(context, changes);
            let entry = self.followed.entry();
            if let Some(reason) = &self.blocked {
                return Err(Code::NotDelivered
                    .error(format!("a hook in {} blocked the message: {reason}", self.slug))
                    .hint(format!(
                        "it is back in the input box; clear that with `ccs attach {}`",
                        self.slug
                    )));
            }
            if self.has_arrived || (self.message.is_command && (!is_running || *entry != before)) {
                return Ok(());
            }
            if entry.is_working() && !self.followed.is_at_box() {
                last_work = Instant::now();
            }
            if !is_running || last_work.elapsed() > PATIENCE || began.elapsed() > WORKING_PATIENCE {
                let slug = &self.slug;
                return Err(Code::NotDelivered
                    .error(format!("the message was typed into {slug}, but did not show in its transcript"))
                    .screen(last_lines(&tmux::screen(context, pane).unwrap_or_default(), 12))
                    .hint(format!("look with `ccs attach {slug}` before you send it again")));
            }
            changes.wait(TICK);
        }
    }

    /// Waits for the end of the message's own turn, whatever turns follow it.
    pub fn answer(&mut self, context: &Context, waiter: &mut Waiter) -> Result<Answer> {
        let (slug, is_command) = (self.slug.clone(), self.message.is_command);
        context.progress(format!("waiting for the reply of {slug}"));
        let began = clock::now_ms();
        let (outcome, status) = loop {
            let is_running = self.look(context, &mut waiter.changes);
            let (followed, outcome) = (&self.followed, &self.progress.outcome);
            // The registry may still say `busy`, or say so of the next sender's turn. Then a background job
            // is taken to run if one did when the message was typed.
            let has_job =
                if followed.is_at_box() { followed.status() == Status::Shell } else { self.had_job };
            let status = if has_job { Status::Shell } else { Status::Idle };
            let printed_by =
                if is_command { followed.stamps().idle_since.max(began) + PRINTING_MS } else { 0 };
            let quiet = followed
                .is_at_box()
                .then(|| turn::quiet_from(followed.stamps(), &followed.tail).max(printed_by));
            if outcome.is_final() {
                break (outcome.clone(), status);
            } else if !is_running && is_command {
                break (Outcome::Done, Status::Stopped);
            } else if !is_running {
                return Err(Code::Stopped
                    .error(format!("{slug} got the message, but stopped before it had replied"))
                    .hint(format!("`ccs read {slug}` shows how far it came, and `ccs send` wakes it")));
            } else if followed.entry().parked_job_id.is_some() {
                return Err(backgrounded(&slug));
            } else if let Some(asked) = followed.dialog() {
                return Ok(Answer { status: Status::Waiting, reply: None, waiting_for: Some(asked.into()) });
            } else if quiet.is_some_and(|quiet| quiet <= clock::now_ms()) {
                break (if is_command { Outcome::Done } else { outcome.at_rest() }, status);
            }
            waiter.pause(context, quiet, || {
                let hint = format!("do not send it again; run `ccs wait {slug}` and then `ccs read {slug}`");
                (format!("the message was delivered, but {slug} has not replied yet"), hint)
            })?;
        };

        match outcome {
            Outcome::Failed { login: true, .. } => {
                Ok(Answer { status, reply: None, waiting_for: Some("login".into()) })
            }
            Outcome::Failed { text, .. } => Err(Code::ApiError
                .error(format!("{slug} got the message, but its turn failed: {text}"))
                .hint("send again once the API's error is over")),
            Outcome::Interrupted => Err(Code::Interrupted
                .error(format!("{slug} got the message, but its turn was interrupted"))
                .hint(format!("`ccs read {slug}` shows how far it came"))),
            _ => Ok(Answer {
                status,
                reply: Some(std::mem::take(&mut self.progress.reply)),
                waiting_for: None,
            }),
        }
    }
}

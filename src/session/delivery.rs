//! What becomes of a message once it has been typed.

use std::time::{Duration, Instant};

use super::asks;
use super::follow::{Waiter, await_dialog, backgrounded};
use super::keyboard::Keyboard;
use super::observe::Session;
use super::trace::Trace;
use crate::api::send::Answer;
use crate::api::{Code, Error, Result, Status};
use crate::host::changes::Changes;
use crate::host::claude::rest::Listener;
use crate::host::claude::turns::Followed;
use crate::host::claude::typing::{self, DRAWING_MS};
use crate::host::context::Context;
use crate::host::{clock, deadline, tmux};
use crate::rules::text::last_lines;
use crate::rules::turn::{self, Outcome, report};

/// How long a message may take to show in the transcript while claude does nothing, and while it works,
/// as it does during the user's own hooks. It gets the least of these even when the caller's time is up.
const PATIENCE: Duration = Duration::from_secs(20);
const WORKING_PATIENCE: Duration = Duration::from_secs(120);
const LEAST_PATIENCE: Duration = Duration::from_secs(1);
const TICK: Duration = Duration::from_millis(250);

/// Nothing marks the end of a command, so what it prints is given this long to reach the transcript.
const PRINTING_MS: u64 = 1500;
const FRAME_MS: u64 = 8;

pub struct Delivery<'a> {
    session: Session,
    pub followed: Followed,
    trace: Trace<'a>,
    listener: Option<Listener>,
    /// The reply, if the hooks have told it.
    heard: Option<String>,
    had_job: bool,
}

impl<'a> Delivery<'a> {
    pub fn new(session: &Session, followed: Followed, trace: Trace<'a>, listener: Option<Listener>) -> Self {
        let had_job = followed.status() == Status::Shell;
        Self { session: session.clone(), followed, trace, listener, heard: None, had_job }
    }

    /// Looks at claude, and then takes in all that it had written by then. False once it has exited.
    fn look(&mut self, context: &Context, changes: &mut Changes) -> bool {
        let is_running = self.followed.look(context, changes);
        self.trace.update(context, &self.followed.transcript);
        let is_message = |text: &str| text.trim() == self.trace.message.text.trim();
        let listener = self.listener.as_mut().filter(|_| self.followed.is_at_box());
        self.heard =
            listener.and_then(|listener| listener.reply(self.followed.stamps().idle_since, is_message));
        is_running
    }

    /// Returns once the message is in the conversation, or a command has had any effect.
    pub fn confirm(&mut self, context: &Context, changes: &mut Changes) -> Result<()> {
        let (before, began) = (self.followed.entry().clone(), Instant::now());
        let mut last_work = began;
        loop {
            let is_running = self.look(context, changes);
            let (entry, slug) = (self.followed.entry(), &self.session.slug);
            if let Some(reason) = &self.trace.blocked {
                let error =
                    Code::NotDelivered.error(format!("a hook in {slug} blocked the message: {reason}"));
                self.withdraw(context, Duration::from_millis(DRAWING_MS));
                return Err(error.hint("reword it, or change that hook").delivered(Some(false)));
            }
            let has_acted = self.trace.message.is_command && (!is_running || *entry != before);
            if self.trace.has_arrived || self.heard.is_some() || has_acted {
                return Ok(());
            }
            if entry.is_working() && !self.followed.is_at_box() {
                last_work = Instant::now();
            }
            if !is_running || last_work.elapsed() > PATIENCE || began.elapsed() > WORKING_PATIENCE {
                return Err(self.lost(context));
            }
            if began.elapsed() > LEAST_PATIENCE {
                let state =
                    || format!("the message was typed into {slug}, but has not shown in its transcript yet");
                deadline::ensure(context, state).map_err(|error| error.delivered(None))?;
            }
            changes.wait(TICK);
        }
    }

    /// Takes the message out of the box, if it shows there within `patience`.
    fn withdraw(&self, context: &Context, patience: Duration) -> bool {
        let keyboard = Keyboard::new(context, &self.session, &self.followed);
        let text = &self.trace.message.text;
        clock::until(patience, || keyboard.view().is_ok_and(|view| view.shown.holds_part_of(text)))
            && context.or_warn(keyboard.take_out(&self.followed, text)) == Some(true)
    }

    fn lost(&self, context: &Context) -> Error {
        let slug = &self.session.slug;
        let screen = last_lines(&tmux::screen(context, &self.session.pane.id).unwrap_or_default(), 12);
        let is_unmoved = || self.followed.current().as_deref() == Some(self.followed.entry());
        if is_unmoved() && self.withdraw(context, Duration::ZERO) && is_unmoved() {
            return Code::NotDelivered
                .error(format!("{slug} did not take the message, so it was taken out of the input box again"))
                .screen(screen)
                .hint("see that Claude Code's keybindings.json leaves a key that submits")
                .delivered(Some(false));
        }
        Code::NotDelivered
            .error(format!("the message was typed into {slug}, but did not show in its transcript"))
            .screen(screen)
            .hint(format!("look with `ccs attach {slug}` before you send it again"))
            .delivered(None)
    }

    fn shows_only(&self, context: &Context, reply: &str) -> bool {
        typing::view(context, &self.session.pane).is_ok_and(|view| report::is_whole(&view.shown.above, reply))
    }

    /// Waits for the end of the message's own turn, whatever turns follow it.
    pub fn answer(&mut self, context: &Context, waiter: &mut Waiter) -> Result<Answer> {
        let (slug, is_command) = (self.session.slug.clone(), self.trace.message.is_command);
        context.progress(format!("waiting for the reply of {slug}"));
        let began = clock::now_ms();
        loop {
            let is_running = self.look(context, &mut waiter.changes);
            let (followed, trace) = (&self.followed, &self.trace);
            let outcome = &trace.progress.outcome;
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
                return trace.answer(&slug, outcome.clone(), status);
            } else if let Some(reply) = self.heard.as_ref().filter(|reply| self.shows_only(context, reply)) {
                return Ok(Answer { status, reply: Some(reply.clone()), waiting_for: None, asks: None });
            } else if !is_running {
                return trace.last_answer(&slug, Status::Stopped);
            } else if followed.entry().parked_job_id.is_some() {
                return Err(backgrounded(&slug));
            } else if let Some(asked) = followed.dialog()
                && let Some(asks) = asks::of(context, &followed.claude)
            {
                await_dialog(context, &self.session.pane, &followed.claude);
                return Ok(Answer {
                    status: Status::Waiting,
                    reply: None,
                    waiting_for: Some(asked.into()),
                    asks: Some(asks),
                });
            } else if quiet.is_some_and(|quiet| quiet <= clock::now_ms()) {
                return trace.answer(
                    &slug,
                    if is_command { Outcome::Done } else { outcome.at_rest() },
                    status,
                );
            }
            // The screen may be a frame behind.
            let redrawn = self.heard.as_ref().map(|_| clock::now_ms() + FRAME_MS);
            waiter.pause(context, redrawn.or(quiet), || {
                let hint = format!("do not send it again; run `ccs wait {slug}` and then `ccs read {slug}`");
                (format!("the message was delivered, but {slug} has not replied yet"), hint)
            })?;
        }
    }
}

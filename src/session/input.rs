//! Guarded typing: only into an empty box, only between turns, and Enter only once.

use std::path::Path;
use std::time::Duration;

use super::delivery::Delivery;
use super::follow::{Waiter, activity, backgrounded};
use super::hold::Hold;
use super::keyboard::{Keyboard, needs_person};
use super::observe::Session;
use super::trace::Trace;
use crate::api::{Code, Error, Result, Slug};
use crate::host::claude::rest::Listener;
use crate::host::claude::summary;
use crate::host::claude::turns::Followed;
use crate::host::claude::typing::{self, View};
use crate::host::context::Context;
use crate::host::receipts::{Attempt, Receipt};
use crate::host::{clock, failpoint};
use crate::rules::input_box::InputBox;
use crate::rules::message::{Input, Message};
use crate::rules::turn::{self, Outcome};

/// The pastes in one call to tmux. Claude Code takes seconds to read a long message, and what it has not
/// read yet would go to a dialog that opens meanwhile, or to the shell if it exits.
const BATCH: usize = 40;

const BATCH_PATIENCE: Duration = Duration::from_secs(30);

/// A message on its way.
pub struct Sending<'a> {
    pub message: &'a Message,
    /// Where a message that has a key is accounted for.
    pub receipt: Option<Receipt>,
    pub wants_reply: bool,
    /// The session was resumed for it.
    pub woke: bool,
}

/// A message would undo the user's sign that the work is over, and `gc` would no longer see it.
pub fn ensure_open(slug: &Slug, transcript: &Path) -> Result<()> {
    let Some(how) = summary::read(transcript).and_then(|summary| summary.closed) else { return Ok(()) };
    Err(Code::Closed
        .error(format!("{slug} was closed in the app ({}), so nothing was typed", how.word()))
        .hint(format!("go on with it through `ccs attach {slug}`")))
}

impl<'a> Sending<'a> {
    /// The latest attempt under the message's key, however far it came.
    pub fn attempt(&self) -> Result<Option<Attempt>> {
        Ok(self.receipt.as_ref().map(Receipt::read).transpose()?.flatten())
    }

    /// That attempt, if it must not be repeated.
    pub fn submitted(&self, context: &Context, session: &Session) -> Result<Option<Attempt>> {
        let Some(attempt) = self.attempt()? else { return Ok(None) };
        let is_same =
            session.claude().is_some_and(|now| (now.process.pid, now.process.start) == attempt.claude);
        let is_submitted = if attempt.is_delivered {
            true
        } else if is_same || self.message.is_command {
            typing::view(context, &session.pane)?.has_submitted(&attempt.token)
        } else {
            // Whatever a claude that has exited did not write down went with it.
            let mut trace = Trace::new(self.message, &attempt.transcript, attempt.offset);
            trace.update(context, &session.transcript(context).unwrap_or_default());
            trace.has_arrived
        };
        Ok(is_submitted.then_some(attempt))
    }

    /// Sees the message arrive, and brings its receipt up to date.
    pub fn confirm(&self, context: &Context, delivery: &mut Delivery, waiter: &mut Waiter) -> Result<()> {
        let confirmed = delivery.confirm(context, &mut waiter.changes);
        failpoint::reach("send-arrived");
        if let (Some(receipt), Ok(Some(attempt))) = (&self.receipt, self.attempt()) {
            match &confirmed {
                Ok(()) => drop(context.or_warn(receipt.write(&Attempt { is_delivered: true, ..attempt }))),
                Err(error) if error.data.delivered == Some(Some(false)) => receipt.forget(),
                Err(_) => {}
            }
        }
        confirmed
    }

    /// Types the message once the session is between turns, and sees it arrive. None if claude exited first,
    /// or if another attempt under the same key got in first.
    pub fn deliver(
        &self,
        context: &Context,
        session: &Session,
        waiter: &mut Waiter,
    ) -> Result<Option<Delivery<'a>>> {
        let (slug, Some(claude)) = (&session.slug, session.claude()) else { return Ok(None) };
        let mut followed = Followed::new(context, claude, &mut waiter.changes);
        let mut hold = None;
        while followed.look(context, &mut waiter.changes) {
            if followed.entry().parked_job_id.is_some() {
                return Err(backgrounded(slug));
            }
            if let Some(asked) = followed.dialog() {
                return Err(needs_person(slug, asked));
            }
            let quiet = followed.is_at_box().then(|| turn::quiet_from(followed.stamps(), &followed.tail));
            if quiet.is_none_or(|quiet| quiet > clock::now_ms()) {
                // The place is not held through someone else's turn, or `kill` would have to wait for it.
                hold = None;
                context.progress(format!("waiting for the turn of {slug} to end"));
                failpoint::reach("send-looked");
                waiter.pause(context, quiet, || {
                    let state = format!("{slug} {}, so nothing was typed", activity(&followed));
                    (state, "send again, or give a longer --timeout".into())
                })?;
            } else if hold.is_none() {
                // From the next look until the message has arrived, this keeps out other senders and the reaper.
                hold = Some(Hold::take(context, &followed.entry().cwd)?);
            } else {
                let keyboard = Keyboard::new(context, session, &followed);
                let Some(view) = self.empty_box(session, &keyboard, &followed)? else { continue };
                if self.submitted(context, session)?.is_some() {
                    break;
                }
                failpoint::reach("send-checked");
                let offset = followed.transcript.metadata().map_or(0, |metadata| metadata.len());
                let token = self.announce(&followed, offset)?;
                let wants_hooks = self.wants_reply && !self.message.is_command;
                let listener = wants_hooks.then(|| Listener::new(context, &followed.claude)).flatten();
                if !self.type_out(slug, &keyboard, &followed, &view, token.as_deref())? {
                    continue;
                }
                failpoint::reach("send-typed");
                self.message.warnings.iter().for_each(|warning| context.warn(warning));
                let trace = Trace::new(self.message, &followed.transcript, offset);
                let mut delivery = Delivery::new(session, followed, trace, listener);
                self.confirm(context, &mut delivery, waiter)?;
                return Ok(Some(delivery));
            }
        }
        Ok(None)
    }

    /// The pane, if it shows an empty box. None if another look is needed.
    fn empty_box(&self, session: &Session, keyboard: &Keyboard, followed: &Followed) -> Result<Option<View>> {
        if followed.entry().bridge().is_none() {
            ensure_open(&session.slug, &followed.transcript)?;
        }
        if keyboard.keymap.submit().is_none() {
            let file = followed.claude.account.home.join("keybindings.json");
            return Err(Code::NoKey
                .error(format!(
                    "{} leaves no key that submits a message, so nothing was typed",
                    file.display()
                ))
                .hint("bind one, such as ctrl+enter, to chat:submit"));
        }
        // ccs's own text is there if an earlier attempt was cut off, or a hook turned the first message away.
        let is_unfinished = self.attempt()?.is_some();
        let own = match followed.tail.last {
            _ if is_unfinished => Some(self.message.text.clone()),
            Some((Outcome::Blocked(_), _)) => followed.claude.process.arguments().pop(),
            _ => None,
        };
        let is_own = |view: &View| own.as_ref().is_some_and(|own| view.shown.holds_part_of(own));
        let is_empty = |view: &View| view.shown.state.takes_a_message();
        let Some(view) = keyboard.showing(followed, |view| is_empty(view) || is_own(view))? else {
            return Ok(None);
        };
        if view.shown.keeps_no_transcript() {
            return Err(Code::NoTranscript
                .error(format!(
                    "{} saves no transcript, where ccs would see a message arrive, so nothing was typed",
                    session.slug
                ))
                .screen(view.shown.footer)
                .hint("start it again without CLAUDE_CODE_SKIP_PROMPT_HISTORY"));
        }
        if is_empty(&view) {
            if !is_unfinished {
                return Ok(Some(view));
            }
            // claude may have read text that it has yet to draw. A space shows only together with that.
            if !keyboard.enter(&view, &[Input::Paste(" ".into())], None)?
                || !has_taken_in(keyboard, followed, &self.message.text)
            {
                return Ok(None);
            }
        }
        keyboard.take_out(followed, own.as_deref().unwrap_or_default())?;
        keyboard.showing(followed, is_empty)
    }

    /// Writes the receipt of a message that has a key, and returns its token.
    fn announce(&self, followed: &Followed, offset: u64) -> Result<Option<String>> {
        let Some(receipt) = &self.receipt else { return Ok(None) };
        // An earlier attempt's call to tmux may outlive its server, and must pass for this one if it still runs.
        let claude = (followed.claude.process.pid, followed.claude.process.start);
        let earlier = receipt.read()?.filter(|earlier| earlier.claude == claude);
        let drawn = || uuid::Uuid::new_v4().simple().to_string()[..16].to_owned();
        let attempt = Attempt {
            digest: receipt.digest.clone(),
            woke: self.woke || earlier.as_ref().is_some_and(|earlier| earlier.woke),
            token: earlier.map_or_else(drawn, |earlier| earlier.token),
            claude,
            session_id: followed.entry().session_id.clone(),
            transcript: followed.transcript.clone(),
            offset,
            is_delivered: false,
        };
        receipt.write(&attempt)?;
        failpoint::reach("send-announced");
        Ok(Some(attempt.token))
    }

    /// False if the moment had passed, and nothing was typed.
    ///
    /// Enter is pressed once and never again: a second one would approve a permission prompt.
    fn type_out(
        &self,
        slug: &Slug,
        keyboard: &Keyboard,
        followed: &Followed,
        seen: &View,
        token: Option<&str>,
    ) -> Result<bool> {
        let mut inputs = self.message.inputs(seen.rows);
        inputs.push(Input::Enter);
        if followed.current().as_deref() != Some(followed.entry()) {
            return Ok(false);
        }
        failpoint::reach("send-typing");
        for (index, batch) in inputs.chunks(BATCH).enumerate() {
            if index > 0 {
                failpoint::reach("send-batch");
            }
            let is_typed = (index == 0 || has_taken_in(keyboard, followed, &self.message.text))
                && keyboard.enter(seen, batch, token).map_err(|error| error.delivered(None))?;
            match (is_typed, index) {
                (true, _) => {}
                (false, 0) => return Ok(false),
                (false, _) => return Err(cut_short(slug, keyboard.take_out(followed, &self.message.text))),
            }
        }
        Ok(true)
    }
}

/// Waits until claude has read all that was typed, and tells whether it is still at its box with that.
fn has_taken_in(keyboard: &Keyboard, followed: &Followed, text: &str) -> bool {
    let mut was_drained = false;
    let verdict = || {
        let view = keyboard.view().ok();
        let is_undisturbed = followed.current().is_some_and(|now| now.status == followed.entry().status);
        let Some(view) = view.filter(|_| is_undisturbed) else { return Some(false) };
        // tmux refills the terminal as claude empties it, so it must be empty on both sides of a tmux call.
        let is_drained = !view.has_unread_input();
        let is_settled = std::mem::replace(&mut was_drained, is_drained) && is_drained;
        (is_settled && (view.shown.state == InputBox::Draft || view.shown.holds_part_of(text)))
            .then_some(true)
    };
    clock::poll(BATCH_PATIENCE, verdict) == Some(true)
}

fn cut_short(slug: &Slug, taken_out: Result<bool>) -> Error {
    let hint = match taken_out {
        Ok(true) => "send it again".to_owned(),
        _ => format!("clear what is left of it with `ccs attach {slug}`, and send again"),
    };
    Code::NotDelivered
        .error(format!(
            "{slug} left its input box while the message was being typed, so it was not submitted"
        ))
        .hint(hint)
}

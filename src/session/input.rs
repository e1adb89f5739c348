//! Guarded typing: only into an empty box, only between turns, and Enter only once.

use crate::api::{Code, Error, Result, Slug};
use crate::host::claude::turns::Followed;
use crate::host::claude::typing::{DRAWING_MS, View};
use crate::host::claude::{summary, typing};
use crate::host::context::Context;
use crate::host::{clock, failpoint, tmux};
use crate::rules::input_box::{InputBox, input_box};
use crate::rules::message::{Input, Message};
use crate::rules::pane::Pane;
use crate::rules::text::last_lines;
use crate::rules::turn;
use crate::session::delivery::Delivery;
use crate::session::follow::{Waiter, activity, backgrounded};
use crate::session::hold::Hold;
use crate::session::observe::Session;
use std::path::Path;
use std::time::Duration;

/// The pastes in one call to tmux. Claude Code takes seconds to read a long message, and what it has not
/// read yet would go to a dialog that opens meanwhile, or to the shell if it exits.
const BATCH: usize = 40;

const BATCH_PATIENCE: Duration = Duration::from_secs(30);

pub fn needs_person(slug: &Slug, asked: &str) -> Error {
    Code::Waiting
        .error(format!("{slug} is waiting for a person ({asked}), so nothing was typed"))
        .hint(format!("answer it with `ccs attach {slug}`, and send again"))
}

/// A message would undo the user's sign that the work is over, and `gc` would no longer see it.
pub fn ensure_open(slug: &Slug, transcript: &Path) -> Result<()> {
    let Some(how) = summary::read(transcript).and_then(|summary| summary.closed) else { return Ok(()) };
    Err(Code::Closed
        .error(format!("{slug} was closed in the app ({}), so nothing was typed", how.word()))
        .hint(format!("go on with it through `ccs attach {slug}`")))
}

/// Types the message once the session is between turns, and sees it arrive. None if claude exited first.
pub fn deliver<'a>(
    context: &Context,
    session: &Session,
    message: &'a Message,
    waiter: &mut Waiter,
) -> Result<Option<Delivery<'a>>> {
    let (slug, Some(claude)) = (&session.slug, session.claude()) else { return Ok(None) };
    let mut followed = Followed::new(context, claude, &mut waiter.changes);
    let mut lock = None;
    while followed.look(context, &mut waiter.changes) {
        if followed.entry().parked_job_id.is_some() {
            return Err(backgrounded(slug));
        }
        if let Some(asked) = followed.dialog() {
            return Err(needs_person(slug, asked));
        }
        let quiet = followed.is_at_box().then(|| turn::quiet_from(followed.stamps(), &followed.tail));
        if quiet.is_none_or(|quiet| quiet > clock::now_ms()) {
            // The lock is not held through someone else's turn, or `kill` would have to wait for it.
            lock = None;
            context.progress(format!("waiting for the turn of {slug} to end"));
            failpoint::reach("send-looked");
            waiter.pause(context, quiet, || {
                let state = format!("{slug} {}, so nothing was typed", activity(&followed));
                (state, "send again, or give a longer --timeout".into())
            })?;
        } else if lock.is_none() {
            // From the next look until the message has arrived, this keeps out other senders and the reaper.
            lock = Some(Hold::take(context, &followed.entry().cwd)?);
        } else if let Some(view) = empty_box(context, session, &followed)? {
            failpoint::reach("send-checked");
            let mut delivery = Delivery::new(slug, message, followed);
            if !type_message(context, session, &delivery.followed, &view, message.inputs(view.rows))? {
                return Ok(None);
            }
            message.warnings.iter().for_each(|warning| context.warn(warning));
            delivery.confirm(context, &session.pane.id, &mut waiter.changes)?;
            return Ok(Some(delivery));
        }
    }
    Ok(None)
}

/// The pane, if it shows an empty box. None if claude has moved on since the last look.
fn empty_box(context: &Context, session: &Session, followed: &Followed) -> Result<Option<View>> {
    let slug = &session.slug;
    if followed.entry().bridge().is_none() {
        ensure_open(slug, &followed.transcript)?;
    }
    let changed_at = followed.stamps().idle_since.max(followed.entry().session_since.unwrap_or(0));
    let drawn_by = changed_at.min(clock::now_ms()) + DRAWING_MS;
    loop {
        let view = typing::view(context, &session.pane);
        if followed.current().as_deref() != Some(followed.entry()) {
            return Ok(None);
        }
        let view = view?;
        let cause = match input_box(&view.screen) {
            _ if view.is_blocked => return Err(in_copy_mode(slug)),
            InputBox::Empty | InputBox::Stashed => return Ok(Some(view)),
            InputBox::Draft => "has a draft in its input box",
            InputBox::Absent => "does not show its plain input box",
        };
        if clock::now_ms() > drawn_by {
            return Err(Code::Draft
                .error(format!("{slug} {cause}, so nothing was typed"))
                .screen(last_lines(&tmux::screen(context, &session.pane.id).unwrap_or_default(), 6))
                .hint(format!("finish or clear that with `ccs attach {slug}`, and send again")));
        }
        std::thread::sleep(Duration::from_millis(10));
    }
}

fn in_copy_mode(slug: &Slug) -> Error {
    Code::CopyMode
        .error(format!("the pane of {slug} is in copy mode or takes no input, so nothing was typed"))
        .hint(format!("leave the mode with `ccs attach {slug}` and q, and send again"))
}

/// False if claude had exited, and nothing was typed.
///
/// Enter is pressed once and never again: a second one would approve a permission prompt.
fn type_message(
    context: &Context,
    session: &Session,
    followed: &Followed,
    seen: &View,
    mut inputs: Vec<Input>,
) -> Result<bool> {
    let (slug, pane) = (&session.slug, &session.pane);
    inputs.push(Input::Enter);
    for (index, batch) in inputs.chunks(BATCH).enumerate() {
        if index > 0 && !has_taken_in(context, pane, followed) {
            return Err(cut_short(slug));
        }
        if !typing::type_into(context, pane, seen, batch)? {
            return match index {
                0 if followed.current().is_none() => Ok(false),
                0 => Err(in_copy_mode(slug)),
                _ => Err(cut_short(slug)),
            };
        }
    }
    Ok(true)
}

/// Waits until claude has read all that was typed, and tells whether it is still at its box with that.
fn has_taken_in(context: &Context, pane: &Pane, followed: &Followed) -> bool {
    failpoint::reach("send-batch");
    let mut was_drained = false;
    let verdict = || {
        let view = typing::view(context, pane).ok();
        let is_undisturbed = followed.current().is_some_and(|now| now.status == followed.entry().status);
        let Some(view) = view.filter(|_| is_undisturbed) else { return Some(false) };
        // tmux refills the terminal as claude empties it, so it must be empty on both sides of a tmux call.
        let is_drained = !view.has_unread_input();
        let is_settled = std::mem::replace(&mut was_drained, is_drained) && is_drained;
        (is_settled && input_box(&view.screen) == InputBox::Draft).then_some(true)
    };
    clock::poll(BATCH_PATIENCE, verdict) == Some(true)
}

fn cut_short(slug: &Slug) -> Error {
    Code::NotDelivered
        .error(format!(
            "{slug} left its input box while the message was being typed, so it was not submitted"
        ))
        .hint(format!("clear what is left of it with `ccs attach {slug}`, and send again"))
}

//! Ending a turn with the key that a person would press, and leaving the input box as it was.
//!
//! The key is Escape, which does no harm if the turn has ended by itself meanwhile. Ctrl-C, of which two
//! between turns end claude, serves only users who have unbound Escape.

use std::time::{Duration, Instant};

use super::follow::{Waiter, backgrounded};
use super::hold::Hold;
use super::keyboard::{Keyboard, needs_person};
use super::observe::Session;
use crate::api::interrupt::{Interrupted, Interruption};
use crate::api::{Code, Result, Status};
use crate::host::claude::turns::{self, Additions, Followed};
use crate::host::claude::typing::View;
use crate::host::claude::{prompts, rest};
use crate::host::context::Context;
use crate::host::{clock, failpoint};
use crate::rules::input_box::InputBox;
use crate::rules::keys::{CTRL_C, ESCAPE};
use crate::rules::transcript::unwrapped;
use crate::rules::turn::{self, Event, FLUSH_MS, Outcome};

/// How long a key that claude has read may take to have its effect. Some menus need a second or third.
const EFFECT: Duration = Duration::from_secs(1);
const PRESSES: usize = 5;
const PATIENCE: Duration = Duration::from_secs(30);

const MENU: &str = "dialog open";

pub fn interrupt(context: &Context, session: &Session) -> Result<Interrupted> {
    let (slug, session_id) = (session.slug.clone(), session.id.clone());
    let mut result = Interrupted { slug, session_id, status: session.status(), ended: None, prompt: None };
    let Some(claude) = session.claude() else { return Ok(result) };
    let mut waiter = Waiter::default();
    let followed = Followed::new(context, claude, &mut waiter.changes);
    // It keeps out senders until the box is empty again.
    let _hold = Hold::take(context, &claude.entry.cwd)?;
    let keyboard = Keyboard::new(context, session, &followed);
    let additions = Additions::from_now(&followed.transcript);
    let mut work =
        Interrupter { context, session, keyboard, followed, waiter, additions, events: Vec::new() };
    if let Some(target) = work.first_press()? {
        failpoint::reach("interrupt-pressed");
        if work.see_to_end(&target)? {
            result.ended = Some(target.what);
            if target.what == Interruption::Turn {
                result.prompt = work.take_back(&target)?;
                if work.events.first().is_some_and(|end| *end != Event::Interrupted) {
                    result.ended = None;
                    work.let_key_pass(&target)?;
                }
            }
        }
    }
    result.status = if work.look() { work.followed.status() } else { Status::Stopped };
    Ok(result)
}

/// What the first key was meant for.
struct Target {
    what: Interruption,
    prompted_at: Option<u64>,
    /// Claude Code gives a prompt back only if the model has not begun on it.
    has_reply: bool,
}

struct Interrupter<'a> {
    context: &'a Context,
    session: &'a Session,
    keyboard: Keyboard<'a>,
    followed: Followed,
    waiter: Waiter,
    additions: Additions,
    /// The ends of turns that were written since the last look before the first key.
    events: Vec<Event>,
}

impl Interrupter<'_> {
    fn look(&mut self) -> bool {
        let is_running = self.followed.look(self.context, &mut self.waiter.changes);
        let added = self.additions.take(&self.followed.transcript).into_iter().map(|stamped| stamped.event);
        let is_end =
            |event: &Event| matches!(event, Event::Interrupted | Event::End { .. } | Event::Failed { .. });
        self.events.extend(added.filter(is_end));
        is_running
    }

    /// None if there is nothing to end.
    fn first_press(&mut self) -> Result<Option<Target>> {
        let slug = &self.session.slug;
        while self.look() {
            self.events.clear();
            let followed = &self.followed;
            if followed.entry().parked_job_id.is_some() {
                return Err(backgrounded(slug));
            }
            if followed.is_at_box() {
                // `idle` also shows for a moment before a turn.
                let over = turn::over_from(followed.stamps(), &followed.tail);
                if over <= clock::now_ms() {
                    break;
                }
                let explain = || (format!("{slug} was not interrupted"), "try again".into());
                self.waiter.pause(self.context, Some(over), explain)?;
                continue;
            }
            let what = if followed.dialog() == Some(MENU) { Interruption::Menu } else { Interruption::Turn };
            if what == Interruption::Menu
                && !clock::until(EFFECT, || prompts::last_was_command(&followed.claude))
            {
                return Err(needs_person(slug, "a dialog that no command opened"));
            }
            let prompted_at = followed.entry().prompted_at;
            let newest = turns::newest_first(&followed.transcript, 0).next();
            let has_reply = newest.is_some_and(|newest| {
                Some(newest.at) >= prompted_at && matches!(newest.event, Event::Work | Event::Text { .. })
            });
            let is_safe = |view: &View| followed.dialog().is_some() || view.shown.state.takes_a_message();
            if let Some(view) = self.keyboard.showing(followed, is_safe)? {
                failpoint::reach("interrupt-checked");
                if self.press(&view)? {
                    return Ok(Some(Target { what, prompted_at, has_reply }));
                }
            }
        }
        Ok(None)
    }

    /// False if the moment has passed.
    fn press(&self, view: &View) -> Result<bool> {
        if self.followed.current().as_deref() != Some(self.followed.entry()) {
            return Ok(false);
        }
        failpoint::reach("interrupt-pressing");
        let key = match self.keyboard.keymap.cancel() {
            _ if self.followed.dialog().is_some() => ESCAPE,
            Some(key) => key,
            None if view.shown.is_about_to_exit() => return Ok(false),
            None => CTRL_C,
        };
        let presses = if key == ESCAPE && view.shown.is_inserting() { 2 } else { 1 };
        self.keyboard.press(view, key.repeat(presses))
    }

    /// False if only background agents were at work, which no interruption ends.
    fn see_to_end(&mut self, target: &Target) -> Result<bool> {
        let (began, slug) = (Instant::now(), &self.session.slug);
        let (mut pressed_at, mut presses) = (began, 1);
        while self.look() && !self.followed.is_at_box() {
            // A message that was queued behind the turn has one of its own, which is not to be ended.
            let has_passed =
                !self.events.is_empty() || self.followed.entry().prompted_at != target.prompted_at;
            if has_passed && self.followed.dialog() != Some(MENU) {
                break;
            }
            if pressed_at.elapsed() > EFFECT {
                let view = self.keyboard.view()?;
                let is_answered =
                    matches!(turns::tail(&self.followed.transcript).last, Some((Outcome::Answered, _)));
                if view.has_unread_input() && began.elapsed() < PATIENCE {
                    pressed_at = Instant::now();
                } else if view.shown.state == InputBox::Draft {
                    break;
                } else if is_answered && self.followed.dialog().is_none() {
                    self.context.warn(format!("the turn of {slug} is over, but its background agents go on"));
                    return Ok(false);
                } else if presses == PRESSES || began.elapsed() > PATIENCE {
                    return Err(Code::Working
                        .error(format!("{slug} did not respond to being interrupted"))
                        .hint(format!("look with `ccs read {slug} --screen`")));
                } else {
                    self.press(&view)?;
                    (pressed_at, presses) = (Instant::now(), presses + 1);
                }
            }
            self.waiter.changes.wait(EFFECT / 4);
        }
        Ok(true)
    }

    /// Waits for a sign of how the turn ended, and takes its prompt out of the box if that has come back.
    fn take_back(&mut self, target: &Target) -> Result<Option<String>> {
        let (began, slug) = (Instant::now(), &self.session.slug);
        while self.look() && self.events.is_empty() {
            let is_late = began.elapsed() > Duration::from_millis(FLUSH_MS);
            let shown = self.keyboard.view()?.shown;
            // The screen tells of the end before the transcript does.
            if target.has_reply && shown.ends_interrupted() {
                break;
            }
            // A prompt may be interrupted before it is written down, and a shell command always is.
            let prompt = (!shown.state.takes_a_message()).then(|| self.prompt(target)).flatten();
            if let Some(prompt) = prompt.filter(|prompt| shown.holds_part_of(prompt)) {
                failpoint::reach("interrupt-returned");
                rest::note(self.context, &self.followed.claude);
                if self.keyboard.take_out(&self.followed, &prompt)? {
                    return Ok(Some(prompt));
                }
            } else if !is_late {
                self.waiter.changes.wait(Duration::from_millis(5));
                continue;
            }
            if shown.state == InputBox::Draft {
                self.context
                    .warn(format!("text is left in the input box of {slug}; see `ccs attach {slug}`"));
            }
            break;
        }
        Ok(None)
    }

    /// The turn ended by itself, so the key came between turns. There a second one within a moment would
    /// open the menu for rewinding, or end claude.
    fn let_key_pass(&mut self, target: &Target) -> Result<()> {
        clock::until(PATIENCE, || !self.keyboard.view().is_ok_and(|view| view.has_unread_input()));
        std::thread::sleep(EFFECT);
        if self.look() && self.followed.dialog() == Some(MENU) {
            self.see_to_end(target)?;
        }
        Ok(())
    }

    fn prompt(&self, target: &Target) -> Option<String> {
        let mut events = turns::newest_first(&self.followed.transcript, 0);
        match events.next().filter(|newest| Some(newest.at) >= target.prompted_at).map(|newest| newest.event)
        {
            Some(Event::Prompt { text, .. }) => Some(unwrapped(&text).into_owned()),
            _ => prompts::last(&self.followed.claude).filter(|text| text.starts_with('!')),
        }
    }
}

//! Looking at a session's input box, pressing keys there, and taking ccs's own text out again.

use std::time::{Duration, Instant};

use rustix::process::Signal;

use super::observe::Session;
use crate::api::{Code, Error, Result, Slug};
use crate::host::claude::turns::Followed;
use crate::host::claude::typing::{self, DRAWING_MS, View};
use crate::host::context::Context;
use crate::host::process::Process;
use crate::host::{clock, deadline, files, tmux};
use crate::rules::input_box::InputBox;
use crate::rules::keys::Keymap;
use crate::rules::message::Input;
use crate::rules::text::last_lines;

/// In screen reader mode, a new claude draws nothing but a greeting for three seconds.
const FIRST_DRAWING_MS: u64 = 6000;

/// How long it may take to erase the longest message, and how long the box may stand still meanwhile.
const ERASING: Duration = Duration::from_secs(120);
const STUCK: Duration = Duration::from_secs(5);

pub struct Keyboard<'a> {
    context: &'a Context,
    session: &'a Session,
    pub keymap: Keymap,
}

pub fn needs_person(slug: &Slug, asked: &str) -> Error {
    Code::Waiting
        .error(format!("{slug} is waiting for a person ({asked}), so nothing was typed"))
        .hint(format!("answer it with `ccs answer {slug}` or `ccs attach {slug}`, and try again"))
}

impl<'a> Keyboard<'a> {
    pub fn new(context: &'a Context, session: &'a Session, followed: &Followed) -> Self {
        let file = files::read_lines(&followed.claude.account.home.join("keybindings.json"));
        Self { context, session, keymap: Keymap::parse(&file.unwrap_or_default()) }
    }

    pub fn view(&self) -> Result<View> {
        typing::view(self.context, &self.session.pane)
    }

    /// False if the pane is no longer as it was `seen`, and nothing was typed.
    pub fn enter(&self, seen: &View, inputs: &[Input], token: Option<&str>) -> Result<bool> {
        typing::type_into(self.context, &self.session.pane, seen, &self.keymap, inputs, token)
    }

    pub fn press(&self, seen: &View, keys: String) -> Result<bool> {
        self.enter(seen, &[Input::Keys(keys)], None)
    }

    /// The pane, once it takes keys and shows what is `wanted`. None if claude has moved on since the last look.
    pub fn showing(&self, followed: &Followed, wanted: impl Fn(&View) -> bool) -> Result<Option<View>> {
        let (stamps, now) = (followed.stamps(), clock::now_ms());
        let changed_at = stamps.idle_since.max(followed.entry().session_since.unwrap_or(0));
        let mut drawn_by = changed_at.min(now) + DRAWING_MS;
        let mut has_nudged = false;
        loop {
            let view = self.view();
            if followed.current().as_deref() != Some(followed.entry()) {
                return Ok(None);
            }
            let view = view?;
            if !has_nudged && self.nudge(followed, &view)? {
                (has_nudged, drawn_by) = (true, clock::now_ms() + DRAWING_MS);
                continue;
            }
            if view.is_blocked {
                return Err(self.in_copy_mode());
            }
            if wanted(&view) {
                return Ok(Some(view));
            }
            let first = if view.shown.state == InputBox::Absent { FIRST_DRAWING_MS } else { 0 };
            if clock::now_ms() > drawn_by.max(stamps.started_at.min(now) + first) {
                return Err(self.refusal(&view));
            }
            deadline::ensure(self.context, || {
                format!("{} has not shown an empty input box", self.session.slug)
            })?;
            std::thread::sleep(Duration::from_millis(10));
        }
    }

    /// Ends what keeps a pane from taking keys though nobody wants it so, and tells whether there was any.
    fn nudge(&self, followed: &Followed, view: &View) -> Result<bool> {
        let pane = &self.session.pane;
        if view.has_unseen_messages {
            tmux::run_on(self.context, pane, &[&["copy-mode", "-q", "-t", &pane.id]])?;
            self.context.warn(
                "tmux was showing messages over the pane, as it does for a fault in its configuration; \
                 `tmux source-file` on your tmux.conf shows such faults again",
            );
            return Ok(true);
        }
        // Without a shell that controls jobs, Ctrl-Z stops nothing, and no `fg` could be typed.
        let group = |pid: u32| Process::get(pid)?.group();
        let claude = &followed.claude.process;
        let is_stranded = view.shown.is_suspended() && pane.pid.and_then(group) == group(claude.pid);
        if is_stranded {
            claude.signal(Signal::CONT);
        }
        Ok(is_stranded)
    }

    fn refusal(&self, view: &View) -> Error {
        let slug = &self.session.slug;
        let (cause, remedy) = match view.shown.state {
            _ if view.shown.is_suspended() => ("was suspended with Ctrl-Z", "run `fg` in its shell"),
            InputBox::Draft => ("has a draft in its input box", "finish or clear that"),
            _ => ("does not show its plain input box", "close what it shows"),
        };
        let screen = tmux::screen(self.context, &self.session.pane.id).unwrap_or_default();
        Code::Draft
            .error(format!("{slug} {cause}, so nothing was typed"))
            .screen(last_lines(&screen, 6))
            .hint(format!("{remedy} with `ccs attach {slug}`, and try again"))
    }

    fn in_copy_mode(&self) -> Error {
        let slug = &self.session.slug;
        Code::CopyMode
            .error(format!("the pane of {slug} is in copy mode or takes no input, so nothing was typed"))
            .hint(format!("leave the mode with `ccs attach {slug}` and q, and try again"))
    }

    /// Empties the box if all that it shows is a piece of `text`, and tells whether it did.
    pub fn take_out(&self, followed: &Followed, text: &str) -> Result<bool> {
        let mut view = self.view()?;
        if !view.shown.holds_part_of(text) {
            return Ok(false);
        }
        let (began, mut presses) = (Instant::now(), 2 * view.shown.inside.lines().count().max(1));
        let is_at_dialog = || followed.current().is_none_or(|entry| entry.waiting_for.is_some());
        while !view.shown.state.takes_a_message() && began.elapsed() < ERASING {
            if is_at_dialog() || !self.press(&view, self.keymap.erase().repeat(presses))? {
                return Ok(false);
            }
            let has_moved = |now: &View| now.shown != view.shown && !now.has_unread_input();
            let Some(now) = clock::poll(STUCK, || self.view().ok().filter(has_moved)) else {
                return Ok(false);
            };
            (view, presses) = (now, 100);
        }
        Ok(view.shown.state.takes_a_message())
    }
}

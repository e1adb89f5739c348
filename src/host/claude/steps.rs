//! Reading a transcript's steps forwards, as it grows.

use std::collections::VecDeque;
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use super::backward::Backward;
use super::forward::Forward;
use crate::api::SessionId;
use crate::api::follow::{FollowEvent, FollowEventKind};
use crate::rules::steps::{self, Cursor};
use crate::rules::transcript::is_api_request;

pub struct Steps {
    pub id: SessionId,
    pub path: PathBuf,
    lines: Forward,
    /// The start of the line that `unreported` is from, and how many of its steps have been reported.
    line: (u64, usize),
    unreported: VecDeque<FollowEvent>,
    /// The time of the last step that was reported.
    at: u64,
    /// Steps up to this time are passed over, though they may be written later, as a fork's inherited ones are.
    past_until: u64,
}

/// The offset after the last line for which `is_before` holds, given its steps, or with `includes` that of its start.
fn search(path: &Path, includes: bool, mut is_before: impl FnMut(&[FollowEvent]) -> bool) -> u64 {
    let Ok((length, file)) = File::open(path).and_then(|file| Ok((file.metadata()?.len(), file))) else {
        return 0;
    };
    let mut lines = Backward::new(file, length);
    while let Some(line) = lines.previous(u64::MAX, |head| !is_api_request(head)) {
        let (steps, size) = (steps::of(line), line.len() as u64 + 1);
        if !steps.is_empty() && is_before(&steps) {
            let start = lines.start();
            return if includes { start } else { start + size };
        }
    }
    0
}

fn after(path: &Path, at: u64) -> u64 {
    search(path, false, |steps| steps[0].at.is_none_or(|time| time <= at))
}

/// Whether a line begins there. Claude Code takes a message back by rewriting the end of the file.
fn begins_line(path: &Path, offset: u64) -> bool {
    let mut before = *b"\n";
    offset == 0
        || File::open(path)
            .is_ok_and(|file| file.read_exact_at(&mut before, offset - 1).is_ok() && before == *b"\n")
}

impl Steps {
    fn new(id: &SessionId, path: PathBuf, offset: u64, at: u64) -> Self {
        Self {
            id: id.clone(),
            path,
            lines: Forward::at(offset),
            line: (offset, 0),
            unreported: VecDeque::new(),
            at,
            past_until: 0,
        }
    }

    /// Those later than a time.
    pub fn since(id: &SessionId, path: PathBuf, at: u64) -> Self {
        let offset = after(&path, at);
        Self { past_until: if offset == 0 { at } else { 0 }, ..Self::new(id, path, offset, at) }
    }

    /// Those of the last turns, or with 0 none that is there already.
    pub fn of_last_turns(id: &SessionId, path: PathBuf, turns: u32) -> Self {
        let mut left = turns;
        let offset = search(&path, turns > 0, |steps| {
            left = left.saturating_sub((steps[0].event == FollowEventKind::Prompt).into());
            left == 0
        });
        Self::new(id, path, offset, 0)
    }

    pub fn resume(cursor: &Cursor, path: PathBuf) -> Self {
        if cursor.offset == 0 && cursor.is_at_end {
            return Self::since(&cursor.id, path, cursor.at);
        }
        let mut steps = Self::new(&cursor.id, path, cursor.offset, cursor.at);
        for _ in 0..cursor.done {
            if steps.peek().is_none() || steps.line.0 != cursor.offset {
                break;
            }
            steps.take();
        }
        steps
    }

    /// Where the next step is: a line's start, and how many steps of that line are reported.
    pub fn position(&self) -> (u64, usize) {
        if self.unreported.is_empty() { (self.lines.offset(), 0) } else { self.line }
    }

    pub fn peek(&mut self) -> Option<&FollowEvent> {
        if self.unreported.is_empty() && self.path.exists() {
            if !self.lines.is_skipping() && !begins_line(&self.path, self.lines.offset()) {
                self.lines = Forward::at(after(&self.path, self.at));
            }
            let is_new = |step: &FollowEvent| step.at.is_none_or(|at| at > self.past_until);
            let found = self.lines.find(&self.path, |line| {
                Some(steps::of(line)).filter(|steps| steps.first().is_some_and(is_new))
            });
            if let Some((start, steps)) = found {
                (self.line, self.unreported) = ((start, 0), steps.into());
            }
        }
        self.unreported.front()
    }

    /// The step that [`Self::peek`] showed.
    pub fn take(&mut self) -> Option<FollowEvent> {
        let step = self.unreported.pop_front()?;
        self.line.1 += 1;
        self.at = self.at.max(step.at.unwrap_or(0));
        Some(step)
    }
}

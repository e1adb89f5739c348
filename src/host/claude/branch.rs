//! A transcript's events without those that `/rewind` has undone.
//!
//! Undone lines stay in the file. The next prompt names an earlier line as its parent, and so skips them.
//! Until that prompt, only the screen tells.

use std::collections::VecDeque;
use std::path::Path;

use serde::Deserialize;

use super::backward::Backward;
use super::registry::Entry;
use super::typing;
use crate::host::context::Context;
use crate::rules::input_box::InputBox;
use crate::rules::pane::Pane;
use crate::rules::rewind;
use crate::rules::turn::{self, Event, Stamped};

/// How every line begins that has a place in the conversation.
const LINKED: &[u8] = br#"{"parentUuid":"#;

/// A turn's end makes claude idle within this many milliseconds. A later change of status was a menu's.
const MENU_MS: u64 = 250;

/// How far back a rewind is looked for.
const TURNS: usize = 200;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Link {
    uuid: String,
    parent_uuid: Option<String>,
    subtype: Option<String>,
}

fn link(line: &[u8]) -> Option<Link> {
    serde_json::from_slice(Some(line).filter(|line| line.starts_with(LINKED))?).ok()
}

/// Newest first. A missing file has none.
pub fn newest_first(path: &Path) -> impl Iterator<Item = Stamped> + use<> {
    let (mut lines, mut found, mut prompt) = (Backward::open(path).ok(), VecDeque::new(), None);
    std::iter::from_fn(move || {
        let lines = lines.as_mut()?;
        if found.is_empty() {
            found.extend(prompt.take().map(|prompt| before(lines, prompt)).into_iter().flatten());
        }
        while found.is_empty() {
            let line = lines.previous(u64::MAX, turn::may_be_event)?;
            found.extend(turn::event(line).map(|event| with_link(event, line)));
        }
        let (event, link) = found.pop_front()?;
        prompt = link;
        Some(event)
    })
}

/// Only a prompt's parent is of interest.
fn with_link(stamped: Stamped, line: &[u8]) -> (Stamped, Option<Link>) {
    let link = matches!(stamped.event, Event::Prompt { .. }).then(|| link(line)).flatten();
    (stamped, link)
}

/// Reads back to the nearest of a prompt's ancestors that is part of a turn, and returns that one's event.
/// If the chain is broken, it returns all that it passed, since nothing is then known to be undone.
fn before(lines: &mut Backward, prompt: Link) -> Vec<(Stamped, Option<Link>)> {
    let (mut wanted, mut passed) = (prompt.parent_uuid, Vec::new());
    while let Some(parent) = &wanted {
        let is_of_use = |head: &[u8]| head.starts_with(LINKED) || turn::may_be_event(head);
        let Some(line) = lines.previous(u64::MAX, is_of_use) else { return passed };
        let event = turn::event(line).map(|event| with_link(event, line));
        let Some(link) = link(line).filter(|link| link.uuid == *parent) else {
            passed.extend(event);
            continue;
        };
        let is_aside =
            |event: &Event| matches!(event, Event::Output(_) | Event::Notice(_) | Event::Blocked(_));
        match event.filter(|(stamped, _)| !is_aside(&stamped.event)) {
            Some(event) => return vec![event],
            // What a summary has replaced was said all the same.
            None if link.subtype.as_deref() == Some("compact_boundary") => return Vec::new(),
            None => wanted = link.parent_uuid,
        }
    }
    // The conversation begins here.
    while lines.previous(u64::MAX, |_| false).is_some() {}
    Vec::new()
}

/// How many of the transcript's newest turns `/rewind` has undone, as far as the screen shows.
pub fn undone_turns(context: &Context, pane: &Pane, entry: &Entry, transcript: &Path) -> usize {
    let mut events = newest_first(transcript).peekable();
    let written_at = events.peek().map(|newest| newest.at).max(entry.started_at).max(entry.session_since);
    if entry.is_working() || entry.status_updated_at <= written_at.map(|at| at + MENU_MS) {
        return 0;
    }
    let Ok(view) = typing::view(context, pane) else { return 0 };
    if view.shown.state == InputBox::Absent {
        return 0;
    }
    let mut reply = None;
    let turns = events.filter_map(|stamped| match stamped.event {
        Event::Prompt { text, .. } => Some((text, reply.take().unwrap_or_default())),
        Event::Text { text, .. } => {
            reply.get_or_insert(text);
            None
        }
        _ => None,
    });
    let turns: Vec<_> = turns.take(TURNS).collect();
    rewind::undone(&view.shown.above, turns.iter().map(|(prompt, reply)| (prompt.as_str(), reply.as_str())))
}

/// Whether resuming the conversation would bring back what has been undone. A prompt that was interrupted
/// before any reply is undone too.
pub fn has_undone(context: &Context, pane: &Pane, entry: &Entry, transcript: &Path) -> bool {
    let newest = newest_first(transcript).next().filter(|newest| Some(newest.at) >= entry.started_at);
    newest.is_some_and(|newest| matches!(newest.event, Event::Prompt { origin, .. } if origin == "human"))
        || undone_turns(context, pane, entry, transcript) > 0
}

/// The length of a transcript up to where it stood before so many of its newest turns, one at least.
pub fn length_before(transcript: &Path, turns: usize) -> Option<u64> {
    let is_prompt = |stamped: &Stamped| matches!(stamped.event, Event::Prompt { .. });
    let oldest = newest_first(transcript).filter(is_prompt).nth(turns.checked_sub(1)?)?;
    let mut lines = Backward::open(transcript).ok()?;
    let parent = loop {
        let line = lines.previous(u64::MAX, turn::may_be_event)?;
        if turn::event(line).is_some_and(|found| (found.at, &found.event) == (oldest.at, &oldest.event)) {
            let Some(parent) = link(line)?.parent_uuid else { return Some(0) };
            break parent;
        }
    };
    // Between a prompt and its parent lies whatever an earlier rewind has undone.
    loop {
        let line = lines.previous(u64::MAX, |head| head.starts_with(LINKED))?;
        let length = line.len() as u64;
        if link(line).is_some_and(|link| link.uuid == parent) {
            return Some(lines.start() + length + 1);
        }
    }
}

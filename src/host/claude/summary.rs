//! What the end of a transcript says about its conversation.

use std::fs::File;
use std::path::Path;

use super::backward::Backward;
use crate::api::ls::Closed;
use crate::host::clock;
use crate::host::memo::Memo;
use crate::rules::transcript::{Fact, may_hold_fact};
use crate::rules::usage;

/// Claude Code writes its titles again as a transcript grows, so only this much of the end is
/// searched for a title that the user gave, or for any title at all.
const CUSTOM_TITLE_BYTES: u64 = 64 << 10;
const TITLE_BYTES: u64 = 1 << 20;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Summary {
    pub modified_ms: u64,
    /// The last human request, on one line; empty if there was none.
    pub request: String,
    pub requested_ms: Option<u64>,
    /// Empty if there is none.
    pub title: String,
    /// Closed in the app, with no request since.
    pub closed: Option<Closed>,
    /// The last request was answered with a login error.
    pub needs_login: bool,
    /// The id under which it went on in the background, with no request here since.
    pub moved_to: Option<String>,
    /// How much the model was last given, or what a compaction has left since.
    pub context_tokens: Option<u64>,
}

/// None if there is no such file.
pub fn read(path: &Path) -> Option<Summary> {
    static SUMMARIES: Memo<Summary> = Memo::new();
    SUMMARIES.get(path, scan)
}

fn scan(path: &Path) -> Option<Summary> {
    let file = File::open(path).ok()?;
    let metadata = file.metadata().ok()?;
    let mut summary =
        Summary { modified_ms: clock::epoch_ms(metadata.modified().ok()?), ..Summary::default() };
    let (mut custom, mut generated, mut answered) = (None, None, false);
    let mut lines = Backward::new(file, metadata.len());
    loop {
        let requested = !summary.request.is_empty();
        let limit = match (&custom, &generated) {
            _ if !requested => u64::MAX,
            (Some(_), _) => break,
            (None, Some(_)) => CUSTOM_TITLE_BYTES,
            (None, None) => TITLE_BYTES,
        };
        let Some(line) = lines.previous(limit, |head| may_hold_fact(head, requested, answered)) else {
            break;
        };
        match Fact::of(line) {
            Some(Fact::CustomTitle(title)) => custom = custom.or(Some(title)),
            Some(Fact::GeneratedTitle(title)) => generated = generated.or(Some(title)),
            _ if requested => {}
            Some(Fact::Request { text, at_ms }) => (summary.request, summary.requested_ms) = (text, at_ms),
            Some(Fact::Closed(how)) => summary.closed = summary.closed.or(Some(how)),
            Some(Fact::Moved(id)) => summary.moved_to = summary.moved_to.or(Some(id)),
            Some(Fact::Answer { needs_login }) if !answered => {
                (answered, summary.needs_login) = (true, needs_login)
            }
            _ => {}
        }
    }
    let title =
        custom.or(generated).or_else(|| (lines.passed() < metadata.len()).then(|| opening_title(path))?);
    Some(Summary { title: title.unwrap_or_default(), context_tokens: context_tokens(path), ..summary })
}

fn context_tokens(path: &Path) -> Option<u64> {
    let mut lines = Backward::open(path).ok()?;
    loop {
        if let Some(tokens) = usage::context(lines.previous(u64::MAX, usage::may_show_context)?) {
            return tokens;
        }
    }
}

/// The title near the start of a transcript that never repeated it.
fn opening_title(path: &Path) -> Option<String> {
    let mut lines = Backward::new(File::open(path).ok()?, CUSTOM_TITLE_BYTES);
    let mut generated = None;
    while let Some(line) = lines.previous(u64::MAX, |head| may_hold_fact(head, true, true)) {
        match Fact::of(line) {
            Some(Fact::CustomTitle(title)) => return Some(title),
            Some(Fact::GeneratedTitle(title)) => generated = generated.or(Some(title)),
            _ => {}
        }
    }
    generated
}

//! What a transcript says was changed inside its session.

use std::path::Path;

use super::backward::Backward;
use crate::api::SessionId;
use crate::rules::chosen::{Change, may_hold_change};
use crate::rules::transcript::{is_api_request, timestamp_ms};

/// The changes after the first `offset` bytes, newest first.
fn newest_first(mut lines: Backward, reach: u64) -> impl Iterator<Item = Change> {
    std::iter::from_fn(move || {
        loop {
            let change = Change::of(lines.previous(reach, may_hold_change)?);
            // The line that ends at the offset has been taken in before.
            if change.is_some() && lines.passed() <= reach + 1 {
                return change;
            }
        }
    })
}

/// The changes after the first `offset` bytes, oldest first, and the offset that follows them.
pub fn since(transcript: &Path, offset: u64) -> (Vec<Change>, u64) {
    let opened = std::fs::File::open(transcript).and_then(|file| Ok((file.metadata()?.len(), file)));
    let Ok((length, file)) = opened else { return (Vec::new(), 0) };
    let mut changes = Vec::new();
    for change in newest_first(Backward::new(file, length), length.checked_sub(offset).unwrap_or(length)) {
        // Each answer names its model, and each message its mode.
        let is_repeat = changes.iter().rev().take(2).any(|later| *later == change);
        if !(is_repeat && matches!(change, Change::Mode(_) | Change::ModelUsed(_))) {
            changes.push(change);
        }
    }
    changes.reverse();
    (changes, length)
}

/// Where the lines begin that were written from a time on, in epoch milliseconds.
pub fn offset_at(transcript: &Path, at: u64) -> u64 {
    #[derive(serde::Deserialize)]
    struct Line<'a> {
        timestamp: &'a str,
    }
    let Ok(mut lines) = Backward::open(transcript) else { return 0 };
    let mut offset = transcript.metadata().map_or(0, |file| file.len());
    while let Some(line) = lines.previous(u64::MAX, |head| !is_api_request(head)) {
        match serde_json::from_slice::<Line>(line).ok().and_then(|line| timestamp_ms(line.timestamp)) {
            Some(written) if written < at => break,
            Some(_) => offset = lines.start(),
            None => {}
        }
    }
    offset
}

pub fn last_mode(transcript: &Path) -> Option<String> {
    let mode = |change| if let Change::Mode(mode) = change { Some(mode) } else { None };
    newest_first(Backward::open(transcript).ok()?, u64::MAX - 1).find_map(mode)
}

/// The conversation with which the claude that wrote the last answer had started. After `/clear` that is another.
pub fn writer(transcript: &Path) -> Option<SessionId> {
    #[derive(serde::Deserialize)]
    struct Line {
        session_id: Option<SessionId>,
    }
    let is_answer =
        |head: &[u8]| !is_api_request(head) && memchr::memmem::find(head, br#""role":"assistant""#).is_some();
    serde_json::from_slice::<Line>(Backward::open(transcript).ok()?.previous(u64::MAX, is_answer)?)
        .ok()?
        .session_id
}

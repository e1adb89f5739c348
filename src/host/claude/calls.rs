//! The tool calls at the end of a transcript.

use std::path::{Path, PathBuf};

use super::backward::Backward;
use crate::host::files;
use crate::rules::asks::calls::{Call, Gathering, may_tell_of_call};

/// The calls of the message that the model was at at the time `since`, and all later ones, oldest first.
pub fn since(transcript: &Path, since: u64) -> Vec<Call> {
    let mut gathering = Gathering::default();
    if let Ok(mut lines) = Backward::open(transcript) {
        while lines.previous(u64::MAX, may_tell_of_call).is_some_and(|line| gathering.take(line, since)) {}
    }
    gathering.calls()
}

fn subagents(transcript: &Path) -> PathBuf {
    transcript.with_extension("").join("subagents")
}

/// Where one of a conversation's subagents has its own transcript.
pub fn of_subagent(transcript: &Path, agent: &str) -> PathBuf {
    subagents(transcript).join(format!("agent-{agent}.jsonl"))
}

/// The transcripts of a conversation's subagents that have changed since a time, newest first.
pub fn of_subagents(transcript: &Path, since: u64) -> Vec<PathBuf> {
    let paths = files::entries(&subagents(transcript)).map(|entry| entry.path());
    let paths = paths.filter(|path| path.extension().is_some_and(|extension| extension == "jsonl"));
    let mut changed: Vec<_> =
        paths.filter_map(|path| Some((files::modified_ms(&path).filter(|at| *at >= since)?, path))).collect();
    changed.sort();
    changed.into_iter().rev().map(|(_, path)| path).collect()
}

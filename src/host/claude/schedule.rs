//! Whether a claude has a job to run later (`CronCreate`, `ScheduleWakeup`, `/loop`).
//!
//! Its status is `idle` meanwhile, and the jobs run only while it does. Where it cannot be told, the answer is yes.

use std::collections::HashSet;
use std::path::Path;

use memchr::memmem;
use serde::Deserialize;
use serde_json::Value;

use super::backward::Backward;
use super::registry::Entry;
use crate::host::{clock, files};

/// Claude Code may run a job this much after its time.
const LATENESS_MS: u64 = 2 * 60 * 1000;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Line {
    tool_use_result: ToolResult,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ToolResult {
    id: Option<String>,
    human_schedule: Option<String>,
    recurring: Option<bool>,
    next_fire_at: Option<u64>,
    scheduled_for: Option<u64>,
}

pub fn has_job(entry: &Entry, transcript: Option<&Path>) -> bool {
    let json = |name| {
        serde_json::from_str::<Value>(&files::read_text(&entry.cwd.join(".claude").join(name)).ok()??).ok()
    };
    let is_durable = json("scheduled_tasks.json")
        .is_some_and(|file| file["tasks"].as_array().is_some_and(|tasks| !tasks.is_empty()));
    // Jobs survive `/clear`, but the new transcript says nothing of them.
    let is_out_of_sight = json("scheduled_tasks.lock")
        .is_some_and(|lock| lock["pid"] == entry.pid && entry.session_since > lock["acquiredAt"].as_u64());
    is_durable || is_out_of_sight || transcript.is_some_and(in_transcript)
}

fn in_transcript(file: &Path) -> bool {
    let Ok(mut lines) = Backward::open(file) else { return true };
    let is_due = |at: u64| at + LATENESS_MS > clock::now_ms();
    let words = ["\"humanSchedule\"", "\"scheduledFor\"", "Cancelled job"].map(memmem::Finder::new);
    let (mut cancelled, mut saw_wakeup) = (HashSet::new(), false);
    while let Some(line) = lines.previous(u64::MAX, |head| words.iter().any(|word| word.find(head).is_some()))
    {
        let Ok(Line { tool_use_result: result }) = serde_json::from_slice(line) else { continue };
        let is_pending = match (result.scheduled_for, result.id, result.human_schedule) {
            // Each wake-up replaces the one before.
            (Some(at), ..) => !std::mem::replace(&mut saw_wakeup, true) && is_due(at),
            (None, Some(id), Some(_)) => {
                !cancelled.contains(&id)
                    && (result.recurring != Some(false) || result.next_fire_at.is_none_or(is_due))
            }
            (None, id, _) => {
                cancelled.extend(id);
                false
            }
        };
        if is_pending {
            return true;
        }
    }
    false
}

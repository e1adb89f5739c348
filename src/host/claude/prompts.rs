//! Claude Code's prompt history, which also has the commands that a transcript leaves out.

use serde::Deserialize;

use super::backward::Backward;
use super::registry::Claude;

/// Other sessions write in the same file, so the last entry of one may lie some way back.
const REACH: u64 = 4 << 20;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Line {
    display: String,
    timestamp: u64,
    session_id: String,
}

/// What was last submitted in this claude's input box, as the box showed it.
pub fn last(claude: &Claude) -> Option<String> {
    let mut lines = Backward::open(&claude.account.home.join("history.jsonl")).ok()?;
    loop {
        let Ok(line) = serde_json::from_slice::<Line>(lines.previous(REACH, |_| true)?) else { continue };
        if claude.entry.session_id == *line.session_id {
            return Some(line.display).filter(|_| Some(line.timestamp) >= claude.entry.started_at);
        }
    }
}

pub fn last_was_command(claude: &Claude) -> bool {
    last(claude).is_some_and(|text| text.trim_start().starts_with('/'))
}

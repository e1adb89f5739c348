//! Agent teams. The registry calls their lead `busy` for as long as it has teammates, even idle ones.

use std::path::PathBuf;

use serde_json::Value;

use super::registry::Claude;
use crate::host::files;

pub struct Team {
    pub directory: PathBuf,
    /// When the last of the teammates finished, at the latest. None while one of them works.
    pub idle_since: Option<u64>,
}

/// The team that this claude leads, if it has teammates.
pub fn led_by(claude: &Claude) -> Option<Team> {
    files::entries(&claude.account.home.join("teams")).find_map(|entry| {
        let file = entry.path().join("config.json");
        let written = files::modified_ms(&file).filter(|written| *written >= claude.process.started_ms())?;
        let config: Value = serde_json::from_str(&files::read_text(&file).ok()??).ok()?;
        // The conversation that is named there goes stale at `/clear`.
        if config["leadProcess"]["pid"] != claude.process.pid
            && config["leadSessionId"] != *claude.entry.session_id
        {
            return None;
        }
        let members = config["members"].as_array()?.iter();
        let teammates: Vec<_> = members.filter(|member| member["agentId"] != config["leadAgentId"]).collect();
        let idle_since = teammates.iter().all(|member| member["isActive"] == false).then_some(written);
        (!teammates.is_empty())
            .then(|| Team { directory: files::canonical_or_same(&entry.path()), idle_since })
    })
}

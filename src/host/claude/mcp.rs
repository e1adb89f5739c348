//! Which of a session's MCP servers failed, going by Claude Code's logs.

use std::path::Path;

use memchr::memmem;

use super::backward::Backward;
use crate::host::context::Context;
use crate::host::files;
use crate::rules::settings::Key;
use crate::rules::transcript::folder_name;

pub fn failed(context: &Context, place: &Path, id: &str) -> Vec<String> {
    let failed_server = |entry: std::fs::DirEntry| {
        let server = entry.file_name().to_str()?.strip_prefix("mcp-logs-")?.to_owned();
        let mut logs: Vec<_> = files::entries(&entry.path()).map(|log| log.path()).collect();
        logs.sort();
        logs.iter().rev().find_map(|log| ends_in_error(log, id))?.then_some(server)
    };
    let logs = context.path(Key::McpLogDir).join(folder_name(place));
    let mut servers: Vec<_> = files::entries(&logs).filter_map(failed_server).collect();
    servers.sort();
    servers
}

/// None if the log is another conversation's.
fn ends_in_error(log: &Path, id: &str) -> Option<bool> {
    let (mut lines, mut error) = (Backward::open(log).ok()?, None);
    while let Some(line) = lines.previous(u64::MAX, |_| true) {
        error.get_or_insert_with(|| memmem::find(line, b"\"error\"").is_some());
        if memmem::find(line, id.as_bytes()).is_some() {
            return error;
        }
    }
    None
}

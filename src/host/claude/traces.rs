//! Removing what Claude Code has kept of a directory that ccs made for a trial, and of nothing else.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Context as _;

use super::account::Account;
use super::{transcript, trust};
use crate::api::{Result, SessionId};
use crate::host::context::Context;
use crate::host::files;
use crate::host::process::Process;
use crate::rules::json_edit;
use crate::rules::settings::Key;
use crate::rules::transcript::folder_name;

/// The folders in which Claude Code names things after a conversation.
const BY_CONVERSATION: [&str; 5] = ["debug", "file-history", "session-env", "tasks", "todos"];

/// `place` has a name that was never used before, `conversations` began in it, and its `processes` have ended.
pub fn remove(
    context: &Context,
    account: &Account,
    place: &Path,
    conversations: &[SessionId],
    processes: &[Process],
) -> Result<()> {
    let inside = |folder: PathBuf| {
        files::entries(&folder).map(|entry| (entry.file_name().to_string_lossy().into_owned(), entry.path()))
    };
    let of_conversations = BY_CONVERSATION
        .iter()
        .flat_map(|folder| inside(account.home.join(folder)))
        .filter(|(name, _)| conversations.iter().any(|id| name.starts_with(id.as_str())));
    // Only a claude that had to be killed leaves these.
    let is_orphaned =
        |pid: u32| processes.iter().any(|process| process.pid == pid) && Process::get(pid).is_none();
    let of_processes = inside(account.sessions.clone())
        .filter(|(name, _)| name.split('.').next().and_then(|pid| pid.parse().ok()).is_some_and(is_orphaned));
    let of_place =
        [context.path(Key::McpLogDir).join(folder_name(place)), transcript::folder(account, place)];

    let named = of_conversations.chain(of_processes).map(|(_, path)| path);
    for path in named.chain(of_place) {
        let Ok(found) = path.symlink_metadata() else { continue };
        let removed = if found.is_dir() { fs::remove_dir_all(&path) } else { fs::remove_file(&path) };
        removed.with_context(|| format!("cannot remove {}", path.display()))?;
    }

    let name = place.to_string_lossy();
    trust::edit_shared(context, &account.trust_file, |document| {
        json_edit::remove(document, &["projects", &name]).ok()?
    })?;
    let field = format!("\"project\":{}", serde_json::json!(name));
    trust::edit_shared(context, &account.home.join("history.jsonl"), |history| {
        history
            .contains(&field)
            .then(|| history.split_inclusive('\n').filter(|line| !line.contains(&field)).collect())
    })
}

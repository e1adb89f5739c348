//! Where transcripts lie.

use std::path::{Path, PathBuf};

use super::account::{self, Account};
use crate::api::SessionId;
use crate::host::context::Context;
use crate::host::files;
use crate::rules::target::is_session_id;
use crate::rules::transcript::folder_name;
use std::sync::Arc;

/// The folder for a directory's transcripts. Different directories may share one.
pub fn folder(account: &Account, place: &Path) -> PathBuf {
    account.projects.join(folder_name(place))
}

/// Where a conversation that began in `place` has its transcript.
pub fn predicted(account: &Account, place: &Path, id: &SessionId) -> PathBuf {
    files::join(&account.projects, &[&folder_name(place), &[id, ".jsonl"].concat()])
}

/// The transcript, in whichever account and folder it is. A conversation that was resumed elsewhere keeps its
/// old file.
pub fn find(context: &Context, place: &Path, id: &SessionId) -> Option<PathBuf> {
    let (name, known) = (format!("{id}.jsonl"), account::known(context));
    let elsewhere = known.iter().flat_map(|account| files::entries(&account.projects));
    let folders =
        known.iter().map(|account| folder(account, place)).chain(elsewhere.map(|folder| folder.path()));
    folders.map(|folder| folder.join(&name)).find(|file| file.is_file())
}

pub fn account_of(context: &Context, transcript: &Path) -> Option<Arc<Account>> {
    account::known(context).into_iter().find(|account| transcript.starts_with(&account.projects))
}

#[derive(Debug, Clone, PartialEq)]
pub struct Transcript {
    pub id: SessionId,
    pub file: PathBuf,
    pub modified_ms: u64,
}

/// The transcripts in a directory's folder of each account, newest first.
pub fn of_place(context: &Context, place: &Path) -> Vec<Transcript> {
    let transcript = |entry: std::fs::DirEntry| {
        let id =
            entry.file_name().to_str()?.strip_suffix(".jsonl").filter(|id| is_session_id(id))?.to_owned();
        let modified_ms = crate::host::clock::epoch_ms(entry.metadata().ok()?.modified().ok()?);
        Some(Transcript { id: SessionId::new(id), file: entry.path(), modified_ms })
    };
    let entries =
        account::known(context).into_iter().flat_map(|account| files::entries(&folder(&account, place)));
    let mut transcripts: Vec<_> = entries.filter_map(transcript).collect();
    transcripts.sort_by(|a, b| (b.modified_ms, &b.id).cmp(&(a.modified_ms, &a.id)));
    transcripts.dedup_by(|a, b| a.id == b.id);
    transcripts
}

/// Whether Claude Code's prompt history knows the conversation. It outlives a deleted transcript.
pub fn in_history(context: &Context, id: &SessionId) -> bool {
    let is_prompt = |line: &str| line.contains(id.as_str()) && !line.starts_with(r#"{"display":"/"#);
    let mut histories = account::known(context)
        .into_iter()
        .flat_map(|account| files::read_lines(&account.home.join("history.jsonl")));
    histories.any(|history| history.lines().any(is_prompt))
}

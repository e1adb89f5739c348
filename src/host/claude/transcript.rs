//! Where transcripts lie.

use std::path::{Path, PathBuf};

use super::account::{self, Account};
use super::kept;
use crate::api::Result;
use crate::api::SessionId;
use crate::host::context::Context;
use crate::host::files;
use crate::rules::target::is_session_id;
use crate::rules::transcript::folder_name;
use anyhow::Context as _;
use std::collections::HashMap;
use std::sync::Arc;
use std::sync::OnceLock;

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
    folders.map(|folder| folder.join(&name)).find(|file| file.is_file()).or_else(|| put_back(context, id))
}

fn put_back(context: &Context, id: &SessionId) -> Option<PathBuf> {
    context.or_warn(kept::put_back(context, id)).flatten()
}

/// [`find`] for many conversations. It goes through the folders once, and not once for each that is missing.
pub struct Finder<'a> {
    context: &'a Context,
    known: Vec<Arc<Account>>,
    elsewhere: OnceLock<HashMap<std::ffi::OsString, Arc<Path>>>,
}

impl<'a> Finder<'a> {
    pub fn new(context: &'a Context) -> Self {
        Self { context, known: account::known(context), elsewhere: OnceLock::new() }
    }

    pub fn find(&self, place: &Path, id: &SessionId) -> Option<PathBuf> {
        let list = || {
            let folders = self.known.iter().flat_map(|account| files::entries(&account.projects));
            let within = |folder: Arc<Path>| {
                files::entries(&folder).map(move |file| (file.file_name(), folder.clone()))
            };
            folders.flat_map(|folder| within(folder.path().into())).collect()
        };
        let elsewhere = || {
            let name = std::ffi::OsString::from(format!("{id}.jsonl"));
            Some(self.elsewhere.get_or_init(list).get(&name)?.join(name))
        };
        self.expected(place, id).or_else(elsewhere).or_else(|| put_back(self.context, id))
    }

    /// The transcript, if it is in the place's own folder.
    pub fn expected(&self, place: &Path, id: &SessionId) -> Option<PathBuf> {
        self.known.iter().map(|account| predicted(account, place, id)).find(|file| file.is_file())
    }
}

/// Whether it holds a message. A claude that is killed as its first one comes in leaves only metadata, which
/// Claude Code can neither resume nor begin again.
pub fn has_begun(context: &Context, id: &SessionId, transcript: &Path) -> bool {
    // A later release may write its messages otherwise, so only lines that are known to be none count as none.
    const METADATA: &[&str] = &[
        "agent-name",
        "ai-title",
        "api-request-route",
        "atis-latch",
        "cost-state",
        "custom-title",
        "file-history-snapshot",
        "last-prompt",
        "mode",
        "permission-mode",
        "queue-operation",
    ];
    let is_message = |line: &str| {
        let parsed = serde_json::from_str::<serde_json::Value>(line);
        parsed.is_ok_and(|line| !line["type"].as_str().is_some_and(|kind| METADATA.contains(&kind)))
    };
    let is_small = transcript.metadata().is_ok_and(|file| file.len() < 256 << 10);
    !is_small
        || files::read_lines(transcript).ok().is_none_or(|text| text.lines().any(is_message))
        || kept::has_swept(context, id)
}

/// Frees a conversation's id of a transcript that has not begun. The file stays, under another name.
pub fn set_aside_if_empty(context: &Context, place: &Path, id: &SessionId) -> Result<()> {
    let files = account::known(context).into_iter().map(|account| predicted(&account, place, id));
    for file in files.filter(|file| file.is_file() && !has_begun(context, id, file)) {
        std::fs::rename(&file, file.with_extension("jsonl.empty"))
            .with_context(|| format!("cannot move {}", file.display()))?;
    }
    Ok(())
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

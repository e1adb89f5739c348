//! Every conversation that Claude Code has on disk.

use std::collections::HashMap;
use std::fs::{self, DirEntry};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use indexmap::IndexSet;

use super::account;
use crate::api::SessionId;
use crate::host::clock;
use crate::host::context::Context;
use crate::rules::target::is_session_id;

/// A conversation's files, none of which has been looked at yet.
#[derive(Debug, Default)]
pub struct Filed {
    /// Two accounts, or two directories, can each have one for the same id.
    transcripts: Vec<PathBuf>,
    /// The directories that hold the transcripts of its subagents, among other things.
    annexes: Vec<PathBuf>,
}

pub struct Stored {
    pub file: PathBuf,
    pub modified_ms: u64,
    /// When the file was made, where the file system tells.
    pub made_ms: u64,
}

/// The conversations of every account.
pub fn list(context: &Context) -> HashMap<SessionId, Filed> {
    let mut found: HashMap<_, Filed> = HashMap::new();
    let projects: IndexSet<_> =
        account::known(context).iter().map(|account| account.projects.clone()).collect();
    let folders = projects.iter().flat_map(|projects| entries(context, projects));
    for entry in folders.flat_map(|folder| entries(context, &folder.path())) {
        let name = entry.file_name();
        let Some(name) = name.to_str() else { continue };
        let id = name.strip_suffix(".jsonl").unwrap_or(name);
        if is_session_id(id) {
            let filed = found.entry(SessionId::new(id)).or_default();
            if id == name { &mut filed.annexes } else { &mut filed.transcripts }.push(entry.path());
        }
    }
    found
}

impl Filed {
    /// The conversation's own transcripts, the last to have changed first.
    pub fn transcripts(&self, context: &Context) -> Vec<Stored> {
        let mut found: Vec<_> = self.transcripts.iter().filter_map(|file| stored(context, file)).collect();
        found.sort_by_key(|stored| std::cmp::Reverse(stored.modified_ms));
        found
    }

    pub fn subagents(&self, context: &Context) -> Vec<Stored> {
        let mut directories: Vec<_> = self.annexes.iter().map(|annex| annex.join("subagents")).collect();
        let mut found = Vec::new();
        while let Some(directory) = directories.pop() {
            for entry in entries(context, &directory) {
                let path = entry.path();
                if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                    directories.push(path);
                } else if path.extension().is_some_and(|extension| extension == "jsonl") {
                    found.extend(stored(context, &path));
                }
            }
        }
        found
    }
}

fn stored(context: &Context, file: &Path) -> Option<Stored> {
    // Opening a FIFO would hang.
    let is_regular = |file: fs::Metadata| match file.is_file() {
        true => Ok(file),
        false => Err(std::io::Error::other("it is not a regular file")),
    };
    let metadata = or_warn(context, file, file.metadata().and_then(is_regular))?;
    let modified_ms = clock::epoch_ms(metadata.modified().ok()?);
    Some(Stored {
        file: file.to_owned(),
        modified_ms,
        made_ms: metadata.created().map_or(modified_ms, clock::epoch_ms),
    })
}

fn entries(context: &Context, directory: &Path) -> impl Iterator<Item = DirEntry> + use<> {
    or_warn(context, directory, fs::read_dir(directory)).into_iter().flatten().flatten()
}

/// What has gone is passed over, and a warning names what cannot be read.
pub(super) fn or_warn<T>(context: &Context, path: &Path, read: std::io::Result<T>) -> Option<T> {
    let warn = |error: std::io::Error| {
        if !matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) {
            context.warn(format!("cannot read {}, so it is left out: {error}", path.display()));
        }
    };
    read.map_err(warn).ok()
}

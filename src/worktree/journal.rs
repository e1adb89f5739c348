//! The note in a worktree's git directory that says that its removal has begun.

use std::fs::Metadata;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::own;
use super::walk::{self, Step, Time, changed, modified, read_small};
use crate::api::Result;
use crate::host::git::Worktree;
use crate::rules::gc::worktree::Obstacle;

pub(super) const JOURNAL: &str = "ccs-removing";

#[derive(Serialize, Deserialize)]
pub struct Journal {
    /// Whatever is older than this was judged.
    pub(super) judged_at: Time,
    pub branch: Option<String>,
    pub commit: Option<String>,
    #[serde(default)]
    pub deletes_branch: bool,
    /// The name under which a discard saves the work.
    #[serde(default)]
    pub discard: Option<String>,
}

impl Journal {
    pub fn read(worktree: &Worktree) -> Option<Self> {
        serde_json::from_slice(&read_small(&worktree.git_dir.join(JOURNAL))?).ok()
    }

    /// A file that was written in what an earlier removal left. Deleting changes the times of
    /// directories, and the ctime of a file's other hard links, so those say nothing here.
    pub fn written_since(&self, worktree: &Worktree) -> Result<Option<Obstacle>> {
        let aside = own::aside(worktree);
        if aside.symlink_metadata().is_err() {
            return Ok(None);
        }
        if aside.is_symlink() {
            return Ok(Some(Obstacle::WrittenSince(aside)));
        }
        let is_new = |file: &Metadata| !file.is_dir() && modified(file).min(changed(file)) >= self.judged_at;
        Ok(first(&aside, is_new)?.map(Obstacle::WrittenSince))
    }
}

pub(super) fn first(top: &Path, matches: impl Fn(&Metadata) -> bool) -> Result<Option<PathBuf>> {
    walk::find(top, |entry| {
        Ok(if matches(&entry.metadata()?) { Step::Found(entry.path()) } else { Step::Enter })
    })
}

//! Which worktrees are ccs's own, and where they lie. No other is ever removed.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::walk::Time;
use crate::api::Result;
use crate::host::context::Context;
use crate::host::files;
use crate::host::git::{REMOVING, Repository, WORKTREES, Worktree};

const MARK: &str = "ccs-made";

/// What ccs notes in the git directory of a worktree that it has made.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Mark {
    /// The branch that it was made for, which its session may rename or leave.
    pub branch: String,
    /// The checkout that its ignored files came from.
    pub source: Option<PathBuf>,
    /// Those files, each with the time of its last change then.
    pub copied: BTreeMap<String, Time>,
    /// The discard that it undoes.
    pub undoes: Option<String>,
    /// The checkout that it is a fork of.
    pub forks: Option<PathBuf>,
}

impl Mark {
    pub fn read(worktree: &Worktree) -> Option<Self> {
        serde_json::from_str(&files::read_text(&worktree.git_dir.join(MARK)).ok()??).ok()
    }

    pub(super) fn write(&self, worktree: &Worktree) -> Result<()> {
        files::replace(&worktree.git_dir.join(MARK), &serde_json::to_string(self).expect("plain data"))
    }
}

/// The directory that is there for ccs's worktrees alone. It may not exist.
pub fn reserved(repository: &Repository) -> PathBuf {
    files::canonical_or_same(&repository.top.join(WORKTREES))
}

/// Where new worktrees go.
pub fn home(repository: &Repository) -> PathBuf {
    if repository.has_siblings() { repository.top.clone() } else { reserved(repository) }
}

/// Where a worktree's directory lies while it is being deleted.
pub fn aside(worktree: &Worktree) -> PathBuf {
    let name = worktree.git_dir.file_name().unwrap_or_default();
    worktree.path.with_file_name(format!("{REMOVING}{}", name.display()))
}

#[derive(Default)]
pub struct Own {
    /// By path.
    pub worktrees: Vec<Worktree>,
    /// Directories in `.worktrees` that are no registered worktree.
    pub strays: Vec<PathBuf>,
}

impl Own {
    /// Those below `.worktrees`, and those that ccs has made among the user's sibling checkouts.
    pub fn of(context: &Context, repository: &Repository) -> Self {
        let reserved = reserved(repository);
        // A `.worktrees` that leads back up would take in worktrees that ccs never made.
        if repository.top.starts_with(&reserved) || context.home().starts_with(&reserved) {
            return Self::default();
        }
        let is_own = |worktree: &Worktree| {
            let parent = worktree.path.parent().unwrap_or(Path::new(""));
            let is_sibling = repository.has_siblings() && parent == repository.top;
            parent.starts_with(&reserved) || (is_sibling && worktree.git_dir.join(MARK).exists())
        };
        let worktrees: Vec<_> = repository.linked().into_iter().filter(is_own).collect();
        let known: HashSet<_> = worktrees
            .iter()
            .flat_map(|worktree| worktree.path.ancestors().map(Path::to_owned).chain([aside(worktree)]))
            .collect();
        let directories =
            files::entries(&reserved).filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
        let strays = directories.map(|entry| entry.path());
        let strays = strays.filter(|path| !known.contains(path) && path.to_str().is_some()).collect();
        Self { worktrees, strays }
    }
}

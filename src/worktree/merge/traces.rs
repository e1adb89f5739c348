//! Taking back what a merge that failed or was cut short has left in the base's checkout.

use std::collections::HashSet;
use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Touched, touched};
use crate::api::{Code, Result};
use crate::host::context::Context;
use crate::host::git::{self, Repository, Worktree, linked};
use crate::host::process::Process;
use crate::host::{clock, files};
use crate::rules::text::{shell_path, some_of};
use crate::worktree::index;
use crate::worktree::judge::contents;

/// What a merge is about to write.
#[derive(Serialize, Deserialize)]
pub struct Note {
    pub checkout: PathBuf,
    /// The worktree whose branch is merged.
    #[serde(default)]
    pub worktree: Option<PathBuf>,
    pub into: String,
    pub before: String,
    pub head: String,
    pub tree: String,
}

#[derive(Clone, Copy)]
pub struct Traces<'a> {
    pub context: &'a Context,
    pub repository: &'a Repository,
    pub checkout: &'a Worktree,
    pub note: &'a Note,
}

impl Traces<'_> {
    /// `asked` is the worktree that the caller is merging now.
    pub fn clear(self, asked: &Worktree, has_crashed: bool) -> Result<()> {
        let Self { checkout, note, .. } = self;
        let merging = linked::line(&checkout.git_dir.join("MERGE_HEAD"));
        if merging.as_ref().is_some_and(|other| other != note.head.as_bytes()) {
            return Ok(());
        }
        let are_left = merging.is_some() || self.has_written()?;
        // The user may have begun that same merge by hand since, so only its own repeat takes it back.
        if let Some(other) = note.worktree.as_ref().filter(|other| are_left && **other != asked.path) {
            let message =
                format!("{} holds an unfinished merge of {}", checkout.path.display(), other.display());
            let hint =
                format!("commit or undo it there, or finish it with `ccs merge {} --yes`", shell_path(other));
            return Err(Code::Dirty.error(message).hint(hint));
        }
        let lock = checkout.git_dir.join("index.lock");
        if has_crashed && !clock::until(Duration::from_secs(1), || !lock.exists()) && !self.has_git() {
            let _ = fs::remove_file(&lock);
        }
        if are_left { self.take_back() } else { Ok(()) }
    }

    fn has_git(self) -> bool {
        let is_here =
            |process: &Process| process.cwd().is_some_and(|cwd| git::top(&cwd) == Some(&self.checkout.path));
        Process::all().iter().any(|process| process.name == "git" && is_here(process))
    }

    /// Whether any file that the merge changes is no longer as the base has it, and that is not committed.
    fn has_written(self) -> Result<bool> {
        let Self { context, repository, checkout, note: Note { before, tree, .. } } = self;
        if checkout.git(context, &["rev-parse", "HEAD"])?.text()?.trim_end() != before {
            return Ok(false);
        }
        let changes = contents::status(context, checkout, &["--untracked-files=no"])?;
        let changed: HashSet<_> = changes.into_iter().map(|change| change.path).collect();
        let is_written = |file: &Touched| {
            changed.contains(&file.path)
                || (file.is_added && checkout.path.join(&file.path).symlink_metadata().is_ok())
        };
        Ok(touched(context, repository, before, tree)?.iter().any(is_written))
    }

    /// Undoes what git wrote of a merge that it did not commit, and nothing that anyone else wrote.
    fn take_back(self) -> Result<()> {
        let Self { context, repository, checkout, note: Note { before, tree, .. } } = self;
        let git = |arguments: &[&str]| checkout.git(context, arguments);
        if git(&["rev-parse", "HEAD"])?.text()?.trim_end() == before {
            let unlike = |tree: &str| -> Result<HashSet<PathBuf>> {
                let arguments = ["diff-index", "--cached", "-z", "--name-only", "--diff-filter=u", tree];
                Ok(git::fields(&git(&arguments)?.output()?.succeeded()?.stdout)
                    .map(|name| git::as_path(name).into())
                    .collect())
            };
            let staged_by_others = &unlike(before)? & &unlike(tree)?;
            let mut touched = touched(context, repository, before, tree)?;
            touched.retain(|file| !staged_by_others.contains(&file.path));
            let others: HashSet<_> =
                index::not_written_by_git(context, checkout, tree)?.into_iter().collect();
            let is_gits = |file: &&Touched| {
                let path = checkout.path.join(&file.path);
                let is_inside =
                    path.parent().is_some_and(|parent| files::canonical_or_same(parent) == parent);
                let is_file = is_inside && path.symlink_metadata().is_ok_and(|there| !there.is_dir());
                !is_file || (!file.is_deleted && !others.contains(&file.path))
            };
            let (ours, left): (Vec<_>, Vec<_>) = touched.iter().partition(is_gits);
            for path in ours.iter().filter(|file| file.is_added).map(|file| checkout.path.join(&file.path)) {
                if path.parent().is_some_and(|parent| files::canonical_or_same(parent) == parent)
                    && fs::remove_file(&path).is_ok()
                {
                    let _ = path.ancestors().skip(1).try_for_each(fs::remove_dir);
                }
            }
            let with_paths = |arguments: &[&str], paths: Vec<u8>| match paths.is_empty() {
                true => Ok(String::new()),
                false => git(arguments)?.env("GIT_LITERAL_PATHSPECS", "1").input(paths).text(),
            };
            let reset = ["reset", "--quiet", "--pathspec-from-file=-", "--pathspec-file-nul", before];
            with_paths(&reset, git::zero_ended(touched.iter().map(|file| &file.path)))?;
            let old = ours.iter().filter(|file| !file.is_added).map(|file| &file.path);
            context.or_warn(with_paths(
                &["checkout-index", "--force", "--index", "--quiet", "-z", "--stdin"],
                git::zero_ended(old),
            ));
            let edited: HashSet<_> = contents::status(context, checkout, &["--untracked-files=all"])?
                .into_iter()
                .map(|change| change.path)
                .collect();
            let left: Vec<_> = left
                .iter()
                .filter(|file| edited.contains(&file.path))
                .map(|file| file.path.display())
                .collect();
            if !left.is_empty() {
                context.warn(format!(
                    "something besides the merge has changed {}, so that was left as it is",
                    some_of(left)
                ));
            }
            let _ = fs::remove_file(checkout.git_dir.join("SQUASH_MSG"));
        }
        git(&["merge", "--quit"])?.text().map(drop)
    }
}

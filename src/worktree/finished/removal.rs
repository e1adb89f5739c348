//! The one way in which a worktree is removed.
//!
//! `git worktree remove` deletes file by file, and a crash in the middle leaves what looks like a worktree
//! full of changes. So the directory is first moved aside in one step, after a note in its git directory
//! has said so, and git is only asked to drop the registration, which it does last of all.

use std::fs::{self, Metadata, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::Context as _;
use serde::{Deserialize, Serialize};

use super::walk::{self, Step};
use super::{Depth, Finding, Finished, Head, Repository, Worktree, history, read_small};
use crate::api::Result;
use crate::host::context::Context;
use crate::host::git::WORKTREES;
use crate::host::lock::Lock;
use crate::host::{failpoint, files};
use crate::rules::gc::Disposal;
use crate::rules::gc::worktree::Obstacle;

const JOURNAL: &str = "ccs-removing";

/// Seconds and nanoseconds, by the file system's own clock.
type Time = (i64, i64);

fn modified(metadata: &Metadata) -> Time {
    (metadata.mtime(), metadata.mtime_nsec())
}

fn changed(metadata: &Metadata) -> Time {
    (metadata.ctime(), metadata.ctime_nsec())
}

#[derive(Serialize, Deserialize)]
pub struct Journal {
    /// Whatever is older than this was judged.
    judged_at: Time,
    branch: Option<String>,
    pub commit: Option<String>,
}

impl Journal {
    pub fn read(worktree: &Worktree) -> Option<Self> {
        serde_json::from_slice(&read_small(&worktree.git_dir.join(JOURNAL))?).ok()
    }

    /// A file that was written in what an earlier removal left. Deleting changes the times of
    /// directories, and the ctime of a file's other hard links, so those say nothing here.
    pub fn written_since(&self, worktree: &Worktree) -> Result<Option<Obstacle>> {
        let aside = worktree.aside();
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

fn first(top: &Path, matches: impl Fn(&Metadata) -> bool) -> Result<Option<PathBuf>> {
    walk::find(top, |entry| {
        Ok(if matches(&entry.metadata()?) { Step::Found(entry.path()) } else { Step::Enter })
    })
}

pub struct Removed {
    pub finished: Finished,
    pub branch_stays: bool,
}

/// Judges a worktree thoroughly, and removes it if it is finished and still at the `planned` commit.
/// `in_use` is asked before and after the directory is moved. The caller holds the lock of its place.
pub fn remove_if_finished(
    context: &Context,
    repository: &Repository,
    worktree: &Worktree,
    planned: Option<&str>,
    in_use: impl Fn(&Path) -> Result<Option<Disposal>>,
) -> Result<Result<Removed, Disposal>> {
    let (path, aside) = (&worktree.path, worktree.aside());
    let now = tempfile::tempfile_in(&worktree.git_dir).and_then(|file| file.metadata());
    let judged_at =
        modified(&now.with_context(|| format!("cannot write in {}", worktree.git_dir.display()))?);
    let judged = repository.judge_to(context, &[worktree], Depth::Thorough).remove(0);
    let (head, finished) = match judged.finding? {
        Finding::Finished(finished) => (judged.head, finished),
        Finding::Kept(obstacle) => return Ok(Err(obstacle.verdict(&repository.top, path))),
    };
    if head.commit.as_deref() != planned {
        return Ok(Err(Disposal::changed()));
    }
    if let Some(verdict) = in_use(&worktree.directory(finished))? {
        return Ok(Err(verdict));
    }
    failpoint::reach("gc-judged");

    let lock = || Lock::named(context, &format!("repository {}", repository.top.display()));
    lock().and_then(|_lock| history::save_reflogs(context, repository, worktree, &head))?;
    if matches!(finished, Finished::Merged | Finished::Squashed) {
        let Head { branch, commit } = head.clone();
        if let Some(verdict) = set_aside(worktree, &Journal { judged_at, branch, commit }, in_use)? {
            return Ok(Err(verdict));
        }
    }
    if finished != Finished::Gone && aside.exists() {
        delete(&aside)?;
    }
    failpoint::reach("gc-deleted");

    // `new` holds this lock while it makes a worktree, and so `.worktrees`.
    let _lock = lock()?;
    let home = files::canonical_or_same(&repository.top.join(WORKTREES));
    let is_own =
        |parent: &&Path| parent.starts_with(&home) && (*parent != home || home.starts_with(&repository.top));
    path.ancestors().skip(1).take_while(is_own).for_each(|emptied| drop(fs::remove_dir(emptied)));
    let branch_went = match Journal::read(worktree) {
        Some(journal) => delete_branch(context, repository, worktree, &journal)?,
        None => false,
    };
    failpoint::reach("gc-branch-deleted");
    repository.git(context, &["worktree", "remove", "--"])?.args([path]).text()?;
    Ok(Ok(Removed { finished, branch_stays: !branch_went }))
}

/// Moves the directory to where nothing finds it by its path, and back if it was used while it was judged.
fn set_aside(
    worktree: &Worktree,
    journal: &Journal,
    in_use: impl Fn(&Path) -> Result<Option<Disposal>>,
) -> Result<Option<Disposal>> {
    let (path, aside, note) = (&worktree.path, worktree.aside(), worktree.git_dir.join(JOURNAL));
    let rename = |from: &Path, to: &Path| -> Result<()> {
        Ok(fs::rename(from, to)
            .with_context(|| format!("cannot move {} to {}", from.display(), to.display()))?)
    };
    files::replace(&note, &serde_json::to_string(journal).expect("plain data"))?;
    failpoint::reach("gc-noted");
    rename(path, &aside).inspect_err(|_| drop(fs::remove_file(&note)))?;
    failpoint::reach("gc-set-aside");
    let last_look = || {
        let is_new = |entry: &Metadata| changed(entry) >= journal.judged_at;
        let moved_on = |name| worktree.git_dir.join(name).metadata().is_ok_and(|entry| is_new(&entry));
        let is_changed = ["HEAD", "logs/HEAD", "index"].into_iter().any(moved_on)
            || worktree.unfinished_business().is_some()
            || first(&aside, is_new)?.is_some();
        if is_changed { Ok(Some(Disposal::changed())) } else { in_use(&aside) }
    };
    let objection = last_look();
    if !matches!(objection, Ok(None)) {
        rename(&aside, path)?;
        let _ = fs::remove_file(&note);
    }
    objection
}

fn delete(directory: &Path) -> Result<()> {
    let _ = fs::remove_file(directory.join(".git"));
    failpoint::reach("gc-deleting");
    let mut deleted = fs::remove_dir_all(directory);
    if deleted.is_err() {
        // Some tools make the directories of their caches read-only.
        walk::find::<()>(directory, |entry| {
            if entry.file_type()?.is_dir() {
                let _ = fs::set_permissions(entry.path(), Permissions::from_mode(0o700));
            }
            Ok(Step::Enter)
        })?;
        deleted = fs::remove_dir_all(directory);
    }
    Ok(deleted.with_context(|| format!("cannot delete {}", directory.display()))?)
}

/// Whether the branch is gone. It goes before the registration, which is what a rerun would find it by.
fn delete_branch(
    context: &Context,
    repository: &Repository,
    worktree: &Worktree,
    journal: &Journal,
) -> Result<bool> {
    let (Some(branch), Some(commit)) = (&journal.branch, &journal.commit) else { return Ok(false) };
    let ask = |arguments: &[&str]| repository.git(context, arguments)?.output();
    let tip = ask(&["rev-parse", "--quiet", "--verify", &format!("refs/heads/{branch}")])?.text();
    let default = ask(&["symbolic-ref", "--quiet", "refs/remotes/origin/HEAD"])?.text();
    let is_main_line = [default.trim_end().trim_start_matches("refs/remotes/origin/"), "main", "master"];
    // `git branch -d` would take a detached HEAD for a safe home of the commits.
    let is_sheltered = history::is_on_a_branch(context, repository)?;
    if tip.trim_end() != commit || is_main_line.contains(&branch.as_str()) || !is_sheltered {
        return Ok(tip.is_empty());
    }
    // git refuses to delete a branch that a worktree has checked out, even one whose directory is gone.
    repository.git_for(context, worktree, &["update-ref", "--no-deref", "HEAD", commit])?.text()?;
    failpoint::reach("gc-detached");
    Ok(ask(&["branch", "-d", "--", branch])?.status.success())
}

//! The steps that make a worktree, after any of which a repeat can go on.
//!
//! git locks a worktree before it writes anything else of it. ccs gives that lock a reason that says what
//! is left to do, and lifts it last. A worktree without that lock is therefore whole.

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Context as _;
use serde::{Deserialize, Serialize};

use super::{checkout_at, included};
use crate::api::{Code, Error, Result};
use crate::host::context::Context;
use crate::host::git::{self, Repository, WORKTREES, Worktree, linked};
use crate::host::{failpoint, files};
use crate::worktree::own::Mark;
use crate::worktree::{branches, ports, setup, snapshot};

const REASON: &str = "ccs is making it: ";

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Intent {
    /// Empty for a detached HEAD.
    pub branch: String,
    /// Present if ccs creates the branch, and empty if that is to track a remote's.
    pub base: Option<String>,
    /// The checkout whose `.worktreeinclude` counts.
    pub source: Option<PathBuf>,
    pub undoes: Option<String>,
    /// The checkout that it is a fork of.
    pub forks: Option<PathBuf>,
    /// That checkout's uncommitted work, as [`snapshot::save`] gives it.
    pub work: Option<String>,
}

impl Intent {
    /// None if the worktree is whole.
    pub fn read(worktree: &Worktree) -> Option<Self> {
        let reason = String::from_utf8(linked::line(&worktree.git_dir.join("locked"))?).ok()?;
        match reason.strip_prefix(REASON) {
            Some(intent) => serde_json::from_str(intent).ok(),
            // This is git's own reason, in a worktree that it was making for anyone else.
            None => (reason == "initializing").then(Self::default),
        }
    }
}

/// Checks out `start`, and leaves the worktree locked. The caller holds the repository's lock.
///
/// A post-checkout hook that fails leaves a whole checkout, so its failure is returned beside the worktree.
pub fn add(
    context: &Context,
    repository: &Repository,
    place: &Path,
    intent: &Intent,
    start: &str,
) -> Result<(Worktree, Option<Error>)> {
    exclude(repository)?;
    clear_stillborn(context, repository, place)?;
    context.progress(format!("checking out {}", place.display()));
    let reason = format!("{REASON}{}", serde_json::to_string(intent).expect("plain data"));
    let branching: &[&str] = match intent.base.as_deref() {
        Some("") if start.starts_with("refs/") => &["--track", "-b", &intent.branch],
        Some(_) => &["--no-track", "-b", &intent.branch],
        None => &[],
    };
    let add = repository.git(context, &["worktree", "add", "--quiet", "--lock", "--reason", &reason])?;
    let added = add.args(branching).args(["--".as_ref(), place.as_os_str(), start.as_ref()]).text();
    failpoint::reach("worktree-added");
    let error = match (checkout_at(repository, place), added) {
        (Some(worktree), Ok(_)) => return Ok((worktree, None)),
        (Some(worktree), Err(error)) if worktree.git_dir.join("index").exists() => {
            return Ok((worktree, Some(error)));
        }
        (Some(_), Err(error)) => return Err(error.hint("run the command again, which finishes the checkout")),
        (None, added) => added.err().unwrap_or_else(|| Code::CommandFailed.error("git made no worktree")),
    };
    // git takes back the worktree, but not the branch.
    if intent.base.is_some()
        && !error.message.contains("already exists")
        && let Some(commit) = &repository.commits(context, &[start])?[0]
    {
        context.or_warn(branches::delete(context, repository, &intent.branch, commit));
    }
    let _ = fs::remove_dir(repository.top.join(WORKTREES));
    Err(match &error.message {
        said if said.contains("already registered") => {
            error.hint("its directory was deleted; `ccs gc --yes` clears what git still has of it")
        }
        said if said.contains("already checked out") || said.contains("already used by") => error
            .hint("a branch can be in only one checkout; give `ccs new` that directory, or another branch"),
        _ => error,
    })
}

/// Drops the registration of a half-made worktree that has no file, which would stand in git's way.
fn clear_stillborn(context: &Context, repository: &Repository, place: &Path) -> Result<()> {
    if let Some(worktree) = repository.linked_at(place).filter(|worktree| Intent::read(worktree).is_some()) {
        git::outwait(context, place)?;
        if files::entries(place).next().is_none() {
            let _ = fs::remove_dir_all(&worktree.git_dir);
        }
    }
    Ok(())
}

/// Does all that follows the checkout, and lifts git's lock. The caller holds the repository's.
pub fn finish(context: &Context, repository: &Repository, worktree: &Worktree, intent: Intent) -> Result<()> {
    let Intent { branch, base, source, undoes, forks, work } = intent;
    work.map(|work| snapshot::restore(context, &worktree.path, &work)).transpose()?;
    if let Some(base) = base {
        branches::mark(context, repository, &branch, &base)?;
    }
    failpoint::reach("worktree-marked");
    let copy = |source: &PathBuf| context.or_warn(included::copy(context, repository, source, worktree));
    let copied = source.as_ref().and_then(copy).unwrap_or_default();
    if !branch.is_empty() || undoes.is_some() {
        Mark { branch, source, copied, undoes, forks }.write(worktree)?;
    }
    context.or_warn(ports::ensure(context, worktree));
    setup::make_due(context, repository, worktree)?;
    failpoint::reach("worktree-filled");
    let lock = worktree.git_dir.join("locked");
    Ok(fs::remove_file(&lock).with_context(|| format!("cannot remove {}", lock.display()))?)
}

/// Keeps the worktrees out of `git status` without touching a tracked file.
fn exclude(repository: &Repository) -> Result<()> {
    let info = repository.common.join("info");
    let (file, line) = (info.join("exclude"), format!("/{WORKTREES}/"));
    let content = fs::read(&file).unwrap_or_default();
    let mut lines = content.split(|byte| *byte == b'\n');
    if repository.is_bare || lines.any(|present| present.trim_ascii_end() == line.as_bytes()) {
        return Ok(());
    }
    let separator = if content.last().is_some_and(|last| *last != b'\n') { "\n" } else { "" };
    let append = || {
        fs::create_dir_all(&info)?;
        OpenOptions::new()
            .append(true)
            .create(true)
            .open(&file)?
            .write_all(format!("{separator}{line}\n").as_bytes())
    };
    Ok(append().with_context(|| format!("cannot write {}", file.display()))?)
}

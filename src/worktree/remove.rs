//! The one way in which a worktree is removed.
//!
//! `git worktree remove` deletes file by file, and a crash in the middle leaves what looks like a worktree
//! full of changes. So the directory is first moved aside in one step, after a note in its git directory
//! has said so, and git is only asked to drop the registration, which it does last of all.

use std::fs::{self, Metadata};
use std::path::Path;

use anyhow::Context as _;

use super::branches::{self, Created};
use super::discarded::{Apart, Discarded};
use super::journal::{JOURNAL, Journal, first};
use super::judge::{self, Head, Judge, Leavings, Purpose, history};
use super::own::{self, Own};
use super::walk::{self, changed, modified};
use crate::api::Result;
use crate::host::context::Context;
use crate::host::git::{Repository, Worktree};
use crate::host::{failpoint, files};
use crate::rules::gc::Disposal;
use crate::rules::gc::worktree::Finished;

pub struct Removed {
    /// Its `deletes_branch` says whether the branch did go.
    pub leavings: Leavings,
    pub discarded: Option<Discarded>,
}

/// Judges a worktree thoroughly, and removes it if it may go and is still at the `planned` commit.
/// `in_use` is asked before and after the directory is moved. The caller holds the lock of its place.
pub fn remove(
    context: &Context,
    repository: &Repository,
    worktree: &Worktree,
    purpose: Purpose,
    planned: Option<&str>,
    in_use: impl Fn(&Path) -> Result<Option<Disposal>>,
) -> Result<Result<Removed, Disposal>> {
    assert!(purpose != Purpose::DryRun, "a dry run does not look everywhere");
    let (path, aside) = (&worktree.path, own::aside(worktree));
    let judge = || {
        let now = tempfile::tempfile_in(&worktree.git_dir).and_then(|file| file.metadata());
        let judged_at =
            modified(&now.with_context(|| format!("cannot write in {}", worktree.git_dir.display()))?);
        let judged = Judge { context, repository, own: &Own::of(context, repository), purpose }.one(worktree);
        let (head, leavings) = match judged.finding? {
            Ok(leavings) => (judged.head, leavings),
            Err(obstacle) => return Ok(Err(obstacle.verdict(&repository.top, path))),
        };
        if head.commit.as_deref() != planned {
            return Ok(Err(Disposal::changed()));
        }
        if let Some(verdict) = in_use(&leavings.directory(worktree))? {
            return Ok(Err(verdict));
        }
        Ok::<_, crate::api::Error>(Ok((judged_at, head, leavings)))
    };
    let mut judged = judge()?;
    let is_whole = |leavings: &Leavings| !matches!(leavings.how, Finished::Gone | Finished::HalfRemoved);
    // Only a worktree that may go is torn down. The script may write anything, so it is then judged again.
    let mut untorn = None;
    if let Some((judged_at, _, leavings)) = judged.as_ref().ok().filter(|(.., leavings)| is_whole(leavings)) {
        // The script may delete what a discard has promised to save.
        let save = || {
            if purpose == Purpose::Discard {
                untorn = Discarded::copy(context, repository, worktree, &apart(leavings))?;
            }
            Ok(())
        };
        let has_run = super::setup::tear_down(context, repository, worktree, save);
        let is_new = |entry: &Metadata| changed(entry) >= *judged_at;
        let is_untouched =
            || path.metadata().is_ok_and(|top| !is_new(&top)) && matches!(first(path, is_new), Ok(None));
        untorn.take_if(|_| is_untouched()).map(|copy| copy.delete(context)).transpose()?;
        if let Some(copy) = &untorn {
            context.warn(format!(
                ".ccs/teardown changed files; `{}` gives them back as they were before",
                copy.undo_line()
            ));
        }
        if has_run? {
            // Files are dated by a clock that ticks every 10 ms at worst, and the script's last write must be older.
            std::thread::sleep(std::time::Duration::from_millis(20));
            judged = judge()?;
        }
    }
    let (judged_at, head, mut leavings) = match judged {
        Ok(judged) => judged,
        Err(verdict) => return Ok(Err(verdict)),
    };
    failpoint::reach("gc-judged");

    let lock = || super::lock(context, repository);
    let tip = head.commit.as_ref().filter(|_| leavings.deletes_branch && leavings.how == Finished::Squashed);
    lock().and_then(|_lock| history::save_reflogs(context, repository, worktree, &head, tip))?;
    if is_whole(&leavings) {
        forget_attempt(context, repository, worktree)?;
        let Head { branch, commit } = head.clone();
        let discard = (purpose == Purpose::Discard)
            .then(|| Discarded::draw_name(context, repository, worktree))
            .transpose()?;
        let journal = Journal { judged_at, branch, commit, deletes_branch: leavings.deletes_branch, discard };
        let objection = note(context, repository, worktree, &journal, &leavings)
            .and_then(|()| set_aside(worktree, &journal, in_use));
        if !matches!(objection, Ok(None)) && path.exists() {
            forget_attempt(context, repository, worktree)?;
        }
        if let Some(verdict) = objection? {
            return Ok(Err(verdict));
        }
    }
    let journal = Journal::read(worktree);
    let discarded = journal.as_ref().and_then(|journal| Discarded::of(context, journal));
    if leavings.how != Finished::Gone && aside.exists() {
        discarded.as_ref().map(|discarded| discarded.take_files(&aside)).transpose()?;
        let _ = fs::remove_file(aside.join(".git"));
        failpoint::reach("gc-deleting");
        walk::delete(&aside)?;
    }
    failpoint::reach("gc-deleted");

    // `new` holds this lock while it makes a worktree, and so `.worktrees`.
    let _lock = lock()?;
    let home = own::reserved(repository);
    let is_own =
        |parent: &&Path| parent.starts_with(&home) && (*parent != home || home.starts_with(&repository.top));
    path.ancestors().skip(1).take_while(is_own).for_each(|emptied| drop(fs::remove_dir(emptied)));
    leavings.deletes_branch = match journal.filter(|journal| journal.discard.is_some() == discarded.is_some())
    {
        Some(journal) => delete_branch(context, repository, worktree, &journal)?,
        None => false,
    };
    failpoint::reach("gc-branch-deleted");
    // git finds a worktree that is gone only by the very bytes that it noted, accents and all.
    let forget =
        repository.git(context, &["-c", "core.precomposeUnicode=false", "worktree", "remove", "--"])?;
    forget.args([worktree.noted_path().as_ref().unwrap_or(path)]).text()?;
    Ok(Ok(Removed { leavings, discarded: untorn.or(discarded) }))
}

fn note(
    context: &Context,
    repository: &Repository,
    worktree: &Worktree,
    journal: &Journal,
    leavings: &Leavings,
) -> Result<()> {
    files::replace(&worktree.git_dir.join(JOURNAL), &serde_json::to_string(journal).expect("plain data"))?;
    failpoint::reach("gc-noted");
    journal
        .discard
        .as_ref()
        .map_or(Ok(()), |name| Discarded::save(context, repository, worktree, name, &apart(leavings)))
}

/// Takes back what an attempt noted and saved, when the directory is still in its place.
fn forget_attempt(context: &Context, repository: &Repository, worktree: &Worktree) -> Result<()> {
    if let Some(name) = Journal::read(worktree).and_then(|journal| journal.discard) {
        Discarded::abandon(context, repository, &name)?;
    }
    let _ = fs::remove_file(worktree.git_dir.join(JOURNAL));
    Ok(())
}

/// Moves the directory to where nothing finds it by its path, and back if it was used while it was judged.
fn set_aside(
    worktree: &Worktree,
    journal: &Journal,
    in_use: impl Fn(&Path) -> Result<Option<Disposal>>,
) -> Result<Option<Disposal>> {
    let (path, aside) = (&worktree.path, own::aside(worktree));
    let rename = |from: &Path, to: &Path| -> Result<()> {
        Ok(fs::rename(from, to)
            .with_context(|| format!("cannot move {} to {}", from.display(), to.display()))?)
    };
    rename(path, &aside)?;
    failpoint::reach("gc-set-aside");
    let last_look = || {
        let is_new = |entry: &Metadata| changed(entry) >= journal.judged_at;
        let moved_on = |name| worktree.git_dir.join(name).metadata().is_ok_and(|entry| is_new(&entry));
        let is_changed = ["HEAD", "logs/HEAD", "index"].into_iter().any(moved_on)
            || judge::unfinished_business(worktree).is_some()
            || first(&aside, is_new)?.is_some();
        if is_changed { Ok(Some(Disposal::changed())) } else { in_use(&aside) }
    };
    let objection = last_look();
    if !matches!(objection, Ok(None)) {
        rename(&aside, path)?;
    }
    objection
}

/// Whether the branch is gone. It goes before the registration, which is what a rerun would find it by.
fn delete_branch(
    context: &Context,
    repository: &Repository,
    worktree: &Worktree,
    journal: &Journal,
) -> Result<bool> {
    let (Some(branch), Some(commit), true) = (&journal.branch, &journal.commit, journal.deletes_branch)
    else {
        return Ok(false);
    };
    // The worktree must not be left on a branch that does not exist, in case this is cut short.
    repository.ask_for(context, worktree, &["update-ref", "--no-deref", "HEAD", commit])?.text()?;
    failpoint::reach("gc-detached");
    let created = Created::read(context, repository)?;
    let is_gone = branches::delete(context, repository, branch, commit)?;
    if let Some(base) = created.base(branch).filter(|_| is_gone && journal.discard.is_none()) {
        branches::hand_down(context, repository, &created, branch, base)?;
    }
    Ok(is_gone)
}

fn apart(leavings: &Leavings) -> Apart<'_> {
    Apart { files: &leavings.saved, flags: &leavings.flags }
}

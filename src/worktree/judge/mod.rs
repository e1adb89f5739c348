//! Whether a worktree may go, and what goes with it.

pub(super) mod contents;
mod copies;
pub(super) mod history;
mod installed;
pub(super) mod merged;

use std::collections::{BTreeSet, HashMap};
use std::io::ErrorKind;
use std::path::PathBuf;

use rayon::prelude::*;

use super::branches::Created;
use super::journal::Journal;
use super::make::steps::Intent;
use super::own::{self, Own};
use crate::api::Result;
use crate::host::context::Context;
use crate::host::files;
use crate::host::git::{Repository, Worktree};
use crate::rules::gc::worktree::{Finished, Obstacle};

/// What a worktree is judged for.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Purpose {
    /// As `Collect`, but it samples caches, and asks git only about an unusual index.
    DryRun,
    Collect,
    /// Its branch counts as merged in this way, since the caller merges it.
    Merged(Finished),
    /// Its commits and files count for nothing, since the caller saves them.
    Discard,
}

/// What becomes of a worktree that may go. Files are named from its top.
#[derive(Debug, Clone, PartialEq)]
pub struct Leavings {
    pub how: Finished,
    pub deletes_branch: bool,
    /// The build output that is deleted.
    pub built: Vec<PathBuf>,
    /// For a discard: all that a checkout would not give back as it is.
    pub saved: BTreeSet<PathBuf>,
    /// For a discard: the edited files that an option of `git update-index` hides.
    pub flags: Vec<(&'static str, PathBuf)>,
}

impl Leavings {
    /// Where the worktree's files are.
    pub fn directory(&self, worktree: &Worktree) -> PathBuf {
        if self.how == Finished::HalfRemoved { own::aside(worktree) } else { worktree.path.clone() }
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Head {
    pub branch: Option<String>,
    pub commit: Option<String>,
}

pub struct Judged {
    pub head: Head,
    pub finding: Result<Result<Leavings, Obstacle>>,
}

pub struct Judge<'a> {
    pub context: &'a Context,
    pub repository: &'a Repository,
    pub own: &'a Own,
    pub purpose: Purpose,
}

impl Judge<'_> {
    pub fn one(&self, worktree: &Worktree) -> Judged {
        self.all(&[worktree]).remove(0)
    }

    /// A dry run takes a few git processes for all the worktrees together, and one for each.
    pub fn all(&self, worktrees: &[&Worktree]) -> Vec<Judged> {
        let Self { context, repository, .. } = *self;
        let survey = || -> Result<_> {
            let created = Created::read(context, repository)?;
            let heads = history::heads(context, repository, &created, worktrees)?;
            let mut tips: HashMap<_, Vec<_>> = HashMap::new();
            if matches!(self.purpose, Purpose::DryRun | Purpose::Collect) {
                for (head, targets) in heads.iter().filter(|(head, _)| head.branch.is_some()) {
                    tips.entry(targets.clone()).or_default().extend(head.commit.as_deref());
                }
            }
            let among = |(targets, tips): (Vec<String>, Vec<&str>)| {
                merged::among(context, repository, &tips, &targets).map(|merged| (targets, merged))
            };
            let merged = tips.into_iter().map(among).collect::<Result<HashMap<_, _>>>()?;
            Ok((created, heads, merged))
        };
        let failed = |error| Judged { head: Head::default(), finding: Err(error) };
        let (created, heads, merged) = match survey() {
            Ok(survey) => survey,
            Err(error) => return worktrees.iter().map(|_| failed(error.clone())).collect(),
        };
        let one = |(worktree, (head, targets)): (&&Worktree, (Head, Vec<String>))| {
            let how = match self.purpose {
                Purpose::Merged(how) => Some(how),
                Purpose::Discard => Some(Finished::Discarded),
                _ => head.commit.as_ref().and_then(|commit| merged.get(&targets)?.get(commit)).copied(),
            };
            Judged { finding: self.finding(worktree, &created, &head, targets, how), head }
        };
        match worktrees {
            // One alone stays on the request's own thread.
            [_] => worktrees.iter().zip(heads).map(one).collect(),
            _ => worktrees.par_iter().zip(heads).map(one).collect(),
        }
    }

    /// `how` is None for a branch that is not merged.
    fn finding(
        &self,
        worktree: &Worktree,
        created: &Created,
        head: &Head,
        mut holders: Vec<String>,
        how: Option<Finished>,
    ) -> Result<Result<Leavings, Obstacle>> {
        let Self { context, repository, purpose, .. } = *self;
        if !self.own.worktrees.contains(worktree) {
            return Ok(Err(Obstacle::Foreign));
        }
        if let Some(obstacle) = unfinished_business(worktree) {
            return Ok(Err(obstacle));
        }
        let leavings = |how, deletes_branch| Leavings {
            how,
            deletes_branch,
            built: Vec::new(),
            saved: BTreeSet::new(),
            flags: Vec::new(),
        };
        let is_gone =
            worktree.path.symlink_metadata().is_err_and(|error| error.kind() == ErrorKind::NotFound);
        let (leavings, obstacle) = if !is_gone {
            if worktree.path.is_symlink() || !worktree.is_linked_from(&worktree.path) {
                return Ok(Err(Obstacle::Unlinked));
            }
            if head.branch.is_none() && purpose != Purpose::Discard {
                return Ok(Err(Obstacle::Detached));
            }
            let Some((how, commit)) = how.zip(head.commit.as_ref()) else {
                let change = contents::status(context, worktree, &[])?.into_iter().next();
                return Ok(Err(Obstacle::Unmerged { uncommitted: change.map(|change| change.path) }));
            };
            holders.extend((purpose == Purpose::Discard).then(|| commit.clone()));
            let mut leavings = leavings(how, self.deletes_branch(worktree, created, head, how)?);
            let obstacle =
                contents::only_here(context, repository, worktree, commit.len() / 2, purpose, &mut leavings)?;
            (leavings, obstacle)
        } else if let Some(moved) = self.moved_to(worktree) {
            return Ok(Err(Obstacle::MovedTo(moved)));
        } else {
            let journal = Journal::read(worktree);
            let is_saved = journal
                .as_ref()
                .is_some_and(|journal| super::discarded::Discarded::of(context, journal).is_some());
            if !is_saved && contents::has_staged(context, repository, worktree)? {
                return Ok(Err(Obstacle::Staged));
            }
            match journal {
                Some(journal) => (
                    leavings(Finished::HalfRemoved, journal.deletes_branch),
                    journal.written_since(worktree)?,
                ),
                None => (leavings(Finished::Gone, false), None),
            }
        };
        match obstacle {
            Some(obstacle) => Ok(Err(obstacle)),
            None => {
                Ok(history::only_here(context, repository, worktree, head, &holders)?
                    .map_or(Ok(leavings), Err))
            }
        }
    }

    /// Where it is, if it was renamed by hand.
    fn moved_to(&self, worktree: &Worktree) -> Option<PathBuf> {
        let beside = files::entries(&own::home(self.repository)).map(|entry| entry.path());
        beside.filter(|place| *place != own::aside(worktree)).find(|place| worktree.is_linked_from(place))
    }

    /// Only a branch that ccs created goes. After someone else's squash, it is all that has its commits.
    fn deletes_branch(
        &self,
        worktree: &Worktree,
        created: &Created,
        head: &Head,
        how: Finished,
    ) -> Result<bool> {
        let Self { context, repository, purpose, .. } = *self;
        let Some(branch) = head.branch.as_deref().filter(|branch| created.holds(branch)) else {
            return Ok(false);
        };
        let is_default = || -> Result<bool> {
            let default = repository
                .ask(context, &["symbolic-ref", "--quiet", "refs/remotes/origin/HEAD"])?
                .output()?;
            Ok(default.text().trim_end().strip_prefix("refs/remotes/origin/") == Some(branch))
        };
        let stays = (how == Finished::Squashed && purpose != Purpose::Merged(how))
            || ["main", "master"].contains(&branch)
            || repository.main_branch(context).as_deref() == Some(branch)
            || (created.base(branch).is_none() && is_default()?)
            || history::is_a_copy(context, repository, worktree, branch)?;
        Ok(!stays)
    }
}

/// What a worktree's git directory says against removing it.
pub(super) fn unfinished_business(worktree: &Worktree) -> Option<Obstacle> {
    if worktree.git_dir.join("locked").exists() {
        return Some(if Intent::read(worktree).is_some() { Obstacle::HalfMade } else { Obstacle::Locked });
    }
    // A submodule's commits, stashes and branches lie here even after `git submodule deinit`.
    let clone = || files::entries(&worktree.git_dir.join("modules")).next();
    let submodule = || clone().map(|clone| Obstacle::Submodule(clone.file_name().into()));
    worktree.under_way().map(Obstacle::UnderWay).or_else(submodule)
}

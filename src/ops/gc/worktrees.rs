//! ccs's own worktrees, in the repositories that it knows.

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::not_a_candidate;
use crate::api::Result;
use crate::api::gc::{GcItem, GcKind};
use crate::host::context::Context;
use crate::host::git::{self, Repository, Worktree};
use crate::rules::gc::worktree::Obstacle;
use crate::session::finishing::{item, remove_worktree};
use crate::session::hold::Hold;
use crate::session::occupancy::{Occupancy, Request};
use crate::session::target::{Checkout, known_repositories};
use crate::worktree::judge::{Judge, Purpose};
use crate::worktree::own::{Mark, Own};

pub fn plan(context: &Context, occupancy: &Occupancy) -> Result<Vec<GcItem>> {
    let repositories = known_repositories(context, &occupancy.records)?;
    if repositories.is_empty() {
        return Ok(Vec::new());
    }
    let judge = |repository| {
        let own = Own::of(context, repository);
        let unused: Vec<_> =
            own.worktrees.iter().filter(|worktree| !occupancy.has_claude(&worktree.path)).collect();
        if unused.is_empty() {
            return (Vec::new(), own.strays);
        }
        context.progress(format!("looking at the worktrees of {}", repository.top.display()));
        let judged = Judge { context, repository, own: &own, purpose: Purpose::DryRun }.all(&unused);
        (unused.into_iter().cloned().zip(judged).collect(), own.strays)
    };
    let judged: Vec<_> = git::side_by_side(|| repositories.par_iter().map(judge).collect())?;
    let mut items = Vec::new();
    for (repository, (worktrees, strays)) in repositories.iter().zip(judged) {
        let first = items.len();
        items
            .extend(worktrees.iter().map(|(worktree, judged)| item(occupancy, repository, worktree, judged)));
        items.extend(strays.iter().filter(|stray| !occupancy.has_claude(stray)).map(|stray| {
            let verdict = Obstacle::Unlinked.verdict(&repository.top, stray);
            GcItem {
                repo: Some(repository.top.clone()),
                ..verdict.item(GcKind::Worktree, &stray.to_string_lossy(), Some(stray))
            }
        }));
        items[first..].sort_by(|a, b| a.id.cmp(&b.id));
    }
    Ok(items)
}

pub fn plan_named(context: &Context, occupancy: &Occupancy, named: &[Checkout]) -> Result<Vec<GcItem>> {
    let known = known_repositories(context, &occupancy.records)?;
    let one = |Checkout { repository, worktree }: &Checkout| {
        let own = if is_looked_after(&known, repository, worktree) {
            Own::of(context, repository)
        } else {
            Own::default()
        };
        let judged = Judge { context, repository, own: &own, purpose: Purpose::DryRun }.one(worktree);
        item(occupancy, repository, worktree, &judged)
    };
    Ok(named.iter().map(one).collect())
}

/// In a repository that ccs does not know, a `.worktrees` may be anyone's.
fn is_looked_after(known: &[Repository], repository: &Repository, worktree: &Worktree) -> bool {
    known.contains(repository) || Mark::read(worktree).is_some()
}

pub fn remove(request: &Request, known: &[Repository], path: &Path, planned: GcItem) -> Result<GcItem> {
    let hold = Hold::take(request.context, &path.components().collect::<PathBuf>())?;
    let find = || {
        let repository = Repository::at(planned.repo.as_ref().filter(|top| top.is_absolute())?)?;
        let worktree =
            repository.linked_at(path).filter(|worktree| is_looked_after(known, &repository, worktree))?;
        Some(Checkout { repository, worktree })
    };
    match find() {
        Some(checkout) => Ok(remove_worktree(request, &hold, &checkout, Purpose::Collect, planned)?.0),
        None => Ok(not_a_candidate().on(planned)),
    }
}

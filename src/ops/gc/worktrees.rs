//! The worktrees in `.worktrees` of the repositories that ccs knows.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Context as _;
use rayon::prelude::*;

use super::{item, not_a_candidate};
use crate::api::Result;
use crate::api::gc::{GcItem, GcKind};
use crate::host::context::Context;
use crate::host::ghq::Ghq;
use crate::host::git::{self, WORKTREES, linked};
use crate::host::records;
use crate::rules::gc::Disposal;
use crate::rules::gc::worktree::Obstacle;
use crate::rules::record::Record;
use crate::rules::settings::Key;
use crate::session::hold::Hold;
use crate::session::occupancy::{Occupancy, Request, objection_now};
use crate::worktree::finished::{self, Finding, Finished, Judged, Repository, Worktree};

/// ghq's repositories, and those in which ccs has started a conversation.
fn candidates(context: &Context, records: &[Record]) -> Result<Vec<Repository>> {
    if context.program(Key::GitBin).is_err() {
        return Ok(Vec::new());
    }
    let mut tops: BTreeSet<PathBuf> = Ghq::of(context)?.repositories().iter().cloned().collect();
    let mut linked = linked::Worktrees::default();
    for place in
        records.iter().map(|record| &record.path).filter(|place| place.is_absolute()).collect::<BTreeSet<_>>()
    {
        // A worktree's directory may be gone, and then only its path tells its repository.
        let by_name =
            place.ancestors().filter(|above| above.ends_with(WORKTREES)).filter_map(Path::parent).last();
        let by_git = || git::top(place).map(|top| linked.link(top).map_or(top.to_owned(), |(_, main)| main));
        tops.extend(by_name.map(Path::to_owned).or_else(by_git));
    }
    let mut found: Vec<_> = tops.par_iter().filter_map(|top| Repository::open(context, top)).collect();
    found.sort_by(|a, b| a.top.cmp(&b.top));
    found.dedup_by(|a, b| a.top == b.top);
    Ok(found)
}

pub fn known_repositories(context: &Context) -> Result<Vec<PathBuf>> {
    Ok(candidates(context, &records::launched(context)?)?
        .into_iter()
        .map(|repository| repository.top)
        .collect())
}

pub fn plan(context: &Context, occupancy: &Occupancy) -> Result<Vec<GcItem>> {
    let repositories = candidates(context, &occupancy.records)?;
    if repositories.is_empty() {
        return Ok(Vec::new());
    }
    // These threads mostly wait for git. In the shared pool, one that hangs would hold up other requests.
    let threads = 2 * std::thread::available_parallelism().map_or(1, usize::from).min(8);
    let pool =
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().context("cannot start threads")?;
    let judged: Vec<_> = pool.install(|| {
        repositories.par_iter().map(|repository| judge(context, occupancy, repository)).collect()
    });
    let items =
        repositories.iter().zip(judged).flat_map(|(repository, judged)| items(occupancy, repository, judged));
    Ok(items.collect())
}

fn judge<'a>(
    context: &Context,
    occupancy: &Occupancy,
    repository: &'a Repository,
) -> Vec<(&'a Worktree, Judged)> {
    let unused: Vec<_> =
        repository.worktrees.iter().filter(|worktree| !occupancy.has_claude(&worktree.path)).collect();
    if unused.is_empty() {
        return Vec::new();
    }
    context.progress(format!("looking at the worktrees of {}", repository.top.display()));
    let judged = repository.judge(context, &unused);
    unused.into_iter().zip(judged).collect()
}

fn items(occupancy: &Occupancy, repository: &Repository, judged: Vec<(&Worktree, Judged)>) -> Vec<GcItem> {
    let top = &repository.top;
    let item = |path: &Path, verdict| GcItem {
        repo: Some(top.clone()),
        ..item(GcKind::Worktree, &path.to_string_lossy(), Some(path), verdict)
    };
    let one = |(worktree, Judged { head, finding }): (&Worktree, Judged)| {
        let path = &worktree.path;
        let verdict = match finding {
            Ok(Finding::Finished(how)) => occupancy
                .objection(&worktree.directory(how))
                .unwrap_or_else(|| Disposal::Remove(reason(how).into())),
            Ok(Finding::Kept(obstacle)) => obstacle.verdict(top, path),
            Err(error) => Disposal::keep(error.message, error.data.hint.unwrap_or("mend that first".into())),
        };
        GcItem { branch: head.branch, head: head.commit, ..item(path, verdict) }
    };
    let strays = repository.strays.iter().filter(|stray| !occupancy.has_claude(stray));
    let strays = strays.map(|stray| item(stray, Obstacle::Unlinked.verdict(top, stray)));
    let mut items: Vec<_> = judged.into_iter().map(one).chain(strays).collect();
    items.sort_by(|a, b| a.id.cmp(&b.id));
    items
}

fn reason(finished: Finished) -> &'static str {
    match finished {
        Finished::Merged => "it is clean and merged",
        Finished::Squashed => "it is clean, and was merged as a squash",
        Finished::Gone => "its directory is gone",
        Finished::HalfRemoved => "an earlier removal was cut short",
    }
}

pub fn remove(request: &Request, known: &[PathBuf], path: &Path, planned: &GcItem) -> Result<Disposal> {
    let context = request.context;
    let Some(top) = known.iter().find(|top| Some(*top) == planned.repo.as_ref()) else {
        return Ok(not_a_candidate());
    };
    let _lock = Hold::take(context, &path.components().collect::<PathBuf>())?;
    let Some(repository) = Repository::open(context, top) else { return Ok(not_a_candidate()) };
    let Some(worktree) = repository.worktrees.iter().find(|worktree| worktree.path == path) else {
        return Ok(not_a_candidate());
    };
    let in_use = |directory: &Path| objection_now(request, directory);
    Ok(match finished::remove_if_finished(context, &repository, worktree, planned.head.as_deref(), in_use)? {
        Ok(removed) if removed.branch_stays && planned.branch.is_some() => {
            Disposal::Remove(format!("{}; its branch stays", reason(removed.finished)))
        }
        Ok(removed) => Disposal::Remove(reason(removed.finished).into()),
        Err(kept) => kept,
    })
}

//! The commits that only a worktree's own refs and reflogs lead to.

use std::collections::{BTreeSet, HashSet};
use std::io::ErrorKind;

use anyhow::Context as _;

use super::Head;
use crate::api::Result;
use crate::host::context::Context;
use crate::host::files;
use crate::host::git::{Repository, Worktree, is_object_id, lines};
use crate::rules::gc::worktree::Obstacle;
use crate::worktree::branches::Created;
use crate::worktree::journal::Journal;
use crate::worktree::walk::{self, Step, read_small};

/// The ref whose reflog takes over from those of removed worktrees.
const REMOVED: &str = "refs/ccs/removed";

/// Whether its refs are in a form that only git can read.
fn has_reftable(worktree: &Worktree) -> bool {
    worktree.git_dir.join("reftable").exists()
}

/// Each worktree's HEAD, and the commits that its work is merged into: the main checkout's branch,
/// `origin/HEAD`, and the branch that ccs started it from.
pub fn heads(
    context: &Context,
    repository: &Repository,
    created: &Created,
    worktrees: &[&Worktree],
) -> Result<Vec<(Head, Vec<String>)>> {
    // A detached HEAD, as during a rebase or while a branch is tried out, holds its commits only for the moment.
    let main = repository.main_branch(context).map(|branch| format!("refs/heads/{branch}"));
    let mut names = vec![main.unwrap_or_default(), "refs/remotes/origin/HEAD".into()];
    let branches: Vec<_> = worktrees.iter().map(|worktree| worktree.branch(context)).collect();
    for (worktree, branch) in worktrees.iter().zip(&branches) {
        let head = match branch {
            Some(branch) => format!("refs/heads/{branch}"),
            None if has_reftable(worktree) => {
                repository.ask_for(context, worktree, &["rev-parse", "HEAD"])?.output()?.text()
            }
            None => files::lossy(read_small(&worktree.git_dir.join("HEAD")).unwrap_or_default()),
        };
        let base =
            branch.as_ref().and_then(|branch| created.base(branch)).filter(|base| base.starts_with("refs/"));
        names.extend([head.lines().next(), base].map(|name| name.unwrap_or_default().to_owned()));
    }
    let commits = repository.commits(context, &names)?;
    let (main_lines, own) = commits.split_at(2);
    let one = |(branch, own): (Option<String>, &[Option<String>])| {
        let targets: BTreeSet<_> = main_lines.iter().chain(&own[1..]).flatten().cloned().collect();
        (Head { branch, commit: own[0].clone() }, targets.into_iter().collect())
    };
    Ok(branches.into_iter().zip(own.chunks(2)).map(one).collect())
}

/// `git branch --copy` copies ccs's mark too, but the copy is the user's.
pub fn is_a_copy(
    context: &Context,
    repository: &Repository,
    worktree: &Worktree,
    branch: &str,
) -> Result<bool> {
    let log = reflog(context, repository, worktree, &format!("refs/heads/{branch}"))?;
    Ok(log.iter().any(|(_, message)| message.starts_with("Branch: copied")))
}

/// The commits in a reflog, each with the message that brought it there.
fn reflog(
    context: &Context,
    repository: &Repository,
    worktree: &Worktree,
    name: &str,
) -> Result<Vec<(String, String)>> {
    let owned = |(id, message): (&str, &str)| is_object_id(id).then(|| (id.to_owned(), message.to_owned()));
    if has_reftable(worktree) {
        let arguments = ["log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs", name, "--"];
        let log = repository.ask_for(context, worktree, &arguments)?.text()?;
        return Ok(log.lines().filter_map(|line| line.split_once(' ')).filter_map(owned).collect());
    }
    let file = if name == "HEAD" { &worktree.git_dir } else { &repository.common }.join("logs").join(name);
    let log = match std::fs::read(&file) {
        Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
        read => read.with_context(|| format!("cannot read {}", file.display()))?,
    };
    let log = String::from_utf8_lossy(&log);
    let entries = log.lines().flat_map(|line| {
        let message = line.split_once('\t').map_or("", |(_, message)| message);
        line.split(' ').zip(["", message])
    });
    Ok(entries.filter_map(owned).collect())
}

fn branch_reflog(
    context: &Context,
    repository: &Repository,
    worktree: &Worktree,
    head: &Head,
) -> Result<HashSet<String>> {
    let Some(branch) = &head.branch else { return Ok(HashSet::new()) };
    let log = reflog(context, repository, worktree, &format!("refs/heads/{branch}"))?;
    Ok(log.into_iter().map(|(id, _)| id).collect())
}

/// Those of `commits` that neither a ref of the repository nor one of `holders` leads to, newest first.
fn unreferenced<'a>(
    context: &Context,
    repository: &Repository,
    commits: &BTreeSet<String>,
    holders: impl Iterator<Item = &'a String>,
) -> Result<Vec<String>> {
    if commits.is_empty() {
        return Ok(Vec::new());
    }
    let input = lines(commits.iter().cloned().chain(holders.map(|id| format!("^{id}"))));
    // These move on or are dropped without a thought for what else they hold.
    let passing = ["--exclude=refs/stash", "--exclude=refs/bisect/*", "--exclude=refs/ccs/*"];
    let run =
        repository.ask(context, &["rev-list", "--topo-order", "--ignore-missing", "--stdin", "--not"])?;
    let listed = run.args(passing).args(["--glob=refs/*"]).input(input).text()?;
    Ok(listed.lines().filter(|id| commits.contains(*id)).map(str::to_owned).collect())
}

/// A ref of the worktree's own, or a commit that was made in it and never got onto a branch.
///
/// What its branch once held, before an amend, a rebase or a reset, was replaced on purpose. That does
/// not keep the worktree, but [`save_reflogs`] keeps it.
pub fn only_here(
    context: &Context,
    repository: &Repository,
    worktree: &Worktree,
    head: &Head,
    targets: &[String],
) -> Result<Option<Obstacle>> {
    if let Some(name) = own_ref(context, repository, worktree)? {
        return Ok(Some(Obstacle::OwnRef(name)));
    }
    // A removal that was cut short has judged and saved these, and may have deleted the branch's reflog.
    if Journal::read(worktree).is_some_and(|journal| journal.commit == head.commit) && !worktree.path.exists()
    {
        return Ok(None);
    }
    let was_on_branch = branch_reflog(context, repository, worktree, head)?;
    let is_made_here = |message: &str| {
        ["commit", "cherry-pick", "revert", "am"].iter().any(|command| message.starts_with(command))
    };
    let log = reflog(context, repository, worktree, "HEAD")?;
    let made = log.into_iter().filter(|(id, message)| is_made_here(message) && !was_on_branch.contains(id));
    let detached = head.commit.clone().filter(|_| head.branch.is_none());
    let commits = made.map(|(id, _)| id).chain(detached).collect();
    let lost = unreferenced(context, repository, &commits, was_on_branch.iter().chain(targets))?;
    Ok(lost.into_iter().next().map(Obstacle::OnlyCommit))
}

fn own_ref(context: &Context, repository: &Repository, worktree: &Worktree) -> Result<Option<String>> {
    if has_reftable(worktree) {
        let arguments =
            ["for-each-ref", "--format=%(refname)", "refs/worktree", "refs/bisect", "refs/rewritten"];
        return Ok(repository
            .ask_for(context, worktree, &arguments)?
            .text()?
            .lines()
            .next()
            .map(str::to_owned));
    }
    let refs = worktree.git_dir.join("refs");
    if !refs.exists() {
        return Ok(None);
    }
    let file = walk::find(&refs, |entry| {
        Ok(if entry.file_type()?.is_dir() { Step::Enter } else { Step::Found(entry.path()) })
    })?;
    Ok(file.map(|file| file.strip_prefix(&worktree.git_dir).unwrap_or(&file).display().to_string()))
}

/// Copies what only the reflogs of the worktree and its branch hold into a reflog that stays. Those
/// commits can then be found, and expire, as they would have if the worktree had stayed. `tip` is that of
/// a branch that is about to go although no other has its commits.
pub fn save_reflogs(
    context: &Context,
    repository: &Repository,
    worktree: &Worktree,
    head: &Head,
    tip: Option<&String>,
) -> Result<()> {
    let own = reflog(context, repository, worktree, "HEAD")?.into_iter().map(|(id, _)| id);
    let commits = own.chain(branch_reflog(context, repository, worktree, head)?).collect();
    let lost = unreferenced(context, repository, &commits, std::iter::empty())?;
    let message = format!("ccs gc: {}", worktree.path.display());
    for id in lost.iter().rev().chain(tip) {
        repository.git(context, &["update-ref", "--create-reflog", "-m", &message, REMOVED, id])?.text()?;
    }
    Ok(())
}

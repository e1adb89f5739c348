//! Merging a worktree's branch into its base: what that would do, and whether it can be done.

mod run;
mod traces;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::branches::{self, Created};
use super::journal::Journal;
use super::judge::{contents, merged};
use super::walk::{self, Step};
use crate::api::{Code, Error, Result};
use crate::host::context::Context;
use crate::host::git::{self, Repository, Worktree};
use crate::rules::gc::worktree::Finished;
use crate::rules::text::{shell_path, shell_word, some_of};
pub use run::Merging;

/// A merge that nothing stands in the way of.
pub struct Merge {
    pub branch: String,
    pub head: String,
    pub into: String,
    /// Where `into` is now.
    pub before: String,
    /// How many commits `into` lacks.
    pub commits: u64,
    /// How the branch will count as merged.
    pub how: Finished,
    /// The tree that comes of it. None if `into` has it all.
    tree: Option<String>,
    /// Where `into` is checked out.
    checkout: Option<Worktree>,
}

/// A file that a merge changes.
struct Touched {
    path: PathBuf,
    is_added: bool,
    is_deleted: bool,
}

fn touched(context: &Context, repository: &Repository, before: &str, tree: &str) -> Result<Vec<Touched>> {
    let arguments = ["diff-tree", "-r", "-z", "--name-status", "--no-renames", before, tree];
    let printed = repository.git(context, &arguments)?.output()?.succeeded()?.stdout;
    let one = |pair: &[&[u8]]| Touched {
        path: git::as_path(pair[1]).into(),
        is_added: pair[0] == b"A",
        is_deleted: pair[0] == b"D",
    };
    Ok(git::fields(&printed).collect::<Vec<_>>().chunks_exact(2).map(one).collect())
}

impl Merge {
    /// It changes nothing. `into` is a local branch, by default the one that ccs started the branch from.
    pub fn plan(
        context: &Context,
        repository: &Repository,
        worktree: &Worktree,
        into: Option<&str>,
        squash: bool,
    ) -> Result<Self> {
        let place = worktree.path.display();
        let journal = Journal::read(worktree).filter(|_| !worktree.path.exists());
        if let Some(Journal { branch: Some(branch), commit: Some(head), discard: None, .. }) = journal {
            // Only the removal is left of an earlier merge.
            let into = into
                .map(str::to_owned)
                .or_else(|| base_branch(context, repository, &branch).ok())
                .unwrap_or_default();
            return Ok(Self {
                branch,
                head,
                into,
                before: String::new(),
                commits: 0,
                how: Finished::Merged,
                tree: None,
                checkout: None,
            });
        }
        if !worktree.path.exists() {
            let hint = "`ccs gc --yes` clears what git still has of it, and `git merge` merges its branch";
            return Err(Code::NotFound.error(format!("the directory {place} is gone")).hint(hint));
        }
        ensure_at_rest(worktree)?;
        let branch = worktree.branch(context).ok_or_else(|| {
            Code::Dirty
                .error(format!("the HEAD of {place} is detached"))
                .hint("switch it to a branch, new or old")
        })?;
        let into =
            into.map_or_else(|| base_branch(context, repository, &branch), |into| Ok(into.to_owned()))?;
        let names = [&branch, &into].map(|name| format!("refs/heads/{name}"));
        let is_name = !into.contains(['\n', '~', '^', ':', ' ']) && !into.contains("@{");
        let found = if is_name && into != branch { repository.commits(context, &names)? } else { Vec::new() };
        let [Some(head), Some(before)] = &found[..] else {
            let message = format!("{branch} cannot be merged into {into}, which is not another local branch");
            return Err(Code::NoBase.error(message).hint("name one with --into"));
        };
        let checkout = repository.checkouts_of(context, &into).into_iter().next();
        let mut merge = Self {
            branch,
            head: head.clone(),
            into,
            before: before.clone(),
            commits: 0,
            how: Finished::Merged,
            tree: None,
            checkout,
        };
        // In a large repository each of these spends its time on another checkout's files.
        let (own, judged) = std::thread::scope(|scope| {
            let own = scope.spawn(|| contents::status(context, worktree, &[]));
            let judged = merge.judge(context, repository, worktree, squash);
            (own.join().expect("no panic"), judged)
        });
        let changes = own?;
        if !changes.is_empty() {
            let files = some_of(changes.iter().map(|change| change.path.display()));
            let message = format!("{place} has uncommitted work: {files}");
            return Err(Code::Dirty.error(message).hint("commit it first, or move it away"));
        }
        judged.map(|()| merge)
    }

    /// Whether the branch has gone on since, as it may while a slow hook runs.
    pub fn has_moved(&self, context: &Context, repository: &Repository) -> bool {
        let now = repository.commits(context, &[format!("refs/heads/{}", self.branch)]);
        now.is_ok_and(|now| now[0].as_ref().is_some_and(|tip| *tip != self.head))
    }

    /// Gives the branches that began on this one, as `created` has them, the branch that it went into.
    pub fn hand_down(&self, context: &Context, repository: &Repository, created: &Created) -> Result<()> {
        let _lock = super::lock(context, repository)?;
        branches::hand_down(context, repository, created, &self.branch, &format!("refs/heads/{}", self.into))
    }

    fn judge(
        &mut self,
        context: &Context,
        repository: &Repository,
        worktree: &Worktree,
        squash: bool,
    ) -> Result<()> {
        let (before, head) = (self.before.as_str(), self.head.as_str());
        let counts = repository
            .git(context, &["rev-list", "--left-right", "--count", &format!("{before}...{head}")])?
            .text()?;
        let mut counts = counts.split_whitespace().map(|count| count.parse().unwrap_or(1));
        let (behind, ahead): (u64, u64) = (counts.next().unwrap_or(1), counts.next().unwrap_or(1));
        if ahead == 0 {
            return Ok(());
        }
        let tree = match if behind == 0 { Ok(head.to_owned()) } else { self.merged_tree(context, worktree)? }
        {
            Ok(tree) => tree,
            // After a squash the base may have gone on to change the same lines.
            Err(_)
                if merged::among(context, repository, &[head], &[before.to_owned()])?.contains_key(head) =>
            {
                self.how = Finished::Squashed;
                return Ok(());
            }
            Err(conflict) => return Err(conflict),
        };
        let touched = touched(context, repository, before, &tree)?;
        if squash {
            self.how = Finished::Squashed;
            if touched.is_empty() {
                return Ok(());
            }
        }
        // What a merge that was cut short has left there is taken back first, and then this is asked again.
        if let Some(checkout) = self.checkout.as_ref().filter(|_| !run::was_cut_short(repository)) {
            ensure_undisturbed(context, checkout, &touched, squash || behind > 0)?;
        }
        (self.tree, self.commits) = (Some(tree), ahead);
        Ok(())
    }

    /// The tree, or the refusal that names the conflicts.
    fn merged_tree(&self, context: &Context, worktree: &Worktree) -> Result<Result<String>> {
        let Self { branch, head, into, before, .. } = self;
        // The attributes that choose merge drivers are those of the checkout that git runs in.
        let there = self.checkout.as_ref().filter(|checkout| checkout.path.exists()).unwrap_or(worktree);
        let arguments = ["merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", before, head];
        let output = there.git(context, &arguments)?.output()?;
        let mut fields = git::fields(&output.stdout).map(String::from_utf8_lossy);
        let Some(tree) = fields.next().filter(|tree| git::is_object_id(tree)) else {
            let error = output.error().recode(Code::GitRefused);
            return Err(if output.status.code() == Some(129) {
                error.hint("`ccs merge` needs git 2.38 or later")
            } else {
                error
            });
        };
        if output.status.success() {
            return Ok(Ok(tree.into_owned()));
        }
        let message = format!("{branch} conflicts with {into} in {}", some_of(fields));
        let command = format!("git -C {} merge {}", shell_path(&worktree.path), shell_word(into));
        let hint =
            format!("run `{command}` and resolve it there, or have the session do so; then merge again");
        Ok(Err(Code::Conflict.error(message).hint(hint)))
    }
}

/// The local branch that ccs started a branch from, or that goes with the remote one that it did.
fn base_branch(context: &Context, repository: &Repository, branch: &str) -> Result<String> {
    let created = Created::read(context, repository)?;
    let base = created.base(branch);
    let of_remote = |base: &'_ str| Some(base.strip_prefix("refs/remotes/")?.split_once('/')?.1.to_owned());
    let local =
        base.and_then(|base| base.strip_prefix("refs/heads/").map(str::to_owned).or_else(|| of_remote(base)));
    local.ok_or_else(|| {
        let message = match base {
            Some(commit) => {
                format!("{branch} was started from {}, which is no branch", branches::short(commit))
            }
            None => format!("ccs did not start the branch {branch}, and so does not know its base"),
        };
        let example = repository.main_branch(context).unwrap_or("main".into());
        Code::NoBase
            .error(message)
            .hint(format!("name the branch to merge into, as in `--into {}`", shell_word(&example)))
    })
}

fn ensure_at_rest(checkout: &Worktree) -> Result<()> {
    checkout.under_way().map_or(Ok(()), |what| {
        let message = format!("{what} is under way in {}", checkout.path.display());
        Err(Code::Dirty.error(message).hint("finish or abort it first"))
    })
}

/// Refuses a merge that would touch uncommitted work in the base's checkout, or take it into a commit.
fn ensure_undisturbed(
    context: &Context,
    checkout: &Worktree,
    touched: &[Touched],
    commits: bool,
) -> Result<()> {
    let refusal = |what: &str, files: Vec<&Path>, hint: &str| -> Error {
        let files = some_of(files.iter().map(|file| file.display()));
        Code::Dirty.error(format!("{} has {what}: {files}", checkout.path.display())).hint(hint)
    };
    if !checkout.path.exists() {
        let message = format!("the base branch is checked out in {}, which is gone", checkout.path.display());
        return Err(Code::NotFound.error(message).hint("put it back, or drop it with `git worktree remove`"));
    }
    ensure_at_rest(checkout)?;
    let changes = contents::status(context, checkout, &["--untracked-files=no"])?;
    let staged: Vec<_> =
        changes.iter().filter(|change| change.state[0] != b' ').map(|change| change.path.as_path()).collect();
    if commits && !staged.is_empty() {
        return Err(refusal(
            "staged changes, which would get into the merge",
            staged,
            "commit, stash or unstage them first",
        ));
    }
    let edited: HashSet<_> = changes.iter().map(|change| change.path.as_path()).collect();
    let deleted: HashSet<_> =
        touched.iter().filter(|file| file.is_deleted).map(|file| checkout.path.join(&file.path)).collect();
    // git itself overwrites an ignored file without a word.
    let is_in_the_way = |file: &Touched| {
        let path = checkout.path.join(&file.path);
        let blocker = path
            .ancestors()
            .take_while(|above| *above != checkout.path)
            .find_map(|above| Some((above, above.symlink_metadata().ok()?)));
        match blocker {
            Some((blocker, metadata)) if !metadata.is_dir() => !deleted.contains(blocker),
            Some((blocker, _)) if blocker == path => {
                let stays = |entry: &std::fs::DirEntry| {
                    Ok(if entry.file_type()?.is_dir() || deleted.contains(&entry.path()) {
                        Step::Enter
                    } else {
                        Step::Found(())
                    })
                };
                !matches!(walk::find(blocker, stays), Ok(None))
            }
            _ => false,
        }
    };
    let overlap = touched
        .iter()
        .filter(|file| edited.contains(file.path.as_path()) || (file.is_added && is_in_the_way(file)));
    let overlap: Vec<_> = overlap.map(|file| file.path.as_path()).collect();
    if !overlap.is_empty() {
        return Err(refusal(
            "uncommitted work where the merge would write",
            overlap,
            "commit, stash or move it first",
        ));
    }
    Ok(())
}

//! Whether a worktree is finished, and removing it.

mod contents;
mod history;
mod merged;
mod removal;
mod walk;

use std::collections::HashMap;
use std::ffi::OsStr;
use std::io::ErrorKind;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use crate::api::Result;
use crate::host::context::Context;
use crate::host::files;
use crate::host::git::WORKTREES;
use crate::host::run::{self, Run};
use crate::rules::gc::worktree::Obstacle;
pub use removal::remove_if_finished;

/// What git leaves in a worktree's git directory while it is in the middle of something.
const UNDER_WAY: &[(&str, &str)] = &[
    ("rebase-merge", "a rebase"),
    ("rebase-apply", "a rebase or `git am`"),
    ("MERGE_HEAD", "a merge"),
    ("MERGE_AUTOSTASH", "a merge"),
    ("CHERRY_PICK_HEAD", "a cherry-pick"),
    ("REVERT_HEAD", "a revert"),
    ("sequencer", "a cherry-pick or revert"),
    ("BISECT_LOG", "a bisect"),
    ("index.lock", "a git command"),
];

pub struct Repository {
    /// The main checkout, canonical.
    pub top: PathBuf,
    common: PathBuf,
    /// Those below `.worktrees`, by path. No other is ever touched.
    pub worktrees: Vec<Worktree>,
    /// Directories in `.worktrees` that are no registered worktree.
    pub strays: Vec<PathBuf>,
}

pub struct Worktree {
    pub path: PathBuf,
    git_dir: PathBuf,
}

/// Why a worktree may go.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Finished {
    Merged,
    Squashed,
    /// Only its registration is left.
    Gone,
    /// An earlier removal was cut short.
    HalfRemoved,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Finding {
    Finished(Finished),
    Kept(Obstacle),
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Head {
    pub branch: Option<String>,
    pub commit: Option<String>,
}

pub struct Judged {
    pub head: Head,
    pub finding: Result<Finding>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Depth {
    /// For a dry run: it samples build output, and asks git only about an unusual index.
    Quick,
    Thorough,
}

impl Repository {
    /// None unless `top` is a main checkout that has, or had, worktrees.
    pub fn open(context: &Context, top: &Path) -> Option<Self> {
        let dot_git = top.join(".git");
        let common = match dot_git.is_dir() {
            true if !dot_git.join("worktrees").exists() && !top.join(WORKTREES).exists() => return None,
            true => dot_git.canonicalize().ok()?,
            false => linked_git_dir(top).filter(|git_dir| !git_dir.join("commondir").exists())?,
        };
        let top = top.canonicalize().ok().filter(|top| top.to_str().is_some())?;
        let home = files::canonical_or_same(&top.join(WORKTREES));
        // A `.worktrees` that leads back up would take in worktrees that ccs never made.
        if top.starts_with(&home) || context.home().starts_with(&home) {
            return None;
        }
        let registered = |entry: std::fs::DirEntry| {
            let git_dir = entry.path();
            let link = read_small(&git_dir.join("gitdir"))?;
            let link = git_dir.join(OsStr::from_bytes(link.strip_suffix(b"\n").unwrap_or(&link)));
            let path = link.parent()?;
            let path = files::canonical_or_same(path.parent()?).join(path.file_name()?);
            (path.parent()?.starts_with(&home) && path.to_str().is_some())
                .then_some(Worktree { path, git_dir })
        };
        let mut worktrees: Vec<_> =
            files::entries(&common.join("worktrees")).filter_map(registered).collect();
        worktrees.sort_by(|a, b| a.path.cmp(&b.path));
        let known: std::collections::HashSet<_> = worktrees
            .iter()
            .flat_map(|worktree| worktree.path.ancestors().map(Path::to_owned).chain([worktree.aside()]))
            .collect();
        let directories =
            files::entries(&home).filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
        let strays = directories.map(|entry| entry.path());
        let strays = strays.filter(|path| !known.contains(path) && path.to_str().is_some()).collect();
        Some(Self { top, common, worktrees, strays })
    }

    /// For a dry run: a few git processes for all the worktrees together, and one for each that is merged.
    pub fn judge(&self, context: &Context, worktrees: &[&Worktree]) -> Vec<Judged> {
        self.judge_to(context, worktrees, Depth::Quick)
    }

    fn judge_to(&self, context: &Context, worktrees: &[&Worktree], depth: Depth) -> Vec<Judged> {
        let survey = || -> Result<_> {
            let (heads, targets) = history::heads(context, self, worktrees)?;
            let on_branch = heads.iter().filter(|head| head.branch.is_some());
            let tips: Vec<_> = on_branch.filter_map(|head| head.commit.as_deref()).collect();
            let merged = merged::among(context, self, &tips, &targets)?;
            Ok((heads, targets, merged))
        };
        match survey() {
            Ok((heads, targets, merged)) => {
                let one = |(worktree, head): (&&Worktree, Head)| {
                    let finding = self.judge_one(context, worktree, &head, &targets, &merged, depth);
                    Judged { head, finding }
                };
                worktrees.par_iter().zip(heads).map(one).collect()
            }
            Err(error) => worktrees
                .iter()
                .map(|_| Judged { head: Head::default(), finding: Err(error.clone()) })
                .collect(),
        }
    }

    fn judge_one(
        &self,
        context: &Context,
        worktree: &Worktree,
        head: &Head,
        targets: &[String],
        merged: &HashMap<String, Finished>,
        depth: Depth,
    ) -> Result<Finding> {
        let kept = |obstacle| Ok(Finding::Kept(obstacle));
        if let Some(obstacle) = worktree.unfinished_business() {
            return kept(obstacle);
        }
        let is_gone =
            worktree.path.symlink_metadata().is_err_and(|error| error.kind() == ErrorKind::NotFound);
        let (finished, obstacle) = if !is_gone {
            if worktree.path.is_symlink() || !worktree.is_linked_from(&worktree.path) {
                return kept(Obstacle::Unlinked);
            }
            let Some(commit) = head.commit.as_ref().filter(|_| head.branch.is_some()) else {
                return kept(if head.branch.is_some() { Obstacle::Unmerged } else { Obstacle::Detached });
            };
            let Some(finished) = merged.get(commit) else { return kept(Obstacle::Unmerged) };
            (*finished, contents::only_here(context, self, worktree, commit.len() / 2, depth)?)
        } else if let Some(moved) = self.strays.iter().find(|stray| worktree.is_linked_from(stray)) {
            return kept(Obstacle::MovedTo(moved.clone()));
        } else if contents::has_staged(context, self, worktree)? {
            return kept(Obstacle::Staged);
        } else if let Some(journal) = removal::Journal::read(worktree) {
            (Finished::HalfRemoved, journal.written_since(worktree)?)
        } else {
            (Finished::Gone, None)
        };
        match obstacle {
            Some(obstacle) => kept(obstacle),
            None => Ok(history::only_here(context, self, worktree, head, targets)?
                .map_or(Finding::Finished(finished), Finding::Kept)),
        }
    }

    fn git(&self, context: &Context, arguments: &[&str]) -> Result<Run> {
        git(context, &self.top, arguments)
    }

    /// git for a worktree's refs and index, which works whether or not its directory is there.
    fn git_for(&self, context: &Context, worktree: &Worktree, arguments: &[&str]) -> Result<Run> {
        Ok(self.git(context, arguments)?.env("GIT_DIR", &worktree.git_dir))
    }
}

impl Worktree {
    /// Where its files are.
    pub fn directory(&self, finished: Finished) -> PathBuf {
        if finished == Finished::HalfRemoved { self.aside() } else { self.path.clone() }
    }

    /// Where the directory lies while it is being deleted.
    fn aside(&self) -> PathBuf {
        let name = self.git_dir.file_name().unwrap_or_default();
        self.path.with_file_name(format!(".ccs-removing-{}", name.display()))
    }

    fn is_linked_from(&self, directory: &Path) -> bool {
        linked_git_dir(directory).is_some_and(|git_dir| git_dir == self.git_dir)
    }

    /// What its git directory says against removing it.
    fn unfinished_business(&self) -> Option<Obstacle> {
        let names: Vec<_> = files::entries(&self.git_dir).map(|entry| entry.file_name()).collect();
        let has = |name: &str| names.iter().any(|present| present == name);
        let under_way =
            UNDER_WAY.iter().find(|(name, _)| has(name)).map(|(_, what)| Obstacle::UnderWay(what));
        // A submodule's commits, stashes and branches lie here even after `git submodule deinit`.
        let has_clones = has("modules") && files::entries(&self.git_dir.join("modules")).next().is_some();
        has("locked").then_some(Obstacle::Locked).or(under_way).or(has_clones.then_some(Obstacle::Submodules))
    }

    /// git in the directory, whatever `core.worktree` says.
    fn git(&self, context: &Context, arguments: &[&str]) -> Result<Run> {
        Ok(git(context, &self.path, arguments)?
            .env("GIT_DIR", &self.git_dir)
            .env("GIT_WORK_TREE", &self.path))
    }
}

/// git as it sees the real objects, and without a partial clone's trips to the network.
fn git(context: &Context, directory: &Path, arguments: &[&str]) -> Result<Run> {
    let run = crate::host::git::command(context, directory, arguments)?.limit(run::slow_limit(context));
    Ok(run.env("GIT_NO_LAZY_FETCH", "1").env("GIT_NO_REPLACE_OBJECTS", "1"))
}

/// Input for git's `--stdin`.
fn lines<S: AsRef<str>>(lines: impl IntoIterator<Item = S>) -> String {
    lines.into_iter().flat_map(|line| [line.as_ref().to_owned(), "\n".into()]).collect()
}

/// The start of a regular file. Opening anything else, such as a FIFO, could hang.
fn read_small(file: &Path) -> Option<Vec<u8>> {
    file.symlink_metadata().ok().filter(|metadata| metadata.is_file())?;
    files::read_start(file, &mut [0; 4096]).map(<[u8]>::to_vec)
}

fn linked_git_dir(directory: &Path) -> Option<PathBuf> {
    let link = read_small(&directory.join(".git"))?;
    directory.join(OsStr::from_bytes(link.strip_prefix(b"gitdir: ")?.trim_ascii_end())).canonicalize().ok()
}

//! Why a worktree stays, and what the user can do about it.

use std::path::{Path, PathBuf};

use super::Disposal;
use crate::rules::text::shell_path;

/// Files are named from the worktree's top.
#[derive(Debug, Clone, PartialEq)]
pub enum Obstacle {
    /// The directory and git's registration do not name each other.
    Unlinked,
    MovedTo(PathBuf),
    Locked,
    UnderWay(&'static str),
    Detached,
    Unmerged,
    Uncommitted(PathBuf),
    Untracked(PathBuf),
    HiddenEdit(PathBuf),
    Ignored(PathBuf),
    Repository(PathBuf),
    Mounted(PathBuf),
    Submodules,
    OwnRef(String),
    /// No ref leads to this commit but the worktree's HEAD or its reflog.
    OnlyCommit(String),
    /// The directory is gone, and its index differs from its HEAD.
    Staged,
    /// Something was written in what an interrupted removal left. The path is absolute.
    WrittenSince(PathBuf),
}

impl Obstacle {
    pub fn verdict(&self, repo: &Path, worktree: &Path) -> Disposal {
        let (git, place) = (format!("git -C {}", shell_path(repo)), shell_path(worktree));
        let by_hand = format!("`{git} worktree remove --force {place}`");
        let file =
            |file: &Path, what: &str, hint: &str| (format!("{} {what}", file.display()), hint.to_owned());
        let (reason, hint) = match self {
            Self::Unlinked => (
                "git does not know it as a worktree of this repository".into(),
                format!("if it is one, run `{git} worktree repair {place}`; if not, move or delete it"),
            ),
            Self::MovedTo(new) => (
                format!("it was moved to {}", new.display()),
                format!("run `{git} worktree repair {}`", shell_path(new)),
            ),
            Self::Locked => ("it is locked".into(), format!("run `{git} worktree unlock {place}`")),
            Self::UnderWay(what) => (format!("{what} is under way"), "finish or abort it".into()),
            Self::Detached => ("its HEAD is detached".into(), "switch it to a branch, new or old".into()),
            Self::Unmerged => (
                "its branch is not merged".into(),
                "merge it, or run `git fetch` if it was merged on the remote".into(),
            ),
            Self::Uncommitted(path) => file(path, "has uncommitted changes", "commit, stash or discard them"),
            Self::Untracked(path) => file(path, "is untracked", "commit, move or delete it"),
            Self::HiddenEdit(path) => file(
                path,
                "has an edit that is hidden from `git status`",
                &format!("save it elsewhere, then run {by_hand}"),
            ),
            Self::Ignored(path) => file(
                path,
                "is ignored, and the main checkout has no equal copy",
                "copy it there, or delete it",
            ),
            Self::Repository(path) => file(path, "is a nested repository", "move or delete it"),
            Self::Mounted(path) => file(path, "is a mount point", "unmount it"),
            Self::Submodules => (
                "it has its own clones of submodules".into(),
                format!("push what they hold, then run {by_hand}"),
            ),
            Self::OwnRef(name) => (
                format!("it has a ref of its own, {name}"),
                "make that a branch, or delete it with `git update-ref -d`".into(),
            ),
            Self::OnlyCommit(id) => (
                format!("commit {id:.12} is on no branch"),
                format!("keep it with `{git} branch rescued-{id:.7} {id:.12}`, or drop it with {by_hand}"),
            ),
            Self::Staged => (
                "its directory is gone, but git still has its staged changes".into(),
                format!("put the directory back, or drop them with {by_hand}"),
            ),
            Self::WrittenSince(path) => {
                file(path, "was written after its removal had begun", "move or delete that")
            }
        };
        Disposal::Keep { reason, hint }
    }
}

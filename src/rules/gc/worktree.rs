//! Why a worktree may go, or why it stays and what the user can do about it.

use std::path::{Path, PathBuf};

use super::Disposal;
use crate::api::gc::GcCause;
use crate::rules::text::{shell_path, some_of};

/// Why a worktree may go.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Finished {
    Merged,
    Squashed,
    Discarded,
    /// Only its registration is left.
    Gone,
    /// An earlier removal was cut short.
    HalfRemoved,
}

impl Finished {
    /// The reason names all that goes with the worktree.
    pub fn verdict(self, branch: Option<&str>, deletes_branch: bool, built: &[PathBuf]) -> Disposal {
        let (cause, reason) = match self {
            Self::Merged => (GcCause::Merged, "it is clean and merged"),
            Self::Squashed => (GcCause::Squashed, "it is clean, and was merged as a squash"),
            Self::Discarded => (GcCause::Discarded, "it is discarded"),
            Self::Gone => (GcCause::Gone, "its directory is gone"),
            Self::HalfRemoved => (GcCause::HalfRemoved, "an earlier removal was cut short"),
        };
        let branch = branch
            .map(|_| if deletes_branch { "its branch goes too" } else { "its branch stays" }.to_owned());
        let built = (!built.is_empty())
            .then(|| format!("build output goes: {}", some_of(built.iter().map(|path| path.display()))));
        Disposal::Remove {
            cause,
            reason: [reason.to_owned()].into_iter().chain(branch).chain(built).collect::<Vec<_>>().join("; "),
        }
    }
}

/// Files are named from the worktree's top.
#[derive(Debug, Clone, PartialEq)]
pub enum Obstacle {
    /// ccs did not make it.
    Foreign,
    /// Its checkout was cut short.
    HalfMade,
    /// The directory and git's registration do not name each other.
    Unlinked,
    MovedTo(PathBuf),
    Locked,
    UnderWay(&'static str),
    Detached,
    Unmerged {
        uncommitted: Option<PathBuf>,
    },
    Conflicted(PathBuf),
    Uncommitted(PathBuf),
    Untracked(PathBuf),
    HiddenEdit(PathBuf),
    /// `original` is the main checkout's file of that name, which differs.
    Ignored {
        file: PathBuf,
        original: Option<PathBuf>,
    },
    /// Someone has added or edited a file in an installer's directory.
    NotInstalled {
        file: PathBuf,
        directory: PathBuf,
    },
    Repository(PathBuf),
    Mounted(PathBuf),
    Submodule(PathBuf),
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
            Self::Foreign => (
                "ccs did not make it".into(),
                format!("remove it yourself with `{git} worktree remove {place}`"),
            ),
            Self::HalfMade => {
                ("its checkout was cut short".into(), format!("finish it with `ccs new {place}`"))
            }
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
            Self::Unmerged { uncommitted: None } => (
                "its branch is not merged".into(),
                "use `ccs merge` or `ccs discard`, or run `git fetch` if it was merged on the remote".into(),
            ),
            Self::Unmerged { uncommitted: Some(path) } => (
                format!("its branch is not merged, and {} has uncommitted changes", path.display()),
                "commit them and use `ccs merge`, or use `ccs discard`".into(),
            ),
            Self::Conflicted(path) => {
                file(path, "has an unresolved conflict", "resolve it, and `git add` it")
            }
            Self::Uncommitted(path) => file(path, "has uncommitted changes", "commit, stash or discard them"),
            Self::Untracked(path) => file(path, "is untracked", "commit, move or delete it"),
            Self::HiddenEdit(path) => file(
                path,
                "has an edit that is hidden from `git status`",
                &format!("save it elsewhere, then run {by_hand}"),
            ),
            Self::Ignored { file: path, original: None } => {
                file(path, "is ignored, and the main checkout has no copy", "copy it there, or delete it")
            }
            Self::Ignored { file: path, original: Some(original) } => file(
                path,
                "is ignored, and differs from the main checkout's",
                &format!(
                    "see `diff {} {}`, take over what you need, and delete it",
                    shell_path(original),
                    shell_path(&worktree.join(path))
                ),
            ),
            Self::NotInstalled { file: path, directory } => file(
                path,
                "was added or edited after its installer ran",
                &format!("save what you need of it, and delete {}", shell_path(&worktree.join(directory))),
            ),
            Self::Repository(path) => file(path, "is a nested repository", "move or delete it"),
            Self::Mounted(path) => file(path, "is a mount point", "unmount it"),
            Self::Submodule(name) => (
                format!("it has its own clones of submodules, such as {}", name.display()),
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
        Disposal::Keep { cause: self.cause(), reason, hint }
    }

    fn cause(&self) -> GcCause {
        match self {
            Self::Foreign | Self::Unlinked => GcCause::Foreign,
            Self::HalfMade => GcCause::HalfMade,
            Self::MovedTo(_) => GcCause::Moved,
            Self::Locked => GcCause::Locked,
            Self::UnderWay(_) | Self::Conflicted(_) => GcCause::UnderWay,
            Self::Detached => GcCause::Detached,
            Self::Unmerged { .. } => GcCause::Unmerged,
            Self::Uncommitted(_) | Self::Untracked(_) | Self::HiddenEdit(_) | Self::Staged => {
                GcCause::Uncommitted
            }
            Self::Ignored { .. } | Self::NotInstalled { .. } => GcCause::Ignored,
            Self::Repository(_) => GcCause::NestedRepository,
            Self::Mounted(_) => GcCause::Mounted,
            Self::Submodule(_) => GcCause::Submodule,
            Self::OwnRef(_) | Self::OnlyCommit(_) => GcCause::OnlyCommit,
            Self::WrittenSince(_) => GcCause::Changed,
        }
    }
}

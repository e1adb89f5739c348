//! A checkout's uncommitted work as a commit, and back.
//!
//! The commit has the shape of a stash, so `git stash apply` takes it too: its tree is the files, new ones
//! included, and its parents are HEAD and a commit of the index. Ignored files are never in it.

use std::path::Path;

use super::index::Index;
use crate::api::Result;
use crate::host::context::Context;
use crate::host::git::{self, Worktree};

/// Returns the commit, which no ref holds yet. The checkout and its index stay as they are.
pub fn save(context: &Context, worktree: &Worktree, message: &str) -> Result<String> {
    let index = Index::copy(worktree)?;
    let git = |arguments: &[&str]| -> Result<String> {
        let mut run = index.git(context, arguments)?;
        // The user may not have told git who they are.
        for role in ["AUTHOR", "COMMITTER"] {
            run = run
                .env(&format!("GIT_{role}_NAME"), "ccs")
                .env(&format!("GIT_{role}_EMAIL"), "ccs@localhost");
        }
        Ok(run.text()?.trim_end().to_owned())
    };
    let staged =
        git(&["commit-tree", "--no-gpg-sign", "-p", "HEAD", "-m", "The index", &git(&["write-tree"])?])?;
    git(&["-c", "core.fsmonitor=", "add", "--all", "--sparse"])?;
    git(&["commit-tree", "--no-gpg-sign", "-p", "HEAD", "-p", &staged, "-m", message, &git(&["write-tree"])?])
}

/// Gives that work to a fresh checkout of the commit's first parent, whose own changes would be overwritten.
pub fn restore(context: &Context, place: &Path, commit: &str) -> Result<()> {
    git::slow(context, place, &["read-tree", "--reset", "-u", "--no-recurse-submodules", commit])?.text()?;
    git::slow(context, place, &["read-tree", "--reset", &format!("{commit}^2")])?.text().map(drop)
}

/// Has git compare the content of the files that look changed. It goes by their size otherwise, although a
/// filter may strip all that differs.
pub(super) fn look_again(context: &Context, place: &Path) -> Result<()> {
    let entries = git::slow(context, place, &["ls-files", "-z", "--stage", "--modified"])?
        .output()?
        .succeeded()?
        .stdout;
    git::slow(context, place, &["update-index", "-z", "--index-info"])?.input(entries).text().map(drop)
}

//! A checkout's uncommitted work as a commit, and back.
//!
//! The commit has the shape of a stash, so `git stash apply` takes it too: its tree is the files, new ones
//! included, and its parents are HEAD and a commit of the index. Ignored files are never in it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::index::Index;
use crate::api::Result;
use crate::host::context::Context;
use crate::host::git::{self, Worktree};

const ATTEMPTS: usize = 5;

/// Returns the commit, which no ref holds yet. The checkout and its index stay as they are.
/// New files below the paths `without` stay out of it.
pub fn save(context: &Context, worktree: &Worktree, message: &str, without: &[PathBuf]) -> Result<String> {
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
    let add = || {
        let excluded =
            without.iter().map(|path| OsString::from_iter([":(exclude,literal)".as_ref(), path.as_os_str()]));
        index
            .git(context, &["-c", "core.fsmonitor=", "add", "--all", "--sparse", "--", "."])?
            .args(excluded)
            .output()
    };
    // git gives up at a file that has gone between being listed and being read, as in a checkout that is in use.
    let mut added = add()?;
    for _ in 1..ATTEMPTS {
        if !added.status.success() {
            added = add()?;
        }
    }
    added.succeeded()?;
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

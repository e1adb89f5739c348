//! Telling a linked worktree from git's own files, which a listing can afford and a git process for each it cannot.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use super::Repository;
use crate::api::ls::Worktree;
use crate::host::context::Context;
use crate::host::files;
use crate::host::memo::Memo;

/// Looks at directories, reading each repository's config once.
#[derive(Default)]
pub struct Worktrees {
    tops: Mutex<HashMap<OsString, Option<PathBuf>>>,
}

impl Worktrees {
    /// The repository and branch of a linked worktree. Submodules and detached heads have none.
    pub fn at(&self, context: &Context, place: &Path) -> Option<Worktree> {
        let git_dir = git_dir(place)?;
        let common = common_of(&git_dir)?;
        let top = || Repository::of_common(common).map(|repository| repository.top);
        let repo = self.tops.lock().unwrap().entry(common.into()).or_insert_with(top).clone()?;
        Some(Worktree { repo, branch: branch(context, &git_dir)? })
    }
}

/// Where a checkout's `.git` leads, if that is a file.
pub fn git_dir(place: &Path) -> Option<PathBuf> {
    Some(place.join(OsStr::from_bytes(line(&files::join(place, &[".git"]))?.strip_prefix(b"gitdir: ")?)))
}

/// The shared git directory that holds a linked worktree's own.
pub(super) fn common_of(git_dir: &Path) -> Option<&Path> {
    git_dir.parent().filter(|parent| parent.ends_with("worktrees"))?.parent()
}

/// The branch that a git directory's HEAD names.
pub(super) fn branch(context: &Context, git_dir: &Path) -> Option<String> {
    let mut head = String::from_utf8(line(&files::join(git_dir, &["HEAD"]))?).ok()?;
    // A repository that keeps its refs in a reftable leaves this in HEAD.
    if head == "ref: refs/heads/.invalid" {
        let ask = super::command(context, git_dir, &["symbolic-ref", "HEAD"]).ok()?;
        head = format!("ref: {}", ask.env("GIT_DIR", git_dir).text().ok()?.trim_end());
    }
    head.strip_prefix("ref: refs/heads/").map(str::to_owned)
}

/// What one of git's one-line files holds.
pub fn line(file: &Path) -> Option<Vec<u8>> {
    static LINES: Memo<Vec<u8>> = Memo::new();
    LINES.get(file, |file| Some(files::read_start(file, &mut [0; 4096])?.trim_ascii_end().to_vec()))
}

pub fn worktree(context: &Context, place: &Path) -> Option<Worktree> {
    Worktrees::default().at(context, place)
}

/// The place that Claude Code trusts for a worktree, if its repository names the directory as a worktree
/// too. Any download can hold a `.git` file that claims to be one.
pub fn confirmed_main(place: &Path) -> Option<PathBuf> {
    let git_dir = git_dir(place)?;
    let claimed = Repository::of_common(common_of(&git_dir)?)?;
    // A git directory that came with the download could name any checkout as its main one.
    let is_mutual = registered_path(&git_dir)? == place && Repository::at(&claimed.top)? == claimed;
    is_mutual.then(|| claimed.trust_place().to_owned())
}

/// Where a worktree's git directory says that its files are.
fn registered_path(git_dir: &Path) -> Option<PathBuf> {
    let back = line(&git_dir.join("gitdir"))?;
    Some(files::canonical_or_same(git_dir.join(OsStr::from_bytes(&back)).parent()?))
}

/// Where git still looks for a worktree that was moved to `top` by hand.
pub fn moved_from(top: &Path) -> Option<PathBuf> {
    registered_path(&git_dir(top)?).filter(|registered| !registered.exists())
}

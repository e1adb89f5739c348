//! Telling a linked worktree from git's own files, which a listing can afford and a git process for each it cannot.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::api::ls::Worktree;
use crate::host::context::Context;
use crate::host::files;
use crate::host::memo::Memo;

/// Looks at directories, reading each repository's config once.
#[derive(Default)]
pub struct Worktrees {
    main_checkouts: HashMap<OsString, Option<PathBuf>>,
}

impl Worktrees {
    /// The repository and branch of a linked worktree. Submodules, detached heads and the worktrees of
    /// bare repositories have none.
    pub fn at(&mut self, context: &Context, place: &Path) -> Option<Worktree> {
        let (git_dir, repo) = self.link(place)?;
        let head = String::from_utf8(line(&files::join(&git_dir, &["HEAD"]))?).ok()?;
        let branch = match head.strip_prefix("ref: refs/heads/")? {
            // A repository that keeps its refs in a reftable leaves this in HEAD.
            ".invalid" => {
                super::run(context, place, &["symbolic-ref", "--short", "HEAD"]).ok()?.trim_end().to_owned()
            }
            branch => branch.to_owned(),
        };
        Some(Worktree { repo, branch })
    }

    /// A linked worktree's own git directory, and its main checkout.
    pub fn link(&mut self, place: &Path) -> Option<(PathBuf, PathBuf)> {
        let git_dir = linked_git_dir(place)?;
        let common = git_dir.parent().filter(|parent| parent.ends_with("worktrees"))?.parent()?;
        let main = self.main_checkouts.entry(common.into()).or_insert_with(|| main_checkout(common));
        Some((git_dir.clone(), main.clone()?))
    }
}

/// Where a checkout's `.git` leads, if that is a file.
fn linked_git_dir(place: &Path) -> Option<PathBuf> {
    Some(place.join(OsStr::from_bytes(line(&files::join(place, &[".git"]))?.strip_prefix(b"gitdir: ")?)))
}

/// What one of git's one-line files holds.
fn line(file: &Path) -> Option<Vec<u8>> {
    static LINES: Memo<Vec<u8>> = Memo::new();
    LINES.get(file, |file| Some(files::read_start(file, &mut [0; 4096])?.trim_ascii_end().to_vec()))
}

pub fn worktree(context: &Context, place: &Path) -> Option<Worktree> {
    Worktrees::default().at(context, place)
}

/// The main checkout, if that names the directory as its worktree too. Any download can hold a `.git`
/// file that claims to be one.
pub fn confirmed_main(place: &Path) -> Option<PathBuf> {
    let (git_dir, main) = Worktrees::default().link(place)?;
    let named = registered_path(&git_dir)?;
    // A git directory that came with the download could name any checkout as its main one.
    let own = linked_git_dir(&main).unwrap_or(main.join(".git")).canonicalize().ok()?;
    (named == place && git_dir.canonicalize().ok()?.starts_with(own)).then_some(main)
}

/// Where a worktree's git directory says that its files are.
fn registered_path(git_dir: &Path) -> Option<PathBuf> {
    let back = line(&git_dir.join("gitdir"))?;
    Some(files::canonical_or_same(git_dir.join(OsStr::from_bytes(&back)).parent()?))
}

/// Where git still looks for a worktree that was moved to `top` by hand.
pub fn moved_from(top: &Path) -> Option<PathBuf> {
    registered_path(&linked_git_dir(top)?).filter(|registered| !registered.exists())
}

fn main_checkout(common: &Path) -> Option<PathBuf> {
    let config = std::fs::read(common.join("config")).ok()?;
    let config = String::from_utf8_lossy(&config);
    let core = |key: &str| {
        let section = config.split("[core]").nth(1)?.split("\n[").next()?;
        let mut pairs = section.lines().filter_map(|line| line.split_once('='));
        pairs.find(|(name, _)| name.trim() == key).map(|(_, value)| value.trim().trim_matches('"'))
    };
    let main = match core("worktree") {
        _ if core("bare") == Some("true") => return None,
        // A submodule's git directory lies inside its parent's, and says where its checkout is.
        Some(checkout) => common.join(checkout),
        None => common.parent().filter(|_| common.ends_with(".git"))?.to_owned(),
    };
    main.canonicalize().ok().filter(|main| main.to_str().is_some())
}

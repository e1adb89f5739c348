//! Looking for anything in a worktree's files that exists nowhere else.

use std::cell::LazyCell;
use std::collections::{BTreeSet, HashSet};
use std::fs::{self, DirEntry};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::Context as _;

use super::copies::Originals;
use super::{Leavings, Purpose, installed};
use crate::api::Result;
use crate::host::context::Context;
use crate::host::files;
use crate::host::git::{Repository, Worktree, as_path, fields};
use crate::rules::gc::worktree::Obstacle;
use crate::rules::gc::{disposable, index};
use crate::worktree::hidden;
use crate::worktree::walk::{self, Step, read_small};

/// How many entries of a build directory a dry run looks at for nested repositories.
const QUICK_ENTRIES: usize = 32;

/// `git status`, with every setting undone that lets it overlook a change.
const STATUS: &[&str] = &[
    "-c",
    "core.fsmonitor=",
    "-c",
    "core.untrackedCache=false",
    "-c",
    "core.trustctime=true",
    "-c",
    "core.checkStat=default",
    "status",
    "--porcelain",
    "-z",
    "--no-renames",
    "--untracked-files=normal",
    "--ignore-submodules=none",
];

/// One line of `git status`.
pub struct Change {
    /// What it says of the index and of the file, such as `M ` or `??`.
    pub state: [u8; 2],
    pub path: PathBuf,
}

impl Change {
    pub fn obstacle(&self) -> Obstacle {
        let path = self.path.clone();
        if self.state == *b"??" { Obstacle::Untracked(path) } else { Obstacle::Uncommitted(path) }
    }
}

pub fn status(context: &Context, worktree: &Worktree, options: &[&str]) -> Result<Vec<Change>> {
    let printed = worktree.ask(context, STATUS)?.args(options).output()?.succeeded()?.stdout;
    let change =
        |entry: &[u8]| Some(Change { state: *entry.first_chunk()?, path: as_path(entry.get(3..)?).into() });
    Ok(fields(&printed).filter_map(change).collect())
}

/// For a worktree whose directory is gone: its index may be all that holds a staged file.
pub fn has_staged(context: &Context, repository: &Repository, worktree: &Worktree) -> Result<bool> {
    let arguments = ["diff-index", "--cached", "--name-only", "--diff-filter=d", "HEAD", "--"];
    Ok(!repository.ask_for(context, worktree, &arguments)?.text()?.is_empty())
}

/// The first thing that would be lost. For a discard, what can be saved is put down in `leavings` instead.
pub fn only_here(
    context: &Context,
    repository: &Repository,
    worktree: &Worktree,
    id_bytes: usize,
    purpose: Purpose,
    leavings: &mut Leavings,
) -> Result<Option<Obstacle>> {
    let mut ignored = HashSet::new();
    for change in status(context, worktree, &["--ignored"])? {
        match &change.state {
            b"!!" => drop(ignored.insert(worktree.path.join(change.path))),
            _ if purpose != Purpose::Discard => return Ok(Some(change.obstacle())),
            [b'U', _] | [_, b'U'] | b"AA" | b"DD" => return Ok(Some(Obstacle::Conflicted(change.path))),
            [b'D', _] | [_, b'D'] => {}
            _ => drop(leavings.saved.insert(change.path)),
        }
    }
    if let Some(obstacle) = unseen_by_git(context, repository, worktree, &ignored, purpose, leavings)? {
        return Ok(Some(obstacle));
    }
    let is_plain =
        || fs::read(worktree.git_dir.join("index")).is_ok_and(|bytes| index::is_plain(&bytes, id_bytes));
    let names_filter = |file: PathBuf| {
        let text = files::read_lines(&file).unwrap_or_default();
        text.split_whitespace().any(|word| word.starts_with("filter=") && word != "filter=lfs")
    };
    let attributes = [worktree.path.join(".gitattributes"), repository.common.join("info/attributes")];
    if purpose == Purpose::DryRun && is_plain() && !attributes.into_iter().any(names_filter) {
        return Ok(None);
    }
    for edit in hidden::edits(context, worktree)? {
        if purpose != Purpose::Discard || edit.is_submodule {
            return Ok(Some(Obstacle::HiddenEdit(edit.path)));
        }
        leavings.saved.insert(edit.path.clone());
        leavings.flags.extend(edit.flag.map(|flag| (flag, edit.path)));
    }
    Ok(None)
}

/// Ignored files, and repositories: `git status` passes over anything named `.git`, even in a tracked directory.
fn unseen_by_git(
    context: &Context,
    repository: &Repository,
    worktree: &Worktree,
    ignored: &HashSet<PathBuf>,
    purpose: Purpose,
    leavings: &mut Leavings,
) -> Result<Option<Obstacle>> {
    let (top, saves) = (&worktree.path, purpose == Purpose::Discard);
    let relative = |path: &Path| path.strip_prefix(top).unwrap_or(path).to_owned();
    // git wrote this file as it writes all, so it shows the mode that a checkout gives.
    let usual = top.join(".git").metadata().with_context(|| format!("cannot read {}", top.display()))?;
    let device = top.metadata().with_context(|| format!("cannot read {}", top.display()))?.dev();
    let foreign = |entry: &DirEntry| -> io::Result<Option<Obstacle>> {
        if entry.file_name() == ".git" {
            // uv leaves an empty file of that name in its caches.
            let is_real = entry.metadata().map(|metadata| metadata.is_dir() || metadata.len() > 0)?;
            let holder = relative(entry.path().parent().unwrap_or(top));
            return Ok((is_real && holder != Path::new("")).then_some(Obstacle::Repository(holder)));
        }
        let is_mounted = purpose != Purpose::DryRun
            && entry.file_type()?.is_dir()
            && (entry.metadata()?.dev() != device || is_mount_point(&entry.path()));
        Ok(is_mounted.then(|| Obstacle::Mounted(relative(&entry.path()))))
    };
    let originals = LazyCell::new(|| Originals::of(context, repository, worktree));

    let (mut built, mut empty) = (Vec::new(), BTreeSet::new());
    let found = walk::find(top, |entry| {
        if let Some(obstacle) = foreign(entry)? {
            return Ok(Step::Found(obstacle));
        }
        let (path, is_directory) = (entry.path(), entry.file_type()?.is_dir());
        if saves {
            // git knows neither empty directories nor any mode but two.
            empty.remove(path.parent().unwrap_or(top));
            empty.extend(is_directory.then(|| path.clone()));
            if !entry.file_type()?.is_symlink() && !is_usual_mode(entry.metadata()?.mode(), usual.mode()) {
                leavings.saved.insert(relative(&path));
            }
        }
        if ignored.is_empty() || !path.ancestors().any(|above| ignored.contains(above)) {
            return Ok(Step::Enter);
        }
        if is_directory {
            let Some(kind) = disposable::kind(&path, |file| read_small(&path.join(file))) else {
                return Ok(Step::Enter);
            };
            empty.remove(&path);
            leavings.saved.remove(&relative(&path));
            built.push((path, kind));
        } else if saves {
            leavings.saved.insert(relative(&path));
        } else if !disposable::is_litter(&entry.file_name().to_string_lossy())
            && !originals.cover(&path, &relative(&path))?
        {
            let original = originals.named(&relative(&path));
            return Ok(Step::Found(Obstacle::Ignored { file: relative(&path), original }));
        }
        Ok(Step::Skip)
    })?;
    if found.is_some() {
        return Ok(found);
    }
    leavings.saved.extend(empty.iter().map(|directory| relative(directory)));

    // Build output is made again, but not a clone inside it, nor what someone has done to a dependency.
    for (directory, kind) in built {
        let mut seen = 0;
        let found = walk::find(&directory, |entry| {
            seen += 1;
            Ok(match foreign(entry)? {
                None if purpose != Purpose::DryRun || seen < QUICK_ENTRIES => Step::Enter,
                found => Step::Found(found),
            })
        })?;
        if let Some(obstacle) = found.flatten() {
            return Ok(Some(obstacle));
        }
        let suspects = installed::not_by_the_installer(top, &directory, kind)?;
        let own = suspects.into_iter().find(|file| !originals.cover(file, &relative(file)).unwrap_or(false));
        match own {
            None => leavings.built.push(relative(&directory)),
            Some(_) if saves => drop(leavings.saved.insert(relative(&directory))),
            Some(file) => {
                return Ok(Some(Obstacle::NotInstalled {
                    file: relative(&file),
                    directory: relative(&directory),
                }));
            }
        }
    }
    leavings.built.sort();
    Ok(None)
}

/// Whether a checkout gives this mode, to a plain file or to a program or directory.
fn is_usual_mode(mode: u32, plain: u32) -> bool {
    let (mode, plain) = (mode & 0o777, plain & 0o777);
    mode == plain || mode == plain | (plain & 0o444) >> 2
}

/// A bind mount may have the device of the directory around it.
#[cfg(target_os = "linux")]
fn is_mount_point(path: &Path) -> bool {
    use rustix::fs::{AtFlags, CWD, StatxAttributes, StatxFlags, statx};
    statx(CWD, path, AtFlags::SYMLINK_NOFOLLOW, StatxFlags::empty())
        .is_ok_and(|found| found.stx_attributes.contains(StatxAttributes::MOUNT_ROOT))
}

#[cfg(not(target_os = "linux"))]
fn is_mount_point(_: &Path) -> bool {
    false
}

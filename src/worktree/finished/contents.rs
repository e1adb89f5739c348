//! Looking for anything in a worktree's files that exists nowhere else.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::Context as _;

use super::walk::{self, Step};
use super::{Depth, Repository, Worktree, read_small};
use crate::api::Result;
use crate::host::context::Context;
use crate::host::files;
use crate::host::git::WORKTREES;
use crate::rules::gc::worktree::Obstacle;
use crate::rules::gc::{disposable, index};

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
    "--ignored",
    "--ignore-submodules=none",
];

fn fields(printed: &[u8]) -> impl Iterator<Item = &[u8]> {
    printed.split(|byte| *byte == 0).filter(|field| !field.is_empty())
}

fn as_path(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

pub fn only_here(
    context: &Context,
    repository: &Repository,
    worktree: &Worktree,
    id_bytes: usize,
    depth: Depth,
) -> Result<Option<Obstacle>> {
    let status = worktree.git(context, STATUS)?.output()?.succeeded()?.stdout;
    let mut ignored = HashSet::new();
    for (state, path) in fields(&status).filter_map(|entry| entry.split_at_checked(3)) {
        match state {
            b"!! " => ignored.insert(worktree.path.join(as_path(path))),
            b"?? " => return Ok(Some(Obstacle::Untracked(as_path(path).into()))),
            _ => return Ok(Some(Obstacle::Uncommitted(as_path(path).into()))),
        };
    }
    if let Some(obstacle) = unseen_by_git(repository, worktree, &ignored, depth)? {
        return Ok(Some(obstacle));
    }
    let is_plain =
        || fs::read(worktree.git_dir.join("index")).is_ok_and(|bytes| index::is_plain(&bytes, id_bytes));
    let names_filter = |file: PathBuf| {
        let text = files::read_lines(&file).unwrap_or_default();
        text.split_whitespace().any(|word| word.starts_with("filter=") && word != "filter=lfs")
    };
    let attributes = [worktree.path.join(".gitattributes"), repository.common.join("info/attributes")];
    if depth == Depth::Quick && is_plain() && !attributes.into_iter().any(names_filter) {
        return Ok(None);
    }
    hidden_edit(context, worktree)
}

/// For a worktree whose directory is gone: its index may be all that holds a staged file.
pub fn has_staged(context: &Context, repository: &Repository, worktree: &Worktree) -> Result<bool> {
    let arguments = ["diff-index", "--cached", "--name-only", "--diff-filter=d", "HEAD", "--"];
    Ok(!repository.git_for(context, worktree, &arguments)?.text()?.is_empty())
}

/// Ignored files, and repositories: `git status` passes over anything named `.git`, even in a tracked directory.
fn unseen_by_git(
    repository: &Repository,
    worktree: &Worktree,
    ignored: &HashSet<PathBuf>,
    depth: Depth,
) -> Result<Option<Obstacle>> {
    let top = &worktree.path;
    let relative = |path: &Path| path.strip_prefix(top).unwrap_or(path).to_owned();
    let device = top.metadata().with_context(|| format!("cannot read {}", top.display()))?.dev();
    let foreign = |entry: &fs::DirEntry| -> io::Result<Option<Obstacle>> {
        if entry.file_name() == ".git" {
            // uv leaves an empty file of that name in its caches.
            let is_real = entry.metadata().map(|metadata| metadata.is_dir() || metadata.len() > 0)?;
            let holder = relative(entry.path().parent().unwrap_or(top));
            return Ok((is_real && holder != Path::new("")).then_some(Obstacle::Repository(holder)));
        }
        let is_mounted = depth == Depth::Thorough
            && entry.file_type()?.is_dir()
            && (entry.metadata()?.dev() != device || is_mount_point(&entry.path()));
        Ok(is_mounted.then(|| Obstacle::Mounted(relative(&entry.path()))))
    };

    let mut built = Vec::new();
    let found = walk::find(top, |entry| {
        if let Some(obstacle) = foreign(entry)? {
            return Ok(Step::Found(obstacle));
        }
        let path = entry.path();
        if ignored.is_empty() || !path.ancestors().any(|above| ignored.contains(above)) {
            return Ok(Step::Enter);
        }
        let name = entry.file_name().to_string_lossy().into_owned();
        if !entry.file_type()?.is_dir() {
            let is_safe = disposable::is_litter(&name) || has_copy(repository, &path, &relative(&path))?;
            return Ok(if is_safe { Step::Skip } else { Step::Found(Obstacle::Ignored(relative(&path))) });
        }
        if disposable::is_build_directory(&name, |file| read_small(&path.join(file))) {
            built.push(path);
            return Ok(Step::Skip);
        }
        Ok(Step::Enter)
    })?;
    if found.is_some() {
        return Ok(found);
    }
    // Build output is made again, but not a clone inside it, such as a dependency that someone is patching.
    for directory in built {
        let mut seen = 0;
        let found = walk::find(&directory, |entry| {
            seen += 1;
            Ok(match foreign(entry)? {
                None if depth == Depth::Thorough || seen < QUICK_ENTRIES => Step::Enter,
                found => Step::Found(found),
            })
        })?;
        if let Some(obstacle) = found.flatten() {
            return Ok(Some(obstacle));
        }
    }
    Ok(None)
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

/// Whether the main checkout has the same at the same path.
fn has_copy(repository: &Repository, file: &Path, relative: &Path) -> io::Result<bool> {
    let (copy, metadata) = (repository.top.join(relative), file.symlink_metadata()?);
    if metadata.is_symlink() && copy.read_link().ok() == Some(file.read_link()?) {
        return Ok(true);
    }
    // The main checkout may only have a link to this very file, or to another worktree's.
    let worktrees = files::canonical_or_same(&repository.top.join(WORKTREES));
    let Some(copy) = copy.canonicalize().ok().filter(|copy| !copy.starts_with(worktrees)) else {
        return Ok(false);
    };
    if metadata.is_symlink() {
        return Ok(file.canonicalize().is_ok_and(|target| target == copy));
    }
    let other = copy.metadata()?;
    if !metadata.is_file() || !other.is_file() || other.len() != metadata.len() {
        return Ok(false);
    }
    let (mut ours, mut theirs) = (BufReader::new(File::open(file)?), BufReader::new(File::open(copy)?));
    loop {
        let (a, b) = (ours.fill_buf()?, theirs.fill_buf()?);
        let length = a.len().min(b.len());
        if length == 0 || a[..length] != b[..length] {
            return Ok(a.is_empty() && b.is_empty());
        }
        ours.consume(length);
        theirs.consume(length);
    }
}

/// Edits that `git status` does not show: to a skip-worktree or assume-unchanged file, in the directory
/// of a submodule that is not checked out, or stripped by a clean filter, as a notebook's output is.
fn hidden_edit(context: &Context, worktree: &Worktree) -> Result<Option<Obstacle>> {
    let git = |arguments: &[&str], input: Vec<u8>| -> Result<Vec<u8>> {
        Ok(worktree.git(context, arguments)?.input(input).output()?.succeeded()?.stdout)
    };
    let edited = |path: &[u8]| Ok(Some(Obstacle::HiddenEdit(as_path(path).into())));
    let listing = git(&["ls-files", "-z", "-v", "--stage"], Vec::new())?;
    let (mut names, mut flagged) = (Vec::new(), Vec::new());
    for entry in fields(&listing) {
        let (head, name) = entry.split_at(memchr::memchr(b'\t', entry).map_or(0, |tab| tab + 1));
        let [tag, mode, id, _] = std::str::from_utf8(head).unwrap_or("").split(' ').collect::<Vec<_>>()[..]
        else {
            return edited(name);
        };
        names.extend([name, b"\0"].concat());
        let file = worktree.path.join(as_path(name));
        let is_suspect = tag != "H" || mode == "160000";
        let Some(metadata) = is_suspect.then(|| file.symlink_metadata().ok()).flatten() else { continue };
        let is_untouched = match mode {
            "160000" => metadata.is_dir() && files::entries(&file).next().is_none(),
            "120000" => {
                file.read_link().ok().as_deref()
                    == Some(as_path(&git(&["cat-file", "blob", id], Vec::new())?))
            }
            _ => {
                flagged.push((name, id));
                metadata.is_file() && !name.contains(&b'\n')
            }
        };
        if !is_untouched {
            return edited(name);
        }
    }
    if !flagged.is_empty() {
        let paths = flagged.iter().flat_map(|(name, _)| [b"./", *name, b"\n"].concat()).collect();
        let hashes = git(&["hash-object", "--stdin-paths"], paths)?;
        let mut hashes = hashes.split(|byte| *byte == b'\n');
        if let Some((name, _)) = flagged.iter().find(|(_, id)| hashes.next() != Some(id.as_bytes())) {
            return edited(name);
        }
    }
    let attributes = git(&["check-attr", "-z", "--stdin", "filter"], names)?;
    for triple in attributes.split(|byte| *byte == 0).collect::<Vec<_>>().chunks_exact(3) {
        let (name, file) = (triple[0], worktree.path.join(as_path(triple[0])));
        // Git LFS keeps the whole file in the main checkout's git directory.
        let is_whole = matches!(triple[2], b"unspecified" | b"unset" | b"lfs");
        if !is_whole && file.symlink_metadata().is_ok_and(|metadata| metadata.is_file()) {
            let checkout = worktree.git(context, &["cat-file", "--filters"])?;
            let checkout = checkout.args([as_path(&[b":0:", name].concat())]).output()?.succeeded()?.stdout;
            if fs::read(file).ok() != Some(checkout) {
                return edited(name);
            }
        }
    }
    Ok(None)
}

//! Copying the ignored files that `.worktreeinclude` names, such as `.env`, into a new worktree.

use std::collections::BTreeMap;
use std::fs;
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::Path;

use anyhow::Context as _;

use crate::api::Result;
use crate::host::context::Context;
use crate::host::files;
use crate::host::git::{self, Repository, WORKTREES, Worktree};
use crate::worktree::walk::{self, Time};

const INCLUDE: &str = ".worktreeinclude";

/// Where Claude Code keeps a user's answers, such as those about `.mcp.json`. It shares a main checkout's
/// with the worktrees by itself, but not among the checkouts of a bare repository.
const ANSWERS: &str = ".claude/settings.local.json";

/// Returns each copy with the time of its last change.
pub fn copy(
    context: &Context,
    repository: &Repository,
    source: &Path,
    worktree: &Worktree,
) -> Result<BTreeMap<String, Time>> {
    let mut named = Vec::new();
    if source.join(INCLUDE).is_file() {
        let outside_worktrees = format!(":(exclude){WORKTREES}");
        let list =
            ["ls-files", "-z", "--others", "--ignored", "--exclude-from", INCLUDE, "--", &outside_worktrees];
        named = git::slow(context, source, &list)?.output()?.succeeded()?.stdout;
    }
    if repository.is_bare && source.join(ANSWERS).is_file() {
        named.extend(git::zero_ended([ANSWERS]));
    }
    if named.is_empty() {
        return Ok(BTreeMap::new());
    }
    let ignored =
        git::slow(context, source, &["check-ignore", "-z", "--stdin"])?.input(named).output()?.stdout;
    let mut names: Vec<_> =
        git::fields(&ignored).filter(|name| !name.ends_with(b"/")).map(git::as_path).collect();
    // Whether a link can stay as it is depends on what else has been copied.
    names.sort_by_cached_key(|name| source.join(name).is_symlink());
    let mut copied = BTreeMap::new();
    for name in names {
        let made =
            copy_one(source, worktree, name).with_context(|| format!("cannot copy {}", name.display()));
        let time = context.or_warn(made.map_err(Into::into)).flatten();
        copied.extend(name.to_str().map(str::to_owned).zip(time));
    }
    Ok(copied)
}

fn copy_one(source: &Path, worktree: &Worktree, name: &Path) -> io::Result<Option<Time>> {
    let (from, to) = (source.join(name), worktree.path.join(name));
    // The branch may track that name, or hold a symlink on the way that leads out of the worktree.
    if to.symlink_metadata().is_ok() || !files::canonical_or_same(&to).starts_with(&worktree.path) {
        return Ok(None);
    }
    let mut missing: Vec<_> =
        name.ancestors().skip(1).take_while(|above| !worktree.path.join(above).exists()).collect();
    while let Some(directory) = missing.pop() {
        let mode = source.join(directory).metadata()?.mode() | 0o700;
        fs::DirBuilder::new().mode(mode).create(worktree.path.join(directory))?;
    }
    match from.read_link() {
        Ok(target) => {
            // A relative link that leads out of the checkout, or to something that is not copied, would break.
            let led_to = |link: &Path| files::canonical_or_same(&link.with_file_name(&target));
            let (old, new) = (led_to(&from), led_to(&to));
            let holds = target.is_absolute()
                || !old.exists()
                || new == old
                || (new.exists() && new.starts_with(&worktree.path));
            std::os::unix::fs::symlink(if holds { &target } else { &old }, &to)?;
        }
        Err(_) => walk::copy_file(&from, &to)?,
    }
    Ok(Some(walk::changed(&to.symlink_metadata()?)))
}

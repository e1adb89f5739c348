//! Ten ports for each worktree, which no other has, in whatever repository.
//!
//! A worktree's git directory holds the number, so it is free again however that worktree goes. ccs's own
//! directory has a link for each number, which says where to look.

use std::fs;
use std::path::Path;

use anyhow::Context as _;

use crate::api::{Code, Result};
use crate::host::context::Context;
use crate::host::files;
use crate::host::git::{Repository, Worktree};
use crate::host::lock::Lock;
use crate::rules::settings::Key;

const FILE: &str = "ccs-port";
const EACH: u64 = 10;

pub fn noted(git_dir: &Path) -> Option<u64> {
    files::read_lines(&git_dir.join(FILE)).ok()?.trim().parse().ok()
}

/// The first port of the worktree that a directory lies in, if that has been given any.
pub fn of(context: &Context, place: &Path) -> Option<u64> {
    let worktree = Repository::around(place)?.1.filter(|worktree| noted(&worktree.git_dir).is_some())?;
    context.or_warn(ensure(context, &worktree))
}

/// A worktree's first port. One whose repository was moved or copied keeps its number only if that is still free.
pub fn ensure(context: &Context, Worktree { git_dir, .. }: &Worktree) -> Result<u64> {
    let links = context.state_dir().join("ports");
    let link = |port: u64| links.join(port.to_string());
    let holder = |port: u64| link(port).read_link().ok().filter(|holder| noted(holder) == Some(port));
    let own = || noted(git_dir).filter(|port| holder(*port).as_ref() == Some(git_dir));
    if let Some(port) = own() {
        return Ok(port);
    }
    let _lock = Lock::named(context, "ports")?;
    let first = context.settings.number(Key::FirstPort).max(1);
    let candidates = noted(git_dir).into_iter().chain((first..=65536 - EACH).step_by(EACH as usize));
    // A change of the first port must not make two ranges overlap.
    let given = files::entries(&links).filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    let taken: Vec<u64> =
        given.filter(|port| holder(*port).is_some_and(|holder| holder != *git_dir)).collect();
    let port = { candidates }
        .find(|port| taken.iter().all(|other| other.abs_diff(*port) >= EACH))
        .ok_or_else(|| {
            Code::InvalidSetting
                .error(format!("no {EACH} ports from {first} up are left for a worktree"))
                .hint(format!("lower {}", Key::FirstPort.name()))
        })?;
    files::make_private_dir(&links)?;
    let _ = fs::remove_file(link(port));
    std::os::unix::fs::symlink(git_dir, link(port))
        .with_context(|| format!("cannot write in {}", links.display()))?;
    files::replace(&git_dir.join(FILE), &format!("{port}\n")).map(|()| port)
}

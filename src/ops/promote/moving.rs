//! Moving a directory, and what knows it by its path.

use std::fs;
use std::path::Path;

use anyhow::Context as _;
use rustix::fs::{CWD, RenameFlags, renameat_with};

use crate::api::Result;
use crate::host::claude::transcript;
use crate::host::context::Context;
use crate::host::{failpoint, files};

pub fn move_directory(from: &Path, to: &Path) -> Result<()> {
    let moved = || {
        fs::create_dir_all(to.parent().unwrap_or(to))?;
        rename_without_replacing(from, to)
    };
    Ok(moved().with_context(|| format!("cannot move {} to {}", from.display(), to.display()))?)
}

fn rename_without_replacing(from: &Path, to: &Path) -> std::io::Result<()> {
    match renameat_with(CWD, from, CWD, to, RenameFlags::NOREPLACE) {
        // Some file systems, NFS among them, do not know the flag.
        Err(rustix::io::Errno::INVAL | rustix::io::Errno::NOTSUP) if to.symlink_metadata().is_err() => {
            fs::rename(from, to)
        }
        renamed => Ok(renamed?),
    }
}

/// Claude Code would go on writing in the old folder, where neither it nor `restore` looks for the new
/// place's conversations. Earlier conversations and the project's memory go along.
pub fn move_transcripts(context: &Context, from: &Path, to: &Path) {
    fn merge(context: &Context, old: &Path, new: &Path) {
        for entry in files::entries(old).collect::<Vec<_>>() {
            let (source, target) = (entry.path(), new.join(entry.file_name()));
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) && target.is_dir() {
                merge(context, &source, &target);
            } else if let Err(error) =
                fs::create_dir_all(new).and_then(|()| rename_without_replacing(&source, &target))
            {
                context.warn(format!("{} stays where it is: {error}", source.display()));
            }
            failpoint::reach("promote-transcript");
        }
        let _ = fs::remove_dir(old);
    }
    for account in crate::host::claude::account::known(context) {
        let (old, new) = (transcript::folder(&account, from), transcript::folder(&account, to));
        if old != new {
            merge(context, &old, &new);
        }
    }
}

/// A repository and its worktrees name each other by absolute paths. Only links to the old place are
/// changed: `git worktree repair` would make a copied repository take over the worktrees of its original.
pub fn repair_worktrees(context: &Context, from: &Path, to: &Path) {
    // Returns where the link leads afterwards.
    let relink = |file: &Path, prefix: &str| {
        let text = files::read_text(file).ok()??;
        let target = Path::new(text.strip_prefix(prefix)?.trim_end_matches(['\n', '\r']));
        let Ok(moved) = target.strip_prefix(from).map(|rest| to.join(rest)) else {
            return Some(target.to_owned()).filter(|target| target.is_absolute());
        };
        context.or_warn(files::replace(file, &format!("{prefix}{}\n", moved.display())));
        Some(moved)
    };
    for top in std::iter::once(to.to_owned()).chain(files::entries(to).map(|entry| entry.path())) {
        let dot_git = top.join(".git");
        let own = relink(&dot_git, "gitdir: ");
        for git_dir in files::entries(&dot_git.join("worktrees")).map(|entry| entry.path()).chain(own) {
            relink(&git_dir.join("gitdir"), "").and_then(|worktree| relink(&worktree, "gitdir: "));
        }
    }
}

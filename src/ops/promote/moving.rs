//! Moving a directory, and what knows it by its path.

use std::fs;
use std::path::Path;

use anyhow::Context as _;
use rustix::fs::{CWD, RenameFlags, renameat_with};

use crate::api::Result;
use crate::host::claude::transcript;
use crate::host::context::Context;
use crate::host::git::{self, WORKTREES};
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
    let (old, new) = (transcript::folder(context, from), transcript::folder(context, to));
    if old != new {
        merge(context, &old, &new);
    }
}

/// A repository and its worktrees name each other by absolute paths.
pub fn repair_worktrees(context: &Context, to: &Path) {
    if to.join(".git").is_file() || to.join(".git/worktrees").is_dir() {
        let inside = files::entries(&to.join(WORKTREES)).map(|entry| entry.path());
        context.or_warn(
            git::command(context, to, &["worktree", "repair"]).and_then(|run| run.args(inside).text()),
        );
    }
}

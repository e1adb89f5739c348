//! git, run so that it can neither prompt nor be pointed at another repository.

pub mod linked;

use std::path::{Path, PathBuf};

use super::context::Context;
use super::run::Run;
use crate::api::Result;
use crate::rules::settings::Key;

/// The directory of a repository in which ccs makes its worktrees.
pub const WORKTREES: &str = ".worktrees";

pub fn command(context: &Context, directory: &Path, arguments: &[&str]) -> Result<Run> {
    let verb = arguments.iter().find(|word| !word.starts_with('-') && !word.contains('=')).unwrap_or(&"");
    let run = Run::new(context, &context.program(Key::GitBin)?, format!("git {verb}"));
    // Without optional locks, a look never makes the user's own git command fail on index.lock.
    Ok(run
        .directory(directory)
        .env("GIT_TERMINAL_PROMPT", "0")
        .env("GIT_OPTIONAL_LOCKS", "0")
        .args(arguments))
}

/// What git printed, if it succeeded.
pub fn run(context: &Context, directory: &Path, arguments: &[&str]) -> Result<String> {
    command(context, directory, arguments)?.text()
}

/// A path that `git rev-parse` gives for one flag, such as `--git-common-dir`.
pub fn path(context: &Context, directory: &Path, flag: &str) -> Result<PathBuf> {
    let printed = run(context, directory, &["rev-parse", flag])?;
    Ok(super::files::canonical_or_same(&directory.join(printed.strip_suffix('\n').unwrap_or(&printed))))
}

/// The nearest directory, from this one upward, that has a `.git`.
pub fn top(directory: &Path) -> Option<&Path> {
    directory.ancestors().find(|directory| directory.join(".git").exists())
}

/// Whether `git status` shows anything, whatever the user's config hides. False outside a repository.
pub fn has_changes(context: &Context, directory: &Path) -> Result<bool> {
    if top(directory).is_none() || context.program(Key::GitBin).is_err() {
        return Ok(false);
    }
    let arguments = ["status", "--porcelain", "--untracked-files=normal", "--ignore-submodules=none"];
    Ok(!run(context, directory, &arguments)?.is_empty())
}

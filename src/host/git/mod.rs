//! git, run so that it can neither prompt nor be pointed at another repository.

pub mod linked;
pub mod numstat;
mod repository;

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::Context as _;

use super::clock;
use super::context::Context;
use super::process::Process;
use super::run::{self, Run};
use crate::api::{Code, Result};
use crate::rules::settings::Key;
pub use repository::{Repository, Worktree};

/// The directory of a repository in which ccs makes its worktrees.
pub const WORKTREES: &str = ".worktrees";

/// How the name of a worktree's directory begins while it is being deleted.
pub const REMOVING: &str = ".ccs-removing-";

/// Whether a path lies in such a directory.
pub fn is_being_removed(path: &Path) -> bool {
    path.iter().any(|name| name.as_bytes().starts_with(REMOVING.as_bytes()))
}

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

/// For work that grows with the repository.
pub fn slow(context: &Context, directory: &Path, arguments: &[&str]) -> Result<Run> {
    Ok(command(context, directory, arguments)?.limit(run::slow_limit(context)))
}

/// Runs parallel work whose threads mostly wait for git. In the shared pool, a git that hangs would hold up
/// other requests.
pub fn side_by_side<T: Send>(work: impl FnOnce() -> T + Send) -> Result<T> {
    let threads = 2 * std::thread::available_parallelism().map_or(1, usize::from).min(8);
    let pool =
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().context("cannot start threads")?;
    Ok(pool.install(work))
}

/// Input for git's `--stdin`.
pub fn lines<S: AsRef<str>>(lines: impl IntoIterator<Item = S>) -> String {
    lines.into_iter().flat_map(|line| [line.as_ref().to_owned(), "\n".into()]).collect()
}

/// Input for git's `-z --stdin`.
pub fn zero_ended<P: AsRef<Path>>(paths: impl IntoIterator<Item = P>) -> Vec<u8> {
    paths.into_iter().flat_map(|path| [path.as_ref().as_os_str().as_bytes(), b"\0"].concat()).collect()
}

/// What git printed with `-z`.
pub fn fields(printed: &[u8]) -> impl Iterator<Item = &[u8]> {
    printed.split(|byte| *byte == 0).filter(|field| !field.is_empty())
}

pub fn as_path(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

pub fn is_object_id(text: &str) -> bool {
    text.len() >= 40
        && text.bytes().all(|byte| byte.is_ascii_hexdigit())
        && text.bytes().any(|byte| byte != b'0')
}

/// Waits until no git is changing a checkout. One that a killed server started goes on by itself.
pub fn outwait(context: &Context, checkout: &Path) -> Result<()> {
    let is_at_work = |process: &Process| {
        let words = process.arguments();
        let has = |wanted: &[&str]| words.iter().any(|word| wanted.contains(&word.as_str()));
        has(&["worktree", "reset", "read-tree", "merge", "commit"])
            && (has(&[&checkout.to_string_lossy()]) || process.cwd().as_deref() == Some(checkout))
    };
    let at_work = || Process::all().into_iter().filter(|process| process.name == "git").find(is_at_work);
    while let Some(git) = at_work() {
        context.progress(format!("waiting for git to finish in {}", checkout.display()));
        if !clock::until(run::slow_limit(context), || !git.is_running()) {
            let message = format!("git (pid {}) is still at work in {}", git.pid, checkout.display());
            return Err(Code::StillRunning.error(message).hint("try again when it is done"));
        }
    }
    Ok(())
}

/// The path that a repository is named after, which for a bare `shop.git` is `shop`.
pub fn name_of(top: &Path) -> PathBuf {
    let has_suffix = top.extension().is_some_and(|suffix| suffix == "git") && !top.join(".git").exists();
    if has_suffix { top.with_extension("") } else { top.to_owned() }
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

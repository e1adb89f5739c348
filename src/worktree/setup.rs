//! Whether a worktree has yet to be set up, and tearing it down.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::ports;
use super::scripts::{self, SETUP, TEARDOWN};
use crate::api::{Code, Result, SessionId};
use crate::host::context::Context;
use crate::host::git::{Repository, Worktree, linked};
use crate::host::process::Process;
use crate::host::run::Run;
use crate::host::{clock, files};
use crate::rules::environment::{PORT, REPO};
use crate::rules::settings::Key;
use crate::rules::text::{cut, last_lines};

const FILE: &str = "ccs-setup";

/// A note in a worktree's git directory, which the pane removes once `.ccs/setup` has succeeded.
pub struct Due {
    pub file: PathBuf,
    /// The conversation whose pane ran the script last.
    pub id: SessionId,
}

impl Due {
    pub fn at(place: &Path) -> Option<Self> {
        let file = linked::git_dir(place)?.join(FILE);
        Some(Self { id: SessionId::new(files::read_text(&file).ok()??), file })
    }

    /// The caller holds the worktree's place.
    pub fn begin(&self, id: &SessionId) -> Result<()> {
        files::replace(&self.file, id)
    }
}

/// Has the next session in a worktree begin with the repository's `.ccs/setup`, if there is one.
pub(super) fn make_due(context: &Context, repository: &Repository, worktree: &Worktree) -> Result<()> {
    // In a bare repository, the first checkout of the main branch would bring its own.
    let is_elsewhere = |script: PathBuf| !script.starts_with(&worktree.path);
    if !scripts::path(context, repository, SETUP).is_some_and(is_elsewhere) {
        return Ok(());
    }
    files::replace(&worktree.git_dir.join(FILE), "")
}

/// Runs the repository's `.ccs/teardown` in a worktree. False if there is none.
pub(super) fn tear_down(
    context: &Context,
    repository: &Repository,
    worktree: &Worktree,
    before: impl FnOnce() -> Result<()>,
) -> Result<bool> {
    let Some(words) = scripts::command(context, repository, worktree, TEARDOWN)? else { return Ok(false) };
    before()?;
    // Should the worktree stay after all, it is no longer set up.
    make_due(context, repository, worktree)?;
    context.progress(format!("running .ccs/teardown in {}", worktree.path.display()));
    let run =
        Run::new(context, words[0].as_ref(), ".ccs/teardown").args(&words[1..]).directory(&worktree.path);
    let output = run.limit(context.settings.seconds(Key::TeardownTimeout)).output().map_err(|error| {
        error
            .recode(Code::ScriptFailed)
            .hint(format!("see why it hangs, or raise {}", Key::TeardownTimeout.name()))
    })?;
    if output.status.success() {
        // What the script has only signalled gets a moment to end.
        let is_left = |process: &Process| {
            process.cwd().is_some_and(|cwd| cwd.starts_with(&worktree.path))
                && is_left_to_teardown(context, &worktree.path, process)
        };
        let left: Vec<_> = Process::all().into_iter().filter(is_left).collect();
        clock::until(Duration::from_secs(2), || !left.iter().any(Process::is_running));
        return Ok(true);
    }
    let (status, errors) = (output.status, output.stderr.clone());
    let said =
        last_lines(&if errors.trim().is_empty() { output.text() } else { errors }, 3).replace('\n', " ");
    let said = if said.is_empty() { said } else { format!(": {}", cut(&said, 300)) };
    Err(Code::ScriptFailed
        .error(format!(".ccs/teardown failed ({status}){said}"))
        .hint("mend the cause, and run the command again"))
}

/// Whether `.ccs/setup` started the process for the worktree at `place`, so that `.ccs/teardown` may yet end it.
pub fn is_left_to_teardown(context: &Context, place: &Path, process: &Process) -> bool {
    let Some((repository, Some(worktree))) = Repository::around(place) else { return false };
    let Some(port) = ports::noted(&worktree.git_dir) else { return false };
    // The session has the port too, but only the scripts have the repository.
    let env = process.environment();
    env.contains_key(REPO)
        && env.get(PORT) == Some(&port.to_string())
        && repository.linked_at(place).is_some()
        && scripts::path(context, &repository, TEARDOWN).is_some()
}

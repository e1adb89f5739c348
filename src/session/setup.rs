//! A session whose pane runs `.ccs/setup` before claude.
//!
//! A script may take minutes or never end, so nobody waits for one with a lock in hand. Whatever needs the
//! session's claude fails with [`Code::SettingUp`], and `new` and `fork` then let go of the place and wait.

use std::path::Path;

use super::agent;
use super::observe::{Session, State};
use crate::api::ls::{Setup, SetupState};
use crate::api::scripts::Script;
use crate::api::{Code, Error, Result, SessionId, Slug};
use crate::host::context::Context;
use crate::host::git::Repository;
use crate::host::tmux;
use crate::rules::setup;
use crate::rules::text::shell_path;
use crate::worktree::scripts::{self, SETUP};
use crate::worktree::setup::Due;

/// The approval of scripts is a person's alone, since an agent may have written them.
pub fn approve(context: &Context, repository: &Repository, scripts: &[Script]) -> Result<()> {
    if !scripts.is_empty() && agent::is_agent(context) {
        let hint = format!(
            "ask the user to run `ccs trust {}` in a terminal of their own",
            shell_path(&repository.top)
        );
        return Err(agent::refusal("approve .ccs/setup or .ccs/teardown").hint(hint));
    }
    scripts.iter().try_for_each(|script| scripts::approve(context, repository, script))
}

/// A pane's command with the script before it, if the place has yet to be set up.
pub fn before(context: &Context, place: &Path, id: &SessionId, command: &str) -> Result<Option<String>> {
    let Some(due) = Due::at(place) else { return Ok(None) };
    let Some((repository, Some(worktree))) = Repository::around(place) else { return Ok(None) };
    let Some(script) = scripts::command(context, &repository, &worktree, SETUP)? else {
        // The repository has dropped its script since.
        let _ = std::fs::remove_file(&due.file);
        return Ok(None);
    };
    due.begin(id).map(|()| Some(setup::before(&script, &due.file, place, command)))
}

/// Whether a session's script is running or has failed.
pub(super) fn is_due(session: &Session) -> bool {
    session.conversation().is_some_and(|(id, place)| Due::at(place).is_some_and(|due| due.id == *id))
}

pub fn is_running(session: &Session) -> bool {
    session.state == State::Starting && is_due(session)
}

pub fn has_failed(session: &Session) -> bool {
    session.state == State::Stopped && is_due(session)
}

pub fn of(context: &Context, session: &Session) -> Option<Setup> {
    if has_failed(session) {
        return Some(Setup { state: SetupState::Failed, line: String::new() });
    }
    is_running(session).then(|| {
        let pane = session.pane.id.as_str();
        let commands: [&[&str]; 2] = [
            &["display-message", "-p", "-t", pane, "#{cursor_x}"],
            &["capture-pane", "-p", "-J", "-t", pane],
        ];
        let shown = tmux::run(context, &commands).unwrap_or_default();
        let (column, screen) = shown.split_once('\n').unwrap_or_default();
        setup::on_screen(screen, column.parse().unwrap_or(0))
    })
}

pub fn under_way(slug: &Slug) -> Error {
    Code::SettingUp
        .error(format!(".ccs/setup is still running in {slug}, and claude starts after it"))
        .hint(format!("look with `ccs attach {slug}`, or wait with `ccs wait {slug}`"))
}

pub fn ensure_not_running(session: &Session) -> Result<()> {
    if is_running(session) { Err(under_way(&session.slug)) } else { Ok(()) }
}

//! Whether anything of the user's runs in a pane.

use super::family::SHELLS;
use super::observe::Session;
use crate::api::{Code, Result};
use crate::host::clock;
use crate::host::context::Context;
use crate::host::process::{Process, Tree};
use crate::rules::pane::Pane;
use crate::rules::slug::base_name;
use std::time::Duration;

/// What the user runs in a pane, if anything besides its shell. The caller itself does not count, so that a
/// session can be woken from its own pane.
fn program_in(context: &Context, tree: &Tree, pane: &Pane, is_launcher: bool) -> Option<String> {
    let shell = pane.pid.and_then(Process::get)?;
    let arguments = shell.arguments();
    // On its way to becoming the user's shell, a pane runs `ccs enter`.
    if shell.name == "ccs" && arguments.get(1).is_some_and(|verb| verb == "enter") {
        return None;
    }
    let is_shell = SHELLS.contains(&shell.name.as_str())
        || context.variable("SHELL").is_some_and(|path| base_name(path.as_ref()) == shell.name);
    let runs_script = arguments.iter().skip(1).any(|word| !word.starts_with('-'));
    if (!is_shell || runs_script) && !is_launcher {
        return (Some(shell.pid) != context.caller.pid).then_some(shell.name);
    }
    // A prompt's helpers, and whatever else has left the terminal, are not hung up on with the pane.
    let on_terminal = |process: &Process| process.session() == Some(shell.pid);
    let jobs = tree.below(shell.pid, |process| Some(process.pid) == context.caller.pid);
    jobs.into_iter().find(on_terminal).map(|job| job.name)
}

/// What the user runs in the session's own pane, whose claude has exited.
pub fn occupant(context: &Context, tree: &Tree, session: &Session) -> Option<String> {
    program_in(context, tree, &session.pane, session.has_launcher())
}

/// What the user runs in the session's other panes.
pub fn beside(context: &Context, tree: &Tree, session: &Session) -> Option<String> {
    session.other_panes.iter().find_map(|pane| program_in(context, tree, pane, false))
}

/// Fails unless ccs started the pane and nothing runs in it.
pub fn ensure_vacant(context: &Context, session: &Session) -> Result<()> {
    let slug = &session.slug;
    let hint = format!("look with `ccs attach {slug}`, or end the session with `ccs kill {slug}`");
    if session.pane.launch.is_none() {
        return Err(Code::Occupied.error(format!("{slug} has no pane that ccs started")).hint(hint));
    }
    ensure_unoccupied(context, session).map_err(|error| error.hint(hint))
}

/// Fails if anything of the user's runs in the session's pane, whoever started that.
pub fn ensure_unoccupied(context: &Context, session: &Session) -> Result<()> {
    let slug = &session.slug;
    // A shell that has only just started may still be running its start-up files.
    let mut found = None;
    clock::until(Duration::from_millis(500), || {
        found = occupant(context, &Tree::read(), session);
        found.is_none()
    });
    found.map_or(Ok(()), |name| {
        let hint = format!("look with `ccs attach {slug}`");
        Err(Code::Occupied.error(format!("{name} is running in the pane of {slug}")).hint(hint))
    })
}

//! What may have a conversation or a place already, and so stands in the way of a launch.

use std::path::Path;

use crate::api::{Code, Result, SessionId};
use crate::host::claude::registry::Claude;
use crate::host::context::Context;
use crate::host::{git, records, tmux};
use crate::rules::record::Seat;
use crate::rules::text::shell_path;
use crate::session::observe::{Session, Sessions};

/// Fails if a process has the conversation, other than in the session that is about to be `replaced`.
pub fn ensure_unheld(sessions: &Sessions, id: &SessionId, replaced: Option<&Session>) -> Result<()> {
    let holds = |session: &&Session| {
        session.is_running()
            && session.id.as_ref() == Some(id)
            && replaced.is_none_or(|own| own.pane.id != session.pane.id)
    };
    // Its claude may have registered since `replaced` was seen.
    let now = replaced.and_then(|own| sessions.managed.iter().find(|session| session.pane.id == own.pane.id));
    let own =
        now.and_then(Session::claude).or(replaced.and_then(Session::claude)).map(|claude| claude.process.pid);
    let has_it = |claude: &&Claude| claude.entry.session_id == id && Some(claude.process.pid) != own;
    let (holder, hint) = if let Some(session) = sessions.managed.iter().find(holds) {
        (format!("the session {}", session.slug), format!("go to it with `ccs attach {}`", session.slug))
    } else if let Some(Claude { entry, .. }) = sessions.claudes().find(has_it) {
        let hint = format!("end that one, or take it over with `ccs adopt {}`", shell_path(&entry.cwd));
        (format!("another claude (pid {})", entry.pid), hint)
    } else {
        return Ok(());
    };
    Err(Code::SessionIdInUse.error(format!("conversation {id} is open in {holder}")).hint(hint))
}

/// Fails if the place is being deleted, or has a session on another tmux server, which the caller's does not list.
pub(super) fn ensure_usable(context: &Context, sessions: &Sessions, place: &Path) -> Result<()> {
    if git::is_being_removed(place) {
        let message = format!("{} is a worktree whose removal has begun", place.display());
        return Err(Code::NoDirectory.error(message).hint("`ccs gc` shows how that stands"));
    }
    let is_listed = |seat: &Seat| sessions.managed.iter().any(|session| session.pane.pid == Some(seat.pid));
    let is_own = |seat: &Seat| {
        tmux::run(context, &[&["display-message", "-p", "#{pid}"]])
            .is_ok_and(|pid| pid.trim().parse() == Ok(seat.server.pid))
    };
    // A launch goes on without its record, and says so when it cannot write that.
    for record in records::at(context, place).unwrap_or_default().iter().filter(|record| record.is_open()) {
        if let Some(seat) =
            record.seat.as_ref().filter(|seat| records::is_taken(seat) && !is_listed(seat) && !is_own(seat))
        {
            let (slug, socket) = (record.slug.as_deref().unwrap_or_default(), &seat.server.socket);
            return Err(Code::OtherServer
                .error(format!("{} has the session {slug}, on the tmux server at {socket}", place.display()))
                .hint(format!(
                    "go to it with `tmux -S {} attach -t {}`",
                    shell_path(socket.as_ref()),
                    seat.pane
                )));
        }
    }
    Ok(())
}

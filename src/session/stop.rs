//! The one gate through which a session's claude is ended: look at the stake, record, look once more, signal,
//! and put the record back if that came to nothing.

use std::time::Duration;

use super::family::Family;
use super::hold::{Held, Hold};
use super::observe::{Session, Sessions, State};
use super::remember::remember;
use super::{stake, unlisted, vacancy};
use crate::api::{Code, Result};
use crate::host::claude::typing;
use crate::host::context::Context;
use crate::host::process::{Process, Tree};
use crate::host::{clock, failpoint, records, tmux};
use crate::rules::input_box::InputBox;
use crate::rules::pane::Pane;
use crate::rules::record::Fate;
use crate::rules::stake::{Accepts, FORCED, Stake};

/// How long claude may take to save its work and run its hooks.
const CLAUDE_LIMIT: Duration = Duration::from_secs(10);

#[derive(Clone, Copy)]
pub struct Ending {
    /// It names the failpoint after the record, `<verb>-recorded`.
    pub verb: &'static str,
    pub accepts: Accepts,
    /// What the record is to say. [`Fate::Ended`] also dismisses the conversation.
    pub fate: Fate,
}

/// An ending that has been allowed and recorded.
#[must_use]
pub struct Begun(Ending);

impl Ending {
    /// Fails, with nothing changed, if the session has more at stake than the verb accepts.
    pub fn begin(self, context: &Context, Held { session, sessions, .. }: &Held) -> Result<Begun> {
        if let Some(loss) = stake::of(context, sessions, session, self.accepts) {
            return Err(loss.error(&session.slug));
        }
        // The record comes first. Should the server die below, it is what tells a session that was put to sleep
        // or ended from one that a crash has cut off.
        let recorded = remember(context, session, self.fate);
        if self.fate == Fate::Asleep {
            recorded?;
        } else {
            context.or_warn(recorded);
        }
        if self.fate == Fate::Ended && !session.is_hub(context) {
            context.or_warn(records::dismiss(context, session.conversation().as_slice()));
        }
        failpoint::reach(&format!("{}-recorded", self.verb));
        Ok(Begun(self))
    }

    /// Ends claude, and leaves its pane.
    pub fn end_claude(self, context: &Context, held: &Held) -> Result<()> {
        self.begin(context, held)?.end_claude(context, held)
    }

    /// Ends claude and its tmux session.
    pub fn end_session(self, context: &Context, held: &Held) -> Result<()> {
        self.begin(context, held)?.end_session(context, held)
    }
}

impl Begun {
    pub fn end_claude(self, context: &Context, held: &Held) -> Result<()> {
        let family = self.last_look(context, held)?;
        family.end(CLAUDE_LIMIT).inspect_err(|_| take_back(context, &held.session))?;
        // Until the launcher has noticed, the pane looks as if a claude were starting in it.
        clock::until(Duration::from_secs(1), || !held.session.is_running() || !held.session.has_launcher());
        Ok(())
    }

    /// The user's other panes go too, unless a program runs in one and the end was not forced.
    pub fn end_session(self, context: &Context, held: &Held) -> Result<()> {
        let family = self.last_look(context, held)?;
        let ended = family.end(CLAUDE_LIMIT / 2);
        let session = &held.session;
        let is_shared =
            || !session.other_panes.is_empty() && vacancy::beside(context, &Tree::read(), session).is_some();
        if self.0.accepts != FORCED && is_shared() {
            close_pane(context, held)?;
        } else {
            close_session(context, session)?;
        }
        // Closing the pane hung up on claude, which is a second way of asking.
        ended.or_else(|_| family.finish(CLAUDE_LIMIT / 2))
    }

    /// The search for claude's descendants is slow, so it comes before the look and not after it.
    fn last_look(&self, context: &Context, Held { session, sessions, .. }: &Held) -> Result<Family> {
        let (family, accepts) = (Family::of(&Tree::read(), sessions, session), self.0.accepts);
        let Some(before) = session.claude() else { return Ok(family) };
        let objects = |stake| !accepts.has(stake);
        let has_viewer = || {
            tmux::display(context, &session.pane.id, "#{session_attached}").is_ok_and(|count| count != "0")
        };
        let has_text = || {
            typing::box_of(context, &session.pane).is_ok_and(|shown| match shown {
                InputBox::Empty => false,
                InputBox::Absent | InputBox::Cramped => objects(Stake::UnknownScreen),
                _ => true,
            })
        };
        let has_moved_on = || {
            before.again().is_some_and(|now| match () {
                () if objects(Stake::Request) => now.entry != before.entry,
                () => {
                    objects(Stake::Turn)
                        && (now.entry.is_working() || now.entry.session_id != before.entry.session_id)
                }
            })
        };
        if (objects(Stake::UnsentText) && has_text())
            || (objects(Stake::Viewer) && has_viewer())
            || has_moved_on()
        {
            take_back(context, session);
            let message = format!("{} was not ended: it has been used since it was looked at", session.slug);
            return Err(Code::Working.error(message).hint("run the command again"));
        }
        Ok(family)
    }
}

fn take_back(context: &Context, session: &Session) {
    context.or_warn(remember(context, session, Fate::Running));
    session.id.as_ref().map(|id| context.or_warn(records::undismiss(context, id)));
}

/// Makes a session's own pane free to be replaced, ending a claude that is stuck before registering.
/// Fails if the pane is not one that ccs started, or if anything of the user's runs in it.
pub fn vacate(context: &Context, _: &Hold, sessions: &Sessions, session: &Session) -> Result<()> {
    if session.state != State::Starting {
        return vacancy::ensure_vacant(context, session);
    }
    super::setup::ensure_not_running(session)?;
    unlisted::ensure_untorn(session)?;
    // With its input box on view, it has started after all, and so may be in a turn.
    if typing::box_of(context, &session.pane)? != InputBox::Absent {
        let slug = &session.slug;
        return Err(Code::NotRegistered
            .error(format!("claude is running in {slug}, but is in no registry that ccs knows"))
            .hint(format!("look with `ccs attach {slug}`, or set CCS_SESSIONS_DIR to where it registers")));
    }
    context.progress(format!("ending {}", session.slug));
    Family::of(&Tree::read(), sessions, session).end(CLAUDE_LIMIT)
}

/// The session with a pane in which claude may be started. One that has no pane of ccs's gets a new window,
/// unless it was made again with idle shells after it went down.
pub fn make_room(context: &Context, hold: &Hold, sessions: &Sessions, session: &Session) -> Result<Session> {
    let mut session = session.clone();
    if session.pane.launch.is_some() {
        return vacate(context, hold, sessions, &session).map(|()| session);
    }
    // Where claude's own pane has been closed, those that are left are the user's.
    let had_own_pane = records::launched(context)?.iter().any(|record| {
        record.slug.as_ref() == Some(&session.slug)
            && record.seat.as_ref().is_some_and(|seat| records::is_alive(&seat.server))
    });
    if !had_own_pane && vacancy::ensure_unoccupied(context, &session).is_ok() {
        return Ok(session);
    }
    let target = format!("={}:", session.pane.session);
    // The placeholder goes away by itself if the launch fails.
    let open = [
        "new-window",
        "-P",
        "-F",
        "#{pane_id} #{pane_pid}",
        "-n",
        "claude",
        "-t",
        &target,
        "/bin/sleep",
        "60",
    ];
    let opened = tmux::run_on(context, &session.pane, &[&open])?;
    let (id, pid) = opened.trim().split_once(' ').unwrap_or_default();
    (session.pane.id, session.pane.pid) = (id.to_owned(), pid.parse().ok());
    Ok(session)
}

/// Closes claude's own pane, which the caller has vacated. The tmux session goes with its last pane.
pub fn close_pane(context: &Context, Held { session, .. }: &Held) -> Result<()> {
    let shell = session.pane.pid.and_then(Process::get);
    close(context, session, &session.pane, &[&["kill-pane", "-t", &session.pane.id]])?;
    await_exit(shell);
    Ok(())
}

/// Closes the session, with those that were made to share its windows and would keep them open.
fn close_session(context: &Context, session: &Session) -> Result<()> {
    let panes = || std::iter::once(&session.pane).chain(&session.other_panes);
    let shells: Vec<_> = panes().filter_map(|pane| Process::get(pane.pid?)).collect();
    let listed =
        tmux::run(context, &[&["list-sessions", "-F", "#{session_id}\t#{session_name}\t#{session_group}"]])
            .unwrap_or_default();
    let rows: Vec<_> =
        listed.lines().filter_map(|line| line.splitn(3, '\t').collect::<Vec<_>>().try_into().ok()).collect();
    let own: Option<&[&str; 3]> = rows.iter().find(|[_, name, _]: &&[&str; 3]| *name == session.pane.session);
    let is_grouped = |row: &&[&str; 3]| {
        own.is_some_and(|own| row[0] == own[0] || (!own[2].is_empty() && row[2] == own[2]))
    };
    let commands: Vec<_> =
        rows.iter().filter(is_grouped).map(|[id, ..]| ["kill-session", "-t", id]).collect();
    let commands: Vec<_> = commands.iter().map(|command| command.as_slice()).collect();
    // A pane that ran claude with no shell after it has closed, and then another vouches for the session.
    for pane in panes().filter(|_| !commands.is_empty()) {
        if close(context, session, pane, &commands)? {
            break;
        }
    }
    await_exit(shells);
    Ok(())
}

/// Until a closed pane's shell has gone, it counts as working in its directory.
fn await_exit(shells: impl IntoIterator<Item = Process>) {
    let shells = Vec::from_iter(shells);
    clock::until(Duration::from_secs(2), || !shells.iter().any(Process::is_running));
}

/// False if the pane had closed by itself.
fn close(context: &Context, session: &Session, pane: &Pane, commands: &[&[&str]]) -> Result<bool> {
    tracing::info!(slug = %session.slug, "{}", commands[0][0]);
    tmux::run_on(context, pane, commands).map(|_| true).or_else(|error| {
        let panes = tmux::list_panes(context)?;
        if panes.iter().any(|now| now.id == pane.id) { Err(error) } else { Ok(false) }
    })
}

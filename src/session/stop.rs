//! Ending a claude and what it started, and nothing else.

use std::time::Duration;

use rustix::process::{Pid, Signal, getsid};

use super::launch;
use super::observe::{Session, Sessions, State};
use crate::api::{Code, Result};
use crate::host::claude::registry::{self, Claude};
use crate::host::claude::typing;
use crate::host::context::Context;
use crate::host::process::{Process, Tree};
use crate::host::{clock, failpoint, records, tmux};
use crate::rules::input_box::InputBox;
use crate::rules::pane::Pane;
use crate::rules::record::Fate;
use crate::rules::slug::base_name;

/// How long claude may take to save its work and run its hooks.
const CLAUDE_LIMIT: Duration = Duration::from_secs(10);

/// How long what outlives it may take after SIGTERM.
const CHILD_LIMIT: Duration = Duration::from_secs(1);

const SHELLS: &[&str] = &[
    "sh", "ash", "bash", "csh", "dash", "elvish", "fish", "ksh", "mksh", "nu", "pwsh", "tcsh", "xonsh", "zsh",
];

/// A claude and its descendants, noted before the signal: once it is gone, nothing ties them to it.
pub struct Family {
    claudes: Vec<Process>,
    descendants: Vec<Process>,
}

impl Family {
    pub fn of_process(tree: &Tree, sessions: &Sessions, claude: &Process) -> Self {
        let is_independent = |process: &Process| {
            process.is_tmux()
                || process.name == "ccsd"
                || sessions.claudes().any(|other| other.process.pid == process.pid)
                || is_claude_daemon(process, claude)
        };
        Self { claudes: vec![claude.clone()], descendants: tree.below(claude.pid, is_independent) }
    }

    /// Empty if no claude runs in the session.
    pub fn of(tree: &Tree, sessions: &Sessions, session: &Session) -> Self {
        if let Some(claude) = session.claude() {
            return Self::of_process(tree, sessions, &claude.process);
        }
        // An unregistered claude cannot be told from a wrapper around it, so each is treated as claude.
        let pane = session.pane.pid.and_then(Process::get).filter(|_| session.is_running());
        let mut claudes =
            pane.iter().flat_map(|pane| tree.below(pane.pid, Process::is_tmux)).collect::<Vec<_>>();
        claudes.extend(pane.filter(|pane| !SHELLS.contains(&pane.name.as_str()) && !pane.is_tmux()));
        Self { claudes, descendants: Vec::new() }
    }

    /// Whether the user is writing a message in an editor, which Ctrl-G opens.
    pub fn is_editing(&self) -> bool {
        self.descendants.iter().any(|process| process.mentions("/claude-prompt-"))
    }

    pub fn rss_mb(&self) -> u64 {
        (self.claudes.iter().chain(&self.descendants).map(|process| process.rss_kib).sum::<u64>() + 512)
            / 1024
    }

    /// Asks claude to end, and once it has, ends what outlived it. claude itself never gets SIGKILL,
    /// which would lose the end of its transcript.
    pub fn end(&self, limit: Duration) -> Result<()> {
        self.claudes.iter().for_each(|claude| claude.signal(Signal::TERM));
        failpoint::reach("signalled");
        self.finish(limit)
    }

    fn finish(&self, limit: Duration) -> Result<()> {
        if !are_gone(&self.claudes, limit) {
            let pid = self.claudes.iter().find(|claude| claude.is_running()).map_or(0, |claude| claude.pid);
            let message = format!(
                "claude (pid {pid}) is still running {} s after it was asked to end",
                limit.as_secs()
            );
            return Err(Code::StillRunning
                .error(message)
                .hint("ccs never forces it; leave it by hand, and try again"));
        }
        for signal in [Signal::TERM, Signal::KILL] {
            let may_get = |process: &&Process| signal == Signal::TERM || process.name != "claude";
            self.descendants.iter().filter(may_get).for_each(|process| process.signal(signal));
            are_gone(&self.descendants, CHILD_LIMIT);
        }
        Ok(())
    }
}

fn are_gone(processes: &[Process], limit: Duration) -> bool {
    clock::until(limit, || !processes.iter().any(Process::is_running))
}

/// Claude Code's daemon starts as one session's child, and then serves the background jobs of all.
fn is_claude_daemon(process: &Process, claude: &Process) -> bool {
    let arguments = process.arguments();
    let mut before = arguments.iter().take(3).take_while(|word| *word != "daemon");
    arguments.iter().take(3).any(|word| word == "daemon")
        && (process.name == claude.name || before.any(|word| word.contains("claude")))
}

/// The claude of a session that only looks as if it were starting, since it registers where the caller
/// does not look.
pub fn registered_elsewhere(session: &Session) -> Option<Claude> {
    let pane = session.pane.pid.filter(|_| session.state == State::Starting).and_then(Process::get)?;
    Tree::read().below(pane.pid, Process::is_tmux).iter().chain([&pane]).find_map(registry::read_own)
}

/// Fails if a claude that the registry does not show has started after all, and so may be in a turn.
fn ensure_stuck(context: &Context, session: &Session) -> Result<()> {
    if typing::box_of(context, &session.pane)? == InputBox::Absent && registered_elsewhere(session).is_none()
    {
        return Ok(());
    }
    let (slug, directory) = (&session.slug, registry::directory(context));
    Err(Code::Fail
        .error(format!("claude is running in {slug}, but is not registered in {}", directory.display()))
        .hint(format!(
            "use the CLAUDE_CONFIG_DIR that it was started with, or look with `ccs attach {slug}`"
        )))
}

/// Ends a session's claude that is stuck before registering. Its pane stays.
pub fn end_claude(context: &Context, sessions: &Sessions, session: &Session) -> Result<()> {
    ensure_stuck(context, session)?;
    context.progress(format!("ending {}", session.slug));
    Family::of(&Tree::read(), sessions, session).end(CLAUDE_LIMIT)
}

/// Ends a session's claude, with a last look between the slow search for its descendants and the signal.
pub fn end_claude_if(
    sessions: &Sessions,
    session: &Session,
    last_look: impl FnOnce() -> Result<()>,
) -> Result<()> {
    let family = Family::of(&Tree::read(), sessions, session);
    last_look()?;
    family.end(CLAUDE_LIMIT)
}

/// Whether ending its claude would lose nothing that a person has typed. Where no plain box shows, an
/// editor or a search may hold some.
pub fn has_nothing_typed(context: &Context, session: &Session) -> bool {
    let started_at = session.entry().and_then(|entry| entry.started_at).unwrap_or(0);
    let drawing = (started_at + typing::DRAWING_MS).saturating_sub(clock::now_ms()).min(typing::DRAWING_MS);
    let drawn = || typing::box_of(context, &session.pane).ok().filter(|shown| *shown != InputBox::Absent);
    clock::poll(Duration::from_millis(drawing), drawn) == Some(InputBox::Empty)
}

/// For a last look: the session's claude is still as it was seen, and nobody has come to view it.
pub fn is_left_alone(context: &Context, session: &Session) -> Result<bool> {
    let now = |claude: &Claude| registry::read(&registry::directory(context), claude.entry.pid);
    let is_untouched =
        session.claude().is_some_and(|claude| now(claude).is_some_and(|now| now.entry == claude.entry));
    Ok(is_untouched && tmux::display(context, &session.pane.id, "#{session_attached}")? == "0")
}

/// Notes that the user has finished with a session's conversation, so that `restore` passes it over.
pub fn dismiss(context: &Context, session: &Session) {
    context.or_warn(launch::remember(context, session, Fate::Ended));
    context.or_warn(records::dismiss(context, session.conversation().as_slice()));
}

/// Ends claude and then the whole tmux session, with the user's own panes in it. Only `kill` may.
pub fn end_session(context: &Context, sessions: &Sessions, session: &Session) -> Result<()> {
    let family = Family::of(&Tree::read(), sessions, session);
    let ended = family.end(CLAUDE_LIMIT / 2);
    // A pane that ran claude with no shell after it has closed, and then another vouches for the session.
    for pane in std::iter::once(&session.pane).chain(&session.other_panes) {
        if close(context, session, pane, &["kill-session", "-t", &format!("={}:", pane.session)])? {
            break;
        }
    }
    // Closing the pane hung up on claude, which is a second way of asking.
    ended.or_else(|_| family.finish(CLAUDE_LIMIT / 2))
}

/// Closes claude's own pane, which the caller has vacated. The tmux session goes with its last pane.
pub fn close_pane(context: &Context, session: &Session) -> Result<()> {
    close(context, session, &session.pane, &["kill-pane", "-t", &session.pane.id]).map(drop)
}

/// False if the pane had closed by itself.
fn close(context: &Context, session: &Session, pane: &Pane, command: &[&str]) -> Result<bool> {
    tracing::info!(slug = %session.slug, "{}", command[0]);
    tmux::run_on(context, pane, &[command]).map(|_| true).or_else(|error| {
        let panes = tmux::list_panes(context)?;
        if panes.iter().any(|now| now.id == pane.id) { Err(error) } else { Ok(false) }
    })
}

/// What the user runs in a pane whose claude has exited, if anything. The caller itself does not count,
/// so that a session can be woken from its own pane.
pub fn occupant(context: &Context, tree: &Tree, session: &Session) -> Option<String> {
    let shell = session.pane.pid.and_then(Process::get)?;
    let arguments = shell.arguments();
    let is_shell = SHELLS.contains(&shell.name.as_str())
        || context.variable("SHELL").is_some_and(|path| base_name(path.as_ref()) == shell.name);
    let runs_script = arguments.iter().skip(1).any(|word| !word.starts_with('-'));
    if (!is_shell || runs_script) && !session.has_launcher() {
        return Some(shell.name);
    }
    // A prompt's helpers, and whatever else has left the terminal, are not hung up on with the pane.
    let on_terminal = |process: &Process| {
        Pid::from_raw(process.pid as i32).and_then(|pid| getsid(Some(pid)).ok())
            == Pid::from_raw(shell.pid as i32)
    };
    let jobs = tree.below(shell.pid, |process| Some(process.pid) == context.caller.pid);
    jobs.into_iter().find(on_terminal).map(|job| job.name)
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

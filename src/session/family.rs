//! A claude and what it started, and nothing else.

use super::observe::{Session, Sessions};
use crate::api::{Code, Result};
use crate::host::process::{Process, Tree};
use crate::host::{clock, failpoint};
use rustix::process::Signal;
use std::time::Duration;

/// How long what outlives it may take after SIGTERM.
const CHILD_LIMIT: Duration = Duration::from_secs(1);

pub const SHELLS: &[&str] = &[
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
        // This is asked last. If the launcher has become the user's shell by now, what was found may be theirs.
        if !session.has_launcher() {
            claudes.clear();
        }
        Self { claudes, descendants: Vec::new() }
    }

    /// Whether the user is writing a message in an editor, which Ctrl-G opens.
    pub fn is_editing(&self) -> bool {
        self.editors().next().is_some()
    }

    fn editors(&self) -> impl Iterator<Item = &Process> {
        self.descendants.iter().filter(|process| process.mentions("/claude-prompt-"))
    }

    pub fn rss_mb(&self) -> u64 {
        (self.claudes.iter().chain(&self.descendants).map(|process| process.rss_kib).sum::<u64>() + 512)
            / 1024
    }

    /// Asks claude to end, and once it has, ends what outlived it. claude itself never gets SIGKILL,
    /// which would lose the end of its transcript.
    pub fn end(&self, limit: Duration) -> Result<()> {
        self.claudes.iter().for_each(|claude| claude.signal(Signal::TERM));
        // claude takes no signal while it waits for its editor. Only a forced ending gets here with one.
        self.editors().for_each(|editor| editor.signal(Signal::TERM));
        failpoint::reach("signalled");
        self.finish(limit)
    }

    pub fn finish(&self, limit: Duration) -> Result<()> {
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
            let may_get = |process: &&Process| signal == Signal::TERM || !process.is_claude();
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
pub fn is_claude_daemon(process: &Process, claude: &Process) -> bool {
    let arguments = process.arguments();
    let mut before = arguments.iter().take(3).take_while(|word| *word != "daemon");
    arguments.iter().take(3).any(|word| word == "daemon")
        && (process.name == claude.name || before.any(|word| word.contains("claude")))
}

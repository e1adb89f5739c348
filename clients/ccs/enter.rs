//! `ccs enter <tmux> [<program> <argument>…]`, which a pane's script runs. It becomes the program, or else the
//! user's shell, with the session's variables and umask.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::time::Duration;

use ccs::api::{Code, Error};
use ccs::host::{clock, tmux};
use ccs::rules::environment::OF_THE_PANE;
use ccs::rules::launch::{ENTERING, Handover};
use ccs::rules::pane::EXITED_OPTION;
use rustix::termios::{LocalModes, OptionalActions, SpecialCodeIndex, tcgetattr, tcsetattr};

/// A new session's pane starts a moment before tmux has been told its variables.
const PATIENCE: Duration = Duration::from_secs(10);

fn handover(tmux: &OsString, patience: Duration) -> Option<Handover> {
    let (pane, id) = (std::env::var_os("TMUX_PANE")?, std::env::var(ENTERING).ok()?);
    clock::poll(patience, || {
        let shown = Command::new(tmux)
            .args(["-u", "show-options", "-qv", "-t"])
            .arg(&pane)
            .arg(tmux::HANDOVER)
            .output();
        serde_json::from_slice(&shown.ok()?.stdout).ok().filter(|handover: &Handover| handover.id == *id)
    })
}

/// From here on, tmux refuses whatever a sender still means to type for claude.
fn announce_exit(tmux: &OsString) {
    let Some(pane) = std::env::var_os("TMUX_PANE") else { return };
    let mut command = Command::new(tmux);
    command.args(["set-option", "-p", "-t"]).arg(pane).args([EXITED_OPTION, &std::process::id().to_string()]);
    let _ = command.output();
}

/// Throws away what was typed for a claude that died before reading it, which the shell would run.
fn discard_input() -> rustix::io::Result<()> {
    let terminal = std::io::stdin();
    let modes = tcgetattr(&terminal)?;
    let mut raw = modes.clone();
    raw.local_modes.remove(LocalModes::ICANON);
    raw.special_codes[SpecialCodeIndex::VMIN] = 0;
    // If there is any, more may be on its way, so it is read until 0.3 s pass without.
    for tenths in std::iter::once(0).chain(std::iter::repeat(3)) {
        raw.special_codes[SpecialCodeIndex::VTIME] = tenths;
        tcsetattr(&terminal, OptionalActions::Now, &raw)?;
        if rustix::io::read(&terminal, &mut [0; 4096]).unwrap_or(0) == 0 {
            break;
        }
    }
    tcsetattr(&terminal, OptionalActions::Now, &modes)
}

/// It returns only if it fails.
pub fn run(words: &[OsString]) -> Error {
    let Some((tmux, words)) = words.split_first() else {
        return Code::Usage.error("`ccs enter` is for the panes that ccs starts");
    };
    if words.is_empty() {
        announce_exit(tmux);
        let _ = discard_input();
    }
    let handover = handover(tmux, if words.is_empty() { Duration::ZERO } else { PATIENCE });
    let shell = handover.as_ref().and_then(|handover| handover.env.get("SHELL")).map(OsString::from);
    let shell = shell.or_else(|| std::env::var_os("SHELL")).filter(|shell| !shell.is_empty());
    let program = words.first().cloned().or(shell).unwrap_or_else(|| "/bin/sh".into());

    let mut command = Command::new(&program);
    command.args(words.iter().skip(1)).env_remove(ENTERING);
    match handover {
        Some(Handover { env, umask, for_shell, .. }) => {
            let of_pane = OF_THE_PANE.iter().filter_map(|name| Some((name, std::env::var_os(name)?)));
            command.env_clear().envs(of_pane).envs(env).envs(for_shell.iter().filter(|_| words.is_empty()));
            umask.map(|mask| rustix::process::umask(rustix::fs::Mode::from_bits_truncate(mask as _)));
        }
        // A shell is better than a closed pane, but claude must not run under another account or key.
        None if words.is_empty() => {}
        None => {
            return Code::Tmux
                .error("tmux does not have the session's variables")
                .hint("start the session again");
        }
    }
    // The script runs this in the background, where a shell has these signals ignored.
    for signal in [libc::SIGINT, libc::SIGQUIT] {
        // SAFETY: the default action is no handler.
        unsafe { libc::signal(signal, libc::SIG_DFL) };
    }
    let error = command.exec();
    // The pane stays open whatever has become of the user's shell.
    words.is_empty().then(|| Command::new("/bin/sh").exec());
    Code::ProgramMissing.error(format!("cannot run {}: {error}", program.display()))
}

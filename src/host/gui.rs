//! Starting tmux in the macOS login session, where its sessions can reach the keychain.
//!
//! A tmux server that is started over ssh cannot, and every claude in it would be logged out.

use anyhow::Context as _;

use super::context::Context;
use super::launchd::{self, launchctl};
use super::lock::Lock;
use super::{clock, files, system, tmux};
use crate::api::{Code, Result};
use crate::rules::settings::Key;
use crate::rules::units::{Job, Manager};

/// Does nothing on other systems, and where a server runs. A failure only warns.
pub fn start_tmux_server(context: &Context) {
    if system::is_mac()
        && !context.settings.text(Key::TmuxGui).eq_ignore_ascii_case("off")
        && let Err(error) = bootstrap(context)
    {
        context.warn(format!(
            "could not start tmux in the login session ({}), so claude may not reach the keychain; \
             start tmux from a terminal on the Mac's own screen, or set CCS_TMUX_GUI=off",
            error.message
        ));
    }
}

fn bootstrap(context: &Context) -> Result<()> {
    // A server without sessions answers this too, and it starts none.
    let exit_empty = || tmux::run(context, &[&["show-options", "-sv", "exit-empty"]]);
    let _lock = Lock::named(context, "start of tmux")?;
    if exit_empty().is_ok() || !launchd::lacks_keychain(context) {
        return Ok(());
    }
    let tmux = context.tmux_program()?.to_string_lossy();
    let passed = |name: &str| Some((name.to_owned(), context.variable(name)?.to_owned()));
    let job = Job {
        name: format!("local.ccs.tmux.{}", uuid::Uuid::new_v4().simple()),
        command: [&tmux, "start-server", ";", "set-option", "-s", "exit-empty", "off"]
            .map(str::to_owned)
            .into(),
        environment: ["PATH", "HOME", "TMUX_TMPDIR", "LANG"].into_iter().filter_map(passed).collect(),
        ..Job::default()
    };
    let directory = tempfile::tempdir_in(context.state_dir()).context("cannot make a temporary directory")?;
    let (file, domain) = (directory.path().join(format!("{}.plist", job.name)), launchd::gui_domain());
    files::replace(&file, &job.fill(Manager::Launchd, include_str!("../../launchd/tmux.plist")))?;
    launchctl(context, &["bootstrap", &domain, &file.to_string_lossy()])?;
    // The server answers while it still reads a slow tmux.conf. Until the job's last command has run, taking
    // the job away would leave the server empty, and so end it.
    let limit = context.settings.seconds(Key::CommandTimeout);
    let has_started = clock::until(limit, || exit_empty().is_ok_and(|value| value.trim() == "off"));
    context.or_warn(launchctl(context, &["bootout", &format!("{domain}/{}", job.name)]));
    if has_started {
        Ok(())
    } else {
        Err(Code::Tmux.error(format!("it was not there after {} s", limit.as_secs())))
    }
}

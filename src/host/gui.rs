//! Starting tmux in the macOS login session, where its sessions can reach the keychain.
//!
//! A tmux server that is started over ssh cannot, and every claude in it would be logged out.

use std::time::Duration;

use anyhow::Context as _;

use super::context::Context;
use super::lock::Lock;
use super::run::Run;
use super::{clock, files, tmux, units};
use crate::api::{Code, Result};
use crate::rules::settings::Key;
use crate::rules::units::{Job, Manager};

const LIMIT: Duration = Duration::from_secs(5);

/// Does nothing on other systems, and where a server runs. A failure only warns.
pub fn start_tmux_server(context: &Context) {
    let pretends = cfg!(feature = "failpoints") && context.variable("CCS_TEST_MACOS").is_some();
    if (cfg!(target_os = "macos") || pretends)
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
    let program = context.program(Key::LaunchctlBin)?;
    let launchctl =
        |words: &[&str]| Run::new(context, &program, format!("launchctl {}", words[0])).args(words).text();
    // A server without sessions answers this too, and it starts none.
    let server_runs = || tmux::run(context, &[&["show-options", "-s", "exit-empty"]]).is_ok();
    let _lock = Lock::named(context, "start of tmux")?;
    if server_runs() || launchctl(&["managername"])?.trim() == "Aqua" {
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
    let (file, domain) = (directory.path().join(format!("{}.plist", job.name)), units::gui_domain());
    files::replace(&file, &job.fill(Manager::Launchd, include_str!("../../launchd/tmux.plist")))?;
    launchctl(&["bootstrap", &domain, &file.to_string_lossy()])?;
    let has_started = clock::until(LIMIT, server_runs);
    context.or_warn(launchctl(&["bootout", &format!("{domain}/{}", job.name)]));
    if has_started {
        Ok(())
    } else {
        Err(Code::Tmux.error(format!("it was not there after {} s", LIMIT.as_secs())))
    }
}

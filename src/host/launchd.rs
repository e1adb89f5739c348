//! Asking and telling launchd, through `launchctl`.

use super::context::Context;
use super::run::Run;
use super::system;
use crate::api::Result;
use crate::rules::settings::Key;

/// The domain of the user's login session.
pub fn gui_domain() -> String {
    format!("gui/{}", rustix::process::getuid().as_raw())
}

pub fn launchctl(context: &Context, words: &[&str]) -> Result<String> {
    let program = context.program(Key::LaunchctlBin)?;
    Run::new(context, &program, format!("launchctl {}", words[0])).args(words).text()
}

/// What launchd says of a job. None if it has no such job.
pub fn describe(context: &Context, label: &str) -> Option<String> {
    launchctl(context, &["print", &format!("{}/{label}", gui_domain())]).ok()
}

/// Whether this process is on a Mac but outside its login session, as over ssh. The keychain is locked there.
pub fn lacks_keychain(context: &Context) -> bool {
    system::is_mac() && launchctl(context, &["managername"]).is_ok_and(|name| name.trim() != "Aqua")
}

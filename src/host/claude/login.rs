//! Whether Claude Code is logged in. A logged-out one starts and looks like any other.

use serde::Deserialize;

use crate::host::context::Context;
use crate::host::run::Run;
use crate::host::{files, tmux};
use crate::rules::settings::{self, Key};

/// Variables that log Claude Code in without a stored login.
const CREDENTIALS: &[&str] = &[
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "CLAUDE_CODE_OAUTH_TOKEN",
    "CLAUDE_CODE_USE_BEDROCK",
    "CLAUDE_CODE_USE_FOUNDRY",
    "CLAUDE_CODE_USE_VERTEX",
];

/// The answer of `claude auth status`.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Login {
    pub logged_in: bool,
    #[serde(default)]
    pub auth_method: Option<String>,
}

/// Asks claude, with the credentials that a session would get. This takes some 100 ms.
/// None if it gave no answer.
pub fn status(context: &Context) -> Option<Login> {
    let mut run = Run::new(context, &context.program(Key::ClaudeBin).ok()?, "claude auth status")
        .args(["auth", "status"]);
    let of_tmux = tmux::run(context, &[&["show-environment", "-g"]]).unwrap_or_default();
    for (name, value) in of_tmux.lines().filter_map(|line| line.split_once('=')) {
        if CREDENTIALS.contains(&name) {
            run = run.env(name, value);
        }
    }
    serde_json::from_slice(&run.directory(context.home()).output().ok()?.stdout).ok()
}

/// Whether claude is logged out. It is asked only where there is no trace of a login.
pub fn is_missing(context: &Context) -> bool {
    let stored = context.absolute(settings::claude_home(&context.caller.env)).join(".credentials.json");
    let account = |text: String| text.contains("\"oauthAccount\"") || text.contains("\"primaryApiKey\"");
    let traces = CREDENTIALS.iter().any(|name| context.variable(name).is_some())
        || stored.exists()
        || files::read_text(&context.path(Key::TrustFile)).ok().flatten().is_some_and(account);
    !traces && status(context).is_some_and(|login| !login.logged_in)
}

//! Whether Claude Code is logged in. A logged-out one starts and looks like any other.

use std::path::PathBuf;
use std::time::Duration;

use serde::Deserialize;

use super::backward::Backward;
use super::registry::Entry;
use super::transcript;
use crate::host::context::Context;
use crate::host::run::Run;
use crate::host::{files, launchd, tmux};
use crate::rules::settings::{self, Key};
use crate::rules::transcript::{Fact, may_hold_fact};

/// Variables that log Claude Code in without a stored login.
const CREDENTIALS: &[&str] = &[
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "CLAUDE_CODE_OAUTH_TOKEN",
    "CLAUDE_CODE_USE_BEDROCK",
    "CLAUDE_CODE_USE_FOUNDRY",
    "CLAUDE_CODE_USE_VERTEX",
];

/// A wrapper that ignores its arguments would start a whole claude, and never answer.
const LIMIT: Duration = Duration::from_secs(3);

/// The answer of `claude auth status`.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Login {
    pub logged_in: bool,
    #[serde(default)]
    pub auth_method: Option<String>,
}

impl Login {
    /// Remote Control needs a claude.ai login. A method that ccs does not know may be one.
    pub fn rules_out_remote_control(&self) -> bool {
        matches!(
            self.auth_method.as_deref(),
            Some("api_key" | "api_key_helper" | "oauth_token" | "third_party")
        )
    }
}

/// Asks claude, with the credentials that a session would get. This takes some 100 ms.
/// None if it gave no answer, or could not see the login that a session would.
pub fn status(context: &Context) -> Option<Login> {
    let mut run = Run::new(context, &context.program(Key::ClaudeBin).ok()?, "claude auth status")
        .args(["auth", "status"])
        .limit(LIMIT);
    // A session gets the tmux server's variables. The caller's count only where it would start that server.
    if let Ok(of_tmux) = tmux::run(context, &[&["show-environment", "-g"]]) {
        let value = |name: &str| of_tmux.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix('='));
        for name in CREDENTIALS.iter().filter(|name| value(name).or(context.variable(name)).is_some()) {
            run = run.env(name, value(name).unwrap_or(""));
        }
    }
    let login: Login = serde_json::from_slice(&run.directory(context.home()).output().ok()?.stdout).ok()?;
    // A Mac keeps the login in the keychain, which sessions reach and a call over ssh does not.
    let is_blind = !login.logged_in && has_traces(context) && launchd::lacks_keychain(context);
    (!is_blind).then_some(login)
}

/// Whether claude is logged out. It is asked only where there is no trace of a login.
pub fn is_missing(context: &Context) -> bool {
    !has_traces(context) && status(context).is_some_and(|login| !login.logged_in)
}

fn has_traces(context: &Context) -> bool {
    let account = |text: String| text.contains("\"oauthAccount\"") || text.contains("\"primaryApiKey\"");
    CREDENTIALS.iter().any(|name| context.variable(name).is_some())
        || stored(context).exists()
        || files::read_text(&context.path(Key::TrustFile)).ok().flatten().is_some_and(account)
}

fn stored(context: &Context) -> PathBuf {
    context.absolute(settings::claude_home(&context.caller.env)).join(".credentials.json")
}

/// Whether a running claude's last turn failed for want of a login, and nobody has logged in since.
/// This is the only sign of a login that has expired or been revoked, and it starts no process.
pub fn failed_last_turn(context: &Context, entry: &Entry) -> bool {
    let Ok(mut lines) = Backward::open(&transcript::predicted(context, &entry.cwd, &entry.session_id)) else {
        return false;
    };
    let mut failed = false;
    while let Some(line) = lines.previous(1 << 20, |head| may_hold_fact(head, false, failed)) {
        match Fact::of(line) {
            Some(Fact::Answer { needs_login: false }) if !failed => return false,
            Some(Fact::Answer { .. }) => failed = true,
            Some(Fact::Request { at_ms, .. }) => {
                let renewed = entry.started_at.max(files::modified_ms(&stored(context)));
                return failed && at_ms.is_none_or(|at| Some(at) >= renewed);
            }
            _ => {}
        }
    }
    failed
}

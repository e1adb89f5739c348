//! Whether Claude Code is logged in. A logged-out one starts and looks like any other.

use std::path::PathBuf;
use std::time::Duration;

use serde::Deserialize;

use super::account::Account;
use super::backward::Backward;
use super::registry::Claude;
use crate::host::context::Context;
use crate::host::run::Run;
use crate::host::{files, launchd};
use crate::rules::settings::Environment;
use crate::rules::settings::{self};
use crate::rules::transcript::{Fact, may_hold_fact};
use std::sync::Arc;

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

/// A claude as a session has it, which decides whose login counts.
pub struct Whose {
    pub program: PathBuf,
    pub env: Environment,
    pub account: Arc<Account>,
}

impl Whose {
    /// Asks claude. This takes some 100 ms. None if it gave no answer, or could not see the login that a
    /// session would.
    pub fn status(&self, context: &Context) -> Option<Login> {
        let run = Run::new(context, &self.program, "claude auth status")
            .environment(&self.env)
            .args(["auth", "status"]);
        let login: Login =
            serde_json::from_slice(&run.limit(LIMIT).directory(context.home()).output().ok()?.stdout).ok()?;
        // A Mac keeps the login in the keychain, which sessions reach and a call over ssh does not.
        let is_blind = !login.logged_in && self.has_traces() && launchd::lacks_keychain(context);
        (!is_blind).then_some(login)
    }

    /// Whether claude is logged out. It is asked only where there is no trace of a login.
    pub fn is_missing(&self, context: &Context) -> bool {
        !self.has_traces() && self.status(context).is_some_and(|login| !login.logged_in)
    }

    fn has_traces(&self) -> bool {
        let names_one =
            |text: String| text.contains("\"oauthAccount\"") || text.contains("\"primaryApiKey\"");
        CREDENTIALS.iter().any(|name| settings::variable(&self.env, name).is_some())
            || stored(&self.account).exists()
            || files::read_text(&self.account.trust_file).ok().flatten().is_some_and(names_one)
    }
}

fn stored(account: &Account) -> PathBuf {
    account.home.join(".credentials.json")
}

/// Whether a running claude's last turn failed for want of a login, and nobody has logged in since.
/// This is the only sign of a login that has expired or been revoked, and it starts no process.
pub fn failed_last_turn(claude: &Claude) -> bool {
    let Ok(mut lines) = Backward::open(&claude.predicted_transcript()) else {
        return false;
    };
    let mut failed = false;
    while let Some(line) = lines.previous(1 << 20, |head| may_hold_fact(head, false, failed)) {
        match Fact::of(line) {
            Some(Fact::Answer { needs_login: false }) if !failed => return false,
            Some(Fact::Answer { .. }) => failed = true,
            Some(Fact::Request { at_ms, .. }) => {
                let renewed = claude.entry.started_at.max(files::modified_ms(&stored(&claude.account)));
                return failed && at_ms.is_none_or(|at| Some(at) >= renewed);
            }
            _ => {}
        }
    }
    failed
}

//! Asking the person at the terminal whether a repository's scripts may run.

use std::io::{IsTerminal, stderr, stdin};

use ccs::api::scripts::{Scripts, ScriptsApproveParams, ScriptsListParams};
use ccs::api::{Code, Result};
use ccs::rules::text::harmless_line;

use crate::{arguments, client, output};

/// Makes a call. If that is refused for want of an approval, shows the scripts, asks, and makes it again.
pub fn call<T>(whose: ScriptsListParams, call: impl Fn() -> Result<T>) -> Result<T> {
    let refusal = match call() {
        Err(error) if error.code() == Code::Unapproved && stdin().is_terminal() && stderr().is_terminal() => {
            error
        }
        result => return result,
    };
    let Scripts { repo, mut scripts } = client::call(whose)?;
    scripts.retain(|script| !script.approved);
    for script in &scripts {
        output::prompt(&format!("{} is new or changed:\n", harmless_line(&output::path(&script.path))));
        // Line by line, so that no carriage return or escape sequence can hide a command.
        for line in script.text.split_terminator('\n') {
            output::prompt(&format!("  | {}\n", harmless_line(&line.replace('\t', "    "))));
        }
    }
    if !scripts.is_empty() {
        output::prompt("Run this for each worktree of the repository? [y/N] ");
        if !arguments::agrees() {
            return Err(refusal);
        }
    }
    client::call(ScriptsApproveParams {
        repo,
        digests: scripts.into_iter().map(|script| script.digest).collect(),
    })?;
    call()
}

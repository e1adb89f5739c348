//! What an agent may ask of `new`. Hubs run any `ccs new …` unasked, so it must give no more than they have.

use super::observe::Session;
use crate::api::{Code, Result};
use crate::host::claude::registry;
use crate::host::context::Context;
use crate::host::process::Process;
use crate::rules::environment::ACCOUNT;
use crate::rules::settings::{self, Key};
use crate::rules::spec::Given;

/// The nearest registered claude that the caller runs below. One that has detached still names it.
fn claude_above(context: &Context) -> Option<Process> {
    let named = context.variable("CLAUDE_PID").and_then(|pid| Process::get(pid.parse().ok()?));
    context.caller.lineage().chain(named).find(|process| registry::of_process(context, process).is_some())
}

/// Whether a model, and not a person or a program of theirs, has made the call.
pub fn is_agent(context: &Context) -> bool {
    context.caller.agent || claude_above(context).is_some()
}

/// Whether the caller is that session's own claude, or a command that it has run.
pub fn runs_in(context: &Context, session: &Session) -> bool {
    claude_above(context).zip(session.claude()).is_some_and(|(above, own)| above.pid == own.process.pid)
}

pub fn refusal(what: &str) -> crate::api::Error {
    Code::NotForAgents
        .error(format!("an agent may not {what}"))
        .hint("ask the user to run this, or use a profile that says CCS_AGENTS=on")
}

/// Fails if an agent asks for more than a model, an effort, plan mode or a profile that is meant for it.
pub fn check(context: &Context, given: &Given, is_for_agents: bool) -> Result<()> {
    let claude = claude_above(context);
    if claude.is_none() && !context.caller.agent {
        return Ok(());
    }
    // These would do what the options may not.
    let steering = [
        Key::ClaudeBin.name(),
        Key::ClaudeArgs.name(),
        "CCS_CONFIG_FILE",
        "XDG_CONFIG_HOME",
        "HOME",
        ACCOUNT,
    ];
    let own = claude.map(|claude| claude.environment()).filter(|own| !own.is_empty());
    let is_changed = |name: &&str| {
        own.as_ref().is_some_and(|own| match *name {
            // An empty value switches off what the config file says.
            name if name.starts_with("CCS_CLAUDE") => own.get(name) != context.caller.env.get(name),
            name => settings::variable(own, name) != context.variable(name),
        })
    };
    Err(refusal(&match (&given.permission_mode, &given.profile, steering.into_iter().find(is_changed)) {
        _ if !given.args.is_empty() => "give --arg".to_owned(),
        _ if !given.env.is_empty() => "give --env".to_owned(),
        (Some(mode), ..) if mode != "plan" => format!("choose the mode {mode}"),
        (_, Some(name), _) if !is_for_agents => format!("use the profile {name}"),
        (.., Some(name)) => format!("change {name} for a new session"),
        _ => return Ok(()),
    }))
}

/// Fails if an agent would have another session run a shell line, or change what it may do, with nobody asked.
pub fn check_command(context: &Context, command: &str) -> Result<()> {
    const WIDENING: [&str; 6] = ["/add-dir", "/cd", "/config", "/permissions", "/plugin", "/sandbox"];
    let word = command.split_whitespace().next().unwrap_or_default().to_lowercase();
    if (word.starts_with('!') || WIDENING.contains(&word.as_str())) && is_agent(context) {
        let what = if word.starts_with('!') { "a shell line" } else { &word };
        return Err(
            refusal(&format!("run {what} in a session")).hint("ask the session in words, or ask the user")
        );
    }
    Ok(())
}

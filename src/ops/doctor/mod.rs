//! Telling the user what is wrong. No check fails, and only the live one starts anything.

mod habits;
mod live;
mod services;
mod tools;

use crate::api::Result;
use crate::api::doctor::{Diagnosis, DoctorParams, Finding, Level};
use crate::api::hub::HubState;
use crate::host::context::Context;
use crate::host::files;
use crate::host::hub::{Home, NEEDED_VERBS, STEERING_VERBS};
use crate::host::units::Role;
use crate::rules::hub::Presence;
use crate::rules::settings::Key;
use crate::rules::text::{shell_line, shell_path};
use crate::session::hub::Look;

pub fn run(context: &Context, _: DoctorParams) -> Result<Diagnosis> {
    // This comes first, while the only warnings are the config file's.
    let mut findings = config(context);
    findings.extend([
        tools::client(context),
        tools::tmux(context),
        tools::git(context),
        tools::claude(context),
    ]);
    // A claude that is only an alias needs no installing.
    let shorthand = habits::shorthand(context);
    if shorthand.as_ref().is_some_and(|finding| finding.level == Level::Problem) {
        findings.retain(|finding| finding.check != "claude");
    }
    findings.extend(shorthand);
    findings.extend(tools::login(context));
    findings.push(habits::hooks(context));
    findings.push(tools::registry(context));
    findings.extend(services::server(context));
    findings.extend(services::units(context));
    findings.extend(hub(context));
    findings.extend(hub_settings(context));
    findings.extend(hub_skill(context));
    Ok(diagnosis(findings))
}

/// As [`run`], and then tries claude itself. It takes over this process's signals, so no server offers it.
pub fn live(context: &Context) -> Result<Diagnosis> {
    let mut findings = run(context, DoctorParams {})?.findings;
    findings.extend(live::run(context));
    Ok(diagnosis(findings))
}

fn diagnosis(findings: Vec<Finding>) -> Diagnosis {
    Diagnosis { ok: findings.iter().all(|finding| finding.level != Level::Problem), findings }
}

fn fine(check: &str, detail: impl ToString) -> Finding {
    Finding { check: check.into(), level: Level::Ok, detail: detail.to_string(), remedy: None }
}

fn note(check: &str, detail: impl ToString, remedy: impl ToString) -> Finding {
    Finding { level: Level::Note, remedy: Some(remedy.to_string()), ..fine(check, detail) }
}

fn problem(check: &str, detail: impl ToString, remedy: impl ToString) -> Finding {
    Finding { level: Level::Problem, ..note(check, detail, remedy) }
}

fn edit(file: &std::path::Path) -> String {
    format!("${{EDITOR:-vi}} {}", shell_path(file))
}

fn append_to_config(context: &Context, settings: &[(Key, String)]) -> String {
    let file = &context.config_file;
    let lines: Vec<_> = settings.iter().map(|(key, value)| format!("{}={value}", key.name())).collect();
    let directory = shell_path(file.parent().unwrap_or(file));
    format!("mkdir -p {directory} && printf '\\n%s\\n' {} >> {}", shell_line(&lines), shell_path(file))
}

fn config(context: &Context) -> Vec<Finding> {
    let file = &context.config_file;
    let mend = |fault: &str| match fault.split(' ').next().filter(|name| context.variable(name).is_some()) {
        Some(name) => format!("unset {name}"),
        None => edit(file),
    };
    let faults = context.take_warnings().into_iter().chain(context.settings.invalid());
    let findings: Vec<_> = faults.map(|fault| problem("config", &fault, mend(&fault))).collect();
    if !findings.is_empty() {
        return findings;
    }
    vec![fine("config", format!("{}{}", file.display(), if file.exists() { "" } else { " (there is none)" }))]
}

fn hub(context: &Context) -> Option<Finding> {
    context.tmux_program().ok()?;
    let look = match Look::take(context) {
        Ok(look) => look,
        Err(error) => return Some(problem("hub", error, "tmux list-sessions")),
    };
    let state = look.state();
    let remedy = match state {
        HubState::Healthy => return Some(fine("hub", "healthy")),
        HubState::Paused => return Some(note("hub", "paused", "ccs hub up --force")),
        // Nobody needs a hub who has not asked for one.
        HubState::Absent if !services::is_installed(context, Role::Hub) => {
            return Some(note("hub", "absent: none is running, and no timer starts one", "ccs hub up"));
        }
        HubState::Absent | HubState::Stopped => "ccs hub up".to_owned(),
        HubState::NeedsAttention => "ccs hub up --force".into(),
        HubState::NeedsLogin if look.facts.presence == Presence::Starting => "ccs hub attach".into(),
        HubState::NeedsLogin => "claude auth login && ccs hub restart --resume".into(),
        HubState::Starting => "ccs hub attach".into(),
        HubState::NoRc if look.facts.cannot_link => {
            append_to_config(context, &[(Key::RemoteControl, "off".into())])
        }
        HubState::NoRc => "ccs hub restart --resume".into(),
    };
    Some(problem("hub", format!("{}: {}", state.word(), look.trouble(context, state).message), remedy))
}

fn hub_settings(context: &Context) -> Option<Finding> {
    let file = Home::of(context).settings_file();
    let fault = |detail: String| Some(problem("hub-settings", detail, edit(&file)));
    let settings = match files::read_text(&file) {
        Ok(text) => serde_json::from_str::<serde_json::Value>(&text?),
        Err(error) => return fault(error.message),
    };
    let Ok(settings) = settings else { return fault(format!("{} is not valid JSON", file.display())) };
    let rules = settings["permissions"]["allow"].as_array().cloned().unwrap_or_default();
    let is_allowed = |verb: &str| {
        let forms = [format!("Bash(ccs {verb}:*)"), format!("Bash(ccs {verb} *)")];
        let covers = |rule: &str| {
            ["Bash", "Bash(*)", "Bash(ccs:*)", "Bash(ccs *)", &forms[0], &forms[1]].contains(&rule)
        };
        rules.iter().filter_map(|rule| rule.as_str()).any(covers)
    };
    let lacking = |verbs: &[&str]| {
        let lacking = verbs.iter().filter(|verb| !is_allowed(verb));
        lacking.map(|verb| format!("\"Bash(ccs {verb}:*)\"")).collect::<Vec<_>>().join(", ")
    };
    match (lacking(&NEEDED_VERBS).as_str(), lacking(&STEERING_VERBS).as_str()) {
        ("", "") => Some(fine("hub-settings", file.display())),
        ("", rules) => {
            let detail =
                "the hub has to ask before it can even show you a request, since permissions.allow lacks";
            Some(note("hub-settings", format!("{detail} {rules}"), edit(&file)))
        }
        (rules, _) => {
            fault(format!("the hub has to ask for each command, since permissions.allow lacks {rules}"))
        }
    }
}

/// The skill is the user's own copy, which no upgrade renews.
fn hub_skill(context: &Context) -> Option<Finding> {
    let file = Home::of(context).skill_file();
    let is_current = files::read_text(&file).ok()??.contains("ccs answer");
    let detail =
        "the hub's skill does not know `ccs answer`; the command replaces it, with any edits of yours";
    (!is_current).then(|| note("hub-skill", detail, format!("ccs skill > {}", shell_path(&file))))
}

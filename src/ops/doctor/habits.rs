//! What the user's shell and Claude Code's settings keep from a session.

use std::path::{Path, PathBuf};

use super::{append_to_config, edit, fine, note, problem};
use crate::api::config::Source;
use crate::api::doctor::Finding;
use crate::host::claude::account::Account;
use crate::host::context::Context;
use crate::host::run::Run;
use crate::host::{files, system};
use crate::rules::habits::{self, Layer, Shorthand};
use crate::rules::settings::{Key, expand_home};
use crate::rules::slug::base_name;

/// ccs runs the program, so a session gets nothing of an alias or function that is called `claude`.
pub fn shorthand(context: &Context) -> Option<Finding> {
    // Whoever has set one of these has said what ccs should run.
    if [Key::ClaudeBin, Key::ClaudeArgs].iter().any(|key| context.settings.source(*key) != Source::Default) {
        return None;
    }
    let shell = context.which(context.variable("SHELL")?)?;
    let name = base_name(&shell);
    // A Mac's terminals start login shells.
    let flags = if system::is_mac() { &["-l", "-i", "-c"][..] } else { &["-i", "-c"] };
    let asking = Run::new(context, &shell, "your shell").args(flags).args([habits::question(name)?]);
    let shorthand = habits::shorthand(&asking.without_terminal().output().ok()?.text())?;

    // The definition is not shown, since it may hold a key.
    let what = if shorthand == Shorthand::Function { "a function" } else { "an alias" };
    let (advice, remedy) = match shorthand {
        Shorthand::Plain(words) if words == ["claude"] => return None,
        Shorthand::Plain(words) => {
            let words: Vec<_> = words.iter().map(|word| expand_home(&context.caller.env, word)).collect();
            let settings = [(Key::ClaudeBin, words[0].clone()), (Key::ClaudeArgs, words[1..].join(" "))];
            let is_needed = |(_, value): &(Key, String)| !["", "claude"].contains(&value.as_str());
            let remedy = append_to_config(context, &Vec::from_iter(settings.into_iter().filter(is_needed)));
            ("its words can go in ccs's config", remedy)
        }
        _ => (
            "put what it does in a script that ends with `exec claude \"$@\"`, and name that in CCS_CLAUDE_BIN",
            edit(&context.config_file),
        ),
    };
    let detail = format!("in {name}, claude is {what}, which ccs and its sessions do not see; {advice}");
    let finding = if context.program(Key::ClaudeBin).is_ok() { note } else { problem };
    Some(finding("claude", detail, remedy))
}

/// The settings files that a session in the caller's directory reads, the strongest first.
fn layers(context: &Context) -> Vec<Layer<PathBuf>> {
    let managed = Path::new(system::current().managed_settings());
    let mut drop_ins: Vec<_> =
        files::entries(&managed.join("managed-settings.d")).map(|entry| entry.path()).collect();
    drop_ins.sort_by(|first, second| second.cmp(first));
    let own = [".claude/settings.local.json", ".claude/settings.json"].map(|file| context.absolute(file));
    let all = drop_ins
        .into_iter()
        .chain([managed.join("managed-settings.json")])
        .chain(own)
        .chain([user_settings(context)]);
    let read = |name: PathBuf| {
        let settings =
            serde_json::from_str(files::read_lines(&name).ok()?.trim_start_matches('\u{feff}')).ok()?;
        Some(Layer { is_managed: name.starts_with(managed), name, settings })
    };
    all.filter_map(read).collect()
}

pub fn user_settings(context: &Context) -> PathBuf {
    Account::of_caller(context).home.join("settings.json")
}

/// What keeps ccs's hooks from running, and the command that undoes it.
pub fn why_hooks_are_off(context: &Context) -> Option<(String, String)> {
    for (flag, variable) in habits::WITHOUT_HOOKS {
        if context.settings.text(Key::ClaudeArgs).split_whitespace().any(|word| word == flag) {
            return Some((format!("{flag} in {}", Key::ClaudeArgs.name()), edit(&context.config_file)));
        }
        if context.variable(variable).is_some_and(|value| !["0", "false"].contains(&value)) {
            return Some((variable.to_owned(), format!("unset {variable}")));
        }
    }
    habits::hooks_off(&layers(context))
        .map(|(file, setting)| (format!("{setting} in {}", file.display()), edit(file)))
}

pub fn hooks(context: &Context) -> Finding {
    let Some((cause, remedy)) = why_hooks_are_off(context) else {
        return fine("hooks", "no setting switches them off");
    };
    let loss = "ccs cannot answer requests, and may miss a /clear or /exit that comes just before a reboot";
    note("hooks", format!("off, through {cause}: {loss}"), remedy)
}

//! The `/bin/sh` script that a pane runs, and the arguments that claude gets.
//!
//! The pane is given only the script's path. Prompts and variables therefore pass neither through
//! tmux, which caps and expands its arguments, nor through the user's shell, whose quoting is unknown.

use std::fmt::Write;
use std::path::Path;

use super::environment::{PARENT_SESSION_VALUES, withheld};
use super::pane::Start;
use super::settings::{self, Environment, Key, Settings};
use super::text::{harmless_line, shell_line, shell_path, shell_word};
use crate::api::SessionId;
use crate::api::config::Source;

pub struct Arguments<'a> {
    pub start: Start,
    pub id: &'a str,
    pub slug: &'a str,
    pub hub: bool,
    pub scratch: bool,
    /// The note differs from the one that the conversation began with.
    pub new_note: bool,
    pub model: Option<&'a str>,
    pub prompt: Option<&'a str>,
    /// The `ccs` that the hooks call.
    pub client: &'a Path,
}

/// Hooks that tell ccs of `/clear`, `/resume` and `/exit`. They print nothing, since that would
/// enter the conversation, and never fail, since ccs may have been moved.
fn hooks(client: &Path) -> String {
    let command = format!("{} hook >/dev/null 2>&1 || true", shell_path(client));
    let on = |matcher| serde_json::json!([{"matcher": matcher, "hooks": [{"type": "command", "command": command}]}]);
    serde_json::json!({"hooks": {"SessionStart": on("^(?!startup$)"), "SessionEnd": on("prompt_input_exit|logout")}})
        .to_string()
}

impl Arguments<'_> {
    pub fn list(&self, settings: &Settings) -> Vec<String> {
        let mut list = Vec::new();
        let mut add = |flag: &str, value: &str| match value {
            "" => {}
            _ if value.starts_with('-') => list.push(format!("{flag}={value}")),
            _ => list.extend([flag.to_owned(), value.to_owned()]),
        };
        let fresh = self.start == Start::Fresh;
        add("-n", if self.hub && fresh { self.slug } else { "" });
        add(self.start.flag(), self.id);
        add("-n", if self.hub && !fresh { self.slug } else { "" });
        let remote = settings.text(Key::RemoteControl);
        add(
            "--remote-control",
            if remote == "on" || (self.hub && remote == "auto") { self.slug } else { "" },
        );
        let notes = [(self.scratch, Key::ScratchNote), (!self.hub, Key::DoneNote)];
        let notes = notes.iter().filter(|(applies, _)| *applies).map(|(_, key)| settings.text(*key));
        add(
            "--append-system-prompt",
            &notes.filter(|note| !note.is_empty()).collect::<Vec<_>>().join("\n\n"),
        );
        add("--system-prompt-snapshot", if self.new_note { "off" } else { "" });
        add("--model", self.model.unwrap_or(""));
        add("--settings", &hooks(self.client));
        if let Some(prompt) = self.prompt {
            list.extend(prompt.starts_with('-').then(|| "--".to_owned()));
            list.push(prompt.to_owned());
        }
        list
    }
}

/// A script that runs `command` in `place` with the caller's settings, and then becomes the user's shell.
pub fn script(env: &Environment, settings: &Settings, place: &Path, command: &str) -> String {
    let mut script = String::from("rm -f -- \"$0\"\n");
    for (name, value) in PARENT_SESSION_VALUES {
        let _ = writeln!(script, "[ -n \"$CLAUDECODE\" ] && [ \"${name}\" = {value} ] && unset {name}");
    }
    // The tmux server may hold the settings of whoever started it. Its CLAUDE_CONFIG_DIR would make
    // claude register where this caller does not look, unless the caller has said where to look.
    let config_dir = (settings.source(Key::SessionsDir) == Source::Default).then_some("CLAUDE_CONFIG_DIR");
    let stale =
        withheld().chain(settings::names()).chain(["CCS_CONFIG_FILE", "CCS_SOCKET"]).chain(config_dir);
    let _ = writeln!(script, "unset {}", stale.collect::<Vec<_>>().join(" "));
    for (name, value) in env {
        let handed_over = name == "PATH" || name == "CLAUDE_CONFIG_DIR" || name.starts_with("CCS_");
        if handed_over && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
            let _ = writeln!(script, "export {name}={}", shell_word(value));
        }
    }
    // The trap keeps Ctrl-C at a dialog from closing the pane along with claude.
    let _ = writeln!(script, "trap : INT QUIT\ncd -- {} && {command}", shell_path(place));
    script + DISCARD_INPUT + "exec \"${SHELL:-/bin/sh}\"\n"
}

/// Throws away what was typed for a claude that died before reading it, which the shell would run.
const DISCARD_INPUT: &str = r#"modes=$(stty -g) && stty -icanon min 0 time 0 && {
  [ -z "$(cat)" ] || { stty time 3; cat >/dev/null; }
  stty "$modes"
}
"#;

/// What the user types to open a conversation without ccs.
pub fn resume_line((id, place): (&SessionId, &Path)) -> String {
    format!("cd {} && claude --resume {}", shell_path(place), shell_word(id))
}

/// The command of a sleeping pane: it says what it is, and wakes the session at Enter.
pub fn asleep(client: &Path, slug: &str, place: &Path) -> String {
    let slug = harmless_line(slug);
    let lines = [
        format!("ccs put {slug} to sleep to free its memory. The conversation is saved."),
        format!("To wake it, press Enter here, or run: ccs attach {}", shell_word(&slug)),
    ];
    let wake = format!("{} new {} >/dev/null", shell_path(client), shell_path(place));
    format!("while printf '%s\\n' {} && read -r _; do {wake}; done", shell_line(&lines))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn list(config: &str, change: impl Fn(&mut Arguments)) -> String {
        let config = format!("CCS_DONE_NOTE=done\nCCS_SCRATCH_NOTE=scratch\n{config}");
        let (settings, _) = Settings::new(&Environment::new(), Path::new(""), &config);
        let client = Path::new("/ccs");
        let (hub, scratch, new_note, model, prompt) = (false, false, false, None, None);
        let mut arguments = Arguments {
            start: Start::Fresh,
            id: "ID",
            slug: "s",
            hub,
            scratch,
            new_note,
            model,
            prompt,
            client,
        };
        change(&mut arguments);
        arguments.list(&settings).join("|").replace(&format!("|--settings|{}", hooks(client)), "")
    }

    #[test]
    fn arguments() {
        assert_eq!(list("", |_| {}), "--session-id|ID|--append-system-prompt|done");
        assert_eq!(list("", |a| a.scratch = true), "--session-id|ID|--append-system-prompt|scratch\n\ndone");
        assert_eq!(list("CCS_DONE_NOTE=", |a| a.prompt = Some("-x")), "--session-id|ID|--|-x");
        assert_eq!(
            list("CCS_DONE_NOTE=\nCCS_REMOTE_CONTROL=on", |a| a.slug = "-d"),
            "--session-id|ID|--remote-control=-d"
        );
        assert_eq!(list("", |a| a.hub = true), "-n|s|--session-id|ID|--remote-control|s");
        assert_eq!(
            list("CCS_REMOTE_CONTROL=off", |a| (a.hub, a.start) = (true, Start::Resumed)),
            "--resume|ID|-n|s"
        );
    }
}

//! Command hooks from `--settings` and `--plugin-dir`.

use std::io::Write;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use crate::transcript::Transcript;
use crate::{control, cwd, fail, merged, read_json};

pub struct Hooks(Vec<Value>);

impl Hooks {
    pub fn load(settings: Option<&str>, plugins: &[String]) -> Self {
        let given = |settings: &str| {
            let parsed: Value =
                serde_json::from_str(settings).unwrap_or_else(|_| read_json(settings.as_ref()));
            if !parsed.is_object() {
                fail(&format!("Error: Settings file not found: {settings}"));
            }
            parsed
        };
        let of_plugins =
            plugins.iter().map(|plugin| read_json(format!("{plugin}/hooks/hooks.json").as_ref()));
        Self(settings.map(given).into_iter().chain(of_plugins).collect())
    }

    pub fn session_start(&self, transcript: &Transcript, source: &str) {
        self.run(transcript, "SessionStart", "source", source);
    }

    pub fn session_end(&self, transcript: &Transcript, reason: &str) {
        self.run(transcript, "SessionEnd", "reason", reason);
    }

    pub fn stop(&self, transcript: &Transcript) {
        self.run(transcript, "Stop", "last_assistant_message", "");
    }

    /// The hooks run beside the dialog, and print their decision.
    pub fn permission_request(&self, transcript: &Transcript, command: &str) -> Vec<Child> {
        let fields = json!({"tool_name": "Bash", "tool_input": {"command": command}});
        self.start(transcript, "PermissionRequest", "Bash", fields)
    }

    fn run(&self, transcript: &Transcript, event: &str, key: &str, value: &str) {
        for child in self.start(transcript, event, value, json!({key: value})) {
            let _ = child.wait_with_output();
        }
    }

    fn start(&self, transcript: &Transcript, event: &str, value: &str, fields: Value) -> Vec<Child> {
        let mut children = Vec::new();
        if control::is_on("no_hooks") {
            return children;
        }
        let common = json!({
            "session_id": transcript.id, "transcript_path": transcript.path, "cwd": cwd(), "hook_event_name": event,
        });
        let input = merged(common, fields);
        let groups = self.0.iter().filter_map(|source| source["hooks"][event].as_array()).flatten();
        let groups = groups.filter(|group| matches(group["matcher"].as_str().unwrap_or(""), value));
        for hook in groups.flat_map(|group| group["hooks"].as_array().into_iter().flatten()) {
            let command = hook["command"].as_str().expect("the hook is a command");
            let Ok(mut child) =
                shell(command, &transcript.id).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()
            else {
                continue;
            };
            let _ = writeln!(child.stdin.take().expect("stdin is piped"), "{input}");
            children.push(child);
        }
        children
    }
}

/// A shell command with the variables that Claude Code gives its children.
pub fn shell(command: &str, session_id: &str) -> Command {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", command]).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    shell.envs([("CLAUDECODE", "1"), ("CLAUDE_CODE_ENTRYPOINT", "cli"), ("CLAUDE_CODE_CHILD_SESSION", "1")]);
    shell.env("CLAUDE_CODE_SESSION_ID", session_id).env("CLAUDE_PID", std::process::id().to_string());
    shell
}

/// Knows the two forms of regular expression that ccs uses, `a|b` and `^(?!a$)`.
fn matches(matcher: &str, value: &str) -> bool {
    if let Some(excluded) = matcher.strip_prefix("^(?!").and_then(|rest| rest.strip_suffix("$)")) {
        return value != excluded;
    }
    if matches!(matcher, "" | "*") {
        return true;
    }
    let is_plain = matcher.chars().all(|c| c.is_ascii_alphanumeric() || "_|".contains(c));
    assert!(is_plain, "the stand-in does not know the matcher {matcher}");
    matcher.split('|').any(|word| word == value)
}

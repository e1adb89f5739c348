//! The plugin through which Claude Code tells ccs what happens in a session.
//!
//! A plugin's hooks run beside everyone else's. `--settings` and `--append-system-prompt` would replace what a
//! wrapper has given under the same flag.

use std::path::Path;

use serde_json::{Map, Value, json};

use super::text::{shell_path, shell_word};
use super::turn;

/// Through this variable, a claude that the user starts from the pane's shell has the plugin too.
pub const PLUGIN_DIRS: &str = "CLAUDE_CODE_PLUGIN_DIRS";

/// How long a request can be answered through ccs. Claude Code's own limit for a hook is ten minutes.
const WEEK_SECONDS: u32 = 7 * 24 * 60 * 60;

/// The plugin's files, by their paths within it. `client` is the `ccs` that the hooks call, and `note` is
/// told to the model whenever its context begins. A claude that is started `by_hand` reports its start too.
pub fn plugin(client: &Path, note: &str, by_hand: bool) -> [(&'static str, String); 2] {
    // An upgrade may remove the program while the session runs.
    let ccs = format!("ccs={}; [ -x \"$ccs\" ] || ccs=ccs; \"$ccs\"", shell_path(client));
    // What a hook prints enters the conversation, and a failure shows in it.
    let report = format!("{ccs} hook >/dev/null 2>&1 || true");
    let mut hooks = vec![
        ("SessionStart", if by_hand { "" } else { "^(?!startup$)" }, report.clone(), json!({})),
        ("Stop", "", report.clone(), json!({})),
        ("SessionEnd", "prompt_input_exit|logout", report, json!({})),
    ];
    // An exit code of 2 would deny the call.
    let steer = |role: &str| format!("{ccs} hook {role} 2>/dev/null || true");
    hooks.extend([
        ("PermissionRequest", "", steer("request"), json!({"timeout": WEEK_SECONDS})),
        ("PreToolUse", "^Bash$|^mcp__.*__answer$", steer("consent"), json!({})),
        ("Stop", "", steer("viewed"), json!({"async": true})),
    ]);
    hooks.extend(turn::report::EVENTS.map(|event| (event, "", turn::report::command(), json!({}))));
    if !note.is_empty() {
        hooks.push((
            "SessionStart",
            "^(?!resume$)",
            format!("printf '%s\\n' {}", shell_word(note)),
            json!({}),
        ));
    }

    let mut events = Map::new();
    for (event, matcher, command, mut hook) in hooks {
        (hook["type"], hook["command"]) = ("command".into(), command.into());
        let group = json!({"matcher": matcher, "hooks": [hook]});
        if let Value::Array(groups) = events.entry(event).or_insert(json!([])) {
            groups.push(group);
        }
    }
    let manifest = json!({"name": "ccs", "description": "Keeps ccs informed of this session"});
    [
        (".claude-plugin/plugin.json", manifest.to_string()),
        ("hooks/hooks.json", json!({"hooks": events}).to_string()),
    ]
}

//! The plugin through which Claude Code tells ccs what happens in a session.
//!
//! A plugin's hooks run beside everyone else's. `--settings` and `--append-system-prompt` would replace what a
//! wrapper has given under the same flag.

use std::path::Path;

use serde_json::{Map, Value, json};

use super::text::{shell_path, shell_word};

/// Through this variable, a claude that the user starts from the pane's shell has the plugin too.
pub const PLUGIN_DIRS: &str = "CLAUDE_CODE_PLUGIN_DIRS";

/// The plugin's files, by their paths within it. `client` is the `ccs` that the hooks call, and `note` is
/// told to the model whenever its context begins. A claude that is started `by_hand` reports its start too.
pub fn plugin(client: &Path, note: &str, by_hand: bool) -> [(&'static str, String); 2] {
    // An upgrade may remove the program while the session runs.
    let ccs = format!("ccs={}; [ -x \"$ccs\" ] || ccs=ccs; \"$ccs\"", shell_path(client));
    // What a hook prints enters the conversation, and a failure shows in it.
    let report = format!("{ccs} hook >/dev/null 2>&1 || true");
    let mut hooks = vec![
        ("SessionStart", if by_hand { "" } else { "^(?!startup$)" }, report.clone()),
        ("Stop", "", report.clone()),
        ("SessionEnd", "prompt_input_exit|logout", report),
    ];
    if !note.is_empty() {
        hooks.push(("SessionStart", "^(?!resume$)", format!("printf '%s\\n' {}", shell_word(note))));
    }

    let mut events = Map::new();
    for (event, matcher, command) in hooks {
        let group = json!({"matcher": matcher, "hooks": [{"type": "command", "command": command}]});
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

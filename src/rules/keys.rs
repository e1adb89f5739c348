//! Which keys do what in Claude Code's input box, given the user's `keybindings.json`.
//!
//! Keys are spelled as `CSI u` sequences. Claude Code takes a run of plain control characters for a paste,
//! and waits after a plain Escape for what may follow it.

use serde_json::Value;

/// The bindings that ccs relies on, as they are unless the user has changed them.
const DEFAULTS: [(&str, &str); 4] =
    [("enter", SUBMIT), ("ctrl+x enter", "chat:queueSubmit"), ("ctrl+j", NEWLINE), ("escape", CANCEL)];
const SUBMIT: &str = "chat:submit";
const NEWLINE: &str = "chat:newline";
const CANCEL: &str = "chat:cancel";

pub const ESCAPE: &str = "\x1b[27u";
/// It cannot be rebound. Pressed twice between turns, it ends claude.
pub const CTRL_C: &str = "\x03";

/// The keys of each binding and its action, which is empty for one that the user has removed.
#[derive(Debug, Clone)]
pub struct Keymap(Vec<(String, String)>);

impl Keymap {
    /// Like Claude Code, it passes over whatever it does not understand.
    pub fn parse(file: &str) -> Self {
        let file: Value = serde_json::from_str(file.trim_start_matches('\u{feff}')).unwrap_or_default();
        let blocks = file["bindings"].as_array().into_iter().flatten();
        let own = blocks
            .filter(|block| block["context"] == "Chat" || block["context"] == "Global")
            .flat_map(|block| block["bindings"].as_object().into_iter().flatten())
            .map(|(chord, action)| (chord.as_str(), action.as_str().unwrap_or_default()));
        let mut bindings: Vec<(String, String)> = Vec::new();
        for (chord, action) in DEFAULTS.into_iter().chain(own) {
            let Some(keys) = spell(chord) else { continue };
            bindings.retain(|(earlier, _)| *earlier != keys);
            bindings.push((keys, action.to_owned()));
        }
        Self(bindings)
    }

    /// A key that begins a longer chord only waits for the rest of it.
    fn begins_chord(&self, keys: &str) -> bool {
        self.0.iter().any(|(other, action)| other != keys && other.starts_with(keys) && !action.is_empty())
    }

    fn bound_to(&self, wanted: &str) -> Option<&str> {
        let keys = self.0.iter().filter(|(_, action)| action == wanted).map(|(keys, _)| keys.as_str());
        keys.filter(|keys| !self.begins_chord(keys)).min_by_key(|keys| keys.len())
    }

    /// Between turns, queueing a message submits it too. That chord is preferred to the user's own, as the
    /// box keeps some keys for itself whatever they are bound to.
    pub fn submit(&self) -> Option<&str> {
        let own = self.bound_to(SUBMIT);
        own.filter(|keys| *keys == "\r").or(self.bound_to("chat:queueSubmit")).or(own)
    }

    pub fn newline(&self) -> Option<&str> {
        self.bound_to(NEWLINE)
    }

    pub fn cancel(&self) -> Option<&str> {
        self.bound_to(CANCEL)
    }

    /// Keys that take at least a character out of the box, and a whole row unless the user has rebound them.
    /// In vim's normal mode, only the second of the two takes the character under the cursor.
    pub fn erase(&self) -> String {
        let is_free = |keys: &String| !self.0.iter().any(|(taken, _)| taken.starts_with(keys.as_str()));
        let either = |best, other| spell(best).filter(is_free).or(spell(other)).unwrap_or_default();
        either("ctrl+u", "backspace") + &either("ctrl+k", "delete")
    }
}

/// What a terminal sends for a chord such as `ctrl+x enter`.
fn spell(chord: &str) -> Option<String> {
    chord.split_whitespace().map(stroke).collect::<Option<String>>().filter(|keys| !keys.is_empty())
}

fn stroke(name: &str) -> Option<String> {
    let name = name.to_lowercase();
    let (modifiers, key) = name.rsplit_once('+').unwrap_or(("", &name));
    let mut held = 0;
    for modifier in modifiers.split_terminator('+') {
        held |= match modifier {
            "shift" => 1,
            "alt" | "opt" | "option" | "meta" => 2,
            "ctrl" | "control" => 4,
            "cmd" | "command" | "super" | "win" => 8,
            _ => return None,
        };
    }
    let code = match (key, held) {
        ("enter" | "return", 0) => return Some("\r".into()),
        ("delete", 0) => return Some("\x1b[3~".into()),
        ("enter" | "return", _) => 13,
        ("escape" | "esc", _) => 27,
        ("tab", _) => 9,
        ("space", _) => 32,
        ("backspace", _) => 127,
        _ => u32::from(key.parse::<char>().ok()?),
    };
    Some(if held == 0 { format!("\x1b[{code}u") } else { format!("\x1b[{code};{}u", held + 1) })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn keymap(bindings: &str) -> Keymap {
        Keymap::parse(&format!(r#"{{"bindings": [{{"context": "Chat", "bindings": {{{bindings}}}}}]}}"#))
    }

    #[test]
    fn what_submits() {
        for (bindings, expected) in [
            ("", Some("enter")),
            (r#"broken"#, Some("enter")),
            (r#""ctrl+enter": "chat:submit""#, Some("enter")),
            (r#""Return": "chat:newline""#, Some("ctrl+x enter")),
            (r#""enter": null, "ctrl+x enter": null, "Control+J": "chat:submit""#, Some("ctrl+j")),
            (r#""enter": null, "ctrl+x enter": null, "hyper+j": "chat:submit""#, None),
        ] {
            assert_eq!(keymap(bindings).submit(), expected.and_then(spell).as_deref(), "{bindings}");
        }
    }

    #[test]
    fn other_keys() {
        assert_eq!(keymap("").cancel(), Some(ESCAPE));
        assert_eq!(keymap(r#""esc": null"#).cancel(), None);
        assert_eq!(keymap(r#""escape escape": "chat:stash""#).cancel(), None);
        assert_eq!(keymap(r#""ctrl+j": null, "shift+enter": "chat:newline""#).newline(), Some("\x1b[13;2u"));
        assert_eq!(Some(keymap("").erase()), spell("ctrl+u ctrl+k"));
        let rebound = keymap(r#""ctrl+u": null, "ctrl+k ctrl+s": "chat:stash""#);
        assert_eq!(Some(rebound.erase()), spell("backspace delete"));
    }
}

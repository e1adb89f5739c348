//! What a person can change inside a session, and the trace that each change leaves.

use std::path::PathBuf;

use super::input_box::{InputBox, input_box};
use crate::rules::transcript::is_api_request;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub const BYPASS: &str = "bypassPermissions";
/// The mode that asks for everything. Newer releases call it `manual`, and still take this name.
pub const MANUAL: &str = "default";
pub const MODES: &[&str] = &["acceptEdits", "auto", BYPASS, MANUAL, "dontAsk", "manual", "plan"];
pub const EFFORTS: &[&str] = &["low", "medium", "high", "xhigh", "max"];

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Chosen {
    pub model: Option<String>,
    pub effort: Option<String>,
    pub mode: Option<String>,
    pub directories: Vec<PathBuf>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Change {
    Mode(String),
    /// `/model` was run with this argument, which may yet be refused.
    ModelAsked(String),
    /// `/model` has set the model that is shown under this name.
    ModelSet(String),
    /// This model has answered.
    ModelUsed(String),
    Effort(String),
    Added(PathBuf),
    Removed(PathBuf),
}

/// Tells from a line's first bytes whether it is worth parsing.
pub fn may_hold_change(head: &[u8]) -> bool {
    let words =
        ["\"permissionMode\"", "<local-command-stdout>", "<command-name>/model<", "\"role\":\"assistant\""];
    !is_api_request(head) && words.iter().any(|word| memchr::memmem::find(head, word.as_bytes()).is_some())
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Line {
    r#type: String,
    permission_mode: Option<String>,
    is_sidechain: bool,
    origin: Option<serde::de::IgnoredAny>,
    content: Value,
    message: Message,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Message {
    model: Option<String>,
    content: Value,
}

fn between<'a>(text: &'a str, start: &str, end: &str) -> Option<&'a str> {
    Some(text.split_once(start)?.1.split_once(end)?.0)
}

impl Change {
    /// What one transcript line says.
    pub fn of(line: &[u8]) -> Option<Self> {
        let line: Line = serde_json::from_slice(line).ok().filter(|line: &Line| !line.is_sidechain)?;
        if line.r#type == "assistant" {
            return line.message.model.filter(|model| !model.starts_with('<')).map(Self::ModelUsed);
        }
        // A message has an origin or a mode, so none can pass for a command's output and add a directory.
        if line.origin.is_some() || line.permission_mode.is_some() {
            return line.permission_mode.map(Self::Mode);
        }
        let text = line.message.content.as_str().or(line.content.as_str())?;
        if text.starts_with("<command-name>/model<") {
            return Some(Self::ModelAsked(
                between(text, "<command-args>", "</command-args>")?.trim().to_owned(),
            ));
        }
        let output = text.strip_prefix("<local-command-stdout>")?;
        let bold = || between(output, "\x1b[1m", "\x1b[22m");
        if let Some(rest) = output.strip_prefix("Set effort level to ") {
            rest.split(|c: char| !c.is_ascii_alphabetic()).next().map(|level| Self::Effort(level.to_owned()))
        } else if output.starts_with("Set model to ") {
            between(output, "`", "`").or_else(bold).map(|name| Self::ModelSet(name.to_owned()))
        } else if output.starts_with("Added \x1b") && output.contains(" as a working directory") {
            bold().map(|path| Self::Added(path.into()))
        } else if output.starts_with("Removed directory ") {
            bold().map(|path| Self::Removed(path.into()))
        } else {
            None
        }
    }
}

/// The alias for a name in the picker, such as `Opus 5.6 (1M context)`.
fn alias(shown: &str) -> String {
    let family = shown.split_whitespace().next().unwrap_or_default().to_lowercase();
    if shown.contains("1M") && family != "default" { format!("{family}[1m]") } else { family }
}

/// Whether a model that answered is one that the choice stands for.
fn stands_for(choice: &str, model: &str) -> bool {
    // Behind a gateway, a model may answer under any name.
    choice == "opusplan" || !model.contains("claude") || model.contains(choice.trim_end_matches("[1m]"))
}

impl Chosen {
    /// Takes in changes, oldest first.
    pub fn apply(&mut self, changes: impl IntoIterator<Item = Change>) {
        let (mut asked, mut is_guess) = (String::new(), false);
        for change in changes {
            match change {
                Change::Mode(mode) => self.mode = Some(mode),
                Change::ModelAsked(name) => asked = name,
                Change::ModelSet(shown) => {
                    is_guess = asked.is_empty();
                    self.model = Some(if is_guess { alias(&shown) } else { std::mem::take(&mut asked) });
                }
                // Claude Code itself resumes with the model that answered last, so a choice that another
                // has overtaken, or that was only guessed from the picker, must not be given again.
                Change::ModelUsed(model) => {
                    self.model.take_if(|choice| {
                        !stands_for(choice, &model) || (is_guess && !choice.ends_with(']'))
                    });
                }
                Change::Effort(level) => {
                    self.effort = Some(level).filter(|level| EFFORTS.contains(&level.as_str()))
                }
                Change::Added(path) if !self.directories.contains(&path) => self.directories.push(path),
                Change::Added(_) => {}
                Change::Removed(path) => self.directories.retain(|added| *added != path),
            }
        }
    }
}

/// The mode that the footer of a screen names. Nothing else tells it before the first message.
pub fn mode_on_screen(screen: &str) -> Option<&'static str> {
    // Without the input box, what follows the last rule is a dialog, which may quote the model.
    let footer = screen.rsplit_once('─').filter(|_| input_box(screen) != InputBox::Absent)?.1;
    let lines: Vec<_> =
        footer.lines().map(|line| line.trim_start_matches(|c: char| !c.is_ascii_alphanumeric())).collect();
    let modes = [
        ("plan mode on", "plan"),
        ("manual mode on", MANUAL),
        ("accept edits on", "acceptEdits"),
        ("auto mode on", "auto"),
        ("don't ask on", "dontAsk"),
        ("bypass permissions on", BYPASS),
    ];
    modes
        .into_iter()
        .find(|(words, _)| lines.iter().any(|line| line.starts_with(words)))
        .map(|(_, mode)| mode)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::Change::*;
    use super::*;

    #[test]
    fn changes_are_read_from_lines() {
        let said = |text: &str| json!({"type": "user", "message": {"content": text}});
        let printed = |text: &str| said(&format!("<local-command-stdout>{text}</local-command-stdout>"));
        let added = "Added \x1b[1m/a b\x1b[22m as a working directory for this session";
        let mut typed = printed(added);
        typed["origin"] = json!({"kind": "human"});
        for (line, change) in [
            (json!({"type": "permission-mode", "permissionMode": "plan"}), Some(Mode("plan".into()))),
            (json!({"type": "user", "permissionMode": "plan", "isSidechain": true}), None),
            (
                said("<command-name>/model</command-name><command-args>opus</command-args>"),
                Some(ModelAsked("opus".into())),
            ),
            (printed("Set model to `Opus 5.6` and saved"), Some(ModelSet("Opus 5.6".into()))),
            (printed("Set effort level to high (saved)"), Some(Effort("high".into()))),
            (printed(added), Some(Added("/a b".into()))),
            (printed("Did not add \x1b[1m/a\x1b[22m as a working directory."), None),
            (typed, None),
        ] {
            assert_eq!(Change::of(line.to_string().as_bytes()), change, "{line}");
        }
    }

    #[test]
    fn the_model_is_the_last_one_chosen() {
        let (asked, set, used) =
            (|s: &str| ModelAsked(s.into()), |s: &str| ModelSet(s.into()), |s: &str| ModelUsed(s.into()));
        for (changes, model) in [
            (vec![used("claude-haiku-5-5")], Some("haiku")),
            (vec![asked("opus")], Some("haiku")),
            (vec![used("claude-haiku-5-5"), asked("opus"), set("Opus 5.6")], Some("opus")),
            (vec![asked(""), set("Opus 5.6 (1M context)"), used("claude-opus-5-6")], Some("opus[1m]")),
            (vec![asked(""), set("Opus 4.1"), used("claude-opus-4-1")], None),
            (vec![used("claude-sonnet-5-6")], None),
        ] {
            let mut chosen = Chosen { model: Some("haiku".into()), ..Chosen::default() };
            chosen.apply(changes.clone());
            assert_eq!(chosen.model.as_deref(), model, "{changes:?}");
        }
    }

    #[test]
    fn only_the_footer_below_an_input_box_names_a_mode() {
        let rule = "─".repeat(40);
        let boxed = |footer: &str| format!("{rule}\n❯\u{a0}\n{rule}\n{footer}\n");
        assert_eq!(mode_on_screen(&boxed("  ⏵⏵ accept edits on (shift+tab to cycle)")), Some("acceptEdits"));
        assert_eq!(mode_on_screen(&boxed("  title: auto mode on")), None);
        assert_eq!(mode_on_screen(&format!("{rule}\n Bash command\n   accept edits on\n ❯ 1. Yes\n")), None);
    }
}

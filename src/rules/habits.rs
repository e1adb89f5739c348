//! Ways in which people set up Claude Code that change what ccs can do.

use serde_json::Value;

/// What a shell makes of the word `claude`, where that is more than a program.
#[derive(Debug, PartialEq)]
pub enum Shorthand {
    /// An alias that is a program and its arguments, and nothing that only a shell understands.
    Plain(Vec<String>),
    Alias,
    Function,
}

/// A shell's start-up files may print anything before this.
const MARK: &str = "ccs-asks-about-claude";

/// The commands that make a shell tell. None for a shell whose language ccs does not know.
pub fn question(shell: &str) -> Option<String> {
    let commands = match shell {
        "bash" | "zsh" | "ksh" | "mksh" | "sh" | "dash" | "ash" => {
            "alias claude || { typeset -f claude >/dev/null && echo function; }"
        }
        // Its aliases are functions.
        "fish" => "functions --query claude; and echo function",
        _ => return None,
    };
    Some(format!("echo {MARK}; {commands}; echo {MARK}"))
}

pub fn shorthand(answer: &str) -> Option<Shorthand> {
    let answer = answer.split(MARK).nth(1)?.trim();
    if answer == "function" {
        return Some(Shorthand::Function);
    }
    let quoted = answer.trim_start_matches("alias ").strip_prefix("claude=")?;
    let text = shlex::split(quoted).unwrap_or_default().concat();
    let is_plain = |words: &Vec<String>| {
        let runs_another = |first: &String| ["command", "env", "exec"].contains(&first.as_str());
        !text.contains(['$', '`', ';', '&', '|', '<', '>', '(', '*', '#', '\n', '\'', '"', '\\'])
            && words.first().is_some_and(|first| !first.contains('=') && !runs_another(first))
    };
    Some(shlex::split(&text).filter(is_plain).map_or(Shorthand::Alias, Shorthand::Plain))
}

/// The flags that keep a plugin's hooks from running, and the variables that do the same.
pub const WITHOUT_HOOKS: [(&str, &str); 2] =
    [("--bare", "CLAUDE_CODE_SIMPLE"), ("--safe-mode", "CLAUDE_CODE_SAFE_MODE")];

/// One of Claude Code's settings files.
pub struct Layer<Name> {
    pub name: Name,
    pub settings: Value,
    /// An organisation has put it there.
    pub is_managed: bool,
}

/// The file and the setting that keep ccs's hooks from running. Of the layers, the first that speaks wins.
pub fn hooks_off<Name>(layers: &[Layer<Name>]) -> Option<(&Name, &'static str)> {
    let switches = [
        ("disableAllHooks", "/disableAllHooks", true, false),
        ("allowManagedHooksOnly", "/allowManagedHooksOnly", true, true),
        ("enabledPlugins", "/enabledPlugins/ccs@inline", false, false),
    ];
    switches.into_iter().find_map(|(setting, pointer, off, needs_managed)| {
        let mut heeded = layers.iter().filter(|layer| layer.is_managed || !needs_managed);
        let (layer, value) =
            heeded.find_map(|layer| Some((layer, layer.settings.pointer(pointer)?.as_bool()?)))?;
        (value == off).then_some((&layer.name, setting))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_shells_answer() {
        let plain = |words: &str| Some(Shorthand::Plain(words.split(' ').map(str::to_owned).collect()));
        for (answer, expected) in [
            ("", None),
            ("alias: claude not found", None),
            ("function", Some(Shorthand::Function)),
            ("alias claude='claude --effort=high'", plain("claude --effort=high")),
            ("claude='~/.claude/local/claude'", plain("~/.claude/local/claude")),
            ("claude=/opt/claude", plain("/opt/claude")),
            ("claude='KEY=secret claude'", Some(Shorthand::Alias)),
            ("claude='env KEY=secret claude'", Some(Shorthand::Alias)),
            ("claude='cd ~/a && claude'", Some(Shorthand::Alias)),
            ("claude='claude \"$X\"'", Some(Shorthand::Alias)),
            ("claude=''", Some(Shorthand::Alias)),
        ] {
            assert_eq!(shorthand(&format!("function\n{MARK}\n{answer}\n{MARK}\nbye")), expected, "{answer}");
        }
    }

    #[test]
    fn the_first_layer_that_speaks_decides_on_hooks() {
        let (off, on) = (r#"{"disableAllHooks":true}"#, r#"{"disableAllHooks":false}"#);
        let only_managed = r#"{"allowManagedHooksOnly":true}"#;
        for (managed, project, user, expected) in [
            ("{}", "{}", "{}", None),
            ("{}", "{}", off, Some((2, "disableAllHooks"))),
            ("{}", on, off, None),
            (off, on, "[]", Some((0, "disableAllHooks"))),
            (only_managed, on, "{}", Some((0, "allowManagedHooksOnly"))),
            ("{}", "{}", only_managed, None),
            ("{}", "{}", r#"{"enabledPlugins":{"ccs@inline":false}}"#, Some((2, "enabledPlugins"))),
        ] {
            let layer = |(name, text)| Layer {
                name,
                settings: serde_json::from_str(text).unwrap(),
                is_managed: name == 0,
            };
            let layers: Vec<_> = [managed, project, user].into_iter().enumerate().map(layer).collect();
            assert_eq!(hooks_off(&layers).map(|(name, setting)| (*name, setting)), expected);
        }
    }
}

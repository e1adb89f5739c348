//! A profile: a program, arguments and variables under one name, in the config's syntax.

use super::config::{self, Comments, Line};
use super::environment;
use super::settings::{Environment, Key, expand_home};
use super::text::cut;
use crate::api::{Code, Result};

#[derive(Debug, Default, PartialEq)]
pub struct Profile {
    pub program: Option<String>,
    pub arguments: String,
    pub variables: Environment,
    /// An agent may start sessions with it.
    pub is_for_agents: bool,
}

pub fn check_name(name: &str) -> Result<()> {
    let is_plain = |c: char| c.is_alphanumeric() || "_-.".contains(c);
    if name.is_empty() || name.len() > 200 || name.starts_with('.') || !name.chars().all(is_plain) {
        let message = format!("\"{}\" is not the name of a profile", cut(name, 60));
        return Err(Code::Usage.error(message).hint("give the file's name alone, without a path"));
    }
    Ok(())
}

impl Profile {
    /// A line that is not understood fails it, since it might have been the one that restricts the session.
    /// No value is quoted back, as it may be a secret.
    pub fn parse(caller: &Environment, file: &str, text: &str) -> Result<Self> {
        let mut profile = Self::default();
        for (index, line) in config::lines_with(text, Comments::BetweenWords).enumerate() {
            let refuse = |fault: &str| {
                let hint = format!(
                    "a line is KEY=VALUE, where KEY is {}, {}, CCS_AGENTS or a variable",
                    Key::ClaudeBin.name(),
                    Key::ClaudeArgs.name()
                );
                Err(Code::BadProfile.error(format!("{file}:{}: {fault}", index + 1)).hint(hint))
            };
            let (key, value) = match line {
                Line::Blank => continue,
                Line::Malformed => return refuse("not a KEY=VALUE line"),
                Line::Pair { value, .. } if value.contains([char::REPLACEMENT_CHARACTER, '\0']) => {
                    return refuse("not UTF-8; save the file as UTF-8");
                }
                Line::Pair { key, value } => (key, value),
            };
            match key.to_ascii_uppercase().as_str() {
                "CCS_CLAUDE_BIN" => {
                    profile.program = Some(expand_home(caller, value)).filter(|name| !name.is_empty())
                }
                "CCS_CLAUDE_ARGS" => profile.arguments = value.to_owned(),
                "CCS_AGENTS" => match value.to_ascii_lowercase().as_str() {
                    "on" => profile.is_for_agents = true,
                    "off" | "" => profile.is_for_agents = false,
                    _ => return refuse("CCS_AGENTS is neither on nor off"),
                },
                name if name.starts_with("CCS_CLAUDE") || name.starts_with("CCS_AGENT") => {
                    return refuse(&format!("unknown key {}", cut(name, 60)));
                }
                name if environment::is_name(&key) => {
                    // Other programs read lower-case names too, but Claude Code reads none of its own so.
                    let is_claudes = name.starts_with("CLAUDE_") || name.starts_with("ANTHROPIC_");
                    profile
                        .variables
                        .insert(if is_claudes { name.to_owned() } else { key }, expand_home(caller, value));
                }
                _ => return refuse("the key is not a variable's name"),
            }
        }
        Ok(profile)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<Profile> {
        Profile::parse(&[("HOME".into(), "/h".into())].into(), "work", text)
    }

    #[test]
    fn a_file_reads_alike_however_it_was_saved() {
        let clean =
            parse("CCS_CLAUDE_ARGS=--effort high\nCCS_AGENTS=on\nCLAUDE_CONFIG_DIR=~/w\nno_proxy=a\n")
                .unwrap();
        assert_eq!(clean.variables["CLAUDE_CONFIG_DIR"], "/h/w");
        assert!(clean.is_for_agents && clean.variables.contains_key("no_proxy"));
        let saved = "\u{feff}ccs_claude_args = \"--effort high\"\r\n\r\nCCS_AGENTS=On # all\r\nexport claude_config_dir='~/w'\r\nno_proxy=a";
        assert_eq!(parse(saved).unwrap(), clean);
    }

    #[test]
    fn a_hash_inside_a_word_is_no_comment() {
        let profile = parse("#A=b\nTOKEN=ab#cd # why\nURL=https://a/#/b\t#why").unwrap();
        assert_eq!(Vec::from_iter(profile.variables.values()), ["ab#cd", "https://a/#/b"]);
    }

    #[test]
    fn a_doubtful_line_is_named_without_its_value() {
        for line in [
            "secret",
            "A B=secret",
            "=secret",
            "CCS_AGENTS=secret",
            "CCS_CLAUDE_ARG=secret",
            "A=secret\u{fffd}",
        ] {
            let error = parse(&format!("\n{line}")).unwrap_err();
            assert!(error.message.starts_with("work:2: ") && !error.message.contains("secret"), "{error}");
        }
    }
}

//! Claude Code's command line: which words belong to which flag, and which flags a session cannot have.

use serde::{Deserialize, Serialize};

use super::text::cut;
use crate::api::{Code, Result};

/// A flag with its values.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Flag {
    pub name: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub values: Vec<String>,
}

pub const SKIP_PERMISSIONS: &str = "--dangerously-skip-permissions";
pub const ALLOW_SKIPPING: &str = "--allow-dangerously-skip-permissions";

const WITHOUT_VALUE: &str = "--allow-account-switch --allow-dangerously-skip-permissions --ax-screen-reader --bare \
    --background --bg --brief --chrome --continue -c --dangerously-skip-permissions --desktop \
    --disable-slash-commands --exclude-dynamic-system-prompt-sections --fork-session --forward-subagent-text \
    --help -h --ide --include-hook-events --include-partial-messages --init --init-only --maintenance --mcp-debug \
    --no-chrome --no-session-persistence --print -p --replay-user-messages --restricted --safe-mode \
    --strict-mcp-config --tmux --verbose --version -v";
const WITH_ONE_VALUE: &str = "--agent --agents --append-system-prompt --append-system-prompt-file --autocompact \
    --debug-file --effort --fallback-model --model --name -n --permission-mode --plugin-dir --plugin-url \
    --session-id --setting-sources --settings --system-prompt --system-prompt-file --system-prompt-snapshot";
const WITH_MANY_VALUES: &str = "--add-dir --allowedTools --allowed-tools --betas --channels --disallowedTools \
    --disallowed-tools --file --mcp-config --tools";
/// Those whose value may be a file.
const WITH_PATHS: &str = "--add-dir --agents --append-system-prompt-file --mcp-config --plugin-dir --settings \
    --system-prompt-file";

/// Each with what it would do to a session.
const BREAKING: &[(&str, &str)] = &[
    ("--print -p --help -h --version -v --init-only", "would make claude exit at once"),
    (
        "--resume -r --continue -c --session-id --fork-session --from-pr --teleport --resume-session-at",
        "would choose another conversation",
    ),
    (
        "--bg --background --cloud --remote --environment --desktop --tmux",
        "would take the conversation out of its pane",
    ),
    ("--worktree -w", "would take the session out of its directory"),
    ("--no-session-persistence", "would leave nothing to resume"),
];

fn is_among(names: &str, name: &str) -> bool {
    names.split_whitespace().any(|listed| listed == name)
}

impl Flag {
    pub fn new(name: &str, value: &str) -> Self {
        Self { name: name.to_owned(), values: vec![value.to_owned()] }
    }

    pub fn words(&self) -> Vec<String> {
        match &self.values[..] {
            [value] if value.starts_with('-') && self.name.starts_with("--") => {
                vec![format!("{}={value}", self.name)]
            }
            values => [std::slice::from_ref(&self.name), values].concat(),
        }
    }

    /// Why a session cannot have it, if it cannot.
    pub fn breaks(&self) -> Option<&'static str> {
        // Short flags may be written together, as in `-cp`.
        let short = |letter: char| format!("-{letter}");
        let is_cluster = !self.name.starts_with("--");
        let names: Vec<_> =
            if is_cluster { self.name[1..].chars().map(short).collect() } else { vec![self.name.clone()] };
        let names = names.iter().take_while(|name| !matches!(name.as_str(), "-n" | "-d"));
        names
            .filter_map(|name| BREAKING.iter().find(|(names, _)| is_among(names, name)))
            .map(|(_, harm)| *harm)
            .next()
    }

    pub fn takes_paths(&self) -> bool {
        is_among(WITH_PATHS, &self.name)
    }
}

/// The flags, and the words that belong to none. A flag that ccs does not know takes the next word, unless
/// that is a flag too.
pub fn parse(words: &[String]) -> (Vec<Flag>, Vec<String>) {
    let (mut flags, mut loose) = (Vec::new(), Vec::new());
    let mut words = words.iter().peekable();
    while let Some(word) = words.next() {
        if word == "--" {
            loose.extend(std::iter::once(word).chain(words.by_ref()).cloned());
        } else if !word.starts_with('-') || word == "-" {
            loose.push(word.clone());
        } else if let Some((name, value)) = word.split_once('=').filter(|_| word.starts_with("--")) {
            flags.push(Flag::new(name, value));
        } else {
            let plain = std::iter::from_fn(|| words.next_if(|next| !next.starts_with('-')).cloned());
            let values = match word {
                _ if is_among(WITHOUT_VALUE, word) => Vec::new(),
                _ if is_among(WITH_MANY_VALUES, word) => plain.collect(),
                _ if is_among(WITH_ONE_VALUE, word) => words.next().cloned().into_iter().collect(),
                _ => plain.take(1).collect(),
            };
            flags.push(Flag { name: word.clone(), values });
        }
    }
    (flags, loose)
}

/// The flags in arguments that the user gave through `source`. A value is never quoted back, as it may be a secret.
pub fn checked(words: &[String], source: &str) -> Result<Vec<Flag>> {
    let refuse =
        |what: String, hint: &str| Err(Code::RefusedArgument.error(format!("{source} {what}")).hint(hint));
    let (flags, loose) = parse(words);
    for flag in &flags {
        let name = cut(flag.name.split_whitespace().next().unwrap_or_default(), 60);
        if flag.name.contains(char::is_whitespace) {
            return refuse(
                format!("has {name} and its value in one word"),
                "part them with =, as in --arg=--effort=high",
            );
        }
        if let Some(harm) = flag.breaks() {
            return refuse(format!("has {name}, which {harm}"), "leave it out");
        }
        // Its value would become a word of its own, and `=false` would switch it on.
        if !flag.values.is_empty() && (name == "--" || is_among(WITHOUT_VALUE, &name)) {
            return refuse(
                format!("gives {name} a value, but it takes none"),
                "give the flag alone, or leave it out",
            );
        }
        if flag.values.is_empty()
            && [WITH_ONE_VALUE, WITH_MANY_VALUES].iter().any(|names| is_among(names, &name))
        {
            return refuse(format!("has {name} without a value"), "give the value, or leave the flag out");
        }
    }
    if !loose.is_empty() {
        let hint = "give only flags with their values; the first message goes after `ccs new <target> --`";
        return refuse(
            "has a word that belongs to no flag, which claude would take for a message".into(),
            hint,
        );
    }
    Ok(flags)
}

/// The words of a setting, which are quoted as for a shell. Nothing in them is expanded but a leading `~/`.
pub fn split(text: &str, source: &str, expand: impl Fn(&str) -> String) -> Result<Vec<String>> {
    let words = shlex::split(text).ok_or_else(|| {
        Code::InvalidSetting
            .error(format!("{source} has a quote that is never closed"))
            .hint("close it, or put \\ before it")
    })?;
    // Text that is pasted from a page has these, and a rule that was meant to deny would then match nothing.
    // With a space in their place, the words part differently only if they stand outside quotes.
    let parted = shlex::split(&text.replace(['\u{a0}', '“', '”', '‘'], "a a"));
    if parted.is_some_and(|parted| parted.len() != words.len()) {
        return Err(Code::InvalidSetting
            .error(format!("{source} has a no-break space or a curly quote outside quotes"))
            .hint("type a plain space or a straight quote in its place"));
    }
    let expanded = |word: &String| match word.split_once('=').filter(|_| word.starts_with("--")) {
        Some((name, value)) => format!("{name}={}", expand(value)),
        None => expand(word),
    };
    Ok(words.iter().map(expanded).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(line: &str) -> Vec<String> {
        shlex::split(line).unwrap()
    }

    #[test]
    fn words_are_given_to_their_flags() {
        for (line, flags, loose) in [
            ("--verbose hello", "--verbose", "hello"),
            ("--add-dir a b --effort high hi", "--add-dir a b|--effort high", "hi"),
            ("--settings=a=b --tools '' -- --x", "--settings a=b|--tools ", "-- --x"),
            ("--append-system-prompt '- be brief'", "--append-system-prompt=- be brief", ""),
            ("--later value --other --resume abc", "--later value|--other|--resume abc", ""),
        ] {
            let (found, rest) = parse(&words(line));
            assert_eq!(found.iter().map(|flag| flag.words().join(" ")).collect::<Vec<_>>().join("|"), flags);
            assert_eq!(rest.join(" "), loose);
        }
    }

    #[test]
    fn what_only_looks_like_a_space_or_a_quote_is_named() {
        for line in ["--disallowedTools Edit\u{a0}Write", "--disallowedTools “Bash(rm:*)”", "--tools=‘a’"]
        {
            assert!(split(line, "KEY", str::to_owned).unwrap_err().message.contains("no-break"), "{line}");
        }
        assert_eq!(split("-n \"“a”\u{a0}b\"", "KEY", str::to_owned).unwrap(), ["-n", "“a”\u{a0}b"]);
    }

    #[test]
    fn what_would_break_a_session_is_refused() {
        for line in [
            "-p",
            "-cp",
            "--resume=abc",
            "-rabc",
            "--bg",
            "-w",
            "hello",
            "--",
            "--settings",
            "--verbose=true",
            "--dangerously-skip-permissions=false",
            "--=hello",
            "'--effort high'",
        ] {
            assert_eq!(checked(&words(line), "--arg").unwrap_err().code(), Code::RefusedArgument, "{line}");
        }
        for line in
            ["", "--verbose", "-napp", "--append-system-prompt -p", "--disallowedTools 'Bash(rm:*)' Edit"]
        {
            assert!(checked(&words(line), "--arg").is_ok(), "{line}");
        }
    }
}

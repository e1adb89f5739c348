//! Other machines: their names, `host:slug`, and advice that is right for them.

use std::fmt;

use crate::api::{Code, Result};

/// The arguments and parameters that name a session or a place, and so may begin with `host:`.
pub const NAMING: [&str; 6] = ["slug", "slugs", "name", "names", "target", "within"];

/// The one that names a path which is yet to be. It may begin with `host:` too.
pub const DIRECTORY: &str = "directory";

/// The verbs that do their work in the command itself, and so cannot be sent to another machine.
const OWN_MACHINE_ONLY: [&str; 6] = ["units", "hub agent", "skill", "completions", "man", "hook"];

/// A destination for ssh that can be read neither as an option nor by a shell.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
pub struct Host(String);

impl Host {
    pub fn new(name: &str) -> Result<Self> {
        let is_plain = |part: &str| {
            part.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_')
                && part.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
        };
        if name.len() > 255 || !name.split('@').all(is_plain) {
            return Err(Code::Usage
                .error(format!("\"{}\" is not a host name", super::text::cut(name, 60)))
                .hint(
                    "write host or user@host; a port or an IPv6 address goes under a Host in ~/.ssh/config",
                ));
        }
        Ok(Self(name.to_owned()))
    }

    /// Names with commas or spaces between them. Each counts once.
    pub fn list(text: &str) -> Result<Vec<Self>> {
        let names: indexmap::IndexSet<_> =
            text.split([',', ' ', '\t']).filter(|name| !name.is_empty()).collect();
        names.into_iter().map(Self::new).collect()
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// What follows `host:`, if the name begins with that.
    pub fn strip<'a>(&self, name: &'a str) -> Option<&'a str> {
        name.strip_prefix(&self.0)?.strip_prefix(':')
    }

    /// Advice from or about this host, with each `ccs` command in it made to reach the host.
    pub fn advice(&self, text: &str) -> String {
        let mut has_other_code = false;
        let part = |(index, part): (usize, &str)| match index % 2 {
            0 => part.to_owned(),
            _ => self.command(part).unwrap_or_else(|| {
                has_other_code |= part.contains(' ') && !part.starts_with("ssh ");
                part.to_owned()
            }),
        };
        let text = text.split('`').enumerate().map(part).collect::<Vec<_>>().join("`");
        let place = format!(" (on {self})");
        if has_other_code && !text.contains(&place) { text + &place } else { text }
    }

    /// A `ccs` command line as it is typed here. None for any other command.
    pub fn command(&self, line: &str) -> Option<String> {
        let rest = line.strip_prefix("ccs ").filter(|_| !line.contains(" && ") && !line.contains(" | "))?;
        if is_for_own_machine(rest) {
            return None;
        }
        if rest.contains(" --host ") {
            return Some(line.to_owned());
        }
        let words = if rest.starts_with("hub ") { 2 } else { 1 };
        let end = rest.match_indices(' ').nth(words - 1).map_or(rest.len(), |(at, _)| at);
        Some(format!("ccs {} --host {self}{}", &rest[..end], &rest[end..]))
    }

    /// Any command line as it is typed here.
    pub fn any_command(&self, line: &str) -> String {
        self.command(line).unwrap_or_else(|| format!("ssh -t {self} {}", super::text::shell_word(line)))
    }
}

impl fmt::Display for Host {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

/// `line` is what follows `ccs`.
pub fn is_for_own_machine(line: &str) -> bool {
    let begins =
        |verb: &&str| line.strip_prefix(verb).is_some_and(|rest| rest.is_empty() || rest.starts_with(' '));
    OWN_MACHINE_ONLY.iter().any(begins)
}

/// The one machine that a command is for; None for this one. Only a `known` or the `given` host is read as a
/// prefix, since a path may hold a colon too.
pub fn choose(
    given: Option<&Host>,
    known: &[Host],
    names: &[&str],
    directory: Option<&str>,
) -> Result<Option<Host>> {
    let owner = |name: &str| given.into_iter().chain(known).find(|host| host.strip(name).is_some()).or(given);
    // `@branch` is in the repository of the name beside it.
    let mut owners = names.iter().filter(|name| !name.starts_with('@')).map(|name| owner(name));
    let chosen = given.or_else(|| owners.clone().next().flatten());
    let of_directory = directory.and_then(owner);
    if owners.any(|owner| owner != chosen) || of_directory.is_some_and(|owner| Some(owner) != chosen) {
        return Err(Code::Usage.error("that names more than one machine").hint("run one command for each"));
    }
    let Some(host) = chosen else { return Ok(None) };
    // Over there, these would start from the home directory, which nobody means.
    let is_branch = |name: &&str| host.strip(name).unwrap_or(name).starts_with('@');
    let is_relative = |name: &&str| {
        let first = host.strip(name).unwrap_or(name).split(['/', '@']).next();
        matches!(first, Some("." | "..")) || names.iter().all(is_branch)
    };
    let directory = directory.filter(|path| !host.strip(path).unwrap_or(path).starts_with(['/', '~']));
    match names.iter().copied().find(is_relative).or(directory) {
        Some(name) => Err(Code::Usage
            .error(format!("{name} starts from a directory of this machine, and means nothing on {host}"))
            .hint("give a repository's name, or its path there, such as '~/code/api' in quotes")),
        None => Ok(Some(host.clone())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_host_is_never_an_option_or_shell_code() {
        for good in ["box", "me@box.example", "10.0.0.1", "my_box-2", "me@corp@box"] {
            assert_eq!(Host::new(good).unwrap().as_str(), good);
        }
        for bad in
            ["", "-V", "-oProxyCommand=x", "me@-x", "a b", "a;b", "$(x)", "a:22", "@a", "a\n", "a%h", "é"]
        {
            assert!(Host::new(bad).is_err(), "{bad}");
        }
        assert_eq!(Host::list(" a, b,,a ").unwrap(), [Host("a".into()), Host("b".into())]);
    }

    #[test]
    fn names_choose_one_machine() {
        let known = Host::list("a,b").unwrap();
        for (given, names, chosen) in [
            ("", "api", Some("")),
            ("", "", Some("")),
            ("", ". odd:name ./a:x ab:x", Some("")),
            ("", "a:api a:web @fix", Some("a")),
            ("c", "api c:web .dotfiles", Some("c")),
            ("c", "", Some("c")),
            ("", "a:api web", None),
            ("", "web a:api", None),
            ("", "a:api b:api", None),
            ("a", "b:api", None),
            ("a", ".", None),
            ("", "a:../x", None),
            ("a", ".@fix", None),
            ("a", "@fix", None),
            ("", "a:@fix", None),
        ] {
            let names: Vec<_> = names.split_whitespace().collect();
            let found = choose(Host::new(given).ok().as_ref(), &known, &names, None).ok();
            assert_eq!(found, chosen.map(|host| Host::new(host).ok()), "{given} {names:?}");
        }
    }

    #[test]
    fn a_directory_is_on_the_machine_of_its_session() {
        let known = Host::list("a,b").unwrap();
        for (slug, directory, is_taken) in [
            ("a:tmp", "~/x", true),
            ("a:tmp", "a:/x", true),
            ("tmp", "odd:x", true),
            ("a:tmp", "./x", false),
            ("a:tmp", "x", false),
            ("a:tmp", "b:/x", false),
            ("tmp", "a:/x", false),
        ] {
            assert_eq!(
                choose(None, &known, &[slug], Some(directory)).is_ok(),
                is_taken,
                "{slug} {directory}"
            );
        }
    }

    #[test]
    fn advice_reaches_the_host() {
        let host = Host::new("box").unwrap();
        for (text, advice) in [
            (
                "see `ccs ls`, or `ccs kill api -f`",
                "see `ccs ls --host box`, or `ccs kill --host box api -f`",
            ),
            ("`ccs hub up --force` starts it", "`ccs hub up --host box --force` starts it"),
            ("run `kill 12`", "run `kill 12` (on box)"),
            ("run `ccs units --dir x`", "run `ccs units --dir x` (on box)"),
            ("ccs is `idle`", "ccs is `idle`"),
        ] {
            assert_eq!((host.advice(text), host.advice(advice)), (advice.into(), advice.into()));
        }
        assert_eq!(host.any_command("cd /a && claude"), "ssh -t box 'cd /a && claude'");
    }
}

//! The text of systemd units and launchd plists: filling in a template, and reading one back.

use std::collections::BTreeMap;

/// The comment by which ccs knows a file that it may overwrite.
pub const MARK: &str = "Written by ccs.";

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Manager {
    Systemd,
    Launchd,
}

/// What goes into a template. None of its text may hold a control character.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Job {
    /// launchd's label, or systemd's name without its suffix.
    pub name: String,
    pub command: Vec<String>,
    pub environment: BTreeMap<String, String>,
    pub socket: Option<String>,
    /// In seconds.
    pub interval: Option<u64>,
    pub log: Option<String>,
}

impl Job {
    /// The first text that neither kind of file can hold as it is.
    pub fn unwritable(&self) -> Option<&str> {
        let texts = self.command.iter().chain(self.environment.values()).chain(&self.log).chain([&self.name]);
        let control = texts.chain(&self.socket).find(|text| text.contains(char::is_control));
        // systemd takes a socket's path unquoted, so the end of the line would eat these.
        control.or(self.socket.as_ref().filter(|path| path.ends_with([' ', '\\']))).map(String::as_str)
    }

    /// Fills in each `@WORD@`. A line whose word has no value is left out.
    pub fn fill(&self, manager: Manager, template: &str) -> String {
        let plain =
            |text: &String| if manager == Manager::Systemd { text.replace('%', "%%") } else { xml(text) };
        let fill = |line: &str| {
            let [before, word, after] = line.split('@').collect::<Vec<_>>()[..] else {
                return Some(format!("{line}\n"));
            };
            let value = match word {
                "NAME" => plain(&self.name),
                "SOCKET" => plain(self.socket.as_ref()?),
                "LOG" => plain(self.log.as_ref()?),
                "INTERVAL" => self.interval?.to_string(),
                "COMMAND" => self.command_text(manager),
                "ENVIRONMENT" => self.environment_text(manager),
                _ => unreachable!("the templates have no other word"),
            };
            Some(format!("{before}{value}{after}\n"))
        };
        template.lines().filter_map(fill).collect()
    }

    fn command_text(&self, manager: Manager) -> String {
        let words = self.command.iter().map(String::as_str);
        if manager == Manager::Launchd {
            return words
                .map(|word| format!("    <string>{}</string>", xml(word)))
                .collect::<Vec<_>>()
                .join("\n");
        }
        // systemd refuses these in a program's path, however they are quoted, but not in an argument.
        let is_odd = self.command.first().is_some_and(|program| program.contains(['"', '\'', '\\', '$']));
        let words = THROUGH_SHELL.into_iter().filter(|_| is_odd).chain(words);
        words.map(|word| systemd_word(&word.replace('$', "$$"))).collect::<Vec<_>>().join(" ")
    }

    fn environment_text(&self, manager: Manager) -> String {
        let line = |(name, value): (&String, &String)| match manager {
            Manager::Systemd => format!("Environment={}", systemd_word(&format!("{name}={value}"))),
            Manager::Launchd => format!("    <key>{name}</key><string>{}</string>", xml(value)),
        };
        self.environment.iter().map(line).collect::<Vec<_>>().join("\n")
    }

    /// The command, environment and socket of an installed file. None if it is not a plist at all.
    pub fn read(manager: Manager, text: &str) -> Option<Self> {
        match manager {
            Manager::Systemd => Some(Self::read_unit(text)),
            Manager::Launchd => Self::read_plist(text),
        }
    }

    fn read_unit(text: &str) -> Self {
        let mut job = Self::default();
        for (key, value) in text.lines().filter_map(|line| line.split_once('=')) {
            let value = value.trim().replace("%%", "%");
            match key.trim() {
                "ExecStart" => job.command = words(&value.replace("$$", "$")),
                "ListenStream" => job.socket = Some(value),
                "Environment" => job.environment.extend(
                    words(&value)
                        .iter()
                        .filter_map(|pair| pair.split_once('='))
                        .map(|(k, v)| (k.into(), v.into())),
                ),
                _ => {}
            }
        }
        if job.command.iter().take(3).eq(THROUGH_SHELL) {
            job.command.drain(..3);
        }
        job
    }

    fn read_plist(text: &str) -> Option<Self> {
        let job = plist::Value::from_reader_xml(text.as_bytes()).ok()?.into_dictionary()?;
        let string = |value: &plist::Value| value.as_string().map(str::to_owned);
        let table = |key| job.get(key).and_then(plist::Value::as_dictionary).into_iter().flatten();
        Some(Self {
            command: job.get("ProgramArguments")?.as_array()?.iter().filter_map(string).collect(),
            environment: table("EnvironmentVariables")
                .filter_map(|(k, v)| Some((k.clone(), string(v)?)))
                .collect(),
            socket: table("Sockets")
                .find_map(|(_, socket)| string(socket.as_dictionary()?.get("SockPathName")?)),
            ..Self::default()
        })
    }

    /// The programs that it runs: its own, and the one that a login shell is told to become.
    pub fn programs(&self) -> Vec<String> {
        let script =
            self.command.get(2).filter(|_| self.command[1] == "-lc").and_then(|s| s.strip_prefix("exec "));
        self.command
            .first()
            .cloned()
            .into_iter()
            .chain(script.and_then(|s| words(s).into_iter().next()))
            .collect()
    }
}

const THROUGH_SHELL: [&str; 3] = ["/bin/sh", "-c", r#"exec "$0" "$@""#];

fn xml(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

/// One word in a unit file, quoted only where it has to be.
fn systemd_word(text: &str) -> String {
    let text = text.replace('%', "%%");
    if !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "_-./:=@+,%".contains(c)) {
        text
    } else if !text.contains(['\'', '\\']) {
        format!("'{text}'")
    } else {
        format!("\"{}\"", text.replace('\\', r"\\").replace('"', "\\\""))
    }
}

/// Undoes [`systemd_word`] and the quoting of a shell word, which agree on all that ccs writes.
fn words(line: &str) -> Vec<String> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<String>, None);
    let mut characters = line.chars();
    while let Some(character) = characters.next() {
        match (quote, character) {
            (None, ' ') => words.extend(word.take()),
            (None, '\'' | '"') => (quote, word) = (Some(character), word.or(Some(String::new()))),
            (Some(open), _) if open == character => quote = None,
            (None | Some('"'), '\\') => word.get_or_insert_default().extend(characters.next()),
            _ => word.get_or_insert_default().push(character),
        }
    }
    words.extend(word);
    words
}

/// How often the reaper runs, in seconds: a session oversleeps its limit by a tenth, or five minutes at most.
pub fn reap_interval(limit_ms: u64) -> u64 {
    (limit_ms / 10_000).clamp(1, 300)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::text::shell_word;

    #[test]
    fn systemd_words() {
        for (text, word) in [
            ("PATH=/a:/b", "PATH=/a:/b"),
            ("/100%", "/100%%"),
            ("a b", "'a b'"),
            (";", "';'"),
            (r#"it's "a\b""#, r#""it's \"a\\b\"""#),
        ] {
            assert_eq!(systemd_word(text), word);
        }
    }

    #[test]
    fn any_text_reads_back_from_both_kinds_of_file() {
        let pieces =
            ["a", " ", "%", "%h", "$", "${X}", "'", "\"", "\\", "&", "<", "]]>", "@NAME@", "日", ";", "="];
        let mut random = fastrand::Rng::with_seed(2);
        let mut path =
            || format!("/{}z", (0..6).map(|_| pieces[random.usize(..pieces.len())]).collect::<String>());
        let service =
            concat!(include_str!("../../systemd/ccsd.service"), include_str!("../../systemd/ccsd.socket"));
        for _ in 0..300 {
            let (shell, client) = (path(), path());
            let job = Job {
                command: vec![shell.clone(), "-lc".into(), format!("exec {} hub up", shell_word(&client))],
                environment: [("PATH".into(), path())].into(),
                socket: Some(path()),
                ..Job::default()
            };
            assert_eq!(job.programs(), [shell, client]);
            for (manager, template) in
                [(Manager::Systemd, service), (Manager::Launchd, include_str!("../../launchd/server.plist"))]
            {
                assert_eq!(Job::read(manager, &job.fill(manager, template)).as_ref(), Some(&job));
            }
        }
    }

    #[test]
    fn a_line_break_cannot_be_written() {
        let job = Job { environment: [("A".into(), "x\nExecStart=y".into())].into(), ..Job::default() };
        assert!(job.unwritable().is_some());
    }

    #[test]
    fn the_reaper_runs_ten_times_within_the_limit() {
        assert_eq!([1, 600_000, 86_400_000].map(reap_interval), [1, 60, 300]);
    }
}

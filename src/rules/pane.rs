//! Reading tmux's list of panes, and what a pane's start command and screen say.

use super::seen::Looks;
use super::target::is_session_id;
use crate::api::SessionId;

/// Labels and the start command come last, so that nothing in them can shift another field.
pub const FORMAT: &str = "#{pane_id}\t#{pane_pid}\t#{pane_dead}\t#{session_attached}\t#{session_activity},#{@ccs_seen}\t#{session_name}\t#{@ccs_labels}\t#{pane_start_command}";

/// The word before the conversation's id in the start command of a sleeping pane.
pub const ASLEEP_MARK: &str = "--ccs-asleep";

/// The option that a pane's launcher sets once claude has exited, before a shell reads the terminal.
pub const EXITED_OPTION: &str = "@ccs_exited";

/// How a pane was told to take up its conversation.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Start {
    Fresh,
    Resumed,
    Asleep,
}

impl Start {
    pub fn flag(self) -> &'static str {
        match self {
            Self::Fresh => "--session-id",
            Self::Resumed => "--resume",
            Self::Asleep => ASLEEP_MARK,
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Pane {
    /// Such as `%3`.
    pub id: String,
    /// None once the pane's process has exited, since the number may then be someone else's.
    pub pid: Option<u32>,
    pub attached: bool,
    pub looks: Looks,
    pub session: String,
    pub labels: String,
    /// The conversation in the start command. It goes stale at `/clear`.
    pub launch: Option<(Start, SessionId)>,
}

pub fn parse(listing: &str) -> Vec<Pane> {
    listing.lines().filter_map(pane).collect()
}

fn pane(line: &str) -> Option<Pane> {
    let mut fields = line.splitn(8, '\t');
    let id = fields.next().filter(|id| id.starts_with('%'))?.to_owned();
    let pid = fields.next()?.parse().ok().filter(|pid| *pid > 1);
    let dead = fields.next()? == "1";
    Some(Pane {
        id,
        pid: pid.filter(|_| !dead),
        attached: fields.next()? != "0",
        looks: looks(fields.next()?),
        session: fields.next()?.to_owned(),
        labels: fields.next()?.to_owned(),
        launch: fields.next().and_then(launch),
    })
}

fn looks(field: &str) -> Looks {
    let (active, noted) = field.split_once(',').unwrap_or_default();
    Looks { noted_at: noted.parse().ok(), active_second: active.parse().unwrap_or(0) }
}

fn launch(command: &str) -> Option<(Start, SessionId)> {
    command.match_indices("--").find_map(|(at, _)| {
        [Start::Fresh, Start::Resumed, Start::Asleep].into_iter().find_map(|start| {
            let rest =
                command[at..].strip_prefix(start.flag())?.trim_start_matches([' ', '=', '\'', '"', '\\']);
            Some((start, SessionId::new(rest.get(..36).filter(|id| is_session_id(id))?.to_ascii_lowercase())))
        })
    })
}

/// A screen at which Claude Code waits for a person before it registers.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Dialog {
    Trust,
    FirstRun,
    Other,
}

pub fn dialog(screen: &str) -> Option<Dialog> {
    let screen = screen.to_lowercase();
    let shows = |phrases: &[&str]| phrases.iter().any(|phrase| screen.contains(phrase));
    if shows(&["trust this folder", "trust this repository", "do you trust the files"]) {
        Some(Dialog::Trust)
    } else if shows(&[
        "choose the text style",
        "select login method",
        "let's get started",
        "unable to connect to",
    ]) {
        Some(Dialog::FirstRun)
    } else {
        shows(&["enter to confirm", "enter to continue"]).then_some(Dialog::Other)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ID: &str = "11111111-1111-4111-8111-111111111111";

    #[test]
    fn start_commands() {
        for (command, start) in [
            (format!("/bin/sh /x --session-id {ID}"), Some(Start::Fresh)),
            (format!("\"claude --resume '{ID}' 'use --session-id 0'; exec bash\""), Some(Start::Resumed)),
            (format!("/bin/sh /x {ASLEEP_MARK} {ID}"), Some(Start::Asleep)),
            ("claude --resume ../../x".into(), None),
            (String::new(), None),
        ] {
            assert_eq!(launch(&command), start.map(|start| (start, SessionId::new(ID))), "{command}");
        }
    }

    #[test]
    fn a_dead_pane_has_no_pid() {
        let panes = parse("%1\t20\t0\t2\t9,\tcc/a\t{}\tsh\n%2\t21\t1\t0\t9,7\tcc/b\t\t\nnoise\n");
        let seen: Vec<_> =
            panes.iter().map(|pane| (pane.session.as_str(), pane.pid, pane.attached)).collect();
        assert_eq!(seen, [("cc/a", Some(20), true), ("cc/b", None, false)]);
    }

    #[test]
    fn no_start_command_hides_or_changes_a_pane() {
        let mut random = fastrand::Rng::with_seed(3);
        let pieces = ["\t", "--", "--resume", " ", "'", "日", "%", "1", &ID[..35], ID];
        for _ in 0..20_000 {
            let command: String =
                (0..random.usize(..8)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            let panes = parse(&format!("%1\t20\t0\t0\t9,\tcc/a\t{{}}\t{command}\n"));
            assert_eq!((panes.len(), panes[0].labels.as_str()), (1, "{}"));
            assert!(panes[0].launch.as_ref().is_none_or(|(_, id)| is_session_id(id)));
            assert!(parse(&command).len() <= 1);
        }
    }
}

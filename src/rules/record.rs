//! The launch record: what ccs remembers of a conversation, and the lines that it is stored in.
//!
//! A line is `<id><TAB><path>`, as the shell version wrote it, with an optional third field of JSON.

use std::collections::HashMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::api::{Labels, SessionId, Slug};

/// How ccs last saw a conversation. It never says what is alive now.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Fate {
    Running,
    Asleep,
    /// The user left claude, or closed its pane.
    Exited,
    /// It was ended through ccs.
    Ended,
    /// Its session went on to another conversation, or it was not restored after its tmux server died.
    #[serde(other)]
    Left,
}

/// What is given at creation, and comes back with every resume.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Options {
    #[serde(skip_serializing_if = "Labels::is_empty")]
    pub labels: Labels,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub keep_awake: bool,
    /// Its spec holds something that it must not come back without.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub needs_spec: bool,
}

/// A tmux server.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Server {
    pub socket: String,
    pub pid: u32,
    /// The process's start, in the kernel's own unit.
    pub start: u64,
    pub boot: String,
    /// Epoch milliseconds, which order the servers of different boots.
    pub started_at: u64,
}

impl Server {
    pub fn is(&self, other: &Self) -> bool {
        (self.pid, self.start, &self.boot) == (other.pid, other.start, &other.boot)
    }

    fn came_before(&self, other: &Self) -> bool {
        let earlier = if self.boot == other.boot {
            self.start < other.start
        } else {
            self.started_at < other.started_at
        };
        self.socket == other.socket && earlier
    }
}

/// The pane in which a conversation last ran.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Seat {
    pub pane: String,
    pub pid: u32,
    pub start: u64,
    pub server: Server,
}

impl Seat {
    pub fn is(&self, other: &Self) -> bool {
        self.pane == other.pane && self.server.is(&other.server)
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Record {
    #[serde(skip)]
    pub id: SessionId,
    #[serde(skip)]
    pub path: PathBuf,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub slug: Option<Slug>,
    /// None on a line of the shell version's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fate: Option<Fate>,
    #[serde(flatten)]
    pub options: Options,
    /// It has had a transcript, so it may never start again empty.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub used: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub hub: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seat: Option<Seat>,
    /// Its last sign of life before it went down and was restored, in epoch milliseconds. Resuming
    /// moves the transcript's time, after which a second `restore --last` would reach further back.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_seen: Option<u64>,
    /// The scratch directory that its place was before `promote`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub promoted_from: Option<PathBuf>,
    /// The directory of transcripts that it was started under, unless that is `~/.claude/projects`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub projects: Option<PathBuf>,
    /// The conversation that its session began with, if that was another.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub began_with: Option<SessionId>,
    /// Fields of a later release.
    #[serde(flatten)]
    pub unknown: serde_json::Map<String, serde_json::Value>,
}

/// The key under which the third field holds a path that the second cannot.
const EXACT_PATH: &str = "path";

impl Record {
    pub fn new(id: &SessionId, path: impl Into<PathBuf>) -> Self {
        Self { id: id.to_owned(), path: path.into(), ..Self::default() }
    }

    pub fn parse(line: &str) -> Option<Self> {
        let (id, rest) = line.trim_start_matches('\u{feff}').split_once('\t')?;
        let extended =
            rest.rsplit_once('\t').and_then(|(path, json)| Some((path, serde_json::from_str(json).ok()?)));
        let (path, mut record): (_, Self) = extended.unwrap_or((rest, Self::default()));
        let exact = record.unknown.remove(EXACT_PATH);
        record.path = exact.as_ref().and_then(|path| path.as_str()).unwrap_or(path).into();
        record.id = SessionId::new(id.to_ascii_lowercase());
        Some(record)
    }

    pub fn line(&self) -> String {
        let path = self.path.to_string_lossy();
        let shown = path.replace(['\t', '\n', '\r'], "?");
        let mut stored = self.clone();
        if shown != path {
            stored.unknown.insert(EXACT_PATH.into(), path.into());
        }
        match serde_json::to_string(&stored).expect("plain data").as_str() {
            "{}" => format!("{}\t{shown}\n", self.id),
            json => format!("{}\t{shown}\t{json}\n", self.id),
        }
    }

    /// What the conversations of one session have in common.
    pub fn first(&self) -> &SessionId {
        self.began_with.as_ref().unwrap_or(&self.id)
    }

    /// Nobody ended it, as far as ccs saw.
    pub fn is_open(&self) -> bool {
        matches!(self.fate, Some(Fate::Running | Fate::Asleep))
    }

    /// The hub comes up by itself after a reboot, so its server says nothing of where work was left.
    fn server(&self) -> Option<&Server> {
        self.seat.as_ref().filter(|_| !self.hub).map(|seat| &seat.server)
    }
}

/// The records of a file, oldest first. Of two lines for one id, the later counts.
pub fn parse(text: &str) -> Vec<Record> {
    let mut seen = std::collections::HashSet::new();
    let mut records: Vec<_> = text
        .lines()
        .rev()
        .filter_map(Record::parse)
        .filter(|record| seen.insert(record.id.clone()))
        .collect();
    records.reverse();
    records
}

/// Stores a record as the newest, in place of an earlier one for its conversation.
pub fn put(records: &mut Vec<Record>, mut record: Record) {
    let previous = records.iter().position(|other| other.id == record.id).map(|at| records.remove(at));
    // Once every conversation has moved off the last dead server, the one before it must not pass
    // for the last, or a second `restore --last` would bring back older sessions.
    let moved_off =
        previous.as_ref().and_then(Record::server).filter(|old| !record.server().is_some_and(|s| s.is(old)));
    for other in records.iter_mut() {
        let outdated = moved_off.zip(other.server()).is_some_and(|(last, server)| server.came_before(last));
        let same_pane =
            other.seat.as_ref().zip(record.seat.as_ref()).is_some_and(|(theirs, ours)| theirs.is(ours));
        // One that ccs has had before stays with the session that it was in.
        if same_pane && other.is_open() && previous.as_ref().is_none_or(|previous| previous.fate.is_none()) {
            record.began_with = Some(other.first().clone());
        }
        if same_pane {
            other.seat = None;
        }
        if (outdated || same_pane) && other.is_open() {
            other.fate = Some(Fate::Left);
        }
    }
    records.push(record);
}

/// What was running or asleep when the last tmux server on each socket went down. `boot` is the present one.
pub fn interrupted<'a>(
    records: &'a [Record],
    boot: &str,
    is_alive: impl Fn(&Server) -> bool,
) -> Vec<&'a Record> {
    let mut alive = HashMap::new();
    let mut last: HashMap<&str, &Server> = HashMap::new();
    // A server that has exited since the boot because its last session ended did not go down.
    let counts =
        |record: &&Record| record.is_open() || record.server().is_some_and(|server| server.boot != boot);
    for server in records.iter().filter(counts).filter_map(Record::server) {
        if !*alive.entry((server.pid, server.start, &server.boot)).or_insert_with(|| is_alive(server)) {
            let latest = last.entry(&server.socket).or_insert(server);
            if latest.came_before(server) {
                *latest = server;
            }
        }
    }
    let went_down = |server: &Server| last.get(server.socket.as_str()).is_some_and(|last| last.is(server));
    records.iter().filter(|record| record.is_open() && record.server().is_some_and(went_down)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn on(id: &str, generation: u32, pane: &str) -> Record {
        let (start, boot) = (generation.into(), "b".into());
        let server = Server { socket: "s".into(), pid: generation, start, boot, started_at: 0 };
        let seat = Seat { pane: pane.into(), pid: 1, start: 1, server };
        Record { fate: Some(Fate::Running), seat: Some(seat), ..Record::new(&SessionId::new(id), "/p") }
    }

    fn last(records: &[Record], alive: u32) -> Vec<&str> {
        interrupted(records, "b", |server| server.pid == alive)
            .iter()
            .map(|record| record.id.as_str())
            .collect()
    }

    #[test]
    fn lines_of_the_shell_version_are_read_and_written_as_they_are() {
        let records = parse("a\t/x y\r\n\nb\t/with\ttab\n");
        assert_eq!(
            records,
            [Record::new(&SessionId::new("a"), "/x y"), Record::new(&SessionId::new("b"), "/with\ttab")]
        );
        assert_eq!(records[0].line(), "a\t/x y\n");
    }

    #[test]
    fn any_path_and_unknown_fields_survive() {
        let mut record = on("a", 1, "%0");
        record.path = "/tab\tand\nnewline\t{}".into();
        record.options.labels.insert("k".into(), "\t{".into());
        record.unknown.insert("later".into(), 1.into());
        assert_eq!(parse(&record.line()), [record]);
    }

    #[test]
    fn only_the_last_dead_server_counts_even_after_everything_left_it() {
        let mut records = vec![on("old", 1, "%0"), on("a", 2, "%0"), on("b", 2, "%1")];
        assert_eq!(last(&records, 0), ["a", "b"]);
        put(&mut records, on("a", 3, "%0"));
        assert_eq!(last(&records, 3), ["b"]);
        put(&mut records, on("b", 3, "%1"));
        assert_eq!(last(&records, 3), [""; 0]);
    }

    #[test]
    fn a_server_that_only_had_the_hub_does_not_count() {
        assert_eq!(last(&[on("a", 1, "%0"), Record { hub: true, ..on("hub", 2, "%0") }], 0), ["a"]);
    }

    #[test]
    fn a_server_whose_sessions_were_all_ended_counts_only_after_a_reboot() {
        let records = [on("a", 1, "%0"), Record { fate: Some(Fate::Ended), ..on("b", 2, "%0") }];
        assert_eq!(last(&records, 0), ["a"]);
        assert!(interrupted(&records, "a later boot", |_| false).is_empty());
    }

    #[test]
    fn a_pane_has_one_conversation() {
        let mut records = vec![on("before", 1, "%0")];
        put(&mut records, on("after", 1, "%0"));
        assert_eq!(last(&records, 0), ["after"]);
    }
}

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
    /// Its session went on to another conversation.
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
    /// Epoch milliseconds.
    pub started_at: u64,
}

impl Server {
    pub fn is(&self, other: &Self) -> bool {
        (self.pid, self.start, &self.boot) == (other.pid, other.start, &other.boot)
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
    /// Its directory's inode and time of birth, by which that is known after a rename.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub identity: Option<(u64, u64)>,
    /// What its directory was called while its transcript began.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub renamed_from: Option<PathBuf>,
    /// The pid of the outside claude that an `adopt` which did not finish was about to end.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub adopting: Option<u32>,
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

    /// The hub comes up by itself after a reboot, and is never restored.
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
    for other in records.iter_mut() {
        if other.seat.as_ref().zip(record.seat.as_ref()).is_some_and(|(theirs, ours)| theirs.is(ours)) {
            // One that ccs has had before stays with the session that it was in.
            if other.is_open() && previous.as_ref().is_none_or(|previous| previous.fate.is_none()) {
                record.began_with = Some(other.first().clone());
            }
            other.seat = None;
            other.fate = if other.is_open() { Some(Fate::Left) } else { other.fate };
        }
    }
    records.push(record);
}

/// What was running or asleep when its tmux server went down, however many have come and gone since.
pub fn interrupted(records: &[Record], is_alive: impl Fn(&Server) -> bool) -> Vec<&Record> {
    let mut alive = HashMap::new();
    let went_down = |record: &&Record| {
        let key = |server: &Server| (server.pid, server.start, server.boot.clone());
        record.server().is_some_and(|server| !*alive.entry(key(server)).or_insert_with(|| is_alive(server)))
    };
    records.iter().filter(|record| record.is_open()).filter(went_down).collect()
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
        interrupted(records, |server| server.pid == alive).iter().map(|record| record.id.as_str()).collect()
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
    fn what_went_down_waits_until_it_is_restored_or_ended() {
        let mut records = vec![on("old", 1, "%0"), on("a", 2, "%0"), on("b", 2, "%1")];
        put(&mut records, on("a", 3, "%0"));
        assert_eq!(last(&records, 3), ["old", "b"]);
        assert_eq!(last(&records, 4), ["old", "b", "a"]);
        put(&mut records, Record { fate: Some(Fate::Ended), ..on("old", 1, "%0") });
        put(&mut records, Record { hub: true, ..on("hub", 3, "%1") });
        assert_eq!(last(&records, 4), ["b", "a"]);
    }

    #[test]
    fn a_pane_has_one_conversation() {
        let mut records = vec![on("before", 1, "%0")];
        put(&mut records, on("after", 1, "%0"));
        assert_eq!(last(&records, 0), ["after"]);
    }
}

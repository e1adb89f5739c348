//! Following a claude's turns through its registry entry and its transcript.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::account::Account;
use super::backward::Backward;
use super::forward::Forward;
use super::registry::{self, Claude, Entry};
use super::team::{self, Team};
use super::{rest, transcript};
use crate::api::Status;
use crate::host::changes::Changes;
use crate::host::context::Context;
use crate::host::{clock, files};
use crate::rules::turn::{self, Outcome, Stamped, Stamps, Tail};

/// How far before its last event a transcript is searched for a message that still waits in the queue.
const QUEUE_BYTES: u64 = 1 << 20;

/// A transcript's events, newest first, up to `reach` bytes before the newest. A missing file has none.
pub fn newest_first(path: &Path, reach: u64) -> impl Iterator<Item = Stamped> + use<> {
    let (mut lines, mut limit) = (Backward::open(path).ok(), u64::MAX);
    std::iter::from_fn(move || {
        let lines = lines.as_mut()?;
        loop {
            if let Some(event) = turn::event(lines.previous(limit, turn::may_be_event)?) {
                limit = limit.min(lines.passed().saturating_add(reach));
                return Some(event);
            }
        }
    })
}

/// What the end of a transcript says of its latest turn.
pub fn tail(path: &Path) -> Tail {
    Tail::of(newest_first(path, QUEUE_BYTES))
}

/// The events that are added to a transcript, which need not exist yet.
pub struct Additions {
    path: PathBuf,
    lines: Forward,
}

impl Additions {
    pub fn from_now(path: &Path) -> Self {
        Self::from_offset(path, path.metadata().map_or(0, |metadata| metadata.len()))
    }

    pub fn from_offset(path: &Path, offset: u64) -> Self {
        Self { path: path.to_owned(), lines: Forward::at(offset) }
    }

    /// Those since the last call, from `path` if `/cd` has moved the file there. A line that is still being
    /// written is left for the next.
    pub fn take(&mut self, path: &Path) -> Vec<Stamped> {
        if path.file_name() == self.path.file_name() {
            path.clone_into(&mut self.path);
        }
        std::iter::from_fn(|| Some(self.lines.find(&self.path, turn::event)?.1)).collect()
    }
}

/// One claude, as it was at the last look.
pub struct Followed {
    pub claude: Claude,
    /// Where its transcript is, or will be.
    pub transcript: PathBuf,
    /// Read only while claude is at its input box.
    pub tail: Tail,
    registry: PathBuf,
    team: Option<Team>,
    /// Since when a team's lead and all its teammates have been done, though the registry says `busy`.
    team_idle_since: Option<u64>,
}

impl Followed {
    /// Has `changes` report whatever may alter a look.
    pub fn new(context: &Context, claude: &Claude, changes: &mut Changes) -> Self {
        let registry = files::canonical_or_same(&claude.account.sessions);
        changes.watch(&registry);
        let transcript = locate(context, &claude.account, &claude.entry, changes);
        Self {
            claude: claude.clone(),
            transcript,
            tail: Tail::default(),
            registry,
            team: None,
            team_idle_since: None,
        }
    }

    pub fn entry(&self) -> &Entry {
        &self.claude.entry
    }

    /// Its entry as it is this instant; None once it has exited.
    pub fn current(&self) -> Option<Arc<Entry>> {
        Some(self.claude.again()?.entry)
    }

    /// Looks again. False once claude has exited.
    pub fn look(&mut self, context: &Context, changes: &mut Changes) -> bool {
        let mut has_tail = false;
        // The entry is read last, as `turn::quiet_from` requires.
        while let Some(entry) = self.current() {
            if has_tail && entry == self.claude.entry {
                return true;
            }
            // When the directory changes, the transcript follows a moment after the entry.
            let has_moved = || {
                let predicted = || transcript::predicted(&self.claude.account, &entry.cwd, &entry.session_id);
                !self.transcript.exists() && files::canonical_or_same(&predicted()) != self.transcript
            };
            if (&entry.session_id, &entry.cwd) != (&self.entry().session_id, &self.entry().cwd) || has_moved()
            {
                self.transcript = locate(context, &self.claude.account, &entry, changes);
            }
            self.claude.entry = entry;
            self.team = (self.entry().status() == Status::Busy).then(|| team::led_by(&self.claude)).flatten();
            self.team.as_ref().inspect(|team| changes.watch(&team.directory));
            self.team_idle_since = self.team.as_ref().and_then(|team| team.idle_since);
            if !self.is_at_box() {
                return true;
            }
            self.read_tail(context);
            has_tail = true;
        }
        false
    }

    fn read_tail(&mut self, context: &Context) {
        self.tail = tail(&self.transcript);
        let prompted_at = self.entry().prompted_at;
        let ended_at = |tail: &Tail| {
            let last = tail
                .last
                .as_ref()
                .filter(|(outcome, at)| *outcome != Outcome::Open && Some(*at) >= prompted_at);
            last.map(|(_, at)| *at)
        };
        if ended_at(&self.tail).is_none() {
            let newest =
                prompted_at.max(self.tail.last.as_ref().map(|(_, at)| *at)).max(self.entry().started_at);
            if let Some(at) = rest::withdrawn_at(context, &self.claude).filter(|at| Some(*at) >= newest) {
                self.tail.last = Some((Outcome::Interrupted, at));
            }
        }
        self.team_idle_since =
            self.team_idle_since.zip(ended_at(&self.tail)).map(|(team, lead)| team.max(lead));
    }

    /// Whether a path from [`Changes::wait`] calls for another look.
    pub fn is_touched_by(&self, path: &Path) -> bool {
        let is_entry = registry::pid_of(path) == Some(self.claude.process.pid);
        let is_team = self.team.as_ref().is_some_and(|team| path.starts_with(&team.directory));
        is_entry || is_team || self.registry == path || self.transcript.starts_with(path)
    }

    pub fn status(&self) -> Status {
        if self.team_idle_since.is_some() { Status::Idle } else { self.entry().status() }
    }

    /// At `shell` the turn is over and the box takes input, though a background job still runs.
    pub fn is_at_box(&self) -> bool {
        matches!(self.status(), Status::Idle | Status::Shell)
    }

    /// What a person is needed for, if a dialog shows.
    pub fn dialog(&self) -> Option<&str> {
        (self.status() == Status::Waiting)
            .then(|| self.entry().waiting_for.as_deref().unwrap_or("input needed"))
    }

    pub fn stamps(&self) -> Stamps {
        let entry = self.entry();
        let written = || files::modified_ms(&self.registry.join(format!("{}.json", entry.pid)));
        Stamps {
            started_at: entry.started_at.unwrap_or_else(|| self.claude.process.started_ms()),
            idle_since: self
                .team_idle_since
                .or(entry.status_updated_at)
                .or_else(written)
                .unwrap_or_else(clock::now_ms),
            prompted_at: entry.prompted_at,
        }
    }
}

fn locate(context: &Context, account: &Account, entry: &Entry, changes: &mut Changes) -> PathBuf {
    let found = transcript::find(context, &entry.cwd, &entry.session_id);
    let path = found.unwrap_or_else(|| transcript::predicted(account, &entry.cwd, &entry.session_id));
    let path = files::canonical_or_same(&path);
    path.parent().inspect(|folder| changes.watch(folder));
    path
}

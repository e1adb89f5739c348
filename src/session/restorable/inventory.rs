//! What the panes, the launch record and the transcripts say about a directory's conversations.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::Candidate;
use crate::api::{Result, SessionId};
use crate::host::claude::places;
use crate::host::claude::registry::Claude;
use crate::host::claude::transcript::Finder;
use crate::host::claude::transcript::{self, Transcript};
use crate::host::context::Context;
use crate::host::process::Process;
use crate::host::{files, process, records};
use crate::rules::record::{self, Record};
use crate::rules::restore;
use crate::rules::settings::Key;
use crate::session::observe::{Session, Sessions};
use crate::session::target::slug_of;

pub struct Inventory<'a> {
    pub context: &'a Context,
    pub sessions: Sessions,
    pub records: Vec<Record>,
    pub dismissed: HashSet<SessionId>,
    /// Epoch milliseconds.
    pub boot: Option<u64>,
    hub_home: PathBuf,
    finder: Finder<'a>,
    by_id: HashMap<SessionId, usize>,
    by_place: HashMap<PathBuf, Vec<usize>>,
    interrupted: HashSet<SessionId>,
    /// The directory of each of `sessions.managed`.
    seats: Vec<Option<PathBuf>>,
}

impl<'a> Inventory<'a> {
    pub fn read(context: &'a Context, sessions: Sessions) -> Result<Self> {
        let mut records = records::launched(context)?;
        records.retain(|record| crate::rules::target::is_session_id(&record.id) && record.path.is_absolute());
        let interrupted: HashSet<_> =
            record::interrupted(&records, records::is_alive).iter().map(|record| record.id.clone()).collect();
        let (finder, mut by_place) = (Finder::new(context), HashMap::<_, Vec<_>>::new());
        for (index, record) in records.iter_mut().enumerate() {
            record.path = records::place(&finder, record);
            by_place.entry(record.path.clone()).or_default().push(index);
        }
        let boot = match context.settings.text(Key::RestoreBootEpoch) {
            "" => process::boot_ms(),
            _ => Some(context.settings.number(Key::RestoreBootEpoch).saturating_mul(1000)),
        };
        let mut inventory = Self {
            by_id: records.iter().enumerate().map(|(index, record)| (record.id.clone(), index)).collect(),
            dismissed: records::dismissed(context)?,
            hub_home: context.place(Key::HubHome),
            seats: Vec::new(),
            finder,
            context,
            sessions,
            records,
            boot,
            by_place,
            interrupted,
        };
        inventory.seats =
            inventory.sessions.managed.iter().map(|session| inventory.seat_of(session)).collect();
        Ok(inventory)
    }

    /// A stopped pane of the shell version's only shows where its user has gone since.
    fn seat_of(&self, session: &Session) -> Option<PathBuf> {
        let from_conversation = || {
            let id = session.id.as_ref().filter(|_| !session.is_running())?;
            let recorded = self.record(id).map(|record| record.path.clone());
            recorded.or_else(|| places::home(&session.transcript(self.context)?))
        };
        from_conversation().or(session.place.clone())
    }

    /// Each session whose directory can be told, with that directory.
    pub fn seats(&self) -> impl Iterator<Item = (&Session, &Path)> {
        self.sessions
            .managed
            .iter()
            .zip(&self.seats)
            .filter_map(|(session, at)| Some((session, at.as_deref()?)))
    }

    /// The session of a directory. A running one comes first.
    pub fn session_at(&self, place: &Path) -> Option<&Session> {
        let here = self.seats().filter(|(_, at)| at.as_os_str() == place.as_os_str());
        here.map(|(session, _)| session).min_by_key(|session| !session.is_running())
    }

    pub fn record(&self, id: &SessionId) -> Option<&Record> {
        self.by_id.get(id).map(|index| &self.records[*index])
    }

    /// Oldest first.
    pub fn records_at(&self, place: &Path) -> impl DoubleEndedIterator<Item = &Record> {
        self.by_place.get(place).into_iter().flatten().map(|index| &self.records[*index])
    }

    /// Whether it was running or asleep when its tmux server went down.
    pub fn went_down(&self, id: &SessionId) -> bool {
        self.interrupted.contains(id)
    }

    /// The claudes that have outlived their tmux server. One that the user resumed by hand is told
    /// from them by not having started together with the pane.
    pub fn leaving(&self) -> Vec<&Process> {
        let began_with_pane = |Claude { entry, process, .. }: &&Claude| {
            let record = self.record(&entry.session_id).filter(|record| self.went_down(&record.id));
            record.and_then(|record| record.seat.as_ref()).is_some_and(|seat| {
                let pane = Process { start: seat.start, ..process.clone() };
                seat.server.boot == process::boot_id()
                    && process.started_ms().abs_diff(pane.started_ms()) < 2000
            })
        };
        self.sessions.outside.iter().filter(began_with_pane).map(|claude| &claude.process).collect()
    }

    pub fn is_hub(&self, place: &Path) -> bool {
        place == self.hub_home
    }

    /// Its last sign of life, if it went down with a tmux server or may have with the machine.
    pub fn last_seen(&self, id: &SessionId, modified: Option<u64>) -> Option<u64> {
        let boot = self.boot.unwrap_or(u64::MAX);
        match self.record(id).and_then(|record| record.seat.as_ref()).filter(|_| self.went_down(id)) {
            Some(seat) => Some(restore::last_seen(seat.server.started_at, modified, boot)),
            None => modified.filter(|modified| *modified < boot),
        }
    }

    pub fn transcript(&self, place: &Path, id: &SessionId) -> Option<Transcript> {
        let file = self.finder.find(place, id)?;
        Some(Transcript { id: id.to_owned(), modified_ms: files::modified_ms(&file)?, file })
    }

    /// The transcripts that may be a directory's, newest first: those in its folder that are not
    /// recorded elsewhere, and those recorded here that began elsewhere.
    pub fn transcripts(&self, place: &Path) -> Vec<Transcript> {
        let mut found = transcript::of_place(self.context, place);
        found.retain(|transcript| self.record(&transcript.id).is_none_or(|record| record.path == place));
        let here: HashSet<_> = found.iter().map(|transcript| &transcript.id).collect();
        let is_away = |record: &&Record| record.fate.is_some() && !here.contains(&record.id);
        let away: Vec<_> =
            self.records_at(place).filter(is_away).filter_map(|r| self.transcript(place, &r.id)).collect();
        if !away.is_empty() {
            found.extend(away);
            found.sort_by_key(|transcript| std::cmp::Reverse(transcript.modified_ms));
        }
        found
    }

    /// Whether one of [`Self::transcripts`] is the directory's, and not that of another with the same folder.
    pub fn is_own(&self, transcript: &Transcript, place: &Path) -> bool {
        self.record(&transcript.id).is_some()
            || places::mentions(&transcript.file, place)
            || places::home(&transcript.file).is_none()
    }

    pub fn newest<'t>(&self, transcripts: &'t [Transcript], place: &Path) -> Option<&'t Transcript> {
        // A stranger's is taken for want of another, so that the plan says why it cannot come back.
        transcripts.iter().find(|transcript| self.is_own(transcript, place)).or(transcripts.first())
    }

    /// A directory's conversation: its pane's, else the one that went down there, else its newest.
    pub fn current(&self, place: &Path, transcripts: &[Transcript]) -> Option<SessionId> {
        let went_down = || self.records_at(place).rfind(|record| self.went_down(&record.id));
        let seen = self.session_at(place).and_then(|session| session.id.as_ref());
        let seen = seen.or_else(|| Some(&went_down()?.id));
        seen.or_else(|| Some(&self.newest(transcripts, place)?.id)).cloned()
    }

    /// `transcripts` are those of the directory, as far as they have been read.
    pub fn candidate(
        &self,
        place: &Path,
        id: &SessionId,
        transcripts: &[Transcript],
    ) -> Result<Candidate<'_>> {
        let session = self.session_at(place);
        let recorded = self.record(id).filter(|record| record.path == place && !record.hub);
        let slug = session.map(|session| &session.slug).or(recorded.and_then(|record| record.slug.as_ref()));
        let listed = transcripts.iter().position(|transcript| transcript.id == id);
        let is_unheard_of =
            |other: &&Transcript| self.record(&other.id).is_none() && self.is_own(other, place);
        let newer = transcripts[..listed.unwrap_or(0)].iter().find(is_unheard_of);
        Ok(Candidate {
            slug: slug.cloned().map_or_else(|| slug_of(self.context, place), Ok)?,
            place: place.to_owned(),
            id: id.to_owned(),
            transcript: listed.map(|index| transcripts[index].clone()).or_else(|| self.transcript(place, id)),
            session,
            named: false,
            newer: newer.map(|transcript| transcript.id.clone()),
        })
    }
}

//! The sessions that ccs has had, running or ended, and the conversations that each has gone through.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;

use super::observe::Sessions;
use super::target::{Ended, Target};
use crate::api::{Code, Labels, Result, SessionId, Slug};
use crate::host::claude::places;
use crate::host::context::Context;
use crate::host::git::{Repository, WORKTREES};
use crate::host::{files, records};
use crate::rules::record::Record;
use crate::rules::settings::{Key, expand_home};
use crate::rules::target;

/// One session from its start to its end, through every sleep, restore and `/clear`.
#[derive(Debug, Clone, Default)]
pub struct Life {
    pub slug: Option<Slug>,
    pub place: Option<PathBuf>,
    pub labels: Labels,
    /// The one that it had last comes last.
    pub ids: Vec<SessionId>,
}

pub struct Past {
    pub sessions: Sessions,
    pub records: IndexMap<SessionId, Record>,
    /// By the conversation that each began with. Those that ccs saw last come last.
    lives: IndexMap<SessionId, Life>,
}

impl Past {
    pub fn read(context: &Context) -> Result<Self> {
        let (sessions, records) = (Sessions::observe(context)?, records::launched(context)?);
        let records: IndexMap<_, _> = records.into_iter().map(|record| (record.id.clone(), record)).collect();
        let mut seen = Vec::new();
        for record in records.values() {
            let (place, labels) = (Some(record.path.clone()), record.options.labels.clone());
            let life = Life { slug: record.slug.clone(), place, labels, ids: vec![record.id.clone()] };
            seen.push((record.first(), life));
        }
        for session in &sessions.managed {
            let Some(id) = &session.id else { continue };
            // Where hooks are off, the conversation after a `/clear` has no record.
            let launched = session.pane.launch.as_ref().map_or(id, |(_, id)| id);
            let first = records.get(id).or(records.get(launched)).map_or(launched, Record::first);
            let (slug, place) = (Some(session.slug.clone()), session.place.clone());
            seen.push((first, Life { slug, place, labels: session.labels(), ids: vec![id.clone()] }));
        }
        let mut lives = IndexMap::<_, Life>::new();
        for (first, latest) in seen.into_iter().rev() {
            let life = lives.entry(first.clone()).or_insert_with(|| latest.clone());
            let earlier: Vec<_> = latest.ids.into_iter().filter(|id| !life.ids.contains(id)).collect();
            life.ids.splice(..0, earlier);
        }
        lives.reverse();
        Ok(Self { sessions, records, lives })
    }

    pub fn lives(&self) -> impl DoubleEndedIterator<Item = &Life> {
        self.lives.values()
    }

    pub fn life_of(&self, id: &SessionId) -> Option<&Life> {
        match self.records.get(id) {
            Some(record) => self.lives.get(record.first()),
            None => self.lives().rev().take(self.sessions.managed.len()).find(|life| life.ids.contains(id)),
        }
    }

    /// The session that began with this conversation, or else the one that has had it.
    pub fn begun_with(&self, id: &SessionId) -> Option<&Life> {
        self.lives.get(id).or_else(|| self.life_of(id))
    }

    /// The session that a caller names, or else the last one that had that name.
    pub fn named(&self, context: &Context, name: &str) -> Result<&Life> {
        let id = match self.sessions.named(context, name) {
            Ok(session) => session.id.clone(),
            Err(error) => Some(Ended::named(context, name)?.ok_or(error)?.id),
        };
        id.and_then(|id| self.life_of(&id)).ok_or_else(|| {
            Code::NoTranscript.error(format!("{name} has no conversation")).hint("`ccs ls` shows its state")
        })
    }

    /// The directory that a slug or a target names, which need not be there any more.
    pub fn place(&self, context: &Context, name: &str) -> Result<PathBuf> {
        let by_slug = self.lives().rfind(|life| life.slug.as_deref() == Some(name));
        if let Some(place) = by_slug.and_then(|life| life.place.clone()) {
            return Ok(place);
        }
        if name == "tmp" {
            return Ok(context.place(Key::ScratchRoot));
        }
        let path = expand_home(&context.caller.env, name);
        match Target::resolve(context, name) {
            Err(_) if target::is_explicit_path(&path) => {
                Ok(files::canonical_or_same(&context.absolute(path)))
            }
            target => Ok(target?.place),
        }
    }

    /// The directory that a conversation belongs to.
    pub fn place_of(&self, context: &Context, id: &SessionId, transcript: &Path) -> Option<PathBuf> {
        let recorded = self
            .records
            .get(id)
            .map(|record| records::place(&crate::host::claude::transcript::Finder::new(context), record));
        recorded.or_else(|| places::home(transcript)).or_else(|| places::last(transcript))
    }
}

/// The repository in which ccs made, or would make, a worktree at this place.
pub fn maker_of(place: &Path) -> Option<&Path> {
    let parent = place.parent()?;
    let has_siblings = || Repository::at(parent).is_some_and(|repository| repository.has_siblings());
    if parent.ends_with(WORKTREES) { parent.parent() } else { has_siblings().then_some(parent) }
}

/// The main checkout of the repository that a directory is in, or was in before it was removed.
pub fn repository_of(place: &Path) -> Option<PathBuf> {
    Repository::around(place).map(|(repository, _)| repository.top)
}

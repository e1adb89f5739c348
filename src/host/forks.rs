//! The conversation that a fork begins with.
//!
//! Claude Code writes a fork's transcript only at its first message. Until then, each start forks it anew from
//! a copy of the parent's, which neither grows with the parent nor goes with it.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::Context as _;

use super::claude::transcript;
use super::context::Context;
use super::files;
use crate::api::{Result, SessionId};

pub fn directory(context: &Context) -> PathBuf {
    context.state_dir().join("forks")
}

fn file(context: &Context, id: &SessionId) -> PathBuf {
    directory(context).join(format!("{}.jsonl", crate::rules::slug::sanitise(id)))
}

/// What a conversation that has no transcript is to begin with, if it is a fork.
pub fn origin(context: &Context, id: &SessionId) -> Option<PathBuf> {
    Some(file(context, id)).filter(|file| file.is_file())
}

/// When a fork's origin was copied, in epoch milliseconds, for as long as that is kept.
pub fn made_at(context: &Context, id: &SessionId) -> Option<u64> {
    files::modified_ms(&origin(context, id)?)
}

/// A transcript as it is at one moment. It is only ever appended to.
pub struct Moment(io::Take<File>);

impl Moment {
    pub fn of(transcript: &Path) -> Result<Self> {
        let opened = File::open(transcript).and_then(|file| Ok((file.metadata()?.len(), file)));
        let (length, file) = opened.with_context(|| format!("cannot read {}", transcript.display()))?;
        Ok(Self(file.take(length)))
    }

    /// The same, as it was at an earlier length.
    pub fn up_to(self, length: u64) -> Self {
        Self(self.0.into_inner().take(length))
    }

    /// Makes it the origin of a conversation.
    pub fn keep(mut self, context: &Context, id: &SessionId) -> Result<()> {
        let (directory, file) = (directory(context), file(context, id));
        files::make_private_dir(&directory)?;
        let mut write = || -> anyhow::Result<()> {
            let mut copy = tempfile::NamedTempFile::new_in(&directory)?;
            io::copy(&mut self.0, copy.as_file_mut())?;
            copy.as_file().sync_data()?;
            Ok(copy.persist(&file).map(drop)?)
        };
        Ok(write().with_context(|| format!("cannot write {}", file.display()))?)
    }
}

pub fn remove(context: &Context, id: &SessionId) {
    let _ = fs::remove_file(file(context, id));
}

/// Removes the origins that no conversation awaits. `is_settled` tells a file that no launch is about to record.
pub fn sweep(context: &Context, is_settled: impl Fn(&Path) -> bool) {
    let kept: Vec<_> = files::entries(&directory(context)).map(|entry| entry.path()).collect();
    let Some(Ok(records)) = (!kept.is_empty()).then(|| super::records::launched(context)) else { return };
    for path in kept {
        let is_spent = match records.iter().find(|record| file(context, &record.id) == path) {
            Some(record) => transcript::find(context, &record.path, &record.id)
                .is_some_and(|file| transcript::has_begun(context, &record.id, &file)),
            None => is_settled(&path),
        };
        is_spent.then(|| fs::remove_file(path));
    }
}

//! The files through which a claude's hooks and a server tell each other of requests.
//!
//! Each is named `<claude's pid>.<its start>.<id>.<kind>`, so it means nothing once that claude has gone.

use std::fs;
use std::io::Write;
use std::path::PathBuf;

use anyhow::Context as _;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::context::Context;
use super::files;
use super::process::{self, Process};
use crate::api::Result;

pub trait Note: Serialize + DeserializeOwned {
    const KIND: &'static str;
}

/// The notes of one claude.
pub struct Notes {
    directory: PathBuf,
    owner: String,
}

fn directory(context: &Context) -> PathBuf {
    context.state_dir().join("requests")
}

fn read<N: Note>(path: PathBuf) -> Option<N> {
    serde_json::from_str(&files::read_text(&path).ok()??).ok()
}

/// Every claude's notes of one kind whose names begin so.
fn starting_with<N: Note>(directory: &std::path::Path, start: &str) -> Vec<N> {
    let is_wanted = |name: &str| name.starts_with(start) && name.rsplit('.').next() == Some(N::KIND);
    let wanted = files::entries(directory).filter(|entry| entry.file_name().to_str().is_some_and(is_wanted));
    wanted.filter_map(|entry| read(entry.path())).collect()
}

pub fn of_everyone<N: Note>(context: &Context) -> Vec<N> {
    starting_with(&directory(context), "")
}

/// Removes what claudes that have gone left behind.
pub fn sweep(context: &Context) {
    let is_running = |name: &str| {
        let mut numbers = name.split('.');
        Some(process::is_running(numbers.next()?.parse().ok()?, numbers.next()?.parse().ok()?))
    };
    for entry in files::entries(&directory(context)) {
        if entry.file_name().to_str().and_then(is_running) == Some(false) {
            let _ = fs::remove_file(entry.path());
        }
    }
}

impl Notes {
    pub fn of(context: &Context, claude: &Process) -> Self {
        Self { directory: directory(context), owner: format!("{}.{}.", claude.pid, claude.start) }
    }

    fn path<N: Note>(&self, id: &str) -> PathBuf {
        self.directory.join(format!("{}{id}.{}", self.owner, N::KIND))
    }

    pub fn all<N: Note>(&self) -> Vec<N> {
        starting_with(&self.directory, &self.owner)
    }

    pub fn get<N: Note>(&self, id: &str) -> Option<N> {
        read(self.path::<N>(id))
    }

    /// It appears whole. It need not outlast a crash, so nothing waits for the disk.
    pub fn put<N: Note>(&self, id: &str, note: &N) -> Result<()> {
        files::make_private_dir(&self.directory)?;
        let path = self.path::<N>(id);
        let write = || {
            let mut file = tempfile::Builder::new().prefix(&self.owner).tempfile_in(&self.directory)?;
            file.write_all(&serde_json::to_vec(note)?)?;
            file.persist(&path).map(drop).map_err(std::io::Error::from)
        };
        Ok(write().with_context(|| format!("cannot write {}", path.display()))?)
    }

    pub fn remove<N: Note>(&self, id: &str) {
        let _ = fs::remove_file(self.path::<N>(id));
    }
}

//! What is known of a turn's end before the transcript has it, or though it never will.
//!
//! The files are named after claude's pid, and mean nothing once that process is gone.

use std::fs::{self, File};
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use super::registry::Claude;
use crate::host::context::Context;
use crate::host::process::Process;
use crate::host::{clock, files};
use crate::rules::turn::report::{self, DIRECTORY};

fn directory(context: &Context) -> PathBuf {
    context.state_dir().join(DIRECTORY)
}

fn withdrawal(context: &Context, claude: &Claude) -> PathBuf {
    directory(context).join(format!("{}.withdrawn", claude.process.pid))
}

/// Notes that the latest prompt has come back into the box, of which the transcript says nothing.
pub fn note(context: &Context, claude: &Claude) {
    // Without the note, the next message only waits a few seconds longer.
    let _ = files::make_private_dir(&directory(context));
    let _ = fs::write(withdrawal(context, claude), clock::now_ms().to_string());
}

/// When that last happened.
pub fn withdrawn_at(context: &Context, claude: &Claude) -> Option<u64> {
    fs::read_to_string(withdrawal(context, claude)).ok()?.parse().ok()
}

/// While it exists, ccs's hooks copy what they are told of prompts and their ends into a file.
pub struct Listener {
    path: PathBuf,
    file: File,
    heard: Vec<u8>,
}

impl Listener {
    /// It takes the place of an earlier one, whose turn is over.
    pub fn new(context: &Context, claude: &Claude) -> Option<Self> {
        let path = directory(context).join(claude.process.pid.to_string());
        files::make_private_dir(&directory(context)).ok()?;
        let file = tempfile::NamedTempFile::new_in(directory(context)).ok()?.persist(&path).ok()?;
        Some(Self { path, file, heard: Vec::new() })
    }

    /// The reply to a message, if the hooks tell of a plain turn that ended just before claude became idle.
    pub fn reply(&mut self, idle_since: u64, is_message: impl Fn(&str) -> bool) -> Option<String> {
        self.file.read_to_end(&mut self.heard).ok()?;
        let stopped_at = clock::epoch_ms(self.file.metadata().ok()?.modified().ok()?);
        report::reply(&self.heard, stopped_at, idle_since, is_message)
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        if self.path.metadata().map(|now| now.ino()).ok() == self.file.metadata().map(|own| own.ino()).ok() {
            let _ = fs::remove_file(&self.path);
        }
    }
}

/// Removes the files of claudes that have exited.
pub fn sweep(context: &Context) {
    for path in files::entries(&directory(context)).map(|entry| entry.path()) {
        let pid = path.file_stem().and_then(|stem| stem.to_str()?.parse().ok());
        if pid.is_some_and(|pid| Process::get(pid).is_none()) {
            let _ = fs::remove_file(path);
        }
    }
}

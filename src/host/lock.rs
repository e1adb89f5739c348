//! File locks, which hold across callers and servers and end with the process.
//!
//! docs/architecture.md gives the order in which they are taken.

use std::fs::{self, File, OpenOptions, TryLockError};
use std::io;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Context as _;

use super::context::Context;
use super::{clock, deadline, files};
use crate::api::{Code, Result};
use crate::rules::settings::Key;
use crate::rules::slug;

/// Held until dropped.
pub struct Lock {
    file: File,
    path: PathBuf,
}

impl Lock {
    /// The lock on reading, changing and replacing a file.
    pub fn file(context: &Context, path: &Path) -> Result<Self> {
        Self::named(context, &format!("file {}", files::follow_links(path).display()))
    }

    /// Waits for longer than the slowest holder can take: a checkout and then a launch.
    pub fn named(context: &Context, what: &str) -> Result<Self> {
        let limit = super::run::slow_limit(context)
            + context.settings.seconds(Key::NewTimeout)
            + Duration::from_secs(60);
        let allowance = deadline::allowance(context);
        Self::within(context, what, limit.min(allowance))?.ok_or_else(|| {
            if allowance < limit {
                return deadline::passed(&format!("another ccs command is busy with the {what}"));
            }
            Code::Locked
                .error(format!("another ccs command is still busy with the {what}"))
                .hint("try again when it is done")
        })
    }

    /// None if someone else held it for all of `limit`.
    pub fn within(context: &Context, what: &str, limit: Duration) -> Result<Option<Self>> {
        let directory = context.state_dir().join("locks");
        files::make_private_dir(&directory)
            .map_err(|error| error.hint("ccs keeps its locks there; make it writable"))?;
        let path = directory.join(slug::hash(what.as_bytes(), 16));
        let taken = clock::poll(limit, || Self::try_at(&path).transpose()).transpose();
        Ok(taken.with_context(|| format!("cannot lock {}", path.display()))?)
    }

    pub fn try_at(path: &Path) -> io::Result<Option<Self>> {
        loop {
            let mut options = OpenOptions::new();
            let file =
                options.write(true).create(true).mode(0o600).custom_flags(libc::O_NOFOLLOW).open(path)?;
            match file.try_lock() {
                Err(TryLockError::WouldBlock) => return Ok(None),
                locked => locked?,
            }
            // The last holder removes the file, so the one just locked may no longer be the one at the path.
            let locked = file.metadata()?.ino();
            if path.metadata().is_ok_and(|current| current.ino() == locked) {
                return Ok(Some(Self { file, path: path.to_owned() }));
            }
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
        let _ = self.file.unlock();
    }
}

/// Removes the lock files that a killed server left.
pub fn sweep(context: &Context) {
    for entry in files::entries(&context.state_dir().join("locks")) {
        drop(Lock::try_at(&entry.path()));
    }
}

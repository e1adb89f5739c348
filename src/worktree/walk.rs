//! Walking, copying and deleting without following links, where anything that cannot be read is an error.

use std::collections::VecDeque;
use std::fs::{self, DirEntry, Metadata};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;

use anyhow::Context as _;

use crate::api::Result;
use crate::host::files;

pub enum Step<T> {
    /// Go on, and into the entry if it is a directory.
    Enter,
    Skip,
    Found(T),
}

/// Visits what lies below `top`, shallowest first, until something is found.
pub fn find<T>(top: &Path, mut visit: impl FnMut(&DirEntry) -> io::Result<Step<T>>) -> Result<Option<T>> {
    let mut pending = VecDeque::from([top.to_owned()]);
    while let Some(directory) = pending.pop_front() {
        let mut read = || -> io::Result<Option<T>> {
            for entry in fs::read_dir(&directory)? {
                let entry = entry?;
                match visit(&entry)? {
                    Step::Found(found) => return Ok(Some(found)),
                    Step::Enter if entry.file_type()?.is_dir() => pending.push_back(entry.path()),
                    _ => {}
                }
            }
            Ok(None)
        };
        if let Some(found) = read().with_context(|| format!("cannot read in {}", directory.display()))? {
            return Ok(Some(found));
        }
    }
    Ok(None)
}

/// The start of a regular file. Opening anything else, such as a FIFO, could hang.
pub fn read_small(file: &Path) -> Option<Vec<u8>> {
    file.symlink_metadata().ok().filter(|metadata| metadata.is_file())?;
    files::read_start(file, &mut [0; 4096]).map(<[u8]>::to_vec)
}

/// Seconds and nanoseconds, by the file system's own clock.
pub type Time = (i64, i64);

pub fn modified(metadata: &Metadata) -> Time {
    (metadata.mtime(), metadata.mtime_nsec())
}

/// Unlike the time of modification, no program can set this one back.
pub fn changed(metadata: &Metadata) -> Time {
    (metadata.ctime(), metadata.ctime_nsec())
}

/// Copies a file with its mode, so that a crash leaves all of it under that name or nothing.
pub fn copy_file(from: &Path, to: &Path) -> io::Result<()> {
    // The name is fixed, so that the next attempt clears away what a crash left.
    let partial = to.with_file_name(".ccs-copying");
    let _ = fs::remove_file(&partial);
    fs::copy(from, &partial)
        .and_then(|_| fs::rename(&partial, to))
        .inspect_err(|_| drop(fs::remove_file(&partial)))
}

/// Deletes a directory with all that is in it.
pub fn delete(directory: &Path) -> Result<()> {
    let mut deleted = fs::remove_dir_all(directory);
    if deleted.is_err() {
        // Some tools make the directories of their caches read-only.
        find::<()>(directory, |entry| {
            if entry.file_type()?.is_dir() {
                let _ = fs::set_permissions(entry.path(), fs::Permissions::from_mode(0o700));
            }
            Ok(Step::Enter)
        })?;
        deleted = fs::remove_dir_all(directory);
    }
    Ok(deleted.with_context(|| format!("cannot delete {}", directory.display()))?)
}

/// Copies a file, a link or a directory with all that is in it, in place of any file or link that is there.
/// Pipes and sockets hold nothing, and are passed over.
pub fn copy_over(from: &Path, to: &Path) -> io::Result<()> {
    // A link takes no time and no room, and keeps the file's times.
    copy_with(from, to, |from, to| fs::hard_link(from, to).or_else(|_| copy_file(from, to)))
}

/// As [`copy_over`], for files that may yet be written to.
pub fn copy_apart(from: &Path, to: &Path) -> io::Result<()> {
    copy_with(from, to, copy_file)
}

fn copy_with(from: &Path, to: &Path, file: fn(&Path, &Path) -> io::Result<()>) -> io::Result<()> {
    let metadata = from.symlink_metadata()?;
    match to.symlink_metadata() {
        Ok(there) if there.is_dir() && !metadata.is_dir() => fs::remove_dir(to)?,
        Ok(there) if !there.is_dir() => fs::remove_file(to)?,
        _ => {}
    }
    if metadata.is_symlink() {
        std::os::unix::fs::symlink(from.read_link()?, to)
    } else if metadata.is_dir() {
        fs::create_dir_all(to)?;
        for entry in fs::read_dir(from)? {
            let name = entry?.file_name();
            copy_with(&from.join(&name), &to.join(&name), file)?;
        }
        fs::set_permissions(to, metadata.permissions())
    } else if metadata.is_file() {
        file(from, to)
    } else {
        Ok(())
    }
}

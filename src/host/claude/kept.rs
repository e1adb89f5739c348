//! A second hard link to each open conversation's transcript.
//!
//! Claude Code deletes every transcript that has not changed for `cleanupPeriodDays`, be its session asleep,
//! quiet or awaiting a restore. A link costs no space, and follows all that is appended.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::{Path, PathBuf};

use anyhow::Context as _;

use super::account;
use crate::api::{Result, SessionId};
use crate::host::context::Context;
use crate::host::files;
use crate::host::lock::Lock;
use crate::rules::slug::sanitise;

/// In a conversation's directory, the symlink that says where its transcript belongs. Each other entry is a
/// part: a claude that runs through a sweep goes on in a new file.
const ORIGIN: &str = "origin";
const DEFAULT_DAYS: i64 = 30;

fn root(context: &Context) -> PathBuf {
    context.state_dir().join("kept")
}

fn directory(context: &Context, id: &SessionId) -> PathBuf {
    root(context).join(sanitise(id))
}

/// The conversations that have a link.
pub fn all(context: &Context) -> Vec<SessionId> {
    files::entries(&root(context))
        .filter_map(|entry| entry.file_name().into_string().ok())
        .map(SessionId::new)
        .collect()
}

/// Oldest first.
fn parts(directory: &Path) -> Vec<(PathBuf, Metadata)> {
    let paths =
        files::entries(directory).filter(|entry| entry.file_name() != ORIGIN).map(|entry| entry.path());
    let mut parts: Vec<_> = paths.filter_map(|path| Some((path.clone(), path.metadata().ok()?))).collect();
    parts.sort_by_key(|(_, part)| part.mtime());
    parts
}

/// Whether the other link went when the file was old enough for the sweep. One that went sooner was deleted on
/// purpose, or replaced.
fn was_swept(context: &Context, origin: &Path, part: &Metadata) -> bool {
    let days = || {
        let account =
            account::known(context).into_iter().find(|account| origin.starts_with(&account.projects))?;
        let settings = files::read_text(&account.home.join("settings.json")).ok()??;
        serde_json::from_str::<serde_json::Value>(&settings).ok()?["cleanupPeriodDays"].as_i64()
    };
    part.nlink() == 1
        && part.ctime() - part.mtime() >= days().unwrap_or(DEFAULT_DAYS).max(1).saturating_mul(86_400)
}

fn remove(part: &Path) {
    let _ = part.read_link().map(fs::remove_file);
    let _ = fs::remove_file(part);
}

/// Makes sure that the transcript has its link.
pub fn keep(context: &Context, id: &SessionId, transcript: &Path) -> Result<()> {
    let (directory, Ok(file)) = (directory(context, id), transcript.metadata()) else { return Ok(()) };
    let (part, origin) = (directory.join(file.ino().to_string()), directory.join(ORIGIN));
    if part.exists() && origin.read_link().is_ok_and(|known| known == transcript) {
        return Ok(());
    }
    files::make_private_dir(&directory)?;
    let _lock = Lock::file(context, &directory)?;
    let is_obsolete = |other: &Metadata| other.ino() != file.ino() && !was_swept(context, transcript, other);
    parts(&directory).iter().filter(|(_, other)| is_obsolete(other)).for_each(|(other, _)| remove(other));
    let link = || {
        let _ = fs::remove_file(&origin);
        symlink(transcript, &origin)?;
        match fs::hard_link(transcript, &part) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(()),
            // A hard link cannot leave its file system, and the sweep takes only names that end in `.jsonl`.
            Err(error) if error.kind() == ErrorKind::CrossesDevices => {
                let beside = transcript.with_extension(format!("{}.ccs-kept", file.ino()));
                fs::hard_link(transcript, &beside).and_then(|()| symlink(beside, &part))
            }
            linked => linked,
        }
    };
    Ok(link().with_context(|| format!("cannot keep {} from Claude Code's sweep", transcript.display()))?)
}

/// Where the transcript belongs, and the parts of it that only ccs still has.
fn swept(context: &Context, id: &SessionId) -> Option<(PathBuf, Vec<PathBuf>)> {
    let directory = directory(context, id);
    let origin = directory.join(ORIGIN).read_link().ok()?;
    let parts = parts(&directory).into_iter().filter(|(_, part)| was_swept(context, &origin, part));
    let parts: Vec<_> = parts.map(|(path, _)| path).collect();
    (!parts.is_empty()).then_some((origin, parts))
}

pub fn has_swept(context: &Context, id: &SessionId) -> bool {
    swept(context, id).is_some()
}

/// Puts back what the sweep took, ahead of what has been written since, and returns the transcript. If one is
/// there, no claude may be writing it.
pub fn put_back(context: &Context, id: &SessionId) -> Result<Option<PathBuf>> {
    if !has_swept(context, id) {
        return Ok(None);
    }
    let lock = Lock::file(context, &directory(context, id))?;
    let Some((origin, parts)) = swept(context, id) else {
        return Ok(files::canonical(directory(context, id).join(ORIGIN)).ok());
    };
    let folder = origin.parent().unwrap_or(&origin);
    let write = || -> io::Result<()> {
        fs::create_dir_all(folder)?;
        if let ([only], false) = (&parts[..], origin.exists()) {
            return fs::hard_link(files::canonical(only)?, &origin);
        }
        let mut whole = tempfile::NamedTempFile::new_in(folder)?;
        for part in parts.iter().chain(origin.exists().then_some(&origin)) {
            io::copy(&mut File::open(part)?, &mut whole)?;
        }
        whole.as_file().sync_data()?;
        whole.persist(&origin)?;
        parts.iter().for_each(|part| remove(part));
        Ok(())
    };
    write().with_context(|| format!("cannot put back {}", origin.display()))?;
    drop(lock);
    keep(context, id, &origin).map(|()| Some(origin))
}

/// Leaves the transcript to Claude Code.
pub fn release(context: &Context, id: &SessionId) {
    let directory = directory(context, id);
    parts(&directory).iter().for_each(|(part, _)| remove(part));
    let _ = fs::remove_dir_all(directory);
}

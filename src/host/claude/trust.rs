//! The trust store, `~/.claude.json`, which also holds the user's login and settings.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::account::{self, Account};
use crate::api::{Code, Error, Result};
use crate::host::context::Context;
use crate::host::git::{self, linked};
use crate::host::lock::Lock;
use crate::host::{clock, files};
use crate::rules::json_edit;

/// Claude Code takes its lock for abandoned after this long.
const STALE_LOCK_MS: u64 = 10_000;

/// A claude writes the file about fifteen times as it starts.
const MAX_ATTEMPTS: usize = 50;

fn key(place: &Path) -> [&str; 3] {
    ["projects", place.to_str().unwrap_or_default(), "hasTrustDialogAccepted"]
}

fn broken(file: &Path, cause: serde_json::Error) -> Error {
    Code::TrustStore
        .error(format!(
            "{} is not valid JSON of the expected shape ({cause}), and was left alone",
            file.display()
        ))
        .hint("mend it, or copy back one of Claude Code's backups from ~/.claude/backups")
}

fn read(file: &Path) -> Result<String> {
    Ok(files::read_text(file)?.unwrap_or_else(|| "{}\n".into()))
}

/// Whether the directory itself has been trusted.
pub fn is_trusted(account: &Account, place: &Path) -> Result<bool> {
    is_any_trusted(account, [place])
}

/// Whether Claude Code works there without asking. It takes a parent's trust, but not from outside the
/// repository, and a worktree has its main checkout's.
pub fn covers(account: &Account, place: &Path) -> Result<bool> {
    let top = git::top(place);
    let main = top.and_then(linked::confirmed_main);
    let above = place.ancestors().take_while(|above| top.is_none_or(|top| above.starts_with(top)));
    is_any_trusted(account, above.chain(main.as_deref()))
}

fn is_any_trusted<'a>(account: &Account, places: impl IntoIterator<Item = &'a Path>) -> Result<bool> {
    let file = account.trust_file.clone();
    let document = read(&file)?;
    for place in places {
        if json_edit::get(&document, &key(place)).map_err(|cause| broken(&file, cause))? == Some("true") {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Trusts a directory. False if it was trusted already.
pub fn grant(context: &Context, account: &Account, place: &Path) -> Result<bool> {
    let file = account.trust_file.clone();
    // A claude that cannot get the lock at once may write without it. So ccs replaces only the content
    // that it edited, and reads its own back.
    let mut has_written = false;
    for _ in 0..MAX_ATTEMPTS {
        if is_trusted(account, place)? {
            return Ok(has_written);
        }
        let _ours = Lock::file(context, &file)?;
        let _theirs = SharedLock::take(&file)?;
        let before = read(&file)?;
        let edited = json_edit::set(&before, &key(place), "true").map_err(|cause| broken(&file, cause))?;
        has_written |= files::replace_if(&file, &edited, || read(&file).is_ok_and(|now| now == before))?;
    }
    Err(overwritten(&file))
}

/// Replaces a file that running claudes write too, if `edit` has a new text for it.
pub fn edit_shared(context: &Context, file: &Path, edit: impl Fn(&str) -> Option<String>) -> Result<()> {
    let edited = || Ok::<_, Error>(files::read_text(file)?.and_then(|before| Some((edit(&before)?, before))));
    for _ in 0..MAX_ATTEMPTS {
        if edited()?.is_none() {
            return Ok(());
        }
        let _ours = Lock::file(context, file)?;
        let _theirs = SharedLock::take(file)?;
        if let Some((after, before)) = edited()? {
            files::replace_if(file, &after, || read(file).is_ok_and(|now| now == before))?;
        }
    }
    Err(overwritten(file))
}

fn overwritten(file: &Path) -> Error {
    Code::Changed
        .error(format!("something keeps overwriting {}", file.display()))
        .hint("run the command again")
}

fn lock_path(file: &Path) -> PathBuf {
    format!("{}.lock", file.display()).into()
}

fn is_stale(lock: &Path) -> bool {
    files::modified_ms(lock).is_some_and(|made| clock::now_ms().abs_diff(made) > STALE_LOCK_MS)
}

fn remove_if_stale(lock: &Path) {
    if is_stale(lock) {
        let _ = std::fs::remove_dir(lock);
    }
}

/// Removes each account's [`SharedLock`] if Claude Code too would take it for abandoned.
pub fn break_stale_locks(context: &Context) {
    for account in account::known(context) {
        let lock = lock_path(&account.trust_file);
        // Another server may be breaking it too, and taking it anew.
        if is_stale(&lock)
            && let Ok(_ours) = Lock::file(context, &account.trust_file)
        {
            remove_if_stale(&lock);
        }
    }
}

/// The directory that Claude Code makes beside the file while it writes.
struct SharedLock(PathBuf);

impl SharedLock {
    fn take(file: &Path) -> Result<Self> {
        let path = lock_path(file);
        let attempt = || match std::fs::create_dir(&path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                remove_if_stale(&path);
                None
            }
            made => Some(made),
        };
        files::make_private_dir(file.parent().unwrap_or(file))?;
        match clock::poll(Duration::from_millis(2 * STALE_LOCK_MS), attempt) {
            Some(Ok(())) => Ok(Self(path)),
            Some(Err(error)) => Err(Code::Fail.error(format!("cannot create {}: {error}", path.display()))),
            None => Err(Code::Locked
                .error(format!("{} stays held", path.display()))
                .hint("run the command again")),
        }
    }
}

impl Drop for SharedLock {
    fn drop(&mut self) {
        let _ = std::fs::remove_dir(&self.0);
    }
}

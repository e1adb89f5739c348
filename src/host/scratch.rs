//! Scratch directories, and the mark that proves ccs made one.

use std::collections::BTreeSet;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::Context as _;
use serde_json::{Value, json};

use super::claude::transcript;
use super::context::Context;
use super::{clock, failpoint, files};
use crate::api::Result;
use crate::rules::settings::Key;
use crate::rules::slug;

pub const MARK: &str = ".ccs.json";

const PARKED: &str = ".ccs-removing";

pub fn root(context: &Context) -> PathBuf {
    context.place(Key::ScratchRoot)
}

/// Whether a canonical path lies directly in the scratch root.
pub fn is_scratch(context: &Context, place: &Path) -> bool {
    place.parent() == Some(&root(context))
}

/// A path that neither exists nor has transcripts.
pub fn draw(context: &Context) -> PathBuf {
    let root = root(context);
    loop {
        let place = root.join(&uuid::Uuid::new_v4().simple().to_string()[..8]);
        if place.symlink_metadata().is_err() && transcript::of_place(context, &place).is_empty() {
            return place;
        }
    }
}

/// The path for a conversation whose id the caller chose. It is the same each time, so the call can be repeated.
pub fn of_conversation(
    context: &Context,
    id: &str,
    record: Option<&crate::rules::record::Record>,
) -> PathBuf {
    let recorded = record.map(|record| record.path.clone()).filter(|place| is_scratch(context, place));
    let derived = |attempt: u32| root(context).join(slug::hash(format!("{id} {attempt}").as_bytes(), 4));
    let is_its_own = |place: &PathBuf| {
        place.symlink_metadata().is_err() || mark(place).is_some_and(|mark| mark["issuedSessionId"] == id)
    };
    recorded.or_else(|| (0..).map(derived).find(is_its_own)).unwrap_or_else(|| draw(context))
}

/// Makes the directory, which must not exist, with its mark.
pub fn create(context: &Context, place: &Path, session_id: &str) -> Result<()> {
    let mark = json!({
        "schema": 1,
        "workspaceId": slug::base_name(place),
        "kind": "scratch",
        "issuedAt": clock::now_iso(),
        "issuedBy": {
            "ccs": env!("CARGO_PKG_VERSION"),
            "host": rustix::system::uname().nodename().to_string_lossy(),
            "sessionId": context.variable("CLAUDE_CODE_SESSION_ID"),
        },
        "issuedSlug": slug::of_scratch(place),
        "issuedSessionId": session_id,
    });
    let create = || {
        fs::create_dir_all(place.parent().unwrap_or(place))?;
        fs::create_dir(place)?;
        fs::write(place.join(MARK), format!("{mark}\n")).inspect_err(|_| {
            let _ = fs::remove_file(place.join(MARK));
            let _ = fs::remove_dir(place);
        })
    };
    Ok(create().with_context(|| format!("cannot create {}", place.display()))?)
}

/// Where a mark lies while its directory is being removed. Were it deleted first, a crash would leave a
/// directory that ccs could no longer prove to be its own.
fn parked_mark(place: &Path) -> PathBuf {
    place.with_file_name(format!(".{}{PARKED}", slug::base_name(place)))
}

/// The directories in the scratch root, and those of which only a parked mark is left, sorted.
pub fn all(context: &Context) -> BTreeSet<PathBuf> {
    let place = |entry: fs::DirEntry| {
        let path = entry.path();
        match slug::base_name(&path).strip_prefix('.').and_then(|name| name.strip_suffix(PARKED)) {
            Some(name) => Some(path.with_file_name(name)).filter(|place| has_only_its_mark_left(place)),
            None => entry.file_type().ok()?.is_dir().then_some(path),
        }
    };
    files::entries(&root(context)).filter_map(place).collect()
}

/// The mark in `file`, if it was issued for `place`. One that was copied from another directory was not.
fn read_mark(file: &Path, place: &Path) -> Option<Value> {
    file.symlink_metadata().ok()?.is_file().then_some(())?;
    let mark: Value = serde_json::from_str(&files::read_text(file).ok()??).ok()?;
    (mark["kind"] == "scratch" && mark["workspaceId"] == slug::base_name(place) && mark["schema"].is_u64())
        .then_some(mark)
}

/// The directory's mark, if it is valid.
pub fn mark(place: &Path) -> Option<Value> {
    place.symlink_metadata().ok()?.is_dir().then_some(())?;
    let file = Some(place.join(MARK)).filter(|file| file.symlink_metadata().is_ok());
    read_mark(&file.unwrap_or_else(|| parked_mark(place)), place)
}

/// Whether `directory` is the scratch directory `place` under another name.
pub fn was_moved_to(place: &Path, directory: &Path) -> bool {
    read_mark(&directory.join(MARK), place).is_some()
}

/// Whether it holds a valid mark and nothing else.
pub fn is_empty(place: &Path) -> bool {
    let only_mark =
        |mut entries: fs::ReadDir| entries.all(|entry| entry.is_ok_and(|entry| entry.file_name() == MARK));
    mark(place).is_some() && fs::read_dir(place).is_ok_and(only_mark)
}

/// Whether a removal was cut short just before its last step.
pub fn has_only_its_mark_left(place: &Path) -> bool {
    place.symlink_metadata().is_err() && read_mark(&parked_mark(place), place).is_some()
}

/// Removes a directory that is empty. False if it is not, or ceased to be.
pub fn remove_if_empty(place: &Path) -> Result<bool> {
    let (file, parked) = (place.join(MARK), parked_mark(place));
    let failed = || format!("cannot remove {}", place.display());
    if !has_only_its_mark_left(place) {
        if !is_empty(place) {
            return Ok(false);
        }
        if file.exists() {
            fs::rename(&file, &parked).with_context(failed)?;
        }
        failpoint::reach("scratch-unmarked");
        // rmdir refuses a directory into which something was written meanwhile. That gets its mark back.
        if let Err(error) = fs::remove_dir(place) {
            fs::rename(&parked, &file).with_context(|| format!("cannot put back {}", file.display()))?;
            let is_filled = error.kind() == ErrorKind::DirectoryNotEmpty;
            return if is_filled { Ok(false) } else { Ok(Err(error).with_context(failed)?) };
        }
        failpoint::reach("scratch-removed");
    }
    fs::remove_file(&parked).with_context(failed)?;
    Ok(true)
}

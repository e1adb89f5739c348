//! Scratch directories, and the mark that proves ccs made one.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Context as _;
use serde_json::{Value, json};

use super::claude::transcript;
use super::context::Context;
use super::{clock, files};
use crate::api::Result;
use crate::rules::settings::Key;
use crate::rules::slug;

pub const MARK: &str = ".ccs.json";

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
        if place.symlink_metadata().is_err() && !transcript::folder(context, &place).exists() {
            return place;
        }
    }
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

/// The directory's mark, if it is valid. One that was copied from another directory is not.
pub fn mark(place: &Path) -> Option<Value> {
    let file = place.join(MARK);
    (place.symlink_metadata().ok()?.is_dir() && file.symlink_metadata().ok()?.is_file()).then_some(())?;
    let mark: Value = serde_json::from_str(&files::read_text(&file).ok()??).ok()?;
    (mark["kind"] == "scratch" && mark["workspaceId"] == slug::base_name(place) && mark["schema"].is_u64())
        .then_some(mark)
}

/// Whether it holds a valid mark and nothing else.
pub fn is_empty(place: &Path) -> bool {
    let only_mark =
        |mut entries: fs::ReadDir| entries.all(|entry| entry.is_ok_and(|entry| entry.file_name() == MARK));
    mark(place).is_some() && fs::read_dir(place).is_ok_and(only_mark)
}

/// Removes a directory that is empty. False if it is not, or ceased to be.
pub fn remove_if_empty(place: &Path) -> Result<bool> {
    let file = place.join(MARK);
    let Some(mark) = files::read_text(&file).ok().flatten().filter(|_| is_empty(place)) else {
        return Ok(false);
    };
    fs::remove_file(&file).with_context(|| format!("cannot remove {}", file.display()))?;
    super::failpoint::reach("scratch-unmarked");
    // rmdir refuses a directory into which something was written meanwhile. That gets its mark back.
    if fs::remove_dir(place).is_ok() {
        return Ok(true);
    }
    fs::write(&file, mark).with_context(|| format!("cannot put back {}", file.display()))?;
    Ok(false)
}

//! Clearing away what a killed server left. Each server does it as it exits.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::host::claude::{rest, trust};
use crate::host::context::Context;
use crate::host::lock::{self, Lock};
use crate::host::notes;
use crate::host::own;
use crate::host::{clock, files, receipts};
use crate::rules::settings::Key;

/// No step between making one of these files and using it takes this long.
const ABANDONED: Duration = Duration::from_secs(60);

pub fn sweep(context: &Context) {
    let scripts = files::entries(&own::scripts(context)).map(|entry| entry.path());
    let hub = context.place(Key::HubHome);
    let replaced = [Key::TrustFile, Key::LaunchedFile, Key::DismissedFile].map(|key| context.path(key));
    let of_hub = ["state.json", "paused", "CLAUDE.md", ".claude/settings.json"].map(|name| hub.join(name));
    let is_abandoned = |file: &Path| {
        files::modified_ms(file)
            .is_some_and(|written| Duration::from_millis(clock::now_ms().abs_diff(written)) > ABANDONED)
    };
    scripts.filter(|script| is_abandoned(script)).for_each(|script| drop(fs::remove_file(script)));
    // Among these are specs, whose secrets must not outlast their conversations.
    // Deeper down lie the user's own files, which `discard` has saved.
    let of_state = folders(&context.state_dir(), 2).into_iter().flat_map(|folder| files::unfinished(&folder));
    for file in &Vec::from_iter(replaced.into_iter().chain(of_hub).chain(of_state)) {
        // Another server may be about to write one of the same name.
        let temporary = files::temporary(file);
        if is_abandoned(&temporary)
            && let Ok(_lock) = Lock::file(context, file)
        {
            let _ = fs::remove_file(temporary);
        }
    }
    crate::host::forks::sweep(context, is_abandoned);
    trust::break_stale_locks(context);
    lock::sweep(context);
    receipts::sweep(context);
    rest::sweep(context);
    notes::sweep(context);
}

/// A directory, and those below it down to a depth.
fn folders(top: &Path, depth: usize) -> Vec<PathBuf> {
    let inside =
        files::entries(top).filter(|entry| depth > 0 && entry.file_type().is_ok_and(|kind| kind.is_dir()));
    inside.flat_map(|entry| folders(&entry.path(), depth - 1)).chain([top.to_owned()]).collect()
}

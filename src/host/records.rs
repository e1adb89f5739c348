//! The launched file and the dismissed file.

use std::cell::LazyCell;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::claude::account::Account;
use super::claude::{places, registry, transcript};
use super::context::Context;
use super::lock::Lock;
use super::specs;
use super::{clock, files, process};
use crate::api::{Result, SessionId};
use crate::rules::record::{self, Fate, Record, Seat, Server};
use crate::rules::settings::Key;

/// How far the start time of a process may lie before the truth.
const CLOCK_STEP_MS: u64 = 20;

fn read(context: &Context, key: Key) -> Result<Vec<Record>> {
    Ok(record::parse(&files::read_lines(&context.path(key))?))
}

/// The conversations that ccs started, oldest first.
pub fn launched(context: &Context) -> Result<Vec<Record>> {
    read(context, Key::LaunchedFile)
}

pub fn find(context: &Context, id: &SessionId) -> Result<Option<Record>> {
    Ok(launched(context)?.into_iter().find(|record| record.id == id))
}

/// The directory of a conversation, which for one that went down need not be the recorded one: `/cd` and
/// Claude Code's own worktrees move the transcript, and no hook tells ccs of it.
pub fn place(context: &Context, record: &Record) -> PathBuf {
    let later = || {
        let file = transcript::find(context, &record.path, &record.id)?;
        let last = (!places::is_filed_under(&file, &record.path)).then(|| places::last(&file))??;
        let later = last.ancestors().find(|place| places::is_filed_under(&file, place))?;
        // A conversation that was resumed here is filed elsewhere too, but is older and has not run here.
        let has_moved = began_in_its_pane(&file, record) || places::mentions(&file, &record.path);
        (later.is_dir() && has_moved).then(|| later.to_owned())
    };
    record.is_open().then(later).flatten().unwrap_or_else(|| record.path.clone())
}

fn began_in_its_pane(transcript: &Path, record: &Record) -> bool {
    let made = transcript.metadata().and_then(|file| file.created()).map(clock::epoch_ms);
    let opened = |seat: &Seat| seat.server.started_at + process::ms_between(seat.server.start, seat.start);
    made.ok()
        .zip(record.seat.as_ref().map(opened))
        .is_some_and(|(made, opened)| made > opened + CLOCK_STEP_MS)
}

/// The ids of the conversations that the user has finished with.
pub fn dismissed(context: &Context) -> Result<HashSet<SessionId>> {
    Ok(read(context, Key::DismissedFile)?.into_iter().map(|record| record.id).collect())
}

pub fn is_alive(server: &Server) -> bool {
    server.boot == process::boot_id() && process::is_running(server.pid, server.start)
}

fn is_taken(seat: &Seat) -> bool {
    seat.server.boot == process::boot_id() && process::is_running(seat.pid, seat.start)
}

/// Changes the launch record under its lock.
pub fn update(context: &Context, change: impl FnOnce(&mut Vec<Record>)) -> Result<()> {
    rewrite(context, Key::LaunchedFile, |records| {
        change(records);
        for record in records.iter_mut().filter(|record| record.fate == Some(Fate::Running)) {
            // Its pane was closed through plain tmux, so it will not have gone down with the server.
            if record.seat.as_ref().is_some_and(|seat| !is_taken(seat) && is_alive(&seat.server)) {
                record.fate = Some(Fate::Exited);
            }
        }
    })
}

/// Stores one conversation's record, made from the one that it has or from a blank one.
pub fn put(context: &Context, id: &SessionId, place: &Path, change: impl FnOnce(&mut Record)) -> Result<()> {
    update(context, |records| {
        let mut changed =
            records.iter().find(|record| record.id == id).cloned().unwrap_or(Record::new(id, place));
        changed.path = place.to_owned();
        change(&mut changed);
        record::put(records, changed);
    })
}

/// Where a conversation would have its transcript, for a message that says that it has none.
pub fn expected_transcript(context: &Context, place: &Path, id: &SessionId) -> PathBuf {
    let account = find(context, id).ok().flatten().and_then(|record| Account::of_record(context, &record));
    transcript::predicted(&account.unwrap_or_else(|| Account::of_caller(context)), place, id)
}

pub fn dismiss(context: &Context, conversations: &[(&SessionId, &Path)]) -> Result<()> {
    rewrite(context, Key::DismissedFile, |records| {
        conversations.iter().for_each(|(id, place)| record::put(records, Record::new(id, place)));
    })
}

pub fn undismiss(context: &Context, id: &SessionId) -> Result<()> {
    if !dismissed(context)?.contains(id) {
        return Ok(());
    }
    rewrite(context, Key::DismissedFile, |records| records.retain(|record| record.id != id))
}

/// Rewrites a file, dropping the conversations that have no transcript and that nothing holds or awaits.
fn rewrite(context: &Context, key: Key, change: impl FnOnce(&mut Vec<Record>)) -> Result<()> {
    let file = context.path(key);
    let _lock = Lock::file(context, &file)?;
    let mut records = read(context, key)?;
    change(&mut records);

    let interrupted: HashSet<_> =
        record::interrupted(&records, process::boot_id(), is_alive).iter().map(|r| r.id.clone()).collect();
    let live = LazyCell::new(|| registry::live(context));
    let (known, mut dropped) = (super::claude::account::known(context), Vec::new());
    records.retain_mut(|record| {
        let is_under = |account: &Account| transcript::predicted(account, &record.path, &record.id).exists();
        let written = known.iter().any(|account| is_under(account))
            || Account::of_record(context, record).is_some_and(|account| is_under(&account));
        record.used |= written && record.fate.is_some();
        let stays = written
            || record.seat.as_ref().is_some_and(is_taken)
            || interrupted.contains(&record.id)
            || live.iter().any(|claude| claude.entry.session_id == record.id)
            || transcript::find(context, &record.path, &record.id).is_some();
        dropped.extend((!stays && key == Key::LaunchedFile).then(|| record.id.clone()));
        stays
    });
    files::replace(&file, &records.iter().map(Record::line).collect::<String>())?;
    dropped.iter().for_each(|id| specs::remove(context, id));
    Ok(())
}

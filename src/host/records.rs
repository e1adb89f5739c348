//! The launched file and the dismissed file.

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::claude::account::Account;
use super::claude::kept;
use super::claude::transcript::Finder;
use super::claude::{places, registry, transcript};
use super::context::Context;
use super::lock::Lock;
use super::pending;
use super::specs;
use super::{clock, files, git, process, tmux};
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

/// The records on the lines that hold some text, without the cost of parsing the others.
fn mentioning(context: &Context, text: &str) -> Result<Vec<Record>> {
    let all = files::read_lines(&context.path(Key::LaunchedFile))?;
    let lines = all.lines().filter(|line| {
        line.contains(text) || line.get(..text.len()).is_some_and(|id| id.eq_ignore_ascii_case(text))
    });
    Ok(record::parse(&lines.collect::<Vec<_>>().join("\n")))
}

pub fn find(context: &Context, id: &SessionId) -> Result<Option<Record>> {
    Ok(mentioning(context, id)?.into_iter().find(|record| record.id == id))
}

/// The conversations that are on record in a place, oldest first.
pub fn at(context: &Context, place: &Path) -> Result<Vec<Record>> {
    let mut records = mentioning(context, &place.to_string_lossy().replace(['\t', '\n', '\r'], "?"))?;
    records.retain(|record| record.path == place);
    Ok(records)
}

pub fn identity(directory: &Path) -> Option<(u64, u64)> {
    let found = directory.symlink_metadata().ok().filter(|found| found.is_dir())?;
    Some((found.ino(), clock::epoch_ms(found.created().ok()?)))
}

/// Where the directory is now, if it or one above it has been given another name.
pub fn renamed(record: &Record) -> Option<PathBuf> {
    let known = record.identity.filter(|_| record.is_open() && !record.path.exists())?;
    let gone = record.path.ancestors().take_while(|above| !above.exists()).last()?;
    let below = record.path.strip_prefix(gone).ok()?;
    let candidates = files::entries(gone.parent()?)
        .map(|entry| entry.path().join(below).components().collect::<PathBuf>());
    candidates
        .into_iter()
        .find(|candidate| identity(candidate) == Some(known) && !git::is_being_removed(candidate))
}

/// The directory of a conversation, which for one that went down need not be the recorded one: `/cd` and
/// Claude Code's own worktrees move the transcript, and no hook tells ccs of it.
pub fn place(finder: &Finder, record: &Record) -> PathBuf {
    let later = || {
        let file = finder.find(&record.path, &record.id)?;
        let last = (!places::is_filed_under(&file, &record.path)).then(|| places::last(&file))??;
        let later = last.ancestors().find(|place| places::is_filed_under(&file, place))?;
        // A conversation that was resumed here is filed elsewhere too, but is older and has not run here.
        let has_moved = began_in_its_pane(&file, record) || places::mentions(&file, &record.path);
        (later.is_dir() && has_moved && record.renamed_from.as_deref() != Some(later))
            .then(|| later.to_owned())
    };
    record.is_open().then(later).flatten().or_else(|| renamed(record)).unwrap_or_else(|| record.path.clone())
}

/// When a pane's process started, in epoch milliseconds.
pub fn opened_at(seat: &Seat) -> u64 {
    seat.server.started_at + process::ms_between(seat.server.start, seat.start)
}

fn began_in_its_pane(transcript: &Path, record: &Record) -> bool {
    let made = transcript.metadata().and_then(|file| file.created()).map(clock::epoch_ms);
    made.ok()
        .zip(record.seat.as_ref().map(opened_at))
        .is_some_and(|(made, opened)| made > opened + CLOCK_STEP_MS)
}

/// The ids of the conversations that the user has finished with.
pub fn dismissed(context: &Context) -> Result<HashSet<SessionId>> {
    Ok(read(context, Key::DismissedFile)?.into_iter().map(|record| record.id).collect())
}

pub fn is_alive(server: &Server) -> bool {
    server.boot == process::boot_id() && process::is_running(server.pid, server.start)
}

pub fn is_taken(seat: &Seat) -> bool {
    seat.server.boot == process::boot_id() && process::is_running(seat.pid, seat.start)
}

/// The name of the lock that is held while a conversation is started.
pub fn claim_name(id: &SessionId) -> String {
    format!("conversation {id}")
}

/// Changes the launch record under its lock.
pub fn update(context: &Context, change: impl FnOnce(&mut Vec<Record>)) -> Result<()> {
    rewrite(context, Key::LaunchedFile, |records| {
        change(records);
        follow_panes(context, records);
    })
}

/// Deals with each open conversation whose pane's process has gone while its tmux server lives.
fn follow_panes(context: &Context, records: &mut [Record]) {
    let mut listings = HashMap::new();
    for record in records.iter_mut().filter(|record| record.is_open()) {
        let Some(seat) = record.seat.as_mut().filter(|seat| !is_taken(seat) && is_alive(&seat.server)) else {
            continue;
        };
        let panes = listings.entry(seat.server.pid).or_insert_with(|| tmux::panes_of(context, &seat.server));
        let own = panes.iter().find(|pane| pane.launch.as_ref().is_some_and(|(_, id)| *id == record.id));
        match own.and_then(|pane| Some((pane, process::Process::get(pane.pid?)?))) {
            // It was started again, and a crash or a full disk kept that from being recorded.
            Some((pane, process)) => {
                (seat.pane, seat.pid, seat.start) = (pane.id.clone(), process.pid, process.start)
            }
            // Its pane was closed through plain tmux, so it will not have gone down with the server.
            None if record.fate == Some(Fate::Running) => record.fate = Some(Fate::Exited),
            None => {}
        }
    }
}

/// Notes that the user has closed the pane whose process this is.
pub fn close_seat(context: &Context, pid: u32) -> Result<()> {
    let is_there = |record: &Record| {
        record.is_open() && record.seat.as_ref().is_some_and(|seat| seat.pid == pid && is_taken(seat))
    };
    if !mentioning(context, &format!("\"pid\":{pid},"))?.iter().any(is_there) {
        return Ok(());
    }
    update(context, |records| {
        records
            .iter_mut()
            .filter(|record| is_there(record))
            .for_each(|record| record.fate = Some(Fate::Exited))
    })
}

/// Stores one conversation's record, made from the one that it has or from a blank one.
pub fn put(context: &Context, id: &SessionId, place: &Path, change: impl FnOnce(&mut Record)) -> Result<()> {
    update(context, |records| {
        let mut changed =
            records.iter().find(|record| record.id == id).cloned().unwrap_or(Record::new(id, place));
        (changed.path, changed.identity) = (place.to_owned(), identity(place));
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

/// Removes what ccs keeps for a conversation besides its record.
pub fn forget_files(context: &Context, id: &SessionId) {
    specs::remove(context, id);
    pending::remove(context, id);
    super::forks::remove(context, id);
    kept::release(context, id);
}

/// Rewrites a file, dropping the conversations that have no transcript and that nothing holds or awaits.
fn rewrite(context: &Context, key: Key, change: impl FnOnce(&mut Vec<Record>)) -> Result<()> {
    let file = context.path(key);
    let _lock = Lock::file(context, &file)?;
    let mut records = read(context, key)?;
    change(&mut records);

    let interrupted: HashSet<_> =
        record::interrupted(&records, is_alive).iter().map(|record| record.id.clone()).collect();
    let live = LazyCell::new(|| {
        HashSet::<_>::from_iter(registry::live(context).iter().map(|claude| claude.entry.session_id.clone()))
    });
    let (finder, linked, mut dropped) =
        (Finder::new(context), HashSet::<_>::from_iter(kept::all(context)), Vec::new());
    records.retain_mut(|record| {
        let is_held = record.seat.as_ref().is_some_and(is_taken) || interrupted.contains(&record.id);
        // A conversation that has not begun is not searched for, or each launch would go through every folder.
        let transcript = match record.used || !is_held {
            true => finder.find(&record.path, &record.id),
            false => finder.expected(&record.path, &record.id),
        };
        record.used |= transcript.is_some() && record.fate.is_some();
        // Between a pane's old process and the record of its new one, only the claim speaks for it.
        let is_claimed = || {
            record.seat.as_ref().is_some_and(|seat| is_alive(&seat.server))
                && !matches!(Lock::within(context, &claim_name(&record.id), Duration::ZERO), Ok(Some(_)))
        };
        let stays = transcript.is_some() || is_held || live.contains(&record.id) || is_claimed();
        match &transcript {
            _ if key != Key::LaunchedFile => {}
            _ if !stays => dropped.push(record.id.clone()),
            Some(transcript) if record.is_open() => drop(kept::keep(context, &record.id, transcript)),
            _ if linked.contains(&record.id) && (record.used || !record.is_open()) => {
                kept::release(context, &record.id)
            }
            _ => {}
        }
        stays
    });
    files::replace(&file, &records.iter().map(Record::line).collect::<String>())?;
    dropped.iter().for_each(|id| forget_files(context, id));
    Ok(())
}

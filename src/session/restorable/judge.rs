//! Whether a candidate can come back. The plan and the apply ask the same questions.

use std::path::Path;

use super::Candidate;
use super::inventory::Inventory;
use crate::api::restore::{RestoreAlive, RestoreItem, RestoreSkipped};
use crate::api::{Result, SessionId, Slug};
use crate::host::claude::turns;
use crate::host::claude::{places, summary, trust};
use crate::host::context::Context;
use crate::host::{files, forks, records, scratch, tmux};
use crate::rules::pane::{self, Dialog, Start};
use crate::rules::record::{Fate, Record};
use crate::rules::restore::{self, Facts, Obstacle};
use crate::rules::settings::Key;
use crate::rules::text::{cut, shell_word};
use crate::rules::turn::Outcome;
use crate::session::observe::{Session, State};
use crate::session::{spec, vacancy};

pub enum Prospect {
    Ready(RestoreItem),
    Alive(RestoreAlive),
    Skipped(RestoreSkipped),
}

pub fn tmux_name(context: &Context, slug: &Slug) -> String {
    format!("{}{slug}", context.settings.text(Key::Prefix))
}

/// With `closed_too`, one that was closed in the app passes.
pub fn prospect(inventory: &Inventory, candidate: &Candidate, closed_too: bool) -> Prospect {
    if let Some(alive) = alive(inventory, candidate) {
        return Prospect::Alive(alive);
    }
    let skipped = |reason| Prospect::Skipped(RestoreSkipped { slug: candidate.slug.clone(), reason });
    item(inventory, candidate, closed_too).map_or_else(skipped, Prospect::Ready)
}

/// Whoever has the directory or the conversation.
fn alive(
    inventory: &Inventory,
    Candidate { slug, place, id, session, named, .. }: &Candidate,
) -> Option<RestoreAlive> {
    let alive = |slug: &Slug, path: &Path, id: &SessionId| RestoreAlive {
        slug: slug.to_owned(),
        path: path.to_owned(),
        session_id: id.to_owned(),
        tmux: tmux_name(inventory.context, slug),
    };
    let holds = |(other, at): &(&Session, &Path)| match other.state {
        _ if other.id.as_ref() != Some(id) && at != place => false,
        State::Stopped => false,
        State::Asleep => !named || at != place,
        _ => *session != Some(*other) || !is_stuck(inventory, other),
    };
    if let Some((other, at)) = inventory.seats().find(holds) {
        return Some(alive(&other.slug, at, other.id.as_ref().unwrap_or(id)));
    }
    let mut entries = inventory.sessions.claudes().map(|claude| &claude.entry);
    let entry = entries.find(|entry| entry.cwd == *place || entry.session_id == *id)?;
    Some(alive(slug, &entry.cwd, &entry.session_id))
}

/// Whether a resume stands at the trust dialog of a directory that has been trusted since.
pub fn is_stuck(inventory: &Inventory, session: &Session) -> bool {
    let context = inventory.context;
    session.state == State::Starting
        && matches!(session.pane.launch, Some((Start::Resumed, _)))
        && session.place.as_ref().is_some_and(|place| trust::is_trusted(&session.account, place) == Ok(true))
        && tmux::screen(context, &session.pane.id)
            .is_ok_and(|text| pane::dialog(&text) == Some(Dialog::Trust))
}

fn item(inventory: &Inventory, candidate: &Candidate, closed_too: bool) -> Result<RestoreItem, String> {
    let (context, Candidate { slug, place, id, session, named, .. }) = (inventory.context, candidate);
    let (record, file) =
        (inventory.record(id), candidate.transcript.as_ref().map(|found| found.file.as_path()));
    let by_name = || format!("`ccs restore {} --session-id {id}` takes it anyway", shell_word(slug));
    if let Some(record) = record.filter(|record| record.fate.is_some() && record.path != *place) {
        return Err(format!("conversation {id} belongs to {}", record.path.display()));
    }
    // One that was never used starts again under its id, unless its user had left it.
    let is_awaited = inventory.went_down(id)
        || session.is_some_and(|session| {
            (session.state == State::Asleep || forks::origin(context, id).is_some())
                && session.id.as_ref() == Some(id)
        });
    let may_begin = || {
        let used = record.is_some_and(|record| record.used);
        is_awaited && spec::start_for(context, place, id, used).is_ok()
    };
    if file.is_none() && !may_begin() {
        return Err(format!(
            "its transcript, {}, is missing",
            records::expected_transcript(context, place, id).display()
        ));
    }
    obstacle(context, place, file, record).map_or(Ok(()), Err)?;

    let summary = file.and_then(summary::read).unwrap_or_default();
    if let Some(later) = summary.moved_to {
        return Err(format!("it went on in the background, as {later}; name that one with --session-id"));
    }
    if summary.closed.is_some() && !closed_too && !named {
        return Err(format!("it was closed in the app; {}", by_name()));
    }
    if !named && inventory.dismissed.contains(id) {
        return Err(format!("it has been dismissed; {}", by_name()));
    }
    if let Some(session) = session {
        if !named && session.id.as_ref().is_some_and(|other| other != id) {
            return Err(format!("its pane has gone on to another conversation; {}", by_name()));
        }
        ensure_replaceable(inventory, session).map_err(|error| error.to_string())?;
    }
    Ok(RestoreItem {
        slug: slug.clone(),
        path: place.clone(),
        session_id: id.clone(),
        tmux: tmux_name(context, slug),
        updated_at: candidate.transcript.as_ref().map(|transcript| transcript.modified_ms / 1000),
        title: summary.title,
        request: cut(&summary.request, 70),
        asleep: !named
            && inventory.went_down(id)
            && record.is_some_and(|record| record.fate == Some(Fate::Asleep)),
        closed: summary.closed.is_some(),
        named: *named,
        cut_off: file
            .is_some_and(|file| turns::tail(file).last.is_some_and(|(outcome, _)| outcome == Outcome::Open)),
    })
}

/// Why a conversation does not belong in a directory, if it does not.
pub fn obstacle(
    context: &Context,
    place: &Path,
    file: Option<&Path>,
    record: Option<&Record>,
) -> Option<String> {
    let record = record.filter(|record| record.fate.is_some() && record.path == place);
    let directory_missing = !place.is_dir();
    let is_bare = || files::entries(place).all(|entry| entry.file_name() == scratch::MARK);
    let is_settled = record.is_some_and(Record::is_open);
    let last = file.filter(|_| !is_settled).and_then(places::last);
    let elsewhere = last.as_ref().filter(|last| *last != place);
    let facts = Facts {
        directory_missing,
        scratch: (directory_missing || elsewhere.is_some()) && scratch::is_scratch(context, place),
        moved_out: elsewhere.is_some() && is_bare(),
        ran_here: record.is_none()
            && last
                .as_ref()
                .zip(file)
                .is_some_and(|(last, file)| last == place || places::mentions(file, place)),
        recorded_here: record.is_some(),
        open: is_settled,
    };
    let (here, there) =
        (place.display(), elsewhere.map_or("another directory".into(), |last| last.to_string_lossy()));
    Some(match restore::obstacle(facts)? {
        Obstacle::NoDirectory => format!(
            "its directory, {here}, is missing; `ccs history` shows how to bring its conversation back"
        ),
        Obstacle::MovedOut => format!("its work has moved to {there}, and nothing is left in {here}"),
        Obstacle::Foreign => format!("its conversation ran in {there}, and never in {here}"),
    })
}

/// Fails if the pane that ccs started cannot be replaced with no loss to the user.
fn ensure_replaceable(inventory: &Inventory, session: &Session) -> Result<()> {
    if session.state == State::Starting || session.pane.launch.is_none() {
        return Ok(());
    }
    vacancy::ensure_vacant(inventory.context, session)
}

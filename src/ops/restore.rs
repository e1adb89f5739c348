//! Launching a plan's items side by side, each under its own locks.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::api::restore::*;
use crate::api::{Code, Error, Result, SessionId};
use crate::host::claude::transcript;
use crate::host::context::Context;
use crate::host::{failpoint, files, records, scratch, tmux};
use crate::rules::pane::Start;
use crate::rules::record::{Fate, Record};
use crate::rules::settings::Key;
use crate::rules::target;
use crate::rules::text::ascii_json;
use crate::session::hold::Held;
use crate::session::hold::Hold;
use crate::session::launch::{self, Launch, Started};
use crate::session::observe::{Session, Sessions, State};
use crate::session::remember::remember;
use crate::session::restorable;
use crate::session::restorable::Candidate;
use crate::session::restorable::inventory::Inventory;
use crate::session::restorable::judge::{self, Prospect, tmux_name};
use crate::session::spec::Recipe;
use crate::session::stop;
use crate::session::target::reserved_for_hub;

/// How many launches may be under way. Each holds a few descriptors, of which macOS allows 256.
const AT_ONCE: usize = 32;

enum Done {
    Restored(Restored),
    Alive(RestoreAlive),
    Skipped(RestoreSkipped),
}

pub use restorable::{list, plan};

pub fn apply(context: &Context, mut params: RestoreApplyParams) -> Result<RestoreReport> {
    params.items.iter_mut().chain(&mut params.dismiss).try_for_each(|item| check(context, item))?;
    let (items, inventory) = (&params.items, Inventory::read(context, Sessions::observe(context)?)?);
    context.or_warn(record_strays(&inventory));
    context.or_warn(note_last_seen(&inventory, items));
    failpoint::reach("restore-noted");
    context.or_warn(dismiss(&inventory, &params.dismiss));

    let (next, server_started, results) = (AtomicUsize::new(0), Mutex::new(false), Mutex::new(Vec::new()));
    let work = || {
        let indices = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        for index in indices.take_while(|index| *index < items.len()) {
            let result = restore(context, &items[index], &server_started);
            let mut results = results.lock().unwrap();
            results.push((index, result));
            context.progress(format!("restoring: {} of {} done", results.len(), items.len()));
        }
    };
    std::thread::scope(|scope| (0..items.len().min(AT_ONCE)).for_each(|_| drop(scope.spawn(work))));

    let mut results = results.into_inner().unwrap();
    results.sort_by_key(|(index, _)| *index);
    let mut report = RestoreReport { applied: true, ..RestoreReport::default() };
    for (item, (_, result)) in items.iter().zip(results) {
        match result {
            Ok(Done::Restored(restored)) => report.restored.push(restored),
            Ok(Done::Alive(alive)) => report.alive.push(alive),
            Ok(Done::Skipped(skipped)) => report.skipped.push(skipped),
            Err(error) => report.failed.push(failure(context, item, error)),
        }
    }
    Ok(report)
}

/// Items come from the caller, who may have made them up.
fn check(context: &Context, item: &mut RestoreItem) -> Result<()> {
    item.session_id = target::session_id(&item.session_id)?;
    let is_slug = !item.slug.is_empty() && !item.slug.contains(|c: char| c.is_control() || ".:".contains(c));
    if !is_slug || !item.path.is_absolute() {
        let message = format!("the item for conversation {} has a bad slug or path", item.session_id);
        return Err(Code::Usage.error(message).hint("pass items as restore.plan gave them"));
    }
    if item.slug == context.settings.text(Key::HubSlug) {
        return Err(reserved_for_hub(&item.slug));
    }
    Ok(())
}

fn failure(context: &Context, RestoreItem { slug, .. }: &RestoreItem, error: Error) -> RestoreFailed {
    let (tmux, reason) = (tmux_name(context, slug), error.to_string());
    RestoreFailed { slug: slug.clone(), tmux, reason, screen: error.data.screen }
}

fn restore(context: &Context, item: &RestoreItem, server_started: &Mutex<bool>) -> Result<Done> {
    let (place, id) = (&files::canonical_or_same(&item.path), &item.session_id);
    let hold = Hold::take(context, place)?;
    let claim = hold.claim(context, id)?;
    let inventory = Inventory::read(context, Sessions::observe(context)?)?;
    if inventory.is_hub(place) {
        return Err(reserved_for_hub(&place.to_string_lossy()));
    }
    let session = inventory.session_at(place);
    // A directory that has moved behind a link since is still judged by the path that its transcript has.
    let candidate = Candidate {
        slug: session.map_or(&item.slug, |session| &session.slug).clone(),
        place: if session.is_some() { place.clone() } else { item.path.clone() },
        id: id.to_owned(),
        transcript: inventory.transcript(&item.path, id),
        session,
        named: item.named,
        newer: None,
    };
    let (asleep, cut_off) = match judge::prospect(&inventory, &candidate, item.closed) {
        Prospect::Ready(now) => (now.asleep || item.asleep, now.cut_off),
        Prospect::Alive(alive) => return Ok(Done::Alive(alive)),
        Prospect::Skipped(skipped) => return Ok(Done::Skipped(skipped)),
    };
    failpoint::reach("restore-judged");

    let start = match &candidate.transcript {
        _ if asleep => Start::Asleep,
        Some(found) if transcript::has_begun(context, id, &found.file) => Start::Resumed,
        _ => Start::Fresh,
    };
    let recipe = Recipe::again(context, id, place, session)?;
    if !place.is_dir() {
        scratch::create(context, place, id)?;
        failpoint::reach("restore-recreated");
    }
    let room =
        session.map(|session| stop::make_room(context, &hold, &inventory.sessions, session)).transpose()?;
    let mut launch =
        Launch { replaces: room.as_ref(), ..Launch::new(&hold, &claim, &candidate.slug, start, recipe) };
    let started = start_pane(context, &mut launch, inventory.sessions.clone(), server_started)?;
    failpoint::reach("restore-started");
    if !asleep {
        match launch.finish(context, &started) {
            // The session is back as it was when it went down.
            Err(error) if error.code() == crate::api::Code::SettingUp => context.warn(error),
            finished => drop(finished?),
        }
    }
    let tmux = tmux_name(context, &started.slug);
    Ok(Done::Restored(Restored { slug: started.slug, session_id: id.to_owned(), tmux, asleep, cut_off }))
}

/// Without a tmux server, one launch goes first, since starting that takes a scope or a launchd job.
fn start_pane(
    context: &Context,
    launch: &mut Launch,
    mut sessions: Sessions,
    started: &Mutex<bool>,
) -> Result<Started> {
    if !sessions.server_runs {
        let mut started = started.lock().unwrap();
        if !*started {
            return launch.start(context, &sessions).inspect(|_| *started = true);
        }
        sessions.server_runs = true;
    }
    launch.start(context, &sessions)
}

/// Records the sessions whose launch was cut off before its record, or the next `--last` would miss them.
fn record_strays(inventory: &Inventory) -> Result<()> {
    let context = inventory.context;
    let is_stray = |session: &Session, record: Option<&Record>| {
        let is_seated = |record: &Record| record.seat.as_ref().map(|seat| seat.pid) == session.pane.pid;
        session.state != State::Stopped
            && session.pane.launch.as_ref().map(|(_, id)| id) == session.id.as_ref()
            && record.is_some_and(|record| !is_seated(record))
    };
    for session in &inventory.sessions.managed {
        let Some(id) = session.id.as_ref().filter(|id| is_stray(session, inventory.record(id))) else {
            continue;
        };
        let Ok(Held { mut session, hold: _hold, .. }) = Held::again(context, session) else { continue };
        let record = records::find(context, id)?;
        if session.id.as_ref() == Some(id) && is_stray(&session, record.as_ref()) {
            // Long labels are set in a second step, which the launch may not have reached.
            let labels = record.map(|record| record.options.labels).unwrap_or_default();
            if session.pane.labels.is_empty() && !labels.is_empty() {
                tmux::set_labels(context, &session.pane, &labels)?;
                session.pane.labels = ascii_json(&labels);
            }
            let fate = if session.state == State::Asleep { Fate::Asleep } else { Fate::Running };
            remember(context, &session, fate)?;
            records::undismiss(context, id)?;
        }
    }
    Ok(())
}

/// Notes when each item was last alive, before resuming moves its transcript's time. It also gives each
/// a record, by which [`record_strays`] knows it.
fn note_last_seen(inventory: &Inventory, items: &[RestoreItem]) -> Result<()> {
    let note = |item: &RestoreItem| {
        let modified = inventory.transcript(&item.path, &item.session_id).map(|found| found.modified_ms);
        let seen = inventory.last_seen(&item.session_id, modified);
        let is_new = inventory.record(&item.session_id).is_none();
        // An item that no plan gave must not make a conversation belong to a directory.
        let is_sound = || {
            let file = inventory.transcript(&item.path, &item.session_id).map(|found| found.file);
            judge::obstacle(inventory.context, &item.path, file.as_deref(), None).is_none()
        };
        (if is_new { is_sound() } else { seen.is_some() }).then_some(seen)
    };
    let notes: Vec<_> = items.iter().filter_map(|item| Some((item, note(item)?))).collect();
    if notes.is_empty() {
        return Ok(());
    }
    records::update(inventory.context, |records| {
        for (item, seen) in notes {
            match records.iter_mut().find(|record| record.id == item.session_id) {
                Some(record) => record.last_seen = seen.or(record.last_seen),
                None => records.push(Record { last_seen: seen, ..Record::new(&item.session_id, &item.path) }),
            }
        }
    })
}

/// One that has come alive while the user was choosing is not what they meant to dismiss.
fn dismiss(inventory: &Inventory, items: &[RestoreItem]) -> Result<()> {
    let is_held = |id: &SessionId| {
        let is_seated =
            |session: &Session| session.state != State::Stopped && session.id.as_ref() == Some(id);
        inventory.sessions.managed.iter().any(is_seated)
            || launch::ensure_unheld(&inventory.sessions, id, None).is_err()
    };
    let conversations = items.iter().map(|item| (&item.session_id, item.path.as_path()));
    let conversations: Vec<_> = conversations.filter(|(id, _)| !is_held(id)).collect();
    if conversations.is_empty() {
        return Ok(());
    }
    records::dismiss(inventory.context, &conversations)?;
    // While it counts as having gone down, gc would keep its worktree.
    records::update(inventory.context, |records| {
        for record in records.iter_mut().filter(|record| conversations.iter().any(|(id, _)| record.id == *id))
        {
            record.fate = record.fate.and(Some(Fate::Ended));
        }
    })
}

//! Making a scratch session permanent.
//!
//! Each step can be told from what is on disk, so a run that was cut short is finished by the next: the
//! mark travels with the directory, and is dropped only once the launch record says where that went.

mod checks;
mod moving;
mod named;

use std::fs;
use std::path::Path;

use anyhow::Context as _;

use self::checks::{destination, ensure_movable, source};
use self::moving::{move_directory, move_transcripts, repair_worktrees};
use crate::api::new::Launched;
use crate::api::promote::PromoteParams;
use crate::api::{Code, Result, SessionId, Slug};
use crate::host::claude::{branch, schedule, transcript, trust};
use crate::host::context::Context;
use crate::host::{failpoint, records, scratch, tmux};
use crate::rules::record::{Fate, Record};
use crate::rules::settings::Key;
use crate::rules::stake::PROMOTE;
use crate::rules::text::shell_path;
use crate::session::hold::{Held, Hold};
use crate::session::launch::{self, Launch};
use crate::session::observe::{Session, Sessions, State};
use crate::session::remember::remember;
use crate::session::spec::{self, Recipe};
use crate::session::stop::Ending;
use crate::session::vacancy;
use crate::session::{ready, stop, target};

pub fn run(context: &Context, params: PromoteParams) -> Result<Launched> {
    let typed = match (params.directory, &params.name) {
        (Some(directory), None) => directory,
        (None, Some(name)) => named::place(context, name)?.to_string_lossy().into_owned(),
        _ => {
            return Err(Code::Usage
                .error("give either a directory or --name")
                .hint("a name puts it under ghq's root"));
        }
    };
    let to = &destination(context, &typed)?;
    let from = &source(context, &params.slug, to)?;
    // Everyone else takes one place's lock at a time, and a destination is never another call's source.
    let (left, hold) = (Hold::take(context, from)?, Hold::take(context, to)?);
    let record_in =
        |place: &Path, records: &[Record]| records.iter().rfind(|record| record.path == place).cloned();
    let (sessions, records) = (Sessions::observe(context)?, records::launched(context)?);
    let is_recorded =
        record_in(to, &records).is_some_and(|record| record.promoted_from.as_ref() == Some(from));
    // A `restore` since the crash has made the scratch directory anew.
    let is_left = !from.exists() || scratch::is_empty(from);
    let has_moved = is_left && to.is_dir() && (is_recorded || scratch::was_moved_to(from, to));
    if !has_moved {
        ensure_movable(context, &sessions, from, to)?;
    }

    let session = sessions.at(from).or(sessions.at(to));
    if let Some(running) =
        session.filter(|session| has_moved && session.is_running() && session.place.as_ref() == Some(to))
        && let Ok(claude) = ready::of(context, running)
        && is_recorded
    {
        context.or_warn(remember(context, running, Fate::Running));
        return Ok(launch::found(context, &running.slug, &claude));
    }
    let newest = |place| transcript::of_place(context, place).into_iter().next();
    // One that has ended unused is forgotten with its options at any moment, and so does not come back.
    let is_kept = |record: &Record| {
        record.is_open() || record.used || transcript::find(context, from, &record.id).is_some()
    };
    let recorded = || record_in(from, &records).or(record_in(to, &records).filter(|_| has_moved));
    let id = (session.and_then(|session| session.id.clone()))
        .or_else(|| Some(recorded().filter(is_kept)?.id))
        .or_else(|| Some(newest(from)?.id))
        .unwrap_or_else(SessionId::random);
    let record = records.iter().find(|record| record.id == id);
    let recipe = Recipe::again(context, &id, from, session)?;
    let account = recipe.account(context);

    // What can be refused is refused before anything is stopped.
    let claim = hold.claim(context, &id)?;
    launch::ensure_unheld(&Sessions::observe(context)?, &id, session)?;
    recipe.program(context)?;
    let is_trusted = trust::is_trusted(&account, from)?;
    let used = record.is_some_and(|record| record.used);
    spec::start_for(context, from, &id, used)?;
    let _left = match session {
        Some(session) => {
            stop(context, Held { session: session.clone(), sessions: sessions.clone(), hold: left })?
        }
        None => left,
    };
    failpoint::reach("promote-stopped");

    if has_moved {
        scratch::remove_if_empty(from)?;
    } else {
        move_directory(from, to).map_err(|error| {
            error.hint(format!("nothing was moved; `ccs new {}` wakes the session", shell_path(from)))
        })?;
    }
    failpoint::reach("promote-moved");
    move_transcripts(context, from, to);
    repair_worktrees(context, from, to);
    if params.name.is_some() {
        named::make_repository(context, to)
            .map_err(|error| error.hint("mend that, and run the command again"))?;
    }
    // It is the same directory, with the same content, that was trusted under its old name.
    if is_trusted && trust::grant(context, &account, to)? {
        context.warn(format!("marked {} as trusted", to.display()));
    }
    records::update(context, |records| {
        if !records.iter().any(|record| record.id == id) {
            records.push(Record { options: recipe.options.clone(), ..Record::new(&id, from) });
        }
        for record in records.iter_mut().filter(|record| record.path == *from) {
            (record.path, record.promoted_from) = (to.clone(), Some(from.clone()));
        }
    })?;
    failpoint::reach("promote-recorded");
    if scratch::was_moved_to(from, to) {
        fs::remove_file(to.join(scratch::MARK)).context("cannot remove the scratch mark")?;
    }
    failpoint::reach("promote-unmarked");

    // A pane that ran claude with no shell after it has closed, and is made anew.
    let sessions = Sessions::observe(context)?;
    let pane = session.and_then(|old| sessions.managed.iter().find(|now| now.pane.id == old.pane.id));
    let slug = target::slug_of(context, to)?;
    let renamed = pane.map(|pane| rename(context, &sessions, pane, &slug, to)).transpose()?;
    failpoint::reach("promote-renamed");
    let start = spec::start_for(context, to, &id, used)?;
    let mut recipe = recipe.as_it_ended(context, &id)?;
    recipe.take_in(transcript::find(context, to, &id).as_deref());
    Launch { replaces: renamed.as_ref(), ..Launch::new(&hold, &claim, &slug, start, recipe) }
        .run(context, &sessions)
}

/// Frees the session's pane, unless that would interrupt or lose anything. The hold is handed back.
fn stop(context: &Context, held: Held) -> Result<Hold> {
    let Held { session, sessions, hold } = &held;
    let Some(entry) = session.entry() else {
        stop::vacate(context, hold, sessions, session)?;
        remember(
            context,
            session,
            if session.state == State::Stopped { Fate::Exited } else { Fate::Asleep },
        )?;
        return Ok(held.hold);
    };
    if session.holds_caller(context) && entry.is_working() {
        let message = format!("{} is the session that this command runs in", session.slug);
        return Err(Code::OwnSession
            .error(message)
            .hint("run it from somewhere else, once the session is idle"));
    }
    let file = session.transcript(context);
    let has_job = schedule::has_job(entry, file.as_deref());
    let has_undone = file.is_some_and(|file| branch::has_undone(context, &session.pane, entry, &file));
    // Should the server die from here on, the session is asleep, which gc spares and any verb wakes.
    Ending { verb: "promote-end", accepts: PROMOTE, fate: Fate::Asleep }.end_claude(context, &held)?;
    if has_job {
        context.warn(format!("{} had a scheduled job; see that it is still there", session.slug));
    }
    if has_undone {
        context.warn(format!(
            "what was undone in {} since its last message is back; /rewind undoes it again",
            session.slug
        ));
    }
    vacancy::ensure_vacant(context, session).map(|()| held.hold)
}

/// The session keeps its panes and its viewers, and takes the slug of its new place.
fn rename(
    context: &Context,
    sessions: &Sessions,
    session: &Session,
    slug: &Slug,
    place: &Path,
) -> Result<Session> {
    let slug = if session.slug == slug { slug.to_owned() } else { sessions.free_slug(slug, place) };
    if slug != session.slug {
        // tmux would run a `#(…)` in the name.
        let name = format!("{}{slug}", context.settings.text(Key::Prefix)).replace('#', "##");
        tmux::run_on(context, &session.pane, &[&["rename-session", "-t", &session.pane.id, "--", &name]])?;
    }
    Ok(Session { slug, ..session.clone() })
}

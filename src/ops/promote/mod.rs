//! Making a scratch session permanent.
//!
//! Each step can be told from what is on disk, so a run that was cut short is finished by the next: the
//! mark travels with the directory, and is dropped only once the launch record says where that went.

mod checks;
mod moving;

use std::fs;
use std::path::Path;

use anyhow::Context as _;

use self::checks::{destination, ensure_movable, source};
use self::moving::{move_directory, move_transcripts, repair_worktrees};
use crate::api::new::Launched;
use crate::api::promote::PromoteParams;
use crate::api::{Code, Result, SessionId, Slug, Status};
use crate::host::claude::{registry, schedule, transcript, trust};
use crate::host::context::Context;
use crate::host::lock::Lock;
use crate::host::{failpoint, records, scratch, tmux};
use crate::rules::record::{Fate, Options, Record};
use crate::rules::settings::Key;
use crate::rules::text::{shell_path, shell_word};
use crate::session::launch::{self, Launch};
use crate::session::observe::{Session, Sessions, State};
use crate::session::{ready, stop, target, wake};

pub fn run(context: &Context, params: PromoteParams) -> Result<Launched> {
    let to = &destination(context, &params.directory)?;
    let from = &source(context, &params.slug, to)?;
    // Everyone else takes one place's lock at a time, and a destination is never another call's source.
    let _places = (Lock::place(context, from)?, Lock::place(context, to)?);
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
        context.or_warn(launch::remember(context, running, Fate::Running));
        return Ok(launch::launched(context, &running.slug, &claude, false));
    }
    let newest = |place| transcript::in_folder(&transcript::folder(context, place)).into_iter().next();
    let id = (session.and_then(|session| session.id.clone()))
        .or_else(|| Some(record_in(from, &records).or(record_in(to, &records).filter(|_| has_moved))?.id))
        .or_else(|| Some(newest(from)?.id))
        .unwrap_or_else(SessionId::random);
    let record = records.iter().find(|record| record.id == id);
    let mut options: Options = record.map(|record| record.options.clone()).unwrap_or_default();
    options.labels = session.map_or(options.labels, Session::labels);

    // What can be refused is refused before anything is stopped.
    let _conversation = Lock::conversation(context, &id)?;
    launch::ensure_unheld(&Sessions::observe(context)?, &id, session)?;
    context.program(Key::ClaudeBin)?;
    let is_trusted = trust::is_trusted(context, from)?;
    let used = record.is_some_and(|record| record.used);
    wake::start_for(context, from, &id, used)?;
    session.map(|session| stop(context, &sessions, session)).transpose()?;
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
    // It is the same directory, with the same content, that was trusted under its old name.
    if is_trusted && trust::grant(context, to)? {
        context.warn(format!("marked {} as trusted", to.display()));
    }
    records::update(context, |records| {
        if !records.iter().any(|record| record.id == id) {
            records.push(Record { options: options.clone(), ..Record::new(&id, from) });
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
    let start = wake::start_for(context, to, &id, used)?;
    Launch { options, replaces: renamed.as_ref(), ..Launch::new(&slug, to, &id, start) }
        .run(context, &sessions)
}

/// Frees the session's pane, unless that would interrupt or lose anything.
fn stop(context: &Context, sessions: &Sessions, session: &Session) -> Result<()> {
    let slug = shell_word(&session.slug);
    let look = format!("look with `ccs attach {slug}`, and run this command again");
    let Some(claude) = session.claude() else {
        launch::vacate(context, sessions, session)?;
        return launch::remember(
            context,
            session,
            if session.state == State::Stopped { Fate::Exited } else { Fate::Asleep },
        );
    };
    let entry = &claude.entry;
    if session.holds_caller(context) && entry.is_working() {
        let message = format!("{slug} is the session that this command runs in");
        return Err(Code::OwnSession
            .error(message)
            .hint("run it from somewhere else, once the session is idle"));
    }
    let working = || {
        let hint = format!("let it finish with `ccs wait {slug}`, and run this command again");
        Code::Working.error(format!("{slug} is not idle")).hint(hint)
    };
    if !matches!(session.status(), Status::Idle | Status::Running) {
        return Err(working());
    }
    if entry.parked_job_id.is_some() {
        return Err(Code::Backgrounded
            .error(format!("the conversation of {slug} went on in the background"))
            .hint(look));
    }
    if !stop::has_nothing_typed(context, session) {
        return Err(Code::Draft
            .error(format!("{slug} has a draft or does not show its plain input box, so what is typed there would be lost"))
            .hint(look));
    }
    if session.pane.launch.is_none() {
        return Err(Code::Occupied.error(format!("{slug} has no pane that ccs started")).hint(look));
    }
    if schedule::has_job(entry, session.transcript(context).as_deref()) {
        context.warn(format!("{slug} had a scheduled job; see that it is still there"));
    }

    // Should the server die from here on, the session is asleep, which gc spares and any verb wakes.
    launch::remember(context, session, Fate::Asleep)?;
    let ended = stop::end_claude_if(sessions, session, || {
        let now = registry::read(&registry::directory(context), entry.pid);
        now.filter(|now| (&now.entry.status, &now.entry.session_id) == (&entry.status, &entry.session_id))
            .map(drop)
            .ok_or_else(working)
    });
    ended.inspect_err(|_| drop(launch::remember(context, session, Fate::Running)))?;
    stop::ensure_vacant(context, session)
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

//! Resuming the conversation of an asleep or stopped session in its own pane.

use std::path::Path;

use super::hold::Hold;
use super::launch::{self, Launch};
use super::observe::{Session, Sessions, State};
use super::spec::{Recipe, start_for};
use super::stop;
use crate::api::new::Launched;
use crate::api::{Code, Result, SessionId};
use crate::host::claude::transcript::{self, Transcript};
use crate::host::context::Context;
use crate::host::process::Process;
use crate::host::records;
use crate::rules::pane::Start;
use crate::rules::record::Record;

/// Returns once claude takes input.
pub fn run(context: &Context, hold: &Hold, session: &Session) -> Result<Launched> {
    let slug = &session.slug;
    let Some((id, place)) = session.conversation() else {
        let hint =
            format!("pick one with `ccs restore {slug} --list`, or end the session with `ccs kill {slug}`");
        return Err(Code::StalePane
            .error(format!("{slug} is stopped, and its conversation is not known"))
            .hint(hint));
    };
    if !place.is_dir() {
        let message = format!("the directory of {slug}, {}, is gone", place.display());
        return Err(Code::NoDirectory
            .error(message)
            .hint(format!("put it back, or end the session with `ccs kill {slug}`")));
    }
    let claim = hold.claim(context, id)?;
    let sessions = Sessions::observe(context)?;
    // The user may have started claude there by hand since the caller looked.
    let session = sessions.find(slug)?;
    if let Some(claude) = session.claude() {
        return Ok(launch::found(context, slug, claude));
    }
    launch::ensure_unheld(&sessions, id, Some(session))?;
    if let Some(other) = sessions.at(place).filter(|other| other.is_running() && other.slug != *slug) {
        let message = format!("{} is running in the directory of {slug}", other.slug);
        return Err(Code::Occupied.error(message).hint("use that session, or end it first"));
    }

    let records = records::launched(context)?;
    let record = records.iter().find(|record| record.id == id);
    let was_resumed =
        session.pane.launch.as_ref().is_some_and(|(start, first)| *start == Start::Resumed && first == id);
    let start = start_for(context, place, id, was_resumed || record.is_some_and(|record| record.used))?;
    if session.state == State::Stopped {
        warn_of_newer(context, &sessions, &records, place, id);
    }
    let recipe = Recipe::again(context, id, place, Some(session))?;
    recipe.program(context)?;
    let room = stop::make_room(context, hold, &sessions, session)?;
    let (hub, replaces) = (session.is_hub(context), Some(&room));
    let launched =
        Launch { hub, replaces, ..Launch::new(hold, &claim, slug, start, recipe) }.run(context, &sessions)?;
    Ok(Launched { created: false, ..launched })
}

/// A later conversation in the place that ccs never heard of, as after a `/clear` with hooks off.
fn newer(
    context: &Context,
    sessions: &Sessions,
    records: &[Record],
    place: &Path,
    id: &SessionId,
) -> Option<Transcript> {
    let is_known = |id: &SessionId| {
        records.iter().any(|record| record.id == id)
            || sessions.claudes().any(|claude| claude.entry.session_id == id)
    };
    let transcripts = transcript::of_place(context, place);
    transcripts.into_iter().take_while(|other| other.id != id).find(|other| !is_known(&other.id))
}

/// The id of such a conversation, if it was written while a stopped session's pane was there.
pub fn unrecorded(context: &Context, sessions: &Sessions, session: &Session) -> Option<SessionId> {
    let (id, place) = session.conversation().filter(|_| session.state == State::Stopped)?;
    let since = Process::get(session.pane.pid?)?.started_ms();
    let newer = newer(context, sessions, &records::launched(context).unwrap_or_default(), place, id)?;
    (newer.modified_ms > since).then_some(newer.id)
}

/// Says so if the place has a later conversation than the one that is being resumed.
pub fn warn_of_newer(
    context: &Context,
    sessions: &Sessions,
    records: &[Record],
    place: &Path,
    id: &SessionId,
) {
    if let Some(newer) = newer(context, sessions, records, place, id) {
        let place = crate::rules::text::shell_path(place);
        context.warn(format!(
            "going on with conversation {id}, but {0} in the same directory may be newer; \
             `ccs restore {place} --session-id {0}` takes that one",
            newer.id
        ));
    }
}

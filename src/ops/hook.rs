//! Following `/clear`, `/resume`, `/exit` and a claude that is started by hand, of which nothing else is left
//! once claude has gone.

use std::time::Duration;

use crate::api::hook::{HookEvent, HookParams};
use crate::api::{Done, Result, SessionId};
use crate::host::claude::registry;
use crate::host::claude::{places, transcript};
use crate::host::context::Context;
use crate::host::{clock, records, tmux};
use crate::rules::record::{Fate, Options};
use crate::rules::target;
use crate::session::observe::{Session, Sessions};
use crate::session::spec::Recipe;

/// How long the registry may take to tell of what the hook has.
const LAG: Duration = Duration::from_secs(3);

/// It takes no hold on the place, since whoever has that may be waiting for this very claude.
pub fn run(context: &Context, params: HookParams) -> Result<Done> {
    let id = target::session_id(&params.session_id)?;
    let sessions = Sessions::observe(context)?;
    // A conversation that was moved to the background runs the hook too, but without TMUX_PANE.
    let is_own = |session: &&Session| {
        context.variable("TMUX_PANE") == Some(&session.pane.id) && session.holds_caller(context)
    };
    let Some(session) = sessions.managed.iter().find(is_own) else { return Ok(Done {}) };
    let caller = context.variable("CLAUDE_PID").and_then(|pid| pid.parse::<u32>().ok());
    // So does a claude that the session's own has started.
    if session.claude().zip(caller).is_some_and(|(own, caller)| own.process.pid != caller) {
        return Ok(Done {});
    }
    if params.event == HookEvent::Exited || session.is_running() {
        note(context, session, &id, params.event)?;
    }

    // A claude that has only just started is not registered yet. And `/resume` may take one to the
    // conversation's own directory, of which the registry tells a moment later.
    let file = session.place.as_ref().and_then(|place| transcript::find(context, place, &id));
    let is_settled =
        move |place: &std::path::Path| file.as_ref().is_none_or(|file| places::is_filed_under(file, place));
    if params.event == HookEvent::Began && !session.entry().is_some_and(|entry| is_settled(&entry.cwd)) {
        let pane = session.pane.id.clone();
        context.after_reply(move |context| {
            let now = || registry::find(context, caller?).filter(|claude| claude.entry.session_id == id);
            clock::until(LAG, || now().is_some_and(|claude| is_settled(&claude.entry.cwd)));
            let is_it = |session: &&Session| {
                session.pane.id == pane && session.entry().is_some_and(|entry| entry.session_id == id)
            };
            let follow = || {
                Sessions::observe(context)?
                    .managed
                    .iter()
                    .find(is_it)
                    .map_or(Ok(()), |session| note(context, session, &id, HookEvent::Began))
            };
            if let Err(error) = follow() {
                tracing::warn!(code = ?error.code(), "could not follow a conversation");
            }
        });
    }
    Ok(Done {})
}

fn note(context: &Context, session: &Session, id: &SessionId, event: HookEvent) -> Result<()> {
    let Some(place) = &session.place else { return Ok(()) };
    let (seat, records) = (tmux::seat(context, &session.pane)?, records::launched(context)?);
    let seated = records.iter().rfind(|record| record.seat.as_ref().is_some_and(|taken| taken.is(&seat)));
    let before =
        seated.map(|record| &record.id).or(session.pane.launch.as_ref().map(|(_, id)| id)).unwrap_or(id);
    // The launch records its own conversation.
    let is_news = seated.is_some_and(|record| record.path != *place) || !session.has_launcher();
    if event == HookEvent::Began && before == id && !is_news {
        return Ok(());
    }

    // It is the same claude, so all that was chosen in it goes along.
    let earlier = Session { id: Some(before.clone()), ..session.clone() };
    let carry = || {
        let mut recipe =
            Recipe::again(context, before, seated.map_or(place, |record| &record.path), Some(&earlier))?;
        (before != id).then(|| recipe.carry_on(transcript::find(context, place, id).as_deref()));
        recipe.note_environment(context, &session.slug, place)?;
        recipe.store(context, id)
    };
    let options = context.or_warn(carry()).or_else(|| Some(seated?.options.clone())).unwrap_or_default();
    // This comes first, or a crash would leave it running on record and yet dismissed.
    if event == HookEvent::Began {
        records::undismiss(context, id)?;
    }
    records::put(context, id, place, |record| {
        (record.slug, record.hub, record.seat) =
            (Some(session.slug.clone()), session.is_hub(context), Some(seat));
        record.fate = Some(if event == HookEvent::Began { Fate::Running } else { Fate::Exited });
        record.options = Options { labels: session.labels(), ..options };
        record.projects = session.account.for_record(context);
    })
}

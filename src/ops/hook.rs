//! Following `/clear`, `/resume` and `/exit`, of which nothing else is left once claude has gone.

use crate::api::hook::{HookEvent, HookParams};
use crate::api::{Done, Result};
use crate::host::claude::{places, transcript};
use crate::host::context::Context;
use crate::host::files;
use crate::host::{records, tmux};
use crate::rules::record::{Fate, Options};
use crate::rules::target;
use crate::session::observe::{Session, Sessions};
use crate::session::spec::Recipe;

/// It takes no lock on the place, since whoever holds that may be waiting for this very claude.
pub fn run(context: &Context, params: HookParams) -> Result<Done> {
    let id = target::session_id(&params.session_id)?;
    let sessions = Sessions::observe(context)?;
    // A conversation that was moved to the background runs the hook too, but without TMUX_PANE.
    let is_own = |session: &&Session| {
        context.variable("TMUX_PANE") == Some(&session.pane.id) && session.holds_caller(context)
    };
    let Some((session, place)) =
        sessions.managed.iter().find(is_own).and_then(|s| Some((s, s.place.as_ref()?)))
    else {
        return Ok(Done {});
    };
    let seat = tmux::seat(context, &session.pane)?;
    let records = records::launched(context)?;
    let seated = records.iter().rfind(|record| record.seat.as_ref().is_some_and(|taken| taken.is(&seat)));
    let before =
        seated.map(|record| &record.id).or(session.pane.launch.as_ref().map(|(_, id)| id)).unwrap_or(&id);
    if params.event == HookEvent::Began && *before == id && session.pane.launch.is_some() {
        return Ok(Done {});
    }

    // `/resume` may take claude to the conversation's own directory, of which the registry tells only later.
    let file = transcript::find(context, place, &id);
    let told = params.cwd.as_deref().map(files::canonical_or_same);
    let place = told
        .filter(|told| file.as_ref().is_some_and(|file| places::is_filed_under(file, told)))
        .unwrap_or(place.clone());
    // It is the same claude, so all that was chosen in it goes along.
    let earlier = Session { id: Some(before.clone()), ..session.clone() };
    let carry = || {
        let mut recipe =
            Recipe::again(context, before, seated.map_or(&place, |record| &record.path), Some(&earlier))?;
        (*before != id).then(|| recipe.carry_on(file.as_deref()));
        recipe.note_environment(context, &session.slug, &place)?;
        recipe.store(context, &id)
    };
    let options = context.or_warn(carry()).or_else(|| Some(seated?.options.clone())).unwrap_or_default();
    // This comes first, or a crash would leave it running on record and yet dismissed.
    if params.event == HookEvent::Began {
        records::undismiss(context, &id)?;
    }
    records::put(context, &id, &place, |record| {
        (record.slug, record.hub, record.seat) =
            (Some(session.slug.clone()), session.is_hub(context), Some(seat));
        record.fate = Some(if params.event == HookEvent::Began { Fate::Running } else { Fate::Exited });
        record.options = Options { labels: session.labels(), ..options };
        record.projects = session.account.for_record(context);
    })?;
    Ok(Done {})
}

//! Following `/clear`, `/resume` and `/exit`, of which nothing else is left once claude has gone.

use crate::api::hook::{HookEvent, HookParams};
use crate::api::{Done, Result};
use crate::host::context::Context;
use crate::host::{records, tmux};
use crate::rules::record::{self, Fate, Options, Record};
use crate::rules::target;
use crate::session::observe::{Session, Sessions};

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
    records::update(context, |records| {
        let current =
            records.iter().rfind(|record| record.seat.as_ref().is_some_and(|taken| taken.is(&seat)));
        let is_launch =
            current.map(|record| &record.id).or(session.pane.launch.as_ref().map(|(_, id)| id)) == Some(&id);
        let fate = match params.event {
            HookEvent::Began if is_launch => return,
            HookEvent::Began => Fate::Running,
            HookEvent::Exited => Fate::Exited,
        };
        let options = Options {
            labels: session.labels(),
            ..current.map(|record| record.options.clone()).unwrap_or_default()
        };
        let known =
            records.iter().find(|record| record.id == id).cloned().unwrap_or_else(|| Record::new(&id, place));
        let (path, slug, hub) = (place.clone(), Some(session.slug.clone()), session.is_hub(context));
        record::put(
            records,
            Record {
                projects: records::projects(context),
                path,
                slug,
                hub,
                options,
                fate: Some(fate),
                seat: Some(seat),
                ..known
            },
        );
    })?;
    if params.event == HookEvent::Began {
        records::undismiss(context, &id)?;
    }
    Ok(Done {})
}

//! Sessions whose claude has exited, or that were closed in the app.

use std::time::Duration;

use super::not_a_candidate;
use crate::api::gc::{GcCause, GcItem, GcKind};
use crate::api::{Code, Result, SessionId, Slug};
use crate::host::claude::summary;
use crate::host::context::Context;
use crate::host::process::Tree;
use crate::host::{clock, failpoint};
use crate::rules::gc::Disposal;
use crate::rules::gc::session::{Facts, decide};
use crate::rules::launch::resume_line;
use crate::rules::record::Fate;
use crate::rules::stake::GC;
use crate::session::hold::Held;
use crate::session::observe::{Session, Sessions, State};
use crate::session::stop;
use crate::session::stop::Ending;
use crate::session::{stake, vacancy};

/// Those that are `named` are listed even if they are in ordinary use.
pub fn plan(context: &Context, sessions: &Sessions, named: Option<&[Slug]>) -> Vec<GcItem> {
    let one = |session: &Session| {
        named.is_none_or(|named| named.contains(&session.slug)).then_some(())?;
        let in_use = || {
            let hint = format!("end it with `ccs kill {}`", crate::rules::text::shell_word(&session.slug));
            named.map(|_| Disposal::keep(GcCause::InUse, format!("it is {}", session.status()), hint))
        };
        let verdict = judge(context, sessions, session).or_else(in_use)?;
        let item = verdict.item(GcKind::Session, &session.slug, session.place.as_deref());
        let resume = || session.conversation().map(resume_line);
        let (slug, session_id) = (Some(session.slug.clone()), session.id.clone());
        Some(GcItem { slug, session_id, labels: session.labels(), hint: item.hint.or_else(resume), ..item })
    };
    sessions.managed.iter().filter_map(one).collect()
}

fn is_closed(context: &Context, session: &Session) -> bool {
    let is_unlinked =
        session.state == State::Asleep || session.entry().is_some_and(|entry| entry.bridge().is_none());
    let summary = || summary::read(&session.transcript(context)?);
    is_unlinked && summary().is_some_and(|summary| summary.closed.is_some())
}

fn judge(context: &Context, sessions: &Sessions, session: &Session) -> Option<Disposal> {
    if crate::session::setup::has_failed(session) {
        let slug = crate::rules::text::shell_word(&session.slug);
        let hint = format!("repeat its `ccs new`, or end it with `ccs kill {slug}`");
        return Some(Disposal::keep(
            GcCause::InUse,
            "its .ccs/setup has failed, so it has yet to begin",
            hint,
        ));
    }
    let status = session.status();
    let facts = Facts {
        slug: &session.slug,
        status: status.word(),
        live: session.claude().is_some(),
        hub: session.is_hub(context),
        closed: is_closed(context, session),
    };
    let disposal = decide(&facts)?;
    let loss = disposal.is_remove().then(|| stake::of(context, sessions, session, GC)).flatten();
    Some(loss.map_or(disposal, |loss| {
        let end = format!("ccs kill {}", crate::rules::text::shell_word(&session.slug));
        Disposal::keep(
            GcCause::InUse,
            &loss.reason,
            format!("{}, or end it with `{end}`", loss.hint(&session.slug)),
        )
    }))
}

pub fn remove(context: &Context, slug: &str, planned_id: Option<&SessionId>) -> Result<Disposal> {
    let held @ Held { session, sessions, .. } = &match Held::find(context, slug) {
        Err(error) if error.code() == Code::NotFound => return Ok(not_a_candidate()),
        found => found?,
    };
    let verdict = judge(context, sessions, session);
    let verdict = verdict.filter(|_| session.id.as_ref() == planned_id).unwrap_or_else(Disposal::changed);
    if !verdict.is_remove() {
        return Ok(verdict);
    }

    // A stopped session's conversation is not dismissed, so `restore` still offers it.
    let fate = if session.state == State::Stopped { Fate::Exited } else { Fate::Ended };
    match (Ending { verb: "gc", accepts: GC, fate }).end_claude(context, held) {
        Err(error) if error.code() != Code::StillRunning => return Ok(Disposal::changed()),
        ended => ended?,
    }
    if session.claude().is_some() {
        // A claude that the user started by hand leaves their shell, with whatever else runs in it.
        if !clock::until(Duration::from_secs(2), || {
            vacancy::occupant(context, &Tree::read(), session).is_none()
        }) {
            return Ok(Disposal::keep(
                GcCause::InUse,
                "its claude was ended, but something else runs in its pane",
                "run `ccs gc` again",
            ));
        }
    }
    stop::close_pane(context, held)?;
    failpoint::reach("gc-pane-closed");
    Ok(verdict)
}

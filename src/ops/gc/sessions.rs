//! Sessions whose claude has exited, or that were closed in the app.

use std::cell::LazyCell;
use std::time::Duration;

use super::{item, not_a_candidate};
use crate::api::gc::{GcItem, GcKind};
use crate::api::{Code, Result, SessionId};
use crate::host::claude::summary;
use crate::host::context::Context;
use crate::host::process::{Process, Tree};
use crate::host::{clock, failpoint, records};
use crate::rules::gc::Disposal;
use crate::rules::gc::session::{Facts, decide};
use crate::rules::launch::resume_line;
use crate::rules::record::Fate;
use crate::session::hold::Locked;
use crate::session::observe::{Session, Sessions, State};
use crate::session::{launch, stop};

pub fn plan(context: &Context, sessions: &Sessions) -> Vec<GcItem> {
    let tree = LazyCell::new(Tree::read);
    let one = |session: &Session| {
        let verdict = judge(context, session, || stop::occupant(context, &tree, session))?;
        let item = item(GcKind::Session, &session.slug, session.place.as_deref(), verdict);
        let resume = || session.conversation().map(resume_line);
        let (slug, session_id) = (Some(session.slug.clone()), session.id.clone());
        Some(GcItem { slug, session_id, hint: item.hint.or_else(resume), ..item })
    };
    sessions.managed.iter().filter_map(one).collect()
}

fn is_closed(context: &Context, session: &Session) -> bool {
    let is_unlinked =
        session.state == State::Asleep || session.entry().is_some_and(|entry| entry.bridge().is_none());
    let summary = || summary::read(&session.transcript(context)?);
    is_unlinked && summary().is_some_and(|summary| summary.closed.is_some())
}

fn judge(
    context: &Context,
    session: &Session,
    occupant: impl FnOnce() -> Option<String>,
) -> Option<Disposal> {
    let status = session.status();
    let mut facts = Facts {
        slug: &session.slug,
        status: status.word(),
        live: session.claude().is_some(),
        hub: session.is_hub(context),
        closed: is_closed(context, session),
        viewer: session.attached,
        by_hand: session.pane.launch.is_none(),
        has_other_panes: !session.other_panes.is_empty(),
        ..Facts::default()
    };
    // These cost processes, so they are looked at only for a session that gc has a say in.
    decide(&facts)?;
    facts.holds_caller = session.holds_caller(context);
    if facts.live {
        facts.has_draft = !stop::has_nothing_typed(context, session);
    } else {
        facts.occupant = occupant();
    }
    decide(&facts)
}

pub fn remove(context: &Context, slug: &str, planned_id: Option<&SessionId>) -> Result<Disposal> {
    let Locked { session, sessions, lock: _lock } = &match Locked::find(context, slug) {
        Err(error) if error.code() == Code::NotFound => return Ok(not_a_candidate()),
        found => found?,
    };
    let verdict = judge(context, session, || stop::occupant(context, &Tree::read(), session));
    let verdict = verdict.filter(|_| session.id.as_ref() == planned_id).unwrap_or_else(Disposal::changed);
    if !verdict.is_remove() {
        return Ok(verdict);
    }

    // The record comes first. The last pane takes the tmux server with it, and a conversation that was
    // still on record as running would then pass for one that a crash interrupted.
    if session.state != State::Stopped {
        stop::dismiss(context, session);
    } else {
        records::update(context, |records| {
            let open = records
                .iter_mut()
                .filter(|record| record.is_open() && Some(&record.id) == session.id.as_ref());
            open.for_each(|record| record.fate = Some(Fate::Exited));
        })?;
    }
    failpoint::reach("gc-recorded");
    if let Some(claude) = session.claude() {
        let ended = stop::end_claude_if(sessions, session, || {
            stop::is_left_alone(context, session)?
                .then_some(())
                .ok_or_else(|| Code::Working.error("it is in use"))
        });
        if let Err(error) = ended {
            context.or_warn(launch::remember(context, session, Fate::Running));
            context.or_warn(records::undismiss(context, &claude.entry.session_id));
            return if error.code() == Code::Working { Ok(Disposal::changed()) } else { Err(error) };
        }
        // A claude that the user started by hand leaves their shell, with whatever else runs in it.
        if !clock::until(Duration::from_secs(2), || stop::occupant(context, &Tree::read(), session).is_none())
        {
            return Ok(Disposal::keep(
                "its claude was ended, but something else runs in its pane",
                "run `ccs gc` again",
            ));
        }
    }
    let shell = session.pane.pid.and_then(Process::get);
    stop::close_pane(context, session)?;
    failpoint::reach("gc-pane-closed");
    // Until the shell has gone, it would count as working in its worktree.
    clock::until(Duration::from_secs(5), || !shell.as_ref().is_some_and(Process::is_running));
    Ok(verdict)
}

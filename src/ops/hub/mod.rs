//! Keeping one permanent session alive, without ever restarting it blindly.

mod start;

use std::time::{Duration, Instant};

use self::start::Next;
use self::start::Plan;
use crate::api::attach::Attachment;
use crate::api::hub::*;
use crate::api::{Code, Error, Result};
use crate::host::changes::Changes;
use crate::host::context::Context;
use crate::host::hub::Home;
use crate::host::lock::Lock;
use crate::host::{clock, failpoint};
use crate::rules::hub::{self, Brake, Facts, Step};
use crate::rules::record::Fate;
use crate::rules::settings::Key;
use crate::rules::stake::{HUB_BY_HAND, HUB_BY_TIMER};
use crate::session::hold::Held;
use crate::session::hold::Hold;
use crate::session::hub::Look;
use crate::session::vacancy;
use crate::session::{attach, stop};

pub fn status(context: &Context, _: HubStatusParams) -> Result<HubStatus> {
    Ok(Look::take(context)?.status(context))
}

pub fn attach(context: &Context, _: HubAttachParams) -> Result<Attachment> {
    let look = Look::glance(context)?;
    let absence =
        || look.trouble(context, if look.facts.paused { HubState::Paused } else { HubState::Absent });
    attach::to(context, look.session.as_ref().ok_or_else(|| absence().recode(Code::NotFound))?)
}

pub fn up(context: &Context, params: HubUpParams) -> Result<HubUp> {
    let look = Look::glance(context)?;
    if look.is_plainly_healthy() && !params.force {
        return Ok(look.report(context, false));
    }
    let home = &look.home;
    // Calls take turns, and one that had to wait accepts the outcome of the one before it. Otherwise each
    // would restart the hub that the last had started. Only `up` takes this lock, and before any other.
    let name = format!("hub in {}", home.0.display());
    let (_turn, has_waited) = match Lock::within(context, &name, Duration::ZERO)? {
        Some(turn) => (turn, false),
        None => {
            failpoint::reach("hub-queued");
            (Lock::named(context, &name)?, !params.force)
        }
    };
    let mut hold = Hold::take(context, &home.0)?;
    if params.force {
        release(context, home, "hub up --force")?;
    }
    let step = |look: &Look| hub::step(&Facts { braked: look.facts.braked && !params.force, ..look.facts });
    let mut look = Look::take(context)?;
    if has_waited && look.session.is_some() && !matches!(step(&look), Step::Refuse(_)) {
        return conclude(context, &look, false);
    }
    if matches!(step(&look), Step::Relink | Step::AwaitLink) {
        // The hub stays open to `send` and `hub down` meanwhile.
        drop(hold);
        await_link(context, &look);
        hold = Hold::take(context, &home.0)?;
        let awaited = look.entry().map(|entry| entry.pid);
        look = Look::take(context)?;
        look.mind_unsaved(context);
        // Only a claude that has had the whole wait is given up on.
        look.facts.in_use |= context.is_abandoned() || look.entry().map(|entry| entry.pid) != awaited;
    }
    match step(&look) {
        Step::Leave | Step::AwaitLink => conclude(context, &look, false),
        Step::Refuse(state) => Err(refuse(context, &look, state)),
        Step::Start | Step::Relink => {
            let revived = revive(context, hold, &look);
            settle(context, revived.inspect_err(|error| home.log_once(context, "failed", &error.message))?)
        }
    }
}

pub fn restart(context: &Context, params: HubRestartParams) -> Result<HubUp> {
    let home = Home::of(context);
    let hold = Hold::take(context, &home.0)?;
    let look = Look::glance(context)?;
    let replace = || -> Result<Hold> {
        let plan = Plan::new(context, &hold, &look, if params.resume { Next::Resumed } else { Next::New })?;
        let accepts = HUB_BY_HAND.or_forced(params.force);
        let hold = start::end(context, hold, &look, accepts, Fate::Exited, || {
            release(context, &home, "hub restart")
        })?;
        plan.run(context, &hold, &look, "restart").map(|()| hold)
    };
    settle(context, replace().inspect_err(|error| home.log_once(context, "failed", &error.message))?)
}

pub fn down(context: &Context, params: HubDownParams) -> Result<HubDown> {
    let home = Home::of(context);
    let hold = Hold::take(context, &home.0)?;
    let look = Look::glance(context)?;
    let id = look.session.as_ref().and_then(|session| session.id.clone());
    // The pause comes before the signal: if the server dies after that, the timer must not bring the hub back.
    let hold = start::end(context, hold, &look, HUB_BY_HAND.or_forced(params.force), Fate::Ended, || {
        home.pause()?;
        if look.session.is_some() {
            context.or_warn(home.remember(context, |memory| {
                memory.session_id = look.id();
                memory.previous_session_id = Some(look.id().unwrap_or_default());
            }));
        }
        Ok(())
    })?;
    home.log(context, "paused", &format!("sessionId={}", look.id().unwrap_or_default()));
    let Look { session, sessions, .. } = Look::glance(context)?;
    if let Some(session) = session.filter(|session| session.pane.launch.is_some()) {
        match vacancy::ensure_vacant(context, &session) {
            Ok(()) => stop::close_pane(context, &Held { session, sessions, hold })?,
            Err(error) => context.warn(format!("{}, so the pane stays", error.message)),
        }
    }
    Ok(HubDown { slug: look.status(context).slug, previous_session_id: id.unwrap_or_default() })
}

/// A person's word, which ends a pause and lets go of the brake.
fn release(context: &Context, home: &Home, by: &str) -> Result<()> {
    if home.unpause()? {
        home.log(context, "resumed", by);
    }
    home.remember(context, |memory| memory.gave_up_at = None)
}

/// A start by `up`, which the brake counts. A hub that is still running keeps its conversation.
fn revive(context: &Context, mut hold: Hold, look: &Look) -> Result<Hold> {
    let home = &look.home;
    let plan =
        Plan::new(context, &hold, look, if look.entry().is_some() { Next::Resumed } else { Next::Revived })?;
    match look.session.as_ref().map(|session| (session, session.entry())) {
        Some((_, Some(_))) => {
            failpoint::reach("hub-relink");
            hold =
                start::end(context, hold, look, HUB_BY_TIMER, Fate::Exited, || Ok(())).map_err(|error| {
                    match error.code() {
                        Code::StillRunning => error,
                        _ => Code::NoRc.error("the hub came into use just now, so it was not restarted"),
                    }
                })?;
            home.log(context, "no-rc", "restarting the hub, which has no Remote Control link");
        }
        // Waiting for the user to leave the pane is no failed start.
        Some((session, None)) if session.pane.launch.is_some() => vacancy::ensure_vacant(context, session)
            .map_err(|error| {
                error.hint("look with `ccs hub attach`; the hub starts once the pane is free")
            })?,
        _ => {}
    }
    // The start is counted before it is made, or one that brings the server down would be tried for ever.
    let (brake, now) = (Brake::of(&context.settings), clock::now_ms() / 1000);
    home.remember(context, |memory| memory.restarts = brake.note(&memory.restarts, now))?;
    plan.run(context, &hold, look, if look.session.is_some() { "restart" } else { "start" })
        .map(|()| hold)
        .inspect_err(|_| {
            if brake.holds(&brake.note(&look.memory.restarts, now), false, now) {
                give_up(context, home);
            }
        })
}

fn give_up(context: &Context, home: &Home) {
    let now = clock::now_ms() / 1000;
    context.or_warn(home.remember(context, |memory| memory.gave_up_at = memory.gave_up_at.or(Some(now))));
}

/// After a start: asks about the login, which a new hub does not show, and waits for the link if one can come.
fn settle(context: &Context, mut hold: Hold) -> Result<HubUp> {
    let mut look = Look::take(context)?;
    if look.is_plainly_healthy() {
        let is_linked = look.entry().is_some_and(|entry| entry.bridge().is_some());
        look.facts.logged_out =
            !is_linked && look.login(context).is_some_and(|whose| whose.is_missing(context));
    }
    if matches!(hub::step(&Facts { braked: false, ..look.facts }), Step::Relink | Step::AwaitLink) {
        drop(hold);
        await_link(context, &look);
        hold = Hold::take(context, &look.home.0)?;
        look = Look::take(context)?;
    }
    let report = conclude(context, &look, true);
    drop(hold);
    report
}

/// Returns when the link is there, its claude is gone, or the time is up.
fn await_link(context: &Context, look: &Look) {
    let Some(claude) = look.session.as_ref().and_then(|session| session.claude()) else { return };
    context.progress("waiting for Remote Control");
    let mut changes = Changes::default();
    changes.watch(&claude.account.sessions);
    let (began, limit) = (Instant::now(), context.settings.seconds(Key::HubRcTimeout));
    while claude.again().is_some_and(|claude| claude.entry.bridge().is_none())
        && !context.is_abandoned()
        && let Some(left) = limit.checked_sub(began.elapsed())
    {
        changes.wait(left.min(Duration::from_millis(250)));
    }
}

/// The answer once nothing more will be done.
fn conclude(context: &Context, look: &Look, created: bool) -> Result<HubUp> {
    let report = look.report(context, created);
    match report.state {
        HubState::Healthy => {}
        HubState::NoRc => {
            let trouble = look.trouble(context, HubState::NoRc);
            look.home.log_once(context, "no-rc", &trouble.message);
            context.warn(trouble);
        }
        state => return Err(refuse(context, look, state)),
    }
    context.or_warn(look.home.remember(context, |memory| memory.logged_out = false));
    Ok(report)
}

fn refuse(context: &Context, look: &Look, state: HubState) -> Error {
    let (home, trouble) = (&look.home, look.trouble(context, state));
    let event = match state {
        HubState::Paused => return trouble,
        HubState::NeedsLogin => {
            context.or_warn(home.remember(context, |memory| memory.logged_out = true));
            "needs-login"
        }
        HubState::NeedsAttention => {
            give_up(context, home);
            "backoff"
        }
        _ => "failed",
    };
    home.log_once(context, event, &trouble.message);
    trouble
}

//! Keeping one permanent session alive, without ever restarting it blindly.

mod start;

use std::time::{Duration, Instant};

use self::start::Plan;
use crate::api::attach::Attachment;
use crate::api::hub::*;
use crate::api::{Code, Error, Result};
use crate::host::changes::Changes;
use crate::host::claude::{login, registry};
use crate::host::context::Context;
use crate::host::hub::Home;
use crate::host::lock::Lock;
use crate::host::{clock, failpoint};
use crate::rules::hub::{self, Brake, Facts, Step};
use crate::rules::record::Fate;
use crate::rules::settings::Key;
use crate::session::hub::Look;
use crate::session::{attach, launch, stop};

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
    let mut lock = Lock::place(context, &home.0)?;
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
        drop(lock);
        await_link(context, &look);
        lock = Lock::place(context, &home.0)?;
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
            revive(context, &look).inspect_err(|error| home.log_once(context, "failed", &error.message))?;
            settle(context, lock)
        }
    }
}

pub fn restart(context: &Context, params: HubRestartParams) -> Result<HubUp> {
    let home = Home::of(context);
    let lock = Lock::place(context, &home.0)?;
    let look = Look::glance(context)?;
    let replace = || {
        let plan = Plan::new(context, &look, params.resume)?;
        release(context, &home, "hub restart")?;
        start::end(context, &look)?;
        plan.run(context, &look, "restart")
    };
    replace().inspect_err(|error| home.log_once(context, "failed", &error.message))?;
    settle(context, lock)
}

pub fn down(context: &Context, _: HubDownParams) -> Result<HubDown> {
    let home = Home::of(context);
    let _lock = Lock::place(context, &home.0)?;
    // The pause comes first: if the server dies below, the timer must not bring the hub back.
    home.pause()?;
    let look = Look::glance(context)?;
    let id = look.session.as_ref().and_then(|session| session.id.clone());
    if let Some(session) = &look.session {
        context.or_warn(launch::remember(context, session, Fate::Ended));
        context.or_warn(home.remember(context, |memory| {
            memory.session_id = look.id();
            memory.previous_session_id = Some(look.id().unwrap_or_default());
        }));
        start::end(context, &look)?;
    }
    home.log(context, "paused", &format!("sessionId={}", look.id().unwrap_or_default()));
    if let Some(session) = Look::glance(context)?.session.filter(|session| session.pane.launch.is_some()) {
        match stop::ensure_vacant(context, &session) {
            Ok(()) => stop::close_pane(context, &session)?,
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
fn revive(context: &Context, look: &Look) -> Result<()> {
    let home = &look.home;
    let plan = Plan::new(context, look, look.entry().is_some())?;
    match look.session.as_ref().map(|session| (session, session.entry())) {
        Some((session, Some(_))) => {
            failpoint::reach("hub-relink");
            stop::end_claude_if(&look.sessions, session, || {
                if stop::is_left_alone(context, session)? {
                    return Ok(());
                }
                Err(Code::NoRc.error("the hub came into use just now, so it was not restarted"))
            })?;
            home.log(context, "no-rc", "restarting the hub, which has no Remote Control link");
        }
        // Waiting for the user to leave the pane is no failed start.
        Some((session, None)) if session.pane.launch.is_some() => stop::ensure_vacant(context, session)
            .map_err(|error| {
                error.hint("look with `ccs hub attach`; the hub starts once the pane is free")
            })?,
        _ => {}
    }
    // The start is counted before it is made, or one that brings the server down would be tried for ever.
    let (brake, now) = (Brake::of(&context.settings), clock::now_ms() / 1000);
    home.remember(context, |memory| memory.restarts = brake.note(&memory.restarts, now))?;
    plan.run(context, look, "start").inspect_err(|_| {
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
fn settle(context: &Context, mut lock: Lock) -> Result<HubUp> {
    let mut look = Look::take(context)?;
    if look.is_plainly_healthy() {
        let is_linked = look.entry().is_some_and(|entry| entry.bridge().is_some());
        look.facts.logged_out = !is_linked && login::is_missing(context);
    }
    if matches!(hub::step(&Facts { braked: false, ..look.facts }), Step::Relink | Step::AwaitLink) {
        drop(lock);
        await_link(context, &look);
        lock = Lock::place(context, &look.home.0)?;
        look = Look::take(context)?;
    }
    let report = conclude(context, &look, true);
    drop(lock);
    report
}

/// Returns when the link is there, its claude is gone, or the time is up.
fn await_link(context: &Context, look: &Look) {
    let Some(pid) = look.entry().map(|entry| entry.pid) else { return };
    context.progress("waiting for Remote Control");
    let (directory, mut changes) = (registry::directory(context), Changes::default());
    changes.watch(&directory);
    let (began, limit) = (Instant::now(), context.settings.seconds(Key::HubRcTimeout));
    while registry::read(&directory, pid).is_some_and(|claude| claude.entry.bridge().is_none())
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

//! Putting idle sessions to sleep.

use std::cell::LazyCell;
use std::collections::HashMap;
use std::time::Duration;

use crate::api::reap::{ReapAction, ReapApplyParams, ReapItem, ReapPlan, ReapPlanParams, ReapReport, Reaped};
use crate::api::{Code, Outcome, Result, Status};
use crate::host::claude::transcript;
use crate::host::context::Context;
use crate::host::process::Tree;
use crate::host::{clock, files, records, tmux};
use crate::rules::pane::Start;
use crate::rules::reap::{self, Facts, ReapChoice};
use crate::rules::record::{Fate, Record};
use crate::rules::settings::Key;
use crate::session::hold::Held;
use crate::session::launch::Launch;
use crate::session::observe::{Session, Sessions};

use crate::rules::stake::{REAP, Stake};
use crate::session::family::Family;
use crate::session::spec::Recipe;
use crate::session::stake;
use crate::session::stop::Ending;

/// The pane option that holds when the reaper first found the pane without its last viewer, or of unknown age.
const STAMP: &str = "@ccs_unviewed_since";

pub fn plan(context: &Context, params: ReapPlanParams) -> Result<ReapPlan> {
    let limit = params.idle_ms.unwrap_or(context.settings.number(Key::EngineIdleKillMs));
    let sessions = Sessions::observe(context)?;
    let (tree, records): (LazyCell<Tree>, _) = (LazyCell::new(Tree::read), records::launched(context)?);
    let clocks = if limit > 0 { clocks(context, &sessions.managed)? } else { HashMap::new() };
    let item = |session: &Session| {
        let idle_since = clocks.get(&session.pane.id).copied();
        let (action, reason) = match judge(context, &sessions, &tree, session, &records, idle_since, limit) {
            ReapChoice::Reap(reason) => (ReapAction::Reap, reason),
            ReapChoice::Keep(reason) => (ReapAction::Keep, reason),
        };
        let (slug, session_id, path) = (session.slug.clone(), session.id.clone(), session.place.clone());
        let rss_mb = Family::of(&tree, &sessions, session).rss_mb();
        ReapItem { slug, session_id, path, action, reason, rss_mb, idle_ms: limit, idle_since }
    };
    Ok(ReapPlan { idle_ms: limit, items: sessions.managed.iter().map(item).collect() })
}

pub fn apply(context: &Context, params: ReapApplyParams) -> Result<ReapReport> {
    let one = |item: ReapItem| {
        let (outcome, reason) = match (item.action == ReapAction::Reap).then(|| put_to_sleep(context, &item))
        {
            None => (Outcome::Kept, item.reason),
            Some(Ok(ReapChoice::Reap(reason))) => (Outcome::Done, reason),
            Some(Ok(ReapChoice::Keep(reason))) => (Outcome::Kept, reason),
            Some(Err(error))
                if [Code::NotFound, Code::Working, Code::Draft, Code::InUse].contains(&error.code()) =>
            {
                (Outcome::Kept, error.message)
            }
            Some(Err(error)) => (Outcome::Failed, error.to_string()),
        };
        let rss_mb = if outcome == Outcome::Done { item.rss_mb } else { 0 };
        Reaped { slug: item.slug, session_id: item.session_id, outcome, reason, rss_mb }
    };
    Ok(ReapReport { items: params.items.into_iter().map(one).collect() })
}

/// Judges the session again under the lock that `send` takes too, and reaps it if nothing has changed.
fn put_to_sleep(context: &Context, item: &ReapItem) -> Result<ReapChoice> {
    context.progress(format!("putting {} to sleep", item.slug));
    let held @ Held { session, sessions, hold } = &Held::find(context, &item.slug)?;
    let records = records::launched(context)?;
    let idle_since = clocks(context, std::slice::from_ref(session))?.remove(&session.pane.id);
    let verdict =
        judge(context, sessions, &LazyCell::new(Tree::read), session, &records, idle_since, item.idle_ms);
    let (ReapChoice::Reap(_), Some((id, place))) = (&verdict, session.conversation()) else {
        return Ok(verdict);
    };
    if (&session.id, idle_since) != (&item.session_id, item.idle_since) {
        return Ok(ReapChoice::Keep("it has been used since the plan".into()));
    }

    let (claim, recipe) = (hold.claim(context, id)?, Recipe::again(context, id, place, Some(session))?);
    Ending { verb: "reap", accepts: REAP, fate: Fate::Asleep }.end_claude(context, held)?;
    // A pane that ran claude with no shell after it has closed, and is made anew.
    let sessions = Sessions::observe(context)?;
    let replaces = sessions.get(&session.slug).filter(|now| now.pane.id == session.pane.id);
    Launch {
        replaces,
        ..Launch::new(hold, &claim, &session.slug, Start::Asleep, recipe.as_it_ended(context, id)?)
    }
    .start(context, &sessions)?;
    Ok(verdict)
}

fn keeps_awake(records: &[Record], session: &Session) -> bool {
    let ids = [session.id.as_ref(), session.pane.launch.as_ref().map(|(_, id)| id)];
    // Where hooks are off, only the conversation that the pane began with has a record.
    let record = ids.into_iter().flatten().find_map(|id| records.iter().find(|record| record.id == *id));
    record.is_some_and(|record| record.options.keep_awake)
}

fn judge(
    context: &Context,
    sessions: &Sessions,
    tree: &LazyCell<Tree>,
    session: &Session,
    records: &[Record],
    idle_since: Option<u64>,
    limit: u64,
) -> ReapChoice {
    let facts = Facts {
        hub: session.is_hub(context),
        keep_awake: keeps_awake(records, session),
        status: Some(session.status()).filter(|status| *status != Status::Idle),
        idle_ms: idle_since.map(|since| clock::now_ms().saturating_sub(since)),
    };
    let choice = reap::decide(&facts, limit);
    // Some of the stake costs a process or a whole transcript, so that is looked at only when nothing else keeps it.
    let accepts = match choice {
        ReapChoice::Reap(_) => REAP,
        _ if limit == 0 || facts.hub || facts.keep_awake || facts.status.is_some() => return choice,
        _ => REAP.and(&[Stake::OnlyCopy, Stake::Job, Stake::UnsentText, Stake::UnknownScreen]),
    };
    stake::among(context, sessions, tree, session, accepts)
        .map_or(choice, |loss| ReapChoice::Keep(loss.reason))
}

/// Since when each live, unviewed session has had no turn and no viewer, by pane. It starts the
/// clocks that are not running, which is the one thing that a plan writes.
fn clocks(context: &Context, sessions: &[Session]) -> Result<HashMap<String, u64>> {
    let unviewed: Vec<_> =
        sessions.iter().filter(|session| !session.attached).filter_map(|s| Some((s, s.entry()?))).collect();
    if unviewed.is_empty() {
        return Ok(HashMap::new());
    }
    let mut now = clock::now_ms();
    let mut views = views(context)?;
    // A stamp from the second in which a viewer came would not count.
    if views.values().any(|view| view.last_attached == Some(now / 1000)) {
        std::thread::sleep(Duration::from_millis(1000 - now % 1000));
        (now, views) = (clock::now_ms(), self::views(context)?);
    }
    let mut clocks = HashMap::new();
    for (session, entry) in unviewed {
        let pane = &session.pane.id;
        let Some(view) = views.get(pane).filter(|view| !view.attached) else { continue };
        let needs_stamp = view.last_attached.is_some() || entry.status_updated_at.is_none();
        let mut stamp = view.stamp;
        if needs_stamp && !reap::is_stamp_current(stamp, view.last_attached) {
            let stamped = tmux::run_on(
                context,
                &session.pane,
                &[&["set-option", "-p", "-t", pane, STAMP, &now.to_string()]],
            );
            let Ok(_) = stamped else { continue };
            stamp = Some(now);
        }
        // An old release does not say when its turn ended, but its transcript does.
        let written =
            || files::modified_ms(&transcript::predicted(&session.account, &entry.cwd, &entry.session_id));
        let times = [
            entry.status_updated_at.or_else(written),
            entry.prompted_at,
            entry.session_since,
            entry.started_at,
            stamp,
        ];
        clocks.extend(times.into_iter().max().flatten().map(|since| (pane.clone(), since)));
    }
    Ok(clocks)
}

#[derive(Default)]
struct View {
    attached: bool,
    last_attached: Option<u64>,
    stamp: Option<u64>,
}

/// By pane, across all the sessions that show it.
fn views(context: &Context) -> Result<HashMap<String, View>> {
    let format = format!("#{{pane_id}}\t#{{session_attached}}\t#{{session_last_attached}}\t#{{{STAMP}}}");
    let mut views: HashMap<_, View> = HashMap::new();
    for line in tmux::run(context, &[&["list-panes", "-a", "-F", &format]])?.lines() {
        if let [pane, attached, last_attached, stamp] = line.split('\t').collect::<Vec<_>>()[..] {
            let view = views.entry(pane.to_owned()).or_default();
            view.attached |= attached != "0";
            view.last_attached = view.last_attached.max(last_attached.parse().ok());
            view.stamp = stamp.parse().ok();
        }
    }
    Ok(views)
}

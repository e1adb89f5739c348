//! Which conversations can be brought back: finding them, and judging each.

pub mod inventory;
pub mod judge;
mod names;
mod search;

use std::collections::HashSet;
use std::path::PathBuf;
use std::time::Duration;

use rayon::prelude::*;

use self::inventory::Inventory;
use self::judge::Prospect;
pub use self::judge::obstacle;
use crate::api::restore::*;
use crate::api::{Code, Result, SessionId, Slug};
use crate::host::claude::summary;
use crate::host::claude::transcript::Transcript;
use crate::host::context::Context;
use crate::host::ghq::Ghq;
use crate::host::{clock, failpoint};
use crate::rules::record::Record;
use crate::rules::restore::Filter;
use crate::rules::settings::Key;
use crate::rules::text::shell_path;
use crate::rules::{slug, target};
use crate::session::observe::{Session, Sessions};
use crate::session::wake;

const DAY_MS: u64 = 86_400_000;

/// How long to wait for a claude whose tmux server has just gone.
const EXIT_LIMIT: Duration = Duration::from_secs(3);

/// A conversation, and the directory in which it would come back.
#[derive(Clone)]
pub struct Candidate<'a> {
    pub slug: Slug,
    pub place: PathBuf,
    pub id: SessionId,
    pub transcript: Option<Transcript>,
    /// The session that the directory has, whose pane would be used.
    pub session: Option<&'a Session>,
    pub named: bool,
    /// A later conversation of the directory that ccs never heard of.
    pub newer: Option<SessionId>,
}

pub fn plan(context: &Context, params: RestorePlanParams) -> Result<RestorePlan> {
    let params = checked(params)?;
    let inventory = observe(context, &params)?;
    let Selection { taken, last } = select(&inventory, &params)?;
    let judge = |candidate: &Candidate| judge::prospect(&inventory, candidate, params.all);
    let prospects: Vec<_> = taken.par_iter().map(judge).collect();
    let mut plan = RestorePlan::default();
    for (candidate, prospect) in taken.iter().zip(prospects) {
        match prospect {
            Prospect::Ready(item) => {
                if candidate.newer.is_some() && params.session_id.is_none() {
                    wake::warn_of_newer(
                        context,
                        &inventory.sessions,
                        &inventory.records,
                        &item.path,
                        &item.session_id,
                    );
                }
                plan.ready.push(item);
            }
            Prospect::Alive(alive) => plan.alive.push(alive),
            Prospect::Skipped(skipped) => plan.skipped.push(skipped),
        }
    }
    plan.skipped.extend(crowded_out(&inventory, &taken).filter(|_| params.names.is_empty()));
    if let (Some(id), [alive]) = (&params.session_id, &plan.alive[..])
        && alive.session_id != *id
    {
        context.warn(format!("{} is running another conversation; end it first to take {id}", alive.slug));
    }
    let ready: HashSet<_> = plan.ready.iter().map(|item| &item.session_id).collect();
    let is_ready = |candidate: &&Candidate| {
        ready.contains(&candidate.id) || matches!(judge(candidate), Prospect::Ready(_))
    };
    plan.last_count = Some(last.par_iter().filter(is_ready).count()).filter(|count| *count > 0);
    Ok(plan)
}

/// The conversations that went down in a directory which another is to have, as can happen after `/cd`.
fn crowded_out<'a>(
    inventory: &'a Inventory,
    taken: &'a [Candidate],
) -> impl Iterator<Item = RestoreSkipped> + 'a {
    taken.iter().flat_map(move |Candidate { slug, place, id, .. }| {
        let is_other = move |record: &&Record| {
            record.id != *id && inventory.went_down(&record.id) && !inventory.dismissed.contains(&record.id)
        };
        inventory.records_at(place).filter(is_other).map(move |record| RestoreSkipped {
            slug: record.slug.clone().unwrap_or_else(|| slug.clone()),
            reason: format!(
                "{slug} has its directory; once that has ended, run `ccs restore {} --session-id {} --yes`",
                shell_path(place),
                record.id
            ),
        })
    })
}

pub fn list(context: &Context, params: RestoreListParams) -> Result<RestoreList> {
    let RestoreListParams { names, all, last, since_ms, session_id } = params;
    let params = checked(RestorePlanParams { names, all, last, since_ms, session_id })?;
    let inventory = observe(context, &params)?;
    let conversation = |transcript: Transcript| RestoreConversation {
        title: summary::read(&transcript.file).unwrap_or_default().title,
        updated_at: transcript.modified_ms / 1000,
        session_id: transcript.id,
    };
    let place = |Candidate { slug, place, .. }| {
        let own = inventory
            .transcripts(&place)
            .into_par_iter()
            .filter(|transcript| inventory.is_own(transcript, &place));
        RestorePlace { slug, conversations: own.map(conversation).collect(), path: place.clone() }
    };
    Ok(RestoreList { sessions: select(&inventory, &params)?.taken.into_par_iter().map(place).collect() })
}

fn checked(mut params: RestorePlanParams) -> Result<RestorePlanParams> {
    let refuse = |cause: &str, hint: &str| Err(Code::Usage.error(cause).hint(hint));
    if params.last && params.since_ms.is_some() {
        return refuse("--last and --since exclude each other", "leave out one of them");
    }
    if (params.last || params.since_ms.is_some()) && !params.names.is_empty() {
        return refuse("a name is taken whatever its age", "leave out --last and --since, or the names");
    }
    if params.since_ms == Some(0) {
        return refuse("--since needs a duration above zero", "give one such as 30m, 12h or 2d");
    }
    if params.session_id.is_some() && params.names.len() != 1 {
        return refuse("--session-id needs exactly one name", "name the session that it belongs to");
    }
    if params.names.iter().any(|name| name == "tmp") {
        return refuse(
            "\"tmp\" names no one scratch session",
            "write tmp-<id>; `ccs restore --all` lists them",
        );
    }
    params.session_id = params.session_id.as_deref().map(target::session_id).transpose()?;
    Ok(params)
}

fn observe<'a>(context: &'a Context, params: &RestorePlanParams) -> Result<Inventory<'a>> {
    context.progress("looking for conversations");
    let walk = || params.names.is_empty().then(|| Ghq::of(context).map(Ghq::repositories));
    let (inventory, _) = std::thread::scope(|scope| {
        // The walk is kept in the context, so it can go on while tmux answers and the records are read.
        let walking = scope.spawn(walk);
        (Sessions::observe(context).and_then(|sessions| Inventory::read(context, sessions)), walking.join())
    });
    // Just after `tmux kill-server`, its claudes are still saving their work, and would pass for alive.
    let inventory = inventory?;
    let leaving = inventory.leaving();
    if leaving.is_empty() {
        return Ok(inventory);
    }
    failpoint::reach("restore-waiting");
    clock::until(EXIT_LIMIT, || !leaving.iter().any(|process| process.is_running()));
    Inventory::read(context, Sessions::observe(context)?)
}

struct Selection<'a> {
    taken: Vec<Candidate<'a>>,
    /// What `last` would take, if no filter was given.
    last: Vec<Candidate<'a>>,
}

fn select<'a>(inventory: &'a Inventory, params: &RestorePlanParams) -> Result<Selection<'a>> {
    let mut selection = Selection { taken: Vec::new(), last: Vec::new() };
    if params.names.is_empty() {
        let found = search::everywhere(inventory)?;
        let days = if params.all { 0 } else { inventory.context.settings.number(Key::RestoreMaxAge) };
        let ago = |span: u64| clock::now_ms().saturating_sub(span);
        let filter = match params.since_ms {
            Some(span) => Filter::Since(ago(span)),
            None if params.last => found.last(inventory),
            None => Filter::Recent(if days == 0 { 0 } else { ago(days.saturating_mul(DAY_MS)) }),
        };
        if params.last && inventory.boot.is_none() {
            inventory
                .context
                .warn("the time of the last boot is unknown; set CCS_RESTORE_BOOT_EPOCH to give it");
        }
        if *params == RestorePlanParams::default() {
            selection.last = found.kept(inventory, &found.last(inventory));
        }
        found.warn_of_hidden(inventory, &filter);
        selection.taken = found.kept(inventory, &filter);
    } else {
        selection.taken = names::resolve(inventory, &params.names, params.session_id.as_ref())?;
    }
    part_slugs(inventory, &mut selection.taken);
    Ok(selection)
}

/// Settles who gets a slug that several want, which the launches would otherwise race for.
fn part_slugs(inventory: &Inventory, candidates: &mut [Candidate]) {
    let mut taken: HashSet<_> =
        inventory.sessions.managed.iter().map(|session| session.slug.clone()).collect();
    let mut unseated: Vec<_> =
        candidates.iter_mut().filter(|candidate| candidate.session.is_none()).collect();
    // What went down under a slug has the first claim to it.
    unseated.sort_by_key(|candidate| !inventory.went_down(&candidate.id));
    for candidate in unseated {
        if !taken.insert(candidate.slug.clone()) {
            candidate.slug = slug::with_hash(&candidate.slug, &candidate.place);
        }
    }
}

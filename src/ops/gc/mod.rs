//! Clearing away finished sessions, scratch directories and worktrees.

mod discarded;
mod named;
mod scratch;
mod sessions;
mod worktrees;

use std::cell::LazyCell;
use std::collections::HashSet;

use self::named::Named;
use crate::api::gc::{
    Collected, GcAction, GcApplyParams, GcCause, GcItem, GcKind, GcPlan, GcPlanParams, GcReport,
};
use crate::api::{Outcome, Result};
use crate::host::context::Context;
use crate::host::records;
use crate::rules::gc::{Disposal, prefix};
use crate::session::observe::Sessions;
use crate::session::occupancy::{Occupancy, Request};
use crate::session::target::known_repositories;
use crate::worktree::discarded::Discarded;

pub fn plan(context: &Context, GcPlanParams { names }: GcPlanParams) -> Result<GcPlan> {
    let observed = Sessions::observe(context)?;
    let named = (!names.is_empty()).then(|| Named::find(context, &observed, &names)).transpose()?;
    let mut items = sessions::plan(context, &observed, named.as_ref().map(|named| &named.slugs[..]));
    let leaving = items.iter().filter(|item| item.action == GcAction::Remove);
    let leaving: Vec<_> = leaving.filter_map(|item| item.slug.clone()).collect();
    let request = Request::new(context);
    let occupancy = Occupancy::read(&request, &observed, &leaving)?;
    items.extend(scratch::plan(context, &occupancy, named.as_ref().map(|named| &named.scratch[..])));
    match &named {
        Some(named) => {
            items.extend(worktrees::plan_named(context, &occupancy, &named.worktrees)?);
            items.extend(named.discarded.iter().map(|saved| discarded::item(saved, true)));
            // Two names may stand for one thing.
            let mut ids = HashSet::new();
            items.retain(|item| ids.insert(item.id.clone()));
        }
        None => {
            items.extend(worktrees::plan(context, &occupancy)?);
            items.extend(Discarded::all(context).iter().map(|saved| discarded::item(saved, false)));
        }
    }
    Ok(GcPlan { items })
}

/// An item only says what to look at. Whether that is ccs's own, and finished, is decided again here.
pub fn apply(context: &Context, GcApplyParams { mut items }: GcApplyParams) -> Result<GcReport> {
    // A stopped session's shell sits in its worktree, so sessions go first.
    items.sort_by_key(|item| item.kind);
    // It is read before anything goes, since the launch record may be all that names a repository.
    let known = LazyCell::new(|| known_repositories(context, &records::launched(context)?));
    if items.iter().any(|item| item.kind == GcKind::Worktree && item.action == GcAction::Remove) {
        LazyCell::force(&known);
    }
    let request = Request::new(context);
    let one = |item: GcItem| {
        if item.action == GcAction::Keep {
            return Collected { item, outcome: Outcome::Kept };
        }
        context.progress(format!("removing {}", item.id));
        let name = item.id.strip_prefix(prefix(item.kind));
        let with = |verdict: Result<Disposal>| verdict.map(|verdict| verdict.on(item.clone()));
        let judged = match (item.kind, name) {
            (GcKind::Session, Some(slug)) if item.slug.as_deref() == Some(slug) => {
                with(sessions::remove(context, slug, item.session_id.as_ref()))
            }
            (GcKind::Scratch, Some(path)) if item.path.as_deref() == Some(path.as_ref()) => {
                with(scratch::remove(&request, path.as_ref()))
            }
            (GcKind::Worktree, Some(path)) if item.path.as_deref() == Some(path.as_ref()) => known
                .as_ref()
                .map_err(Clone::clone)
                .and_then(|known| worktrees::remove(&request, known, path.as_ref(), item.clone())),
            (GcKind::Discarded, Some(name)) => with(discarded::remove(context, name)),
            _ => with(Ok(not_a_candidate())),
        };
        Disposal::collected(item, judged)
    };
    Ok(GcReport { items: items.into_iter().map(one).collect() })
}

fn not_a_candidate() -> Disposal {
    Disposal::keep(GcCause::Gone, "it is gone, or is nothing that gc looks after", "run `ccs gc` again")
}

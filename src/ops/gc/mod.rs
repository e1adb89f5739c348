//! Clearing away finished sessions, scratch directories and worktrees.

mod scratch;
mod sessions;

mod worktrees;

use std::cell::LazyCell;
use std::path::Path;

use crate::api::gc::{Collected, GcAction, GcApplyParams, GcItem, GcKind, GcPlan, GcPlanParams, GcReport};
use crate::api::{Outcome, Result};
use crate::host::context::Context;
use crate::rules::gc::Disposal;
use crate::session::observe::Sessions;
use crate::session::occupancy::{Occupancy, Request};

pub fn plan(context: &Context, _: GcPlanParams) -> Result<GcPlan> {
    let observed = Sessions::observe(context)?;
    let mut items = sessions::plan(context, &observed);
    let leaving = items.iter().filter(|item| item.action == GcAction::Remove);
    let leaving: Vec<_> = leaving.filter_map(|item| item.slug.clone()).collect();
    let request = Request::new(context);
    let occupancy = Occupancy::read(&request, &observed, &leaving)?;
    items.extend(scratch::plan(context, &occupancy));
    items.extend(worktrees::plan(context, &occupancy)?);
    Ok(GcPlan { items })
}

/// An item only says what to look at. Whether that is ccs's own, and finished, is decided again here.
pub fn apply(context: &Context, GcApplyParams { mut items }: GcApplyParams) -> Result<GcReport> {
    // A stopped session's shell sits in its worktree, so sessions go first.
    items.sort_by_key(|item| item.kind);
    // It is read before anything goes, since the launch record may be all that names a repository.
    let known = LazyCell::new(|| worktrees::known_repositories(context));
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
        let verdict = match (item.kind, name) {
            (GcKind::Session, Some(slug)) if item.slug.as_deref() == Some(slug) => {
                sessions::remove(context, slug, item.session_id.as_ref())
            }
            (GcKind::Scratch, Some(path)) if item.path.as_deref() == Some(path.as_ref()) => {
                scratch::remove(&request, path.as_ref())
            }
            (GcKind::Worktree, Some(path)) if item.path.as_deref() == Some(path.as_ref()) => known
                .as_ref()
                .map_err(Clone::clone)
                .and_then(|known| worktrees::remove(&request, known, path.as_ref(), &item)),
            _ => Ok(not_a_candidate()),
        };
        match verdict {
            Ok(verdict) => {
                let outcome = if verdict.is_remove() { Outcome::Done } else { Outcome::Kept };
                Collected { item: judged(item, verdict), outcome }
            }
            Err(error) => {
                let item = GcItem { reason: error.message, hint: error.data.hint, ..item };
                Collected { item, outcome: Outcome::Failed }
            }
        }
    };
    Ok(GcReport { items: items.into_iter().map(one).collect() })
}

fn prefix(kind: GcKind) -> &'static str {
    match kind {
        GcKind::Session => "session:",
        GcKind::Scratch => "scratch:",
        GcKind::Worktree => "worktree:",
    }
}

fn not_a_candidate() -> Disposal {
    Disposal::keep("it is gone, or is nothing that gc looks after", "run `ccs gc` again")
}

/// `name` is a session's slug, and otherwise the path.
fn item(kind: GcKind, name: &str, path: Option<&Path>, verdict: Disposal) -> GcItem {
    let blank = GcItem {
        id: format!("{}{name}", prefix(kind)),
        kind,
        action: GcAction::Keep,
        reason: String::new(),
        hint: None,
        path: path.map(Path::to_owned),
        slug: None,
        session_id: None,
        repo: None,
        branch: None,
        head: None,
        issued_at: None,
    };
    judged(blank, verdict)
}

fn judged(item: GcItem, verdict: Disposal) -> GcItem {
    match verdict {
        Disposal::Remove(reason) => GcItem { action: GcAction::Remove, reason, ..item },
        Disposal::Keep { reason, hint } => {
            GcItem { action: GcAction::Keep, reason, hint: Some(hint), ..item }
        }
    }
}

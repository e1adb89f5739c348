//! Scratch directories that no session has.

use std::path::{Path, PathBuf};

use super::not_a_candidate;
use crate::api::gc::{GcCause, GcItem, GcKind};
use crate::api::{Result, Slug};
use crate::host::context::Context;
use crate::host::scratch;
use crate::rules::gc::Disposal;
use crate::rules::slug;
use crate::session::hold::Hold;
use crate::session::observe::Sessions;
use crate::session::occupancy::{Occupancy, Request};

/// Those that are `named` are listed even if they have a session.
pub fn plan(context: &Context, occupancy: &Occupancy, named: Option<&[PathBuf]>) -> Vec<GcItem> {
    let one = |place: &Path| {
        let verdict = judge(occupancy, place).or_else(|| named.and_then(|_| occupancy.objection(place)))?;
        let item = GcItem {
            labels: occupancy.labels_at(place),
            ..verdict.item(GcKind::Scratch, place.to_str()?, Some(place))
        };
        let mark = scratch::mark(place).unwrap_or_default();
        let field = |name: &str| mark[name].as_str().map(|text| crate::rules::text::cut(text, 200));
        Some(GcItem { slug: field("issuedSlug").map(Slug::new), issued_at: field("issuedAt"), ..item })
    };
    named
        .map_or_else(|| scratch::all(context), |named| named.iter().cloned().collect())
        .iter()
        .filter_map(|place| one(place))
        .collect()
}

/// None while it has a session that stays.
fn judge(occupancy: &Occupancy, place: &Path) -> Option<Disposal> {
    let slug = slug::of_scratch(place);
    if (occupancy.sessions.get(&slug).is_some() && !occupancy.is_leaving(&slug))
        || occupancy.has_claude(place)
    {
        return None;
    }
    Some(if scratch::has_only_its_mark_left(place) {
        Disposal::remove(GcCause::HalfRemoved, "an earlier removal was cut short")
    } else if scratch::mark(place).is_none() {
        Disposal::keep(
            GcCause::Foreign,
            "it has no valid mark, so ccs may not have made it",
            "delete it yourself if it is not needed",
        )
    } else if !scratch::is_empty(place) {
        let hint = format!("keep them with `ccs promote {slug} <directory>`, or delete them");
        Disposal::keep(GcCause::HasFiles, "it holds files", hint)
    } else {
        occupancy.objection(place).unwrap_or_else(|| Disposal::remove(GcCause::Empty, "it is empty"))
    })
}

pub fn remove(request: &Request, path: &Path) -> Result<Disposal> {
    let context = request.context;
    // The listing's own spelling is used, since a path with `/.` after it compares equal but follows a link.
    let Some(place) = &scratch::all(context).into_iter().find(|place| place == path) else {
        return Ok(not_a_candidate());
    };
    let _lock = Hold::take(context, place)?;
    let sessions = Sessions::observe(context)?;
    let verdict = judge(&Occupancy::read(request, &sessions, &[])?, place).unwrap_or_else(Disposal::changed);
    Ok(if verdict.is_remove() && !scratch::remove_if_empty(place)? { Disposal::changed() } else { verdict })
}

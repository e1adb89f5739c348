//! Scratch directories that no session has.

use std::path::Path;

use super::usage::{Request, Usage};
use super::{item, not_a_candidate};
use crate::api::Result;
use crate::api::gc::{GcItem, GcKind};
use crate::host::context::Context;
use crate::host::lock::Lock;
use crate::host::scratch;
use crate::ops::sessions::Sessions;
use crate::rules::gc::Verdict;
use crate::rules::slug;

pub fn plan(context: &Context, usage: &Usage) -> Vec<GcItem> {
    let one = |place: &Path| {
        let item = item(GcKind::Scratch, place.to_str()?, Some(place), judge(usage, place)?);
        let mark = scratch::mark(place).unwrap_or_default();
        let field = |name: &str| mark[name].as_str().map(|text| crate::rules::text::cut(text, 200));
        Some(GcItem { slug: field("issuedSlug"), issued_at: field("issuedAt"), ..item })
    };
    scratch::all(context).iter().filter_map(|place| one(place)).collect()
}

/// None while it has a session.
fn judge(usage: &Usage, place: &Path) -> Option<Verdict> {
    let slug = slug::of_scratch(place);
    if usage.sessions.get(&slug).is_some() || usage.has_claude(place) {
        return None;
    }
    Some(if scratch::has_only_its_mark_left(place) {
        Verdict::Remove("an earlier removal was cut short".into())
    } else if scratch::mark(place).is_none() {
        Verdict::keep(
            "it has no valid mark, so ccs may not have made it",
            "delete it yourself if it is not needed",
        )
    } else if !scratch::is_empty(place) {
        let hint = format!("keep them with `ccs promote {slug} <directory>`, or delete them");
        Verdict::keep("it holds files", hint)
    } else {
        usage.objection(place).unwrap_or_else(|| Verdict::Remove("it is empty".into()))
    })
}

pub fn remove(request: &Request, path: &Path) -> Result<Verdict> {
    let context = request.context;
    // The listing's own spelling is used, since a path with `/.` after it compares equal but follows a link.
    let Some(place) = &scratch::all(context).into_iter().find(|place| place == path) else {
        return Ok(not_a_candidate());
    };
    let _lock = Lock::place(context, place)?;
    let sessions = Sessions::observe(context)?;
    let verdict = judge(&Usage::read(request, &sessions, &[])?, place).unwrap_or_else(Verdict::changed);
    Ok(if verdict.is_remove() && !scratch::remove_if_empty(place)? { Verdict::changed() } else { verdict })
}

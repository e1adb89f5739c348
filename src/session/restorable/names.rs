//! From the names that the caller typed to candidates.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::inventory::Inventory;
use super::{Candidate, search};
use crate::api::{Code, Result, SessionId};
use crate::host::scratch;
use crate::rules::settings::Key;
use crate::rules::slug;
use crate::rules::target::is_bare_word;
use crate::rules::text::{cut, shell_path, shell_word};
use crate::session::target::{Target, reserved_for_hub, slug_of};

/// One name that leads nowhere fails the whole call, before anything is started.
pub fn resolve<'a>(
    inventory: &'a Inventory,
    names: &[String],
    id: Option<&SessionId>,
) -> Result<Vec<Candidate<'a>>> {
    let (mut candidates, mut seen) = (Vec::new(), HashSet::new());
    for name in names {
        let place = place(inventory, name)?;
        if inventory.is_hub(&place) {
            return Err(reserved_for_hub(name));
        }
        let transcripts = inventory.transcripts(&place);
        let running = || inventory.sessions.claudes().find(|claude| claude.entry.cwd == place);
        let id = id.cloned().or_else(|| inventory.current(&place, &transcripts));
        let id = id.or_else(|| Some(running()?.entry.session_id.clone())).ok_or_else(|| {
            let target = if place.exists() { shell_path(&place) } else { shell_word(name).into() };
            let hint = format!("start one with `ccs new {target}`");
            Code::NoTranscript.error(format!("{} has no conversation", place.display())).hint(hint)
        })?;
        if seen.insert(place.clone()) {
            candidates.push(Candidate { named: true, ..inventory.candidate(&place, &id, &transcripts)? });
        }
    }
    Ok(candidates)
}

fn place(inventory: &Inventory, name: &str) -> Result<PathBuf> {
    let context = inventory.context;
    if name == context.settings.text(Key::HubSlug) {
        return Err(reserved_for_hub(name));
    }
    if let Some((_, place)) = inventory.seats().find(|(session, _)| session.slug == name) {
        return Ok(place.to_owned());
    }
    // The slug that a plan shows must mean the same directory when it is typed back.
    let went_down = inventory
        .records
        .iter()
        .rfind(|record| record.slug.as_deref() == Some(name) && inventory.went_down(&record.id));
    if let Some(record) = went_down {
        return Ok(record.path.clone());
    }
    let is_used = |place: &Path| inventory.current(place, &inventory.transcripts(place)).is_some();
    let id = name.strip_prefix("tmp-").filter(|id| !id.is_empty() && slug::sanitise(id) == *id);
    if let Some(place) = id.map(|id| scratch::root(context).join(id)).filter(|place| is_used(place)) {
        return Ok(place);
    }
    let nearest = |target: Target| {
        let above = if is_bare_word(name) {
            Vec::new()
        } else {
            crate::session::target::named::places(context, &target)
        };
        above.into_iter().find(|place| is_used(place)).unwrap_or(target.place)
    };
    let target = Target::resolve(context, name).map(nearest);
    if target.as_ref().is_ok_and(|place| is_used(place)) || name.contains(['/', '@']) || name.is_empty() {
        return target;
    }

    let has_slug = |place: &PathBuf| {
        inventory.records_at(place).any(|record| record.slug.as_deref() == Some(name))
            || slug_of(context, place).is_ok_and(|slug| slug == name || slug::with_hash(&slug, place) == name)
    };
    let places = search::directories(inventory)?.into_par_iter().map(|(place, _)| place);
    let mut places: Vec<_> = places.filter(|place| has_slug(place) && is_used(place)).collect();
    if places.len() > 1 {
        let paths: Vec<_> = places.iter().map(|place| place.to_string_lossy()).collect();
        let message = format!("\"{name}\" is ambiguous; it is the slug of:\n  {}", paths.join("\n  "));
        return Err(Code::Ambiguous.error(message).hint("name one of these paths"));
    }
    places.pop().map_or(target, Ok).map_err(|error| match error.code() == Code::Ambiguous {
        true => error,
        false => Code::NotFound
            .error(format!("\"{}\" is no session, directory or ghq repository", cut(name, 200)))
            .hint("`ccs restore --all` shows what can be brought back"),
    })
}

//! From the names that the caller typed to candidates.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::known::Known;
use super::{Candidate, search};
use crate::api::{Code, Result};
use crate::host::scratch;
use crate::ops::target::{Target, reserved_for_hub, slug_of};
use crate::rules::settings::Key;
use crate::rules::slug;
use crate::rules::text::{cut, shell_path, shell_word};

/// One name that leads nowhere fails the whole call, before anything is started.
pub fn resolve<'a>(known: &'a Known, names: &[String], id: Option<&str>) -> Result<Vec<Candidate<'a>>> {
    let (mut candidates, mut seen) = (Vec::new(), HashSet::new());
    for name in names {
        let place = place(known, name)?;
        if known.is_hub(&place) {
            return Err(reserved_for_hub(name));
        }
        let transcripts = known.transcripts(&place);
        let running = || known.sessions.claudes().find(|claude| claude.entry.cwd == place);
        let id = id.map(str::to_owned).or_else(|| known.current(&place, &transcripts));
        let id = id.or_else(|| Some(running()?.entry.session_id.clone())).ok_or_else(|| {
            let target = if place.exists() { shell_path(&place) } else { shell_word(name).into() };
            let hint = format!("start one with `ccs new {target}`");
            Code::NoTranscript.error(format!("{} has no conversation", place.display())).hint(hint)
        })?;
        if seen.insert(place.clone()) {
            candidates.push(Candidate { named: true, ..known.candidate(&place, &id, &transcripts)? });
        }
    }
    Ok(candidates)
}

fn place(known: &Known, name: &str) -> Result<PathBuf> {
    let context = known.context;
    if name == context.settings.text(Key::HubSlug) {
        return Err(reserved_for_hub(name));
    }
    if let Some((_, place)) = known.seats().find(|(session, _)| session.slug == name) {
        return Ok(place.to_owned());
    }
    // The slug that a plan shows must mean the same directory when it is typed back.
    let went_down = known
        .records
        .iter()
        .rfind(|record| record.slug.as_deref() == Some(name) && known.went_down(&record.id));
    if let Some(record) = went_down {
        return Ok(record.path.clone());
    }
    let is_used = |place: &Path| known.current(place, &known.transcripts(place)).is_some();
    let id = name.strip_prefix("tmp-").filter(|id| !id.is_empty() && slug::sanitise(id) == *id);
    if let Some(place) = id.map(|id| scratch::root(context).join(id)).filter(|place| is_used(place)) {
        return Ok(place);
    }
    let target = Target::resolve(context, name).map(|target| target.place);
    if target.as_ref().is_ok_and(|place| is_used(place)) || name.contains(['/', '@']) || name.is_empty() {
        return target;
    }

    let has_slug = |place: &PathBuf| {
        known.records_at(place).any(|record| record.slug.as_deref() == Some(name))
            || slug_of(context, place).is_ok_and(|slug| slug == name || slug::with_hash(&slug, place) == name)
    };
    let places = search::directories(known)?.into_par_iter().map(|(place, _)| place);
    let mut places: Vec<_> = places.filter(|place| has_slug(place) && is_used(place)).collect();
    if places.len() > 1 {
        let paths: Vec<_> = places.iter().map(|place| place.to_string_lossy()).collect();
        let message = format!("\"{name}\" is ambiguous; it is the slug of:\n  {}", paths.join("\n  "));
        return Err(Code::Fail.error(message).hint("name one of these paths"));
    }
    places.pop().map_or(target, Ok).map_err(|error| match error.message.contains("ambiguous") {
        true => error,
        false => Code::NotFound
            .error(format!("\"{}\" is no session, directory or ghq repository", cut(name, 200)))
            .hint("`ccs restore --all` shows what can be brought back"),
    })
}

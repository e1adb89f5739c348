//! The line for a shell that brings a conversation back.

use std::path::Path;

use crate::api::{SessionId, Slug};
use crate::host::claude::summary::Summary;
use crate::host::claude::{account, places};
use crate::host::context::Context;
use crate::rules::settings::Key;
use crate::rules::slug::{self, sanitise};
use crate::rules::text::{shell_line, shell_path, shell_word};
use crate::session::observe::{Session, State};
use crate::session::past::{Past, maker_of};
use crate::session::restorable;

/// The command, and the session that it ends to make room.
pub fn of(
    context: &Context,
    past: &Past,
    id: &SessionId,
    place: Option<&Path>,
    file: &Path,
    summary: &Summary,
) -> (String, Option<Slug>) {
    let is_alive = |session: &&Session| session.state != State::Stopped;
    let alive = || past.sessions.managed.iter().filter(is_alive);
    if let Some(holder) = alive().find(|session| session.id.as_ref() == Some(id)) {
        let words: &[&str] =
            if holder.is_hub(context) { &["hub", "attach"] } else { &["attach", &holder.slug] };
        return (ccs(words), None);
    }
    let account = account::known(context).into_iter().find(|account| file.starts_with(&account.projects));
    let account = account.map(|account| account.prefix(context)).unwrap_or_default();
    if let Some(claude) = past.sessions.outside.iter().find(|claude| claude.entry.session_id == *id) {
        let (place, pid) = (claude.entry.cwd.to_string_lossy(), claude.entry.pid.to_string());
        return (account + &ccs(&["adopt", &place, "--pid", &pid]), None);
    }
    let is_free = |place: &&Path| {
        *place != context.place(Key::HubHome)
            && !past.sessions.outside.iter().any(|claude| claude.entry.cwd == *place)
    };
    let through_ccs = place.filter(is_free).filter(|_| summary.moved_to.is_none()).and_then(|place| {
        // A scratch directory that is gone is made again, but only under its slug.
        let name = if place.is_dir() { place.to_str()?.to_owned() } else { slug::of_scratch(place).into() };
        let words: &[&str] = match restorable::obstacle(context, place, Some(file), past.records.get(id)) {
            None => &["restore", &name, "--session-id", id, "--yes"],
            Some(_) => &["new", &removed_worktree(place, file)?, "--session-id", id],
        };
        let occupant = alive().find(|session| session.place.as_deref() == Some(place));
        let ending = occupant.map_or(String::new(), |session| ccs(&["kill", &session.slug]) + " && ");
        Some((format!("{ending}{account}{}", ccs(words)), occupant.map(|session| session.slug.clone())))
    });
    // Claude Code resumes a conversation from any directory.
    through_ccs.unwrap_or_else(|| {
        if past.records.get(id).is_some_and(|record| record.options.needs_spec) {
            context.warn(format!(
                "{id} cannot be a session now, so its command leaves out the options that it had"
            ));
        }
        let nearest = place.and_then(|place| place.ancestors().find(|place| place.is_dir()));
        let nearest = nearest.filter(|nearest| nearest.parent().is_some()).unwrap_or(context.home());
        let claude = shell_word(context.settings.text(Key::ClaudeBin));
        (format!("cd {} && {account}{claude} --resume {id}", shell_path(nearest)), None)
    })
}

fn ccs(words: &[&str]) -> String {
    format!("ccs {}", shell_line(words))
}

/// The target with which `new` makes a removed worktree again, in the same place.
fn removed_worktree(place: &Path, file: &Path) -> Option<String> {
    let repo = maker_of(place).filter(|repo| !place.exists() && repo.join(".git").exists())?;
    let name = place.file_name()?.to_str().filter(|name| sanitise(name) == *name)?;
    let branch = places::first_branch(file).filter(|branch| sanitise(branch) == name);
    Some(format!("{}@{}", repo.to_str()?, branch.as_deref().unwrap_or(name)))
}

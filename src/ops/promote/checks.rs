//! Which directory is meant, and whether it may go where it is to.

use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};

use crate::api::{Code, Error, Result};
use crate::host::context::Context;
use crate::host::{files, records, scratch};
use crate::rules::settings::{Key, expand_home};
use crate::rules::slug;
use crate::rules::text::shell_word;
use crate::session::observe::Sessions;

fn refusal(message: String, hint: &str) -> Error {
    Code::NotMovable.error(message).hint(hint)
}

/// Canonical, as far as it exists.
pub fn destination(context: &Context, typed: &str) -> Result<PathBuf> {
    if typed.is_empty() || typed.len() > 4096 || typed.contains('\0') {
        let message = "the directory is empty, or is no possible path";
        return Err(Code::Usage.error(message).hint("give the path that the directory is to have"));
    }
    let to = files::canonical_or_same(&context.absolute(expand_home(&context.caller.env, typed)));
    let problem = match to.to_str() {
        None => "is not UTF-8",
        _ if to.components().any(|part| part == Component::ParentDir) => "leads through a missing directory",
        _ if to.starts_with(scratch::root(context)) => "is among the scratch directories",
        _ if to == context.place(Key::HubHome) => "is reserved for the hub",
        _ => return Ok(to),
    };
    Err(refusal(format!("{} {problem}", to.display()), "choose another path"))
}

/// The scratch directory that a slug stands for, which need not have a session, or still be there.
pub fn source(context: &Context, slug: &str, to: &Path) -> Result<PathBuf> {
    let sessions = Sessions::observe(context)?;
    let place = sessions.get(slug).and_then(|session| session.place.clone());
    if let Some(place) = place.as_ref().filter(|place| scratch::is_scratch(context, place)) {
        return Ok(place.clone());
    }
    let earlier = records::launched(context)?.into_iter().filter(|record| record.path == to);
    let by_name = slug.strip_prefix("tmp-").map(|name| scratch::root(context).join(name));
    let by_name = by_name.filter(|from| from.is_dir() || scratch::was_moved_to(from, to));
    let mut candidates = earlier.filter_map(|record| record.promoted_from).chain(by_name);
    let is_meant = |from: &PathBuf| slug::of_scratch(from) == slug || place.as_deref() == Some(to);
    candidates.find(|from| scratch::is_scratch(context, from) && is_meant(from)).ok_or_else(|| {
        let not_scratch =
            refusal(format!("{slug} is not a scratch session"), "only those of `ccs new --tmp` are promoted");
        sessions.find(slug).err().unwrap_or(not_scratch)
    })
}

pub fn ensure_movable(context: &Context, sessions: &Sessions, from: &Path, to: &Path) -> Result<()> {
    if scratch::mark(from).is_none() {
        let message = format!("{} is gone or has no valid mark, so ccs may not have made it", from.display());
        return Err(refusal(message, "move it yourself, or repeat the `ccs promote` that was cut short"));
    }
    if context.place(Key::HubHome).starts_with(from) {
        return Err(Code::Hub
            .error("the hub's directory cannot be moved")
            .hint("change CCS_HUB_HOME instead"));
    }
    if to.symlink_metadata().is_ok() {
        return Err(refusal(
            format!("{} exists already", to.display()),
            "give a path that does not exist yet",
        )
        .recode(Code::PathTaken));
    }
    if let Some(other) = sessions.at(to) {
        let message = format!("the session {} belongs to {}", other.slug, to.display());
        return Err(refusal(message, "end that session, or choose another path").recode(Code::PathTaken));
    }
    let above = to.ancestors().find(|above| above.symlink_metadata().is_ok()).unwrap_or(to);
    if !above.is_dir() || rustix::fs::access(above, rustix::fs::Access::WRITE_OK).is_err() {
        return Err(refusal(
            format!("{} is not a directory that can be written", above.display()),
            "choose another path",
        ));
    }
    let device = |path: &Path| path.metadata().map(|metadata| metadata.dev()).ok();
    if device(above) != device(from) {
        let message = format!("{} is on another file system, where it cannot go in one step", to.display());
        return Err(refusal(message, &format!("choose a path on the same one as {}", from.display())));
    }
    let own = sessions.at(from);
    let mut others = sessions.managed.iter().filter(|other| Some(*other) != own);
    if let Some(other) =
        others.find(|other| other.place.as_ref().is_some_and(|place| place.starts_with(from)))
    {
        let message = format!("the session {} is in {} too", other.slug, from.display());
        return Err(Code::Occupied
            .error(message)
            .hint(format!("end it with `ccs kill {}`", shell_word(&other.slug))));
    }
    if let Some(other) = sessions.outside.iter().find(|claude| claude.entry.cwd.starts_with(from)) {
        let message = format!("another claude (pid {}) runs in {}", other.entry.pid, from.display());
        return Err(Code::Occupied.error(message).hint("end that one first"));
    }
    Ok(())
}

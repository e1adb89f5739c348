use std::path::Path;
use std::time::Duration;

use crate::api::kill::{KillParams, Killed};
use crate::api::{Code, Error, Result, SessionId};
use crate::host::claude::registry::Claude;
use crate::host::clock;
use crate::host::context::Context;
use crate::host::git::{self, linked};
use crate::host::process::{Process, Tree};
use crate::rules::launch::resume_line;
use crate::rules::settings::Key;
use crate::session::hold::Held;
use crate::session::observe::{Session, Sessions};

use crate::rules::record::Fate;
use crate::rules::stake::{Accepts, KILL, KILL_SELF};
use crate::session::family::Family;
use crate::session::stop::Ending;
use crate::session::{stake, wake};

/// How long a caller that is about to be ended gets to print the reply.
const FAREWELL: Duration = Duration::from_secs(1);

pub fn run(context: &Context, params: KillParams) -> Result<Killed> {
    match (params.slug, params.own) {
        (Some(slug), false) => by_slug(context, &slug, params.force),
        (None, true) => own(context, params.force),
        _ => Err(Code::Usage.error("give either one slug or --self").hint("`ccs ls` shows the slugs")),
    }
}

fn hub_refusal() -> Error {
    Code::Hub.error("the hub cannot be killed").hint("use `ccs hub restart` or `ccs hub down`")
}

fn by_slug(context: &Context, slug: &str, force: bool) -> Result<Killed> {
    if slug == context.settings.text(Key::HubSlug) {
        return Err(hub_refusal());
    }
    let held = Held::find(context, slug)?;
    if held.session.is_hub(context) {
        return Err(hub_refusal());
    }
    end(context, held, KILL.or_forced(force))
}

fn own(context: &Context, force: bool) -> Result<Killed> {
    let sessions = Sessions::observe(context)?;

    let registered = |process: Process| sessions.claudes().find(|claude| claude.process.pid == process.pid);
    let nearest = context.caller.lineage().find_map(registered);
    // A claude that the user started in a split, or that a session started, is not that session.
    let is_own = |session: &&Session| match nearest {
        Some(claude) => session.claude() == Some(claude),
        None => session.holds_caller(context),
    };
    match (sessions.managed.iter().find(is_own), nearest) {
        (Some(session), _) if session.is_hub(context) => Err(hub_refusal()),
        (Some(session), _) => {
            session.place.as_ref().map(|place| ensure_clean(context, place, force)).transpose()?;
            end(context, Held::again(context, session)?, KILL_SELF.or_forced(force))
        }
        (None, Some(claude)) => end_outside(context, &sessions, claude, force),
        (None, None) => Err(Code::Usage
            .error("this command does not run inside a Claude Code session")
            .hint("name one: `ccs kill <slug>`")),
    }
}

fn ensure_clean(context: &Context, place: &Path, force: bool) -> Result<()> {
    if !force && place.is_dir() && git::has_changes(context, place)? {
        let message = format!("{} has uncommitted changes", place.display());
        return Err(Code::Dirty.error(message).hint("commit or stash them first, or use --force"));
    }
    Ok(())
}

fn end(context: &Context, held: Held, accepts: Accepts) -> Result<Killed> {
    let session = &held.session;
    let mut killed = Killed {
        slug: Some(session.slug.clone()),
        tmux: Some(session.pane.session.clone()),
        ..report(context, session.id.as_ref(), session.place.as_deref())
    };
    let newer = wake::unrecorded(context, &held.sessions, session);
    let begun =
        Ending { verb: "kill", accepts, fate: Fate::Ended }.begin(context, &held).map_err(|error| {
            let hint = format!("{}, or use --force", error.data.hint.as_deref().unwrap_or_default());
            error.hint(hint)
        })?;
    if let Some(newer) = newer {
        context.warn(format!(
            "conversation {newer} in the same directory is newer, and may be the one to resume"
        ));
    }
    if session.id.is_some() && session.transcript(context).is_none() {
        killed.resume = None;
        context.warn(format!("{} has no transcript, so there is nothing to resume", session.slug));
    }
    if session.holds_caller(context) {
        after_farewell(context, move |context| begun.end_session(context, &held));
    } else {
        begun.end_session(context, &held)?;
    }
    Ok(killed)
}

fn end_outside(
    context: &Context,
    sessions: &Sessions,
    claude @ Claude { entry, process, .. }: &Claude,
    force: bool,
) -> Result<Killed> {
    ensure_clean(context, &entry.cwd, force)?;
    stake::ensure_none_outside(context, sessions, claude, KILL_SELF.or_forced(force))?;
    let (sessions, process) = (sessions.clone(), process.clone());
    after_farewell(context, move |context| {
        Family::of_process(&Tree::read(), &sessions, &process)
            .end(context.settings.seconds(Key::AdoptTimeout))
    });
    Ok(report(context, Some(&entry.session_id), Some(&entry.cwd)))
}

/// The caller ends with its session, so it is answered first.
fn after_farewell(context: &Context, end: impl FnOnce(&Context) -> Result<()> + Send + 'static) {
    context.after_reply(|context| {
        clock::until(FAREWELL, || context.is_abandoned());
        if let Err(error) = end(context) {
            tracing::warn!(%error, "could not end the caller's session");
        }
    });
}

fn report(context: &Context, id: Option<&SessionId>, place: Option<&Path>) -> Killed {
    Killed {
        slug: None,
        tmux: None,
        session_id: id.cloned(),
        path: place.map(Path::to_owned),
        resume: id.zip(place).map(resume_line),
        worktree: place.and_then(|place| linked::worktree(context, place)),
    }
}

//! Making a scratch session permanent.
//!
//! Each step can be told from what is on disk, so a run that was cut short is finished by the next: the
//! mark travels with the directory, and is dropped only once the launch record says where that went.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};

use anyhow::Context as _;
use rustix::fs::{CWD, RenameFlags, renameat_with};

use super::launch::{self, Launch};
use super::sessions::{Session, Sessions, State};
use super::{ready, stop, target, wake};
use crate::api::new::Launched;
use crate::api::promote::PromoteParams;
use crate::api::{Code, Error, Result};
use crate::host::claude::{registry, schedule, transcript, trust};
use crate::host::context::Context;
use crate::host::git::{self, WORKTREES};
use crate::host::lock::Lock;
use crate::host::{failpoint, files, records, scratch, tmux};
use crate::rules::input_box::{InputBox, input_box};
use crate::rules::record::{Fate, Options, Record};
use crate::rules::settings::{Key, expand_home};
use crate::rules::slug;
use crate::rules::text::{shell_path, shell_word};

pub fn run(context: &Context, params: PromoteParams) -> Result<Launched> {
    let to = &destination(context, &params.directory)?;
    let from = &source(context, &params.slug, to)?;
    // Everyone else takes one place's lock at a time, and a destination is never another call's source.
    let _places = (Lock::place(context, from)?, Lock::place(context, to)?);
    let record_in =
        |place: &Path, records: &[Record]| records.iter().rfind(|record| record.path == place).cloned();
    let (sessions, records) = (Sessions::observe(context)?, records::launched(context)?);
    let is_recorded =
        record_in(to, &records).is_some_and(|record| record.promoted_from.as_ref() == Some(from));
    // A `restore` since the crash has made the scratch directory anew.
    let is_left = !from.exists() || scratch::is_empty(from);
    let has_moved = is_left && to.is_dir() && (is_recorded || scratch::was_moved_to(from, to));
    if !has_moved {
        ensure_movable(context, &sessions, from, to)?;
    }

    let session = sessions.at(from).or(sessions.at(to));
    if let Some(running) =
        session.filter(|session| has_moved && session.is_running() && session.place.as_ref() == Some(to))
        && let Ok(claude) = ready::of(context, running)
        && is_recorded
    {
        context.or_warn(launch::remember(context, running, Fate::Running));
        return Ok(launch::launched(context, &running.slug, &claude, false));
    }
    let newest = |place| transcript::in_folder(&transcript::folder(context, place)).into_iter().next();
    let id = (session.and_then(|session| session.id.clone()))
        .or_else(|| Some(record_in(from, &records).or(record_in(to, &records).filter(|_| has_moved))?.id))
        .or_else(|| Some(newest(from)?.id))
        .unwrap_or_else(|| uuid::Uuid::new_v4().to_string());
    let record = records.iter().find(|record| record.id == id);
    let mut options: Options = record.map(|record| record.options.clone()).unwrap_or_default();
    options.labels = session.map_or(options.labels, Session::labels);

    // What can be refused is refused before anything is stopped.
    let _conversation = Lock::conversation(context, &id)?;
    launch::ensure_unheld(&Sessions::observe(context)?, &id, session)?;
    context.program(Key::ClaudeBin)?;
    let is_trusted = trust::is_trusted(context, from)?;
    let used = record.is_some_and(|record| record.used);
    wake::start_for(context, from, &id, used)?;
    session.map(|session| stop(context, &sessions, session)).transpose()?;
    failpoint::reach("promote-stopped");

    if has_moved {
        scratch::remove_if_empty(from)?;
    } else {
        move_directory(from, to).map_err(|error| {
            error.hint(format!("nothing was moved; `ccs new {}` wakes the session", shell_path(from)))
        })?;
    }
    failpoint::reach("promote-moved");
    move_transcripts(context, from, to);
    repair_worktrees(context, to);
    // It is the same directory, with the same content, that was trusted under its old name.
    if is_trusted && trust::grant(context, to)? {
        context.warn(format!("marked {} as trusted", to.display()));
    }
    records::update(context, |records| {
        if !records.iter().any(|record| record.id == id) {
            records.push(Record { options: options.clone(), ..Record::new(&id, from) });
        }
        for record in records.iter_mut().filter(|record| record.path == *from) {
            (record.path, record.promoted_from) = (to.clone(), Some(from.clone()));
        }
    })?;
    failpoint::reach("promote-recorded");
    if scratch::was_moved_to(from, to) {
        fs::remove_file(to.join(scratch::MARK)).context("cannot remove the scratch mark")?;
    }
    failpoint::reach("promote-unmarked");

    // A pane that ran claude with no shell after it has closed, and is made anew.
    let sessions = Sessions::observe(context)?;
    let pane = session.and_then(|old| sessions.managed.iter().find(|now| now.pane.id == old.pane.id));
    let slug = target::slug_of(context, to)?;
    let renamed = pane.map(|pane| rename(context, &sessions, pane, &slug, to)).transpose()?;
    failpoint::reach("promote-renamed");
    let start = wake::start_for(context, to, &id, used)?;
    Launch { options, replaces: renamed.as_ref(), ..Launch::new(&slug, to, &id, start) }
        .run(context, &sessions)
}

fn refusal(message: String, hint: &str) -> Error {
    Code::Fail.error(message).hint(hint)
}

/// Canonical, as far as it exists.
fn destination(context: &Context, typed: &str) -> Result<PathBuf> {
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
fn source(context: &Context, slug: &str, to: &Path) -> Result<PathBuf> {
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

fn ensure_movable(context: &Context, sessions: &Sessions, from: &Path, to: &Path) -> Result<()> {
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
        ));
    }
    if let Some(other) = sessions.at(to) {
        let message = format!("the session {} belongs to {}", other.slug, to.display());
        return Err(refusal(message, "end that session, or choose another path"));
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

/// Frees the session's pane, unless that would interrupt or lose anything.
fn stop(context: &Context, sessions: &Sessions, session: &Session) -> Result<()> {
    let slug = shell_word(&session.slug);
    let look = format!("look with `ccs attach {slug}`, and run this command again");
    let Some(claude) = session.claude() else {
        launch::vacate(context, sessions, session)?;
        return launch::remember(
            context,
            session,
            if session.state == State::Stopped { Fate::Exited } else { Fate::Asleep },
        );
    };
    let entry = &claude.entry;
    if session.holds_caller(context) && entry.is_working() {
        let message = format!("{slug} is the session that this command runs in");
        return Err(Code::OwnSession
            .error(message)
            .hint("run it from somewhere else, once the session is idle"));
    }
    let working = || {
        let hint = format!("let it finish with `ccs wait {slug}`, and run this command again");
        Code::Working.error(format!("{slug} is not idle")).hint(hint)
    };
    if !matches!(session.status(), "idle" | "running") {
        return Err(working());
    }
    if entry.parked_job_id.is_some() {
        return Err(Code::Backgrounded
            .error(format!("the conversation of {slug} went on in the background"))
            .hint(look));
    }
    if input_box(&tmux::run(context, &[&["capture-pane", "-p", "-e", "-t", &session.pane.id]])?)
        == InputBox::Draft
    {
        return Err(Code::Draft
            .error(format!("the input box of {slug} holds a draft, which would be lost"))
            .hint(look));
    }
    if session.pane.launch.is_none() {
        return Err(Code::Occupied.error(format!("{slug} has no pane that ccs started")).hint(look));
    }
    if schedule::has_job(entry, session.transcript(context).as_deref()) {
        context.warn(format!("{slug} had a scheduled job; see that it is still there"));
    }

    // Should the server die from here on, the session is asleep, which gc spares and any verb wakes.
    launch::remember(context, session, Fate::Asleep)?;
    let ended = stop::end_claude_if(sessions, session, || {
        let now = registry::read(&registry::directory(context), entry.pid);
        now.filter(|now| (&now.entry.status, &now.entry.session_id) == (&entry.status, &entry.session_id))
            .map(drop)
            .ok_or_else(working)
    });
    ended.inspect_err(|_| drop(launch::remember(context, session, Fate::Running)))?;
    stop::ensure_vacant(context, session)
}

fn move_directory(from: &Path, to: &Path) -> Result<()> {
    let moved = || {
        fs::create_dir_all(to.parent().unwrap_or(to))?;
        rename_without_replacing(from, to)
    };
    Ok(moved().with_context(|| format!("cannot move {} to {}", from.display(), to.display()))?)
}

fn rename_without_replacing(from: &Path, to: &Path) -> std::io::Result<()> {
    match renameat_with(CWD, from, CWD, to, RenameFlags::NOREPLACE) {
        // Some file systems, NFS among them, do not know the flag.
        Err(rustix::io::Errno::INVAL | rustix::io::Errno::NOTSUP) if to.symlink_metadata().is_err() => {
            fs::rename(from, to)
        }
        renamed => Ok(renamed?),
    }
}

/// Claude Code would go on writing in the old folder, where neither it nor `restore` looks for the new
/// place's conversations. Earlier conversations and the project's memory go along.
fn move_transcripts(context: &Context, from: &Path, to: &Path) {
    fn merge(context: &Context, old: &Path, new: &Path) {
        for entry in files::entries(old).collect::<Vec<_>>() {
            let (source, target) = (entry.path(), new.join(entry.file_name()));
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) && target.is_dir() {
                merge(context, &source, &target);
            } else if let Err(error) =
                fs::create_dir_all(new).and_then(|()| rename_without_replacing(&source, &target))
            {
                context.warn(format!("{} stays where it is: {error}", source.display()));
            }
            failpoint::reach("promote-transcript");
        }
        let _ = fs::remove_dir(old);
    }
    let (old, new) = (transcript::folder(context, from), transcript::folder(context, to));
    if old != new {
        merge(context, &old, &new);
    }
}

/// A repository and its worktrees name each other by absolute paths.
fn repair_worktrees(context: &Context, to: &Path) {
    if to.join(".git").is_file() || to.join(".git/worktrees").is_dir() {
        let inside = files::entries(&to.join(WORKTREES)).map(|entry| entry.path());
        context.or_warn(
            git::command(context, to, &["worktree", "repair"]).and_then(|run| run.args(inside).text()),
        );
    }
}

/// The session keeps its panes and its viewers, and takes the slug of its new place.
fn rename(
    context: &Context,
    sessions: &Sessions,
    session: &Session,
    slug: &str,
    place: &Path,
) -> Result<Session> {
    let slug = if session.slug == slug { slug.to_owned() } else { sessions.free_slug(slug, place) };
    if slug != session.slug {
        // tmux would run a `#(…)` in the name.
        let name = format!("{}{slug}", context.settings.text(Key::Prefix)).replace('#', "##");
        tmux::run_on(context, &session.pane, &[&["rename-session", "-t", &session.pane.id, "--", &name]])?;
    }
    Ok(Session { slug, ..session.clone() })
}

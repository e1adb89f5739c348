//! Giving a conversation to a new claude in a pane. Every verb that starts one comes through here.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Context as _;

use super::observe::{Session, Sessions, State};
use super::{ready, stop, trust, unlisted};
use crate::api::new::Launched;
use crate::api::{Code, Result, SessionId, Slug};
use crate::host::claude::registry::Claude;
use crate::host::claude::transcript;
use crate::host::claude::trust::is_trusted;
use crate::host::context::{Context, PROGRAM_DIR};
use crate::host::{failpoint, files, records, scratch, tmux};
use crate::rules::launch::{self, Arguments};
use crate::rules::pane::Start;
use crate::rules::record::{Fate, Options, Seat};
use crate::rules::settings::Key;
use crate::rules::slug;
use crate::rules::text::{shell_line, shell_path};

/// The caller holds the lock of the place, and that of a conversation that already exists,
/// until the launch is ready.
#[derive(Clone)]
pub struct Launch<'a> {
    /// For a new tmux session. If the name is taken, a hash is added.
    pub slug: &'a Slug,
    pub place: &'a Path,
    pub id: &'a SessionId,
    pub start: Start,
    pub prompt: Option<&'a str>,
    pub options: Options,
    pub hub: bool,
    /// The id was drawn just now, so no process can have it.
    pub is_new_id: bool,
    /// The session whose pane is replaced, which the caller has vacated. None makes a new session.
    pub replaces: Option<&'a Session>,
}

/// A pane in which claude is on its way.
pub struct Started {
    pub slug: Slug,
    seat: Seat,
    /// ccs trusted the directory for this launch.
    granted_trust: bool,
}

/// Fails if a process has the conversation, other than in the session that is about to be `replaced`.
pub fn ensure_unheld(sessions: &Sessions, id: &SessionId, replaced: Option<&Session>) -> Result<()> {
    let holds = |session: &&Session| {
        session.is_running()
            && session.id.as_ref() == Some(id)
            && replaced.is_none_or(|own| own.pane.id != session.pane.id)
    };
    let own = replaced.and_then(Session::claude).map(|claude| claude.process.pid);
    let has_it = |claude: &&Claude| claude.entry.session_id == id && Some(claude.process.pid) != own;
    let (holder, hint) = if let Some(session) = sessions.managed.iter().find(holds) {
        (format!("the session {}", session.slug), format!("go to it with `ccs attach {}`", session.slug))
    } else if let Some(Claude { entry, .. }) = sessions.claudes().find(has_it) {
        let hint = format!("end that one, or take it over with `ccs adopt {}`", shell_path(&entry.cwd));
        (format!("another claude (pid {})", entry.pid), hint)
    } else {
        return Ok(());
    };
    Err(Code::SessionIdInUse.error(format!("conversation {id} is open in {holder}")).hint(hint))
}

impl<'a> Launch<'a> {
    pub fn new(slug: &'a Slug, place: &'a Path, id: &'a SessionId, start: Start) -> Self {
        let options = Options::default();
        Self { slug, place, id, start, prompt: None, options, hub: false, is_new_id: false, replaces: None }
    }

    /// Starts claude, and returns once it takes input.
    pub fn run(&self, context: &Context, sessions: &Sessions) -> Result<Launched> {
        let started = self.start(context, sessions)?;
        self.finish(context, &started)
    }

    /// Waits for a launch that was started.
    pub fn finish(&self, context: &Context, started: &Started) -> Result<Launched> {
        // Another claude that writes its settings without the lock can drop the trust before this one reads it.
        let lost_trust = || started.granted_trust && is_trusted(context, self.place).is_ok_and(|is| !is);
        let error = match self.ready(context, started) {
            Err(error) if lost_trust() => error,
            launched => return launched,
        };
        let sessions = Sessions::observe(context)?;
        let is_stuck =
            |now: &&Session| now.pane.pid == Some(started.seat.pid) && now.state == State::Starting;
        let session = sessions.managed.iter().find(is_stuck).ok_or(error)?;
        vacate(context, &sessions, session)?;
        let again = Launch { replaces: Some(session), ..self.clone() };
        again.ready(context, &again.start(context, &sessions)?)
    }

    fn ready(&self, context: &Context, started: &Started) -> Result<Launched> {
        let pane = ready::Expected {
            slug: &started.slug,
            id: &started.seat.pane,
            pid: started.seat.pid,
            place: self.place,
        };
        let claude = ready::wait(context, &pane, self.prompt.is_some())?;
        Ok(launched(context, &started.slug, &claude, true))
    }

    /// Settles trust, starts the pane and records it. With [`Start::Asleep`], no claude is started.
    pub fn start(&self, context: &Context, sessions: &Sessions) -> Result<Started> {
        if !self.is_new_id && self.start != Start::Asleep {
            unlisted::ensure_none_holds(context, self.id, self.place, self.replaces)?;
        }
        let claude = (self.start != Start::Asleep).then(|| context.program(Key::ClaudeBin)).transpose()?;
        let granted_trust = claude.is_some() && trust::settle(context, self.place)?;
        let script = self.script(context, claude)?;
        failpoint::reach("launch-prepared");
        let (slug, seat) = self
            .start_pane(context, sessions, &script)
            .inspect_err(|_| drop(std::fs::remove_file(&script)))?;
        let started = Started { slug, seat, granted_trust };
        tracing::info!(slug = %started.slug, id = %self.id, start = ?self.start, "started a pane");
        failpoint::reach("launch-started");
        context.or_warn(records::put(context, self.id, self.place, |record| {
            record.slug = Some(started.slug.clone());
            record.fate = Some(if self.start == Start::Asleep { Fate::Asleep } else { Fate::Running });
            (record.options, record.hub, record.seat) =
                (self.options.clone(), self.hub, Some(started.seat.clone()));
        }));
        context.or_warn(records::undismiss(context, self.id));
        Ok(started)
    }

    /// Without `claude`, the script is that of a sleeping pane.
    fn script(&self, context: &Context, claude: Option<PathBuf>) -> Result<PathBuf> {
        let client = PROGRAM_DIR.join("ccs");
        let command = if let Some(claude) = claude {
            // Claude Code goes back to the note that a conversation began with at every resume.
            let was_promoted = || {
                let record = (self.start == Start::Resumed).then(|| records::find(context, self.id).ok()?);
                record.flatten().is_some_and(|record| record.promoted_from.is_some())
            };
            let arguments = Arguments {
                start: self.start,
                id: self.id,
                slug: self.slug,
                hub: self.hub,
                scratch: scratch::is_scratch(context, self.place),
                new_note: was_promoted(),
                model: self.options.model.as_deref(),
                prompt: self.prompt,
                client: &client,
            };
            format!("{} {}", shell_path(&claude), shell_line(&arguments.list(&context.settings)))
        } else {
            launch::asleep(&client, self.slug, self.place)
        };
        let script = launch::script(&context.caller.env, &context.settings, self.place, &command);
        let directory = scripts(context);
        files::make_private_dir(&directory)?;
        let write = || -> anyhow::Result<PathBuf> {
            let mut file = tempfile::Builder::new().prefix("").tempfile_in(&directory)?;
            file.write_all(script.as_bytes())?;
            Ok(file.keep()?.1)
        };
        Ok(write().with_context(|| format!("cannot write in {}", directory.display()))?)
    }

    fn start_pane(&self, context: &Context, sessions: &Sessions, script: &Path) -> Result<(Slug, Seat)> {
        // The script ignores its arguments. They are there to be read from the pane's start command.
        let program = ["/bin/sh", &script.to_string_lossy(), self.start.flag(), self.id];
        let labels = &self.options.labels;
        if let Some(session) = self.replaces {
            if *labels != session.labels() {
                tmux::set_labels(context, &session.pane, labels)?;
            }
            let seat = tmux::respawn(context, &session.pane, &program)?;
            return Ok((session.slug.clone(), seat));
        }
        let create = |slug: Slug| {
            let name = format!("{}{slug}", context.settings.text(Key::Prefix));
            let seat = tmux::new_session(context, &name, self.place, &program, labels, sessions.server_runs)?;
            Ok((slug, seat))
        };
        create(sessions.free_slug(self.slug, self.place)).or_else(|error: crate::api::Error| {
            match &error.message {
                // Another directory of the same name got there first. Or this one did, through a tmux
                // command that outlived a killed server and its lock.
                cause if cause.contains("duplicate session") && !self.hub => {
                    if let Some(Session { slug, .. }) = Sessions::observe(context)?.at(self.place) {
                        let message = format!("an earlier command has just started {slug} in that directory");
                        return Err(Code::Fail.error(message).hint("run the command again"));
                    }
                    create(slug::with_hash(self.slug, self.place))
                }
                // The server was exiting, its last session having just ended.
                cause if cause.contains("server exited") || cause.contains("lost server") => {
                    create(self.slug.to_owned())
                }
                _ => Err(error),
            }
        })
    }
}

/// Makes a session's own pane free to be replaced, ending a claude that is stuck before registering.
/// Fails if the pane is not one that ccs started, or if anything of the user's runs in it.
pub fn vacate(context: &Context, sessions: &Sessions, session: &Session) -> Result<()> {
    if session.state == State::Starting {
        unlisted::ensure_untorn(context, session)?;
        return stop::end_claude(context, sessions, session);
    }
    stop::ensure_vacant(context, session)
}

/// What `new` says of a session.
pub fn launched(context: &Context, slug: &Slug, Claude { entry, .. }: &Claude, created: bool) -> Launched {
    Launched {
        slug: slug.to_owned(),
        session_id: entry.session_id.clone(),
        path: entry.cwd.clone(),
        tmux: format!("{}{slug}", context.settings.text(Key::Prefix)),
        transcript: transcript::predicted(context, &entry.cwd, &entry.session_id),
        created,
        running: true,
    }
}

/// Records how a session stands, with its labels. That also takes in one that the shell version started.
pub fn remember(context: &Context, session: &Session, fate: Fate) -> Result<()> {
    let Some((id, place)) = session.conversation() else { return Ok(()) };
    let (seat, hub) = (tmux::seat(context, &session.pane)?, session.is_hub(context));
    let used = session.transcript(context).is_some();
    records::put(context, id, place, |record| {
        (record.slug, record.fate, record.seat) = (Some(session.slug.clone()), Some(fate), Some(seat));
        (record.options.labels, record.hub) = (session.labels(), hub);
        record.used |= used;
    })
}

/// Where a script waits for its pane, which removes it.
pub fn scripts(context: &Context) -> PathBuf {
    context.state_dir().join("launch")
}

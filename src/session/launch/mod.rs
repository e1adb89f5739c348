//! Giving a conversation to a new claude in a pane. Every verb that starts one comes through here.

mod rivals;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Context as _;

pub use self::rivals::ensure_unheld;
use self::rivals::ensure_usable;
use super::hold::{Claim, Hold};
use super::observe::{Session, Sessions, State};
use super::spec::{Prepared, Recipe};
use super::{ready, stop, trust, unlisted};
use crate::api::new::{Began, Launched};
use crate::api::{Code, Result, SessionId, Slug};
use crate::host::claude::account::{self, Account};
use crate::host::claude::plugin;
use crate::host::claude::registry::Claude;
use crate::host::claude::trust::is_trusted;
use crate::host::claude::{kept, transcript};
use crate::host::context::Context;
use crate::host::pending;
use crate::host::{failpoint, files, forks, own, records, scratch, tmux};
use crate::rules::flags::Flag;
use crate::rules::launch::NoteWay;
use crate::rules::launch::{self, Arguments, Handover, Tools};
use crate::rules::pane::Start;
use crate::rules::record::{Fate, Seat};
use crate::rules::settings::Key;
use crate::rules::slug;
use crate::rules::text::{shell_line, shell_path};

#[derive(Clone)]
pub struct Launch<'a> {
    /// Both are kept until claude is registered, which is when others can see that it has them.
    pub hold: &'a Hold,
    pub claim: &'a Claim,
    /// For a new tmux session. If the name is taken, a hash is added.
    pub slug: &'a Slug,
    pub start: Start,
    pub recipe: Recipe,
    /// Without one, a conversation that has not begun gets the one that its last claude never took up.
    pub prompt: Option<String>,
    pub hub: bool,
    /// The session whose pane is replaced, which the caller has vacated. None makes a new session.
    pub replaces: Option<&'a Session>,
}

/// A pane in which claude is on its way.
pub struct Started {
    pub slug: Slug,
    seat: Seat,
    account: Arc<Account>,
    /// ccs trusted the directory for this launch.
    granted_trust: bool,
    /// `.ccs/setup` runs before claude.
    is_setting_up: bool,
}

impl<'a> Launch<'a> {
    pub fn new(hold: &'a Hold, claim: &'a Claim, slug: &'a Slug, start: Start, recipe: Recipe) -> Self {
        Self { hold, claim, slug, start, recipe, prompt: None, hub: false, replaces: None }
    }

    /// Starts claude, and returns once it takes input.
    pub fn run(mut self, context: &Context, sessions: &Sessions) -> Result<Launched> {
        let started = self.start(context, sessions)?;
        self.finish(context, &started)
    }

    /// Waits for a launch that was started.
    pub fn finish(&self, context: &Context, started: &Started) -> Result<Launched> {
        if started.is_setting_up {
            return Err(super::setup::under_way(&started.slug));
        }
        // Another claude that writes its settings without the lock can drop the trust before this one reads it.
        let lost_trust =
            || started.granted_trust && is_trusted(&started.account, &self.hold.place).is_ok_and(|is| !is);
        let error = match self.ready(context, started) {
            Err(error) if lost_trust() => error,
            launched => return launched,
        };
        let sessions = Sessions::observe(context)?;
        let is_stuck =
            |now: &&Session| now.pane.pid == Some(started.seat.pid) && now.state == State::Starting;
        let session = sessions.managed.iter().find(is_stuck).ok_or(error)?;
        stop::vacate(context, self.hold, &sessions, session)?;
        let mut again = Launch { replaces: Some(session), ..self.clone() };
        let started = again.start(context, &sessions)?;
        again.ready(context, &started)
    }

    fn ready(&self, context: &Context, Started { slug, seat, account, .. }: &Started) -> Result<Launched> {
        let place = &self.hold.place;
        let expected = ready::Expected { slug, id: &seat.pane, pid: seat.pid, place, account };
        let claude = await_claude(context, &self.claim.id, &expected, self.prompt.is_some())?;
        let began = if self.start == Start::Fresh { Began::Afresh } else { Began::Resumed };
        Ok(Launched {
            created: true,
            began,
            prompted: self.prompt.is_some(),
            ..found(context, slug, &claude)
        })
    }

    /// Settles trust, starts the pane and records it. With [`Start::Asleep`], no claude is started.
    pub fn start(&mut self, context: &Context, sessions: &Sessions) -> Result<Started> {
        let (id, place, is_asleep) = (&self.claim.id, &self.hold.place, self.start == Start::Asleep);
        if !self.claim.is_new() && !is_asleep {
            unlisted::ensure_none_holds(context, id, place, self.replaces)?;
        }
        ensure_usable(context, sessions, place)?;
        match self.start {
            Start::Resumed => {
                pending::remove(context, id);
                forks::remove(context, id);
                kept::put_back(context, id)?;
            }
            Start::Fresh => {
                transcript::set_aside_if_empty(context, place, id)?;
                self.prompt.as_ref().map(|prompt| pending::write(context, id, prompt)).transpose()?;
                self.prompt = self.prompt.take().or_else(|| pending::read(context, id));
            }
            Start::Asleep => {}
        }
        let Prepared { env, account } = self.recipe.prepare(context, self.slug, place)?;
        let client = own::client(context);
        let for_shell = plugin::named_after(&env, &plugin::ensure(context, &client, "", true)?);
        let command = if is_asleep {
            launch::asleep(self.slug, place)
        } else {
            self.command(context, &account, &client)?
        };
        let with_setup = if is_asleep { None } else { super::setup::before(context, place, id, &command)? };
        let (is_setting_up, command) = (with_setup.is_some(), with_setup.unwrap_or(command));
        if !self.claim.is_new() {
            context.or_warn(trust::follow_rename(context, &account, id, place));
        }
        let granted_trust = !is_asleep && trust::settle(context, &account, place)?;
        // Both come before the pane, or a crash would leave a session that comes back without its restrictions.
        account::note(context, &account)?;
        let options = self.recipe.store(context, id)?;
        let script = write_script(
            context,
            &launch::script(
                &Tools {
                    client: &client,
                    tmux: context.tmux_program()?,
                    records: &context.path(Key::LaunchedFile),
                },
                id,
                place,
                &command,
            ),
        )?;
        failpoint::reach("launch-prepared");

        let handover = Handover { id: id.clone(), env, for_shell, umask: self.recipe.spec.umask };
        let (slug, seat) = self.start_pane(context, sessions, &script, &handover).inspect_err(|_| {
            let _ = std::fs::remove_file(&script);
            self.claim.is_new().then(|| records::forget_files(context, id));
        })?;
        tracing::info!(%slug, %id, start = ?self.start, "started a pane");
        failpoint::reach("launch-started");

        context.or_warn(records::put(context, id, place, |record| {
            (record.slug, record.seat, record.adopting) = (Some(slug.clone()), Some(seat.clone()), None);
            record.fate = Some(if is_asleep { Fate::Asleep } else { Fate::Running });
            (record.options, record.hub, record.projects) = (options, self.hub, account.for_record(context));
        }));
        context.or_warn(records::undismiss(context, id));
        Ok(Started { slug, seat, account, granted_trust, is_setting_up })
    }

    /// The line of the script that runs claude.
    fn command(&self, context: &Context, account: &Account, client: &Path) -> Result<String> {
        let (id, place, program) = (&self.claim.id, &self.hold.place, self.recipe.program(context)?);
        // Claude Code goes back to the note that a conversation began with at every resume.
        let record = (self.start == Start::Resumed).then(|| records::find(context, id).ok()?).flatten();
        let is_promoted = record.is_some_and(|record| record.promoted_from.is_some());
        let is_scratch = scratch::is_scratch(context, place);
        let mut note = launch::note(&context.settings, self.hub, is_scratch);
        let is_fork = self.recipe.spec.forked_from.is_some();
        if is_fork {
            note = format!("{}\n\n{note}", launch::FORK_NOTE).trim_end().to_owned();
        }
        let origin = forks::origin(context, id).filter(|_| self.start == Start::Fresh);
        // A fork has its parent's added directories, which nobody has been asked about here.
        let is_again = self.start == Start::Resumed || is_fork;
        let mut start = [0; 1 << 16];
        let script = files::read_start(&program, &mut start).filter(|start| start.starts_with(b"#!"));
        let script = script.map(String::from_utf8_lossy);
        let has_flag = |flag: &str| self.recipe.spec.has_flag(flag);
        let (note_flag, by_hook) =
            match launch::note_way(script.as_deref(), has_flag, is_scratch || is_promoted) {
                _ if note.is_empty() => (None, String::new()),
                NoteWay::Argument => (Some(Flag::new(launch::NOTE, &note)), String::new()),
                NoteWay::File => (
                    Some(Flag::new(launch::NOTE_FILE, &plugin::note_file(context, &note)?.to_string_lossy())),
                    String::new(),
                ),
                NoteWay::Hook => (None, note),
            };
        let arguments = Arguments {
            start: self.start,
            id,
            slug: self.slug,
            hub: self.hub,
            note: note_flag,
            origin: origin.as_deref(),
            new_note: is_fork || is_promoted,
            own: &self.recipe.arguments(context, account, place, is_again),
            plugin: &plugin::ensure(context, client, &by_hook, false)?,
            prompt: self.prompt.as_deref(),
        };
        Ok(format!("enter {} {}", shell_path(&program), shell_line(&arguments.list(&context.settings))))
    }

    fn start_pane(
        &self,
        context: &Context,
        sessions: &Sessions,
        script: &Path,
        handover: &Handover,
    ) -> Result<(Slug, Seat)> {
        // The script ignores its arguments. They are there to be read from the pane's start command.
        let command = ["/bin/sh", &script.to_string_lossy(), self.start.flag(), &self.claim.id];
        let program = tmux::Program { command: &command, handover };
        let labels = &self.recipe.options.labels;
        if let Some(session) = self.replaces {
            if *labels != session.labels() {
                tmux::set_labels(context, &session.pane, labels)?;
            }
            let seat = tmux::respawn(context, &session.pane, &program)?;
            return Ok((session.slug.clone(), seat));
        }
        let create = |slug: Slug| {
            let name = format!("{}{slug}", context.settings.text(Key::Prefix));
            let seat =
                tmux::new_session(context, &name, &self.hold.place, &program, labels, sessions.server_runs)?;
            Ok((slug, seat))
        };
        create(sessions.free_slug(self.slug, &self.hold.place)).or_else(|error: crate::api::Error| {
            match &error.message {
                // Another directory of the same name got there first. Or this one did, through a tmux
                // command that outlived a killed server and its lock.
                cause if cause.contains("duplicate session") && !self.hub => {
                    if let Some(Session { slug, .. }) = Sessions::observe(context)?.at(&self.hold.place) {
                        let message = format!("an earlier command has just started {slug} in that directory");
                        return Err(Code::Changed.error(message).hint("run the command again"));
                    }
                    create(slug::with_hash(self.slug, &self.hold.place))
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

/// Waits for the claude of a launch, and notes what its start has shown.
pub fn await_claude(
    context: &Context,
    id: &SessionId,
    expected: &ready::Expected,
    prompted: bool,
) -> Result<Claude> {
    let claude = ready::wait(context, expected, prompted)?;
    if prompted && claude.entry.waiting_for.as_deref() != Some("dialog open") {
        pending::remove(context, id);
        context.or_warn(kept::keep(context, id, &claude.predicted_transcript()));
    }
    // A wrapper has chosen another account.
    if claude.account != *expected.account {
        context.or_warn(account::note(context, &claude.account));
        let projects = claude.account.for_record(context);
        context.or_warn(records::put(context, id, expected.place, |record| record.projects = projects));
    }
    Ok(claude)
}

fn write_script(context: &Context, script: &str) -> Result<PathBuf> {
    let directory = own::scripts(context);
    files::make_private_dir(&directory)?;
    let write = || -> anyhow::Result<PathBuf> {
        let mut file = tempfile::Builder::new().prefix("").tempfile_in(&directory)?;
        file.write_all(script.as_bytes())?;
        Ok(file.keep()?.1)
    };
    Ok(write().with_context(|| format!("cannot write in {}", directory.display()))?)
}

/// What `new` says of a session that was running already.
pub fn found(context: &Context, slug: &Slug, claude: &Claude) -> Launched {
    Launched {
        slug: slug.clone(),
        session_id: claude.entry.session_id.clone(),
        path: claude.entry.cwd.clone(),
        tmux: format!("{}{slug}", context.settings.text(Key::Prefix)),
        transcript: claude.predicted_transcript(),
        created: false,
        running: true,
        began: Began::Found,
        prompted: false,
    }
}

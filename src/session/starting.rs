//! Seeing a start through its `.ccs/setup`: waiting for the script, and trying it again.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::hold::Hold;
use super::observe::{Session, Sessions};
use super::setup::{is_due, is_running, of, under_way};
use super::{launch, ready, wake};
use crate::api::ls::{Setup, SetupState};
use crate::api::new::{Began, Launched};
use crate::api::{Code, Error, Result};
use crate::host::claude::transcript;
use crate::host::context::Context;
use crate::host::{clock, pending, tmux};
use crate::rules::pane::Start;
use crate::rules::settings::Key;
use crate::rules::text::{last_lines, shell_path};
use crate::worktree::setup::Due;

/// How often to read the pane of a script that is waited for.
const LOOK: Duration = Duration::from_millis(500);

/// Runs a script that has failed once more, and then the session as it was asked for. `prompt` replaces its first message.
pub fn retry(context: &Context, hold: &Hold, session: &Session, prompt: Option<&str>) -> Result<Launched> {
    session.id.as_ref().zip(prompt).map(|(id, prompt)| pending::write(context, id, prompt)).transpose()?;
    Ok(Launched { created: true, ..wake::run(context, hold, session)? })
}

/// A call that starts a session, and may have to wait for a script.
pub struct Waiter {
    place: PathBuf,
    /// An earlier call had started the script.
    was_running: bool,
    prompted: bool,
    leaves_early: bool,
}

impl Waiter {
    /// The caller holds the place, and has changed nothing yet.
    pub fn new(context: &Context, place: &Path, has_prompt: bool, leaves_early: bool) -> Result<Self> {
        let sessions = Due::at(place).map(|_| Sessions::observe(context)).transpose()?;
        let session =
            sessions.as_ref().and_then(|sessions| sessions.at(place)).filter(|session| is_due(session));
        let was_running = session.is_some_and(is_running);
        let is_kept = session.and_then(|session| pending::read(context, session.id.as_ref()?)).is_some();
        let prompted = is_kept || (has_prompt && !was_running);
        if let Some(Session { slug, .. }) = session.filter(|_| was_running && has_prompt) {
            context.warn(format!("{slug} was being set up already, so the prompt had no effect"));
        }
        Ok(Self { place: place.to_owned(), was_running, prompted, leaves_early })
    }

    /// Takes what the call came to. The caller no longer holds the place.
    pub fn finish(self, context: &Context, result: Result<Launched>) -> Result<Launched> {
        if !result.as_ref().is_err_and(|error| error.code() == Code::SettingUp) {
            return result;
        }
        let session = if self.leaves_early { self.session(context)? } else { self.outwait(context)? };
        let Session { slug, pane, account, .. } = &session;
        let (id, place) = (session.id.clone().unwrap_or_default(), &self.place);
        let launched = if self.leaves_early {
            Launched {
                slug: slug.clone(),
                transcript: transcript::predicted(account, place, &id),
                session_id: id,
                path: place.clone(),
                tmux: pane.session.clone(),
                created: false,
                running: false,
                began: Began::Found,
                prompted: false,
            }
        } else {
            let expected = ready::Expected { slug, id: &pane.id, pid: pane.pid.unwrap_or(0), place, account };
            let claude = launch::await_claude(context, &id, &expected, self.prompted)?;
            launch::found(context, slug, &claude)
        };
        let began =
            if matches!(pane.launch, Some((Start::Resumed, _))) { Began::Resumed } else { Began::Afresh };
        Ok(match self.was_running {
            true => launched,
            false => Launched { created: true, began, prompted: self.prompted, ..launched },
        })
    }

    fn session(&self, context: &Context) -> Result<Session> {
        Sessions::observe(context)?.at(&self.place).cloned().ok_or_else(|| {
            let message =
                format!("the session in {} was ended while it was being set up", self.place.display());
            Code::Stopped.error(message).hint("run the command again")
        })
    }

    /// Returns once the script has succeeded.
    fn outwait(&self, context: &Context) -> Result<Session> {
        let (began, mut question) = (Instant::now(), None);
        loop {
            let session = self.session(context)?;
            let Some(Setup { state, line }) = of(context, &session) else { return Ok(session) };
            let (slug, place) = (&session.slug, shell_path(&self.place));
            let with_screen = |error: Error| {
                Err(error
                    .screen(last_lines(&tmux::screen(context, &session.pane.id).unwrap_or_default(), 20)))
            };
            if state == SetupState::Failed {
                let kept = if self.prompted { ", with the first message" } else { "" };
                let hint = format!("mend the cause, and `ccs new {place}` goes on from there{kept}");
                return with_screen(
                    Code::ScriptFailed.error(format!(".ccs/setup failed in {slug}")).hint(hint),
                );
            }
            question = question.filter(|(asked, _)| *asked == line);
            if state == SetupState::Asking
                && question.get_or_insert((line.clone(), Instant::now())).1.elapsed()
                    > context.settings.seconds(Key::NewTimeout)
            {
                let hint = format!("answer it with `ccs attach {slug}`, and claude starts after it");
                return with_screen(
                    Code::Waiting.error(format!(".ccs/setup asks something in {slug}")).hint(hint),
                );
            }
            if began.elapsed() > context.settings.seconds(Key::SetupTimeout) || context.is_abandoned() {
                return with_screen(under_way(slug));
            }
            context.progress(match state {
                SetupState::Asking => format!("answer in `ccs attach {slug}`: {line}"),
                _ => format!("setting up {slug}: {line}"),
            });
            clock::until(LOOK, || Due::at(&self.place).is_none() || !session.has_launcher());
        }
    }
}

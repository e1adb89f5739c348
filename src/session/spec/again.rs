//! The recipe of a conversation that has run before.

use std::path::Path;

use super::{Recipe, Values};
use crate::api::{Code, Result, SessionId};
use crate::host::claude::account::Account;
use crate::host::claude::{chosen, summary, transcript};
use crate::host::context::Context;
use crate::host::process::Process;
use crate::host::{records, specs, tmux};
use crate::rules::chosen::{BYPASS, MANUAL, mode_on_screen};
use crate::rules::environment;
use crate::rules::pane::Start;
use crate::rules::record::Fate;
use crate::session::observe::Session;

impl Recipe {
    /// Takes the mode from a running session's screen, since it reaches the transcript only with the next message.
    pub fn take_mode_on_screen(&mut self, context: &Context, session: &Session) -> Result<()> {
        if session.claude().is_none() || session.status() == crate::api::Status::Waiting {
            return Ok(());
        }
        let mode = mode_on_screen(&crate::host::tmux::screen(context, &session.pane.id)?);
        if let Some(mode) = mode.filter(|mode| *mode != BYPASS || self.spec.may_bypass()) {
            self.spec.set_mode(mode);
        }
        Ok(())
    }

    /// `session` is the one that has the conversation, or whose pane it is about to get.
    pub fn again(context: &Context, id: &SessionId, place: &Path, session: Option<&Session>) -> Result<Self> {
        let records = records::launched(context)?;
        let bearer = super::bearer::of(context, &records, id, place, session);
        let record = records.iter().find(|record| record.id == bearer);
        let mut options = record.map(|record| record.options.clone()).unwrap_or_default();
        // Another conversation's pane has nothing to say of this one's labels or environment.
        let own = session.filter(|session| session.id.as_ref() == Some(id) || bearer != id);
        if let Some(session) = own.filter(|session| !session.pane.labels.is_empty()) {
            options.labels = session.labels();
        }
        let claude = own.and_then(Session::claude);

        // A claude that the user started by hand has what they gave it.
        if let Some(claude) = claude.filter(|_| own.is_some_and(|session| !session.has_launcher())) {
            return Self::of_process(context, claude, options);
        }
        let file = transcript::find(context, place, id);
        let account = (claude.map(|claude| claude.account.clone()))
            .or_else(|| transcript::account_of(context, file.as_deref()?))
            .or_else(|| Account::of_record(context, record?));
        let mut recipe = match specs::read(context, bearer)? {
            Some(spec) => {
                let values = own
                    .and_then(|session| tmux::handover(context, &session.pane))
                    .map_or(Values::Gone, |held| Values::Tmux(held.env));
                Self { options, spec, values, account }
            }
            None if options.needs_spec => return Err(specs::lost(context, bearer, "is gone")),
            None => {
                let mut recipe = Self { account, ..Self::without_spec(context, own)? };
                recipe.spec.chosen.model = options.model.clone().or(recipe.spec.chosen.model);
                Self { options, ..recipe }
            }
        };

        if bearer != id {
            recipe.take_in(transcript::find(context, place, bearer).as_deref());
            recipe.spec.read_to = 0;
        }
        recipe.take_in(file.as_deref());
        // Leaving a mode is written down only at a clean end or with the next message.
        let was_cut_off = claude.is_none() && record.is_some_and(|record| record.fate == Some(Fate::Running));
        let bypasses = recipe.spec.may_bypass() && recipe.spec.chosen.mode.as_deref() == Some(BYPASS);
        if was_cut_off && bypasses && file.as_deref().and_then(chosen::last_mode).as_deref() != Some(BYPASS) {
            recipe.spec.set_mode(MANUAL);
            context.warn(format!(
                "nothing shows that conversation {id} still bypassed permissions, so it will ask for them"
            ));
        }
        Ok(recipe)
    }

    /// For a session of the shell version's or an earlier release's, which had its pane's variables.
    fn without_spec(context: &Context, session: Option<&Session>) -> Result<Self> {
        let mut recipe = Self::usual(context)?;
        let Some(session) = session else { return Ok(recipe) };
        let process =
            session.claude().map(|claude| claude.process.clone()).or_else(|| Process::get(session.pane.pid?));
        let mut env = process
            .as_ref()
            .map(|process| environment::inherited(&process.environment()))
            .unwrap_or_default();
        if !env.is_empty() {
            if session.claude().is_none() {
                let is_handed_over =
                    |(name, _): &(String, String)| name == "PATH" || name.starts_with("CCS_");
                env.extend(context.caller.env.clone().into_iter().filter(is_handed_over));
            }
            recipe.spec.umask = process.and_then(|process| process.umask()).or(recipe.spec.umask);
            recipe.values = Values::Process(env);
        }
        Ok(recipe)
    }

    /// Takes in what was changed inside the session since the spec last did.
    pub fn take_in(&mut self, transcript: Option<&Path>) {
        let (changes, read_to) =
            transcript.map(|file| chosen::since(file, self.spec.read_to)).unwrap_or_default();
        self.spec.chosen.apply(changes);
        self.spec.read_to = read_to;
    }

    /// Takes over what the ending of its claude has noted since it was read.
    pub fn as_it_ended(mut self, context: &Context, id: &SessionId) -> Result<Self> {
        self.spec = specs::read(context, id)?.unwrap_or(self.spec);
        Ok(self)
    }

    /// Makes it the recipe of another conversation, which the same claude has just gone on to.
    pub fn carry_on(&mut self, transcript: Option<&Path>) {
        self.spec.read_to = transcript.and_then(|file| file.metadata().ok()).map_or(0, |file| file.len());
    }

    /// Whether the environment would be that of whoever starts it, for want of its own.
    pub fn is_blank(&self) -> bool {
        matches!(self.values, Values::Caller)
    }
}

/// How a known conversation comes back: resumed, or begun again under its id if it was never `used`.
pub fn start_for(context: &Context, place: &Path, id: &SessionId, used: bool) -> Result<Start> {
    match transcript::find(context, place, id) {
        Some(file) if !transcript::has_begun(context, id, &file) => Ok(Start::Fresh),
        Some(file) => match summary::read(&file).and_then(|summary| summary.moved_to) {
            None => Ok(Start::Resumed),
            Some(later) => Err(Code::Backgrounded
                .error(format!("conversation {id} went on in the background, as {later}"))
                .hint("find it with `claude agents`, or name it to `ccs restore` with --session-id")),
        },
        // An empty conversation under the old id would hide the loss.
        None if used || transcript::in_history(context, id) => Err(Code::NoTranscript
            .error(format!("the transcript of conversation {id} is gone, so it cannot be resumed"))
            .hint(format!(
                "put back {}, or `ccs kill` the session and start anew",
                records::expected_transcript(context, place, id).display()
            ))),
        None => Ok(Start::Fresh),
    }
}

//! What `new` does where the directory has a session.

use super::{Request, merged};
use crate::api::new::Launched;
use crate::api::{Code, Result};
use crate::host::claude::transcript;
use crate::host::forks;
use crate::host::{records, tmux};
use crate::rules::record::Fate;
use crate::rules::spec::Given;
use crate::session::launch::{self};
use crate::session::observe::{Session, Sessions, State};
use crate::session::remember::remember;
use crate::session::spec::Recipe;
use crate::session::wake;

impl Request<'_> {
    /// Whether the caller names a conversation that the session has, began with, or has left by `/clear`.
    pub(super) fn names_one_of(&self, session: &Session) -> bool {
        self.params.session_id.as_ref().is_some_and(|id| {
            let has_left = |record: crate::rules::record::Record| {
                record.fate == Some(Fate::Left)
                    && (Some(&record.path), record.slug.as_ref())
                        == (session.place.as_ref(), Some(&session.slug))
            };
            [session.id.as_ref(), session.pane.launch.as_ref().map(|(_, id)| id)].contains(&Some(id))
                || records::find(self.context, id).is_ok_and(|record| record.is_some_and(has_left))
        })
    }

    /// Fails if the session has other options than those given, since the caller would rely on them.
    fn ensure_same_options(&self, session: &Session) -> Result<()> {
        if self.given == Given::default() {
            return Ok(());
        }
        let own = session
            .conversation()
            .map(|(id, place)| Recipe::again(self.context, id, place, Some(session)))
            .transpose()?;
        let (slug, differing) = (
            &session.slug,
            self.given.differences(&own.as_ref().map(|own| own.spec.given.clone()).unwrap_or_default()),
        );
        if differing.is_empty() {
            own.iter().for_each(|own| self.mention_other_mode(own));
            return Ok(());
        }
        Err(Code::OptionsDiffer
            .error(format!(
                "{slug} is there already, and was started with another {}",
                differing.join(" and ")
            ))
            .hint(format!("leave that out, or end the session first with `ccs kill {slug}`")))
    }

    /// Answers with the session that the directory has. Only labels apply, so that a retry is harmless.
    pub(super) fn reuse(
        &self,
        session: &Session,
        bring_up: impl FnOnce() -> Result<Launched>,
    ) -> Result<Launched> {
        let Self { context, params, .. } = self;
        self.ensure_same_options(session)?;
        // The labels are meant for the caller's own conversation, and this may be somebody else's.
        let is_strangers = params.session_id.is_some() && !self.names_one_of(session);
        let labels = if is_strangers { session.labels() } else { merged(session.labels(), params)? };
        let relabelled = labels != session.labels();
        if relabelled {
            tmux::set_labels(context, &session.pane, &labels)?;
        }
        let launched = bring_up().inspect_err(|error| {
            let model = || records::find(context, session.id.as_ref()?).ok()??.options.model;
            if error.code() == Code::SettingUp && params.model.is_some() && params.model != model() {
                context.warn(format!("{} was there already, so the model had no effect", session.slug));
            }
        })?;
        let slug = &launched.slug;
        let record = context.or_warn(records::find(context, &launched.session_id)).flatten();
        if relabelled
            || record
                .as_ref()
                .is_none_or(|record| record.fate != Some(Fate::Running) || record.path != launched.path)
        {
            context.or_warn(
                Sessions::observe(context).and_then(|now| remember(context, now.find(slug)?, Fate::Running)),
            );
        }

        let options = record.map(|record| record.options).unwrap_or_default();
        let unused = [
            ("prompt", params.prompt.is_some() && !launched.prompted),
            ("session id", params.session_id.as_ref().is_some_and(|id| *id != launched.session_id)),
            ("labels", is_strangers && !params.labels.is_empty()),
            ("model", params.model.is_some() && params.model != options.model),
            ("keep-awake option", params.keep_awake && !options.keep_awake),
        ];
        let unused: Vec<_> = unused.iter().filter(|(_, given)| *given).map(|(what, _)| *what).collect();
        if !unused.is_empty() {
            let unused = unused.join(" and the ");
            let next = params
                .prompt
                .as_ref()
                .map(|_| format!("; `ccs send {slug}` gives it a message"))
                .unwrap_or_default();
            context.warn(format!("{slug} was there already, so the {unused} had no effect{next}"));
        }
        Ok(launched)
    }

    /// Deals with a pane whose claude has exited or is stuck at a dialog.
    pub(super) fn replace(&self, session: &Session) -> Result<Launched> {
        let (context, slug) = (self.context, &session.slug);
        let holds_conversation = session
            .id
            .as_ref()
            .zip(session.transcript(context))
            .is_some_and(|(id, file)| transcript::has_begun(context, id, &file));
        // A fork that was never used has its history all the same.
        let is_fork = session.id.as_ref().is_some_and(|id| forks::origin(context, id).is_some());
        let is_meant = self.names_one_of(session) || session.state == State::Starting;
        if (is_fork && !holds_conversation) || (holds_conversation && is_meant) {
            let woken = self.reuse(session, || wake::run(context, &self.hold, session))?;
            return Ok(Launched { created: true, ..woken });
        }

        let hint = format!(
            "resume it with `ccs restore {slug} --yes`, look with `ccs attach {slug}`, or end it with `ccs kill {slug}`"
        );
        // Waiting for it to start took time, in which a person may have answered its dialog.
        let sessions = Sessions::observe(context)?;
        let session = sessions.find(slug)?;
        if let Some(claude) = session.claude() {
            return self.reuse(session, || Ok(launch::found(context, slug, claude)));
        }
        if holds_conversation
            || session.pane.launch.is_none()
            || wake::unrecorded(context, &sessions, session).is_some()
        {
            return Err(Code::StalePane
                .error(format!("{slug} is there, but its claude has exited"))
                .hint(hint));
        }
        self.create(&sessions, Some(session)).map_err(|error| match error.code() {
            Code::Occupied => error.recode(Code::StalePane).hint(hint),
            _ => error,
        })
    }
}

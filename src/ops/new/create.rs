//! Starting a conversation in a place that has no running one.

use super::{Request, merged};
use crate::api::new::Launched;
use crate::api::{Code, Result, SessionId};
use crate::host::claude::{transcript, trust};
use crate::host::forks;
use crate::host::pending;
use crate::host::{records, specs};
use crate::rules::pane::Start;
use crate::rules::settings::Key;
use crate::rules::spec::Given;
use crate::session::hold::Claim;
use crate::session::launch::{self, Launch};
use crate::session::observe::{Session, Sessions, State};
use crate::session::slots;
use crate::session::spec::{self, Recipe};
use crate::session::target::{Kind, reserved_for_hub};
use crate::session::{agent, stop};

impl Request<'_> {
    pub(super) fn create(&self, sessions: &Sessions, replaces: Option<&Session>) -> Result<Launched> {
        let Self { context, params, target, hold, .. } = self;
        let place = &target.place;
        if *place == context.place(Key::HubHome) {
            return Err(reserved_for_hub(&place.to_string_lossy()));
        }

        // What can be refused is refused before anything is made.
        let claim =
            params.session_id.as_ref().map_or_else(|| Ok(hold.claim_new()), |id| hold.claim(context, id))?;
        let mut launch = Launch {
            prompt: params.prompt.clone(),
            replaces,
            ..Launch::new(hold, &claim, &target.slug, Start::Fresh, self.recipe.clone())
        };
        if !claim.is_new() {
            self.take_given_id(&claim, &mut launch)?;
        }
        if let Some(session) = replaces.filter(|_| launch.start == Start::Fresh && params.prompt.is_none()) {
            self.take_over_task(session, &mut launch)?;
        }
        launch.recipe.program(context)?;
        let labels = &mut launch.recipe.options.labels;
        *labels = merged(replaces.map_or(std::mem::take(labels), Session::labels), params)?;
        if target.kind != Kind::Directory {
            trust::is_trusted(&launch.recipe.account(context), place)?;
        }
        replaces.map(|session| stop::vacate(context, hold, sessions, session)).transpose()?;

        let started = match &target.kind {
            Kind::Directory => launch.start(context, sessions)?,
            Kind::Branch(wanted) => {
                wanted.ensure(context, params.base.as_deref())?;
                launch.start(context, sessions)?
            }
            Kind::Scratch => slots::start_in_scratch(context, &mut launch, sessions)?,
        };
        let logged_out = launch.recipe.login(context).is_some_and(|whose| whose.is_missing(context));
        let launched = launch.finish(context, &started)?;
        if replaces.is_none() && launch.start == Start::Fresh {
            self.mention_restore();
        }
        if logged_out {
            context.warn(format!(
                "Claude Code is not logged in; run `ccs attach {}` and type /login",
                launched.slug
            ));
        }
        Ok(launched)
    }

    /// A repeat without the words does not lose those that the claude which it replaces never took up.
    fn take_over_task(&self, session: &Session, launch: &mut Launch) -> Result<()> {
        let (context, place) = (self.context, &self.target.place);
        let Some((id, prompt)) = session.id.as_ref().and_then(|id| Some((id, pending::read(context, id)?)))
        else {
            return Ok(());
        };
        // The task must not run with less restraint than it was given, unless its options are what failed.
        if self.given == Given::default() && session.state == State::Starting {
            launch.recipe = Recipe::again(context, id, place, Some(session))?;
            launch.recipe.choose(&self.given, self.params.model.clone());
            launch.recipe.options.keep_awake |= self.params.keep_awake;
        } else if self.given == Given::default()
            && Recipe::again(context, id, place, Some(session))
                .map_or(true, |own| own.spec.given != self.given)
        {
            context.warn(format!(
                "the first message that {} was given earlier never arrived; send it again",
                session.slug
            ));
            return Ok(());
        }
        launch.prompt = Some(prompt);
        Ok(())
    }

    /// An empty conversation is seldom what is wanted where another went down.
    fn mention_restore(&self) {
        let records = records::at(self.context, &self.target.place).unwrap_or_default();
        if let Some(record) = crate::rules::record::interrupted(&records, records::is_alive)
            .into_iter()
            .rfind(|record| transcript::find(self.context, &record.path, &record.id).is_some())
        {
            let place = crate::rules::text::shell_path(&record.path);
            self.context.warn(format!(
                "this conversation is new; for the one that went down here, end it and run `ccs restore {place} --session-id {} --yes`",
                record.id
            ));
        }
    }

    /// Checks the id that the caller chose. If its conversation has begun in this place, the launch resumes it.
    fn take_given_id(&self, Claim { id, .. }: &Claim, launch: &mut Launch) -> Result<()> {
        let (context, place) = (self.context, &self.target.place);
        let sessions = Sessions::observe(context)?;
        launch::ensure_unheld(&sessions, id, launch.replaces)?;
        let (record, file) = (records::find(context, id)?, transcript::find(context, place, id));
        let is_here = match &record {
            Some(record) => record.path == *place,
            None => {
                file.as_ref().is_some_and(|file| crate::host::claude::places::is_filed_under(file, place))
            }
        };
        let is_asleep = sessions
            .managed
            .iter()
            .any(|other| other.state == State::Asleep && other.id.as_ref() == Some(id));
        // A second transcript with the same id would leave Claude Code unable to find either.
        let is_fork = forks::origin(context, id).is_some();
        if !is_here && (file.is_some() || is_asleep || is_fork) {
            let message = format!("conversation {id} belongs to another directory");
            return Err(Code::SessionIdInUse.error(message).hint("start it there, or choose another id"));
        }
        if !file.is_some_and(|file| transcript::has_begun(context, id, &file)) {
            if is_fork {
                launch.recipe = self.resumed(id, launch.replaces)?;
                return Ok(());
            }
            let earlier = record.filter(|_| is_here).map(|record| record.options).unwrap_or_default();
            let options = &mut launch.recipe.options;
            (options.labels, options.keep_awake) = (earlier.labels, options.keep_awake || earlier.keep_awake);
            return Ok(());
        }

        launch.start = spec::start_for(context, place, id, true)?;
        launch.recipe = self.resumed(id, launch.replaces)?;
        if launch.prompt.take().is_some() {
            context.warn(format!("conversation {id} had begun and was resumed, without the prompt; `ccs send` gives it a message"));
        }
        Ok(())
    }

    /// An ended conversation comes back as it was, unless the caller gives it other arguments, variables or
    /// another profile. Then it has those alone, under its own account.
    fn resumed(&self, id: &SessionId, session: Option<&Session>) -> Result<Recipe> {
        let (context, params) = (self.context, &self.params);
        let mut recipe = Recipe::again(context, id, &self.target.place, session)?;
        let shaping = Given { permission_mode: None, effort: None, ..self.given.clone() };
        if shaping.differences(&recipe.spec.given).is_empty() {
            // A repeat of the first call must not undo what the user has changed since.
            let is_new = |option| self.given.differences(&recipe.spec.given).contains(&option);
            let choices = Given {
                permission_mode: params.permission_mode.clone().filter(|_| is_new("--permission-mode")),
                effort: params.effort.clone().filter(|_| is_new("--effort")),
                ..Given::default()
            };
            recipe.choose(&choices, params.model.clone().filter(|_| params.model != recipe.options.model));
        } else if specs::file(context, id).exists() && agent::is_agent(context) {
            return Err(agent::refusal("change the profile of a conversation that has begun"));
        } else {
            let (options, account, read_to) =
                (recipe.options.clone(), recipe.account(context), recipe.spec.read_to);
            recipe = self.recipe.clone().under(account);
            (recipe.options.labels, recipe.options.keep_awake, recipe.spec.read_to) =
                (options.labels, options.keep_awake, read_to);
        }
        recipe.options.keep_awake |= params.keep_awake;
        Ok(recipe)
    }
}

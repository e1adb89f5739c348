//! Starting a conversation in a place that has no running one.

use super::{Request, merged};
use crate::api::new::Launched;
use crate::api::{Code, Result, SessionId};
use crate::host::claude::{transcript, trust};
use crate::host::forks;
use crate::host::pending;
use crate::host::{records, specs};
use crate::rules::pane::Start;
use crate::rules::record::Fate;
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
        let heir_of = replaces.filter(|_| launch.start == Start::Fresh);
        *labels = merged(heir_of.map_or(std::mem::take(labels), Session::labels), params)?;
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

    /// An ended conversation comes back as it was, but for the options that the caller changes.
    fn resumed(&self, id: &SessionId, session: Option<&Session>) -> Result<Recipe> {
        let (context, params) = (self.context, &self.params);
        let mut recipe = Recipe::again(context, id, &self.target.place, session)?;
        let differing = self.given.differences(&recipe.spec.given);
        if differing.iter().any(|option| ["--arg", "--env", "--profile"].contains(option)) {
            if specs::file(context, id).exists() && agent::is_agent(context) {
                return Err(agent::refusal("change the profile of a conversation that has begun"));
            }
            recipe.change_to(context, &self.recipe)?;
        }
        // A repeat of the first call must not undo what the user has changed since. After a `kill` it is no repeat.
        let was_ended = records::find(context, id)?.is_some_and(|record| record.fate == Some(Fate::Ended));
        let is_new = |option| was_ended || differing.contains(&option);
        let choices = Given {
            permission_mode: params.permission_mode.clone().filter(|_| is_new("--permission-mode")),
            effort: params.effort.clone().filter(|_| is_new("--effort")),
            ..Given::default()
        };
        if choices.permission_mode.is_some() && !self.recipe.spec.may_bypass() {
            recipe.spec.forbid_bypass();
        }
        recipe.choose(
            &choices,
            params.model.clone().filter(|_| was_ended || params.model != recipe.options.model),
        );
        self.mention_other_mode(&recipe);
        recipe.options.keep_awake |= params.keep_awake;
        Ok(recipe)
    }

    /// The caller would rely on the mode that it has given, which the session has left since.
    pub(super) fn mention_other_mode(&self, own: &Recipe) {
        let (asked, now) = (&self.recipe.spec.chosen.mode, &own.spec.chosen.mode);
        if let Some(now) = now.as_ref().filter(|_| self.given.permission_mode.is_some() && now != asked) {
            self.context.warn(format!("its mode has been changed to {now} inside the session, and stays so"));
        }
    }
}

use crate::api::new::{Launched, NewParams};
use crate::api::{Code, Labels, Result, SessionId};
use crate::host::claude::{transcript, trust};
use crate::host::context::Context;
use crate::host::forks;
use crate::host::pending;
use crate::host::{records, scratch, specs, tmux};
use crate::rules::pane::Start;
use crate::rules::record::{Fate, Options};
use crate::rules::settings::Key;
use crate::rules::spec::Given;
use crate::rules::target;
use crate::session::hold::{Claim, Hold};
use crate::session::launch::{self, Launch};
use crate::session::observe::{Session, Sessions, State};
use crate::session::remember::remember;
use crate::session::spec::{self, Recipe};
use crate::session::target::{Kind, Target, reserved_for_hub};
use crate::session::{agent, ready, stop, wake};
use crate::session::{setup, slots};
use crate::worktree::make;

/// A call whose parameters are sound, and which holds its place.
struct Request<'a> {
    context: &'a Context,
    params: NewParams,
    given: Given,
    /// What a new conversation would be started by.
    recipe: Recipe,
    target: Target,
    hold: Hold,
}

pub fn run(context: &Context, params: NewParams) -> Result<Launched> {
    let params = checked(params)?;
    let NewParams { permission_mode, effort, args, env, profile, .. } = params.clone();
    let given = Given { permission_mode, effort, args, env, profile };
    let options =
        Options { model: params.model.clone(), keep_awake: params.keep_awake, ..Options::default() };
    let recipe = Recipe::first(context, &given, options)?;
    let mut target = Target::either(context, params.target.as_deref(), params.tmp)?;
    if params.base.is_some() && !matches!(target.kind, Kind::Branch(_)) {
        return Err(Code::Usage
            .error("a base needs a target of the form repo@branch")
            .hint("add @branch, or leave out --base"));
    }
    if let (Kind::Scratch, Some(id)) = (&target.kind, &params.session_id) {
        target.place = scratch::of_conversation(context, id, records::find(context, id)?.as_ref());
        target.slug = crate::rules::slug::of_scratch(&target.place);
    }
    let hold = Hold::take(context, &target.place)?;
    make::complete(context, &target.place)?;
    if let Kind::Branch(wanted) = &target.kind {
        wanted.exists(context, || {
            Sessions::observe(context).is_ok_and(|now| now.at(&target.place).is_some())
        })?;
    }
    let waiter = setup::Waiter::new(context, &target.place, params.prompt.is_some(), params.leave_setup)?;
    // The request, and with it the hold, ends with this statement.
    let result = Request { context, params, given, recipe, target, hold }.run();
    waiter.finish(context, result)
}

fn checked(mut params: NewParams) -> Result<NewParams> {
    target::check_labels(&params.labels)?;
    for (what, text) in [("model", &params.model), ("base", &params.base)] {
        text.as_deref().map(|text| target::check_argument(what, text)).transpose()?;
    }
    params.session_id = params.session_id.as_deref().map(target::session_id).transpose()?;
    params.prompt = target::prompt(params.prompt.as_deref())?;
    Ok(params)
}

/// The labels that a session has once the given ones are laid over its own.
fn merged(mut labels: Labels, params: &NewParams) -> Result<Labels> {
    labels.extend(params.labels.clone());
    target::check_labels(&labels).map(|()| labels)
}

impl Request<'_> {
    fn run(&self) -> Result<Launched> {
        let (context, sessions) = (self.context, Sessions::observe(self.context)?);
        // A pane whose directory cannot be told is taken to be this one's by its name.
        let by_name = || sessions.get(&self.target.slug).filter(|session| session.place.is_none());
        let Some(session) = sessions.at(&self.target.place).or_else(by_name) else {
            return self.create(&sessions, None);
        };
        match &session.state {
            State::Asleep => self.reuse(session, || wake::run(context, &self.hold, session)),
            _ if setup::is_running(session) => self.reuse(session, || Err(setup::under_way(&session.slug))),
            _ if setup::has_failed(session)
                && (self.params.session_id.is_none() || self.names_one_of(session)) =>
            {
                self.reuse(session, || {
                    setup::retry(context, &self.hold, session, self.params.prompt.as_deref())
                })
            }
            // An earlier call may have been cut off just after its launch, which is then left to finish.
            State::Live(_) | State::Starting => match ready::of(context, session)
                .ok()
                .or(session.claude().cloned())
            {
                Some(claude) => self.reuse(session, || Ok(launch::found(context, &session.slug, &claude))),
                None => self.replace(session),
            },
            State::Stopped => self.replace(session),
        }
    }

    /// Whether the caller names a conversation that the session has, began with, or has left by `/clear`.
    fn names_one_of(&self, session: &Session) -> bool {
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
        let (slug, differing) =
            (&session.slug, self.given.differences(&own.map(|own| own.spec.given).unwrap_or_default()));
        if differing.is_empty() {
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
    fn reuse(&self, session: &Session, bring_up: impl FnOnce() -> Result<Launched>) -> Result<Launched> {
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
            context.warn(format!("{slug} was there already, so the {unused} had no effect; `ccs send {slug}` gives it a message"));
        }
        Ok(launched)
    }

    /// Deals with a pane whose claude has exited or is stuck at a dialog.
    fn replace(&self, session: &Session) -> Result<Launched> {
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

    fn create(&self, sessions: &Sessions, replaces: Option<&Session>) -> Result<Launched> {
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

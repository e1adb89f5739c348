//! Giving a directory a session, or finding the one that it has.

mod create;
mod existing;

use crate::api::new::{Launched, NewParams};
use crate::api::{Code, Labels, Result};
use crate::host::context::Context;
use crate::host::{records, scratch};
use crate::rules::record::Options;
use crate::rules::spec::Given;
use crate::rules::target;
use crate::session::hold::Hold;
use crate::session::launch::{self};
use crate::session::observe::{Sessions, State};
use crate::session::setup;
use crate::session::spec::Recipe;
use crate::session::starting;
use crate::session::target::{Kind, Target};
use crate::session::{ready, wake};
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
    let waiter = starting::Waiter::new(context, &target.place, params.prompt.is_some(), params.leave_setup)?;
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
                    starting::retry(context, &self.hold, session, self.params.prompt.as_deref())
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
}

use crate::api::new::{Launched, NewParams};
use crate::api::{Code, Labels, Result, SessionId};
use crate::host::claude::{login, transcript, trust};
use crate::host::context::Context;
use crate::host::lock::Lock;
use crate::host::{records, scratch, tmux};
use crate::rules::pane::Start;
use crate::rules::record::{Fate, Options};
use crate::rules::settings::Key;
use crate::rules::{message, target};
use crate::session::launch::{self, Launch};
use crate::session::observe::{Session, Sessions, State};
use crate::session::slots::ensure_scratch_slot;
use crate::session::target::{Kind, Target, reserved_for_hub};
use crate::session::{ready, wake};
use crate::worktree::make;

pub fn run(context: &Context, params: NewParams) -> Result<Launched> {
    let params = checked(params)?;
    let target = Target::either(context, params.target.as_deref(), params.tmp)?;
    if params.base.is_some() && !matches!(target.kind, Kind::Branch { .. }) {
        return Err(Code::Usage
            .error("a base needs a target of the form repo@branch")
            .hint("add @branch, or leave out --base"));
    }
    let _place = Lock::place(context, &target.place)?;
    if let Kind::Branch { repo, branch } = &target.kind {
        // `feat/x` must not be answered with the session of `feat-x`.
        make::exists(context, repo, branch)?;
    }
    let sessions = Sessions::observe(context)?;
    // A pane whose directory cannot be told is taken to be this one's by its name.
    let by_name = || sessions.get(&target.slug).filter(|session| session.place.is_none());
    let Some(session) = sessions.at(&target.place).or_else(by_name) else {
        return create(context, &params, &target, &sessions, None);
    };
    match &session.state {
        State::Asleep => reuse(context, &params, session, |session| wake::run(context, session)),
        // An earlier call may have been cut off just after its launch, which is then left to finish.
        State::Live(_) | State::Starting => {
            match ready::of(context, session).ok().or(session.claude().cloned()) {
                Some(claude) => reuse(context, &params, session, |_| {
                    Ok(launch::launched(context, &session.slug, &claude, false))
                }),
                None => replace(context, &params, &target, session),
            }
        }
        State::Stopped => replace(context, &params, &target, session),
    }
}

fn checked(mut params: NewParams) -> Result<NewParams> {
    target::check_labels(&params.labels)?;
    for (what, text) in [("prompt", &params.prompt), ("model", &params.model), ("base", &params.base)] {
        text.as_deref().map(|text| target::check_argument(what, text)).transpose()?;
    }
    params.session_id = params.session_id.as_deref().map(target::session_id).transpose()?;
    let prompt = params.prompt.filter(|prompt| !prompt.trim().is_empty());
    params.prompt = prompt
        .as_deref()
        .map(message::first_message)
        .transpose()
        .map_err(|refusal| Code::Usage.error(refusal.to_string()).hint("put it in a sentence"))?;
    Ok(params)
}

/// The labels that a session has once the given ones are laid over its own.
fn merged(mut labels: Labels, params: &NewParams) -> Result<Labels> {
    labels.extend(params.labels.clone());
    target::check_labels(&labels).map(|()| labels)
}

/// Answers with the session that the directory has. Only labels apply, so that a retry is harmless.
fn reuse(
    context: &Context,
    params: &NewParams,
    session: &Session,
    bring_up: impl FnOnce(&Session) -> Result<Launched>,
) -> Result<Launched> {
    let labels = merged(session.labels(), params)?;
    let relabelled = labels != session.labels();
    if relabelled {
        tmux::set_labels(context, &session.pane, &labels)?;
    }
    let launched = bring_up(session)?;
    let slug = &launched.slug;
    let record = context.or_warn(records::find(context, &launched.session_id)).flatten();
    let is_recorded = record.as_ref().is_some_and(|record| record.fate == Some(Fate::Running));
    if relabelled || !is_recorded {
        context.or_warn(
            Sessions::observe(context)
                .and_then(|now| launch::remember(context, now.find(slug)?, Fate::Running)),
        );
    }
    let options = record.map(|record| record.options).unwrap_or_default();
    let unused = [
        ("prompt", params.prompt.is_some()),
        ("session id", params.session_id.as_ref().is_some_and(|id| *id != launched.session_id)),
        ("model", params.model.is_some() && params.model != options.model),
        ("keep-awake option", params.keep_awake && !options.keep_awake),
    ];
    let unused: Vec<_> = unused.iter().filter(|(_, given)| *given).map(|(what, _)| *what).collect();
    if !unused.is_empty() {
        let unused = unused.join(" and the ");
        context.warn(format!(
            "{slug} was there already, so the {unused} had no effect; `ccs send {slug}` gives it a message"
        ));
    }
    Ok(launched)
}

/// Deals with a pane whose claude has exited or is stuck at a dialog.
fn replace(context: &Context, params: &NewParams, target: &Target, session: &Session) -> Result<Launched> {
    let slug = &session.slug;
    let first_id = session.pane.launch.as_ref().map(|(_, id)| id);
    let is_asked_for =
        params.session_id.as_ref().is_some_and(|id| [session.id.as_ref(), first_id].contains(&Some(id)));
    let holds_conversation = session.transcript(context).is_some();
    if holds_conversation && (is_asked_for || session.state == State::Starting) {
        let woken = reuse(context, params, session, |session| wake::run(context, session))?;
        return Ok(Launched { created: true, ..woken });
    }
    let hint = format!(
        "resume it with `ccs restore {slug} --yes`, look with `ccs attach {slug}`, or end it with `ccs kill {slug}`"
    );
    // Waiting for it to start took time, in which a person may have answered its dialog.
    let sessions = Sessions::observe(context)?;
    let session = sessions.find(slug)?;
    if let Some(claude) = session.claude() {
        return reuse(context, params, session, |_| Ok(launch::launched(context, slug, claude, false)));
    }
    if holds_conversation || first_id.is_none() || wake::unrecorded(context, &sessions, session).is_some() {
        return Err(Code::StalePane.error(format!("{slug} is there, but its claude has exited")).hint(hint));
    }
    create(context, params, target, &sessions, Some(session)).map_err(|error| match error.code() {
        Code::Occupied => error.recode(Code::StalePane).hint(hint),
        _ => error,
    })
}

fn create(
    context: &Context,
    params: &NewParams,
    target: &Target,
    sessions: &Sessions,
    replaces: Option<&Session>,
) -> Result<Launched> {
    let place = &target.place;
    if *place == context.place(Key::HubHome) {
        return Err(reserved_for_hub(&place.to_string_lossy()));
    }
    // What can be refused is refused before anything is made.
    context.program(Key::ClaudeBin)?;
    let id = params.session_id.clone().unwrap_or_else(SessionId::random);
    let mut launch = Launch {
        prompt: params.prompt.as_deref(),
        is_new_id: params.session_id.is_none(),
        replaces,
        ..Launch::new(&target.slug, place, &id, Start::Fresh)
    };
    let _conversation =
        params.session_id.as_ref().map(|_| take_given_id(context, &mut launch)).transpose()?;
    let earlier = std::mem::take(&mut launch.options);
    launch.options = Options {
        labels: merged(replaces.map_or(earlier.labels, Session::labels), params)?,
        model: params.model.clone().or(earlier.model),
        keep_awake: params.keep_awake || earlier.keep_awake,
    };
    if target.kind != Kind::Directory {
        trust::is_trusted(context, place)?;
    }
    replaces.map(|session| launch::vacate(context, sessions, session)).transpose()?;

    let started = match &target.kind {
        Kind::Directory => launch.start(context, sessions)?,
        Kind::Branch { repo, branch } => {
            make::ensure(context, repo, branch, params.base.as_deref())?;
            launch.start(context, sessions)?
        }
        Kind::Scratch => {
            // The slot is taken once the pane is there for the next caller to count.
            let _slots = Lock::named(context, "scratch slots")?;
            ensure_scratch_slot(context)?;
            scratch::create(context, place, &id)?;
            launch.start(context, sessions).inspect_err(|_| drop(scratch::remove_if_empty(place)))?
        }
    };
    let logged_out = login::is_missing(context);
    let launched = launch.finish(context, &started)?;
    if logged_out {
        context.warn(format!(
            "Claude Code is not logged in; run `ccs attach {}` and type /login",
            launched.slug
        ));
    }
    Ok(launched)
}

/// Claims the id that the caller chose. If its conversation has begun in this place, the launch resumes it.
fn take_given_id(context: &Context, launch: &mut Launch) -> Result<Lock> {
    let (id, place) = (launch.id, launch.place);
    let lock = Lock::conversation(context, id)?;
    let sessions = Sessions::observe(context)?;
    launch::ensure_unheld(&sessions, id, launch.replaces)?;
    let record = records::find(context, id)?;
    let has_transcript = transcript::find(context, place, id);
    let is_here = match &record {
        Some(record) => record.path == place,
        None => has_transcript == Some(transcript::predicted(context, place, id)),
    };
    let is_asleep =
        sessions.managed.iter().any(|other| other.state == State::Asleep && other.id.as_ref() == Some(id));
    // A second transcript with the same id would leave Claude Code unable to find either.
    if !is_here && (has_transcript.is_some() || is_asleep) {
        let message = format!("conversation {id} belongs to another directory");
        return Err(Code::SessionIdInUse.error(message).hint("start it there, or choose another id"));
    }
    launch.options = record.filter(|_| is_here).map(|record| record.options).unwrap_or_default();
    if has_transcript.is_some() {
        launch.start = wake::start_for(context, place, id, true)?;
        if launch.prompt.take().is_some() {
            context.warn(format!("conversation {id} had begun and was resumed, without the prompt; `ccs send` gives it a message"));
        }
    }
    Ok(lock)
}

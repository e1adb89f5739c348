//! Starting a session with a copy of another's conversation.

use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::api::fork::ForkParams;
use crate::api::new::Launched;
use crate::api::{Code, Result, SessionId};
use crate::host::claude::{branch, transcript};
use crate::host::context::Context;
use crate::host::forks::{self, Moment};
use crate::host::git::{Repository, Worktree};
use crate::host::{clock, failpoint, records};
use crate::rules::pane::Start;
use crate::rules::target;
use crate::session::hold::Hold;
use crate::session::launch::{self, Launch};
use crate::session::observe::{Session, Sessions};
use crate::session::spec::{self, Recipe};
use crate::session::starting;
use crate::session::target::{Kind, Target, slug_in};
use crate::session::{ready, setup, slots, wake};
use crate::worktree::make::Wanted;

/// How long the transcript may take to appear after a first message.
const FIRST_WRITE: Duration = Duration::from_secs(2);

pub fn run(context: &Context, params: ForkParams) -> Result<Launched> {
    target::check_labels(&params.labels)?;
    let prompt = target::prompt(params.prompt.as_deref())?;
    if params.tmp == params.branch.is_some() {
        return Err(Code::Usage.error("give either a new branch or --tmp").hint("write the branch as @name"));
    }
    // The parent is only read, so it is not held, and nothing that it does has to wait.
    let sessions = Sessions::observe(context)?;
    let parent = sessions.named(context, &params.slug)?;
    let (id, from) = conversation(context, parent)?;
    let mut recipe = Recipe::forked(context, parent, id, from)?;
    recipe.options.labels.extend(params.labels);
    target::check_labels(&recipe.options.labels)?;
    recipe.program(context)?;
    let moment =
        history(context, parent, id, from)?.map(|file| moment(context, parent, &file)).transpose()?.flatten();

    let (target, checkout) = match &params.branch {
        Some(branch) => beside(context, from, branch).map(|(target, checkout)| (target, Some(checkout)))?,
        None => (Target::either(context, None, true)?, None),
    };
    let hold = Hold::take(context, &target.place)?;
    let waiter = starting::Waiter::new(context, &target.place, prompt.is_some(), params.leave_setup)?;
    let result = Fork { parent: (id, from), recipe, moment, prompt, target, checkout }.start(context, hold);
    waiter.finish(context, result)
}

/// What has been taken from the parent, and where it goes.
struct Fork<'a> {
    parent: (&'a SessionId, &'a Path),
    recipe: Recipe,
    moment: Option<Moment>,
    prompt: Option<String>,
    target: Target,
    /// The parent's, if its work goes along.
    checkout: Option<Worktree>,
}

impl Fork<'_> {
    fn start(self, context: &Context, hold: Hold) -> Result<Launched> {
        let Self { parent: (id, from), mut recipe, moment, prompt, target, checkout } = self;
        if let (Kind::Branch(wanted), Some(checkout)) = (&target.kind, &checkout) {
            let is_there = wanted.is_fork_of(context, checkout)?;
            if let Some(session) = Sessions::observe(context)?.at(&target.place) {
                return repeat(context, &hold, session, id, prompt.as_deref())?.ok_or_else(|| wanted.taken());
            }
            match is_there {
                false => wanted.fork(context, checkout)?,
                true if transcript::of_place(context, &target.place).is_empty() => {
                    context.warn(format!(
                        "{} has the files that an earlier fork gave it",
                        target.place.display()
                    ));
                }
                true => return Err(wanted.taken()),
            }
        }
        failpoint::reach("fork-placed");

        let claim = hold.claim_new();
        recipe.keep_denying(from, &target.place);
        moment.map(|moment| moment.keep(context, &claim.id)).transpose()?;
        let mut launch = Launch { prompt, ..Launch::new(&hold, &claim, &target.slug, Start::Fresh, recipe) };
        let started = Sessions::observe(context).and_then(|sessions| match target.kind {
            Kind::Scratch => slots::start_in_scratch(context, &mut launch, &sessions),
            _ => launch.start(context, &sessions),
        });
        launch.finish(context, &started.inspect_err(|_| forks::remove(context, &claim.id))?)
    }
}

fn conversation<'a>(context: &Context, parent: &'a Session) -> Result<(&'a SessionId, &'a Path)> {
    let slug = &parent.slug;
    if parent.is_hub(context) {
        return Err(Code::Hub
            .error("the hub cannot be forked, since its rules are those of its directory")
            .hint("start a session with `ccs new`"));
    }
    parent.conversation().ok_or_else(|| {
        Code::StalePane
            .error(format!("{slug} is stopped, and its conversation is not known"))
            .hint(format!("bring one back with `ccs restore {slug}`"))
    })
}

/// The file that holds the parent's conversation. None if that is empty.
fn history(context: &Context, parent: &Session, id: &SessionId, place: &Path) -> Result<Option<PathBuf>> {
    let is_prompted = parent.entry().is_some_and(|entry| entry.is_working());
    let find = || transcript::find(context, place, id);
    let file = clock::poll(if is_prompted { FIRST_WRITE } else { Duration::ZERO }, find);
    let start =
        spec::start_for(context, place, id, records::find(context, id)?.is_some_and(|record| record.used))?;
    Ok(if start == Start::Fresh { forks::origin(context, id) } else { file.or_else(find) })
}

/// The conversation as the parent has it now, without what `/rewind` has undone. None if that is all of it.
fn moment(context: &Context, parent: &Session, file: &Path) -> Result<Option<Moment>> {
    let whole = Moment::of(file)?;
    let undone = parent.entry().map_or(0, |entry| branch::undone_turns(context, &parent.pane, entry, file));
    Ok(match branch::length_before(file, undone) {
        Some(0) => None,
        Some(length) => Some(whole.up_to(length)),
        None => Some(whole),
    })
}

/// The worktree of a new branch in the parent's repository, and the parent's checkout.
fn beside(context: &Context, from: &Path, branch: &str) -> Result<(Target, Worktree)> {
    target::check_argument("branch", branch)?;
    let Some((repository, Some(checkout))) = Repository::around(from) else {
        return Err(Code::NotARepository
            .error(format!("{} is in no git checkout", from.display()))
            .hint("fork with --tmp, or run `git init` there"));
    };
    let slug = slug_in(context, &repository.top, branch)?;
    let wanted = Wanted::new(context, repository, Some(checkout.clone()), branch);
    Ok((Target { place: wanted.place.clone(), slug, kind: Kind::Branch(wanted) }, checkout))
}

/// Answers with the session that an earlier call has started. None if it is no fork of that conversation.
fn repeat(
    context: &Context,
    hold: &Hold,
    session: &Session,
    parent: &SessionId,
    prompt: Option<&str>,
) -> Result<Option<Launched>> {
    let Some((id, place)) = session.conversation() else { return Ok(None) };
    if Recipe::again(context, id, place, Some(session))?.spec.forked_from.as_ref() != Some(parent) {
        return Ok(None);
    }
    if setup::has_failed(session) {
        return starting::retry(context, hold, session, prompt).map(Some);
    }
    let slug = &session.slug;
    let launched = match session.is_running() {
        true => launch::found(context, slug, &ready::of(context, session)?),
        false => wake::run(context, hold, session)?,
    };
    let unused =
        if prompt.is_some() { format!("; `ccs send {slug}` gives it a message") } else { String::new() };
    context.warn(format!("{slug} had been forked already, and was left as it is{unused}"));
    Ok(Some(launched))
}

//! Putting a new claude in the hub's place.

use rustix::process::Signal;

use crate::api::{Result, SessionId, Slug};
use crate::host::claude::account::Account;
use crate::host::context::Context;
use crate::host::process::Process;
use crate::host::specs;
use crate::host::{clock, failpoint, records};
use crate::rules::environment::ACCOUNT;
use crate::rules::pane::Start;
use crate::rules::record::Fate;
use crate::rules::settings::Key;
use crate::rules::stake::Accepts;
use crate::rules::target::is_session_id;
use crate::session::hold::{Claim, Held, Hold};
use crate::session::hub::Look;
use crate::session::launch::{self, Launch};
use crate::session::observe::Sessions;
use crate::session::spec::{self, Recipe};
use crate::session::stop::Ending;
use crate::session::{restorable, stop};

/// Which hub the next one is.
#[derive(Clone, Copy, PartialEq)]
pub enum Next {
    /// The same conversation.
    Resumed,
    /// A new conversation, with the options and the environment of the last.
    Revived,
    /// A new session, as the caller and the config have it now.
    New,
}

/// A start for which nothing is missing. Up to here, nothing has been ended.
pub struct Plan {
    claim: Claim,
    start: Start,
    /// None for a conversation that goes on, whose last changes are written only as its claude ends.
    recipe: Option<Recipe>,
}

impl Plan {
    pub fn new(context: &Context, hold: &Hold, look: &Look, next: Next) -> Result<Self> {
        let resumed = (next == Next::Resumed).then(|| resumable(context, look)).flatten();
        let recipe = match &resumed {
            Some((id, _)) => Recipe::again(context, id, &hold.place, look.session.as_ref())?,
            None => afresh(context, look, next)?,
        };
        recipe.program(context)?;
        look.home.create_missing_files()?;
        let Some((id, start)) = resumed else {
            return Ok(Self { claim: hold.claim_new(), start: Start::Fresh, recipe: Some(recipe) });
        };
        let claim = hold.claim(context, &id)?;
        launch::ensure_unheld(&Sessions::observe(context)?, &id, look.session.as_ref())?;
        Ok(Self { claim, start, recipe: None })
    }

    /// Returns once the new claude takes input. The caller has ended the old one. `event` is for the log.
    pub fn run(self, context: &Context, hold: &Hold, earlier: &Look, event: &str) -> Result<()> {
        failpoint::reach("hub-ended");
        let (home, id, previous) = (&earlier.home, &self.claim.id, earlier.id().unwrap_or_default());
        let Look { sessions, session, .. } = Look::glance(context)?;
        let mut recipe =
            self.recipe.map_or_else(|| Recipe::again(context, id, &hold.place, session.as_ref()), Ok)?;
        let session =
            session.map(|session| stop::make_room(context, hold, &sessions, &session)).transpose()?;
        if let Some(session) = &earlier.session {
            recipe.options.labels = session.labels();
        }

        let (slug, is_untried) = (Slug::new(context.settings.text(Key::HubSlug)), recipe.is_blank());
        let mut launch = Launch {
            hub: true,
            replaces: session.as_ref(),
            ..Launch::new(hold, &self.claim, &slug, self.start, recipe)
        };
        let started = launch.start(context, &sessions)?;
        context.or_warn(home.remember(context, |memory| {
            (memory.session_id, memory.previous_session_id) = (Some(id.clone()), Some(previous));
            memory.other.insert("startedAt".into(), (clock::now_ms() / 1000).into());
        }));
        home.log(context, event, &format!("sessionId={id}"));
        launch.finish(context, &started).inspect_err(|_| {
            // Whoever mends the config or the environment must not get this one again.
            if is_untried
                && Look::glance(context).is_ok_and(|now| now.session.is_none_or(|hub| !hub.is_running()))
            {
                specs::remove(context, id);
                context.or_warn(records::put(context, id, &hold.place, |record| {
                    record.options.needs_spec = false
                }));
            }
        })?;
        suggest_restore(context);
        Ok(())
    }
}

/// The recipe of a hub with a new conversation. It stays under its account unless the caller names another.
fn afresh(context: &Context, look: &Look, next: Next) -> Result<Recipe> {
    let last =
        records::launched(context)?.into_iter().rfind(|record| record.hub && record.path == look.home.0);
    let Some(last) = last else { return Recipe::usual(context) };
    if next != Next::New && last.fate != Some(Fate::Ended) && specs::file(context, &last.id).exists() {
        let mut recipe = Recipe::again(context, &last.id, &look.home.0, look.session.as_ref())?;
        recipe.carry_on(None);
        return Ok(recipe);
    }
    let usual = Recipe::usual(context)?;
    Ok(match Account::of_record(context, &last).filter(|account| account.config_dir.is_some()) {
        Some(account) if context.variable(ACCOUNT).is_none() => usual.under(account),
        _ => usual,
    })
}

/// The conversation to go on with. A hub without its past is better than no hub, so a loss only warns.
fn resumable(context: &Context, look: &Look) -> Option<(SessionId, Start)> {
    let Some(mut id) = look.id().filter(|id| is_session_id(id)) else {
        context.warn("the hub has no earlier conversation, so it starts afresh");
        return None;
    };
    let records = context.or_warn(records::launched(context)).unwrap_or_default();
    let record = |id: &SessionId| records.iter().find(|record| record.id == id);
    // state.json has the id that the hub was started with, which `/clear` may have left behind.
    if look.session.is_none() && record(&id).is_some_and(|record| record.fate == Some(Fate::Left)) {
        id = records.iter().rfind(|record| record.path == look.home.0).map_or(id, |record| record.id.clone());
    }
    let start = spec::start_for(context, &look.home.0, &id, record(&id).is_some_and(|record| record.used));
    let start = start.map_err(|error| context.warn(format!("{}; the hub starts afresh", error.message)));
    Some((id, start.ok()?))
}

/// Ends the hub's claude, if it has one, and leaves the pane. The hold is handed back.
pub fn end(
    context: &Context,
    hold: Hold,
    look: &Look,
    accepts: Accepts,
    fate: Fate,
    before: impl FnOnce() -> Result<()>,
) -> Result<Hold> {
    let Some(session) = look.session.clone() else { return before().map(|()| hold) };
    let held = Held { session, sessions: look.sessions.clone(), hold };
    let begun = Ending { verb: "hub", accepts, fate }.begin(context, &held)?;
    before()?;
    context.progress("ending the hub");
    // A caller inside the hub ends with it in any case. It goes first, since claude may wait for its command
    // to end, while that command waits for this reply.
    let hub = held.session.claude().map(|claude| claude.process.pid);
    let is_inside = |caller: &Process| {
        caller.name == "ccs" && caller.lineage_in_pane().skip(1).any(|parent| Some(parent.pid) == hub)
    };
    if let Some(caller) = context.caller.pid.and_then(Process::get).filter(is_inside) {
        caller.signal(Signal::TERM);
    }
    begun.end_claude(context, &held).map(|()| held.hold)
}

/// A hub that had to be started may mean a reboot. Bringing the rest back is the user's choice.
fn suggest_restore(context: &Context) {
    let count = match restorable::plan(context, Default::default()).map(|plan| plan.ready.len()) {
        Ok(0) | Err(_) => return,
        Ok(1) => "1 earlier session".to_owned(),
        Ok(count) => format!("{count} earlier sessions"),
    };
    context.warn(format!("{count} can be restored; `ccs restore --last` shows what was running last"));
}

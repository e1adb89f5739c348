//! The hub as it is now.

use crate::api::hub::{HubState, HubStatus, HubUp};
use crate::api::{Code, SessionId, Slug, Status};
use crate::api::{Error, Result};
use crate::host::claude::login;
use crate::host::claude::registry::Entry;
use crate::host::context::Context;
use crate::host::hub::{Home, Memory};
use crate::host::{clock, tmux};
use crate::rules::hub::{self, Brake, Facts, Presence};
use crate::rules::settings::Key;
use crate::rules::stake::HUB_BY_TIMER;
use crate::rules::text::{last_lines, shell_path};
use crate::session::observe::{Session, Sessions, State};
use crate::session::spec::Recipe;
use crate::session::stake;

pub struct Look {
    pub home: Home,
    pub sessions: Sessions,
    pub session: Option<Session>,
    pub memory: Memory,
    pub facts: Facts,
}

impl Look {
    /// One call to tmux, and no other process. That is enough to know a healthy or a paused hub.
    pub fn glance(context: &Context) -> Result<Self> {
        let home = Home::of(context);
        let (sessions, failed) = Sessions::observe_with(context, |claude| {
            let entry = &claude.entry;
            (entry.cwd == home.0 && !entry.is_working() && login::failed_last_turn(claude))
                .then_some(entry.pid)
        })?;
        let failed: Vec<_> = failed.into_iter().flatten().collect();
        let (memory, paused) = (home.memory(context), home.is_paused());
        // By its directory first, so that a renamed hub is not started a second time.
        let at_home = sessions.at(&home.0);
        let named = || sessions.get(context.settings.text(Key::HubSlug));
        let session = at_home.filter(|session| session.is_running()).or_else(named).or(at_home).cloned();
        let entry = session.as_ref().and_then(Session::entry);
        let brake = Brake::of(&context.settings);
        let facts = Facts {
            paused,
            presence: match session.as_ref().map(|session| &session.state) {
                None => Presence::Absent,
                Some(State::Live(_)) => Presence::Live,
                Some(State::Starting) => Presence::Starting,
                Some(State::Stopped | State::Asleep) => Presence::Stopped,
            },
            logged_out: entry.is_some_and(|entry| failed.contains(&entry.pid)),
            lacks_link: context.settings.text(Key::RemoteControl) != "off"
                && entry.and_then(Entry::bridge).is_none(),
            cannot_link: false,
            in_use: session
                .as_ref()
                .is_some_and(|session| session.attached || session.status() != Status::Idle),
            braked: brake.holds(&memory.restarts, memory.gave_up_at.is_some(), clock::now_ms() / 1000),
        };
        Ok(Self { home, sessions, session, memory, facts })
    }

    /// A glance, and then the slower questions where it leaves doubt.
    pub fn take(context: &Context) -> Result<Self> {
        let mut look = Self::glance(context)?;
        if look.is_plainly_healthy() || look.facts.paused || look.session.is_none() {
            return Ok(look);
        }
        if look.facts.presence != Presence::Live {
            look.facts.logged_out = hub::asks_for_login(&look.screen(context));
        }
        if !look.facts.logged_out
            && let Some(login) = look.login(context).and_then(|whose| whose.status(context))
        {
            (look.facts.logged_out, look.facts.cannot_link) =
                (!login.logged_in, login.rules_out_remote_control());
        }
        Ok(look)
    }

    /// Notes whether a restart would lose anything.
    pub fn mind_unsaved(&mut self, context: &Context) {
        let live = self.session.as_ref().filter(|session| session.claude().is_some());
        self.facts.in_use |=
            live.is_some_and(|session| stake::of(context, &self.sessions, session, HUB_BY_TIMER).is_some());
    }

    /// Whose login the hub has.
    pub fn login(&self, context: &Context) -> Option<login::Whose> {
        let session = self.session.as_ref()?;
        let own = session
            .conversation()
            .and_then(|(id, place)| Recipe::again(context, id, place, Some(session)).ok());
        own.or_else(|| Recipe::usual(context).ok())?.login(context)
    }

    pub fn state(&self) -> HubState {
        hub::state(&self.facts)
    }

    pub fn is_plainly_healthy(&self) -> bool {
        self.state() == HubState::Healthy && !self.memory.logged_out
    }

    pub fn entry(&self) -> Option<&Entry> {
        self.session.as_ref()?.entry()
    }

    /// The conversation that the hub has, or had last.
    pub fn id(&self) -> Option<SessionId> {
        self.session
            .as_ref()
            .and_then(|session| session.id.clone())
            .or_else(|| self.memory.session_id.clone())
    }

    fn screen(&self, context: &Context) -> String {
        self.session
            .as_ref()
            .and_then(|session| tmux::screen(context, &session.pane.id).ok())
            .unwrap_or_default()
    }

    pub fn status(&self, context: &Context) -> HubStatus {
        let slug = self.session.as_ref().map_or(context.settings.text(Key::HubSlug), |session| &session.slug);
        HubStatus {
            slug: Slug::new(slug),
            state: self.state(),
            session_id: self.id().unwrap_or_default(),
            tmux: format!("{}{slug}", context.settings.text(Key::Prefix)),
            path: self.home.0.to_string_lossy().into_owned(),
            bridge: self.entry().and_then(Entry::bridge).unwrap_or_default().to_owned(),
            remote_control: context.settings.text(Key::RemoteControl).to_owned(),
            restarts: self.memory.restarts.len(),
            paused: self.facts.paused,
        }
    }

    /// What `up` and `restart` say of a running hub.
    pub fn report(&self, context: &Context, created: bool) -> HubUp {
        let HubStatus { slug, session_id, tmux, path, bridge, .. } = self.status(context);
        let transcript =
            self.session.as_ref().and_then(Session::claude).map(|claude| claude.predicted_transcript());
        HubUp {
            slug,
            state: hub::state(&Facts { braked: false, ..self.facts }),
            session_id,
            previous_session_id: self.memory.previous_session_id.clone().unwrap_or_default(),
            path,
            tmux,
            bridge,
            transcript: transcript.unwrap_or_default().to_string_lossy().into_owned(),
            created,
        }
    }

    /// What is wrong in a state, and the next step.
    pub fn trouble(&self, context: &Context, state: HubState) -> Error {
        match state {
            HubState::Paused => Code::Paused.error("the hub is paused").hint("`ccs hub up --force` ends the pause"),
            HubState::NeedsLogin => Code::NeedsLogin.error("the hub's Claude Code is not logged in").hint(
                match self.facts.presence {
                    Presence::Live => "run `ccs hub attach`, and type /login there",
                    Presence::Starting => "log in at the screen that `ccs hub attach` shows",
                    _ => "log in with `claude auth login`, and then run `ccs hub restart`",
                },
            ),
            HubState::NeedsAttention => {
                Code::NeedsAttention.error("the hub had to be started too often, so ccs has given up on it").hint(
                    format!("`ccs hub attach` may show why it stopped, and {} has its starts; then run `ccs hub up --force`", shell_path(&self.home.log_file())),
                )
            }
            HubState::NoRc if self.facts.cannot_link => Code::NoRc
                .error("the hub runs, but Remote Control needs a claude.ai login, which an API key or token is not")
                .hint("log in with `claude auth login` and run `ccs hub restart`, or set CCS_REMOTE_CONTROL=off"),
            HubState::NoRc => Code::NoRc
                .error("the hub runs, but has no Remote Control link")
                .hint("look with `ccs hub attach`, or do without one by setting CCS_REMOTE_CONTROL=off"),
            HubState::Starting => Code::NotRegistered
                .error("the hub's claude has not finished starting, and may be at a dialog")
                .hint("answer it with `ccs hub attach`, or start again with `ccs hub restart`")
                .screen(last_lines(&self.screen(context), 20)),
            HubState::Absent => Code::NotFound.error("the hub is not running").hint("start it with `ccs hub up`"),
            HubState::Stopped | HubState::Healthy => Code::NotRegistered
                .error("the hub's claude has exited")
                .hint("mend the cause, and run `ccs hub up` again")
                .screen(last_lines(&self.screen(context), 20)),
        }
    }
}

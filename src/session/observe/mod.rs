//! What exists right now: tmux's panes joined with Claude Code's registry.

mod join;

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};

use crate::api::{Code, Labels, Result, SessionId, Slug, Status};
use crate::host::claude::account::Account;
use crate::host::claude::registry::{self, Claude, Entry};
use crate::host::claude::transcript;
use crate::host::context::Context;
use crate::host::process::Process;
use crate::host::{files, tmux};
use crate::rules::pane::Pane;
use crate::rules::settings::Key;
use crate::rules::slug;

#[derive(Debug, Clone, PartialEq)]
pub enum State {
    Live(Claude),
    /// claude runs but is not registered, as at a trust or login screen.
    Starting,
    Asleep,
    Stopped,
}

/// A tmux session under the prefix.
#[derive(Debug, Clone, PartialEq)]
pub struct Session {
    pub slug: Slug,
    /// claude's own pane, which need not be the active one. `pane.session` is the tmux session's name.
    pub pane: Pane,
    /// The user's own splits and windows.
    pub other_panes: Vec<Pane>,
    pub state: State,
    /// The conversation, following `/clear` and `/resume`.
    pub id: Option<SessionId>,
    /// The canonical directory that the conversation belongs to.
    pub place: Option<PathBuf>,
    /// The same, or where the user has gone since in a stopped pane's shell.
    pub cwd: Option<PathBuf>,
    pub attached: bool,
    pub account: Arc<Account>,
}

impl Session {
    pub fn claude(&self) -> Option<&Claude> {
        if let State::Live(claude) = &self.state { Some(claude) } else { None }
    }

    pub fn entry(&self) -> Option<&Entry> {
        self.claude().map(|claude| &*claude.entry)
    }

    /// Whether a claude runs in it, registered or not.
    pub fn is_running(&self) -> bool {
        matches!(self.state, State::Live(_) | State::Starting)
    }

    pub fn status(&self) -> Status {
        match &self.state {
            State::Live(claude) => claude.entry.status(),
            State::Starting => Status::Starting,
            State::Asleep => Status::Asleep,
            State::Stopped => Status::Stopped,
        }
    }

    pub fn labels(&self) -> Labels {
        serde_json::from_str(&self.pane.labels).unwrap_or_default()
    }

    /// Its id and place, where both are known.
    pub fn conversation(&self) -> Option<(&SessionId, &Path)> {
        self.id.as_ref().zip(self.place.as_deref())
    }

    /// Its transcript, if there is one.
    pub fn transcript(&self, context: &Context) -> Option<PathBuf> {
        self.conversation().and_then(|(id, place)| transcript::find(context, place, id))
    }

    /// Whether the pane's process is still the command that it was started with, and not the shell after it.
    pub fn has_launcher(&self) -> bool {
        let pane = self.pane.pid.and_then(Process::get);
        pane.zip(self.pane.launch.as_ref()).is_some_and(|(pane, (_, id))| pane.mentions(id))
    }

    /// By its directory as well as its name, so that a renamed hub is still the hub.
    pub fn is_hub(&self, context: &Context) -> bool {
        self.slug == context.settings.text(Key::HubSlug) || self.place == Some(context.place(Key::HubHome))
    }

    /// Whether the caller runs in one of its panes.
    pub fn holds_caller(&self, context: &Context) -> bool {
        let panes = || std::iter::once(&self.pane).chain(&self.other_panes);

        if context.caller.lineage().any(|p| panes().any(|pane| pane.pid == Some(p.pid))) {
            return true;
        }
        // Pane ids repeat from one tmux server to the next.
        let same_server = || {
            let named = Path::new(context.variable("TMUX")?.split(',').next()?);
            let socket = tmux::display(context, &self.pane.id, "#{socket_path}").ok()?;
            Some(files::canonical_or_same(named) == files::canonical_or_same(socket.as_ref()))
        };
        panes().any(|pane| context.variable("TMUX_PANE") == Some(&pane.id)) && same_server() == Some(true)
    }
}

#[derive(Debug, Clone)]
pub struct Sessions {
    /// By slug.
    pub managed: Vec<Session>,
    /// Every other running claude, by directory.
    pub outside: Vec<Claude>,
    /// The claudes that run below a managed one, such as a `claude -p` that it started.
    pub nested: Vec<Claude>,
    pub server_runs: bool,
}

impl Sessions {
    pub fn observe(context: &Context) -> Result<Self> {
        Ok(Self::observe_with(context, |_| ())?.0)
    }

    /// Runs `meanwhile` on each running claude, as far as possible while tmux is still answering.
    pub fn observe_with<T: Send>(
        context: &Context,
        meanwhile: impl Fn(&Claude) -> T + Sync,
    ) -> Result<(Self, Vec<T>)> {
        let (registered, next) = (LazyLock::new(|| registry::registered(context)), AtomicUsize::new(0));
        let read_some = || -> Vec<_> {
            let own = std::iter::from_fn(|| registered.get(next.fetch_add(1, Ordering::Relaxed)));
            let claudes = own.filter_map(|(pid, accounts)| registry::among(accounts, *pid));
            claudes.map(|claude| (meanwhile(&claude), claude)).collect()
        };
        // The kernel tends to leave a child on its parent's core, where it would wait for this work to end.
        // A new thread gets a free core. This one joins in once tmux has answered.
        let (panes, early, late) = std::thread::scope(|scope| {
            let early = scope.spawn(read_some);
            let (panes, late) = (tmux::list_panes(context), read_some());
            (panes, early.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), late)
        });
        let (extra, mut claudes): (_, Vec<_>) = early.into_iter().chain(late).unzip();
        claudes.sort_unstable_by_key(|claude| claude.process.pid);
        Ok((join::join(context, panes?, claudes), extra))
    }

    pub fn get(&self, slug: &str) -> Option<&Session> {
        self.managed.iter().find(|session| session.slug == slug)
    }

    /// The session with exactly this slug, or an error that suggests one.
    pub fn find(&self, slug: &str) -> Result<&Session> {
        self.get(slug).ok_or_else(|| {
            let slugs: Vec<_> = self.managed.iter().map(|session| session.slug.as_str()).collect();
            let message = format!("session \"{}\" not found", crate::rules::text::cut(slug, 200));
            Code::NotFound.error(message).hint(slug::suggestion(slug, &slugs))
        })
    }

    /// The session of a directory, whatever its name. A running one comes first.
    pub fn at(&self, place: &Path) -> Option<&Session> {
        let is_here =
            |session: &&Session| session.place.as_ref().is_some_and(|own| files::are_one(own, place));
        let here = self.managed.iter().filter(is_here);
        here.min_by_key(|session| (session.claude().is_none(), !session.is_running()))
    }

    /// Every running claude that is registered.
    pub fn claudes(&self) -> impl Iterator<Item = &Claude> {
        self.managed.iter().filter_map(Session::claude).chain(&self.outside).chain(&self.nested)
    }

    /// `slug`, or a longer one if a session has that name.
    pub fn free_slug(&self, slug: &Slug, place: &Path) -> Slug {
        if self.get(slug).is_some() { slug::with_hash(slug, place) } else { slug.to_owned() }
    }
}

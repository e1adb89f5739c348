//! What exists right now: tmux's panes joined with Claude Code's registry.

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use crate::api::{Code, Labels, Result};
use crate::host::claude::registry::{self, Claude, Entry};
use crate::host::claude::{places, transcript};
use crate::host::context::Context;
use crate::host::lock::Lock;
use crate::host::process::{Process, Tree};
use crate::host::{files, records, tmux};
use crate::rules::pane::{Pane, Start};
use crate::rules::record::{Fate, Record};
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
    pub slug: String,
    /// claude's own pane, which need not be the active one. `pane.session` is the tmux session's name.
    pub pane: Pane,
    /// The user's own splits and windows.
    pub other_panes: Vec<Pane>,
    pub state: State,
    /// The conversation, following `/clear` and `/resume`.
    pub id: Option<String>,
    /// The canonical directory that the conversation belongs to.
    pub place: Option<PathBuf>,
    /// The same, or where the user has gone since in a stopped pane's shell.
    pub cwd: Option<PathBuf>,
    pub attached: bool,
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

    pub fn status(&self) -> &str {
        match &self.state {
            State::Live(claude) => claude.entry.status.as_deref().unwrap_or("running"),
            State::Starting => "starting",
            State::Asleep => "asleep",
            State::Stopped => "stopped",
        }
    }

    pub fn labels(&self) -> Labels {
        serde_json::from_str(&self.pane.labels).unwrap_or_default()
    }

    /// Its id and place, where both are known.
    pub fn conversation(&self) -> Option<(&str, &Path)> {
        self.id.as_deref().zip(self.place.as_deref())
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

    /// Runs `meanwhile` on the running claudes while tmux is still answering.
    pub fn observe_with<T: Send>(
        context: &Context,
        meanwhile: impl FnOnce(&[Claude]) -> T + Send,
    ) -> Result<(Self, T)> {
        // The kernel tends to leave a child on its parent's core, where it would wait for this work to end.
        // A new thread gets a free core.
        let (panes, read) = std::thread::scope(|scope| {
            let reading = scope.spawn(|| {
                let claudes = registry::live(context);
                (meanwhile(&claudes), claudes)
            });
            (tmux::list_panes(context), reading.join())
        });
        let (extra, claudes) = read.unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        Ok((Self::join(context, panes?, claudes), extra))
    }

    fn join(context: &Context, panes: Vec<Pane>, claudes: Vec<Claude>) -> Self {
        let server_runs = !panes.is_empty();
        // A pane may be shown through another session of its group.
        let viewed: HashSet<_> =
            panes.iter().filter(|pane| pane.attached).map(|pane| pane.id.clone()).collect();
        let prefix = context.settings.text(Key::Prefix);
        let mut panes: Vec<_> = panes.into_iter().filter(|pane| pane.session.starts_with(prefix)).collect();
        panes.sort_by(|a, b| a.session.cmp(&b.session));
        let mut seen = HashSet::with_capacity(panes.len());
        panes.retain(|pane| seen.insert(pane.id.clone()));

        let (mut owned, mut outside, nested) = seat_claudes(&panes, claudes);
        let records =
            LazyCell::new(|| by_pane(context.or_warn(records::launched(context)).unwrap_or_default()));
        let tree = LazyCell::new(Tree::read);
        let mut managed = Vec::with_capacity(panes.len());
        let mut panes = panes.into_iter().peekable();
        while let Some(first) = panes.next() {
            let (mut pane, mut other_panes) = (first, Vec::new());
            let rank =
                |pane: &Pane| (pane.launch.is_some(), pane.pid.is_some_and(|pid| owned.contains_key(&pid)));
            while let Some(next) = panes.next_if(|next| next.session == pane.session) {
                other_panes.push(if rank(&next) > rank(&pane) {
                    std::mem::replace(&mut pane, next)
                } else {
                    next
                });
            }
            let (state, id, place, cwd) = match pane.pid.and_then(|pid| owned.remove(&pid)) {
                Some(claude) => {
                    let (id, cwd) = (claude.entry.session_id.clone(), claude.entry.cwd.clone());
                    (State::Live(claude), Some(id), Some(cwd.clone()), Some(cwd))
                }
                None => without_claude(context, &pane, records.get(&pane.id), &tree),
            };
            let (slug, attached) = (pane.session[prefix.len()..].to_owned(), viewed.contains(&pane.id));
            managed.push(Session { slug, pane, other_panes, state, id, place, cwd, attached });
        }
        outside.extend(owned.into_values());
        outside.sort_by(|a, b| {
            (a.entry.cwd.as_os_str(), a.entry.pid).cmp(&(b.entry.cwd.as_os_str(), b.entry.pid))
        });
        Self { managed, outside, nested, server_runs }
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
        let here = self.managed.iter().filter(|session| session.place.as_deref() == Some(place));
        here.min_by_key(|session| (session.claude().is_none(), !session.is_running()))
    }

    /// Every running claude that is registered.
    pub fn claudes(&self) -> impl Iterator<Item = &Claude> {
        self.managed.iter().filter_map(Session::claude).chain(&self.outside).chain(&self.nested)
    }

    /// `slug`, or a longer one if a session has that name.
    pub fn free_slug(&self, slug: &str, place: &Path) -> String {
        if self.get(slug).is_some() { slug::with_hash(slug, place) } else { slug.to_owned() }
    }
}

/// A session as it is under the lock of its place.
pub struct Locked {
    pub session: Session,
    pub sessions: Sessions,
    pub lock: Lock,
}

impl Locked {
    pub fn find(context: &Context, slug: &str) -> Result<Self> {
        Self::again(context, Sessions::observe(context)?.find(slug)?)
    }

    /// Locks a session that was seen earlier, and looks at it again.
    pub fn again(context: &Context, earlier: &Session) -> Result<Self> {
        let mut place = earlier.place.clone();
        loop {
            let lock = Lock::place(context, place.as_deref().unwrap_or(earlier.slug.as_ref()))?;
            let sessions = Sessions::observe(context)?;
            let session = sessions.find(&earlier.slug)?.clone();
            if session.place == place {
                return Ok(Self { session, sessions, lock });
            }
            place = session.place;
        }
    }
}

/// Sorts claudes into each pane's own, by the pane's pid, those outside, and those nested.
///
/// Ancestry decides. The registry's `tmux` field names no server, goes stale at a rename, and is the
/// same for a nested `claude -p`.
fn seat_claudes(panes: &[Pane], claudes: Vec<Claude>) -> (HashMap<u32, Claude>, Vec<Claude>, Vec<Claude>) {
    let pane_pids: HashSet<_> = panes.iter().filter_map(|pane| pane.pid).collect();
    let claude_pids: HashSet<_> = claudes.iter().map(|claude| claude.process.pid).collect();
    let (mut owned, mut outside, mut nested) = (HashMap::with_capacity(panes.len()), Vec::new(), Vec::new());
    for claude in claudes {
        let (mut pid, mut below_claude) = (Some(claude.process.pid), false);
        for step in 0..256 {
            let Some(current) = pid.filter(|pid| *pid > 1) else { break };
            below_claude |= step > 0 && claude_pids.contains(&current);
            if pane_pids.contains(&current) {
                break;
            }
            pid = if step == 0 {
                Some(claude.process.parent)
            } else {
                Process::get(current).map(|process| process.parent)
            };
        }
        match pid.filter(|pid| pane_pids.contains(pid)) {
            Some(_) if below_claude => nested.push(claude),
            Some(pid) if !claude.entry.is_headless() => outside.extend(owned.insert(pid, claude)),
            _ => outside.push(claude),
        }
    }
    (owned, outside, nested)
}

fn by_pane(records: Vec<Record>) -> HashMap<String, Vec<Record>> {
    let mut by_pane: HashMap<_, Vec<_>> = HashMap::new();
    for record in records {
        if let Some(seat) = &record.seat {
            by_pane.entry(seat.pane.clone()).or_default().push(record);
        }
    }
    by_pane
}

/// The state, conversation, place and current directory of a pane that has no registered claude.
fn without_claude(
    context: &Context,
    pane: &Pane,
    records: Option<&Vec<Record>>,
    tree: &LazyCell<Tree, impl FnOnce() -> Tree>,
) -> (State, Option<String>, Option<PathBuf>, Option<PathBuf>) {
    let process = pane.pid.and_then(Process::get);
    let is_here = |record: &&Record| {
        record.seat.as_ref().is_some_and(|seat| match &process {
            Some(process) => (seat.pid, seat.start) == (process.pid, process.start),
            None => records::is_alive(&seat.server) && pane.launch.is_some(),
        })
    };
    let record = records.and_then(|records| records.iter().rev().find(is_here));
    let state = match (&pane.launch, &process) {
        (Some((Start::Asleep, _)), _) => State::Asleep,
        (Some((_, id)), Some(process)) if is_launching(process, id, tree) => State::Starting,
        _ if record.is_some_and(|record| record.fate == Some(Fate::Asleep)) => State::Asleep,
        _ => State::Stopped,
    };
    let id = record.map(|record| &record.id).or(pane.launch.as_ref().map(|(_, id)| id)).cloned();
    let cwd = process.and_then(|process| process.cwd()).filter(|cwd| cwd.to_str().is_some());
    let began_in =
        || unseated_place(context, id.as_deref().filter(|_| state == State::Stopped)?, cwd.as_deref()?);
    let place = record.map(|record| record.path.clone()).or_else(began_in).or(cwd.clone());
    (state, id, place.clone(), cwd.or(place))
}

/// The directory of a conversation that the shell version started. Its pane's shell may have left that.
fn unseated_place(context: &Context, id: &str, cwd: &Path) -> Option<PathBuf> {
    match records::find(context, id).ok().flatten() {
        Some(record) => Some(record.path).filter(|path| record.fate.is_none() && path.is_absolute()),
        None => places::home(&transcript::find(context, cwd, id)?),
    }
}

/// Whether a pane's process is on its way to claude or still waits for it.
fn is_launching(process: &Process, id: &str, tree: &LazyCell<Tree, impl FnOnce() -> Tree>) -> bool {
    let names_id = |process: &Process| process.arguments().iter().any(|word| word == id);
    // The shell version gave the whole command to `$SHELL -c`, which may stay after claude has exited.
    let is_above_claude = || process.mentions(id) && tree.below(process.pid, |_| false).iter().any(names_id);
    process.is_unstarted_pane() || names_id(process) || is_above_claude()
}

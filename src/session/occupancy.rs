//! Who uses a directory now, or will come back to it.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use crate::api::gc::GcCause;
use crate::api::restore::{RestorePlan, RestorePlanParams};
use crate::api::{Labels, Result, SessionId, Slug};
use crate::host::claude::registry::Claude;
use crate::host::claude::transcript::{self, Transcript};
use crate::host::context::Context;
use crate::host::git::{self, linked};
use crate::host::process::{self, Process, Tree};
use crate::host::records;
use crate::rules::gc::Disposal;
use crate::rules::record::{self, Record};
use crate::rules::settings::Key;
use crate::rules::text::{shell_path, shell_word};
use crate::session::family::SHELLS;
use crate::session::observe::{Session, Sessions, State};
use crate::session::restorable;
use crate::worktree::setup::is_left_to_teardown;

/// One plan or apply, with what is too slow to ask again for each item.
pub struct Request<'a> {
    pub context: &'a Context,
    restorable: OnceLock<Result<RestorePlan>>,
    /// The caller is done with the directory, so neither their own command nor a session that is down keeps it.
    is_named: bool,
}

impl<'a> Request<'a> {
    pub fn new(context: &'a Context) -> Self {
        Self { context, restorable: OnceLock::new(), is_named: false }
    }

    /// For a caller who has named the directory, and may well be in it.
    pub fn for_the_caller(context: &'a Context) -> Self {
        Self { is_named: true, ..Self::new(context) }
    }

    /// The caller, the rest of its pipeline, and the shells directly above it.
    fn callers(&self, all: &[Process]) -> Vec<u32> {
        let mut lineage = self.context.caller.lineage().filter(|_| self.is_named);
        let Some(caller) = lineage.next() else { return Vec::new() };
        let beside = all.iter().filter(|other| {
            other.parent == caller.parent
                && other.start >= caller.start.saturating_sub(1)
                && other.group() == caller.group()
        });
        let shells = lineage.take_while(|above| SHELLS.contains(&above.name.as_str()));
        beside.map(|process| process.pid).chain(shells.map(|shell| shell.pid)).collect()
    }
}

pub struct Occupancy<'a> {
    request: &'a Request<'a>,
    dismissed: HashSet<SessionId>,
    pub sessions: &'a Sessions,
    pub records: Vec<Record>,
    /// The slugs of the sessions that the same plan removes.
    leaving: &'a [Slug],
    /// What `restore --last` would bring back.
    interrupted: Vec<PathBuf>,
    processes: Vec<(PathBuf, Process)>,
    hub: PathBuf,
    /// The worktrees in use that were moved by hand, by the path that git has for each.
    moved: OnceLock<HashMap<PathBuf, PathBuf>>,
}

impl<'a> Occupancy<'a> {
    pub fn read(request: &'a Request, sessions: &'a Sessions, leaving: &'a [Slug]) -> Result<Self> {
        let context = request.context;
        let (records, dismissed) = (records::launched(context)?, records::dismissed(context)?);
        let interrupted = record::interrupted(&records, records::is_alive).into_iter();
        let interrupted = interrupted.filter(|record| !dismissed.contains(&record.id));
        let finder = transcript::Finder::new(context);
        let interrupted = interrupted.map(|record| records::place(&finder, record)).collect();

        let all = Process::all();
        let mut idle: HashSet<_> =
            all.iter().filter(|process| process.name == "ccsd").map(|ccsd| ccsd.pid).collect();
        // Another caller's dry run has git look around. And a tmux server stays for good in the
        // directory in which its first session started.
        let is_passing = |process: &&Process| {
            process.is_tmux() || (process.name == "git" && idle.contains(&process.parent))
        };
        let passing: Vec<_> = all.iter().filter(is_passing).map(|process| process.pid).collect();
        idle.extend(passing.into_iter().chain(request.callers(&all)));
        if !leaving.is_empty() {
            let tree = Tree::read();
            for session in leaving.iter().filter_map(|slug| sessions.get(slug)) {
                for pid in
                    std::iter::once(&session.pane).chain(&session.other_panes).filter_map(|pane| pane.pid)
                {
                    idle.extend(tree.below(pid, |_| false).iter().map(|process| process.pid).chain([pid]));
                }
            }
        }
        let working = all.into_iter().filter(|process| !idle.contains(&process.pid));
        let processes = working.filter_map(|process| Some((process.cwd()?, process))).collect();
        Ok(Self {
            request,
            dismissed,
            sessions,
            records,
            leaving,
            interrupted,
            processes,
            hub: context.place(Key::HubHome),
            moved: OnceLock::new(),
        })
    }

    /// Whether a registered claude runs at or below it. Such a directory is not even listed.
    pub fn has_claude(&self, directory: &Path) -> bool {
        self.claudes().any(|claude| claude.entry.cwd.starts_with(directory))
    }

    /// Those that stay.
    fn claudes(&self) -> impl Iterator<Item = &Claude> {
        let is_leaving = |claude: &Claude| {
            self.leaving.iter().any(|slug| self.sessions.get(slug).and_then(Session::claude) == Some(claude))
        };
        self.sessions.claudes().filter(move |claude| !is_leaving(claude))
    }

    pub fn is_leaving(&self, slug: &Slug) -> bool {
        self.leaving.contains(slug)
    }

    /// Those of a directory's session, or of the last one that it had.
    pub fn labels_at(&self, place: &Path) -> Labels {
        let recorded = || {
            self.records
                .iter()
                .rfind(|record| record.path == place)
                .map(|record| record.options.labels.clone())
        };
        self.sessions.at(place).map(Session::labels).or_else(recorded).unwrap_or_default()
    }

    /// A conversation of the shell version's has no fate on record, and `restore` goes by its time.
    fn went_down_unrecorded(&self, place: &Path) -> bool {
        let context = self.request.context;
        let boot = process::boot_ms().filter(|_| context.settings.text(Key::RestoreBootEpoch).is_empty());
        let is_unsettled = |found: &&Transcript| {
            boot.is_none_or(|boot| found.modified_ms < boot)
                && !self.dismissed.contains(&found.id)
                && !self.records.iter().any(|record| record.id == found.id && record.fate.is_some())
        };
        let transcripts = transcript::of_place(context, place);
        let Some(newest) = transcripts.first().filter(is_unsettled) else { return false };
        let last =
            || restorable::plan(context, RestorePlanParams { last: true, ..RestorePlanParams::default() });
        // If `restore` cannot tell, the directory stays.
        let plan = self.request.restorable.get_or_init(last).as_ref();
        plan.ok().is_none_or(|plan| plan.ready.iter().any(|item| item.session_id == newest.id))
    }

    /// Where a worktree is now, if a process or a conversation leads there.
    fn moved_to(&self, directory: &Path) -> Option<&PathBuf> {
        let find = || {
            let recorded = self.records.iter().map(|record| &record.path);
            let places = self.processes.iter().map(|(cwd, _)| cwd).chain(recorded);
            let tops: HashSet<_> = places.filter_map(|place| git::top(place)).collect();
            tops.into_iter().filter_map(|top| Some((linked::moved_from(top)?, top.to_owned()))).collect()
        };
        (!directory.exists()).then(|| self.moved.get_or_init(find).get(directory))?
    }

    pub fn context(&self) -> &Context {
        self.request.context
    }

    /// Why the directory must stay although it may be finished.
    pub fn objection(&self, directory: &Path) -> Option<Disposal> {
        let is_inside = |path: &Path| path.starts_with(directory);
        if is_inside(&self.hub) {
            return Some(Disposal::keep(
                GcCause::Hub,
                "it holds the hub's directory",
                "set CCS_HUB_HOME to another",
            ));
        }
        if let Some(place) = self.moved_to(directory) {
            let hint = format!("run `git -C {} worktree repair`", shell_path(place));
            return Some(Disposal::keep(
                GcCause::Moved,
                format!("it was moved to {}", place.display()),
                hint,
            ));
        }
        let mut staying =
            self.sessions.managed.iter().filter(|session| !self.leaving.contains(&session.slug));
        if let Some(session) = staying.find(|session| session.place.as_deref().is_some_and(is_inside)) {
            let reason = format!("its session {} is {}", session.slug, session.status());
            return Some(Disposal::keep(
                if session.state == State::Asleep { GcCause::Asleep } else { GcCause::InUse },
                reason,
                format!("end it with `ccs kill {}`", shell_word(&session.slug)),
            ));
        }
        let awaits_restore =
            || self.interrupted.iter().any(|place| is_inside(place)) || self.went_down_unrecorded(directory);
        if !self.request.is_named && awaits_restore() {
            let hint =
                "bring it back with `ccs restore --last --yes`, or dismiss it in `ccs restore --last --pick`";
            return Some(Disposal::keep(
                GcCause::Restorable,
                "`ccs restore --last` would bring back its session",
                hint,
            ));
        }
        let claudes = self.claudes().map(|claude| (&claude.entry.cwd, &claude.process));
        let mut processes = self.processes.iter().map(|(cwd, process)| (cwd, process)).chain(claudes);
        let (_, process) = processes.find(|(cwd, process)| {
            is_inside(cwd) && !is_left_to_teardown(self.context(), directory, process)
        })?;
        let reason = format!("{} (pid {}) is working in it", process.name, process.pid);
        Some(Disposal::keep(GcCause::InUse, reason, "end that, or leave the directory"))
    }
}

/// The same, looked at afresh.
pub fn objection_now(request: &Request, directory: &Path) -> Result<Option<Disposal>> {
    Ok(Occupancy::read(request, &Sessions::observe(request.context)?, &[])?.objection(directory))
}

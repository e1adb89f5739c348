//! Telling from panes, claudes and the launch record which sessions there are.

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::{Session, Sessions, State};
use crate::api::{SessionId, Slug};
use crate::host::claude::account::Account;
use crate::host::claude::registry;
use crate::host::claude::registry::Claude;
use crate::host::claude::transcript::Finder;
use crate::host::claude::{places, transcript};
use crate::host::context::Context;
use crate::host::process::{Process, Tree};
use crate::host::records;
use crate::rules::pane::{Pane, Start};
use crate::rules::record::{Fate, Record};
use crate::rules::settings::Key;

pub fn join(context: &Context, panes: Vec<Pane>, claudes: Vec<Claude>) -> Sessions {
    let server_runs = !panes.is_empty();
    // A pane may be shown through another session of its group.
    let viewed: HashSet<_> = panes.iter().filter(|pane| pane.attached).map(|pane| pane.id.clone()).collect();
    let prefix = context.settings.text(Key::Prefix);
    let mut panes: Vec<_> = panes.into_iter().filter(|pane| pane.session.starts_with(prefix)).collect();
    panes.sort_by(|a, b| a.session.cmp(&b.session));
    let mut seen = HashSet::with_capacity(panes.len());
    panes.retain(|pane| seen.insert(pane.id.clone()));

    let (mut owned, mut outside, nested) = seat_claudes(&panes, claudes);
    let all = LazyCell::new(|| context.or_warn(records::launched(context)).unwrap_or_default());
    let (records, finder) = (LazyCell::new(|| by_pane(&all)), LazyCell::new(|| Finder::new(context)));
    let tree = LazyCell::new(Tree::read);
    let mut managed = Vec::with_capacity(panes.len());
    let mut panes = panes.into_iter().peekable();
    while let Some(first) = panes.next() {
        let (mut pane, mut other_panes) = (first, Vec::new());
        // After `join-pane`, another session's claude may be here too. The record tells which is at home.
        let is_at_home = |pane: &Pane| {
            let mut own = records.get(pane.id.as_str()).into_iter().flatten();
            own.any(|record| {
                record.seat.as_ref().map(|seat| seat.pid) == pane.pid
                    && record.slug.as_deref() == pane.session.get(prefix.len()..)
            })
        };
        let outranks = |pane: &Pane, other: &Pane| {
            let is_tie = pane.launch.is_some() && other.launch.is_some();
            let has_claude = |pane: &Pane| pane.pid.is_some_and(|pid| owned.contains_key(&pid));
            let rank = |pane: &Pane| (pane.launch.is_some(), is_tie && is_at_home(pane), has_claude(pane));
            rank(pane) > rank(other)
        };
        while let Some(next) = panes.next_if(|next| next.session == pane.session) {
            other_panes.push(if outranks(&next, &pane) { std::mem::replace(&mut pane, next) } else { next });
        }
        let live = |claude: Claude| {
            let (id, cwd, account) =
                (claude.entry.session_id.clone(), claude.entry.cwd.clone(), claude.account.clone());
            (State::Live(claude), Some(id), Some(cwd.clone()), Some(cwd), account)
        };
        let (state, id, place, cwd, account) =
            pane.pid.and_then(|pid| owned.remove(&pid)).map(live).unwrap_or_else(|| {
                let seen = without_claude(
                    context,
                    &finder,
                    &pane,
                    records.get(pane.id.as_str()),
                    || went_down_as(&all, &pane.session[prefix.len()..]),
                    &tree,
                );
                let starting = pane.pid.filter(|_| seen.0 == State::Starting).and_then(Process::get);
                starting.and_then(|pane| registry::in_pane(context, &tree, &pane)).map_or(seen, live)
            });
        let (slug, attached) = (Slug::new(&pane.session[prefix.len()..]), viewed.contains(&pane.id));
        managed.push(Session { slug, pane, other_panes, state, id, place, cwd, attached, account });
    }
    outside.extend(owned.into_values());
    outside
        .sort_by(|a, b| (a.entry.cwd.as_os_str(), a.entry.pid).cmp(&(b.entry.cwd.as_os_str(), b.entry.pid)));
    Sessions { managed, outside, nested, server_runs }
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

fn by_pane(records: &[Record]) -> HashMap<&str, Vec<&Record>> {
    let mut by_pane: HashMap<_, Vec<_>> = HashMap::new();
    for record in records {
        if let Some(seat) = &record.seat {
            by_pane.entry(seat.pane.as_str()).or_default().push(record);
        }
    }
    by_pane
}

/// The conversation that went down under a slug, whose session tmux-resurrect or the like has made again.
fn went_down_as<'a>(records: &'a [Record], slug: &str) -> Option<&'a Record> {
    let went_down = |record: &Record| {
        record.is_open() && record.seat.as_ref().is_some_and(|seat| !records::is_alive(&seat.server))
    };
    records.iter().rfind(|record| record.slug.as_deref() == Some(slug) && went_down(record))
}

/// The state, conversation, place, current directory and account of a pane that has no registered claude.
fn without_claude<'a>(
    context: &Context,
    finder: &Finder,
    pane: &Pane,
    records: Option<&Vec<&'a Record>>,
    went_down: impl FnOnce() -> Option<&'a Record>,
    tree: &LazyCell<Tree, impl FnOnce() -> Tree>,
) -> (State, Option<SessionId>, Option<PathBuf>, Option<PathBuf>, std::sync::Arc<Account>) {
    let process = pane.pid.and_then(Process::get);
    let is_here = |record: &&Record| {
        record.seat.as_ref().is_some_and(|seat| match &process {
            Some(process) => (seat.pid, seat.start) == (process.pid, process.start),
            None => records::is_alive(&seat.server) && pane.launch.is_some(),
        })
    };
    let record = records.and_then(|records| records.iter().copied().rev().find(is_here));
    let state = match (&pane.launch, &process) {
        (Some((Start::Asleep, _)), _) => State::Asleep,
        (Some((_, id)), Some(process)) if is_launching(process, id, tree) => State::Starting,
        _ if record.is_some_and(|record| record.fate == Some(Fate::Asleep)) => State::Asleep,
        _ => State::Stopped,
    };
    let record = record.or_else(|| pane.launch.is_none().then(went_down)?);
    let id = record.map(|record| &record.id).or(pane.launch.as_ref().map(|(_, id)| id)).cloned();
    let cwd = process.and_then(|process| process.cwd()).filter(|cwd| cwd.to_str().is_some());
    let began_in =
        || unseated_place(context, id.as_ref().filter(|_| state == State::Stopped)?, cwd.as_deref()?);
    // Only a claude that was cut off leaves a record that may have fallen behind.
    let recorded = |record: &Record| match state {
        State::Stopped => records::place(finder, record),
        _ => records::renamed(record).unwrap_or_else(|| record.path.clone()),
    };
    let place = record.map(recorded).or_else(began_in).or(cwd.clone());
    let account = record.and_then(|record| Account::of_record(context, record));
    (state, id, place.clone(), cwd.or(place), account.unwrap_or_else(|| Account::of_caller(context)))
}

/// The directory of a conversation that the shell version started. Its pane's shell may have left that.
fn unseated_place(context: &Context, id: &SessionId, cwd: &Path) -> Option<PathBuf> {
    match records::find(context, id).ok().flatten() {
        Some(record) => Some(record.path).filter(|path| record.fate.is_none() && path.is_absolute()),
        None => places::home(&transcript::find(context, cwd, id)?),
    }
}

/// Whether a pane's process is on its way to claude or still waits for it.
fn is_launching(process: &Process, id: &SessionId, tree: &LazyCell<Tree, impl FnOnce() -> Tree>) -> bool {
    let names_id = |process: &Process| process.arguments().iter().any(|word| word == id.as_str());
    // The shell version gave the whole command to `$SHELL -c`, which may stay after claude has exited.
    let is_above_claude = || process.mentions(id) && tree.below(process.pid, |_| false).iter().any(names_id);
    process.is_unstarted_pane() || names_id(process) || is_above_claude()
}

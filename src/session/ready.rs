//! Waiting until a pane's claude takes input, or plainly never will.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::observe::{Session, State};
use crate::api::{Code, Error, Result, Slug, Status};
use crate::host::changes::Changes;
use crate::host::claude::account::Account;
use crate::host::claude::registry::{self, Claude};
use crate::host::context::Context;
use crate::host::git::{self, linked};
use crate::host::process::Process;
use crate::host::process::Tree;
use crate::host::{deadline, files, tmux};
use crate::rules::pane::{self, Dialog, Start};
use crate::rules::settings::Key;
use crate::rules::text::{last_lines, shell_path};
use std::sync::Arc;

/// How long a registered claude may go without a status, or without taking up its prompt. Old releases
/// give no status, and a prompt that is a slash command leaves no trace.
const GRACE: Duration = Duration::from_secs(4);

/// How often to see whether the pane is still there, which no file event tells.
const TICK: Duration = Duration::from_millis(50);

pub struct Expected<'a> {
    pub slug: &'a Slug,
    pub id: &'a str,
    pub pid: u32,
    pub place: &'a Path,
    pub account: &'a Arc<Account>,
}

/// A session's claude, once it has started.
pub fn of(context: &Context, session: &Session) -> Result<Claude> {
    if let State::Live(claude) = &session.state
        && claude.entry.status.is_some()
    {
        return Ok(claude.clone());
    }
    super::setup::ensure_not_running(session)?;
    let (pid, place) = (session.pane.pid.unwrap_or(0), session.place.as_deref().unwrap_or(Path::new(".")));
    wait(
        context,
        &Expected { slug: &session.slug, id: &session.pane.id, pid, place, account: &session.account },
        false,
    )
}

/// With `prompted`, also waits until the first message is taken up, since `idle` shows before that too.
pub fn wait(context: &Context, pane: &Expected, prompted: bool) -> Result<Claude> {
    context.progress(format!("waiting for {} to start", pane.slug));
    let mut account = pane.account.clone();
    let mut changes = Changes::default();
    changes.watch(&account.sessions);
    let (began, limit) = (Instant::now(), context.settings.seconds(Key::NewTimeout));
    let (mut next_look, mut registered, mut others) = (Duration::from_millis(400), None, HashSet::new());
    loop {
        let (late, launching) = (began.elapsed() > limit, is_launching(pane.pid));
        if let Some(claude) = find(&account, pane.pid, &mut others) {
            let entry = &claude.entry;
            let since: &mut Instant = registered.get_or_insert_with(Instant::now);
            let has_begun =
                entry.prompted_at.is_some() || entry.is_working() || claude.predicted_transcript().exists();
            if entry.waiting_for.as_deref() == Some("dialog open") && entry.prompted_at.is_none() && !prompted
            {
                return Err(failure(context, pane, Cause::Dialog(Dialog::Other)));
            }
            let is_ready = entry
                .status
                .as_ref()
                .is_some_and(|status| !prompted || has_begun || *status == Status::Waiting);
            let is_old = entry
                .started_at
                .is_some_and(|at| crate::host::clock::now_ms() > at + GRACE.as_millis() as u64);
            if is_ready || late || is_old || since.elapsed() > GRACE {
                return Ok(claude);
            }
        } else if !launching {
            return Err(failure(context, pane, Cause::Exited));
        } else if late || began.elapsed() > next_look {
            next_look += (next_look / 2).min(Duration::from_secs(2));
            let screen = tmux::screen(context, pane.id).unwrap_or_default();
            // Every waiter would read every process, so that is put off until claude has drawn something.
            let process = Process::get(pane.pid).filter(|_| late || !screen.trim().is_empty());
            let elsewhere = process.and_then(|pane| registry::in_pane(context, &Tree::read(), &pane));
            if let Some(claude) = elsewhere.filter(|claude| claude.account != account) {
                account = claude.account;
                changes.watch(&account.sessions);
                continue;
            }
            match pane::dialog(&screen) {
                // One that has registered meanwhile is judged by the registry.
                _ if find(&account, pane.pid, &mut others).is_some() => continue,
                Some(dialog) => return Err(failure(context, pane, Cause::Dialog(dialog))),
                None if late => return Err(failure(context, pane, Cause::Late)),
                None => {}
            }
        }
        deadline::ensure(context, || format!("{} is still starting", pane.slug))?;
        changes.wait(TICK);
    }
}

/// The claude in a pane. `others` collects the processes that are known to be elsewhere.
fn find(account: &Arc<Account>, pane_pid: u32, others: &mut HashSet<u32>) -> Option<Claude> {
    let in_pane = |pid: &u32| {
        let Some(process) = (!others.contains(pid)).then(|| Process::get(*pid)).flatten() else {
            return false;
        };
        // Of a claude's ancestors, only those that began after the pane's own process can lie in it.
        let since = Process::get(pane_pid).map_or(u64::MAX, |pane| pane.start);
        let below = process.start >= since
            && process.lineage().take_while(|p| p.start >= since).any(|p| p.pid == pane_pid);
        below || !others.insert(*pid)
    };
    let pids =
        files::entries(&account.sessions).filter_map(|file| registry::pid_of(file.file_name().as_ref()));
    let claudes = pids.filter(in_pane).filter_map(|pid| registry::read(account, pid));
    claudes.filter(|claude| !claude.entry.is_headless()).min_by_key(|claude| claude.process.start)
}

/// False once the pane has closed or become a plain shell.
fn is_launching(pid: u32) -> bool {
    let is_launcher =
        |pane: &Process| [Start::Fresh, Start::Resumed].iter().any(|how| pane.mentions(how.flag()));
    Process::get(pid).is_some_and(|pane| pane.is_unstarted_pane() || is_launcher(&pane))
}

enum Cause {
    Exited,
    Dialog(Dialog),
    Late,
}

/// Trust in a repository covers all its worktrees.
fn to_trust(place: &Path) -> PathBuf {
    git::top(place).and_then(linked::confirmed_main).unwrap_or(place.to_owned())
}

fn failure(context: &Context, pane: &Expected, cause: Cause) -> Error {
    let (slug, place) = (pane.slug, shell_path(&to_trust(pane.place)));
    let attach = format!("`ccs attach {slug}`");
    let (what, hint) = match cause {
        Cause::Exited => (
            "exited at start".to_owned(),
            format!("mend the cause and run the command again; {attach} shows the pane"),
        ),
        Cause::Dialog(Dialog::Trust) => (
            "asks whether to trust the directory".into(),
            format!(
                "answer it with {attach}, or run `{}ccs trust {place}` and then this command again",
                pane.account.prefix(context)
            ),
        ),
        Cause::Dialog(Dialog::FirstRun) => {
            ("has not been set up or logged in yet".into(), format!("finish that with {attach}"))
        }
        Cause::Dialog(Dialog::Other) => ("stopped at a dialog".into(), format!("answer it with {attach}")),
        Cause::Late => (
            format!("did not register within {} s", context.settings.number(Key::NewTimeout)),
            format!("see what it waits for with {attach}, or raise CCS_NEW_TIMEOUT"),
        ),
    };
    let screen = tmux::screen(context, pane.id).unwrap_or_default();
    Code::NotRegistered.error(format!("claude in {slug} {what}")).hint(hint).screen(last_lines(&screen, 20))
}

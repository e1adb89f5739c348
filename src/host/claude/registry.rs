//! The registry: one `<pid>.json` for each running claude, which outlives a crash.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use indexmap::IndexMap;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};

use super::account::{self, Account};
use crate::api::{Result, SessionId, Status};
use crate::host::context::Context;
use crate::host::memo::Memo;
use crate::host::process::{Process, Tree};
use crate::host::{clock, files};
use crate::rules::environment::ACCOUNT;
use crate::rules::settings::{self};

/// An optional field whose type a later release may change. That must not hide a live process.
fn lenient<'de, D: Deserializer<'de>, T: DeserializeOwned>(input: D) -> Result<Option<T>, D::Error> {
    Ok(serde_json::from_str(<&serde_json::value::RawValue>::deserialize(input)?.get()).ok())
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Entry {
    pub pid: u32,
    pub session_id: SessionId,
    pub cwd: PathBuf,
    #[serde(deserialize_with = "lenient")]
    pub proc_start: Option<String>,
    /// Epoch milliseconds, as are the other times.
    #[serde(deserialize_with = "lenient")]
    pub started_at: Option<u64>,
    #[serde(deserialize_with = "lenient")]
    pub status: Option<Status>,
    #[serde(deserialize_with = "lenient")]
    pub status_updated_at: Option<u64>,
    #[serde(deserialize_with = "lenient")]
    pub prompted_at: Option<u64>,
    #[serde(deserialize_with = "lenient")]
    pub waiting_for: Option<String>,
    #[serde(deserialize_with = "lenient")]
    pub name: Option<String>,
    #[serde(deserialize_with = "lenient")]
    pub kind: Option<String>,
    #[serde(deserialize_with = "lenient")]
    pub entrypoint: Option<String>,
    #[serde(deserialize_with = "lenient")]
    pub bridge_session_id: Option<String>,
    /// When `/clear` or `/resume` last changed the conversation.
    #[serde(deserialize_with = "lenient")]
    pub session_since: Option<u64>,
    /// Set once the conversation has been moved to the background.
    #[serde(deserialize_with = "lenient")]
    pub parked_job_id: Option<String>,
    /// What the file gives as `cwd`, if that directory has been renamed since.
    #[serde(skip)]
    pub renamed_from: Option<PathBuf>,
}

impl Entry {
    /// A `claude -p` run, an SDK's or a background job's, which no person types into.
    pub fn is_headless(&self) -> bool {
        self.entrypoint.as_deref().is_some_and(|entrypoint| entrypoint.starts_with("sdk"))
            || self.kind.as_deref().is_some_and(|kind| kind != "interactive")
    }

    pub fn status(&self) -> Status {
        self.status.clone().unwrap_or(Status::Running)
    }

    pub fn is_working(&self) -> bool {
        self.status.as_ref().is_some_and(Status::is_working)
    }

    /// The Remote Control link, while it is connected.
    pub fn bridge(&self) -> Option<&str> {
        self.bridge_session_id.as_deref().filter(|id| !id.is_empty())
    }

    /// Whether this process wrote the entry, and is not a later one with its pid.
    fn belongs_to(&self, process: &Process) -> bool {
        match self.proc_start.as_deref().and_then(|start| start.parse::<u64>().ok()) {
            Some(start) if cfg!(target_os = "linux") => start == process.start,
            _ => self.started_at.is_none_or(|registered| process.started_ms() <= registered + 1000),
        }
    }
}

/// A claude that is running.
#[derive(Debug, Clone, PartialEq)]
pub struct Claude {
    pub entry: Arc<Entry>,
    pub process: Process,
    pub account: Arc<Account>,
}

impl Claude {
    /// The same process as the registry shows it now. None once it has exited.
    pub fn again(&self) -> Option<Self> {
        read(&self.account, self.process.pid).filter(|now| now.process.start == self.process.start)
    }

    /// Where its transcript is or will be, unless the conversation began elsewhere.
    pub fn predicted_transcript(&self) -> PathBuf {
        super::transcript::predicted(
            &self.account,
            self.entry.renamed_from.as_ref().unwrap_or(&self.entry.cwd),
            &self.entry.session_id,
        )
    }
}

static ENTRIES: Memo<Arc<Entry>> = Memo::new();

/// The canonical directories in which claudes register.
pub fn directories(context: &Context) -> Vec<PathBuf> {
    account::known(context).iter().map(|account| files::canonical_or_same(&account.sessions)).collect()
}

/// The pid that a registry file is named after.
pub fn pid_of(file: &Path) -> Option<u32> {
    file.file_name()?.to_str()?.strip_suffix(".json")?.parse().ok()
}

/// The pids that have a file in any account's registry, each with those accounts. Two accounts may share a
/// registry through a link.
pub fn registered(context: &Context) -> Vec<(u32, Vec<Arc<Account>>)> {
    let mut registered: IndexMap<_, Vec<_>> = IndexMap::new();
    for account in account::known(context) {
        for pid in files::entries(&account.sessions).filter_map(|file| pid_of(file.file_name().as_ref())) {
            registered.entry(pid).or_default().push(account.clone());
        }
    }
    registered.into_iter().collect()
}

/// The running claudes of every account.
pub fn live(context: &Context) -> Vec<Claude> {
    registered(context).iter().filter_map(|(pid, accounts)| among(accounts, *pid)).collect()
}

/// As [`read`], in whichever of these accounts has it.
pub fn among(accounts: &[Arc<Account>], pid: u32) -> Option<Claude> {
    accounts.iter().find_map(|account| read(account, pid))
}

/// The claude with this pid, if it is registered and running.
pub fn read(account: &Arc<Account>, pid: u32) -> Option<Claude> {
    let process = Process::get(pid)?;
    let file = files::join(&account.sessions, &[&format!("{pid}.json")]);
    // Claude Code rewrites the file in place, so a read may catch it half written. One that has been
    // broken for a while will not mend, and must not slow every listing.
    let settled =
        || files::modified_ms(&file).is_none_or(|modified| clock::now_ms().abs_diff(modified) > 1000);
    let attempt = || {
        ENTRIES.get(&file, |file| parse(file).map(Arc::new)).map(Some).or_else(|| settled().then_some(None))
    };
    let entry = clock::poll(Duration::from_millis(50), attempt)??;
    let whole = entry.pid == pid && !entry.session_id.is_empty() && !entry.session_id.contains('/');
    (whole && entry.belongs_to(&process)).then(|| Claude {
        entry: after_any_rename(entry, &process),
        process,
        account: account.clone(),
    })
}

/// Claude Code goes on naming a directory that has been renamed under it. The kernel knows better.
fn after_any_rename(entry: Arc<Entry>, process: &Process) -> Arc<Entry> {
    let began = entry.started_at;
    let is_another = |found: std::fs::Metadata| {
        found.created().is_ok_and(|made| began.is_some_and(|began| clock::epoch_ms(made) > began))
    };
    let is_stale = entry.cwd.metadata().map_or(true, is_another);
    match is_stale
        .then(|| process.cwd())
        .flatten()
        .filter(|now| *now != entry.cwd && now.to_str().is_some() && now.is_dir())
    {
        Some(cwd) => Arc::new(Entry { renamed_from: Some(entry.cwd.clone()), cwd, ..(*entry).clone() }),
        None => entry,
    }
}

/// As [`read`], in whichever known account has it.
pub fn find(context: &Context, pid: u32) -> Option<Claude> {
    among(&account::known(context), pid)
}

/// As [`find`], also in an account that only the process's own environment names.
pub fn of_process(context: &Context, process: &Process) -> Option<Claude> {
    find(context, process.pid).or_else(|| {
        let env = process.environment();
        let named =
            settings::variable(&env, ACCOUNT).and_then(|directory| Some(process.cwd()?.join(directory)));
        read(&Account::at(context, named.as_deref()), process.pid)
    })
}

/// The claude in a pane that registers where nobody expected it, as when a wrapper chooses the account.
pub fn in_pane(context: &Context, tree: &Tree, pane: &Process) -> Option<Claude> {
    let below = tree.below(pane.pid, Process::is_tmux);
    let claudes = below.iter().chain([pane]).filter_map(|process| of_process(context, process));
    claudes.filter(|claude| !claude.entry.is_headless()).min_by_key(|claude| claude.process.start)
}

fn parse(file: &Path) -> Option<Entry> {
    let mut buffer = [0; 4096];
    match files::read_start(file, &mut buffer)? {
        full if full.len() == 4096 => serde_json::from_str(&files::read_text(file).ok()??).ok(),
        whole => serde_json::from_slice(whole).ok(),
    }
}

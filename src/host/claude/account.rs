//! Accounts. Each has a config directory, with its own registry, transcripts and trust store.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::api::Result;
use crate::api::config::Source;
use crate::host::context::Context;
use crate::host::files;
use crate::host::lock::Lock;
use crate::host::memo::Memo;
use crate::rules::environment::ACCOUNT;
use crate::rules::record::{self, Record};
use crate::rules::settings::Key;
use crate::rules::text::shell_path;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Account {
    /// The value of `CLAUDE_CONFIG_DIR`. None for the account that is used without it.
    pub config_dir: Option<PathBuf>,
    /// The config directory, named or not.
    pub home: PathBuf,
    pub sessions: PathBuf,
    pub projects: PathBuf,
    pub trust_file: PathBuf,
}

impl Account {
    /// Where Claude Code keeps things, when no setting of ccs's says otherwise.
    fn laid_out(context: &Context, config_dir: Option<PathBuf>) -> Self {
        let home = config_dir.clone().unwrap_or_else(|| context.home().join(".claude"));
        let trust_file = config_dir.as_deref().unwrap_or(context.home()).join(".claude.json");
        Self {
            sessions: home.join("sessions"),
            projects: home.join("projects"),
            trust_file,
            config_dir,
            home,
        }
    }

    pub fn of_caller(context: &Context) -> Arc<Self> {
        Arc::new(Self {
            sessions: context.path(Key::SessionsDir),
            projects: context.path(Key::ProjectsDir),
            trust_file: context.path(Key::TrustFile),
            ..Self::laid_out(context, context.variable(ACCOUNT).map(|directory| context.absolute(directory)))
        })
    }

    /// The account of a claude that has this `CLAUDE_CONFIG_DIR`.
    pub fn at(context: &Context, config_dir: Option<&Path>) -> Arc<Self> {
        let found = known(context).into_iter().find(|account| account.config_dir.as_deref() == config_dir);
        found.unwrap_or_else(|| Arc::new(Self::laid_out(context, config_dir.map(Path::to_owned))))
    }

    /// The account that a conversation last ran under. A line of the shell version's does not say.
    pub fn of_record(context: &Context, record: &Record) -> Option<Arc<Self>> {
        let recorded = Self::behind(context, record.fate.and(Some(record))?.projects.as_deref());
        let found = known(context).into_iter().find(|account| account.projects == recorded.projects);
        Some(found.unwrap_or_else(|| Arc::new(recorded)))
    }

    /// The account that a record's `projects` stands for.
    fn behind(context: &Context, projects: Option<&Path>) -> Self {
        let config_dir = projects.filter(|path| path.ends_with("projects")).and_then(Path::parent);
        let account = Self::laid_out(context, config_dir.map(Path::to_owned));
        Self { projects: projects.map_or(account.projects.clone(), Path::to_owned), ..account }
    }

    /// What a record keeps of it.
    pub fn for_record(&self, context: &Context) -> Option<PathBuf> {
        (self.projects != Self::laid_out(context, None).projects).then(|| self.projects.clone())
    }

    /// What the caller must put before a command for it to act on this account.
    pub fn prefix(&self, context: &Context) -> String {
        match &self.config_dir {
            own if *own == Self::of_caller(context).config_dir => String::new(),
            Some(directory) => format!("{ACCOUNT}={} ", shell_path(directory)),
            None => format!("env -u {ACCOUNT} "),
        }
    }
}

fn file(context: &Context) -> PathBuf {
    context.state_dir().join("accounts")
}

/// Those under which ccs has started a session. Without their file, the launch record tells.
fn noted(context: &Context) -> Vec<Arc<Account>> {
    static NOTED: Memo<Vec<Arc<Account>>> = Memo::new();
    let listed = |file: &Path| {
        let text = files::read_lines(file).ok()?;
        Some(text.lines().filter_map(|line| serde_json::from_str(line).ok()).map(Arc::new).collect())
    };
    static RECORDED: Memo<Vec<PathBuf>> = Memo::new();
    let recorded = |file: &Path| {
        let projects =
            record::parse(&files::read_lines(file).ok()?).into_iter().filter_map(|record| record.projects);
        Some(Vec::from_iter(projects.collect::<indexmap::IndexSet<_>>()))
    };
    NOTED.get(&file(context), listed).unwrap_or_else(|| {
        let all = RECORDED.get(&context.path(Key::LaunchedFile), recorded).unwrap_or_default();
        all.iter().map(|projects| Arc::new(Account::behind(context, Some(projects)))).collect()
    })
}

/// Every account that ccs knows, the caller's first.
pub fn known(context: &Context) -> Vec<Arc<Account>> {
    let is_placed = context.settings.source(Key::SessionsDir) != Source::Default;
    let usual = (context.variable(ACCOUNT).is_some() && !is_placed)
        .then(|| Arc::new(Account::laid_out(context, None)));
    let mut known = vec![Account::of_caller(context)];
    for account in noted(context).into_iter().chain(usual) {
        if !known
            .iter()
            .any(|other| (&other.sessions, &other.projects) == (&account.sessions, &account.projects))
        {
            known.push(account);
        }
    }
    known
}

/// Makes an account known to every later caller.
pub fn note(context: &Context, account: &Account) -> Result<()> {
    let file = file(context);
    if file.exists() && noted(context).iter().any(|noted| **noted == *account) {
        return Ok(());
    }
    let _lock = Lock::file(context, &file)?;
    let others = noted(context);
    let others = others.iter().map(|other| &**other).filter(|other| *other != account);
    let line = |account: &Account| format!("{}\n", serde_json::json!(account));
    files::replace(&file, &others.chain([account]).map(line).collect::<String>())
}

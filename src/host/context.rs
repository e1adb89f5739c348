//! Who is asking, with which settings: what every operation is given.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex, OnceLock};

use serde::Serialize;

use super::files;

use super::process::Process;

use crate::api::envelope::notification;
use crate::api::hello::Progress;
use crate::api::{Code, Needs, Result};
use crate::rules::settings::{self, Environment, Key, Settings};
use std::any::Any;

/// With this variable, `doctor --live` keeps the files of its own server apart from the user's.
pub const PRIVATE_STATE: &str = "CCS_LIVE_CHECK_STATE";

/// The process on the other end of a connection.
#[derive(Debug, Clone, Default)]
pub struct Caller {
    pub cwd: Option<PathBuf>,
    pub env: Environment,
    pub pid: Option<u32>,
    pub wants_progress: bool,
    /// It has said that a model makes its calls.
    pub agent: bool,
    /// As it has said, for a system that does not tell.
    pub umask: Option<u32>,
}

/// Variables that differ from one shell to the next and change no answer.
const INCIDENTAL: &[&str] = &["_", "OLDPWD", "PWD", "SHLVL", "TMUX_PANE"];

impl Caller {
    /// Whether the two have the same variables, but for those that change no answer.
    pub fn has_environment_of(&self, other: &Self) -> bool {
        let matters = |(name, _): &(&String, &String)| !INCIDENTAL.contains(&name.as_str());
        std::ptr::eq(self, other) || self.env.iter().filter(matters).eq(other.env.iter().filter(matters))
    }

    /// The caller and its ancestors within its own pane.
    pub fn lineage(&self) -> impl Iterator<Item = Process> + use<> {
        self.pid.and_then(Process::get).into_iter().flat_map(|caller| caller.lineage_in_pane())
    }

    pub fn umask(&self) -> Option<u32> {
        self.umask.or_else(|| Process::get(self.pid?)?.umask())
    }

    pub fn this_process() -> Self {
        let text = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
            Some((name.into_string().ok()?, value.into_string().ok()?))
        };
        let env = std::env::vars_os().filter_map(text).collect();
        let cwd = std::env::current_dir().ok().filter(|cwd| cwd.to_str().is_some());
        Self { cwd, env, pid: Some(std::process::id()), ..Self::default() }
    }
}

/// The way back to the caller during a request.
pub trait Link: Send + Sync {
    /// Queues a line, waiting while the caller is slow to read. False once the caller is gone.
    fn send(&self, line: String) -> bool;
    /// Queues a line if there is room for it.
    fn offer(&self, line: String);
    fn is_gone(&self) -> bool;
    fn subscribe(&self) -> u64;
    /// False after `unsubscribe`, and once the caller has stopped writing.
    fn is_subscribed(&self, subscription: u64) -> bool;
    fn unsubscribe(&self, subscription: u64) -> bool;
}

pub type AfterReply = Box<dyn FnOnce(&Context) + Send>;

/// What other modules keep for the length of a request.
#[derive(Clone, Copy)]
pub enum Slot {
    Ghq,
    LoginShell,
    Deadline,
    Ticket,
}

impl Slot {
    const COUNT: usize = 4;
}

/// One request's view of the world. Nothing in it outlives the request.
pub struct Context {
    pub caller: Arc<Caller>,
    pub settings: Settings,
    pub config_file: PathBuf,
    link: Option<Arc<dyn Link>>,
    warnings: Mutex<Vec<String>>,
    after_reply: Mutex<Option<AfterReply>>,
    tmux: OnceLock<Option<PathBuf>>,
    kept: [OnceLock<Box<dyn Any + Send + Sync>>; Slot::COUNT],
}

/// The directory of the running program, where its twin lies too. It holds after an upgrade, when
/// Linux reports the old file as deleted.
pub static PROGRAM_DIR: LazyLock<PathBuf> =
    LazyLock::new(|| std::env::current_exe().ok().and_then(|exe| real_parent(&exe)).unwrap_or_default());

fn real_parent(exe: &Path) -> Option<PathBuf> {
    // Linux has resolved the links already; macOS gives the path as it was typed.
    let exe = if cfg!(target_os = "linux") { exe.into() } else { files::canonical_or_same(exe) };
    exe.parent().map(Path::to_owned)
}

impl Context {
    pub fn new(caller: Arc<Caller>, link: Option<Arc<dyn Link>>) -> Self {
        let base = caller.cwd.as_deref().unwrap_or(settings::home(&caller.env));
        let config_file = base.join(settings::config_file(&caller.env));
        let (text, problem) = match files::read_lines(&config_file) {
            Ok(text) => (text, None),
            Err(error) => (String::new(), Some(format!("{error}; going on without its settings"))),
        };
        let (settings, mut warnings) = Settings::new(&caller.env, &config_file, &text);
        warnings.extend(problem);
        let (warnings, after_reply) = (Mutex::new(warnings), Mutex::default());
        Self {
            caller,
            settings,
            config_file,
            link,
            warnings,
            after_reply,
            tmux: OnceLock::new(),
            kept: Default::default(),
        }
    }

    /// The context of this very process, for what needs no server.
    pub fn local() -> Self {
        Self::new(Arc::new(Caller::this_process()), None)
    }

    pub fn check(&self, needs: Needs) -> Result<()> {
        let invalid = self.settings.invalid();
        if needs >= Needs::Settings && !invalid.is_empty() {
            let hint = format!("mend it there; the config file is {}", self.config_file.display());
            return Err(Code::InvalidSetting.error(invalid.join("; ")).hint(hint));
        }
        if needs >= Needs::Tmux {
            self.tmux_program()?;
        }
        Ok(())
    }

    /// A slot's value, which is made at its first use.
    pub fn kept<T: Any + Send + Sync>(&self, slot: Slot, make: impl FnOnce() -> T) -> &T {
        self.kept[slot as usize]
            .get_or_init(|| Box::new(make()))
            .downcast_ref()
            .expect("one type for each slot")
    }

    pub fn variable(&self, name: &str) -> Option<&str> {
        settings::variable(&self.caller.env, name)
    }

    pub fn home(&self) -> &Path {
        settings::home(&self.caller.env)
    }

    /// Where locks and launch scripts lie. It depends on `HOME` alone, so that every caller and
    /// every server of one user takes the same locks.
    pub fn state_dir(&self) -> PathBuf {
        self.variable(PRIVATE_STATE).map_or_else(|| self.home().join(".local/state/ccs"), PathBuf::from)
    }

    /// A path as the caller means it. Without a `hello`, relative paths start at the home directory.
    pub fn absolute(&self, path: impl AsRef<Path>) -> PathBuf {
        self.caller.cwd.as_deref().unwrap_or(self.home()).join(path)
    }

    /// A setting that names a file or directory.
    pub fn path(&self, key: Key) -> PathBuf {
        self.absolute(self.settings.text(key))
    }

    /// As [`Self::path`], canonical even if it does not exist yet.
    pub fn place(&self, key: Key) -> PathBuf {
        files::canonical_or_same(&self.path(key))
    }

    /// Finds a program as the caller's shell would. Symlinks are not resolved.
    pub fn which(&self, name: &str) -> Option<PathBuf> {
        let runnable = |path: &PathBuf| {
            path.metadata().is_ok_and(|m| m.is_file() && m.permissions().mode() & 0o111 != 0)
        };
        if name.contains('/') {
            return Some(self.absolute(name)).filter(runnable);
        }
        let search = self.variable("PATH").unwrap_or("/usr/local/bin:/usr/bin:/bin");
        search.split(':').map(|directory| self.absolute(directory).join(name)).find(runnable)
    }

    /// The program that a `CCS_*_BIN` setting names.
    pub fn program(&self, key: Key) -> Result<PathBuf> {
        self.which(self.settings.text(key)).ok_or_else(|| self.missing(key))
    }

    pub fn tmux_program(&self) -> Result<&Path> {
        let found = self.tmux.get_or_init(|| self.which(self.settings.text(Key::TmuxBin)));
        found.as_deref().ok_or_else(|| self.missing(Key::TmuxBin).recode(Code::TmuxMissing))
    }

    fn missing(&self, key: Key) -> crate::api::Error {
        let hint = format!("install it, or set {} to its path", key.name());
        Code::ProgramMissing.error(format!("cannot find the program {}", self.settings.text(key))).hint(hint)
    }

    /// Tells the user something besides the result.
    pub fn warn(&self, warning: impl ToString) {
        let (mut warnings, warning) = (self.warnings.lock().unwrap(), warning.to_string());
        if !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }

    /// The value, or a warning in place of the failure.
    pub fn or_warn<T>(&self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.warn(error)).ok()
    }

    pub fn take_warnings(&self) -> Vec<String> {
        std::mem::take(&mut self.warnings.lock().unwrap())
    }

    /// Says what is going on. The CLI shows it once the call has taken a second.
    pub fn progress(&self, message: impl ToString) {
        // It never waits for the caller, since locks may be held.
        if let Some(link) = self.link().filter(|_| self.caller.wants_progress) {
            link.offer(notification("progress", &Progress { message: message.to_string() }));
        }
    }

    /// Sends a JSON-RPC notification, waiting for a slow reader. False once the caller is gone.
    pub fn notify(&self, method: &str, params: &impl Serialize) -> bool {
        self.link().is_some_and(|link| link.send(notification(method, params)))
    }

    pub fn link(&self) -> Option<&dyn Link> {
        self.link.as_deref()
    }

    /// Nobody is left to read the answer. Waiting may stop; a change that has begun may not.
    pub fn is_abandoned(&self) -> bool {
        self.link().is_some_and(Link::is_gone)
    }

    /// Runs `work` once the reply is on its way. The server stays until it is done.
    pub fn after_reply(&self, work: impl FnOnce(&Context) + Send + 'static) {
        *self.after_reply.lock().unwrap() = Some(Box::new(work));
    }

    pub fn take_after_reply(&self) -> Option<AfterReply> {
        self.after_reply.lock().unwrap().take()
    }
}

//! The private tmux server, ccsd and directory in which the live check runs, and their removal.

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::Context as _;
use rustix::process::Signal;
use serde::de::DeserializeOwned;

use crate::api::{Code, Result, SessionId};
use crate::host::claude::account::Account;
use crate::host::claude::{traces, trust};
use crate::host::context::{Caller, Context, PRIVATE_STATE, PROGRAM_DIR};
use crate::host::process::{Process, Tree};
use crate::host::run::{self, Run, Running};
use crate::host::{clock, files, interruption, socket};
use crate::rules::settings::Key;
use crate::session::family;

/// How long what is left at the end may take to go by itself.
const GRACE: Duration = Duration::from_secs(2);

/// The first pane, which clears the stage away if the doctor is killed.
const WATCHDOG: &str = r#"while kill -0 "$1"; do sleep 1; done
trap '' HUP; kill "$2"; "$3" kill-server; sleep 2; rm -rf "$4""#;

pub struct Stage {
    /// The user's own, but for where tmux, the server and ccs's files are.
    pub context: Context,
    pub place: PathBuf,
    tmux: Option<Process>,
    ccsd: Option<Running>,
    /// What ran here, and so may be ended by force even after it has lost its parent.
    processes: Mutex<Vec<Process>>,
    conversations: Mutex<Vec<SessionId>>,
    directory: tempfile::TempDir,
}

impl Stage {
    pub fn set(user: &Context) -> Result<Self> {
        // A socket's path may have about a hundred bytes.
        let parent = user
            .variable("TMPDIR")
            .filter(|path| path.len() < 60 && path.starts_with('/') && !path.contains(','));
        let parent = files::canonical_or_same(parent.unwrap_or("/tmp").as_ref());
        let directory = tempfile::Builder::new()
            .prefix("ccs-live-")
            .permissions(Permissions::from_mode(0o700))
            .tempdir_in(&parent);
        let directory = directory.with_context(|| format!("cannot write in {}", parent.display()))?;
        let (context, place) = (private(user, directory.path()), directory.path().join("doctor"));
        let (processes, conversations) = Default::default();
        let mut stage = Self { context, place, tmux: None, ccsd: None, processes, conversations, directory };
        files::make_private_dir(&stage.place)?;
        stage.start_servers()?;
        trust::grant(&stage.context, &Account::of_caller(&stage.context), &stage.place)?;
        Ok(stage)
    }

    fn start_servers(&mut self) -> Result<()> {
        let (context, tmux) = (&self.context, self.context.tmux_program()?);
        let run = |name: &str| Run::new(context, tmux, format!("tmux {name}"));
        // Everything in this tmux server is ended afterwards, so it must be beyond doubt a new one.
        let absent = run("list-sessions").args(["list-sessions"]).output()?;
        if absent.status.success() || !absent.stderr.contains(&*self.directory.path().to_string_lossy()) {
            return Err(
                Code::Tmux.error(format!("{} does not use the socket that it is given", tmux.display()))
            );
        }
        let ccsd = self.ccsd.insert(Run::new(context, &PROGRAM_DIR.join("ccsd"), "ccsd").start()?);

        // The user's tmux.conf stays out: a plugin there may restore their sessions, or save these over them.
        let create = ["-u", "-f", "/dev/null", "new-session", "-d", "-P", "-F", "#{pid}", "-s", "watchdog"];
        let watchdog =
            ["/bin/sh", "-c", WATCHDOG, "sh", &std::process::id().to_string(), &ccsd.pid().to_string()];
        let create = run("new-session").args(create).args(watchdog).args([tmux, self.directory.path()]);
        self.tmux = create.text()?.trim().parse().ok().and_then(Process::get);
        clock::until(GRACE * 5, || socket::path(&context.caller).exists());
        Ok(())
    }

    /// Runs a verb as the user would.
    pub fn ccs<T: DeserializeOwned>(&self, words: &[&str]) -> Result<T> {
        let run = Run::new(&self.context, &PROGRAM_DIR.join("ccs"), format!("ccs {}", words[0]));
        let limit = run::slow_limit(&self.context) + self.context.settings.seconds(Key::NewTimeout);
        let output = std::thread::scope(|scope| {
            let call = scope.spawn(|| run.args(words).args(["--json"]).limit(limit).output());
            while !call.is_finished() {
                if interruption::has_come() {
                    self.end_processes();
                }
                std::thread::sleep(Duration::from_millis(5));
            }
            call.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })?;
        let answer: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
        if output.status.success() {
            return Ok(serde_json::from_value(answer).context("cannot understand ccs")?);
        }
        // The next step, after the semicolon, is about a session that will be gone.
        let Some(message) = answer["error"]["message"].as_str() else { return Err(output.error()) };
        let cause = Code::Fail.error(message.split("; ").next().unwrap_or(message));
        Err(cause.screen(answer["error"]["screen"].as_str().unwrap_or_default()))
    }

    pub fn note_conversation(&self, id: &SessionId) {
        self.conversations.lock().unwrap().push(id.clone());
    }

    /// Notes a process of the stage's, and returns what runs below it.
    /// Claude Code's daemon serves everyone, and is left out.
    pub fn note_descendants(&self, process: &Process) -> Vec<Process> {
        let is_shared = |other: &Process| other.is_tmux_server() || family::is_claude_daemon(other, process);
        let found = Tree::read().below(process.pid, is_shared);
        self.processes.lock().unwrap().extend(found.iter().chain([process]).cloned());
        found
    }

    /// Nothing here holds any work, so what ignores SIGTERM gets SIGKILL.
    fn end_processes(&self) {
        self.tmux.iter().filter(|tmux| tmux.is_running()).for_each(|tmux| drop(self.note_descendants(tmux)));
        let all = self.processes.lock().unwrap().clone();
        for signal in [Signal::TERM, Signal::KILL] {
            all.iter().for_each(|process| process.signal(signal));
            clock::until(GRACE, || !all.iter().any(Process::is_running));
        }
    }

    /// Fails if something of the check stays among Claude Code's files. Dropping the stage does this too.
    pub fn clear(&self) -> Result<()> {
        self.end_processes();
        let (processes, conversations) = (self.processes.lock().unwrap(), self.conversations.lock().unwrap());
        traces::remove(
            &self.context,
            &Account::of_caller(&self.context),
            &self.place,
            &conversations,
            &processes,
        )
    }
}

impl Drop for Stage {
    fn drop(&mut self) {
        let _ = self.clear();
        self.ccsd.take();
    }
}

fn private(user: &Context, directory: &Path) -> Context {
    let mut env = user.caller.env.clone();
    env.remove("TMUX_PANE");
    let within = |name: &str| directory.join(name).to_string_lossy().into_owned();
    let own = [
        // Given only a TMUX_TMPDIR, tmux would turn to the user's server once that directory is gone.
        ("TMUX", within("tmux.sock,0,0")),
        ("TMUX_TMPDIR", directory.to_string_lossy().into_owned()),
        ("CLAUDE_CODE_TMPDIR", directory.to_string_lossy().into_owned()),
        ("CCS_SOCKET", within("ccsd.sock")),
        (PRIVATE_STATE, within("state")),
        (Key::LaunchedFile.name(), within("launched")),
        (Key::DismissedFile.name(), within("dismissed")),
        (Key::RemoteControl.name(), "off".into()),
        (Key::ServerIdleMs.name(), "60000".into()),
    ];
    env.extend(own.map(|(name, value)| (name.to_owned(), value)));
    Context::new(Arc::new(Caller { env, ..(*user.caller).clone() }), None)
}

//! The one way in which ccs runs another program: with the caller's environment and a time limit.

mod running;
mod terminal;

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::OwnedFd;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::Mutex;
use std::time::Duration;

use anyhow::Context as _;

use self::running::Limit;
pub use self::running::Running;
use super::context::Context;
use super::throttle::Turn;
use super::{deadline, files, system};
use crate::api::{Code, Error, Result};
use crate::rules::environment;
use crate::rules::settings::Key;

fn limit(context: &Context) -> Duration {
    context.settings.seconds(Key::CommandTimeout).max(Duration::from_secs(1))
}

/// The limit for work that grows with a repository, such as a checkout.
pub fn slow_limit(context: &Context) -> Duration {
    limit(context) * 8
}

pub struct Run {
    command: Command,
    name: String,
    input: Vec<u8>,
    limit: Duration,
    /// What is left of the limit on the whole request.
    allowance: Duration,
    is_without_terminal: bool,
    server: Option<String>,
}

pub struct Output {
    pub status: ExitStatus,
    pub stdout: Vec<u8>,
    pub stderr: String,
    name: String,
}

impl Output {
    pub fn text(self) -> String {
        files::lossy(self.stdout)
    }

    pub fn error(&self) -> Error {
        let cause = Some(self.stderr.trim()).filter(|cause| !cause.is_empty());
        Code::CommandFailed.error(format!(
            "{} failed: {}",
            self.name,
            cause.map_or(self.status.to_string(), str::to_owned)
        ))
    }

    pub fn succeeded(self) -> Result<Self> {
        if self.status.success() { Ok(self) } else { Err(self.error()) }
    }
}

impl Run {
    /// `name` is what errors and the log call it, such as "git status". Arguments are never logged.
    pub fn new(context: &Context, program: &Path, name: impl Into<String>) -> Self {
        let mut command = Command::new(program);
        command.env_clear().envs(environment::passed_on(&context.caller.env));
        Self {
            command,
            name: name.into(),
            input: Vec::new(),
            limit: limit(context),
            allowance: deadline::allowance(context),
            is_without_terminal: false,
            server: None,
        }
    }

    pub fn args<S: AsRef<OsStr>>(mut self, arguments: impl IntoIterator<Item = S>) -> Self {
        self.command.args(arguments);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    /// Takes the place of the caller's environment.
    pub fn environment(mut self, env: &crate::rules::settings::Environment) -> Self {
        self.command.env_clear().envs(env);
        self
    }

    pub fn directory(mut self, directory: &Path) -> Self {
        self.command.current_dir(directory).env("PWD", directory);
        self
    }

    pub fn input(mut self, input: impl Into<Vec<u8>>) -> Self {
        self.input = input.into();
        self
    }

    pub fn limit(mut self, limit: Duration) -> Self {
        self.limit = limit;
        self
    }

    /// For an interactive shell, which would otherwise take over the terminal that this process has.
    pub fn without_terminal(mut self) -> Self {
        self.is_without_terminal = true;
        self
    }

    /// Makes it wait its [`Turn`] among the clients of this server.
    pub fn client_of(mut self, server: String) -> Self {
        self.server = Some(server);
        self
    }

    /// Starts the program, so that other work can go on while it runs.
    pub fn start(self) -> Result<Running> {
        self.spawn(Stdio::null())
    }

    /// Starts a program that reads its stdin to the end over and over, each time for one [`Running::ask`].
    pub fn start_waiting(self) -> Result<Running> {
        let (keyboard, stdin) = terminal::open().context("cannot open a terminal")?;
        Ok(self.spawn(stdin.into())?.with_keyboard(keyboard))
    }

    fn spawn(mut self, mut stdin: Stdio) -> Result<Running> {
        if self.is_without_terminal {
            // SAFETY: `setsid` may be called in the child of a fork.
            unsafe { self.command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?)) };
        } else {
            self.command.process_group(0);
        }
        let turn = self.server.map(|server| Turn::take(server, self.limit));
        // macOS cannot make a pipe and mark it close-on-exec in one step. A program that another thread
        // started in between would keep it open.
        static STARTING: Mutex<()> = Mutex::new(());
        let _alone = system::is_mac().then(|| STARTING.lock());
        let start = || {
            let mut rest = None;
            if !self.input.is_empty() {
                (stdin, rest) = filled_pipe(&mut self.input)?;
            }
            let child = self.command.stdin(stdin).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
            let limit = Limit::from_now(self.limit, self.allowance);
            Running::new(child, self.name.clone(), rest.map(|pipe| (pipe, self.input)), turn, limit)
        };
        Ok(start().with_context(|| format!("cannot run {}", self.name))?)
    }

    /// What it printed, whatever its exit status.
    pub fn output(self) -> Result<Output> {
        self.start()?.finish()
    }

    /// What it printed, if it succeeded.
    pub fn text(self) -> Result<String> {
        Ok(self.output()?.succeeded()?.text())
    }
}

/// A pipe that holds as much of the input as it can, and its other end if some is left. A program thus gets its
/// input even if this process is killed as soon as it has started it.
fn filled_pipe(input: &mut Vec<u8>) -> io::Result<(Stdio, Option<File>)> {
    let (reader, mut writer) = io::pipe()?;
    rustix::io::ioctl_fionbio(&writer, true)?;
    input.drain(..writer.write(input)?);
    Ok((reader.into(), (!input.is_empty()).then(|| OwnedFd::from(writer).into())))
}

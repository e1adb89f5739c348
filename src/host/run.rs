//! The one way in which ccs runs another program: with the caller's environment and a time limit.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, ChildStdin, Command, ExitStatus, Stdio};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use anyhow::Context as _;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, kill_process_group};

use super::context::Context;
use super::throttle::Turn;
use super::{clock, deadline, files, system};
use crate::api::{Code, Error, Result};
use crate::rules::environment;
use crate::rules::settings::Key;

const EXIT_LIMIT: Duration = Duration::from_secs(2);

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

    /// Starts a program whose input is still to come, through [`Running::ask`].
    pub fn start_waiting(self) -> Result<Running> {
        self.spawn(Stdio::piped())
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
            let mut child =
                self.command.stdin(stdin).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
            child.stdin = child.stdin.take().or(rest);
            io::Result::Ok(child)
        };
        let child = start().with_context(|| format!("cannot run {}", self.name))?;
        Ok(Running {
            child,
            name: self.name,
            input: self.input,
            last_words: None,
            turn,
            began: Instant::now(),
            limit: self.limit.min(self.allowance),
            is_callers_limit: self.allowance < self.limit,
        })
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
fn filled_pipe(input: &mut Vec<u8>) -> io::Result<(Stdio, Option<ChildStdin>)> {
    let (reader, mut writer) = io::pipe()?;
    rustix::io::ioctl_fionbio(&writer, true)?;
    input.drain(..writer.write(input)?);
    Ok((reader.into(), (!input.is_empty()).then(|| OwnedFd::from(writer).into())))
}

pub struct Running {
    child: Child,
    name: String,
    input: Vec<u8>,
    last_words: Option<&'static [u8]>,
    turn: Option<Turn>,
    began: Instant,
    limit: Duration,
    is_callers_limit: bool,
}

impl Running {
    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    pub fn finish(mut self) -> Result<Output> {
        self.wait()
    }

    /// Gives the program its input, and takes it to have succeeded once it has printed `last_words`.
    /// Its time limit begins anew, as this request's.
    pub fn ask(&mut self, context: &Context, input: &str, last_words: &'static str) -> Result<Output> {
        (self.input, self.last_words) = (input.into(), Some(last_words.as_bytes()));
        let (limit, allowance) = (limit(context), deadline::allowance(context));
        (self.began, self.limit, self.is_callers_limit) =
            (Instant::now(), limit.min(allowance), allowance < limit);
        self.wait()
    }

    pub fn close_input(&mut self) {
        self.child.stdin = None;
    }

    pub fn has_exited(&mut self) -> bool {
        !matches!(self.child.try_wait(), Ok(None))
    }

    fn wait(&mut self) -> Result<Output> {
        let _turn = self.turn.take();
        let exchanged = self.exchange().with_context(|| format!("cannot talk to {}", self.name))?;
        let Some((status, [stdout, stderr])) = exchanged else {
            tracing::warn!(program = self.name, "timed out");
            if self.is_callers_limit {
                return Err(deadline::passed(&format!("{} has not finished", self.name)));
            }
            let message = format!("{} did not finish within {} s", self.name, self.limit.as_secs());
            return Err(Code::CommandFailed
                .error(message)
                .hint("see why it hangs, or raise CCS_COMMAND_TIMEOUT"));
        };
        let stderr = String::from_utf8_lossy(&stderr).into_owned();
        Ok(Output { status, stdout, stderr, name: std::mem::take(&mut self.name) })
    }

    /// Feeds and drains the pipes until the program exits. None if its time ran out.
    fn exchange(&mut self) -> io::Result<Option<(ExitStatus, [Vec<u8>; 2])>> {
        let pipe = |fd: Option<OwnedFd>| fd.map(File::from);
        let child = &mut self.child;
        let mut stdin = pipe(child.stdin.take().map(Into::into));
        let mut pipes =
            [pipe(child.stdout.take().map(Into::into)), pipe(child.stderr.take().map(Into::into))];
        for file in pipes.iter().flatten().chain(&stdin) {
            rustix::io::ioctl_fionbio(file, true)?;
        }
        let (mut unsent, mut printed) = (self.input.as_slice(), [Vec::with_capacity(1 << 16), Vec::new()]);
        while pipes.iter().any(Option::is_some) {
            let readers = pipes.iter().flatten().map(|file| PollFd::new(file, PollFlags::IN));
            let mut waiting: Vec<_> =
                readers.chain(stdin.iter().map(|file| PollFd::new(file, PollFlags::OUT))).collect();
            let quiet = poll(&mut waiting, Some(&Timespec { tv_sec: 0, tv_nsec: 50_000_000 })) == Ok(0);
            // A daemon that the program left behind may hold the pipes open for good.
            let exited = quiet && child.try_wait()?.is_some();
            if let Some(file) = &mut stdin {
                match file.write(unsent) {
                    Ok(written) if written < unsent.len() => unsent = &unsent[written..],
                    Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                    _ => stdin = None,
                }
            }
            for (pipe, printed) in pipes.iter_mut().zip(&mut printed) {
                // The cap keeps a program that prints without end from outrunning the time limit.
                match pipe.as_ref().map(|file| file.take(1 << 20).read_to_end(printed)) {
                    Some(Err(error)) if error.kind() == ErrorKind::WouldBlock && !exited => {}
                    Some(Ok(read)) if read == 1 << 20 => {}
                    _ => *pipe = None,
                }
            }
            if self.last_words.is_some_and(|words| printed[0].ends_with(words)) {
                return Ok(Some((ExitStatus::default(), printed)));
            }
            if self.began.elapsed() > self.limit && child.try_wait()?.is_none() {
                return Ok(None);
            }
        }
        drop(stdin);
        let status =
            clock::poll(self.limit.saturating_sub(self.began.elapsed()), || child.try_wait().transpose());
        Ok(status.transpose()?.map(|status| (status, printed)))
    }
}

impl Drop for Running {
    /// Ends a program that is still running. SIGTERM comes first, so that git removes its lock files.
    fn drop(&mut self) {
        for signal in [Signal::TERM, Signal::KILL] {
            if !self.has_exited() {
                let _ = kill_process_group(Pid::from_child(&self.child), signal);
                clock::until(EXIT_LIMIT, || self.has_exited());
            }
        }
    }
}

//! A program that has been started: feeding it, reading what it prints, and ending it.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::OwnedFd;
use std::process::{Child, ExitStatus};
use std::time::{Duration, Instant};

use anyhow::Context as _;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, kill_process_group};

use super::Output;
use super::terminal::Keyboard;
use crate::api::{Code, Result};
use crate::host::context::Context;
use crate::host::throttle::Turn;
use crate::host::{clock, deadline};

const EXIT_LIMIT: Duration = Duration::from_secs(2);

pub(super) struct Limit {
    began: Instant,
    span: Duration,
    is_callers: bool,
}

impl Limit {
    /// `allowance` is what is left of the limit on the whole request.
    pub fn from_now(own: Duration, allowance: Duration) -> Self {
        Self { began: Instant::now(), span: own.min(allowance), is_callers: allowance < own }
    }
}

pub struct Running {
    child: Child,
    name: String,
    /// Its stdin, and what that pipe had no room for.
    unsent: Option<(File, Vec<u8>)>,
    keyboard: Option<Keyboard>,
    /// Its stdout and stderr, until each has ended.
    pipes: [Option<File>; 2],
    turn: Option<Turn>,
    limit: Limit,
}

impl Running {
    pub(super) fn new(
        mut child: Child,
        name: String,
        unsent: Option<(File, Vec<u8>)>,
        turn: Option<Turn>,
        limit: Limit,
    ) -> io::Result<Self> {
        let pipe = |fd: Option<OwnedFd>| fd.map(File::from);
        let pipes = [pipe(child.stdout.take().map(Into::into)), pipe(child.stderr.take().map(Into::into))];
        let running = Self { child, name, unsent, keyboard: None, pipes, turn, limit };
        for pipe in running.pipes.iter().flatten() {
            rustix::io::ioctl_fionbio(pipe, true)?;
        }
        Ok(running)
    }

    pub(super) fn with_keyboard(mut self, keyboard: Keyboard) -> Self {
        self.keyboard = Some(keyboard);
        self
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    pub fn finish(mut self) -> Result<Output> {
        self.wait(None)
    }

    /// Takes the program to have succeeded once it has printed `last_words`, without waiting for its exit.
    pub fn finish_at(&mut self, last_words: &str) -> Result<Output> {
        self.wait(Some(last_words))
    }

    /// Gives a waiting program one more input, and reads up to `last_words` for as long as `patience`.
    pub fn ask(
        &mut self,
        context: &Context,
        lines: &str,
        last_words: &str,
        patience: Duration,
    ) -> Result<Output> {
        let entered = self.keyboard.as_mut().map(|keyboard| keyboard.enter(lines)).transpose();
        entered.with_context(|| format!("cannot talk to {}", self.name))?;
        self.limit = Limit::from_now(patience, deadline::allowance(context));
        self.wait(Some(last_words))
    }

    /// Tells a waiting program that no more input will come.
    pub fn hang_up(&mut self) {
        self.keyboard = None;
    }

    pub fn has_exited(&mut self) -> bool {
        !matches!(self.child.try_wait(), Ok(None))
    }

    fn wait(&mut self, last_words: Option<&str>) -> Result<Output> {
        let _turn = self.turn.take();
        let exchanged = self.exchange(last_words).with_context(|| format!("cannot talk to {}", self.name))?;
        let Some((status, [stdout, stderr])) = exchanged else {
            tracing::warn!(program = self.name, "timed out");
            if self.limit.is_callers {
                return Err(deadline::passed(&format!("{} has not finished", self.name)));
            }
            let message = format!("{} did not finish within {} s", self.name, self.limit.span.as_secs());
            return Err(Code::CommandFailed
                .error(message)
                .hint("see why it hangs, or raise CCS_COMMAND_TIMEOUT"));
        };
        let stderr = String::from_utf8_lossy(&stderr).into_owned();
        Ok(Output { status, stdout, stderr, name: self.name.clone() })
    }

    /// Feeds and drains the pipes until the program exits. None if its time ran out.
    fn exchange(&mut self, last_words: Option<&str>) -> io::Result<Option<(ExitStatus, [Vec<u8>; 2])>> {
        let Self { child, pipes, limit, .. } = self;
        let (mut stdin, input) = self.unsent.take().unzip();
        let mut unsent = input.as_deref().unwrap_or_default();
        let mut printed = [Vec::with_capacity(1 << 16), Vec::new()];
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
            if last_words.is_some_and(|words| printed[0].ends_with(words.as_bytes())) {
                return Ok(Some((ExitStatus::default(), printed)));
            }
            if limit.began.elapsed() > limit.span && child.try_wait()?.is_none() {
                return Ok(None);
            }
        }
        drop(stdin);
        let left = limit.span.saturating_sub(limit.began.elapsed());
        let status = clock::poll(left, || child.try_wait().transpose());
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

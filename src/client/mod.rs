//! A connection to a server, for the CLI, `top` and the MCP server. It prints nothing, and never sends a request twice.

mod command;
mod local;
mod older;
mod ssh;

use std::io::{BufRead, BufReader, ErrorKind, Write};
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};

use memchr::memmem;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use self::command::Carrier;
pub use self::ssh::Remote;
use self::ssh::unprefixed;
use crate::api::envelope::{self, Incoming};
use crate::api::hello::{HelloParams, Progress};
use crate::api::{Code, Done, Error, Method, Result, VERSION};
use crate::host::context::Caller;
use crate::rules::hosts::Host;

const DISCOVER: &str = "rpc.discover";

/// How often a caller that asked for progress is told that the call is still running.
const TICK: Duration = Duration::from_millis(250);

/// What happens during a call, besides its result.
pub enum Event {
    /// Time has passed.
    Tick,
    Progress(String),
    /// Each is told once on a connection.
    Warning(String),
}

pub struct Connection {
    reader: BufReader<UnixStream>,
    /// The other machine, and the ssh that leads there.
    remote: Option<(Host, Carrier)>,
    /// What goes out with the next request, to save a round trip.
    unsent: Vec<u8>,
    line: Vec<u8>,
    last_id: u64,
    ticks: bool,
    limit: Option<Duration>,
    warned: Vec<String>,
    /// What happened before anyone listened.
    untold: Vec<Event>,
}

#[derive(Deserialize)]
struct Warnings {
    #[serde(default)]
    warnings: Vec<String>,
}

pub fn gone() -> Error {
    Code::Server
        .error("the server went away before it answered")
        .hint("the call may have taken effect; look with `ccs ls` before you repeat it")
}

fn misunderstood(cause: impl std::fmt::Display) -> Error {
    Code::Server
        .error(format!("cannot understand the server: {cause}"))
        .hint("`ccs doctor` compares the versions")
}

fn decode<'a, T: Deserialize<'a>>(json: &'a [u8]) -> Result<T> {
    serde_json::from_slice(json).map_err(misunderstood)
}

impl Connection {
    /// Connects to this machine's server, which then acts as this caller would.
    pub fn local(caller: Caller) -> Result<Self> {
        let mut connection = Self::over(local::connect(&caller)?, None);
        connection.ticks = caller.wants_progress;
        let hello = HelloParams {
            // Given none, the server would take `.` for the home directory. Nothing lies below this one.
            cwd: caller.cwd.or(Some("/dev/null".into())),
            env: Some(caller.env),
            version: Some(VERSION.into()),
            progress: caller.wants_progress,
            agent: caller.agent,
            umask: crate::host::process::own_umask(),
            keep: false,
        };
        connection.queue(HelloParams::NAME, &hello);
        // An earlier release refuses these two, and would then run a call that came along without the environment.
        if hello.agent || hello.umask.is_some() {
            let mut warnings = Vec::new();
            match connection.exchange(&mut |event| warnings.push(event)) {
                Err(error) if connection.was_unread(&error) => {
                    connection.queue(HelloParams::NAME, &HelloParams { agent: false, umask: None, ..hello })
                }
                greeted => connection.untold = greeted.map(|()| warnings)?,
            }
        }
        Ok(connection)
    }

    fn over(stream: UnixStream, remote: Option<(Host, Carrier)>) -> Self {
        Self {
            reader: BufReader::with_capacity(1 << 15, stream),
            remote,
            unsent: Vec::new(),
            // Room that is not used costs nothing, and growing would copy.
            line: Vec::with_capacity(1 << 20),
            last_id: 0,
            ticks: false,
            limit: None,
            warned: Vec::new(),
            untold: Vec::new(),
        }
    }

    /// How long the server may stay silent when it owes a line.
    pub fn set_limit(&mut self, limit: Option<Duration>) {
        self.limit = limit;
        let _ = self.reader.get_ref().set_read_timeout(None);
    }

    /// The socket, for reading and writing lines as they are, or for another thread to shut.
    pub fn stream(&self) -> Result<UnixStream> {
        Ok(self.reader.get_ref().try_clone().map_err(anyhow::Error::from)?)
    }

    /// Returns once the server has taken the `hello`.
    pub fn greet(&mut self, listen: &mut dyn FnMut(Event)) -> Result<()> {
        self.untold.drain(..).for_each(&mut *listen);
        if self.unsent.is_empty() { Ok(()) } else { self.exchange(listen) }
    }

    fn queue(&mut self, method: &str, params: &impl Serialize) {
        self.last_id += 1;
        self.unsent.extend(envelope::call(self.last_id, method, params));
    }

    /// Calls a method by its name, and reads the result as any type.
    pub fn call<'a, T: Deserialize<'a>>(
        &'a mut self,
        method: &str,
        params: &impl Serialize,
        listen: &mut dyn FnMut(Event),
    ) -> Result<T> {
        match &self.remote {
            Some((host, _)) => self.queue(method, &unprefixed(host, fields(params))),
            None => self.queue(method, params),
        }
        let outcome = match self.exchange(listen) {
            Err(error) if self.was_unread(&error) => self.adapt(method, fields(params), error, listen),
            outcome => outcome,
        };
        outcome.map_err(|error| self.named(error))?;
        self.result().map_err(|error| self.named(error))
    }

    /// Whether the server refused the last call for its method or its parameters, before it began.
    fn was_unread(&self, error: &Error) -> bool {
        error.code() == Code::Usage
            && error.data.hint.as_ref().is_some_and(|hint| hint.contains(DISCOVER))
            && decode::<Incoming<Warnings>>(&self.line).is_ok_and(|answer| answer.id == Some(self.last_id))
    }

    /// Makes a call again in the form that an older server takes.
    fn adapt(
        &mut self,
        method: &str,
        mut params: Map<String, Value>,
        refusal: Error,
        listen: &mut dyn FnMut(Event),
    ) -> Result<()> {
        if let Some((host, _)) = &self.remote {
            params = unprefixed(host, params);
        }
        self.queue(DISCOVER, &Done {});
        self.exchange(listen)?;
        let params = older::adapted(&self.result()?, method, params)?.ok_or(refusal)?;
        self.queue(method, &params);
        self.exchange(listen)
    }

    /// Waits for the next notification, and returns its parameters.
    pub fn notification<T: DeserializeOwned>(&mut self) -> Result<T> {
        loop {
            self.read_line(&mut drop).map_err(|error| self.named(error))?;
            let incoming: Incoming<Warnings> = decode(&self.line)?;
            if let Some(params) = incoming.params.filter(|_| incoming.method.as_deref() != Some("progress")) {
                return decode(params.get().as_bytes());
            }
        }
    }

    /// Sends what is queued, and reads up to the last call's result.
    fn exchange(&mut self, listen: &mut dyn FnMut(Event)) -> Result<()> {
        self.untold.drain(..).for_each(&mut *listen);
        let unsent = std::mem::take(&mut self.unsent);
        self.reader.get_mut().write_all(&unsent).map_err(|_| self.loss())?;
        loop {
            self.read_line(listen)?;
            // Looking for the word is much quicker than reading a long result one more time.
            if envelope::is_result(&self.line, self.last_id)
                && memmem::find(&self.line, b"\"warnings\"").is_none()
            {
                return Ok(());
            }
            let incoming: Incoming<Warnings> = decode(&self.line)?;
            if let (Some("progress"), Some(params)) = (incoming.method.as_deref(), incoming.params) {
                listen(Event::Progress(decode::<Progress>(params.get().as_bytes())?.message));
            }
            let mut error = incoming.error;
            let of_error = error.as_mut().map(|error| std::mem::take(&mut error.data.warnings));
            for warning in of_error.or(incoming.result.map(|result| result.warnings)).unwrap_or_default() {
                if !self.warned.contains(&warning) {
                    let named =
                        self.remote.as_ref().map(|(host, _)| format!("{host}: {}", host.advice(&warning)));
                    listen(Event::Warning(named.unwrap_or(warning.clone())));
                    self.warned.push(warning);
                }
            }
            match error {
                Some(error) => return Err(error),
                None if incoming.id == Some(self.last_id) => return Ok(()),
                None => {}
            }
        }
    }

    fn result<'a, T: Deserialize<'a>>(&'a self) -> Result<T> {
        decode::<Incoming<T>>(&self.line)?.result.ok_or_else(|| misunderstood("the answer has no result"))
    }

    fn read_line(&mut self, listen: &mut dyn FnMut(Event)) -> Result<()> {
        self.line.clear();
        if self.ticks || self.limit.is_some() {
            let _ = self.reader.get_ref().set_read_timeout(Some(TICK));
        }
        let deadline = self.limit.map(|limit| (limit, Instant::now() + limit));
        loop {
            match self.reader.read_until(b'\n', &mut self.line) {
                Ok(_) if self.line.ends_with(b"\n") => return Ok(()),
                Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut) => {}
                _ => return Err(self.loss()),
            }
            if let Some((limit, _)) = deadline.filter(|(_, deadline)| Instant::now() >= *deadline) {
                return Err(Code::Unreachable.error(format!("no answer within {} s", limit.as_secs())));
            }
            listen(Event::Tick);
        }
    }

    /// Why the command that carried the connection has ended.
    fn last_words(&mut self) -> Option<String> {
        self.remote.as_mut()?.1.last_words()
    }

    fn loss(&mut self) -> Error {
        let mut error = gone();
        error.message.extend(self.last_words().map(|words| format!(": {words}")));
        error
    }

    /// An error from another machine says so, and its advice leads there.
    fn named(&self, mut error: Error) -> Error {
        if let Some((host, _)) = &self.remote {
            error.message = format!("{host}: {}", host.advice(&error.message));
            error.data.hint = error.data.hint.map(|hint| host.advice(&hint));
        }
        error
    }
}

fn fields(params: &impl Serialize) -> Map<String, Value> {
    serde_json::to_value(params).and_then(serde_json::from_value).expect("parameters go by name")
}

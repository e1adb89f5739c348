//! A connection to a server, for the CLI, `top` and the MCP server. It prints nothing, and never sends a request twice.

mod command;
mod local;

use std::io::{BufRead, BufReader, ErrorKind, Write};
use std::os::unix::net::UnixStream;
use std::process::Command;
use std::time::Duration;

use memchr::memmem;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use self::command::Carrier;
use crate::api::envelope::{self, Incoming};
use crate::api::hello::{HelloParams, Progress};
use crate::api::{Code, Error, Method, Result, VERSION};
use crate::host::context::Caller;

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
    carrier: Option<Carrier>,
    /// What goes out with the next request, to save a round trip.
    unsent: Vec<u8>,
    line: Vec<u8>,
    last_id: u64,
    ticks: bool,
    warned: Vec<String>,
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
        };
        connection.queue(HelloParams::NAME, &hello);
        Ok(connection)
    }

    /// Connects through a command that ends in `ccs rpc`, which says `hello` where it runs.
    pub fn through(command: Command) -> Result<Self> {
        let program = command.get_program().display().to_string();
        let (stream, carrier) = Carrier::start(command)
            .map_err(|error| Code::Server.error(format!("cannot run {program}: {error}")))?;
        Ok(Self::over(stream, Some(carrier)))
    }

    fn over(stream: UnixStream, carrier: Option<Carrier>) -> Self {
        Self {
            reader: BufReader::with_capacity(1 << 15, stream),
            carrier,
            unsent: Vec::new(),
            // Room that is not used costs nothing, and growing would copy.
            line: Vec::with_capacity(1 << 20),
            last_id: 0,
            ticks: false,
            warned: Vec::new(),
        }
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
        self.queue(method, params);
        self.answer(listen)
    }

    /// The socket, once the server has taken its `hello`.
    pub fn into_stream(mut self, listen: &mut dyn FnMut(Event)) -> Result<UnixStream> {
        self.answer::<Warnings>(listen)?;
        Ok(self.reader.into_inner())
    }

    /// Waits for the next notification, and returns its parameters.
    pub fn notification<T: DeserializeOwned>(&mut self) -> Result<T> {
        loop {
            self.read_line(&mut drop)?;
            let incoming: Incoming<Warnings> = decode(&self.line)?;
            if let Some(params) = incoming.params.filter(|_| incoming.method.as_deref() != Some("progress")) {
                return decode(params.get().as_bytes());
            }
        }
    }

    fn answer<'a, T: Deserialize<'a>>(&'a mut self, listen: &mut dyn FnMut(Event)) -> Result<T> {
        let unsent = std::mem::take(&mut self.unsent);
        self.reader.get_mut().write_all(&unsent).map_err(|_| self.loss())?;
        loop {
            self.read_line(listen)?;
            // Looking for the word is much quicker than reading a long result one more time.
            if envelope::is_result(&self.line, self.last_id)
                && memmem::find(&self.line, b"\"warnings\"").is_none()
            {
                break;
            }
            let incoming: Incoming<Warnings> = decode(&self.line)?;
            if let (Some("progress"), Some(params)) = (incoming.method.as_deref(), incoming.params) {
                listen(Event::Progress(decode::<Progress>(params.get().as_bytes())?.message));
            }
            let mut error = incoming.error;
            let of_error = error.as_mut().map(|error| std::mem::take(&mut error.data.warnings));
            for warning in of_error.or(incoming.result.map(|result| result.warnings)).unwrap_or_default() {
                if !self.warned.contains(&warning) {
                    self.warned.push(warning.clone());
                    listen(Event::Warning(warning));
                }
            }
            match error {
                Some(error) => return Err(error),
                None if incoming.id == Some(self.last_id) => break,
                None => {}
            }
        }
        decode::<Incoming<T>>(&self.line)?.result.ok_or_else(|| misunderstood("the answer has no result"))
    }

    fn read_line(&mut self, listen: &mut dyn FnMut(Event)) -> Result<()> {
        self.line.clear();
        if self.ticks {
            let _ = self.reader.get_ref().set_read_timeout(Some(TICK));
        }
        loop {
            match self.reader.read_until(b'\n', &mut self.line) {
                Ok(_) if self.line.ends_with(b"\n") => return Ok(()),
                Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut) => {
                    listen(Event::Tick)
                }
                _ => return Err(self.loss()),
            }
        }
    }

    fn loss(&mut self) -> Error {
        let mut error = gone();
        error
            .message
            .extend(self.carrier.as_mut().and_then(Carrier::last_words).map(|words| format!(": {words}")));
        error
    }
}

//! Calling the server. A request is never sent twice.

use std::io::{BufRead, BufReader, ErrorKind, Write};
use std::os::unix::net::UnixStream;

use ccs::api::hello::{HelloParams, Progress};
use ccs::api::{Code, Error, MAX_LINE_BYTES, Method, Result, VERSION};
use ccs::host::context::Caller;
use memchr::memmem;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::progress::{self, Indicator};
use crate::{output, start};

pub struct Client {
    reader: BufReader<UnixStream>,
    /// What goes out with the next request, to save a round trip.
    unsent: Vec<u8>,
    line: Vec<u8>,
    last_id: u64,
    shows_progress: bool,
    warned: Vec<String>,
}

#[derive(Deserialize)]
struct Incoming<'a> {
    id: Option<u64>,
    result: Option<Warnings>,
    error: Option<Error>,
    method: Option<&'a str>,
    #[serde(borrow)]
    params: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct Warnings {
    #[serde(default)]
    warnings: Vec<String>,
}

#[derive(Deserialize)]
struct Success<T> {
    result: T,
}

/// Makes one call on a connection of its own.
pub fn call<M: Method>(params: M) -> Result<M::Output> {
    Client::connect()?.call(params)
}

/// A plan's items in parts that each fit on a line. There is one part even for no items.
pub fn parts<T: Serialize>(items: impl IntoIterator<Item = T>) -> Vec<Vec<T>> {
    let (mut parts, mut part, mut bytes) = (Vec::new(), Vec::new(), 0);
    for item in items {
        if bytes > MAX_LINE_BYTES / 2 {
            parts.push(std::mem::take(&mut part));
            bytes = 0;
        }
        bytes += serde_json::to_vec(&item).expect("plain data").len();
        part.push(item);
    }
    parts.push(part);
    parts
}

pub fn gone() -> Error {
    Code::Server
        .error("the server went away before it answered")
        .hint("the call may have taken effect; look with `ccs ls` before you repeat it")
}

pub fn decode<'a, T: Deserialize<'a>>(json: &'a [u8]) -> Result<T> {
    serde_json::from_slice(json).map_err(|error| {
        Code::Server
            .error(format!("cannot understand the server: {error}"))
            .hint("`ccs doctor` compares the versions")
    })
}

impl Client {
    pub fn connect() -> Result<Self> {
        Self::open(progress::is_wanted())
    }

    /// A connection that shows no progress, for a verb that has the terminal to itself.
    pub fn connect_quietly() -> Result<Self> {
        Self::open(false)
    }

    fn open(shows_progress: bool) -> Result<Self> {
        let caller = Caller::this_process();
        let reader = BufReader::with_capacity(1 << 15, start::connect(&caller)?);
        let mut client = Self {
            reader,
            unsent: Vec::new(),
            // Room that is not used costs nothing, and growing would copy.
            line: Vec::with_capacity(1 << 20),
            last_id: 0,
            shows_progress,
            warned: Vec::new(),
        };
        client.queue(&HelloParams {
            // Given none, the server would take `.` for the home directory. Nothing lies below this one.
            cwd: caller.cwd.or(Some("/dev/null".into())),
            env: Some(caller.env),
            version: Some(VERSION.into()),
            progress: shows_progress,
        });
        Ok(client)
    }

    fn queue<M: Method>(&mut self, params: &M) {
        self.last_id += 1;
        let (id, params) = (self.last_id, serde_json::to_string(params).expect("plain data"));
        let _ = writeln!(
            self.unsent,
            r#"{{"jsonrpc":"2.0","id":{id},"method":"{}","params":{params}}}"#,
            M::NAME
        );
    }

    /// Calls a method, and prints its warnings.
    pub fn call<M: Method>(&mut self, params: M) -> Result<M::Output> {
        self.call_as(params)
    }

    /// As [`Self::call`], reading the result as another type.
    pub fn call_as<'a, M: Method, T: Deserialize<'a>>(&'a mut self, params: M) -> Result<T> {
        self.queue(&params);
        self.answer()
    }

    /// The connection, once the server has taken its `hello`.
    pub fn into_stream(mut self) -> Result<UnixStream> {
        self.answer::<Warnings>()?;
        Ok(self.reader.into_inner())
    }

    /// Waits for the next notification, and returns its parameters.
    pub fn notification<T: DeserializeOwned>(&mut self) -> Result<T> {
        loop {
            self.read_line(&mut None)?;
            if let Incoming { params: Some(params), method, .. } = decode(&self.line)?
                && method != Some("progress")
            {
                return decode(params.get().as_bytes());
            }
        }
    }

    fn answer<'a, T: Deserialize<'a>>(&'a mut self) -> Result<T> {
        self.reader.get_mut().write_all(&std::mem::take(&mut self.unsent)).map_err(|_| gone())?;
        let mut indicator = self.shows_progress.then(Indicator::new);
        let opening = format!(r#"{{"jsonrpc":"2.0","id":{},"result":"#, self.last_id);
        loop {
            self.read_line(&mut indicator)?;
            // Looking for the word is much quicker than reading a long result one more time.
            if self.line.starts_with(opening.as_bytes())
                && memmem::find(&self.line, b"\"warnings\"").is_none()
            {
                break;
            }
            let incoming: Incoming = decode(&self.line)?;
            if let (Some("progress"), Some(params), Some(indicator)) =
                (incoming.method, incoming.params, &mut indicator)
            {
                indicator.set(decode::<Progress>(params.get().as_bytes())?.message);
            }
            let notes = incoming.error.as_ref().map(|error| &error.data.warnings);
            for warning in
                notes.or(incoming.result.as_ref().map(|result| &result.warnings)).into_iter().flatten()
            {
                if !self.warned.contains(warning) {
                    indicator.as_mut().map(Indicator::clear);
                    output::note(warning);
                    self.warned.push(warning.clone());
                }
            }
            match incoming.error {
                Some(error) => return Err(error),
                None if incoming.id == Some(self.last_id) => break,
                None => {}
            }
        }
        decode(&self.line).map(|Success { result }| result)
    }

    fn read_line(&mut self, indicator: &mut Option<Indicator>) -> Result<()> {
        self.line.clear();
        if self.shows_progress {
            let _ = self.reader.get_ref().set_read_timeout(indicator.as_ref().map(|_| progress::TICK));
        }
        loop {
            indicator.as_mut().map(Indicator::draw);
            match self.reader.read_until(b'\n', &mut self.line) {
                Ok(_) if self.line.ends_with(b"\n") => return Ok(()),
                Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut) => {}
                _ => return Err(gone()),
            }
        }
    }
}

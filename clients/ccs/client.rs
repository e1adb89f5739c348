//! Calling the server from a verb: warnings are printed, and a long call shows its progress.

use std::os::unix::net::UnixStream;

use ccs::api::{MAX_LINE_BYTES, Method, Result};
use ccs::client::{Connection, Event, Remote};
use ccs::host::context::Caller;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::machine::{self, Machine};
use crate::output;
use crate::progress::{self, Indicator};

pub struct Client {
    connection: Connection,
    shows_progress: bool,
}

/// Makes one call on a connection of its own.
pub fn call<M: Method>(params: M) -> Result<M::Output> {
    Client::connect()?.call(params)
}

/// As [`call`], with the result as it came. A server of another release gives other fields, and none is made up.
pub fn call_for_json<M: Method>(params: M) -> Result<Value> {
    let mut result: Map<String, Value> = Client::connect()?.call_as(params)?;
    result.shift_remove("warnings");
    Ok(result.into())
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

impl Client {
    pub fn connect() -> Result<Self> {
        Self::open(progress::is_wanted())
    }

    /// A connection that shows no progress, for a verb that has the terminal to itself.
    pub fn connect_quietly() -> Result<Self> {
        Self::open(false)
    }

    fn open(shows_progress: bool) -> Result<Self> {
        let caller = Caller { wants_progress: shows_progress, ..Caller::this_process() };
        Ok(Self { connection: machine::chosen().connect(caller, shows_progress)?, shows_progress })
    }

    /// A quiet connection to any machine. Another machine has to answer each call in time.
    pub fn impatient(machine: &Machine) -> Result<Self> {
        let mut connection = machine.connect(Caller::this_process(), false)?;
        connection.set_limit(machine.remote().map(Remote::patience));
        Ok(Self { connection, shows_progress: false })
    }

    /// From here on, an answer may take any time.
    pub fn patient(mut self) -> Self {
        self.connection.set_limit(None);
        self
    }

    /// Calls a method, and prints its warnings.
    pub fn call<M: Method>(&mut self, params: M) -> Result<M::Output> {
        self.call_as(params)
    }

    /// As [`Self::call`], reading the result as another type.
    pub fn call_as<'a, M: Method, T: Deserialize<'a>>(&'a mut self, params: M) -> Result<T> {
        self.connection.call(M::NAME, &params, &mut show(self.shows_progress))
    }

    /// The connection, once the server has taken its `hello`.
    pub fn into_stream(mut self) -> Result<UnixStream> {
        self.connection.greet(&mut show(false))?;
        self.connection.stream()
    }

    /// Waits for the next notification, and returns its parameters.
    pub fn notification<T: DeserializeOwned>(&mut self) -> Result<T> {
        self.connection.notification()
    }
}

/// Shows what happens during one call.
fn show(shows_progress: bool) -> impl FnMut(Event) {
    let mut indicator = shows_progress.then(Indicator::new);
    move |event| match (event, &mut indicator) {
        (Event::Warning(warning), indicator) => {
            indicator.as_mut().map(Indicator::clear);
            output::note(warning);
        }
        (Event::Progress(message), Some(indicator)) => indicator.set(message),
        (Event::Tick, Some(indicator)) => indicator.draw(),
        (_, None) => {}
    }
}

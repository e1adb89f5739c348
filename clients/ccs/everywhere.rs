//! The sessions of one machine or of several as one list, in which another machine's are named `host:slug`.

use std::sync::mpsc::{self, Receiver};
use std::thread::{sleep, spawn};
use std::time::Duration;

use ccs::api::ls::{Listing, LsParams, Row};
use ccs::api::watch::{WatchEvent, WatchEventKind, WatchParams};
use ccs::api::{Code, Result, Slug};
use ccs::rules::hosts::Host;

use crate::client::{self, Client};
use crate::machine::Machine;
use crate::output;

const RECONNECT: Duration = Duration::from_secs(1);

/// A host that stays down is tried less and less often, down to this.
const SLOWEST_RECONNECT: Duration = Duration::from_secs(15);

/// A row as JSON, with the machine that it is from.
#[derive(serde::Serialize)]
pub struct Placed<'a> {
    #[serde(flatten)]
    row: &'a Row,
    host: Option<&'a Host>,
}

pub fn placed<'a>(machines: &'a [Machine], row: &'a Row) -> Placed<'a> {
    Placed { row, host: owner(machines, row.slug.as_deref().unwrap_or_default()).host() }
}

fn rename(machine: &Machine, row: &mut Row) {
    if machine.host().is_some() {
        row.slug = row.slug.take().map(|slug| Slug::new(machine.name(&slug)));
    }
}

/// The machine of a session by its name here. No slug holds a colon, as tmux allows none.
pub fn owner<'a>(machines: &'a [Machine], name: &str) -> &'a Machine {
    let has_it = |machine: &&Machine| machine.host().is_some_and(|host| host.strip(name).is_some());
    machines.iter().find(has_it).unwrap_or(&machines[0])
}

/// Asks all machines at once. Each answer comes with its machine's place in the list, as soon as it is there.
pub fn ask(machines: &[Machine], params: &LsParams) -> Receiver<(usize, Result<Vec<Row>>)> {
    let (sender, answers) = mpsc::channel();
    for (index, machine) in machines.iter().cloned().enumerate() {
        let (sender, params) = (sender.clone(), params.clone());
        let list = move || {
            let client = Client::impatient(&machine)?;
            // git may take long over many checkouts.
            let Listing { mut sessions, .. } =
                if params.git { client.patient() } else { client }.call(params)?;
            sessions.iter_mut().for_each(|row| rename(&machine, row));
            Ok(sessions)
        };
        spawn(move || sender.send((index, list())));
    }
    answers
}

/// The rows of the answers, in the order of the machines, and how many machines failed. Each of those is a warning.
pub fn gather(answers: impl IntoIterator<Item = (usize, Result<Vec<Row>>)>) -> (Vec<Row>, usize) {
    let mut answers: Vec<_> = answers.into_iter().collect();
    answers.sort_by_key(|(index, _)| *index);
    let (mut rows, mut failed) = (Vec::new(), 0);
    for (_, answer) in answers {
        match answer {
            Ok(more) => rows.extend(more),
            Err(error) => {
                output::note(error.to_string());
                failed += 1;
            }
        }
    }
    (rows, failed)
}

/// As [`gather`] for all machines. If only the chosen one is asked, its failure is the command's.
pub fn list(machines: &[Machine], params: LsParams) -> Result<(Vec<Row>, usize)> {
    match machines {
        [_] => Ok((client::call(params)?.sessions, 0)),
        _ => Ok(gather(ask(machines, &params))),
    }
}

/// A machine's subscription.
pub struct Feed {
    machine: Machine,
    params: WatchParams,
    client: Option<Client>,
}

impl Feed {
    pub fn new(machine: &Machine, params: &WatchParams) -> Self {
        Self { machine: machine.clone(), params: params.clone(), client: None }
    }

    /// Waits for the next event. At first, and after a failure, it subscribes, and the event is a snapshot.
    pub fn next(&mut self) -> Result<WatchEvent> {
        let subscribe = || {
            let mut client = Client::impatient(&self.machine)?;
            client.call(self.params.clone()).map(|_| client.patient())
        };
        let mut client = self.client.take().map_or_else(subscribe, Ok)?;
        let mut event: WatchEvent =
            client.notification().map_err(|error| match (error.code(), self.machine.host()) {
                (Code::Server, Some(host)) => Code::Unreachable.error(format!("lost the link to {host}")),
                (Code::Server, None) => Code::Server.error("the server went away"),
                _ => error,
            })?;
        self.client = Some(client);
        event
            .sessions
            .iter_mut()
            .flatten()
            .chain(&mut event.session)
            .for_each(|row| rename(&self.machine, row));
        Ok(event)
    }

    /// Follows in a thread for as long as `tell` returns true. A failure is told once, as an `error` event.
    pub fn follow(mut self, mut tell: impl FnMut(WatchEvent) -> bool + Send + 'static) {
        spawn(move || {
            let (mut pause, mut told) = (RECONNECT, None);
            loop {
                let is_heard = match self.next() {
                    Ok(event) => {
                        (pause, told) = (RECONNECT, None);
                        tell(event)
                    }
                    Err(error) => {
                        let is_known = told.replace(error.message.clone()).as_ref() == Some(&error.message);
                        let is_heard = is_known || tell(trouble(format!("{}; trying again", error.message)));
                        sleep(pause);
                        pause = (pause * 3 / 2).min(SLOWEST_RECONNECT);
                        is_heard
                    }
                };
                if !is_heard {
                    return;
                }
            }
        });
    }
}

fn trouble(message: String) -> WatchEvent {
    let event = serde_json::json!({"subscription": 0, "event": WatchEventKind::Error, "message": message});
    serde_json::from_value(event).expect("an event")
}

/// What is known of one machine.
#[derive(Default, Clone)]
pub struct Known {
    pub rows: Vec<Row>,
    /// Why the rows may be out of date.
    pub trouble: Option<String>,
}

impl Known {
    pub fn apply(&mut self, event: WatchEvent) {
        self.trouble = event.message;
        if let Some(rows) = event.sessions {
            self.rows = rows;
        }
        if let Some(row) = event.session {
            self.rows.retain(|other| other.slug != row.slug);
            self.rows.extend(
                matches!(event.event, WatchEventKind::Added | WatchEventKind::Changed).then_some(row),
            );
        }
    }
}

//! One thread for each thing that can block, so that a key is answered whatever a server does.

use std::io;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::spawn;
use std::time::Duration;

use ccs::api::read::ReadParams;
use ccs::api::watch::WatchEvent;
use ccs::api::{Code, Result};
use ratatui::crossterm::event::{self, Event};
use tokio::signal::unix::{SignalKind, signal};

use super::act::{self, Report};
use super::keys::Order;
use crate::client::Client;
use crate::everywhere::{self, Feed};
use crate::machine::Machine;

/// tmux tells nobody when a pane changes, so the selected one is read this often.
const PREVIEW: Duration = Duration::from_millis(500);

pub enum Message {
    /// The next comes after [`Feeds::read_input`].
    Input(io::Result<Event>),
    Signal(i32),
    /// With its machine's place in the list.
    Watch(usize, Box<WatchEvent>),
    Screen {
        slug: String,
        text: String,
    },
    Called(Box<Order>, Result<Report>),
}

pub struct Feeds {
    sender: Sender<Message>,
    machines: Vec<Machine>,
    /// One for each machine, so that a slow one holds up no other's preview.
    selections: Vec<Sender<Option<String>>>,
    input: Sender<()>,
}

impl Feeds {
    pub fn start(sender: Sender<Message>, machines: Vec<Machine>, feeds: Vec<Feed>) -> Self {
        for (index, feed) in feeds.into_iter().enumerate() {
            let sender = sender.clone();
            feed.follow(move |event| sender.send(Message::Watch(index, Box::new(event))).is_ok());
        }
        let preview = |machine: &Machine| {
            let ((selections, selected), machine, sender) =
                (mpsc::channel(), machine.clone(), sender.clone());
            spawn(move || read_screens(&machine, &selected, &sender));
            selections
        };
        let ((input, wanted), keys) = (mpsc::channel(), sender.clone());
        spawn(move || wanted.iter().all(|()| keys.send(Message::Input(event::read())).is_ok()));
        Self { selections: machines.iter().map(preview).collect(), sender, machines, input }
    }

    /// Input is read one event at a time, so that none is taken from a program to which the terminal is lent.
    pub fn read_input(&self) {
        let _ = self.input.send(());
    }

    pub fn owner(&self, name: &str) -> &Machine {
        everywhere::owner(&self.machines, name)
    }

    pub fn preview(&self, name: Option<&str>) {
        for (machine, selections) in self.machines.iter().zip(&self.selections) {
            let own = name.filter(|name| self.owner(name).host() == machine.host());
            let _ = selections.send(own.map(str::to_owned));
        }
    }

    pub fn call(&self, order: Box<Order>) {
        let (sender, machine) = (self.sender.clone(), self.owner(order.name()).clone());
        spawn(move || {
            let result = act::call(&order, &machine);
            let _ = sender.send(Message::Called(order, result));
        });
    }
}

/// Turns SIGTERM and SIGINT into messages, so that the terminal is put back before the end.
pub fn catch_signals(sender: Sender<Message>) {
    let Ok(runtime) = tokio::runtime::Builder::new_current_thread().enable_io().build() else { return };
    let listen = || io::Result::Ok((signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?));
    let Ok((mut terminate, mut interrupt)) = runtime.block_on(async { listen() }) else { return };
    let mut next = move || {
        runtime.block_on(async {
            tokio::select! {
                _ = terminate.recv() => libc::SIGTERM,
                _ = interrupt.recv() => libc::SIGINT,
            }
        })
    };
    spawn(move || while sender.send(Message::Signal(next())).is_ok() {});
}

fn read_screens(machine: &Machine, selections: &Receiver<Option<String>>, sender: &Sender<Message>) {
    let (mut selected, mut client, mut last) = (None, None, None);
    let mut peek = true;
    loop {
        match selections.recv_timeout(PREVIEW) {
            // The rows that a held key has passed already are not read.
            Ok(slug) => (selected, last) = (selections.try_iter().last().unwrap_or(slug), None),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return,
        }
        let Some(slug) = selected.clone() else { continue };
        client = client.or_else(|| Client::impatient(machine).ok());
        let Some(connected) = &mut client else { continue };
        let text = match connected.call(ReadParams { slug: slug.clone(), turns: None, screen: true, peek }) {
            Ok(reading) => reading.screen.unwrap_or_default(),
            Err(error) if [Code::Server, Code::Unreachable].contains(&error.code()) => {
                client = None;
                continue;
            }
            // An earlier release has no `unseen` to keep.
            Err(error) if error.code() == Code::Outdated => {
                peek = false;
                continue;
            }
            Err(error) => error.message,
        };
        if last.replace(text.clone()).as_ref() != Some(&text) {
            let _ = sender.send(Message::Screen { slug, text });
        }
    }
}

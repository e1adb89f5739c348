//! One thread for each thing that can block, so that a key is answered whatever the server does.

use std::io;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::{sleep, spawn};
use std::time::Duration;

use ccs::api::attach::{AttachParams, Attachment};
use ccs::api::read::ReadParams;
use ccs::api::watch::{WatchEvent, WatchParams};
use ccs::api::{Code, Result};
use ratatui::crossterm::event::{self, Event};
use tokio::signal::unix::{SignalKind, signal};

use crate::client::Client;

/// tmux tells nobody when a pane changes, so the selected one is read this often.
const PREVIEW: Duration = Duration::from_millis(500);

const RECONNECT: Duration = Duration::from_secs(1);

pub enum Message {
    Input(io::Result<Event>),
    Signal(u8),
    Watch(Box<WatchEvent>),
    /// The subscription ended, for this reason.
    Lost(String),
    Screen {
        slug: String,
        text: String,
    },
    Attached(Result<Attachment>),
}

pub struct Feeds {
    sender: Sender<Message>,
    selections: Sender<Option<String>>,
}

pub fn subscribe(params: &WatchParams) -> Result<Client> {
    let mut client = Client::connect_quietly()?;
    client.call(params.clone())?;
    Ok(client)
}

impl Feeds {
    pub fn start(sender: Sender<Message>, subscription: Client, params: WatchParams) -> Self {
        let (selections, selected) = mpsc::channel();
        let [keys, changes, screens] = [sender.clone(), sender.clone(), sender.clone()];
        spawn(move || while keys.send(Message::Input(event::read())).is_ok() {});
        spawn(move || follow(subscription, &params, &changes));
        spawn(move || read_screens(&selected, &screens));
        Self { sender, selections }
    }

    pub fn preview(&self, slug: Option<String>) {
        let _ = self.selections.send(slug);
    }

    /// It may take seconds, if the session has to wake.
    pub fn attach(&self, slug: String) {
        let sender = self.sender.clone();
        spawn(move || {
            let attachment =
                Client::connect_quietly().and_then(|mut client| client.call(AttachParams { slug }));
            let _ = sender.send(Message::Attached(attachment));
        });
    }
}

/// Turns SIGTERM and SIGINT into a message, so that the terminal is put back before the end.
pub fn catch_signals(sender: Sender<Message>) {
    let Ok(runtime) = tokio::runtime::Builder::new_current_thread().enable_io().build() else { return };
    let listen = || io::Result::Ok((signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?));
    let Ok((mut terminate, mut interrupt)) = runtime.block_on(async { listen() }) else { return };
    spawn(move || {
        let number = runtime.block_on(async {
            tokio::select! {
                _ = terminate.recv() => libc::SIGTERM,
                _ = interrupt.recv() => libc::SIGINT,
            }
        });
        let _ = sender.send(Message::Signal(number as u8));
    });
}

/// Subscribes again whenever the server goes away. The new snapshot makes up for what was missed.
fn follow(first: Client, params: &WatchParams, sender: &Sender<Message>) {
    let mut subscription: Result<Client> = Ok(first);
    loop {
        let cause = match subscription {
            Ok(mut client) => {
                while let Ok(event) = client.notification() {
                    let _ = sender.send(Message::Watch(event));
                }
                "the server went away".into()
            }
            Err(error) => error.message,
        };
        if sender.send(Message::Lost(format!("{cause}; trying again"))).is_err() {
            return;
        }
        sleep(RECONNECT);
        subscription = subscribe(params);
    }
}

fn read_screens(selections: &Receiver<Option<String>>, sender: &Sender<Message>) {
    let (mut selected, mut client, mut last) = (None, None, None);
    loop {
        match selections.recv_timeout(PREVIEW) {
            // The rows that a held key has passed already are not read.
            Ok(slug) => selected = selections.try_iter().last().unwrap_or(slug),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return,
        }
        let Some(slug) = selected.clone() else { continue };
        client = client.or_else(|| Client::connect_quietly().ok());
        let Some(connected) = &mut client else { continue };
        let text = match connected.call(ReadParams { slug: slug.clone(), turns: None, screen: true }) {
            Ok(reading) => reading.screen.unwrap_or_default(),
            Err(error) if error.code() == Code::Server => {
                client = None;
                continue;
            }
            Err(error) => error.message,
        };
        let screen = Some((slug.clone(), text.clone()));
        if last != screen {
            last = screen;
            let _ = sender.send(Message::Screen { slug, text });
        }
    }
}

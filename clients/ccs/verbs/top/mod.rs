//! The live view: `feeds` bring messages, `board` holds what is known, and `view` draws it.

mod board;
mod feeds;
mod view;

use std::io::{IsTerminal, stdin, stdout};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use ccs::api::attach::Attachment;
use ccs::api::watch::WatchParams;
use ccs::api::{Code, Error, Needs, Result};
use ccs::host::clock;
use ccs::host::context::Context;
use ratatui::DefaultTerminal;
use ratatui::crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers};

use self::board::Board;
use self::feeds::{Feeds, Message};
use super::attach;
use crate::arguments::LabelFilter;
use crate::output;

/// Ages move on even when nothing happens.
const REDRAW: Duration = Duration::from_secs(10);

/// Show the sessions live, with those that need you first
///
/// Type to filter, move with the arrow keys, and press Enter to attach. Esc clears the filter, and then quits.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  ccs top
  tmux display-popup -E -w 90% -h 90% ccs top --label board=main")]
pub struct Args {
    #[command(flatten)]
    filter: LabelFilter,
}

enum Ending {
    Exit(u8),
    Attach(Attachment),
}

pub fn run(Args { filter }: Args) -> Result<u8> {
    Context::local().check(Needs::Tmux)?;
    if !stdin().is_terminal() || !stdout().is_terminal() || std::env::var_os("TERM") == Some("dumb".into()) {
        return Err(Code::Usage
            .error("top needs a terminal")
            .hint("`ccs ls -l` lists the sessions once, and `ccs watch` prints each change"));
    }
    let params = WatchParams { long: true, mcp: false, labels: filter.labels() };
    let notes = output::hold_notes();
    // A first failure is an ordinary error, shown before the screen is taken.
    let subscription = feeds::subscribe(&params)?;
    let (sender, messages) = mpsc::channel();
    feeds::catch_signals(sender.clone());
    let ending = ratatui::try_init()
        .map_err(terminal_failed)
        .and_then(|mut terminal| show(&mut terminal, &Feeds::start(sender, subscription, params), &messages));
    let _ = ratatui::try_restore();
    drop(notes);
    match ending? {
        Ending::Exit(code) => Ok(code),
        Ending::Attach(attachment) => attach::enter(attachment),
    }
}

fn terminal_failed(error: std::io::Error) -> Error {
    Code::Fail.error(format!("cannot use the terminal: {error}"))
}

fn show(terminal: &mut DefaultTerminal, feeds: &Feeds, messages: &mpsc::Receiver<Message>) -> Result<Ending> {
    let (mut board, mut view) = (Board::default(), view::View::new(output::has_colour(&stdout())));
    let mut previewed = None;
    loop {
        terminal.draw(|frame| view.draw(frame, &board, clock::now_ms() / 1000)).map_err(terminal_failed)?;
        let first = match messages.recv_timeout(REDRAW) {
            Err(RecvTimeoutError::Disconnected) => return Ok(Ending::Exit(1)),
            first => first.ok(),
        };
        for message in first.into_iter().chain(messages.try_iter()) {
            match message {
                Message::Input(Ok(Event::Key(key))) => {
                    if press(key, &mut board, view.page()) {
                        return Ok(Ending::Exit(0));
                    }
                }
                Message::Input(Ok(_)) => {}
                Message::Input(Err(error)) => return Err(terminal_failed(error)),
                Message::Signal(number) => return Ok(Ending::Exit(128 + number)),
                Message::Watch(event) => board.apply(*event),
                Message::Lost(cause) => board.trouble = Some(cause),
                Message::Screen { slug, text } => board.screen = Some((slug, text)),
                Message::Attached(Ok(attachment)) => return Ok(Ending::Attach(attachment)),
                Message::Attached(Err(error)) => {
                    (board.attaching, board.refusal) = (None, Some(error.to_string()))
                }
            }
            if let Some(slug) = board.take_choice() {
                feeds.attach(slug);
            }
        }
        if previewed != board.selected {
            previewed.clone_from(&board.selected);
            feeds.preview(previewed.clone().map(String::from));
        }
    }
}

/// Returns whether to quit. Letters are for the filter, so no letter is a command.
fn press(key: KeyEvent, board: &mut Board, page: isize) -> bool {
    board.refusal = None;
    let mut filter = board.filter().to_owned();
    match (key.code, key.modifiers.difference(KeyModifiers::SHIFT)) {
        (KeyCode::Char('c' | 'd'), KeyModifiers::CONTROL) => return true,
        (KeyCode::Esc, _) if filter.is_empty() => return true,
        (KeyCode::Esc, _) | (KeyCode::Char('u'), KeyModifiers::CONTROL) => filter.clear(),
        (KeyCode::Char('w'), KeyModifiers::CONTROL) => {
            filter.truncate(filter.trim_end().rfind(' ').map_or(0, |space| space + 1));
        }
        (KeyCode::Backspace, _) | (KeyCode::Char('h'), KeyModifiers::CONTROL) => drop(filter.pop()),
        (KeyCode::Enter, _) | (KeyCode::Char('j'), KeyModifiers::CONTROL) => board.choose(),
        (KeyCode::Up | KeyCode::BackTab, _) | (KeyCode::Char('p'), KeyModifiers::CONTROL) => board.step(-1),
        (KeyCode::Down | KeyCode::Tab, _) | (KeyCode::Char('n'), KeyModifiers::CONTROL) => board.step(1),
        (KeyCode::PageUp, _) => board.step(-page),
        (KeyCode::PageDown, _) => board.step(page),
        (KeyCode::Home, _) => board.step(isize::MIN),
        (KeyCode::End, _) => board.step(isize::MAX),
        (KeyCode::Char(c), KeyModifiers::NONE) => filter.push(c),
        _ => {}
    }
    board.set_filter(filter);
    false
}

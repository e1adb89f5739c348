//! The live view: `feeds` bring messages, `board` holds what is known, `keys` turns keys into orders, `act`
//! carries those out, and `view` draws.

mod act;
mod board;
mod feeds;
mod footer;
mod keys;
mod view;

use std::io::{self, IsTerminal, stdin, stdout};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use ccs::api::watch::WatchParams;
use ccs::api::{Code, Error, Needs, Result, Slug};
use ccs::host::clock;
use ccs::host::context::Context;
use ratatui::DefaultTerminal;
use ratatui::crossterm::event::{DisableBracketedPaste, EnableBracketedPaste, Event};
use ratatui::crossterm::terminal::{Clear, ClearType, EnterAlternateScreen, enable_raw_mode};
use ratatui::crossterm::{cursor, execute};

use self::board::Board;
use self::feeds::{Feeds, Message};
use self::keys::{Action, Keys, Order, Outcome};
use self::view::View;
use crate::arguments::LabelFilter;
use crate::attention::OFFLINE;
use crate::everywhere::Feed;
use crate::machine::{self, Scope};
use crate::output::{self, HeldNotes, Tone};

/// Ages move on even when nothing happens.
const REDRAW: Duration = Duration::from_secs(10);

/// What arrives this soon after the terminal has come back happened while it was lent.
const BACKLOG: Duration = Duration::from_millis(300);

/// Show the sessions live, with those that need you first, and act on them
///
/// Type to filter, move with the arrow keys, and press Enter to attach. ? lists the keys that answer, message,
/// interrupt, start and end sessions. Esc clears the filter, and then quits.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  ccs top
  ccs top --all-hosts
  tmux display-popup -E -w 90% -h 90% ccs top --label board=main")]
pub struct Args {
    #[command(flatten)]
    filter: LabelFilter,
    #[command(flatten)]
    scope: Scope,
}

struct Top {
    terminal: DefaultTerminal,
    feeds: Feeds,
    board: Board,
    keys: Keys,
    view: View,
    notes: Option<HeldNotes>,
    returned_at: Option<Instant>,
    previewed: Option<Slug>,
}

pub fn run(Args { filter, scope }: Args) -> Result<u8> {
    if machine::chosen().host().is_none() {
        Context::local().check(Needs::Tmux)?;
    }
    if !stdin().is_terminal() || !stdout().is_terminal() || std::env::var_os("TERM") == Some("dumb".into()) {
        return Err(Code::Usage
            .error("top needs a terminal")
            .hint("`ccs ls -l` lists the sessions once, and `ccs watch` prints each change"));
    }
    let (machines, notes) = (scope.machines()?, Some(output::hold_notes()));
    let params = WatchParams { long: true, labels: filter.labels(), ..WatchParams::default() };
    let mut feeds: Vec<_> = machines.iter().map(|machine| Feed::new(machine, &params)).collect();
    let mut board = Board::new(machines.len());
    // A first failure is an ordinary error, shown before the screen is taken.
    board.apply(0, feeds[0].next()?, Instant::now());
    let (sender, messages) = mpsc::channel();
    feeds::catch_signals(sender.clone());
    let terminal = ratatui::try_init().map_err(terminal_failed)?;
    let (feeds, view) = (Feeds::start(sender, machines, feeds), View::new(output::has_colour(&stdout())));
    let mut top = Top {
        terminal,
        feeds,
        board,
        keys: Keys::default(),
        view,
        notes,
        returned_at: None,
        previewed: None,
    };
    let code = top.show(&messages);
    top.leave_screen();
    for (name, text) in top.keys.drafts {
        output::note(format!("not sent to {name}: {text}"));
    }
    for (name, text) in top.keys.sending {
        output::note(format!("perhaps not sent to {name}: {text}"));
    }
    code.map_err(terminal_failed)
}

fn terminal_failed(error: io::Error) -> Error {
    Code::Fail.error(format!("cannot use the terminal: {error}"))
}

/// tmux gives a popup no pane. One that stayed open would hide the session that was switched to.
fn is_in_popup() -> bool {
    std::env::var_os("TMUX").is_some() && std::env::var_os("TMUX_PANE").is_none()
}

impl Top {
    /// Returns the exit code.
    fn show(&mut self, messages: &Receiver<Message>) -> io::Result<u8> {
        execute!(stdout(), EnableBracketedPaste)?;
        self.feeds.read_input();
        loop {
            let now = clock::now_ms() / 1000;
            self.terminal.draw(|frame| self.view.draw(frame, &self.board, &self.keys, now))?;
            self.preview();
            let first = match messages.recv_timeout(REDRAW) {
                Err(RecvTimeoutError::Disconnected) => return Ok(1),
                first => first.ok(),
            };
            for message in first.into_iter().chain(messages.try_iter()) {
                if let Some(code) = self.take(message)? {
                    return Ok(code);
                }
            }
        }
    }

    fn preview(&mut self) {
        let selected = self.board.all().iter().find(|row| row.slug == self.board.selected);
        let wanted = selected.filter(|row| row.status.word() != OFFLINE).and_then(|row| row.slug.clone());
        if self.previewed != wanted {
            self.feeds.preview(wanted.as_deref());
            self.previewed = wanted;
        }
    }

    /// Returns the exit code, if this is the end.
    fn take(&mut self, message: Message) -> io::Result<Option<u8>> {
        let is_backlog = self.returned_at.is_some_and(|at| at.elapsed() < BACKLOG);
        match message {
            Message::Input(event) => {
                let outcome = match event? {
                    Event::Key(key) => {
                        self.keys.press(key, &mut self.board, self.view.page(), Instant::now())
                    }
                    Event::Paste(text) => {
                        self.keys.paste(&text, &mut self.board);
                        Outcome::Nothing
                    }
                    _ => Outcome::Nothing,
                };
                let is_over = match outcome {
                    Outcome::Nothing => false,
                    Outcome::Do(order) => self.obey(order)?,
                    Outcome::Quit => true,
                };
                if is_over {
                    return Ok(Some(0));
                }
                self.feeds.read_input();
            }
            // Ctrl-c was for the program that had the terminal.
            Message::Signal(libc::SIGINT) if is_backlog => {}
            Message::Signal(number) => return Ok(Some(128 + number as u8)),
            Message::Watch(machine, event) => {
                self.board.apply(machine, *event, Instant::now());
                if is_backlog {
                    self.board.forget_displaced();
                }
            }
            Message::Screen { slug, text } => self.board.screen = Some((slug, text)),
            Message::Called(order, result) => {
                let is_it = |(name, text): &(String, String)| name == order.name() && *text == order.text;
                if let Some(at) = self.keys.sending.iter().position(is_it) {
                    self.keys.sending.remove(at);
                }
                match result {
                    Ok(report) => {
                        self.keys.keep_text(order.name(), &report.returned.unwrap_or_default());
                        self.keys.notice = Some((Tone::Good, report.words));
                    }
                    Err(error) => {
                        self.keys.notice = Some((Tone::Bad, error.to_string()));
                        self.keys.keep(*order);
                    }
                }
            }
        }
        Ok(None)
    }

    /// Returns whether to quit.
    fn obey(&mut self, order: Box<Order>) -> io::Result<bool> {
        if let Some(doing) = act::doing(&order) {
            self.keys.notice = Some((Tone::Active, doing));
            self.keys.sending.extend(
                (order.action == Action::Send).then(|| (order.name().to_owned(), order.text.clone())),
            );
            self.feeds.call(order);
            return Ok(false);
        }
        let named = if order.action == Action::New { order.text.trim_start() } else { order.name() };
        let machine = self.feeds.owner(named).clone();
        let words = match act::words(&order, &machine) {
            Ok(words) => words,
            Err(error) => {
                (self.keys.notice, self.keys.mode) =
                    (Some((Tone::Bad, error.message)), keys::Mode::Typing(*order));
                return Ok(false);
            }
        };
        self.feeds.preview(None);
        self.leave_screen();
        if order.action == Action::Answer {
            // Earlier requests may still be on the screen above.
            output::prompt(&format!("\n━━ {} asks ━━\n", order.name()));
        }
        let started = act::run(&order, &words);
        if order.action == Action::Attach
            && is_in_popup()
            && machine.host().is_none()
            && self.keys.sending.is_empty()
        {
            return Ok(true);
        }
        (self.notes, self.returned_at, self.previewed) =
            (Some(output::hold_notes()), Some(Instant::now()), None);
        enable_raw_mode()?;
        execute!(stdout(), EnterAlternateScreen, EnableBracketedPaste, Clear(ClearType::All))?;
        // With both buffers empty, the next frame is drawn whole.
        self.terminal.swap_buffers();
        if let Some(slug) = started.map(|slug| Slug::new(machine.name(&slug))) {
            self.keys.notice = Some((Tone::Good, format!("{slug} is running")));
            self.board.go_to(slug);
        } else if matches!(order.action, Action::New | Action::Fork) {
            self.keys.mode = keys::Mode::Typing(*order);
        }
        Ok(false)
    }

    fn leave_screen(&mut self) {
        if let Some(notes) = self.notes.take() {
            let _ = execute!(stdout(), DisableBracketedPaste, cursor::Show);
            let _ = ratatui::try_restore();
            drop(notes);
        }
    }
}

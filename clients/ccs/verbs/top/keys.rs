//! What each key means. No I/O.

use std::collections::HashMap;
use std::time::Instant;

use ccs::api::ls::Row;
use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::board::{Board, slug};
use crate::attention::asks;
use crate::output::Tone;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Action {
    Attach,
    Answer,
    Send,
    Interrupt,
    Diff,
    New,
    Fork,
    Sleep,
    Kill,
}

/// Each action's letter, which goes with Ctrl, or alone in the menu.
pub const ACTIONS: [(char, Action, &str); 8] = [
    ('a', Action::Answer, "Answer what it asks"),
    ('s', Action::Send, "Send it a message"),
    ('x', Action::Interrupt, "Interrupt its turn"),
    ('g', Action::Diff, "Show its git diff"),
    ('o', Action::New, "Open a new session"),
    ('f', Action::Fork, "Fork its conversation"),
    ('z', Action::Sleep, "Put it to sleep"),
    ('k', Action::Kill, "End it"),
];

/// An action with all that it needs. The row is as it was on screen when the action was chosen.
pub struct Order {
    pub action: Action,
    pub row: Option<Row>,
    pub text: String,
}

impl Order {
    pub fn name(&self) -> &str {
        self.row.as_ref().map_or("", slug)
    }
}

#[derive(Default)]
pub enum Mode {
    #[default]
    Filtering,
    Menu(Option<Row>),
    /// The order's text is being typed.
    Typing(Order),
    Confirming(Order),
    /// Quitting now would give up a message.
    Leaving,
}

pub enum Outcome {
    Nothing,
    Do(Box<Order>),
    Quit,
}

#[derive(Default)]
pub struct Keys {
    pub mode: Mode,
    /// It stays until the next key.
    pub notice: Option<(Tone, String)>,
    /// By session, a message that was not sent, which the next one starts from.
    pub drafts: HashMap<String, String>,
    /// The messages that are on their way, each after its session's name.
    pub sending: Vec<(String, String)>,
}

fn control(key: KeyEvent) -> Option<char> {
    key.code.as_char().filter(|_| key.modifiers.difference(KeyModifiers::SHIFT) == KeyModifiers::CONTROL)
}

fn plain(key: KeyEvent) -> Option<char> {
    key.code.as_char().filter(|_| key.modifiers.difference(KeyModifiers::SHIFT).is_empty())
}

fn is_enter(key: KeyEvent) -> bool {
    key.code == KeyCode::Enter || control(key) == Some('j')
}

fn action_of(letter: Option<char>) -> Option<Action> {
    ACTIONS.iter().find(|(own, ..)| Some(*own) == letter).map(|(_, action, _)| *action)
}

fn edit(text: &mut String, key: KeyEvent) {
    match (key.code, control(key)) {
        (_, Some('u')) => text.clear(),
        (_, Some('w')) => text.truncate(text.trim_end().rfind(' ').map_or(0, |space| space + 1)),
        (KeyCode::Backspace, _) | (_, Some('h')) => drop(text.pop()),
        _ => text.extend(plain(key)),
    }
}

impl Keys {
    /// Pasted text is only ever text, so that a line break in it chooses nothing.
    pub fn paste(&mut self, text: &str, board: &mut Board) {
        match &mut self.mode {
            Mode::Typing(order) => order.text.push_str(&text.replace("\r\n", "\n").replace('\r', "\n")),
            Mode::Filtering => {
                board.set_filter(format!("{}{}", board.filter(), text.replace(['\r', '\n'], " ")))
            }
            _ => {}
        }
    }

    pub fn press(&mut self, key: KeyEvent, board: &mut Board, page: isize, now: Instant) -> Outcome {
        self.notice = None;
        let is_yes = matches!(plain(key), Some('y' | 'Y'));
        match std::mem::take(&mut self.mode) {
            Mode::Filtering => return self.in_list(key, board, page, now),
            Mode::Menu(row) => {
                let action = action_of(key.code.as_char()).or(is_enter(key).then_some(Action::Attach));
                return action.map_or(Outcome::Nothing, |action| self.begin(action, row, board));
            }
            Mode::Leaving if is_yes || control(key) == Some('c') => return Outcome::Quit,
            Mode::Confirming(order) if is_yes => return self.finish(order, board),
            Mode::Leaving | Mode::Confirming(_) => {}
            Mode::Typing(order) if key.code == KeyCode::Esc || control(key) == Some('c') => self.keep(order),
            Mode::Typing(order) if is_enter(key) && !order.text.trim().is_empty() => {
                return self.finish(order, board);
            }
            Mode::Typing(mut order) => {
                edit(&mut order.text, key);
                self.mode = Mode::Typing(order);
            }
        }
        Outcome::Nothing
    }

    /// Letters are for the filter, so no letter alone is a command.
    fn in_list(&mut self, key: KeyEvent, board: &mut Board, page: isize, now: Instant) -> Outcome {
        if let Some(action) = is_enter(key).then_some(Action::Attach).or(action_of(control(key))) {
            return self.begin(action, board.meant(now).cloned(), board);
        }
        match (key.code, control(key)) {
            (KeyCode::Esc, _) if !board.filter().is_empty() => board.set_filter(String::new()),
            (KeyCode::Esc, _) | (_, Some('c' | 'd')) if !self.sending.is_empty() => self.mode = Mode::Leaving,
            (KeyCode::Esc, _) | (_, Some('c' | 'd')) => return Outcome::Quit,
            (KeyCode::Char('?'), None) => self.mode = Mode::Menu(board.meant(now).cloned()),
            (KeyCode::Up | KeyCode::BackTab, _) | (_, Some('p')) => board.step(-1),
            (KeyCode::Down | KeyCode::Tab, _) | (_, Some('n')) => board.step(1),
            (KeyCode::PageUp, _) => board.step(-page),
            (KeyCode::PageDown, _) => board.step(page),
            (KeyCode::Home, _) => board.step(isize::MIN),
            (KeyCode::End, _) => board.step(isize::MAX),
            _ => {
                let mut filter = board.filter().to_owned();
                edit(&mut filter, key);
                board.set_filter(filter);
            }
        }
        Outcome::Nothing
    }

    fn begin(&mut self, action: Action, row: Option<Row>, board: &Board) -> Outcome {
        let mut order = Order { action, row: row.filter(|_| action != Action::New), text: String::new() };
        match (action, &order.row) {
            (Action::New, _) | (Action::Fork, Some(_)) => self.mode = Mode::Typing(order),
            (_, None) => {}
            (Action::Answer, Some(row)) if asks(row).is_none() => {
                self.notice =
                    Some((Tone::Plain, format!("{} asks nothing that can be answered from here", slug(row))));
            }
            (Action::Send, _) => {
                order.text = self.drafts.remove(order.name()).unwrap_or_default();
                self.mode = Mode::Typing(order);
            }
            (Action::Kill, _) => self.mode = Mode::Confirming(order),
            _ => return self.finish(order, board),
        }
        Outcome::Nothing
    }

    fn finish(&mut self, order: Order, board: &Board) -> Outcome {
        if order.row.as_ref().is_some_and(|row| !board.still_has(row)) {
            let text =
                format!("{} has ended or has another conversation now, so nothing was done", order.name());
            self.notice = Some((Tone::Bad, text));
            self.keep(order);
            return Outcome::Nothing;
        }
        if order.action == Action::Interrupt && order.row.as_ref().is_some_and(|row| !board.still_asks(row)) {
            self.notice =
                Some((Tone::Bad, format!("{} no longer asks that, so nothing was done", order.name())));
            return Outcome::Nothing;
        }
        Outcome::Do(Box::new(order))
    }

    /// Keeps the text of a message that was not sent.
    pub fn keep(&mut self, order: Order) {
        if order.action == Action::Send {
            self.keep_text(order.name(), &order.text);
        }
    }

    pub fn keep_text(&mut self, name: &str, text: &str) {
        if !text.is_empty() {
            let draft = self.drafts.entry(name.to_owned()).or_default();
            *draft = if draft.is_empty() { text.to_owned() } else { format!("{draft}\n{text}") };
        }
    }
}

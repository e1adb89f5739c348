//! What is drawn below and over the list: troubles, notices, the line that is typed in, and the menu.

use ccs::api::ls::Row;
use ccs::rules::text::harmless_line;
use ratatui::Frame;
use ratatui::layout::{Constraint, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Clear, Padding, Paragraph};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::board::{Board, slug};
use super::keys::{ACTIONS, Action, Keys, Mode};
use super::view::{View, fit, width};
use crate::attention::asks;
use crate::output::Tone;

/// The most lines that one notice takes.
const NOTICE_ROWS: usize = 3;

/// Breaks a line between its words.
fn wrap(text: &str, columns: u16) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in harmless_line(&text.replace('\n', " ")).split(' ') {
        let is_last = lines.len() == NOTICE_ROWS;
        match lines.last_mut() {
            Some(line) if is_last || line.width() + word.width() < columns.into() => {
                *line += &format!(" {word}")
            }
            _ => lines.push(word.to_owned()),
        }
    }
    lines.iter().map(|line| fit(line, columns)).collect()
}

/// The end of a text, which is where the typing goes on.
fn tail(text: &str, columns: u16) -> String {
    let (text, mut used) = (harmless_line(text), 0);
    let is_over = |(_, c): &(usize, char)| {
        used += c.width().unwrap_or(0);
        used >= columns.into()
    };
    text.char_indices()
        .rev()
        .find(is_over)
        .map_or(text.to_string(), |(at, c)| format!("…{}", &text[at + c.len_utf8()..]))
}

impl View {
    pub fn notices(&self, board: &Board, keys: &Keys, columns: u16) -> Vec<Line<'static>> {
        let troubles =
            board.troubles().map(|trouble| Line::styled(fit(trouble, columns), self.style(Tone::Bad)));
        let notice = keys.notice.iter().flat_map(|(tone, text)| {
            wrap(text, columns).into_iter().map(|line| Line::styled(line, self.style(*tone)))
        });
        troubles.chain(notice).collect()
    }

    pub fn prompt(&self, frame: &mut Frame, area: Rect, board: &Board, keys: &Keys, selected: Option<&Row>) {
        let (label, text, help) = match &keys.mode {
            Mode::Filtering | Mode::Menu(_) => {
                let answer = if selected.and_then(asks).is_some() { "Ctrl-a answer  " } else { "" };
                let escape = if board.filter().is_empty() { "quit" } else { "clear" };
                ("Filter:".into(), board.filter(), format!("{answer}Enter attach  ? keys  Esc {escape}"))
            }
            Mode::Typing(order) => {
                let (label, help) = match order.action {
                    Action::New => ("ccs new".into(), "api@branch or --tmp, then -- a message"),
                    Action::Fork => {
                        (format!("ccs fork {}", order.name()), "@branch or --tmp, then -- a message")
                    }
                    _ => (format!("To {}:", order.name()), "Enter send  Esc keep for later"),
                };
                (label, order.text.as_str(), help.into())
            }
            Mode::Confirming(order) => {
                (format!("End {}? [y/N]", order.name()), "", "its files and conversation stay".into())
            }
            Mode::Leaving => {
                ("A message is still on its way. Quit without it? [y/N]".into(), "", String::new())
            }
        };
        let label = fit(&label, area.width.saturating_sub(if text.is_empty() { 1 } else { 10 }));
        let typed = format!(" {}", tail(text, area.width.saturating_sub(width(&label) + 2)));
        let column = (width(&label) + width(&typed)).min(area.width.saturating_sub(1));
        frame.set_cursor_position((area.x + column, area.y));
        let tone =
            if matches!(keys.mode, Mode::Filtering | Mode::Menu(_)) { Tone::Plain } else { Tone::Attention };
        self.two_sided(
            frame,
            area,
            Line::from(vec![Span::styled(label, self.style(tone)), typed.into()]),
            &help,
        );
    }

    pub fn menu(&self, frame: &mut Frame, row: Option<&Row>) {
        let entry = |key: String, words: &'static str| {
            Line::from(vec![Span::styled(key, Style::new().bold()), words.into()])
        };
        let mut lines = vec![entry("Enter   ".into(), "Attach; detach to come back")];
        lines.extend(ACTIONS.iter().map(|(letter, _, words)| entry(format!("Ctrl-{letter}  "), words)));
        lines.extend([
            Line::default(),
            Line::styled("Here, the letter alone will do.", self.style(Tone::Quiet)),
        ]);
        let area = frame.area().centered(Constraint::Length(41), Constraint::Length(lines.len() as u16 + 2));
        let title = format!(" {} ", fit(row.map_or("Keys", slug), 35));
        frame.render_widget(Clear, area);
        frame.render_widget(
            Paragraph::new(lines).block(Block::bordered().title(title).padding(Padding::horizontal(2))),
            area,
        );
    }
}

//! Drawing the board. All text from a session passes `harmless_line` on its way to the screen.

use ccs::api::ls::Row;
use ccs::rules::text::{age, cut, harmless_line};
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Color, Style};
use ratatui::text::{Line, Span};
use ratatui::widgets::{
    self, Block, BorderType, Borders, Cell, HighlightSpacing, Paragraph, Table, TableState,
};
use unicode_width::UnicodeWidthStr;

use super::board::{Board, active_at, slug};
use super::keys::{Keys, Mode};
use crate::attention::{Group, shown_status, topic};
use crate::output::{self, Tone};
use crate::verbs::ls::memory;

/// With less height than this, the list has it all.
const PREVIEW_ROWS: u16 = 10;

/// From this width on, the preview stands beside the list and is as wide as a detached pane.
const WIDE: u16 = 160;
const PANE_COLUMNS: u16 = 80;

pub struct View {
    colour: bool,
    table: TableState,
    list_rows: u16,
}

pub fn fit(text: &str, columns: u16) -> String {
    cut(&harmless_line(text), columns.into())
}

pub fn width(text: &str) -> u16 {
    text.width().try_into().unwrap_or(u16::MAX)
}

impl View {
    pub fn new(colour: bool) -> Self {
        Self { colour, table: TableState::new(), list_rows: 0 }
    }

    /// How far Page Down goes.
    pub fn page(&self) -> isize {
        self.list_rows.max(1) as isize
    }

    pub fn style(&self, tone: Tone) -> Style {
        let (style, colour) = match tone {
            Tone::Good => (Style::new(), Color::Green),
            Tone::Active => (Style::new(), Color::Cyan),
            Tone::Attention => (Style::new().bold(), Color::Yellow),
            Tone::Fresh => (Style::new().bold(), Color::Magenta),
            Tone::Bad => (Style::new().bold(), Color::Red),
            Tone::Quiet => return Style::new().dim(),
            Tone::Plain => return Style::new(),
        };
        if self.colour { style.fg(colour) } else { style }
    }

    pub fn draw(&mut self, frame: &mut Frame, board: &Board, keys: &Keys, now: u64) {
        let notices = self.notices(board, keys, frame.area().width);
        let [head, body, told, foot] = frame.area().layout(&Layout::vertical([
            Constraint::Length(1),
            Constraint::Fill(1),
            Constraint::Length((notices.len() as u16).min(frame.area().height / 3)),
            Constraint::Length(1),
        ]));
        let shown = board.shown();
        let position = board.position(&shown);
        // The split follows all the rows, so that it stays put while the filter is typed.
        let wanted = u16::try_from(board.all().len() + 1).unwrap_or(u16::MAX);
        let [list, preview] = body.layout(&match (body.width, body.height) {
            (_, ..PREVIEW_ROWS) => Layout::vertical([Constraint::Fill(1), Constraint::Length(0)]),
            (WIDE.., _) => {
                Layout::horizontal([Constraint::Fill(1), Constraint::Length(PANE_COLUMNS)]).spacing(2)
            }
            _ => Layout::vertical([
                Constraint::Length(wanted.min(body.height / 2).max(2)),
                Constraint::Fill(1),
            ]),
        });
        self.summary(frame, head, board, position.map(|position| (position + 1, shown.len())));
        self.list(frame, list, board, &shown, now);
        if let Some(position) = position {
            self.preview(frame, preview, board, shown[position]);
        }
        frame.render_widget(Paragraph::new(notices), told);
        self.prompt(frame, foot, board, keys, position.map(|position| shown[position]));
        if let Mode::Menu(row) = &keys.mode {
            self.menu(frame, row.as_ref());
        }
    }

    fn summary(&self, frame: &mut Frame, area: Rect, board: &Board, place: Option<(usize, usize)>) {
        let rows = board.all();
        let mut spans = vec![Span::styled("ccs", Style::new().bold())];
        let counted = |group: Group| {
            Some(Span::styled(format!("  {}", group.phrase(group.count(rows))?), self.style(group.tone())))
        };
        spans.extend(Group::ALL.into_iter().filter_map(counted));
        let megabytes: u64 = rows.iter().filter_map(|row| row.long.as_ref()?.rss_mb).sum();
        spans.extend((megabytes > 0).then(|| Span::raw(format!("  {megabytes}M"))));
        // A number that is cut short would read as another number.
        while spans.iter().map(Span::width).sum::<usize>() > area.width.into() {
            spans.pop();
        }
        let place = place.map(|(number, count)| format!("{number}/{count}")).unwrap_or_default();
        self.two_sided(frame, area, Line::from(spans), &place);
    }

    /// The right side is left out where both do not fit.
    pub fn two_sided(&self, frame: &mut Frame, area: Rect, left: Line, right: &str) {
        if left.width() + right.width() + 2 <= area.width.into() {
            frame.render_widget(
                Line::from(Span::styled(right, self.style(Tone::Quiet))).right_aligned(),
                area,
            );
        }
        frame.render_widget(left, area);
    }

    fn list(&mut self, frame: &mut Frame, area: Rect, board: &Board, shown: &[&Row], now: u64) {
        if shown.is_empty() {
            let text = match board.all() {
                [] if board.troubles().next().is_some() => "",
                [] => "  No sessions. Ctrl-o starts one, and `ccs restore --last` brings earlier ones back.",
                _ => "  No session matches.",
            };
            return frame.render_widget(Paragraph::new(text), area);
        }
        let widest =
            |cell: fn(&Row) -> &str| board.all().iter().map(|row| width(cell(row))).max().unwrap_or(0);
        let slug_columns = widest(slug).min(area.width / 8 * 3).max(4);
        let status_columns = widest(shown_status).clamp(8, 12);
        // The mark takes 2 columns, age 4, memory 6, and the four gaps 2 each.
        let title_columns = area.width.saturating_sub(slug_columns + status_columns + 20);
        let widths = [slug_columns, status_columns, title_columns, 4, 6];
        let columns = if title_columns < 5 { 2 } else { 5 };
        let right = |text: String| Cell::new(Line::from(text).right_aligned());
        let position = board.position(shown);
        let rows = shown.iter().enumerate().map(|(index, row)| {
            let status = shown_status(row);
            // In the reversed row, a colour would turn into a patch of background.
            let tone = if position == Some(index) { Tone::Plain } else { Tone::of(status) };
            let cells = [
                Cell::new(fit(slug(row), slug_columns)),
                Cell::new(fit(status, status_columns)).style(self.style(tone)),
                Cell::new(fit(&topic(row), title_columns)),
                right(active_at(row).map_or("-".into(), |at| age(now.saturating_sub(at)))),
                right(memory(row)),
            ];
            let style = self.style(if tone == Tone::Quiet { tone } else { Tone::Plain });
            widgets::Row::new(cells.into_iter().take(columns)).style(style)
        });
        let header =
            ["SLUG".into(), "STATUS".into(), "TITLE".into(), right("AGE".into()), right("RSS".into())];
        let table = Table::new(rows, widths.into_iter().take(columns))
            .header(widgets::Row::new(header.into_iter().take(columns)).style(Style::new().bold()))
            .column_spacing(2)
            .highlight_symbol("> ")
            .highlight_spacing(HighlightSpacing::Always)
            .row_highlight_style(Style::new().reversed());
        self.list_rows = area.height.saturating_sub(1);
        // After the list has shrunk, no row stays scrolled away above an empty space.
        let offset = self.table.offset().min(shown.len().saturating_sub(self.list_rows.into()));
        self.table = TableState::new().with_offset(offset).with_selected(position);
        frame.render_stateful_widget(table, area, &mut self.table);
    }

    fn preview(&self, frame: &mut Frame, area: Rect, board: &Board, row: &Row) {
        let name = Span::styled(format!(" {} ", harmless_line(slug(row))), Style::new().bold());
        let mut heading = Line::from(vec!["━━".into(), name]);
        if let Some(cause) = &row.waiting_for {
            heading
                .push_span(Span::styled(format!(" {} ", harmless_line(cause)), self.style(Tone::Attention)));
        }
        let place = format!(" {} ━━", fit(&output::path(&row.path), area.width.saturating_sub(6)));
        // Heavy rules set the preview apart from the light ones that Claude Code draws in it.
        let block = Block::new()
            .borders(Borders::TOP | Borders::BOTTOM)
            .border_type(BorderType::Thick)
            .title(heading)
            .title_bottom(Line::from(place).right_aligned());
        let screen = board.screen.as_ref().filter(|(of, _)| of == slug(row)).map_or("", |(_, text)| text);
        let lines = last_lines(screen, block.inner(area).height.into());
        let lines: Vec<_> = lines
            .iter()
            .map(|line| Line::from(harmless_line(&line.replace('\t', "    ")).into_owned()))
            .collect();
        frame.render_widget(Paragraph::new(lines).block(block), area);
    }
}

/// The end of a screen. Claude Code leaves a gap between the conversation and its input box, so blank lines go first.
fn last_lines(screen: &str, rows: usize) -> Vec<&str> {
    let mut lines: Vec<_> =
        screen.trim_end().lines().map(str::trim_end).skip_while(|line| line.is_empty()).collect();
    lines.dedup_by(|a, b| a.is_empty() && b.is_empty());
    if lines.len() > rows {
        lines.retain(|line| !line.is_empty());
    }
    lines.split_off(lines.len().saturating_sub(rows))
}

#[cfg(test)]
mod tests {
    use std::time::Instant;

    use ratatui::Terminal;
    use ratatui::backend::TestBackend;
    use serde_json::json;

    use super::super::keys::{Action, Order};
    use super::*;

    #[test]
    fn blank_lines_give_way_first() {
        let screen = "\nask\n\nanswer  \n\n\n\n> \n\n";
        assert_eq!(last_lines(screen, 9), ["ask", "", "answer", "", ">"]);
        assert_eq!(last_lines(screen, 4), ["ask", "answer", ">"]);
        assert_eq!(last_lines(screen, 2), ["answer", ">"]);
        assert!(last_lines(screen, 0).is_empty());
    }

    #[test]
    fn any_text_at_any_size_draws_and_no_control_character_is_drawn() {
        let mut random = fastrand::Rng::with_seed(1);
        let alphabet: Vec<_> = "ab \n\t\x1b\x07\u{9b}\u{202e}\u{301}日👍".chars().collect();
        for _ in 0..200 {
            let (columns, rows, count) = (random.u16(0..200), random.u16(0..30), random.usize(0..6));
            let mut text =
                || (0..random.usize(0..90)).map(|_| random.choice(&alphabet).unwrap()).collect::<String>();
            let row = |_| {
                json!({"slug": text(), "status": text(), "sessionId": "-", "path": text(), "labels": {}, "attached": false,
                    "waitingFor": text(), "age": "", "request": text(), "title": text()})
            };
            let sessions: Vec<_> = (0..count).map(row).collect();
            let mut board = Board::new(1);
            let event = json!({"subscription": 1, "event": "snapshot", "sessions": sessions});
            board.apply(0, serde_json::from_value(event).unwrap(), Instant::now());
            board.screen = board.selected.clone().map(|slug| (slug.into(), text()));
            let order = Order { action: Action::Send, row: board.all().first().cloned(), text: text() };
            let mode = if count % 2 == 0 { Mode::Typing(order) } else { Mode::Menu(order.row) };
            let keys = Keys { mode, notice: Some((Tone::Bad, text())), ..Keys::default() };
            let mut terminal = Terminal::new(TestBackend::new(columns, rows)).unwrap();
            terminal.draw(|frame| View::new(true).draw(frame, &board, &keys, 0)).unwrap();
            for cell in terminal.backend().buffer().content() {
                assert_eq!(harmless_line(cell.symbol()), cell.symbol());
            }
        }
    }
}

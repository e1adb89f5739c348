//! All that the CLI prints. Text from sessions and callers is shown, never obeyed by the terminal.

use std::io::{self, BufWriter, ErrorKind, IsTerminal, StdoutLock, Write, stderr, stdout};
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use ccs::api::Error;
use ccs::host::system;
use ccs::rules::text::{harmless_line, harmless_text};
use clap::builder::StyledStr;
use clap::builder::styling::{AnsiColor, Style, Styles};
use unicode_width::UnicodeWidthStr;

use crate::machine;

/// The columns of a table whose words are coloured by their [`Tone`].
const STATUS_COLUMNS: [&str; 3] = ["STATUS", "MCP", "VERDICT"];

/// What stderr is owed, while a [`HeldNotes`] exists.
static HELD: Mutex<Option<String>> = Mutex::new(None);

static ENDS_WITH_READER: AtomicBool = AtomicBool::new(false);

/// Colour is for a terminal, and only if its user has not declined it.
pub fn has_colour(stream: &impl IsTerminal) -> bool {
    stream.is_terminal()
        && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
        && std::env::var_os("TERM").is_none_or(|terminal| terminal != "dumb")
}

/// What a status means to the person who reads it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Tone {
    Good,
    Active,
    Attention,
    Fresh,
    Bad,
    Quiet,
    Plain,
}

impl Tone {
    pub fn of(status: &str) -> Self {
        match status {
            "idle" | "ok" => Self::Good,
            "busy" | "shell" | "running" | "working" => Self::Active,
            "waiting" | "starting" | "login" | "reap" => Self::Attention,
            "unseen" => Self::Fresh,
            "NG" | "failed" => Self::Bad,
            "asleep" | "stopped" | "archived" | "deleted" | "keep" | "kept" | "offline" => Self::Quiet,
            _ => Self::Plain,
        }
    }

    fn style(self) -> Style {
        match self {
            Self::Good => AnsiColor::Green.on_default(),
            Self::Active => AnsiColor::Cyan.on_default(),
            Self::Attention => AnsiColor::Yellow.on_default().bold(),
            Self::Fresh => AnsiColor::Magenta.on_default().bold(),
            Self::Bad => AnsiColor::Red.on_default().bold(),
            Self::Quiet => Style::new().dimmed(),
            Self::Plain => Style::new(),
        }
    }
}

/// Writes to stdout as it stands. A reader that has left, as `head` does, changes nothing else.
pub fn raw(text: &str) {
    write(|stdout| stdout.write_all(text.as_bytes()));
}

fn write(print: impl FnOnce(&mut BufWriter<StdoutLock>) -> io::Result<()>) {
    let mut stdout = BufWriter::new(stdout().lock());
    match print(&mut stdout).and_then(|()| stdout.flush()) {
        Ok(()) => {}
        Err(error) if error.kind() == ErrorKind::BrokenPipe => {
            if ENDS_WITH_READER.load(Ordering::Relaxed) {
                std::process::exit(0)
            }
        }
        Err(error) => {
            failure(format!("cannot write the output: {error}"));
            std::process::exit(1)
        }
    }
}

/// For a verb that would print for ever: ends the program once its reader has left.
pub fn end_with_reader() {
    ENDS_WITH_READER.store(true, Ordering::Relaxed);
    std::thread::spawn(|| {
        while !system::has_no_reader(stdout()) {
            std::thread::sleep(std::time::Duration::from_millis(250));
        }
        std::process::exit(0)
    });
}

/// A result for a person, with a line break after it.
pub fn line(text: impl AsRef<str>) {
    raw(&format!("{}\n", harmless_text(text.as_ref())));
}

/// As [`line`], for ccs's own words. A command in backquotes is made to reach the chosen machine.
pub fn advice(text: impl AsRef<str>) {
    line(machine::chosen().advice(text.as_ref()));
}

pub fn json(value: &(impl serde::Serialize + ?Sized)) {
    write(|stdout| {
        serde_json::to_writer(&mut *stdout, value).map_err(Into::into).and_then(|()| stdout.write_all(b"\n"))
    });
}

pub fn help(help: &StyledStr) {
    if has_colour(&stdout()) {
        let heading = *Styles::default().get_header();
        raw(&help.ansi().to_string().replace("\nExamples:\n", &format!("\n{heading}Examples:{heading:#}\n")));
    } else {
        raw(&help.to_string());
    }
}

/// Keeps back all that goes to stderr until it is dropped, for a verb that draws the whole screen.
pub struct HeldNotes(());

pub fn hold_notes() -> HeldNotes {
    *HELD.lock().unwrap() = Some(String::new());
    HeldNotes(())
}

impl Drop for HeldNotes {
    fn drop(&mut self) {
        let held = HELD.lock().unwrap().take();
        to_stderr(&held.unwrap_or_default());
    }
}

fn to_stderr(text: &str) {
    match &mut *HELD.lock().unwrap() {
        // Each connection of a long-lived verb brings the same warnings again.
        Some(held) if held.contains(text) => {}
        Some(held) => held.push_str(text),
        None => drop(stderr().write_all(text.as_bytes())),
    }
}

/// Writes to stderr with no prefix and no line break, as a picker does.
pub fn prompt(text: &str) {
    to_stderr(&harmless_text(text));
}

fn prefixed(tone: Tone, text: &str) {
    let style = if has_colour(&stderr()) { tone.style() } else { Style::new() };
    to_stderr(&format!("{style}ccs:{style:#} {}\n", harmless_text(&shortened(text))));
}

/// A warning or hint, on stderr.
pub fn note(text: impl AsRef<str>) {
    prefixed(Tone::Attention, &machine::chosen().advice(text.as_ref()));
}

/// The cause of a failure, on stderr.
pub fn failure(text: impl AsRef<str>) {
    prefixed(Tone::Bad, text.as_ref());
}

pub fn error(error: &Error) {
    failure(&error.message);
    for line in error.data.screen.iter().flat_map(|screen| screen.lines()) {
        prompt(&format!("  | {line}\n"));
    }
    error.data.hint.iter().for_each(note);
}

/// Epoch seconds as a local date and time.
pub fn time(seconds: Option<u64>) -> String {
    let moment = seconds.and_then(|seconds| jiff::Timestamp::from_second(seconds.try_into().ok()?).ok());
    let local = moment.map(|moment| jiff::tz::TimeZone::system().to_datetime(moment));
    local.map_or("-".into(), |local| local.strftime("%Y-%m-%d %H:%M").to_string())
}

/// A path for a person, with `~` for the home directory.
pub fn path(path: &Path) -> String {
    let home = std::env::var_os("HOME").filter(|home| home.len() > 1);
    match home.and_then(|home| path.strip_prefix(home).ok()) {
        Some(rest) if rest.as_os_str().is_empty() => "~".into(),
        Some(rest) => format!("~/{}", rest.display()),
        None => path.display().to_string(),
    }
}

/// A sentence with `~` for the home directory, in each path that is a word of its own and so not quoted.
pub fn shortened(text: &str) -> String {
    match std::env::var("HOME") {
        Ok(home) if home.len() > 1 => format!(" {text}").replace(&format!(" {home}/"), " ~/")[1..].into(),
        _ => text.into(),
    }
}

/// Aligned columns with two spaces between them, each row on one line.
pub fn columns<const N: usize>(rows: impl IntoIterator<Item = [String; N]>) -> String {
    align(rows, |_, _, _| Style::new())
}

/// `style` is given a cell's row, column and text.
fn align<const N: usize>(
    rows: impl IntoIterator<Item = [String; N]>,
    style: impl Fn(usize, usize, &str) -> Style,
) -> String {
    let rows: Vec<_> =
        rows.into_iter().map(|row| row.map(|cell| harmless_line(&cell).into_owned())).collect();
    let widths: [_; N] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].width()).max().unwrap_or(0));
    let mut text = String::new();
    for (number, row) in rows.iter().enumerate() {
        for (column, (cell, width)) in row.iter().zip(widths).enumerate() {
            match style(number, column, cell) {
                style if style.is_plain() || cell.is_empty() => text.push_str(cell),
                style => text.push_str(&format!("{style}{cell}{style:#}")),
            }
            text.extend(std::iter::repeat_n(' ', width + 2 - cell.width()));
        }
        text.truncate(text.trim_end_matches(' ').len());
        text.push('\n');
    }
    text
}

pub fn table<const N: usize>(header: [&str; N], rows: impl IntoIterator<Item = [String; N]>) {
    let colour = has_colour(&stdout());
    raw(&align(std::iter::once(header.map(str::to_owned)).chain(rows), |row, column, cell| match row {
        0 if colour => Style::new().bold(),
        _ if colour && STATUS_COLUMNS.contains(&header[column]) => Tone::of(cell).style(),
        _ => Style::new(),
    }));
}

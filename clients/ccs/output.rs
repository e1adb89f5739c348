//! All that the CLI prints. Text from sessions and callers is shown, never obeyed by the terminal.

use std::io::{ErrorKind, Write};
use std::path::Path;

use ccs::api::Error;
use ccs::rules::text::{harmless_line, harmless_text};
use unicode_width::UnicodeWidthStr;

/// Writes to stdout as it stands. A reader that has left, as `head` does, ends the program quietly.
pub fn raw(text: &str) {
    let mut stdout = std::io::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Ok(()) => {}
        Err(error) if error.kind() == ErrorKind::BrokenPipe => std::process::exit(0),
        Err(error) => {
            note(format!("cannot write the output: {error}"));
            std::process::exit(1)
        }
    }
}

/// A result for a person, with a line break after it.
pub fn line(text: impl AsRef<str>) {
    raw(&format!("{}\n", harmless_text(text.as_ref())));
}

pub fn json(value: &impl serde::Serialize) {
    raw(&(serde_json::to_string(value).expect("plain data") + "\n"));
}

/// Writes to stderr with no prefix and no line break, as a picker does.
pub fn prompt(text: &str) {
    let _ = std::io::stderr().write_all(harmless_text(text).as_bytes());
}

/// A warning, hint or error, on stderr.
pub fn note(text: impl AsRef<str>) {
    prompt(&format!("ccs: {}\n", text.as_ref()));
}

pub fn error(error: &Error) {
    note(&error.message);
    for line in error.data.screen.iter().flat_map(|screen| screen.lines()) {
        prompt(&format!("  | {line}\n"));
    }
    error.data.hint.iter().for_each(note);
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

/// Aligned columns with two spaces between them, each row on one line.
pub fn columns<const N: usize>(rows: impl IntoIterator<Item = [String; N]>) -> String {
    let rows: Vec<_> =
        rows.into_iter().map(|row| row.map(|cell| harmless_line(&cell).into_owned())).collect();
    let widths: [_; N] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].width()).max().unwrap_or(0));
    let mut text = String::new();
    for row in &rows {
        for (cell, width) in row.iter().zip(widths) {
            text.push_str(cell);
            text.extend(std::iter::repeat_n(' ', width + 2 - cell.width()));
        }
        text.truncate(text.trim_end_matches(' ').len());
        text.push('\n');
    }
    text
}

pub fn table<const N: usize>(header: [&str; N], rows: impl IntoIterator<Item = [String; N]>) {
    raw(&columns(std::iter::once(header.map(str::to_owned)).chain(rows)));
}

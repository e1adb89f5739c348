//! Keeping users' text as text: in a shell, in a tmux command and on a terminal.

use std::borrow::Cow;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// One word for a POSIX shell, quoted only where it has to be.
pub fn shell_word(text: &str) -> Cow<'_, str> {
    let plain = |c: char| c.is_ascii_alphanumeric() || "_-./:@+,".contains(c);
    if !text.is_empty() && text.chars().all(plain) {
        return text.into();
    }
    format!("'{}'", text.replace('\'', r"'\''")).into()
}

pub fn shell_path(path: &Path) -> String {
    shell_word(&path.to_string_lossy()).into_owned()
}

pub fn shell_line<S: AsRef<str>>(words: &[S]) -> String {
    words.iter().map(|word| shell_word(word.as_ref())).collect::<Vec<_>>().join(" ")
}

/// One tmux argument. tmux takes a final `;` for the end of the command.
pub fn tmux_argument(text: &str) -> Cow<'_, str> {
    text.strip_suffix(';').map_or(text.into(), |start| format!(r"{start}\;").into())
}

/// JSON that every tmux hands back unchanged. Some releases rewrite `$` and rare characters on output.
pub fn ascii_json(value: &impl serde::Serialize) -> String {
    let mut ascii = String::new();
    for unit in serde_json::to_string(value).expect("plain data").encode_utf16() {
        match u8::try_from(unit) {
            Ok(byte) if byte < 0x7f && byte != b'$' => ascii.push(byte.into()),
            _ => ascii.push_str(&format!("\\u{unit:04x}")),
        }
    }
    ascii
}

fn steers_terminal(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn spell_out(text: &str, escaped: impl Fn(char) -> bool) -> Cow<'_, str> {
    if !text.contains(&escaped) {
        return text.into();
    }
    text.chars().map(|c| if escaped(c) { c.escape_default().to_string() } else { c.to_string() }).collect()
}

/// One line that a terminal shows and does not obey.
pub fn harmless_line(text: &str) -> Cow<'_, str> {
    spell_out(text, steers_terminal)
}

/// As [`harmless_line`], keeping line breaks and tabs.
pub fn harmless_text(text: &str) -> Cow<'_, str> {
    spell_out(text, |c| steers_terminal(c) && c != '\n' && c != '\t')
}

/// As [`harmless_text`], keeping the sequences that set colours, and the ends of Windows lines.
pub fn harmless_but_for_colour(text: &str) -> String {
    static KEPT: LazyLock<Regex> =
        LazyLock::new(|| Regex::new("\x1b\\[[0-9;:]*m|\r\n").expect("a valid pattern"));
    let (mut shown, mut done) = (String::with_capacity(text.len()), 0);
    for kept in KEPT.find_iter(text) {
        shown.extend([&harmless_text(&text[done..kept.start()]), kept.as_str()]);
        done = kept.end();
    }
    shown + &harmless_text(&text[done..])
}

/// Such as `1 commit` or `2 commits`.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Such as `a, b and c`. Of a long list it gives the first, and how many more there are.
pub fn some_of(items: impl IntoIterator<Item = impl ToString>) -> String {
    let mut items = items.into_iter();
    let mut names: Vec<_> = items.by_ref().take(20).map(|item| item.to_string()).collect();
    names.extend(Some(items.count()).filter(|more| *more > 0).map(|more| format!("{more} more")));
    match names.pop() {
        Some(last) if !names.is_empty() => format!("{} and {last}", names.join(", ")),
        only => only.unwrap_or_default(),
    }
}

/// At most `columns` wide, with `…` where it was cut.
pub fn cut(text: &str, columns: usize) -> String {
    if text.width() <= columns {
        return text.to_owned();
    }
    let mut used = 0;
    let fits = |c: &char| {
        used += c.width().unwrap_or(1);
        used < columns
    };
    text.chars().take_while(fits).chain(['…']).collect()
}

/// A span such as `5m`, `3h` or `2d`, rounded down.
pub fn age(seconds: u64) -> String {
    match seconds {
        0..3600 => format!("{}m", seconds / 60),
        3600..86400 => format!("{}h", seconds / 3600),
        _ => format!("{}d", seconds / 86400),
    }
}

/// As [`age`], down to seconds and milliseconds.
pub fn span(milliseconds: u64) -> String {
    match milliseconds {
        0..1000 => format!("{milliseconds}ms"),
        1000..120_000 => format!("{}s", milliseconds / 1000),
        120_000..7_200_000 => format!("{}m", milliseconds / 60_000),
        _ => age(milliseconds / 1000),
    }
}

/// The last `count` lines of a screen that hold anything.
pub fn last_lines(screen: &str, count: usize) -> String {
    let lines: Vec<_> = screen.lines().map(str::trim_end).filter(|line| !line.is_empty()).collect();
    lines[lines.len().saturating_sub(count)..].join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shell_words() {
        for (text, word) in
            [("a/b.c", "a/b.c"), ("", "''"), ("a b", "'a b'"), ("$x", "'$x'"), ("it's", r"'it'\''s'")]
        {
            assert_eq!(shell_word(text), word);
        }
    }

    #[test]
    fn ascii_json_reads_back_the_same() {
        let text = "$HOME 日本 😀 \u{7f}\t\\$";
        let json = ascii_json(&text);
        assert!(json.is_ascii() && !json.contains('$'));
        assert_eq!(serde_json::from_str::<String>(&json).unwrap(), text);
    }

    #[test]
    fn escapes_are_spelled_out() {
        assert_eq!(harmless_line("a\x1b[2J\n\u{9b}\u{202e}é"), r"a\u{1b}[2J\n\u{9b}\u{202e}é");
        assert_eq!(harmless_text("a\n\tb\r"), "a\n\tb\\r");
    }

    #[test]
    fn cutting_counts_columns() {
        for (text, shown) in
            [("abcde", "abcde"), ("abcdef", "abcd…"), ("日本語", "日本…"), ("a日本語", "a日…")]
        {
            assert_eq!(cut(text, 5), shown);
        }
    }

    #[test]
    fn ages_round_down() {
        for (seconds, shown) in [(59, "0m"), (3599, "59m"), (3600, "1h"), (86399, "23h"), (86400, "1d")] {
            assert_eq!(age(seconds), shown);
        }
    }
}

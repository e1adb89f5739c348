//! Recognises Claude Code's input box in a captured screen.
//!
//! The registry says `idle` for an empty box, a draft, a history search and an open editor alike, and
//! typing does harm in all but the first. Whatever is not positively an empty box is therefore not one.

/// What a pane shows where the input box should be.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum InputBox {
    /// A plain box that holds nothing, or only a placeholder or a suggestion.
    Empty,
    /// The same, with a draft put aside by Ctrl-S. It takes a message, but the draft would end with claude.
    Stashed,
    /// A box that holds something a person typed, be it only a `!` or a blank line.
    Draft,
    /// No box that takes a message: a dialog, a search, an editor, another view or a shell.
    Absent,
}

/// Judges the output of `tmux capture-pane -p -e`.
pub fn input_box(screen: &str) -> InputBox {
    let rows = rows(screen);
    let Some((above, inside, footer)) = split(&rows) else { return InputBox::Absent };
    let first = text(&inside[0]);
    if !first.starts_with("❯\u{a0}") {
        // Shell mode replaces the mark, and a tall draft scrolls it out of sight.
        let drafted = first.starts_with("!\u{a0}")
            || (inside.len() > 1 && (first.is_empty() || first.starts_with("  ")));
        return if drafted { InputBox::Draft } else { InputBox::Absent };
    }
    let content = &inside[0][2..];
    let footer_says = |words: &[&str]| footer.iter().any(|row| words.iter().any(|w| text(row).contains(w)));
    let cursor = content.iter().position(|cell| cell.reverse);
    // Without a drawn cursor the keyboard may be in the footer, as it is during an inline history search.
    let searching = footer_says(&["search prompt", "no matching"])
        || footer.iter().any(|row| row.iter().filter(|cell| cell.reverse).count() == 1);
    let selecting = footer_says(&["enter to ", "Enter to ", "to select"]);
    // While a subagent's conversation is on view, the box writes to that agent.
    if (cursor.is_none() && (searching || selecting)) || text(content).starts_with("Message @") {
        return InputBox::Absent;
    }
    if inside.len() > 1 || cursor.is_some_and(|column| column > 0) {
        return InputBox::Draft;
    }
    let mut visible = content.iter().filter(|cell| cell.character != ' ');
    let blank = visible.clone().next().is_none();
    let faint = visible.clone().any(|cell| cell.dim) && visible.all(|cell| cell.dim || cell.reverse);
    // With colours off a placeholder looks like a draft, but these hints show only below an empty box.
    let colourless_placeholder = cursor.is_some()
        && text(content).starts_with("Try \"")
        && footer_says(&["? for shortcuts", "← for agents"]);
    match blank || faint || colourless_placeholder {
        true if above.last().is_some_and(|row| text(row).contains(" stashed")) => InputBox::Stashed,
        true => InputBox::Empty,
        false => InputBox::Draft,
    }
}

#[derive(Clone, Copy, Default)]
struct Cell {
    character: char,
    dim: bool,
    reverse: bool,
}

type Row = Vec<Cell>;

fn text(row: &[Cell]) -> String {
    row.iter().map(|cell| cell.character).collect()
}

/// Finds the rows above, between and below the last two rules.
fn split(rows: &[Row]) -> Option<(&[Row], &[Row], &[Row])> {
    let starts_with = |row: &Row, wanted: &str| row.first().is_some_and(|c| wanted.contains(c.character));
    let bottom = rows.iter().rposition(|row| starts_with(row, "─"))?;
    // A long session name takes the whole upper rule, bar one space before it and one dash after it.
    let top = rows[..bottom].iter().rposition(|row| {
        let line = text(row);
        line.starts_with('─') || (line.trim_end().ends_with(" ─") && !line.starts_with(['❯', '!']))
    })?;
    let (inside, footer) = (&rows[top + 1..bottom], &rows[bottom + 1..]);
    // Claude Code indents its footer. Anything at the margin was printed over a box that it left behind.
    let live = footer.iter().all(|row| row.is_empty() || starts_with(row, " "));
    (live && !inside.is_empty()).then_some((&rows[..top], inside, footer))
}

/// Splits a capture into cells. Attributes carry over from one row to the next, as tmux writes them.
fn rows(screen: &str) -> Vec<Row> {
    let mut rows = Vec::new();
    let mut pen = Cell::default();
    for line in screen.lines() {
        let mut row = Row::new();
        let mut characters = line.chars();
        let reverse_before = pen.reverse;
        while let Some(character) = characters.next() {
            match character {
                '\x1b' => match characters.next() {
                    Some('[') => {
                        let codes: String =
                            characters.by_ref().take_while(|c| !c.is_ascii_alphabetic()).collect();
                        set_attributes(&mut pen, &codes);
                    }
                    // A hyperlink runs up to the next ESC, whose backslash is dropped with it.
                    Some(']') => {
                        let end = characters.find(|c| matches!(c, '\x1b' | '\x07'));
                        if end == Some('\x1b') {
                            characters.next();
                        }
                    }
                    _ => {}
                },
                _ if character.is_control() => {}
                _ => row.push(Cell { character, ..pen }),
            }
        }
        // tmux drops blanks at the end of a row, the drawn cursor among them, but keeps their attributes.
        if pen.reverse && !row.last().map_or(reverse_before, |cell| cell.reverse) {
            row.push(Cell { character: ' ', ..pen });
        }
        rows.push(row);
    }
    rows
}

fn set_attributes(pen: &mut Cell, codes: &str) {
    let mut codes = codes.split(';');
    while let Some(code) = codes.next() {
        match code {
            "" | "0" => *pen = Cell::default(),
            "2" => pen.dim = true,
            "22" => pen.dim = false,
            "7" => pen.reverse = true,
            "27" => pen.reverse = false,
            // The numbers of a colour are not attributes.
            "38" | "48" | "58" => {
                let numbers = if codes.next() == Some("2") { 3 } else { 1 };
                codes.nth(numbers - 1);
            }
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SCREENS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/screens");

    fn boxed(inside: &str, footer: &str) -> String {
        format!("● earlier\n────────\n{inside}\n\x1b[0m────────\n{footer}\n\n")
    }

    /// The files are captures of Claude Code 2.1.358, and their names start with the right verdict.
    #[test]
    fn real_screens() {
        let mut judged = 0;
        for file in std::fs::read_dir(SCREENS).unwrap().map(Result::unwrap) {
            let name = file.file_name().into_string().unwrap();
            let expected = match name.split(['-', '.']).next() {
                Some("empty") => InputBox::Empty,
                Some("stashed") => InputBox::Stashed,
                Some("draft") => InputBox::Draft,
                _ => InputBox::Absent,
            };
            assert_eq!(input_box(&std::fs::read_to_string(file.path()).unwrap()), expected, "{name}");
            judged += 1;
        }
        assert!(judged > 30);
    }

    #[test]
    fn made_up_screens() {
        for (inside, footer, expected) in [
            ("❯\u{a0}\x1b[2mrun the tests", "", InputBox::Empty),
            ("❯\u{a0}", "  \x1b]8;;https://example.com\x1b\\#12\x1b]8;;\x1b\\", InputBox::Empty),
            ("❯\u{a0}", "  \x1b[7m main \x1b[0m", InputBox::Empty),
            ("❯\u{a0}\x1b[38;2;2;2;2mcoloured", "", InputBox::Draft),
            ("❯\u{a0}\x1b[38;5;2mcoloured", "", InputBox::Draft),
            ("❯\u{a0}/mo\x1b[7md\x1b[0;2mel", "", InputBox::Draft),
            ("❯\u{a0}────\n  ────", "", InputBox::Draft),
            ("❯\u{a0}\x1b[7m \x1b[0m\n  below", "", InputBox::Draft),
            ("❯\u{a0}\x1b[7mM\x1b[0;2message @helper…", "", InputBox::Absent),
            ("❯\u{a0}", "  ? for shortcuts\n$ ", InputBox::Absent),
            ("\n\n", "", InputBox::Draft),
            ("❯ 1. Yes", "", InputBox::Absent),
        ] {
            assert_eq!(input_box(&boxed(inside, footer)), expected, "{inside:?} {footer:?}");
        }
    }

    #[test]
    fn typed_text_is_never_an_empty_box() {
        let mut random = fastrand::Rng::with_seed(3);
        let pieces = ["a", " ", "─", " ─", "❯\u{a0}", "!", "\n  ", "日", "Try \"", "\x1b[7m", "\x1b[0m"];
        for _ in 0..5000 {
            let mut some = || (0..random.usize(..5)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            let (before, after): (String, String) = (some(), some());
            let screen = boxed(&format!("❯\u{a0}{before}x{after}"), "  ⏸ manual mode on");
            assert_ne!(input_box(&screen), InputBox::Empty, "{screen:?}");
        }
    }
}

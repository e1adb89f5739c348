//! Recognises Claude Code's input box in a captured screen.
//!
//! The registry says `idle` for an empty box, a draft, a history search and an open editor alike, and
//! typing does harm in all but the first. Whatever is not positively an empty box is therefore not one.

mod cells;
mod flat;

use cells::{Row, rows, text};

/// In a narrower pane, Claude Code has no room for the word that tells of a stashed draft.
const STASH_COLUMNS: usize = 14;

/// Less than this may be a shell's prompt.
const TALL_DRAFT_BYTES: usize = 8;

/// What a pane shows where the input box should be.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum InputBox {
    /// A plain box that holds nothing, or only a placeholder or a suggestion.
    Empty,
    /// The same, with a draft put aside by Ctrl-S. It takes a message, but the draft would end with claude.
    Stashed,
    /// An empty box in a pane that is too narrow to show whether a draft is stashed.
    Cramped,
    /// A box that holds something a person typed, be it only a `!` or a blank line.
    Draft,
    /// No box that takes a message: a dialog, a search, an editor, another view or a shell.
    Absent,
}

impl InputBox {
    pub fn takes_a_message(self) -> bool {
        matches!(self, Self::Empty | Self::Stashed | Self::Cramped)
    }
}

/// A screen, taken apart at its input box.
#[derive(Debug, Clone, PartialEq)]
pub struct Shown {
    pub state: InputBox,
    /// What is visible of the conversation.
    pub above: String,
    /// What is visible in the box, with its mark. A tall draft shows only its end.
    pub inside: String,
    pub footer: String,
}

impl Shown {
    /// Reads the output of `tmux capture-pane -p -e`.
    pub fn of(screen: &str) -> Self {
        let rows = rows(screen);
        let lines = |rows: &[Row]| rows.iter().map(|row| text(row)).collect::<Vec<_>>().join("\n");
        let Some((above, inside, footer)) = split(&rows) else { return flat::shown(&lines(&rows)) };
        let state = match judge(above, inside, footer) {
            InputBox::Empty if rows[rows.len() - footer.len() - 1].len() < STASH_COLUMNS => InputBox::Cramped,
            state => state,
        };
        Self { state, above: lines(above), inside: lines(inside), footer: lines(footer) }
    }

    /// Whether the box holds a draft of which all that shows is a piece of `text`.
    pub fn holds_part_of(&self, text: &str) -> bool {
        let bare =
            |text: &str| text.chars().filter(|c| c.is_ascii_graphic() || c.is_alphanumeric()).collect();
        let whole: String = bare(text);
        // In screen reader mode, a tall draft fills the screen and leaves nothing of the box.
        if self.state == InputBox::Absent {
            let visible: String = bare(&self.above);
            return visible.len() >= TALL_DRAFT_BYTES && whole.contains(&visible);
        }
        let visible: String = bare(self.inside.strip_prefix(['❯', '!', '$']).unwrap_or(&self.inside));
        self.state == InputBox::Draft
            && (whole.contains(&visible) || between_pastes(&visible).all(|piece| whole.contains(piece)))
    }

    /// Whether the last lines of the conversation say that its turn was interrupted.
    pub fn ends_interrupted(&self) -> bool {
        let lines = self.above.lines().rev().filter(|line| !line.trim().is_empty());
        let mut of_turn = lines.take(3).take_while(|line| !line.starts_with(['❯', '●', '⏺']));
        of_turn.any(|line| line.contains("Interrupted · What") || line.contains("declined to answer"))
    }

    pub fn keeps_no_transcript(&self) -> bool {
        self.footer.contains("Transcript saving is off")
    }

    /// In vim's insert mode, the first Escape only leaves that mode.
    pub fn is_inserting(&self) -> bool {
        self.footer.contains("-- INSERT")
    }

    /// Ctrl-C was pressed a moment ago, and another would end claude.
    pub fn is_about_to_exit(&self) -> bool {
        self.footer.to_lowercase().contains("ctrl+c a") || self.footer.contains("Ctrl-C a")
    }

    /// Ctrl-Z was pressed, and claude waits for a signal to go on.
    pub fn is_suspended(&self) -> bool {
        let words: String = self.above.split_whitespace().collect();
        self.state == InputBox::Absent && words.contains("suspended.Run`fg`")
    }
}

/// The box shows a long paste as `[Pasted text #1 +9 lines]`, here without its spaces.
fn between_pastes(visible: &str) -> impl Iterator<Item = &str> {
    let mut pieces = visible.split("[Pastedtext#");
    pieces.next().into_iter().chain(pieces.map(|piece| piece.split_once(']').map_or(piece, |(_, rest)| rest)))
}

/// Judges the output of `tmux capture-pane -p -e`.
pub fn input_box(screen: &str) -> InputBox {
    Shown::of(screen).state
}

fn judge(above: &[Row], inside: &[Row], footer: &[Row]) -> InputBox {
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

/// Finds the rows above, between and below the last two rules.
fn split(rows: &[Row]) -> Option<(&[Row], &[Row], &[Row])> {
    let starts_with = |row: &Row, wanted: &str| row.first().is_some_and(|c| wanted.contains(c.character));
    let bottom = rows.iter().rposition(|row| starts_with(row, "─"))?;
    // A long session name takes the whole upper rule, bar one space before it and one dash after it.
    let top = rows[..bottom].iter().rposition(|row| {
        let line = text(row);
        line.starts_with('─') || (line.trim_end().ends_with(" ─") && !line.starts_with(['❯', '!']))
    });
    let (inside, footer) = (&rows[top.map_or(0, |top| top + 1)..bottom], &rows[bottom + 1..]);
    // Outside full screen, a tall draft pushes the upper rule out of sight.
    let is_tall_draft = || {
        footer.iter().any(|row| flat::names_mode(&text(row)))
            && inside.iter().skip(1).all(|row| row.is_empty() || starts_with(row, " "))
    };
    let top = top.or(is_tall_draft().then_some(0))?;
    // Claude Code indents its footer. Anything at the margin was printed over a box that it left behind.
    let live = footer.iter().all(|row| row.is_empty() || starts_with(row, " "));
    (live && !inside.is_empty()).then_some((&rows[..top], inside, footer))
}

#[cfg(test)]
mod tests {
    use super::*;

    const SCREENS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/screens");

    fn boxed(inside: &str, footer: &str) -> String {
        let rule = "─".repeat(20);
        format!("● earlier\n{rule}\n{inside}\n\x1b[0m{rule}\n{footer}\n\n")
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
                Some("cramped") => InputBox::Cramped,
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
    fn a_box_without_its_upper_rule() {
        let below = |footer| input_box(&format!("  one\n  two\n{}\n{footer}", "─".repeat(20)));
        assert_eq!(below("  ⏸ manual mode on"), InputBox::Draft);
        assert_eq!(below(" Do you want to proceed?\n ❯ 1. Yes"), InputBox::Absent);
    }

    #[test]
    fn a_draft_is_known_by_its_text() {
        for (inside, text, expected) in [
            ("❯\u{a0}one two\n  three", "one two three", true),
            ("  the end of\n  a tall one", "this is the end of a tall one", true),
            ("❯\u{a0}see [Pasted text #2 +60 lines] now", "see all of it now", true),
            ("!\u{a0}sleep 9", "<bash-input>sleep 9</bash-input>", true),
            ("❯\u{a0}one two, and mine", "one two", false),
            ("❯\u{a0}one two?", "one two", false),
            ("❯\u{a0}[Pasted text #2 +60 lines] mine", "one two", false),
            ("❯\u{a0}", "one two", false),
        ] {
            assert_eq!(Shown::of(&boxed(inside, "")).holds_part_of(text), expected, "{inside}");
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

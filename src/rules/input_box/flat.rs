//! The screen in screen reader mode, which has no rules, colours or drawn cursor.
//!
//! There the footer comes first, and the box is a last line that starts with `$`.

use super::{InputBox, Shown};

/// The footer names the permission mode, which tells the box from a shell's prompt.
const MODES: [&str; 6] =
    [" mode on", " edits on", " permissions on", " ask on", "? for shortcuts", SHELL_MODE];
const SHELL_MODE: &str = "! for shell mode";

/// How many lines of notices and of the user's status line may lie between the mode and the box.
const NOTICES: usize = 8;

pub fn names_mode(line: &str) -> bool {
    MODES.iter().any(|mode| line.contains(mode))
}

pub fn shown(screen: &str) -> Shown {
    let lines: Vec<_> = screen.trim_end().lines().map(|line| line.trim_end_matches(' ')).collect();
    let absent = || Shown {
        state: InputBox::Absent,
        above: screen.to_owned(),
        inside: String::new(),
        footer: String::new(),
    };
    let is_marked = |line: &&str| line.starts_with("$\u{a0}") || line.starts_with("!\u{a0}");
    // Claude Code wipes its box when it prints more, so one with a mark is the present one.
    let mark =
        lines.iter().position(is_marked).or(lines.len().checked_sub(1).filter(|last| lines[*last] == "$"));
    let end = mark.unwrap_or(lines.len());
    // An indented footer belongs to an ordinary box, below which a shell has taken over.
    let is_footer = |at: &usize| !lines[*at].starts_with(' ') && names_mode(lines[*at]);
    // After a tall draft has been erased, the box is all that is left.
    let start = (end.saturating_sub(NOTICES)..end).rev().find(is_footer).or((lines == ["$"]).then_some(0));
    let Some(start) = start else { return absent() };
    let (inside, footer) = (lines[end..].join("\n"), lines[start..end].join("\n"));
    let state = match inside.as_str() {
        _ if footer.contains("search prompt") || footer.contains("no matching") => return absent(),
        _ if footer.contains(SHELL_MODE) => InputBox::Draft,
        "" => return absent(),
        "$" if footer.split_whitespace().any(|word| word == "stashed") => InputBox::Stashed,
        "$" => InputBox::Empty,
        _ => InputBox::Draft,
    };
    Shown { state, above: lines[..start].join("\n"), inside, footer }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn screens() {
        for (screen, expected) in [
            ("claude: hi\nmanual mode on\neffort: medium\n$\n\n", InputBox::Empty),
            ("$\n\n", InputBox::Empty),
            ("accept edits on\n$", InputBox::Empty),
            ("manual mode on\neffort: medium  ·  draft stashed\n$", InputBox::Stashed),
            ("manual mode on\n$\u{a0} draft", InputBox::Draft),
            ("manual mode on\n$\u{a0} draft\nplan mode on\n$", InputBox::Draft),
            ("claude: hi\n! for shell mode\neffort: medium", InputBox::Draft),
            ("search prompts: manual mode on\n$", InputBox::Absent),
            ("Select with numbers [1-4].\ntab to amend", InputBox::Absent),
            ("manual mode on\n$\nClaude Code is suspended.", InputBox::Absent),
            ("$ ls\nnotes\n$", InputBox::Absent),
            ("  ⏸ manual mode on\n$", InputBox::Absent),
            ("", InputBox::Absent),
        ] {
            assert_eq!(shown(screen).state, expected, "{screen:?}");
        }
    }
}

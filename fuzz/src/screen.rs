//! The reader of Claude Code's input box.

use ccs::rules::input_box::{InputBox, input_box};

/// What stands above a box never changes the verdict, and a draft never passes for an empty box.
pub fn input(text: &str) {
    let rule = "─".repeat(20);
    let boxed = |inside: &str| format!("\x1b[0m{rule}\n❯\u{a0}{inside}\n{rule}\n  footer\n");
    if input_box(text) == InputBox::Empty {
        assert!(text.contains("❯") && text.contains('─'));
    }
    let below_it = input_box(&format!("{text}\n{}", boxed("\x1b[7m \x1b[0m")));
    assert!(matches!(below_it, InputBox::Empty | InputBox::Stashed));

    // Claude Code indents a draft's later lines.
    let draft = text.replace(|c: char| c.is_control() && c != '\n', "").replace('\n', "\n  ");
    if !draft.trim_matches(' ').is_empty() {
        for cursor in ["", "\x1b[7m \x1b[0m"] {
            assert_ne!(input_box(&boxed(&format!("{draft}{cursor}"))), InputBox::Empty);
        }
    }
}

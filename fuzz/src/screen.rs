//! The readers of Claude Code's screen and key bindings.

use ccs::rules::input_box::{InputBox, Shown, input_box};
use ccs::rules::keys::Keymap;
use ccs::rules::turn::report;
use ccs::rules::{chosen, pane, rewind};

/// What stands above a box never changes the verdict, and a draft never passes for an empty box.
pub fn input(text: &str) {
    let rule = "─".repeat(20);
    let boxed = |inside: &str| format!("\x1b[0m{rule}\n❯\u{a0}{inside}\n{rule}\n  footer\n");
    if input_box(text) == InputBox::Empty {
        assert!(text.contains('$') || (text.contains("❯") && text.contains('─')));
    }
    let below_it = input_box(&format!("{text}\n{}", boxed("\x1b[7m \x1b[0m")));
    assert!(below_it.takes_a_message());

    // Claude Code indents a draft's later lines.
    let draft = text.replace(|c: char| c.is_control() && c != '\n', "").replace('\n', "\n  ");
    if !draft.trim_matches(' ').is_empty() {
        for cursor in ["", "\x1b[7m \x1b[0m"] {
            assert!(!input_box(&boxed(&format!("{draft}{cursor}"))).takes_a_message());
        }
    }
}

/// The other readers of a screen take any screen. The first line is a prompt or a reply to look for.
pub fn readers(text: &str) {
    let (said, screen) = text.split_once('\n').unwrap_or_default();
    let shown = Shown::of(screen);
    assert!(!shown.holds_part_of(said) || shown.state == InputBox::Draft);
    assert!(!shown.is_suspended() || !shown.state.takes_a_message());
    let _ = (shown.ends_interrupted(), pane::dialog(screen), report::is_whole(screen, said));
    assert!(chosen::mode_on_screen(screen).is_none_or(|mode| chosen::MODES.contains(&mode)));
    assert!(rewind::undone(screen, [(said, said), (screen, said)].into_iter()) <= 2);
    assert!(!ccs::rules::setup::on_screen(screen, said.len()).line.contains('\n'));
    let _ = report::reply(screen.as_bytes(), 0, 0, |prompt| prompt == said);
}

/// Whatever the user has bound, ccs can take text out of the box, and no key does two things.
pub fn keys(text: &str) {
    let keymap = Keymap::parse(text);
    let keys: Vec<_> = [keymap.submit(), keymap.newline(), keymap.cancel()].into_iter().flatten().collect();
    assert!(
        keys.iter()
            .all(|one| !one.is_empty() && keys.iter().filter(|other| other.starts_with(one)).count() == 1)
    );
    assert!(!keymap.erase().is_empty());
}

//! Telling from the screen that `/rewind` has undone turns, which nothing else shows until the next message.

use super::message::letters;

/// How many letters of a text's end are looked for. A reply of that length needs no prompt to vouch for it.
const LETTERS: usize = 40;

fn end(text: &str) -> String {
    let letters: Vec<_> = letters(text).chars().collect();
    letters[letters.len().saturating_sub(LETTERS)..].iter().collect()
}

/// How many of the newest turns are plainly not in the conversation that `screen` shows above the input box.
/// `turns` are prompts with their replies, newest first. Where the screen does not tell, none is.
pub fn undone<'a>(screen: &str, turns: impl Iterator<Item = (&'a str, &'a str)>) -> usize {
    // The user has scrolled up.
    if screen.contains("ump to bottom") || screen.contains(" new message") {
        return 0;
    }
    let has_banner = screen.lines().take(4).any(|line| line.contains("Claude Code v"));
    let has_prompts = screen.lines().any(|line| line.starts_with('❯') || line.starts_with("you: "));
    let has_replies = screen.lines().any(|line| line.starts_with(['●', '⏺']) || line.starts_with("claude: "));
    if has_banner && !has_prompts && !has_replies {
        return turns.count();
    }
    let shown = letters(screen);
    let is_shown = |(prompt, reply): (&str, &str)| {
        let (prompt, reply) = (end(prompt), end(reply));
        let after_prompt = shown.find(&prompt).map(|at| &shown[at + prompt.len()..]);
        let where_to_look = after_prompt.or((reply.chars().count() == LETTERS).then_some(&shown));
        where_to_look.is_some_and(|text| text.contains(&reply))
    };
    let mut turns = turns.peekable();
    // The newest reply may be drawn otherwise than it was written, so its prompt alone speaks for it.
    if turns.peek().is_some_and(|(prompt, _)| shown.contains(&end(prompt))) {
        return 0;
    }
    turns.position(is_shown).unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_the_screen_shows() {
        let long = "A reply that is long enough to be known without its prompt, in **Markdown**.";
        let turns = [("third task", "done"), ("second task", long), ("first task", "done")];
        for (screen, expected) in [
            ("❯ first task\n● done\n❯ third task\n● done", 0),
            ("❯ second task\n● known without its prompt\n❯ third task\n● drawn otherwise", 0),
            ("  long enough to be known without its prompt, in\n  Markdown.\n✻ Brewed", 1),
            ("Claude Code v2\n❯ first task\n● done", 2),
            ("Claude Code v2\n  ~/api", 3),
            ("  the output of a tool\n● done", 0),
            ("❯ first task\n● done\n   Jump to bottom (ctrl+End) ↓", 0),
            ("", 0),
        ] {
            assert_eq!(undone(screen, turns.into_iter()), expected, "{screen}");
        }
    }
}

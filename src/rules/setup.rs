//! What a pane runs to set a worktree up, and what its screen says meanwhile.

use std::path::Path;

use super::text::{cut, harmless_line, shell_line, shell_path, shell_word};
use crate::api::ls::{Setup, SetupState};

/// Shell code that runs `script`, and if that succeeds removes the file `due` and goes on with `command`.
pub fn before(script: &[String], due: &Path, place: &Path, command: &str) -> String {
    let again = format!("Mend the cause, and then run: ccs new {}", harmless_line(&shell_path(place)));
    format!(
        "if echo 'ccs: running .ccs/setup' && enter {}\n\
         then rm -f -- {} && {command}\n\
         else printf '\\nccs: .ccs/setup failed with status %s.\\n%s\\n' \"$?\" {}\n\
         fi",
        shell_line(script),
        shell_path(due),
        shell_word(&again),
    )
}

/// A script that is running. It seems to ask when it has left the cursor after what looks like a question.
pub fn on_screen(screen: &str, cursor_column: usize) -> Setup {
    let line = screen.lines().map(str::trim).rfind(|line| !line.is_empty()).unwrap_or_default();
    let is_bar = line.ends_with(']') && !line.contains(['?', '/', ':']);
    let asks = cursor_column > 0 && (line.ends_with(['?', ':', '>', ']']) || line.contains("? ")) && !is_bar;
    Setup { state: if asks { SetupState::Asking } else { SetupState::Running }, line: cut(line, 200) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn questions() {
        for (screen, column, asks) in [
            ("a\nDatabase name: \n\n", 15, true),
            ("Go on? [y/N] ", 13, true),
            ("Ok to proceed? (y) ", 19, true),
            ("Packages to install:\n", 0, false),
            ("Fetching [#####    ]", 20, false),
            ("Installing...", 13, false),
            ("", 0, false),
        ] {
            assert_eq!(on_screen(screen, column).state == SetupState::Asking, asks, "{screen}");
        }
    }
}

//! Each shell's script only hands the line to this program, so it stays right after an upgrade.

mod offer;
mod sources;
pub mod words;

use ccs::api::Result;
use ccs::rules::text::harmless_line;

use self::offer::Offer;
use self::words::Line;
use crate::output;

/// Print the script that makes a shell complete verbs, flags, slugs and repositories
///
/// Load it from the shell's start-up file, with the line for that shell from the examples.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  eval \"$(ccs completions bash)\"
  source <(ccs completions zsh)
  ccs completions fish | source")]
pub struct Args {
    /// The shell
    shell: Shell,
    /// Print the completions of this command line, which ends at the cursor
    #[arg(long, hide = true, allow_hyphen_values = true)]
    line: Option<String>,
    /// The end of the line that bash replaces, which starts after a `=`, `:` or `@`
    #[arg(long, hide = true, allow_hyphen_values = true, default_value = "")]
    word: String,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Shell {
    Bash,
    Zsh,
    Fish,
}

pub fn run(Args { shell, line, word }: Args) -> Result<u8> {
    match (line, shell) {
        (Some(line), _) => output::raw(&answer(shell, &line, &word)),
        (None, Shell::Bash) => output::raw(include_str!("ccs.bash")),
        (None, Shell::Zsh) => output::raw(include_str!("ccs.zsh")),
        (None, Shell::Fish) => output::raw(include_str!("ccs.fish")),
    }
    Ok(0)
}

/// The first line is `files` or `directories`, which the shell completes by itself, or `words`, with one on each later line.
fn answer(shell: Shell, line: &str, replaced: &str) -> String {
    let (before, current, quote) = Line::read(line).at_cursor();
    let candidates = match offer::offer(before.get(1..).unwrap_or_default(), &current) {
        Offer::Files => return "files\n".into(),
        Offer::Directories => return "directories\n".into(),
        Offer::Words(candidates) => candidates,
    };
    let kept = Line::read(line.strip_suffix(replaced).unwrap_or(line)).at_cursor().1;
    let mut text = String::from("words\n");
    // A name that holds a line break or an escape cannot be listed safely.
    for (value, about) in candidates.iter().filter(|(value, _)| harmless_line(value) == **value) {
        text += &match shell {
            Shell::Bash => words::escape(value.strip_prefix(&kept).unwrap_or(value), quote),
            Shell::Zsh => {
                // The script keeps all up to a `@` as it was typed, or zsh would quote a `~` in it.
                let value = &value[current.rfind('@').map_or(0, |at| at + 1)..];
                let value = value.replace('\\', r"\\").replace(':', r"\:");
                if about.is_empty() { value } else { format!("{value}:{about}") }
            }
            Shell::Fish => format!("{value}\t{about}"),
        };
        text.push('\n');
    }
    text
}

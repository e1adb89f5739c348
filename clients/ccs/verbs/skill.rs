use ccs::api::Result;

use crate::output;

const SKILL: &str = include_str!("../../skill/SKILL.md");

/// Print the Claude Code skill that teaches the hub to run other sessions
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  ccs skill
  ccs skill > ~/.cc-hub/.claude/skills/ccs/SKILL.md")]
pub struct Args {}

pub fn run(_: Args) -> Result<u8> {
    output::raw(SKILL);
    Ok(0)
}

#[cfg(test)]
mod tests {
    use clap::Parser;

    use super::*;
    use crate::cli::Cli;

    #[test]
    fn the_parser_takes_every_command_that_the_hub_is_taught() {
        for (text, at_least) in [(SKILL, 20), (ccs::host::hub::INSTRUCTIONS, 5)] {
            assert!(!text.contains("```"), "commands are looked for between single backticks");
            let commands: Vec<_> =
                text.split('`').skip(1).step_by(2).filter(|code| code.starts_with("ccs ")).collect();
            assert!(commands.len() >= at_least);
            for command in commands {
                let words = shlex::split(command)
                    .expect(command)
                    .into_iter()
                    .map(|word| word.replace(['<', '>'], ""));
                if let Err(error) = Cli::try_parse_from(words) {
                    panic!("{command}: {error}");
                }
            }
        }
    }
}

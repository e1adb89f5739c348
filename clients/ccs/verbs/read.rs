use ccs::api::Result;
use ccs::api::read::{ReadParams, Turn};
use ccs::api::wait::TurnOutcome;

use crate::{arguments, client, output};

/// Show the last turns of a session, or its screen
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  ccs read api --turns 3
  ccs read api --screen")]
pub struct Args {
    /// The session
    #[arg(value_parser = arguments::dashed)]
    slug: String,
    /// How many turns to show [default: 1]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    turns: Option<u32>,
    /// Show what claude's pane shows instead
    #[arg(long, conflicts_with = "turns")]
    screen: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(Args { slug, turns, screen, json }: Args) -> Result<u8> {
    let reading = client::call(ReadParams { slug, turns, screen })?;
    match (&reading.screen, reading.turns.as_deref().unwrap_or_default()) {
        _ if json => output::json(&reading),
        (Some(screen), _) => output::line(screen),
        (None, []) => output::note(format!("{} has had no turn yet", reading.slug)),
        (None, turns) => output::line(turns.iter().map(text).collect::<Vec<_>>().join("\n\n")),
    }
    Ok(0)
}

fn text(turn: &Turn) -> String {
    let prompt = turn.prompt.lines().map(|line| format!("> {line}")).collect::<Vec<_>>().join("\n");
    let ending = match (&turn.error, turn.outcome) {
        (Some(error), _) => Some(format!("[failed: {error}]")),
        (None, TurnOutcome::Done) => None,
        (None, outcome) => Some(format!("[{}]", outcome.word())),
    };
    [Some(prompt), turn.reply.clone(), ending].into_iter().flatten().collect::<Vec<_>>().join("\n\n")
}

use ccs::api::Result;
use ccs::api::interrupt::InterruptParams;

use crate::{arguments, client, output};

/// End a session's turn, or close its menu
///
/// It does what Escape does, and nothing between turns. If no reply had begun, the prompt is taken back and
/// printed.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  ccs interrupt api && ccs send api leave the tests alone")]
pub struct Args {
    /// The session
    #[arg(value_parser = arguments::dashed)]
    slug: String,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(Args { slug, json }: Args) -> Result<u8> {
    let result = client::call(InterruptParams { slug })?;
    if json {
        output::json(&result);
    } else if let Some(prompt) = &result.prompt {
        output::note("no reply had begun, so this prompt was taken back:");
        output::line(prompt);
    } else if result.ended.is_none() {
        output::note(format!("{} has no turn to end ({})", result.slug, result.status));
    }
    Ok(0)
}

use ccs::api::Result;
use ccs::api::trust::TrustParams;

use crate::{client, output};

/// Let Claude Code work in a directory without its trust dialog
///
/// Files there, such as hooks and MCP settings, can then run code without asking. So can those in the
/// directories below it, except in other git repositories.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  ccs trust .")]
pub struct Args {
    /// A path, a ghq repository, or repo@branch
    target: String,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(Args { target, json }: Args) -> Result<u8> {
    let trusted = client::call(TrustParams { target })?;
    if json {
        output::json(&trusted);
    } else {
        let state = if trusted.changed { "is now trusted" } else { "was trusted already" };
        output::line(format!("{} {state}.", output::path(&trusted.path)));
    }
    Ok(0)
}

use ccs::api::{Result, VERSION};

use crate::output;

/// Print the version
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  ccs version --short")]
pub struct Args {
    /// Leave out the commit
    #[arg(short, long)]
    short: bool,
}

pub fn run(args: Args) -> Result<u8> {
    output::line(if args.short { env!("CARGO_PKG_VERSION") } else { VERSION });
    Ok(0)
}

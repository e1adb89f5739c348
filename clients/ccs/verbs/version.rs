use ccs::api::hello::HelloParams;
use ccs::api::{Result, VERSION};

use crate::{client, machine, output};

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
    let version = match machine::chosen().host() {
        Some(_) => client::call(HelloParams::default())?.version,
        None => VERSION.into(),
    };
    output::line(if args.short { version.split('+').next().unwrap_or_default() } else { &version });
    Ok(0)
}

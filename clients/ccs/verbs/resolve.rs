use ccs::api::Result;
use ccs::api::resolve::ResolveParams;
use ccs::rules::text::harmless_line;

use crate::{client, output};

/// Print the slug and the directory that a target stands for, creating nothing
#[derive(clap::Args)]
#[command(override_usage = "ccs resolve [OPTIONS] <TARGET|--tmp>")]
#[command(after_help = "\
Examples:
  ccs resolve api@fix-login")]
pub struct Args {
    /// A path, a ghq repository, or repo@branch
    #[arg(required_unless_present = "tmp")]
    target: Option<String>,
    /// Draw a scratch directory
    #[arg(long, conflicts_with = "target")]
    tmp: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(Args { target, tmp, json }: Args) -> Result<u8> {
    let resolved = client::call(ResolveParams { target, tmp, trust: false })?;
    let path = resolved.path.to_string_lossy();
    if json {
        output::json(&resolved);
    } else if std::io::IsTerminal::is_terminal(&std::io::stdout()) {
        output::line(format!("{}\t{}", resolved.slug, harmless_line(&path)));
    } else {
        // Scripts cut the path from this line, so it is exact.
        output::raw(&format!("{}\t{path}\n", resolved.slug));
    }
    Ok(0)
}

use ccs::api::Result;
use ccs::api::promote::PromoteParams;

use crate::{client, output};

/// Make a scratch session permanent
///
/// Its directory is moved, and its conversation goes on there with its labels, under the slug of the
/// new place. The session must be idle, asleep or stopped, or have been ended.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  ccs promote tmp-1a2b3c4d ~/work/parser")]
pub struct Args {
    /// The scratch session
    slug: String,
    /// Where its directory goes: a path that does not exist yet, on the same file system
    #[arg(value_hint = clap::ValueHint::DirPath)]
    directory: String,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(Args { slug, directory, json }: Args) -> Result<u8> {
    let launched = client::call(PromoteParams { slug: slug.clone(), directory })?;
    if json {
        output::json(&launched);
    } else {
        output::line(format!("{slug} is now {}, in {}.", launched.slug, output::path(&launched.path)));
    }
    Ok(0)
}

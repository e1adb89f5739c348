use ccs::api::Result;
use ccs::api::promote::PromoteParams;

use crate::{client, output};

/// Make a scratch session permanent
///
/// Its directory is moved, and its conversation goes on there with its labels, under the slug of the
/// new place. The session must be idle, asleep or stopped, or have been ended.
#[derive(clap::Args)]
#[command(override_usage = "ccs promote [OPTIONS] <SLUG> <DIRECTORY|--name <NAME>>")]
#[command(after_help = "\
Examples:
  ccs promote tmp-1a2b3c4d ~/work/parser
  ccs promote tmp-1a2b3c4d --name parser")]
pub struct Args {
    /// The scratch session
    slug: String,
    /// Where its directory goes: a path that does not exist yet, on the same file system
    #[arg(value_hint = clap::ValueHint::DirPath, required_unless_present = "project")]
    directory: Option<String>,
    /// Make it the git repository local/<user>/NAME under ghq's root
    #[arg(long = "name", value_name = "NAME", conflicts_with = "directory")]
    project: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(Args { slug, directory, project, json }: Args) -> Result<u8> {
    let launched = client::call_for_json(PromoteParams { slug: slug.clone(), directory, name: project })?;
    if json {
        output::json(&launched);
    } else {
        let [now, path] = ["slug", "path"].map(|field| launched[field].as_str().unwrap_or_default());
        output::line(format!("{slug} is now {now}, in {}.", output::path(path.as_ref())));
    }
    Ok(0)
}

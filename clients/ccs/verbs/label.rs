use ccs::api::Result;
use ccs::api::label::LabelParams;

use crate::{arguments, client, output};

/// Set or remove a session's labels, and show them
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  ccs label api state=review pr=7
  ccs label api --remove pr")]
pub struct Args {
    /// The session
    #[arg(value_parser = arguments::dashed)]
    slug: String,
    /// The labels to set
    #[arg(value_name = "KEY=VALUE", value_parser = arguments::label)]
    labels: Vec<(String, String)>,
    /// Remove the label with this key; repeat it for several
    #[arg(long, value_name = "KEY")]
    remove: Vec<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(Args { slug, labels, remove, json }: Args) -> Result<u8> {
    let labelled = client::call(LabelParams { slug, labels: labels.into_iter().collect(), remove })?;
    if json {
        output::json(&labelled);
    } else {
        labelled.labels.iter().for_each(|(key, value)| output::line(format!("{key}={value}")));
    }
    Ok(0)
}

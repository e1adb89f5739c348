use std::path::PathBuf;

use ccs::api::Result;
use ccs::api::fork::ForkParams;
use ccs::api::scripts::ScriptsListParams;

use super::new::Start;
use crate::{approval, arguments, client};

/// Start a session with a copy of another's conversation
///
/// The copy has the same options and environment. On a new branch, it also gets the session's commit and
/// uncommitted work. The session itself is untouched, and may be busy.
#[derive(clap::Args)]
#[command(override_usage = "ccs fork [OPTIONS] <SLUG> <@BRANCH|--tmp> [-- <WORDS>...]")]
#[command(after_help = "\
Examples:
  ccs fork api-fix @fix-by-cache -- try it with a cache instead
  ccs fork . --tmp --attach")]
pub struct Args {
    /// The session to copy
    #[arg(value_parser = arguments::dashed)]
    slug: String,
    /// A new branch in the session's repository
    #[arg(value_name = "@BRANCH", required_unless_present = "tmp", value_parser = branch)]
    branch: Option<String>,
    /// Use a fresh scratch directory, without the session's files
    #[arg(long, conflicts_with = "branch")]
    tmp: bool,
    /// A label, on top of the session's own; may be repeated
    #[arg(long = "label", value_name = "KEY=VALUE", value_parser = arguments::label)]
    labels: Vec<(String, String)>,
    /// Take the first message from a file
    #[arg(long, value_name = "PATH", conflicts_with = "words")]
    prompt_file: Option<PathBuf>,
    #[command(flatten)]
    start: Start,
    /// The first message
    #[arg(last = true)]
    words: Vec<String>,
}

fn branch(word: &str) -> Result<String, String> {
    let name = word.strip_prefix('@').filter(|name| !name.is_empty());
    name.map(str::to_owned).ok_or_else(|| "write @ and the new branch's name, or --tmp".to_owned())
}

pub fn run(Args { slug, branch, tmp, labels, prompt_file, start, words }: Args) -> Result<u8> {
    let prompt = prompt_file.map_or_else(|| Ok(words.join(" ")), |file| arguments::text_file(&file))?;
    let params = ForkParams {
        slug,
        branch,
        tmp,
        prompt: Some(prompt),
        labels: labels.into_iter().collect(),
        leave_setup: start.attach,
    };
    start.check()?;
    let whose = ScriptsListParams { target: None, slug: Some(params.slug.clone()) };
    start.show(&approval::call(whose, || client::call_for_json(params.clone()))?)
}

use ccs::api::ls::LsParams;
use ccs::api::{Method, Result};
use ccs::host::context::Context;
use ccs::session::listing;
use serde_json::json;

use crate::arguments::LabelFilter;
use crate::attention::Group;
use crate::output;

/// Print one line that counts the sessions, for tmux's status bar
///
/// The line is empty if no session is awake. It starts no server, and keeps none alive.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  ccs status
  tmux set-option -g status-right '#(ccs status)'")]
pub struct Args {
    #[command(flatten)]
    filter: LabelFilter,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(Args { filter, json }: Args) -> Result<u8> {
    let context = Context::local();
    context.check(LsParams::NEEDS)?;
    let params = LsParams { labels: filter.labels(), ..LsParams::default() };
    let rows = listing::list(&context, &params, false)?.sessions;
    context.take_warnings().iter().for_each(output::note);
    let count = |group: Group| group.count(&rows);
    if json {
        let [needs_you, working, idle, at_rest] = Group::ALL.map(count);
        output::json(&json!({"needsYou": needs_you, "working": working, "idle": idle, "atRest": at_rest}));
    } else {
        let awake = Group::ALL.into_iter().filter(|group| *group != Group::Resting);
        output::line(awake.filter_map(|group| group.phrase(count(group))).collect::<Vec<_>>().join(", "));
    }
    Ok(0)
}

use ccs::api::ls::{LsParams, Row};
use ccs::api::{Method, Result};
use ccs::host::context::Context;
use ccs::session::listing;
use serde_json::json;

use crate::arguments::LabelFilter;
use crate::attention::Group;
use crate::machine::Scope;
use crate::{everywhere, output};

/// Print one line that counts the sessions, for tmux's status bar
///
/// Sessions at rest are left out. It starts no server on this machine, and keeps none alive.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  ccs status
  tmux set-option -g status-right '#(ccs status)'")]
pub struct Args {
    #[command(flatten)]
    filter: LabelFilter,
    #[command(flatten)]
    scope: Scope,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(Args { filter, scope, json }: Args) -> Result<u8> {
    let (machines, params) = (scope.machines()?, LsParams { labels: filter.labels(), ..LsParams::default() });
    let (own, others): (Vec<_>, Vec<_>) = machines.into_iter().partition(|machine| machine.host().is_none());
    let answers = everywhere::ask(&others, &params);
    let mut rows = if own.is_empty() { Vec::new() } else { without_server(&params)? };
    let (theirs, offline) = everywhere::gather(answers);
    rows.extend(theirs);
    let count = |group: Group| group.count(&rows);
    if json {
        let [needs_you, unseen, working, idle, at_rest] = Group::ALL.map(count);
        output::json(&json!({
            "needsYou": needs_you, "unseen": unseen, "working": working, "idle": idle, "atRest": at_rest, "offline": offline,
        }));
    } else {
        let awake = Group::ALL.into_iter().filter(|group| *group != Group::Resting);
        let offline = (offline > 0).then(|| format!("{offline} offline"));
        let phrases: Vec<_> = awake.filter_map(|group| group.phrase(count(group))).chain(offline).collect();
        output::line(phrases.join(", "));
    }
    Ok(u8::from(own.is_empty() && offline > 0))
}

fn without_server(params: &LsParams) -> Result<Vec<Row>> {
    let context = Context::local();
    context.check(LsParams::NEEDS)?;
    let rows = listing::list(&context, params, false)?.sessions;
    context.take_warnings().iter().for_each(output::note);
    Ok(rows)
}

use std::path::Path;

use ccs::api::Result;
use ccs::api::usage::{Tokens, UsageParams, UsageRow};

use crate::arguments::{self, LabelFilter};
use crate::{client, output};

/// Show how many tokens sessions have used
///
/// A session counts with its subagents and its conversations before a /clear, also after it has ended.
/// Dollars are shown only where Claude Code has written them down, which it does when it exits.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  ccs usage api
  ccs usage --by label=task
  ccs usage --all --since 7d --by day")]
pub struct Args {
    /// Slugs, paths, branches or conversation ids; without any, every session that ccs started
    #[arg(value_name = "NAME", value_parser = arguments::dashed)]
    names: Vec<String>,
    #[command(flatten)]
    filter: LabelFilter,
    /// Count only the messages within this time, such as 30m, 12h or 2d
    #[arg(long, value_name = "DURATION", value_parser = arguments::duration_ms)]
    since: Option<u64>,
    /// Also count the conversations that ccs did not start
    #[arg(long, conflicts_with = "names")]
    all: bool,
    /// What a row stands for: session, repo, day, model or label=KEY
    #[arg(long, value_name = "WHAT", default_value = "session")]
    by: String,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(Args { names, filter, since, all, by, json }: Args) -> Result<u8> {
    let params = UsageParams { names, labels: filter.labels(), since_ms: since, all, by: Some(by.clone()) };
    let usage = client::call(params)?;
    if json {
        output::json(&usage);
    } else if usage.rows.is_empty() {
        let hint = if all { "" } else { " --all also counts the conversations that ccs did not start." };
        output::line(format!("No tokens were used.{hint}"));
    } else {
        let heading = by.strip_prefix("label=").unwrap_or(&by).to_uppercase();
        let mut rows: Vec<_> = usage.rows.iter().map(|row| cells(name(row, &by), row.tokens)).collect();
        rows.extend((rows.len() > 1).then(|| cells("total".into(), usage.total)));
        let header = [heading.as_str(), "INPUT", "OUTPUT", "CACHE WRITE", "CACHE READ", "COST"];
        align_right(&header, &mut rows);
        output::table(header, rows);
    }
    Ok(0)
}

fn name(row: &UsageRow, by: &str) -> String {
    match (&row.session, row.key.as_deref()) {
        (_, None) => "-".into(),
        (Some(session), Some(id)) => {
            let place = || session.path.as_deref().map_or("-".into(), output::path);
            // A slug is used again once its session has ended.
            format!("{} ({id:.8})", session.slug.as_ref().map_or_else(place, ToString::to_string))
        }
        (None, Some(path)) if by == "repo" => output::path(Path::new(path)),
        (None, Some(key)) => key.into(),
    }
}

fn cells(name: String, tokens: Tokens) -> [String; 6] {
    let [input, output, written, read] =
        [tokens.input, tokens.output, tokens.cache_write, tokens.cache_read].map(grouped);
    [
        name,
        input,
        output,
        written,
        read,
        tokens.cost_usd.map_or("-".into(), |dollars| format!("${dollars:.2}")),
    ]
}

/// A number with commas between its thousands.
fn grouped(number: u64) -> String {
    if number < 1000 {
        number.to_string()
    } else {
        format!("{},{:03}", grouped(number / 1000), number % 1000)
    }
}

fn align_right(header: &[&str; 6], rows: &mut [[String; 6]]) {
    for column in 1..header.len() {
        let width = rows.iter().map(|row| row[column].len()).fold(header[column].len(), usize::max);
        rows.iter_mut().for_each(|row| row[column] = format!("{:>width$}", row[column]));
    }
}

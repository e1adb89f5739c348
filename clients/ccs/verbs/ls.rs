use std::io::{IsTerminal, stdout};

use ccs::api::ls::{AgentsParams, GitState, Listing, LsParams, Row};
use ccs::api::{Method, Result};
use ccs::rules::text::{cut, harmless_line};
use serde_json::value::RawValue;
use unicode_width::UnicodeWidthStr;

use crate::arguments::{LabelFilter, Shown};
use crate::attention::{shown_status, topic};
use crate::client::Client;
use crate::output;

/// List the sessions
///
/// A terminal gets what each one asks or is about. A pipe gets its id and directory.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  ccs ls -l
  ccs ls --git
  ccs ls --label task=42 --json")]
pub struct Args {
    #[command(flatten)]
    shown: Shown,
    /// Show how each one's checkout stands against its base
    #[arg(long, conflicts_with = "mcp")]
    git: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// List the sessions, and every other running Claude Code
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  ccs agents -l")]
pub struct AgentsArgs {
    /// Show memory, age and the last request
    #[arg(short, long)]
    long: bool,
    #[command(flatten)]
    filter: LabelFilter,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(Args { shown: Shown { long, mcp, filter }, git, json }: Args) -> Result<u8> {
    let params = LsParams { long, mcp, git, labels: filter.labels() };
    if git && !json {
        let header = ["SLUG", "STATUS", "BRANCH", "AHEAD", "BEHIND", "ADDED", "DELETED", "TREE"];
        table(header, Client::connect()?.call(params)?.sessions, git_cells);
        return Ok(0);
    }
    if !mcp && !long && !json && stdout().is_terminal() {
        let rows = Client::connect()?.call(LsParams { long: true, ..params })?.sessions;
        let cells = |row: Row| [slug(&row), shown_status(&row).to_owned(), age(&row), topic(&row)];
        table(["SLUG", "STATUS", "AGE", "TITLE"], rows, cells);
        return Ok(0);
    }
    if !mcp {
        return list(params, long, json);
    }
    let rows = Client::connect()?.call(params)?.sessions;
    if json {
        let brief = |row: Row| serde_json::json!({"slug": row.slug, "sessionId": row.session_id, "failed": row.failed});
        output::json(&rows.into_iter().map(brief).collect::<Vec<_>>());
    } else {
        table(["SLUG", "MCP", "FAILED"], rows, |row| match row.failed.as_deref().unwrap_or_default() {
            [] => [slug(&row), "ok".into(), "-".into()],
            failed => [slug(&row), "NG".into(), failed.join(",")],
        });
    }
    Ok(0)
}

pub fn agents(AgentsArgs { long, filter, json }: AgentsArgs) -> Result<u8> {
    list(AgentsParams { long, mcp: false, labels: filter.labels() }, long, json)
}

fn list(params: impl Method<Output = Listing>, long: bool, json: bool) -> Result<u8> {
    /// The rows are printed as they came, without being taken apart.
    #[derive(serde::Deserialize)]
    struct Unread<'a> {
        #[serde(borrow)]
        sessions: &'a RawValue,
    }

    let mut client = Client::connect()?;
    if json {
        output::json(client.call_as::<_, Unread>(params)?.sessions);
    } else if long {
        let rows = client.call(params)?.sessions;
        table(["SLUG", "STATUS", "RSS", "AGE", "REQUEST"], rows, long_cells);
    } else {
        let cells =
            |row: Row| [slug(&row), row.status.to_string(), row.session_id.into(), output::path(&row.path)];
        table(["SLUG", "STATUS", "SESSION ID", "PATH"], client.call(params)?.sessions, cells);
    }
    Ok(0)
}

fn table<const N: usize>(header: [&str; N], rows: Vec<Row>, cells: impl Fn(Row) -> [String; N]) {
    if rows.is_empty() {
        output::line("No sessions. Start one with `ccs new <directory>` or `ccs new --tmp`.");
    } else {
        output::table(header, within_terminal(header, rows.into_iter().map(cells).collect()));
    }
}

/// Cuts a last column of prose to the terminal's width. Names and paths stay whole, to be copied.
fn within_terminal<const N: usize>(header: [&str; N], mut rows: Vec<[String; N]>) -> Vec<[String; N]> {
    let columns = rustix::termios::tcgetwinsize(stdout()).map_or(0, |size| usize::from(size.ws_col));
    if columns > 0 && ["TITLE", "REQUEST"].contains(&header[N - 1]) {
        let width =
            |column: usize| rows.iter().map(|row| row[column].width()).fold(header[column].len(), usize::max);
        let room = columns.saturating_sub((0..N - 1).map(|column| width(column) + 2).sum());
        for row in &mut rows {
            row[N - 1] = cut(&harmless_line(&row[N - 1]), room.max(header[N - 1].len()));
        }
    }
    rows
}

fn slug(row: &Row) -> String {
    row.slug.as_deref().unwrap_or("-").to_owned()
}

pub fn memory(row: &Row) -> String {
    row.long.as_ref().and_then(|long| long.rss_mb).map_or("-".into(), |megabytes| format!("{megabytes}M"))
}

fn age(row: &Row) -> String {
    row.long.as_ref().map(|long| long.age.clone()).filter(|age| !age.is_empty()).unwrap_or("-".into())
}

fn git_cells(row: Row) -> [String; 8] {
    let figures = |git: &GitState| {
        let tree = if git.dirty { "dirty" } else { "clean" };
        [
            git.ahead.to_string(),
            git.behind.to_string(),
            format!("+{}", git.added),
            format!("-{}", git.deleted),
            tree.into(),
        ]
    };
    let [ahead, behind, added, deleted, tree] =
        row.git.as_ref().map_or([(); 5].map(|()| "-".into()), figures);
    let branch = row.worktree.as_ref().map_or("-", |worktree| &worktree.branch).to_owned();
    [slug(&row), shown_status(&row).to_owned(), branch, ahead, behind, added, deleted, tree]
}

fn long_cells(row: Row) -> [String; 5] {
    let request = row.long.as_ref().map(|long| long.request.clone()).unwrap_or_default();
    [slug(&row), shown_status(&row).to_owned(), memory(&row), age(&row), request]
}

use ccs::api::ls::{AgentsParams, Listing, LsParams, Row};
use ccs::api::{Method, Result};
use serde_json::value::RawValue;

use crate::arguments::{LabelFilter, Shown};
use crate::client::Client;
use crate::output;

/// List the sessions
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  ccs ls -l
  ccs ls --label task=42 --json")]
pub struct Args {
    #[command(flatten)]
    shown: Shown,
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

pub fn run(Args { shown: Shown { long, mcp, filter }, json }: Args) -> Result<u8> {
    let params = LsParams { long, mcp, labels: filter.labels() };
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
        table(["SLUG", "STATUS", "RSS", "AGE", "REQUEST"], client.call(params)?.sessions, long_cells);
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
        output::table(header, rows.into_iter().map(cells));
    }
}

fn slug(row: &Row) -> String {
    row.slug.as_deref().unwrap_or("-").to_owned()
}

/// The status of a long row for a person, who cares more that it was closed in the app or needs a login.
pub fn shown_status(row: &Row) -> &str {
    let closed = row.long.as_ref().and_then(|long| long.closed).map(|closed| closed.word());
    closed.or(row.waiting_for.as_deref().filter(|cause| *cause == "login")).unwrap_or(row.status.word())
}

pub fn memory(row: &Row) -> String {
    row.long.as_ref().and_then(|long| long.rss_mb).map_or("-".into(), |megabytes| format!("{megabytes}M"))
}

fn long_cells(row: Row) -> [String; 5] {
    let (slug, status, memory) = (slug(&row), shown_status(&row).to_owned(), memory(&row));
    let (age, request) = row.long.map(|long| (long.age, long.request)).unwrap_or_default();
    [slug, status, memory, if age.is_empty() { "-".into() } else { age }, request]
}

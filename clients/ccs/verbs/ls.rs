use std::io::{IsTerminal, stdout};
use std::time::{Duration, Instant};

use ccs::api::ls::{AgentsParams, GitState, Listing, LsParams, Row};
use ccs::api::{Method, Result};
use ccs::rules::text::{cut, harmless_line};
use serde_json::value::RawValue;
use serde_json::{Value, json};
use unicode_width::UnicodeWidthStr;

use crate::arguments::{LabelFilter, Shown};
use crate::attention::{shown_status, topic};
use crate::client::Client;
use crate::everywhere::{self, placed};
use crate::machine::{Machine, Scope};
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
    #[command(flatten)]
    scope: Scope,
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

const NONE: &str = "No sessions. Start one with `ccs new <directory>` or `ccs new --tmp`, or bring them back with `ccs restore --last`.";

/// How long the machines that have answered are held back, so that all can be in one table.
const GRACE: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, PartialEq)]
enum Columns {
    Plain,
    ForPerson,
    Long,
    Git,
    Mcp,
}

pub fn run(Args { shown: Shown { long, mcp, filter }, git, scope, json }: Args) -> Result<u8> {
    let columns = match () {
        () if git => Columns::Git,
        () if mcp => Columns::Mcp,
        () if long => Columns::Long,
        () if !json && stdout().is_terminal() => Columns::ForPerson,
        () => Columns::Plain,
    };
    let params = LsParams { long: long || columns == Columns::ForPerson, mcp, git, labels: filter.labels() };
    if scope.all_hosts {
        all_hosts(&scope.machines()?, &params, columns, json)
    } else {
        list(params, columns, json)
    }
}

pub fn agents(AgentsArgs { long, filter, json }: AgentsArgs) -> Result<u8> {
    let columns = if long { Columns::Long } else { Columns::Plain };
    list(AgentsParams { long, mcp: false, labels: filter.labels() }, columns, json)
}

fn list(params: impl Method<Output = Listing>, columns: Columns, json: bool) -> Result<u8> {
    /// The rows are printed as they came, without being taken apart.
    #[derive(serde::Deserialize)]
    struct Unread<'a> {
        #[serde(borrow)]
        sessions: &'a RawValue,
    }

    let mut client = Client::connect()?;
    if json && columns != Columns::Mcp {
        output::json(client.call_as::<_, Unread>(params)?.sessions);
        return Ok(0);
    }
    match client.call(params)?.sessions {
        rows if json => output::json(&rows.iter().map(mcp_fields).collect::<Vec<_>>()),
        rows if rows.is_empty() => output::advice(NONE),
        rows => show(rows, columns),
    }
    Ok(0)
}

fn all_hosts(machines: &[Machine], params: &LsParams, columns: Columns, json: bool) -> Result<u8> {
    let (answers, deadline) = (everywhere::ask(machines, params), Instant::now() + GRACE);
    let in_time = || answers.recv_timeout(deadline.saturating_duration_since(Instant::now())).ok();
    let (mut count, mut failed) = (0, 0);
    if json {
        let rows;
        (rows, failed) = everywhere::gather(answers);
        let fields =
            |row| if columns == Columns::Mcp { mcp_fields(row) } else { json!(placed(machines, row)) };
        output::json(&rows.iter().map(fields).collect::<Vec<_>>());
    } else {
        let early = std::iter::from_fn(in_time).collect();
        for part in std::iter::once(early).chain(answers.iter().map(|late| vec![late])) {
            let (rows, failures) = everywhere::gather(part);
            (count, failed) = (count + rows.len(), failed + failures);
            if !rows.is_empty() {
                show(rows, columns);
            }
        }
        if count + failed == 0 {
            output::line(NONE);
        }
    }
    Ok(u8::from(failed == machines.len()))
}

fn mcp_fields(row: &Row) -> Value {
    json!({"slug": row.slug, "sessionId": row.session_id, "failed": row.failed})
}

fn show(rows: Vec<Row>, columns: Columns) {
    match columns {
        Columns::Plain => table(["SLUG", "STATUS", "SESSION ID", "PATH"], rows, |row| {
            [slug(&row), row.status.to_string(), row.session_id.into(), output::path(&row.path)]
        }),
        Columns::ForPerson => table(["SLUG", "STATUS", "AGE", "TITLE"], rows, |row| {
            [slug(&row), shown_status(&row).to_owned(), age(&row), topic(&row)]
        }),
        Columns::Long => table(["SLUG", "STATUS", "RSS", "AGE", "REQUEST"], rows, long_cells),
        Columns::Git => table(
            ["SLUG", "STATUS", "BRANCH", "AHEAD", "BEHIND", "ADDED", "DELETED", "TREE"],
            rows,
            git_cells,
        ),
        Columns::Mcp => {
            table(["SLUG", "MCP", "FAILED"], rows, |row| match row.failed.as_deref().unwrap_or_default() {
                [] => [slug(&row), "ok".into(), "-".into()],
                failed => [slug(&row), "NG".into(), failed.join(",")],
            })
        }
    }
}

fn table<const N: usize>(header: [&str; N], rows: Vec<Row>, cells: impl Fn(Row) -> [String; N]) {
    output::table(header, within_terminal(header, rows.into_iter().map(cells).collect()));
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
    // Scripts read this table too, and know no such status.
    let status = Some(shown_status(&row)).filter(|word| *word != "unseen").unwrap_or(row.status.word());
    let request = row.long.as_ref().map(|long| long.request.clone()).unwrap_or_default();
    [slug(&row), status.to_owned(), memory(&row), age(&row), request]
}

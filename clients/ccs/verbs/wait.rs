use ccs::api::answer::{AskKind, Asks};
use ccs::api::wait::{Settled, TurnOutcome, WaitParams};
use ccs::api::{Code, Result};

use super::answer;
use crate::{arguments, client, output};

/// Wait until sessions finish their turns, need a person or stop
///
/// Exits 0 when done, 5 if a person is needed, 124 on timeout and 1 otherwise.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  ccs wait api && ccs read api
  ccs wait api web --any --timeout 30m
  ccs wait --label board=mine")]
pub struct Args {
    /// The sessions
    #[arg(required_unless_present = "labels", value_name = "SLUG", value_parser = arguments::dashed)]
    slugs: Vec<String>,
    #[command(flatten)]
    filter: arguments::LabelFilter,
    /// Return as soon as one of them has
    #[arg(long)]
    any: bool,
    /// Give up after this long, such as 90s or 2h
    #[arg(long, value_name = "DURATION", value_parser = arguments::duration_ms)]
    timeout: Option<u64>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(Args { slugs, filter, any, timeout, json }: Args) -> Result<u8> {
    let waited = client::call(WaitParams { slugs, labels: filter.labels(), any, timeout_ms: timeout })?;
    if json {
        output::json(&waited);
    } else {
        let cells = |session: &Settled| {
            let asked = session.waiting_for.clone().unwrap_or_default();
            [session.slug.to_string(), session.outcome.word().to_owned(), asked]
        };
        output::raw(&output::columns(waited.sessions.iter().map(cells)));
    }
    Ok(waited.sessions.iter().map(explain).max().unwrap_or(0))
}

/// Says what to do about a session, and returns its exit code.
fn explain(Settled { slug, outcome, waiting_for, error, asks, .. }: &Settled) -> u8 {
    match (outcome, waiting_for, error) {
        (_, Some(asked), _) => return needs_person(slug, asked, asks.as_ref()),
        (TurnOutcome::Stopped, _, Some(error)) => output::note(error),
        (TurnOutcome::NotDelivered, _, Some(reason)) => {
            output::note(format!("a hook in {slug} blocked the message: {reason}"))
        }
        (_, _, Some(error)) => output::note(format!("{slug} failed: {error}")),
        (TurnOutcome::Stopped, ..) => {
            output::note(format!("{slug} has stopped; `ccs restore {slug} --yes` brings it back"))
        }
        _ => return 0,
    }
    1
}

pub fn needs_person(slug: &str, asked: &str, asks: Option<&Asks>) -> u8 {
    if let Some(asks) = asks.filter(|asks| asks.kind != AskKind::Other) {
        output::note(format!("{slug} is waiting for a person ({asked}): {}", asks.summary));
        output::note(answer::advice(slug, asks));
    } else {
        output::note(format!("{slug} is waiting for a person ({asked}); answer it with `ccs attach {slug}`"));
    }
    Code::Waiting.exit()
}

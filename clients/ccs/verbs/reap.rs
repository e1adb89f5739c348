use ccs::api::reap::{ReapAction, ReapApplyParams, ReapItem, ReapPlan, ReapPlanParams, ReapReport, Reaped};
use ccs::api::{Outcome, Result};
use ccs::host::context::Context;
use ccs::host::units;

use crate::client::{self, Client};
use crate::{arguments, machine, output};

/// Put idle sessions to sleep, to free their memory
///
/// Without --yes it only shows what it would do. A sleeping session keeps its slug, labels and
/// conversation, and `send`, `attach` or `new` wakes it.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  ccs reap --idle 2h
  ccs reap --idle 2h --yes")]
pub struct Args {
    /// How long a session may go without a turn or a viewer, in place of CCS_ENGINE_IDLE_KILL_MS
    #[arg(long, value_name = "DURATION", value_parser = arguments::duration_ms)]
    idle: Option<u64>,
    /// Do it
    #[arg(short, long)]
    yes: bool,
    /// Print only failures
    #[arg(short, long)]
    quiet: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<u8> {
    let mut client = Client::connect()?;
    let plan = client.call(ReapPlanParams { idle_ms: args.idle })?;
    if plan.idle_ms == 0 && !args.quiet {
        output::note("reaping is off; set CCS_ENGINE_IDLE_KILL_MS, or give --idle");
    } else if !args.quiet
        && machine::chosen().host().is_none()
        && !units::reaper_timer_runs(&Context::local())
    {
        output::note("no timer runs the reaper; with CCS_ENGINE_IDLE_KILL_MS set, `ccs units` gives one");
    }
    if !args.yes {
        match args.json {
            true => output::json(&plan),
            false if !args.quiet => show_plan(plan, args.idle),
            false => {}
        }
        return Ok(0);
    }
    let mut report = ReapReport { items: Vec::new() };
    for items in client::parts(plan.items) {
        report.items.extend(client.call(ReapApplyParams { items })?.items);
    }
    let failures: Vec<_> = report.items.iter().filter(|item| item.outcome == Outcome::Failed).collect();
    failures
        .iter()
        .for_each(|item| output::note(format!("could not put {} to sleep: {}", item.slug, item.reason)));
    match args.json {
        true => output::json(&report),
        false if !args.quiet => show_report(&report.items),
        false => {}
    }
    Ok(u8::from(!failures.is_empty()))
}

fn table(rows: Vec<(&str, &str, u64, &str)>) {
    let cells = |(slug, verdict, rss_mb, reason): (&str, &str, u64, &str)| {
        [
            slug.into(),
            verdict.into(),
            if rss_mb > 0 { format!("{rss_mb}M") } else { "-".into() },
            machine::chosen().advice(reason),
        ]
    };
    if !rows.is_empty() {
        output::table(["SLUG", "VERDICT", "RSS", "REASON"], rows.into_iter().map(cells));
    }
}

fn show_plan(plan: ReapPlan, idle: Option<u64>) {
    let is_reaped = |item: &&ReapItem| item.action == ReapAction::Reap;
    let verdict = |item| if is_reaped(&item) { "reap" } else { "keep" };
    table(
        plan.items
            .iter()
            .map(|item| (item.slug.as_str(), verdict(item), item.rss_mb, item.reason.as_str()))
            .collect(),
    );
    let freed: Vec<_> = plan.items.iter().filter(is_reaped).map(|item| item.rss_mb).collect();
    if freed.is_empty() {
        return output::line("Nothing to put to sleep.");
    }
    let limit = idle.map(|limit| format!(" --idle {}", arguments::duration_text(limit))).unwrap_or_default();
    output::advice(format!(
        "`ccs reap{limit} --yes` would put {} to sleep and free {}M.",
        freed.len(),
        freed.iter().sum::<u64>()
    ));
}

fn show_report(items: &[Reaped]) {
    let verdict = |item: &Reaped| match item.outcome {
        Outcome::Done => "asleep",
        Outcome::Kept => "kept",
        Outcome::Failed => "failed",
    };
    table(
        items
            .iter()
            .map(|item| (item.slug.as_str(), verdict(item), item.rss_mb, item.reason.as_str()))
            .collect(),
    );
    let done = items.iter().filter(|item| item.outcome == Outcome::Done).count();
    if done == 0 {
        return output::line("Nothing was put to sleep.");
    }
    output::line(format!(
        "Put {done} to sleep and freed {}M.",
        items.iter().map(|item| item.rss_mb).sum::<u64>()
    ));
}

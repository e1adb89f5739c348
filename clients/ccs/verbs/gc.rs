use ccs::api::gc::{Collected, GcAction, GcApplyParams, GcItem, GcKind, GcPlanParams, GcReport};
use ccs::api::{Outcome, Result};
use ccs::rules::text::{harmless_line, shell_line};

use crate::client::{self, Client};
use crate::{machine, output};

/// Clear away stopped sessions, empty scratch directories and merged worktrees
///
/// Without --yes it only shows what it would do. Whatever is in use, or holds anything that exists
/// nowhere else, is kept, with the reason and the way forward. With --yes, the exit code is 1 if a removal
/// fails or something that was named is kept.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  ccs gc
  ccs gc --yes
  ccs gc api--fix-login --yes")]
pub struct Args {
    /// Only these: slugs, paths, repo@branch, or what `ccs discard` has saved
    #[arg(value_parser = crate::arguments::dashed)]
    names: Vec<String>,
    /// Do it
    #[arg(short, long)]
    yes: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(Args { names, yes, json }: Args) -> Result<u8> {
    let mut client = Client::connect()?;
    let plan = client.call(GcPlanParams { names: names.clone() })?;
    match (yes, json) {
        (false, true) => output::json(&plan),
        (false, false) => show_plan(&plan.items, &names),
        (true, _) => {
            let mut report = GcReport { items: Vec::new() };
            for items in client::parts(plan.items) {
                report.items.extend(client.call(GcApplyParams { items })?.items);
            }
            if json {
                output::json(&report)
            } else {
                show_report(&report.items)
            }
            let is_failure = |one: &&Collected| {
                one.outcome == Outcome::Failed || (one.outcome == Outcome::Kept && !names.is_empty())
            };
            for Collected { item, outcome } in report.items.iter().filter(is_failure) {
                let verb = if *outcome == Outcome::Kept { "kept" } else { "could not remove" };
                output::failure(harmless_line(&format!("{verb} {}: {}", name(item), item.reason)));
            }
            return Ok(report.items.iter().any(|one| is_failure(&one)).into());
        }
    }
    Ok(0)
}

fn name(item: &GcItem) -> String {
    let (path, slug) = (item.path.as_deref().map(output::path).unwrap_or_default(), item.slug.as_deref());
    match (item.kind, slug.zip(item.issued_at.as_deref())) {
        (GcKind::Session, _) => format!("session {}", slug.unwrap_or_default()),
        (GcKind::Scratch, Some((slug, time))) => format!("scratch directory {path} ({slug}, made {time})"),
        (GcKind::Scratch, None) => format!("scratch directory {path}"),
        (GcKind::Worktree, _) => format!("worktree {path}"),
        (GcKind::Discarded, _) => format!("{} (from {path})", item.id.replacen(':', " ", 1)),
    }
}

/// Prints one verdict's items under its heading, and returns how many there were.
fn group<'a>(heading: &str, items: impl Iterator<Item = &'a GcItem>) -> usize {
    let entry = |item: &GcItem| {
        let machine = machine::chosen();
        // For a session that goes, the hint is the command that opens its conversation.
        let hint = item.hint.iter().map(|hint| match (item.kind, item.action) {
            (GcKind::Session, GcAction::Remove) => machine.command_line(hint),
            _ => machine.advice(hint),
        });
        let lines = std::iter::once(machine.advice(&item.reason)).chain(hint);
        let details: String = lines.map(|line| format!("    {}\n", harmless_line(&line))).collect();
        format!("  {}\n{details}", harmless_line(&name(item)))
    };
    let entries: Vec<_> = items.map(entry).collect();
    if !entries.is_empty() {
        output::raw(&format!("{heading}:\n{}\n", entries.concat()));
    }
    entries.len()
}

fn show_plan(items: &[GcItem], names: &[String]) {
    let with = |action| items.iter().filter(move |item| item.action == action);
    let kept = group("Keep", with(GcAction::Keep));
    match group("Remove", with(GcAction::Remove)) {
        0 => output::line("Nothing to remove."),
        count => {
            let words = [&["ccs".into(), "gc".into()], names, &["--yes".into()]].concat();
            output::advice(format!("`{}` would remove {count} and keep {kept}.", shell_line(&words)));
        }
    }
}

fn show_report(items: &[Collected]) {
    let with = |outcome| items.iter().filter(move |one| one.outcome == outcome).map(|one| &one.item);
    let (kept, removed) = (group("Kept", with(Outcome::Kept)), group("Removed", with(Outcome::Done)));
    match group("Failed", with(Outcome::Failed)) {
        0 => output::line(format!("Removed {removed} and kept {kept}.")),
        failed => output::line(format!("Removed {removed}, kept {kept}, and could not remove {failed}.")),
    }
}

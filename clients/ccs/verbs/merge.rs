use ccs::api::gc::{Collected, GcAction, GcItem};
use ccs::api::merge::{MergeApplyParams, MergePlan, MergePlanParams, Merged};
use ccs::api::{Outcome, Result};
use ccs::rules::text::{counted, harmless_line};

use crate::{client, output};

/// Merge a worktree's branch into its base, end its session and remove it
///
/// Without --yes it only shows what it would do. Uncommitted work, a conflict or a working session is refused
/// with nothing changed. It never fetches or pushes.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  ccs merge api--fix-login
  ccs merge api@fix-login --squash --message 'Fix the login test' --yes")]
pub struct Args {
    /// A slug, a path or repo@branch
    #[arg(value_parser = crate::arguments::dashed)]
    name: String,
    /// The branch to merge into, in place of the one that it was started from
    #[arg(long, value_name = "BRANCH")]
    into: Option<String>,
    /// Make one commit of it all
    #[arg(long)]
    squash: bool,
    /// The message of the commit that the merge makes
    #[arg(short, long)]
    message: Option<String>,
    /// Do it
    #[arg(short, long)]
    yes: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(Args { name, into, squash, message, yes, json }: Args) -> Result<u8> {
    if !yes {
        let plan = client::call(MergePlanParams { name, into, squash })?;
        if json {
            output::json(&plan)
        } else {
            show_plan(&plan, squash)
        }
        return Ok(0);
    }
    let merged = client::call(MergeApplyParams { name, head: "HEAD".into(), into, squash, message })?;
    if json {
        output::json(&merged)
    } else {
        show_report(&merged)
    }
    let Collected { item, outcome } = &merged.worktree;
    if *outcome != Outcome::Done {
        output::failure(format!(
            "the branch is merged, but {} stays: {}",
            place(item),
            harmless_line(&item.reason)
        ));
        item.hint.iter().for_each(output::note);
    }
    Ok(u8::from(*outcome != Outcome::Done))
}

pub fn place(item: &GcItem) -> String {
    harmless_line(&output::path(item.path.as_deref().unwrap_or("".as_ref()))).into_owned()
}

fn show_plan(MergePlan { worktree, into, commits }: &MergePlan, squash: bool) {
    let branch = worktree.branch.as_deref().unwrap_or_default();
    output::line(match (commits, squash) {
        (0, _) => format!("{branch} has nothing that {into} lacks."),
        (_, false) => format!("Merge {} of {branch} into {into}.", counted(*commits, "commit")),
        (_, true) => format!("Squash {} of {branch} into {into}.", counted(*commits, "commit")),
    });
    show_ending(worktree);
    output::line("Nothing was changed. Add --yes to do it.");
}

/// What a plan does with the session and the worktree.
pub fn show_ending(worktree: &GcItem) {
    worktree.slug.iter().for_each(|slug| output::line(format!("End the session {slug}.")));
    let verb = if worktree.action == GcAction::Remove { "Remove" } else { "Keep" };
    output::line(format!("{verb} {}", place(worktree)));
    for line in std::iter::once(&worktree.reason).chain(&worktree.hint) {
        output::advice(format!("  {}", harmless_line(line)));
    }
}

fn show_report(Merged { into, commit, commits, worktree: Collected { item, outcome } }: &Merged) {
    let branch = item.branch.as_deref().unwrap_or_default();
    output::line(match commit.as_ref().filter(|_| *commits > 0) {
        Some(commit) => format!(
            "Merged {} of {branch} into {into}, which is now at {commit:.12}.",
            counted(*commits, "commit")
        ),
        None => format!("{branch} was merged already."),
    });
    if *outcome == Outcome::Done {
        output::line(format!("Removed {}\n  {}", place(item), harmless_line(&item.reason)));
    }
}

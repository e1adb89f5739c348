use ccs::api::Result;
use ccs::api::discard::{
    DiscardApplyParams, DiscardPlan, DiscardPlanParams, DiscardReport, DiscardUndoParams,
};
use ccs::rules::text::{counted, harmless_line, shell_path};

use super::merge::{place, show_ending};
use crate::{client, machine, output};

/// Throw a worktree away, so that it can be brought back
///
/// It ends the session, saves the commits, the edits and the new and ignored files, removes the worktree, and
/// prints the command that undoes it. Without --yes it only shows what it would do.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  ccs discard api--fix-login --yes
  ccs discard --undo api--fix-login-20260131-120000")]
pub struct Args {
    /// A slug, a path or repo@branch; with --undo, the name that the work was saved under
    #[arg(value_parser = crate::arguments::dashed)]
    name: String,
    /// Bring a discarded worktree back
    #[arg(long)]
    undo: bool,
    /// Do it
    #[arg(short, long)]
    yes: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(Args { name, undo, yes, json }: Args) -> Result<u8> {
    if undo {
        let undone = client::call(DiscardUndoParams { name })?;
        if json {
            output::json(&undone);
        } else {
            let (shown, word) = (output::path(&undone.path), shell_path(&undone.path));
            output::advice(format!(
                "{shown} is back. `ccs restore {word} --yes` resumes any conversation that it had."
            ));
        }
    } else if yes {
        let report = client::call(DiscardApplyParams { name, head: None })?;
        if json { output::json(&report) } else { show_report(&report) }
    } else {
        let plan = client::call(DiscardPlanParams { name })?;
        if json { output::json(&plan) } else { show_plan(&plan) }
    }
    Ok(0)
}

fn show_plan(DiscardPlan { worktree, files }: &DiscardPlan) {
    output::line(format!("Save its commits, and {}.", counted(*files, "uncommitted file")));
    show_ending(worktree);
    output::line("Nothing was changed. Add --yes to do it.");
}

fn show_report(DiscardReport { worktree, undo, .. }: &DiscardReport) {
    output::advice(format!("Removed {}\n  {}", place(worktree), harmless_line(&worktree.reason)));
    undo.iter().for_each(|undo| {
        output::line(format!("To bring it back:\n  {}", machine::chosen().command_line(undo)))
    });
}

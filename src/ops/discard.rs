//! Throwing a worktree away so that it can be brought back.

use crate::api::discard::{
    DiscardApplyParams, DiscardPlan, DiscardPlanParams, DiscardReport, DiscardUndoParams, DiscardUndone,
};
use crate::api::gc::{GcAction, GcItem};
use crate::api::{Code, Result};
use crate::host::context::Context;
use crate::rules::stake::KILL;
use crate::session::finishing::Finishing;
use crate::session::hold::Hold;
use crate::worktree::discarded::{self, Discarded};
use crate::worktree::judge::Purpose;

pub fn plan(context: &Context, DiscardPlanParams { name }: DiscardPlanParams) -> Result<DiscardPlan> {
    foresee(&Finishing::named(context, &name, "discard", KILL)?)
}

fn foresee(finishing: &Finishing) -> Result<DiscardPlan> {
    let (item, leavings) = finishing.foresee(&finishing.observe()?, Purpose::Discard)?;
    Ok(DiscardPlan {
        worktree: unless_kept(item)?,
        files: leavings.map_or(0, |leavings| leavings.saved.len() as u64),
    })
}

fn unless_kept(item: GcItem) -> Result<GcItem> {
    if item.action == GcAction::Remove {
        return Ok(item);
    }
    let message = format!("{} was not discarded: {}", item.path.unwrap_or_default().display(), item.reason);
    Err(Code::Kept.error(message).hint(item.hint.unwrap_or_default()))
}

pub fn apply(
    context: &Context,
    DiscardApplyParams { name, head }: DiscardApplyParams,
) -> Result<DiscardReport> {
    let finishing = Finishing::named(context, &name, "discard", KILL)?;
    let hold = finishing.hold()?;
    // What would be refused is refused while the session still runs.
    let item = foresee(&finishing)?.worktree;
    if head.is_some() && head != item.head {
        let message = format!(
            "{} has moved since the plan, and was not discarded",
            item.branch.as_deref().unwrap_or("HEAD")
        );
        return Err(Code::BranchMoved.error(message).hint("look at it again with `ccs diff`"));
    }
    let (item, saved) = finishing.finish(hold, Purpose::Discard, item)?;
    Ok(DiscardReport {
        worktree: unless_kept(item)?,
        reference: saved.as_ref().map(|saved| discarded::reference(&saved.name)),
        files: saved.as_ref().map(Discarded::files),
        undo: saved.as_ref().map(Discarded::undo_line),
        name: saved.map(|saved| saved.name),
    })
}

pub fn undo(context: &Context, DiscardUndoParams { name }: DiscardUndoParams) -> Result<DiscardUndone> {
    let find = || {
        Discarded::find(context, &name).ok_or_else(|| {
            let message = format!("nothing is saved as {}", crate::rules::text::cut(&name, 200));
            Code::NotFound.error(message).hint("`ccs gc` lists what was discarded")
        })
    };
    let _hold = Hold::take(context, &find()?.path)?;
    let saved = find()?;
    saved.undo(context)?;
    Ok(DiscardUndone { path: saved.path, branch: saved.branch })
}

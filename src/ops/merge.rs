//! Merging a worktree's branch into its base, and clearing the worktree away.

use crate::api::merge::{MergeApplyParams, MergePlan, MergePlanParams, Merged};
use crate::api::{Code, Result};
use crate::host::context::Context;
use crate::host::failpoint;
use crate::rules::gc::Disposal;
use crate::rules::stake::MERGE;
use crate::rules::target::check_argument;
use crate::session::finishing::Finishing;
use crate::session::target::Checkout;
use crate::worktree::branches::Created;
use crate::worktree::judge::Purpose;
use crate::worktree::merge::{Merge, Merging};

pub fn plan(context: &Context, MergePlanParams { name, into, squash }: MergePlanParams) -> Result<MergePlan> {
    let finishing = Finishing::named(context, &name, "merge", MERGE)?;
    let (Checkout { repository, worktree }, sessions) = (&finishing.checkout, finishing.observe()?);
    let merge = Merge::plan(context, repository, worktree, into.as_deref(), squash)?;
    let (mut item, _) = finishing.foresee(&sessions, Purpose::Merged(merge.how))?;
    // The count and the commit that an apply is held to come from one look.
    (item.branch, item.head) = (Some(merge.branch), Some(merge.head));
    Ok(MergePlan { worktree: item, into: merge.into, commits: merge.commits })
}

pub fn apply(context: &Context, params: MergeApplyParams) -> Result<Merged> {
    let MergeApplyParams { name, head, into, squash, message } = params;
    message.as_deref().map(|message| check_argument("message", message)).transpose()?;
    let finishing = Finishing::named(context, &name, "merge", MERGE)?;
    let (Checkout { repository, worktree }, hold) = (&finishing.checkout, finishing.hold()?);
    let merging = Merging::begin(context, repository, worktree)?;
    let sessions = finishing.observe()?;
    let merge = Merge::plan(context, repository, worktree, into.as_deref(), squash)?;
    if head != "HEAD" && head != merge.head {
        let message = format!("{} has moved since the plan, and was not merged", merge.branch);
        return Err(Code::BranchMoved.error(message).hint("look at it again with `ccs diff`"));
    }
    let created = into.is_some().then(|| Created::read(context, repository)).transpose()?;
    let commit = merging.run(&merge, message.as_deref())?;
    drop(merging);
    failpoint::reach("merge-done");

    // From here on the merge stands, so whatever goes wrong is part of the result.
    let item = finishing.item(&sessions, &merge.branch, &merge.head);
    let finished = match merge.has_moved(context, repository) {
        true => Ok(Disposal::changed().on(item.clone())),
        false => finishing.finish(hold, Purpose::Merged(merge.how), item.clone()).map(|(item, _)| item),
    };
    if let Some(created) = created.filter(|_| finished.as_ref().is_ok_and(|item| item.deletes_branch)) {
        context.or_warn(merge.hand_down(context, repository, &created));
    }
    let worktree = Disposal::collected(item, finished);
    Ok(Merged {
        into: merge.into,
        commit: Some(commit).filter(|commit| !commit.is_empty()),
        commits: merge.commits,
        worktree,
    })
}

//! What `discard` has saved. It goes only when it is named.

use super::not_a_candidate;
use crate::api::Result;
use crate::api::gc::{GcCause, GcItem, GcKind};
use crate::host::context::Context;
use crate::rules::gc::Disposal;
use crate::rules::text::shell_path;
use crate::session::hold::Hold;
use crate::worktree::discarded::Discarded;

pub fn item(saved: &Discarded, is_named: bool) -> GcItem {
    let item = judge(saved, is_named).item(GcKind::Discarded, &saved.name, Some(&saved.path));
    let (repo, head) = (Some(saved.repo.clone()), Some(saved.head.clone()));
    GcItem { repo, head, branch: saved.branch.clone(), issued_at: Some(saved.at.clone()), ..item }
}

fn judge(saved: &Discarded, is_named: bool) -> Disposal {
    if saved.half_removed().is_some() {
        let hint = format!("finish it with `ccs discard {} --yes`", shell_path(&saved.path));
        Disposal::keep(GcCause::HalfRemoved, "its discard was cut short", hint)
    } else if is_named {
        Disposal::remove(GcCause::Discarded, "it was named, and cannot be brought back afterwards")
    } else {
        let hint = format!(
            "bring it back with `{}`, or delete it with `ccs gc {} --yes`",
            saved.undo_line(),
            saved.name
        );
        Disposal::keep(GcCause::Discarded, "it is what `ccs discard` saved", hint)
    }
}

pub fn remove(context: &Context, name: &str) -> Result<Disposal> {
    let Some(saved) = Discarded::find(context, name) else { return Ok(not_a_candidate()) };
    let _hold = Hold::take(context, &saved.path)?;
    let verdict = judge(&saved, true);
    if verdict.is_remove() {
        saved.delete(context)?;
    }
    Ok(verdict)
}

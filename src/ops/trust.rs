//! Which directories Claude Code may work in without asking.

use crate::api::trust::{TrustParams, Trusted};
use crate::api::{Code, Result};
use crate::host::claude::account::Account;
use crate::host::claude::trust;
use crate::host::context::Context;
use crate::host::git::Repository;
use crate::session::setup;
use crate::session::target::{Kind, Target};
use crate::worktree::scripts;

/// The user's own consent.
pub fn run(context: &Context, params: TrustParams) -> Result<Trusted> {
    let target = Target::resolve(context, &params.target)?;
    if target.kind == Kind::Scratch {
        return Err(Code::Usage
            .error("a new scratch directory needs no consent")
            .hint("run `ccs new --tmp`"));
    }
    // The scripts come first, so that a refusal of those leaves nothing granted.
    let is_its_top = |repository: &Repository| {
        repository.top == target.place || repository.main_checkout(context).as_ref() == Some(&target.place)
    };
    let mut approved = Vec::new();
    if let Some(repository) =
        Repository::around(&target.place).map(|(repository, _)| repository).filter(is_its_top)
        && !params.leave_scripts
    {
        let mut new = scripts::all(context, &repository)?;
        new.retain(|script| !script.approved);
        setup::approve(context, &repository, &new)?;
        approved.extend(new.into_iter().map(|script| script.path));
    }
    let account = Account::of_caller(context);
    let mut changed = trust::grant(context, &account, &target.place)?;
    if let Some(repository) = Repository::at(&target.place) {
        changed |= trust::grant(context, &account, repository.trust_place())?;
    }
    Ok(Trusted { changed, approved, path: target.place })
}

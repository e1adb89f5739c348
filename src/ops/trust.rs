//! Which directories Claude Code may work in without asking.

use crate::api::trust::{TrustParams, Trusted};
use crate::api::{Code, Result};
use crate::host::claude::account::Account;
use crate::host::claude::trust;
use crate::host::context::Context;
use crate::host::git::Repository;
use crate::session::target::{Kind, Target};

/// The user's own consent.
pub fn run(context: &Context, params: TrustParams) -> Result<Trusted> {
    let target = Target::resolve(context, &params.target)?;
    if target.kind == Kind::Scratch {
        return Err(Code::Usage
            .error("a new scratch directory needs no consent")
            .hint("run `ccs new --tmp`"));
    }
    let account = Account::of_caller(context);
    let mut changed = trust::grant(context, &account, &target.place)?;
    if let Some(repository) = Repository::at(&target.place) {
        changed |= trust::grant(context, &account, repository.trust_place())?;
    }
    Ok(Trusted { changed, path: target.place })
}

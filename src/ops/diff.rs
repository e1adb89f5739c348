use crate::api::diff::{Diff, DiffParams};
use crate::api::{Code, Result};
use crate::host::context::Context;
use crate::session::observe::Sessions;
use crate::session::target::Checkout;
use crate::worktree::changes;

pub fn run(context: &Context, params: DiffParams) -> Result<Diff> {
    let Checkout { repository, worktree } =
        Checkout::named(context, &params.name, || Sessions::observe(context))?;
    if !worktree.path.is_dir() {
        let message = format!("the directory {} is gone", worktree.path.display());
        return Err(Code::NotFound.error(message).hint("`git log` shows what its branch holds"));
    }
    changes::diff(context, &repository, &worktree, &params)
}

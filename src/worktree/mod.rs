//! Making, judging and removing worktrees. Nothing here knows of sessions.

pub mod branches;
pub mod changes;
pub mod discarded;
mod hidden;
mod index;
mod journal;
pub mod judge;
pub mod make;
pub mod merge;
pub mod own;
pub mod ports;
pub mod remove;
pub mod scripts;
pub mod setup;
pub mod snapshot;
mod standing;
mod undo;
mod walk;

use crate::api::Result;
use crate::host::context::Context;
use crate::host::git::Repository;
use crate::host::lock::Lock;

/// git does not guard its own config and its list of worktrees against two changes at once.
fn lock(context: &Context, repository: &Repository) -> Result<Lock> {
    Lock::named(context, &format!("repository {}", repository.top.display()))
}

//! A caller's limit on a whole request. It also binds the programs that the request runs, and its locks.

use std::sync::OnceLock;
use std::time::{Duration, Instant};

use super::context::{Context, Slot};
use crate::api::{Code, Result};

/// What a program or a lock is given however late it is, so that a step which has begun can be finished.
const GRACE: Duration = Duration::from_secs(1);

fn of(context: &Context) -> &OnceLock<Instant> {
    context.kept(Slot::Deadline, OnceLock::new)
}

pub fn set(context: &Context, limit: Duration) {
    Instant::now().checked_add(limit).map(|deadline| of(context).set(deadline));
}

/// None if there is no limit.
pub fn left(context: &Context) -> Option<Duration> {
    of(context).get().map(|deadline| deadline.saturating_duration_since(Instant::now()))
}

/// How long the next step may take.
pub fn allowance(context: &Context) -> Duration {
    left(context).map_or(Duration::MAX, |left| left.max(GRACE))
}

/// Fails once the time is up, with the state of things.
pub fn ensure(context: &Context, state: impl FnOnce() -> String) -> Result<()> {
    match left(context) {
        Some(Duration::ZERO) => Err(passed(&state())),
        _ => Ok(()),
    }
}

pub fn passed(state: &str) -> crate::api::Error {
    Code::Timeout
        .error(format!("timed out: {state}"))
        .hint("see what it waits for, or give a longer --timeout")
}

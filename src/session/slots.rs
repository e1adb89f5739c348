//! The limit on scratch sessions.

use crate::api::{Code, Result};
use crate::host::context::Context;
use crate::host::lock::Lock;
use crate::host::scratch;
use crate::rules::settings::Key;
use crate::session::launch::{Launch, Started};
use crate::session::observe::Sessions;
use std::collections::HashSet;

pub fn ensure_scratch_slot(context: &Context) -> Result<()> {
    let (sessions, root) = (Sessions::observe(context)?, scratch::root(context));
    let starting = sessions
        .managed
        .iter()
        .filter(|session| session.is_running())
        .filter_map(|session| session.place.as_ref());
    let places = sessions.claudes().map(|claude| &claude.entry.cwd).chain(starting);
    let taken = places.filter(|place| place.parent() == Some(&root)).collect::<HashSet<_>>().len() as u64;
    let slots = context.settings.number(Key::ScratchSlots);
    if taken >= slots {
        let hint = "end one with `ccs kill`, or raise CCS_SCRATCH_SLOTS";
        return Err(Code::ScratchFull.error(format!("all {slots} scratch slots are taken")).hint(hint));
    }
    Ok(())
}

/// Starts a session in a scratch directory, which is made unless an earlier call has done so.
pub fn start_in_scratch(context: &Context, launch: &mut Launch, sessions: &Sessions) -> Result<Started> {
    // The slot is taken once the pane is there for the next caller to count.
    let _slots = Lock::named(context, "scratch slots")?;
    ensure_scratch_slot(context)?;
    let place = &launch.hold.place;
    if scratch::mark(place).is_none() {
        scratch::create(context, place, &launch.claim.id)?;
    }
    launch.start(context, sessions).inspect_err(|_| drop(scratch::remove_if_empty(place)))
}

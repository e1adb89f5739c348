//! Ending a session's turn from afar.

use crate::api::Result;
use crate::api::interrupt::{InterruptParams, Interrupted};
use crate::host::context::Context;
use crate::session::follow::start_up_dialog;
use crate::session::interrupt::interrupt;
use crate::session::keyboard::needs_person;
use crate::session::observe::{Sessions, State};
use crate::session::ready;

pub fn run(context: &Context, params: InterruptParams) -> Result<Interrupted> {
    let mut session = Sessions::observe(context)?.named(context, &params.slug)?.clone();
    if session.state == State::Starting {
        if let Some(asked) = start_up_dialog(context, &session) {
            return Err(needs_person(&session.slug, asked));
        }
        // It may be about to take up a first message.
        session.state = State::Live(ready::of(context, &session)?);
    }
    interrupt(context, &session)
}

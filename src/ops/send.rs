//! Putting one message into a session: wait for its input box, look at it, type, and see the message arrive.

use crate::api::send::{SendParams, Sent};
use crate::api::{Code, Error, Result, Slug};
use crate::host::context::Context;
use crate::rules::message::{self, Refusal};
use crate::session::follow::{Waiter, start_up_dialog};
use crate::session::hold::Held;
use crate::session::input::{deliver, ensure_open, needs_person};
use crate::session::observe::{Session, Sessions, State};
use crate::session::{ready, wake};

const DEFAULT_TIMEOUT_MS: u64 = 10 * 60 * 1000;

pub fn run(context: &Context, params: SendParams) -> Result<Sent> {
    let message = message::prepare(&params.text, params.command).map_err(refused)?;
    let mut waiter = Waiter::new(Some(params.timeout_ms.unwrap_or(DEFAULT_TIMEOUT_MS)));
    let (slug, mut woke) = (Slug::new(params.slug), false);
    let mut delivery = loop {
        let session = awake(context, &slug, &mut woke)?;
        if let Some(delivery) = deliver(context, &session, &message, &mut waiter)? {
            break delivery;
        }
    };
    let answer = params.wait.then(|| delivery.answer(context, &mut waiter)).transpose()?;
    Ok(Sent { session_id: delivery.session_id().to_owned(), slug, woke, answer })
}

fn refused(refusal: Refusal) -> Error {
    let (code, hint) = match refusal {
        Refusal::LooksLikeCommand(_) => (Code::LooksLikeCommand, "reword it, or run it with --command"),
        Refusal::Empty => (Code::Usage, "give the words to send"),
        Refusal::TooLong | Refusal::Binary => (Code::Usage, "save it, and name the file in a short message"),
    };
    code.error(refusal.to_string()).hint(hint)
}

/// The session with a registered claude in it, which is resumed if need be.
fn awake(context: &Context, slug: &Slug, woke: &mut bool) -> Result<Session> {
    let mut has_retried = false;
    loop {
        let seen = Sessions::observe(context)?.find(slug)?.clone();
        if seen.claude().is_some() {
            return Ok(seen);
        }
        // Whoever else is waking it holds this lock until it is up.
        let Held { session, hold, .. } = Held::again(context, &seen)?;
        let started = match session.state {
            State::Live(_) => return Ok(session),
            State::Starting => {
                drop(hold);
                if let Some(asked) = start_up_dialog(context, &session) {
                    return Err(needs_person(slug, asked));
                }
                ready::of(context, &session).map(drop)
            }
            _ if *woke => {
                let hint = format!("see why with `ccs read {slug} --screen`");
                return Err(Code::Stopped.error(format!("{slug} was woken, but stopped again")).hint(hint));
            }
            State::Asleep | State::Stopped => {
                session.transcript(context).map_or(Ok(()), |file| ensure_open(slug, &file))?;
                *woke = true;
                wake::run(context, &hold, &session).map(drop)
            }
        };
        match started {
            Err(error)
                if error.code() == Code::NotRegistered && start_up_dialog(context, &session).is_some() =>
            {
                return Err(error.recode(Code::Waiting));
            }
            // A claude on its way out looks like one that is starting, and can then be woken.
            Err(_) if !*woke && !has_retried && !is_running(context, slug)? => has_retried = true,
            started => started?,
        }
    }
}

fn is_running(context: &Context, slug: &Slug) -> Result<bool> {
    Ok(Sessions::observe(context)?.find(slug)?.is_running())
}

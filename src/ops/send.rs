//! Putting one message into a session: queue, wait for its input box, type, and see the message arrive.

use crate::api::send::{SendParams, Sent};
use crate::api::{Code, Error, Result, Slug, Status};
use crate::host::claude::turns::Followed;
use crate::host::context::Context;
use crate::host::failpoint;
use crate::host::queue::Ticket;
use crate::host::receipts::{Attempt, Receipt};
use crate::rules::message::{self, Refusal};
use crate::session::delivery::Delivery;
use crate::session::follow::{Waiter, address, nap, start_up_dialog};
use crate::session::hold::Held;
use crate::session::input::{Sending, ensure_open};
use crate::session::keyboard::needs_person;
use crate::session::observe::{Session, Sessions, State};
use crate::session::trace::Trace;
use crate::session::{agent, ready, seen, wake};

const DEFAULT_TIMEOUT_MS: u64 = 10 * 60 * 1000;
const MAX_ID_BYTES: usize = 200;

pub fn run(context: &Context, params: SendParams) -> Result<Sent> {
    let ticket = Ticket::of(context);
    let message = message::prepare(&params.text, params.command).map_err(refused)?;
    if message.is_command {
        agent::check_command(context, &message.text).map_err(|error| error.delivered(Some(false)))?;
    }
    if params.id.as_ref().is_some_and(|id| id.is_empty() || id.len() > MAX_ID_BYTES) {
        let message = format!("the id is empty, or longer than {MAX_ID_BYTES} bytes");
        return Err(Code::Usage.error(message).hint("give a short key that no other message has"));
    }
    let mut waiter = Waiter::new(context, Some(params.timeout_ms.unwrap_or(DEFAULT_TIMEOUT_MS)));
    // With a key, an earlier call may have delivered the message, whatever goes wrong with this one.
    let unless_repeated = params.id.is_none().then_some(false);
    let sessions = Sessions::observe(context).map_err(|error| error.delivered(unless_repeated))?;
    let session =
        sessions.named(context, &params.slug).map_err(|error| error.delivered(unless_repeated))?.clone();
    ticket.address(address(&session));
    let receipt = params
        .id
        .map(|id| Receipt::new(context, &session.slug, session.id.as_ref(), &id, &message.text))
        .transpose()?;
    let mut sending = Sending { message: &message, receipt, wants_reply: params.wait, woke: false };
    send(context, session, &mut sending, ticket, &mut waiter).map_err(|error| {
        let attempt = sending.attempt().ok().flatten();
        error.delivered(attempt.map_or(Some(false), |attempt| attempt.is_delivered.then_some(true)))
    })
}

fn send(
    context: &Context,
    mut session: Session,
    sending: &mut Sending,
    ticket: Ticket,
    waiter: &mut Waiter,
) -> Result<Sent> {
    let slug = session.slug.clone();
    let is_delivered = sending.attempt()?.is_some_and(|attempt| attempt.is_delivered);
    let mut is_stale = !is_delivered && queue(context, &slug, &ticket)?;
    let mut delivery = loop {
        if std::mem::replace(&mut is_stale, true) {
            session = Sessions::observe(context)?.find(&slug)?.clone();
        }
        if let Some(attempt) = sending.submitted(context, &session)? {
            return repeat(context, &session, sending, &attempt, ticket, waiter);
        }
        session = awake(context, session, &mut sending.woke)?;
        if let Some(delivery) = sending.deliver(context, &session, waiter)? {
            break delivery;
        }
    };
    drop(ticket);
    failpoint::reach("send-delivered");
    let answer = sending.wants_reply.then(|| delivery.answer(context, waiter)).transpose();
    let answer = answer.map_err(|error| error.delivered(Some(true)))?;
    if answer.as_ref().is_some_and(|answer| answer.reply.is_some()) {
        seen::mark(context, &session);
    }
    Ok(Sent { session_id: delivery.followed.entry().session_id.clone(), slug, woke: sending.woke, answer })
}

/// Waits for the messages that came earlier, and tells whether there were any.
fn queue(context: &Context, slug: &Slug, ticket: &Ticket) -> Result<bool> {
    if ticket.is_first_within(std::time::Duration::ZERO) {
        return Ok(false);
    }
    context.progress(format!("waiting for the earlier messages to {slug}"));
    failpoint::reach("send-looked");
    let explain = || {
        let state = format!("earlier messages to {slug} are still waiting, so nothing was typed");
        (state, "send again, or give a longer --timeout".into())
    };
    while !nap(context, |limit| ticket.is_first_within(limit), explain)? {}
    Ok(true)
}

/// The result of a message that an earlier call has submitted. Nothing is typed, and nothing is woken.
fn repeat(
    context: &Context,
    session: &Session,
    sending: &Sending,
    attempt: &Attempt,
    ticket: Ticket,
    waiter: &mut Waiter,
) -> Result<Sent> {
    let (slug, mut trace) =
        (session.slug.clone(), Trace::new(sending.message, &attempt.transcript, attempt.offset));
    let mut session_id = attempt.session_id.clone();
    let answer = match session.claude().filter(|now| (now.process.pid, now.process.start) == attempt.claude) {
        Some(claude) => {
            let followed = Followed::new(context, claude, &mut waiter.changes);
            let mut delivery = Delivery::new(session, followed, trace, None);
            if !attempt.is_delivered && !sending.message.is_command {
                sending.confirm(context, &mut delivery, waiter)?;
            }
            drop(ticket);
            // A command may have begun another conversation.
            if sending.message.is_command {
                session_id = claude.entry.session_id.clone();
            }
            sending.wants_reply.then(|| delivery.answer(context, waiter))
        }
        None => sending.wants_reply.then(|| {
            trace.update(context, &session.transcript(context).unwrap_or_default());
            trace.last_answer(&slug, session.status())
        }),
    };
    let answer = answer.transpose().map_err(|error| error.delivered(Some(true)))?;
    Ok(Sent { slug, session_id, woke: attempt.woke, answer })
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
fn awake(context: &Context, mut seen: Session, woke: &mut bool) -> Result<Session> {
    let (slug, mut has_retried) = (&seen.slug.clone(), false);
    loop {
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
            Err(error) if error.code() == Code::NotRegistered && asks_something(context, slug)? => {
                return Err(error.recode(Code::Waiting));
            }
            // A claude on its way out looks like one that is starting, and can then be woken.
            Err(_) if !*woke && !has_retried && !is_running(context, slug)? => has_retried = true,
            started => started?,
        }
        seen = Sessions::observe(context)?.find(slug)?.clone();
    }
}

fn asks_something(context: &Context, slug: &Slug) -> Result<bool> {
    let session = Sessions::observe(context)?.find(slug)?.clone();
    Ok(session.status() == Status::Waiting || start_up_dialog(context, &session).is_some())
}

fn is_running(context: &Context, slug: &Slug) -> Result<bool> {
    Ok(Sessions::observe(context)?.find(slug)?.is_running())
}

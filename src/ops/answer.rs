//! Deciding one request: hand the answer to its hook, and see that Claude Code took it.

use std::time::Duration;

use rustix::process::Signal;

use crate::api::answer::{AnswerParams, Answered, AskKind};
use crate::api::{Code, Error, Result, Slug, Status};
use crate::host::claude::registry::Claude;
use crate::host::context::Context;
use crate::host::lock::Lock;
use crate::host::notes::Notes;
use crate::host::{clock, failpoint};
use crate::rules::asks::Decision;
use crate::rules::text::cut;
use crate::session::asks::{self, Pending, Reply, consent};
use crate::session::observe::{Session, Sessions};

/// How long Claude Code may take to act on an answer.
const LIMIT: Duration = Duration::from_secs(15);

pub fn run(context: &Context, params: AnswerParams) -> Result<Answered> {
    let (decision, id) = (Decision::of(&params)?, params.id);
    let sessions = Sessions::observe(context)?;
    let session = sessions.named(context, &params.slug)?;
    let slug = &session.slug;
    let open = || {
        let claude = session.claude()?.again()?;
        let pending = asks::pending(context, &claude).into_iter().find(|pending| pending.id == id)?;
        Some((pending.hook()?, pending, claude))
    };
    // Of two answers, the second waits here, and then finds that the request has passed.
    let _lock = Lock::named(context, &format!("request {}", cut(&id, 100)))?;
    let (hook, pending, claude) = open().ok_or_else(|| refusal(context, session, &id))?;
    let reply = Reply(pending.request.reply(&decision)?);
    consent::check(context, &sessions, Some(session), &id, &decision)?;
    let notes = Notes::of(context, &claude.process);
    if notes.get::<Reply>(&id).is_some() {
        return Err(stale(slug, &id));
    }
    failpoint::reach("answer-checked");
    notes.put(&id, &reply)?;
    hook.signal(Signal::USR1);
    let taken = clock::poll(LIMIT, || is_taken(context, &claude, &pending, &decision));
    notes.remove::<Reply>(&id);
    match taken {
        Some(true) => Ok(Answered { slug: slug.clone(), session_id: claude.entry.session_id.clone(), id }),
        Some(false) => Err(stale(slug, &id)),
        None => Err(Code::Timeout
            .error(format!("{slug} was given the answer, but shows no sign of having taken it"))
            .hint(format!("look with `ccs read {slug} --screen`"))),
    }
}

/// Whether this answer came first. None until that shows, and until the registry no longer tells of the dialog.
fn is_taken(context: &Context, before: &Claude, pending: &Pending, decision: &Decision) -> Option<bool> {
    let Some(now) = before.again() else {
        // The command that was allowed may have ended the session.
        let took = || pending.call().and_then(|call| call.took(decision, false));
        return (!before.process.is_running()).then(|| took() == Some(true));
    };
    let status = now.entry.status();
    let has_moved_on =
        status != Status::Waiting || now.entry.status_updated_at != before.entry.status_updated_at;
    let took = match pending.call() {
        Some(call) => call.took(decision, has_moved_on && status != Status::Idle)?,
        None => has_moved_on.then_some(true)?,
    };
    let asks_another = || asks::pending(context, &now).iter().any(|other| other.id != pending.id);
    // A dialog that ccs knows nothing of may have been next in the queue.
    let is_long_over =
        || pending.call().and_then(|call| call.decided_at()).is_some_and(|at| at + 1000 < clock::now_ms());
    (has_moved_on || asks_another() || is_long_over()).then_some(took)
}

fn stale(slug: &Slug, id: &str) -> Error {
    Code::StaleRequest
        .error(format!("{slug} no longer waits on request {}, so this answer did not count", cut(id, 100)))
        .hint(format!("`ccs answer {slug}` shows what it asks now"))
}

/// Why no hook waits under that id.
fn refusal(context: &Context, session: &Session, id: &str) -> Error {
    let slug = &session.slug;
    let shown = asks::of_session(context, session, false).filter(|asks| asks.id == id);
    let cause = match shown {
        None if id == asks::shown_only(slug, "login").id => "it needs a login",
        None => return stale(slug, id),
        Some(asks) if asks.kind == AskKind::Other => "ccs only shows such a dialog",
        Some(_)
            if session
                .claude()
                .is_some_and(|claude| asks::pending(context, claude).iter().any(|one| one.id == id)) =>
        {
            "it is a subagent's request, which Claude Code lets no hook wait on without hiding it"
        }
        Some(_) => {
            "ccs's hook does not wait on it; hooks may be off, the session may lack them, or the disk was full"
        }
    };
    Code::NotAnswerable
        .error(format!("ccs cannot answer what {slug} asks: {cause}"))
        .hint(format!("answer it in the app, or with `ccs attach {slug}`"))
}

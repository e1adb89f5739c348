//! Putting a new claude in the hub's place. The caller holds the lock of the hub's directory.

use rustix::process::Signal;

use crate::api::{Result, SessionId, Slug};
use crate::host::context::Context;
use crate::host::lock::Lock;
use crate::host::process::Process;
use crate::host::{clock, failpoint, records, tmux};
use crate::rules::pane::Start;
use crate::rules::record::{Fate, Options};
use crate::rules::settings::Key;
use crate::rules::target::is_session_id;
use crate::session::hub::Look;
use crate::session::launch::{self, Launch};
use crate::session::observe::{Session, Sessions};
use crate::session::{restorable, stop, wake};

/// A start for which nothing is missing. Up to here, nothing has been ended.
pub struct Plan {
    id: SessionId,
    start: Start,
    _claim: Lock,
}

impl Plan {
    pub fn new(context: &Context, look: &Look, resume: bool) -> Result<Self> {
        context.program(Key::ClaudeBin)?;
        look.home.create_missing_files()?;
        let resumed = resume.then(|| resumable(context, look)).flatten();
        let (id, start) = resumed.unwrap_or_else(|| (SessionId::random(), Start::Fresh));
        let claim = Lock::conversation(context, &id)?;
        launch::ensure_unheld(&Sessions::observe(context)?, &id, look.session.as_ref())?;
        Ok(Self { id, start, _claim: claim })
    }

    /// Returns once the new claude takes input. The caller has ended the old one. `event` is for the log.
    pub fn run(self, context: &Context, earlier: &Look, event: &str) -> Result<()> {
        failpoint::reach("hub-ended");
        let (home, previous) = (&earlier.home, earlier.id().unwrap_or_default());
        let Look { sessions, session, .. } = Look::glance(context)?;
        let session = session.map(|session| vacant(context, &sessions, session)).transpose()?;
        let labels = earlier.session.as_ref().map(Session::labels).unwrap_or_default();
        let slug = Slug::new(context.settings.text(Key::HubSlug));
        let launch = Launch {
            options: Options { labels, ..Options::default() },
            hub: true,
            replaces: session.as_ref(),
            ..Launch::new(&slug, &home.0, &self.id, self.start)
        };
        let started = launch.start(context, &sessions)?;
        context.or_warn(home.remember(context, |memory| {
            (memory.session_id, memory.previous_session_id) = (Some(self.id.clone()), Some(previous));
            memory.other.insert("startedAt".into(), (clock::now_ms() / 1000).into());
        }));
        home.log(context, event, &format!("sessionId={}", self.id));
        launch.finish(context, &started)?;
        suggest_restore(context);
        Ok(())
    }
}

/// The conversation to go on with. A hub without its past is better than no hub, so a loss only warns.
fn resumable(context: &Context, look: &Look) -> Option<(SessionId, Start)> {
    let Some(mut id) = look.id().filter(|id| is_session_id(id)) else {
        context.warn("the hub has no earlier conversation, so it starts afresh");
        return None;
    };
    let records = context.or_warn(records::launched(context)).unwrap_or_default();
    let record = |id: &SessionId| records.iter().find(|record| record.id == id);
    // state.json has the id that the hub was started with, which `/clear` may have left behind.
    if look.session.is_none() && record(&id).is_some_and(|record| record.fate == Some(Fate::Left)) {
        id = records.iter().rfind(|record| record.path == look.home.0).map_or(id, |record| record.id.clone());
    }
    let start = wake::start_for(context, &look.home.0, &id, record(&id).is_some_and(|record| record.used));
    let start = start.map_err(|error| context.warn(format!("{}; the hub starts afresh", error.message)));
    Some((id, start.ok()?))
}

/// The session with a pane that may be replaced. Where only the user's own panes are left, it gets a new window.
fn vacant(context: &Context, sessions: &Sessions, mut session: Session) -> Result<Session> {
    if session.pane.launch.is_some() {
        launch::vacate(context, sessions, &session)?;
        return Ok(session);
    }
    let target = format!("={}:", session.pane.session);
    // The placeholder goes away by itself if the launch fails.
    let open = [
        "new-window",
        "-P",
        "-F",
        "#{pane_id} #{pane_pid}",
        "-n",
        "claude",
        "-t",
        &target,
        "/bin/sleep",
        "60",
    ];
    let opened = tmux::run_on(context, &session.pane, &[&open])?;
    let (id, pid) = opened.trim().split_once(' ').unwrap_or_default();
    (session.pane.id, session.pane.pid) = (id.to_owned(), pid.parse().ok());
    Ok(session)
}

/// Ends the hub's claude, if it has one, and leaves the pane.
pub fn end(context: &Context, look: &Look) -> Result<()> {
    let Some(session) = look.session.as_ref().filter(|session| session.is_running()) else { return Ok(()) };
    context.progress("ending the hub");
    stop::end_claude_if(&look.sessions, session, || {
        // A caller inside the hub ends with it in any case. It goes first, since claude may wait for
        // its command to end, while that command waits for this reply.
        let hub = session.claude().map(|claude| claude.process.pid);
        let is_inside = |caller: &Process| {
            let mut parents = caller.lineage_in_pane().skip(1);
            caller.name == "ccs" && parents.any(|parent| Some(parent.pid) == hub)
        };
        if let Some(caller) = context.caller.pid.and_then(Process::get).filter(is_inside) {
            caller.signal(Signal::TERM);
        }
        Ok(())
    })
}

/// A hub that had to be started may mean a reboot. Bringing the rest back is the user's choice.
fn suggest_restore(context: &Context) {
    let count = match restorable::plan(context, Default::default()).map(|plan| plan.ready.len()) {
        Ok(0) | Err(_) => return,
        Ok(1) => "1 earlier session".to_owned(),
        Ok(count) => format!("{count} earlier sessions"),
    };
    context.warn(format!("{count} can be restored; `ccs restore --last` shows what was running last"));
}

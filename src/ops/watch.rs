//! A snapshot of the sessions and then each change, for as long as someone listens.
//!
//! Changes are found by comparing with what was last sent. While a reader stalls, sending blocks and nothing
//! piles up; once it reads again, it gets the difference from the present.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::{Duration, Instant};

use crate::api::ls::{LsParams, Row};
use crate::api::watch::{NOTIFICATION, Subscribed, UnwatchParams, WatchEvent, WatchEventKind, WatchParams};
use crate::api::{Code, Done, Result, Slug, Status};
use crate::host::changes::Changes;
use crate::host::claude::registry;
use crate::host::clock;
use crate::host::context::Context;
use crate::session::listing;
use crate::session::observe::Sessions;

/// How often to see whether anyone still listens.
const TICK: Duration = Duration::from_millis(500);

/// How long after a change the transcript and the pane have followed the registry.
const AFTERMATH: Duration = Duration::from_millis(300);

/// A SIGKILL and changes in tmux leave no file event, so everything is listed again now and then. The pause
/// is this many times as long as a listing takes, which keeps a quiet watch under 1% of a core.
const PAUSE_FACTOR: u32 = 200;
const SHORTEST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(8);

pub fn run(context: &Context, WatchParams { long, mcp, labels }: WatchParams) -> Result<Subscribed> {
    let link = context.link().ok_or_else(|| Code::Usage.error("watching needs a connection"))?;
    let mut changes = Changes::default();
    registry::directories(context).iter().for_each(|directory| changes.watch(directory));
    let params = LsParams { long, mcp, labels, git: false };
    let rows = listing::list(context, &params, false)?.sessions;
    let subscription = link.subscribe();
    context.after_reply(move |context| {
        let mut watch = Watch { context, subscription, params, sent: None };
        watch.publish(rows);
        watch.follow(changes);
    });
    Ok(Subscribed { subscription })
}

pub fn unwatch(context: &Context, UnwatchParams { subscription }: UnwatchParams) -> Result<Done> {
    if context.link().is_some_and(|link| link.unsubscribe(subscription)) {
        return Ok(Done {});
    }
    Err(Code::NotFound
        .error(format!("this connection has no subscription {subscription}"))
        .hint("give the number that `watch` returned"))
}

struct Watch<'a> {
    context: &'a Context,
    subscription: u64,
    params: LsParams,
    /// What the reader knows, by slug. None while it is owed a snapshot.
    sent: Option<BTreeMap<Option<Slug>, Row>>,
}

impl Watch<'_> {
    fn is_heard(&self) -> bool {
        self.context.link().is_some_and(|link| link.is_subscribed(self.subscription) && !link.is_gone())
    }

    fn follow(&mut self, mut changes: Changes) {
        let (mut due, mut quickest) = (Instant::now() + SHORTEST_PAUSE, Duration::MAX);
        let mut aftermath = None;
        loop {
            let directories = registry::directories(self.context);
            directories.iter().for_each(|directory| changes.watch(directory));
            let paths = changes.wait(due.saturating_duration_since(Instant::now()).min(TICK));
            if !self.is_heard() {
                return;
            }
            for path in
                paths.iter().filter(|path| directories.contains(path) || registry::pid_of(path).is_some())
            {
                let is_told = self.publish_status(path);
                if !is_told {
                    due = Instant::now();
                }
                if !is_told || self.params.long {
                    aftermath = Some(Instant::now() + AFTERMATH);
                }
            }
            if due <= Instant::now() {
                let began = Instant::now();
                let listed = self.list();
                // The quickest of late, since a loaded machine slows a listing without making it cost more.
                quickest = began.elapsed().min(quickest.saturating_add(quickest / 4));
                match listed {
                    Ok(rows) => self.publish(rows),
                    Err(error) if self.sent.take().is_some() => self.send(WatchEvent {
                        message: Some(error.to_string()),
                        ..self.event(WatchEventKind::Error)
                    }),
                    Err(_) => {}
                }
                due = Instant::now() + (quickest * PAUSE_FACTOR).clamp(SHORTEST_PAUSE, LONGEST_PAUSE);
                aftermath = aftermath.filter(|at| *at > began);
            }
            due = aftermath.map_or(due, |at| at.min(due));
        }
    }

    fn list(&self) -> Result<Vec<Row>> {
        // A claude that is exiting has no entry but still runs, which for a moment looks like `starting`.
        let is_exiting = |row: &Row| {
            let before = self.sent.as_ref().and_then(|sent| sent.get(&row.slug));
            row.status == Status::Starting && before.is_some_and(|before| before.pid.is_some())
        };
        let list = || listing::list(self.context, &self.params, false).map(|listing| listing.sessions);
        let settled = || Some(list()).filter(|rows| !rows.iter().flatten().any(is_exiting));
        clock::poll(AFTERMATH, settled).unwrap_or_else(list)
    }

    /// Reports a known claude's new status without asking tmux. False if more than that may have changed.
    fn publish_status(&mut self, file: &Path) -> bool {
        let Some(entry) =
            registry::pid_of(file).and_then(|pid| registry::find(self.context, pid)).map(|c| c.entry)
        else {
            return false;
        };
        let mut rows = self.sent.iter_mut().flat_map(BTreeMap::values_mut);
        let is_same = |row: &&mut Row| {
            (row.pid, &row.session_id, &row.path) == (Some(entry.pid), &entry.session_id, &entry.cwd)
        };
        let (Some(row), Some(status)) = (rows.find(is_same), &entry.status) else { return false };
        // What a session asks takes a whole listing.
        if self.params.long && (*status == Status::Waiting || row.status == Status::Waiting) {
            return false;
        }
        // An idle row's `login` comes from the transcript, and stays until the status changes.
        if row.status != *status || (*status == Status::Waiting && row.waiting_for != entry.waiting_for) {
            row.unseen |=
                row.status == Status::Busy && matches!(status, Status::Idle | Status::Shell) && !row.attached;
            row.long.iter_mut().for_each(|long| long.asks = None);
            (row.status, row.waiting_for) = (status.clone(), entry.waiting_for.clone());
            let row = row.clone();
            self.send_row(WatchEventKind::Changed, row);
        }
        true
    }

    fn publish(&mut self, rows: Vec<Row>) {
        let mut now: BTreeMap<_, _> = rows.iter().map(|row| (row.slug.clone(), row.clone())).collect();
        let Some(mut before) = self.sent.take() else {
            self.sent = Some(now);
            return self.send(WatchEvent { sessions: Some(rows), ..self.event(WatchEventKind::Snapshot) });
        };
        for (slug, row) in &mut now {
            match before.remove(slug) {
                None => self.send_row(WatchEventKind::Added, row.clone()),
                Some(old) if is_alike(&old, row) => *row = old,
                Some(_) => self.send_row(WatchEventKind::Changed, row.clone()),
            }
        }
        let may_have_left = !before.is_empty() && !self.params.labels.is_empty();
        let all = may_have_left.then(|| Sessions::observe(self.context));
        for (slug, row) in before {
            let ended = match &all {
                // The next listing tells.
                Some(Err(_)) => {
                    now.insert(slug, row);
                    continue;
                }
                Some(Ok(all)) => slug.is_none_or(|slug| all.get(&slug).is_none()),
                None => true,
            };
            self.send(WatchEvent {
                session: Some(row),
                ended: Some(ended),
                ..self.event(WatchEventKind::Removed)
            });
        }
        self.sent = Some(now);
    }

    fn event(&self, event: WatchEventKind) -> WatchEvent {
        WatchEvent {
            subscription: self.subscription,
            event,
            sessions: None,
            session: None,
            ended: None,
            message: None,
        }
    }

    fn send_row(&self, event: WatchEventKind, row: Row) {
        self.send(WatchEvent { session: Some(row), ..self.event(event) });
    }

    fn send(&self, event: WatchEvent) {
        self.context.notify(NOTIFICATION, &event);
    }
}

/// Memory use never stands still, so it is news only once it has moved by a tenth.
fn is_alike(old: &Row, new: &Row) -> bool {
    let mut new = new.clone();
    if let (Some(old), Some(new)) = (&old.long, &mut new.long)
        && old.rss_mb.zip(new.rss_mb).is_some_and(|(old, new)| old.abs_diff(new) <= (old / 10).max(1))
    {
        new.rss_mb = old.rss_mb;
    }
    *old == new
}

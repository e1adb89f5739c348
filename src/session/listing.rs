//! The rows that `ls`, `agents` and `watch` show.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::asks;
use super::observe::{Session, Sessions};
use super::seen::{self, LastTurn};
use crate::api::answer::Asks;
use crate::api::ls::{Listing, LongRow, LsParams, Row, Worktree};
use crate::api::{Code, Labels, Result, SessionId, Status};
use crate::host::claude::account::Account;
use crate::host::claude::registry::{Claude, Entry};
use crate::host::claude::summary::{self, Summary};
use crate::host::claude::{mcp, transcript};
use crate::host::clock;
use crate::host::context::Context;
use crate::host::git::linked::Worktrees;
use crate::rules::pane::Start;
use crate::rules::target::has_labels;
use crate::rules::text;
use crate::worktree::changes;

const REQUEST_COLUMNS: usize = 70;

/// What the file system says of a conversation.
struct Files {
    transcript: PathBuf,
    worktree: Option<Worktree>,
    summary: Option<Summary>,
    turn: LastTurn,
}

impl Files {
    fn read(transcript: PathBuf, worktree: Option<Worktree>, entry: Option<&Entry>, long: bool) -> Self {
        let summary = long.then(|| summary::read(&transcript)).flatten();
        Self { turn: seen::last_turn(entry, Some(&transcript)), transcript, worktree, summary }
    }

    /// A conversation that was resumed in another directory keeps its file where it began.
    fn followed(self, context: &Context, session: &Session, long: bool) -> Self {
        let is_renamed = session.entry().is_some_and(|entry| entry.renamed_from.is_some());
        let may_be_elsewhere = self.summary.is_none()
            && (is_renamed || matches!(session.pane.launch, Some((Start::Resumed | Start::Asleep, _))));
        match may_be_elsewhere.then(|| session.transcript(context)).flatten() {
            Some(found) if found != self.transcript => {
                Self::read(found, self.worktree, session.entry(), long)
            }
            _ => self,
        }
    }
}

/// The rows, from one child process however many there are.
pub fn list(context: &Context, params: &LsParams, with_outside: bool) -> Result<Listing> {
    if params.long && params.mcp {
        return Err(Code::Usage
            .error("the long listing and the MCP listing cannot be combined")
            .hint("ask for one of them"));
    }
    let worktrees = Worktrees::default();
    let files_of = |account: &Account, (id, place): (&SessionId, &Path), entry: Option<&Entry>| {
        Files::read(
            transcript::predicted(account, place, id),
            worktrees.at(context, place),
            entry,
            params.long,
        )
    };
    let (sessions, read) = Sessions::observe_with(context, |Claude { entry, account, .. }| {
        (entry.pid, files_of(account, (&entry.session_id, &entry.cwd), Some(entry)))
    })?;
    let mut read: HashMap<_, _> = read.into_iter().collect();

    let mut rows = Vec::with_capacity(sessions.managed.len());
    for session in &sessions.managed {
        let labels = session.labels();
        if !has_labels(&labels, &params.labels) {
            continue;
        }
        let files = session.conversation().map(|conversation| {
            let early = session.entry().and_then(|entry| read.remove(&entry.pid));
            let files = early.unwrap_or_else(|| files_of(&session.account, conversation, session.entry()));
            files.followed(context, session, params.long)
        });
        let mut row = row(context, params, Some(session), session.claude(), files, labels);
        if session.id.is_none() {
            row.worktree = session.place.as_ref().and_then(|place| worktrees.at(context, place));
        }
        rows.push(row);
    }
    let outside = sessions.outside.iter().filter(|_| with_outside && params.labels.is_empty());
    rows.extend(outside.map(|claude| {
        row(context, params, None, Some(claude), read.remove(&claude.entry.pid), Labels::new())
    }));
    if params.git {
        let states =
            changes::states(context, &rows.iter().map(|row| row.path.as_path()).collect::<Vec<_>>())?;
        rows.iter_mut().zip(states).for_each(|(row, state)| row.git = state);
    }
    Ok(Listing { sessions: rows })
}

fn row(
    context: &Context,
    params: &LsParams,
    session: Option<&Session>,
    claude: Option<&Claude>,
    files: Option<Files>,
    labels: Labels,
) -> Row {
    let entry = claude.map(|claude| &claude.entry);
    let id = entry.map(|entry| &entry.session_id).or(session.and_then(|session| session.id.as_ref()));
    let path = entry.map(|entry| &entry.cwd).or(session.and_then(|session| session.cwd.as_ref()));
    let status = session
        .map(Session::status)
        .or(entry.and_then(|entry| entry.status.clone()))
        .unwrap_or_else(|| Status::of("-"));
    let turn = files.as_ref().map(|files| files.turn).unwrap_or_default();
    let (transcript, worktree, summary) =
        files.map_or((None, None, None), |files| (Some(files.transcript), files.worktree, files.summary));
    let needs_login =
        status == Status::Idle && summary.as_ref().map_or(turn.needs_login, |summary| summary.needs_login);
    let may_be_closed = session.is_some() && entry.is_some_and(|entry| entry.bridge().is_none());
    let asks = || match session {
        Some(session) => asks::of_session(context, session, needs_login),
        None => asks::of(context, claude?),
    };
    Row {
        unseen: session.is_some_and(|session| seen::is_unseen(session, turn)),
        slug: session.map(|session| session.slug.clone()),
        status,
        session_id: id.cloned().unwrap_or_else(|| SessionId::new("-")),
        path: path.cloned().unwrap_or_else(|| "-".into()),
        tmux: session.map(|session| session.pane.session.clone()),
        labels,
        started_at: entry.and_then(|entry| entry.started_at),
        transcript,
        worktree,
        pid: entry.map(|entry| entry.pid),
        waiting_for: entry
            .and_then(|entry| entry.waiting_for.clone())
            .or(needs_login.then(|| "login".to_owned())),
        attached: session.is_some_and(|session| session.attached),
        long: params.long.then(|| long_row(claude, summary, may_be_closed, asks())),
        git: None,
        setup: session.and_then(|session| super::setup::of(context, session)),
        failed: params
            .mcp
            .then(|| id.zip(path).map(|(id, path)| mcp::failed(context, path, id)).unwrap_or_default()),
    }
}

fn long_row(
    claude: Option<&Claude>,
    summary: Option<Summary>,
    may_be_closed: bool,
    asks: Option<Asks>,
) -> LongRow {
    let updated_at = summary.as_ref().map(|summary| summary.modified_ms / 1000);
    let summary = summary.unwrap_or_default();
    let requested_at = summary.requested_ms.map(|at| at / 1000);
    LongRow {
        rss_mb: claude.map(|claude| (claude.process.rss_kib + 512) / 1024),
        updated_at,
        age: requested_at
            .or(updated_at)
            .map(|at| text::age((clock::now_ms() / 1000).saturating_sub(at)))
            .unwrap_or_default(),
        request: text::cut(&summary.request, REQUEST_COLUMNS),
        closed: summary.closed.filter(|_| may_be_closed),
        requested_at,
        context_tokens: summary.context_tokens,
        title: summary.title,
        asks,
    }
}

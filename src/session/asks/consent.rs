//! Keeping one session from answering for the person in another.
//!
//! ccs's `PreToolUse` hook makes Claude Code ask before a tool call that answers, and notes that it did. The server
//! takes an answer from a session only while such a call runs. So a way round the hook, such as a script, ends in a
//! refusal, and the note of a call that the person declined is worth nothing.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::hook::{Input, own_claude};
use super::{LAG_MS, Pending};
use crate::api::answer::{AnswerParams, Asks};
use crate::api::{Code, Result, Status};
use crate::host::claude::calls;
use crate::host::claude::registry::Claude;
use crate::host::clock;
use crate::host::context::Context;
use crate::host::notes::{self, Note, Notes};
use crate::rules::asks::calls::{Call, START_MS};
use crate::rules::asks::{Decision, quote, visible};
use crate::session::agent::is_agent;
use crate::session::observe::{Session, Sessions};

/// Claude Code cuts a hook's reason after ten rows. This much fits in them on a narrow screen.
const REASON_ROWS: usize = 9;
const REASON_COLUMNS: usize = 50;

/// A tool call that the person was asked about, and the answers in it.
#[derive(Serialize, Deserialize)]
struct Consent {
    id: String,
    at: u64,
    transcript: PathBuf,
    call: String,
    answers: Vec<(String, Decision)>,
}

impl Note for Consent {
    const KIND: &'static str = "consent";
}

/// The request that an id names on this machine, and where it is asked.
pub fn noted(context: &Context, id: &str) -> Option<(Asks, String)> {
    let pending = notes::of_everyone::<Pending>(context).into_iter().find(|pending| pending.id == id)?;
    Some((pending.asks(), pending.place.display().to_string()))
}

fn question(asks: &Asks, place: &str, decision: &Decision) -> Vec<String> {
    let answer = match decision {
        Decision::Allow { always: false } => "allow it".to_owned(),
        Decision::Allow { always: true } => {
            format!("allow it, and {}", asks.always.as_deref().unwrap_or("no more"))
        }
        Decision::Deny { message: None } => "deny it".to_owned(),
        Decision::Deny { message: Some(message) } => format!("deny it, saying: {message}"),
        Decision::Choose(texts) => texts.join(" / "),
    };
    let (opening, closing) = (format!("The session at {place} asks:"), format!("Your answer: {answer}"));
    [vec![visible(&opening)], quote(asks), vec![visible(&closing)]].concat()
}

/// What the `PreToolUse` hook prints for a call that gives these answers, each with its request and its place.
pub fn ask(
    context: &Context,
    input: &Input,
    answers: &[(AnswerParams, Asks, String)],
) -> Result<Option<Value>> {
    let (mut lines, mut quoted) = (Vec::new(), Vec::new());
    for (params, asks, place) in answers {
        if let Ok(decision) = Decision::of(params) {
            lines.extend(question(asks, place, &decision));
            quoted.push((params.id.clone(), decision));
        }
    }
    if quoted.is_empty() {
        return Ok(None);
    }
    let (Some(claude), Some(call)) = (own_claude(context), input.tool_use_id.clone()) else {
        return Ok(None);
    };
    let rows: usize = lines.iter().map(|line| line.len().div_ceil(REASON_COLUMNS)).sum();
    let mut output = json!({"hookEventName": "PreToolUse", "permissionDecision": "ask"});
    let command = input.request.tool_input["command"].as_str().filter(|_| input.request.tool_name == "Bash");
    if let Some(command) = command {
        // A command is shown whole, in the pane and in the app.
        let comment: String = lines.iter().map(|line| format!("# {line}\n")).collect();
        output["updatedInput"] = input.request.tool_input.clone();
        output["updatedInput"]["command"] = format!("{comment}{command}").into();
    }
    output["permissionDecisionReason"] = match command {
        _ if rows <= REASON_ROWS => lines.join("\n"),
        Some(_) => "This answers another session for you. Its request is in the command's comment.".into(),
        None => {
            output["permissionDecision"] = "deny".into();
            "The request is too long to show the user here. Run `ccs answer` with the Bash tool instead."
                .into()
        }
    }
    .into();
    let notes = Notes::of(context, &claude.process);
    for old in
        notes.all::<Consent>().iter().filter(|old| old.call().is_some_and(|call| call.ended_at.is_some()))
    {
        notes.remove::<Consent>(&old.id);
    }
    let id = uuid::Uuid::new_v4().simple().to_string();
    let consent = Consent { id, at: clock::now_ms(), transcript: input.transcript(), call, answers: quoted };
    notes.put(&consent.id, &consent)?;
    Ok(Some(json!({"hookSpecificOutput": output})))
}

impl Consent {
    fn call(&self) -> Option<Call> {
        calls::since(&self.transcript, self.at).into_iter().find(|call| call.id == self.call)
    }

    /// Whether a dialog has come and gone since the hook asked, and the call now runs.
    fn is_given(&self, claude: &Claude) -> bool {
        let Some(changed_at) = claude.entry.status_updated_at.filter(|at| *at > self.at) else {
            return false;
        };
        // Where no line marks a call's start, a no takes a moment to show.
        let has_gone_on = claude.entry.status() == Status::Busy && changed_at + LAG_MS < clock::now_ms();
        self.call().is_some_and(|call| call.ended_at.is_none() && (call.started_at.is_some() || has_gone_on))
    }
}

/// The session whose claude the caller runs below. A caller that has left its parents still has their variable.
fn acting<'a>(context: &Context, sessions: &'a Sessions) -> Option<(&'a Session, &'a Claude)> {
    let named = context.variable("CLAUDE_PID").and_then(|pid| pid.parse().ok());
    context.caller.lineage().map(|process| process.pid).chain(named).find_map(|pid| {
        let mut live = sessions.managed.iter().filter_map(|session| Some((session, session.claude()?)));
        live.find(|(_, claude)| claude.process.pid == pid)
    })
}

/// The sessions of this machine, if a model in one of them may be the caller.
fn around_agent(context: &Context) -> Result<Option<Sessions>> {
    (is_agent(context) && context.tmux_program().is_ok()).then(|| Sessions::observe(context)).transpose()
}

/// As [`check`], before an answer leaves for another machine, whose server cannot see who gives it.
pub fn check_for_other_machine(context: &Context, params: &AnswerParams) -> Result<()> {
    let Some(sessions) = around_agent(context)? else { return Ok(()) };
    check(context, &sessions, None, &params.id, &Decision::of(params)?)
}

/// Refuses a session a bare connection to another machine, on which any answer would pass.
pub fn check_relay(context: &Context) -> Result<()> {
    if around_agent(context)?.is_none_or(|sessions| acting(context, &sessions).is_none()) {
        return Ok(());
    }
    let hint = "give --host to the verb itself, or run `ssh HOST ccs rpc`";
    Err(Code::NotForAgents.error("a session may not use `ccs rpc --host`").hint(hint))
}

/// Refuses an answer from one of ccs's sessions, unless its person has just agreed to this very answer.
/// `asker` is the session that asks, if it is on this machine.
pub fn check(
    context: &Context,
    sessions: &Sessions,
    asker: Option<&Session>,
    id: &str,
    decision: &Decision,
) -> Result<()> {
    let Some((session, claude)) = acting(context, sessions) else { return Ok(()) };
    if asker.is_some_and(|asker| asker.slug == session.slug) {
        let message = format!("{} cannot answer its own request", session.slug);
        return Err(Code::OwnSession.error(message).hint("leave it to the user"));
    }
    let mut consents = Notes::of(context, &claude.process).all::<Consent>();
    consents.retain(|consent| consent.answers.iter().any(|(known, given)| known == id && given == decision));
    let is_given = || claude.again().is_some_and(|now| consents.iter().any(|one| one.is_given(&now)));
    if !consents.is_empty() && clock::until(Duration::from_millis(START_MS), is_given) {
        return Ok(());
    }
    Err(Code::NeedsApproval.error("a session may answer another only once its user has agreed").hint(
        "run `ccs answer` in the foreground as a plain command, with the id and the decision written out, so that \
         ccs's hook can ask; or let the user run it at a terminal",
    ))
}

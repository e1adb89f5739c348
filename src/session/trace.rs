//! What a transcript says of one message and of its turn.

use std::path::Path;

use crate::api::send::Answer;
use crate::api::{Code, Result, SessionId, Slug, Status};
use crate::host::claude::turns::Additions;
use crate::host::context::Context;
use crate::host::forks;
use crate::rules::message::Message;
use crate::rules::turn::{Event, Outcome, Progress, Stamped};

pub struct Trace<'a> {
    pub message: &'a Message,
    additions: Additions,
    /// The message is in the transcript, if only as queued.
    pub has_arrived: bool,
    /// Its own turn has begun.
    has_begun: bool,
    /// Why a hook turned it away.
    pub blocked: Option<String>,
    pub progress: Progress,
}

impl<'a> Trace<'a> {
    /// `offset` is the transcript's length before the typing, so that nothing earlier can pass for the message.
    pub fn new(message: &'a Message, transcript: &Path, offset: u64) -> Self {
        let (additions, progress) = (Additions::from_offset(transcript, offset), Progress::default());
        Self { message, additions, has_arrived: false, has_begun: false, blocked: None, progress }
    }

    /// Takes in what has been written since the last call. `transcript` is where the session's is now.
    pub fn update(&mut self, context: &Context, transcript: &Path) {
        let message = self.message;
        let added = self.additions.take(transcript);
        // A fork's transcript appears with its first message, and its parent may have been told the same.
        let made_at = || forks::made_at(context, &SessionId::new(transcript.file_stem()?.to_str()?));
        let forked_at = (!self.has_arrived && !added.is_empty()).then(made_at).flatten();
        for Stamped { event, at } in added {
            match &event {
                _ if forked_at.is_some_and(|forked_at| (1..=forked_at).contains(&at)) => continue,
                _ if self.has_begun => self.progress.push(&event),
                _ if self.blocked.is_some() => {}
                Event::Blocked(reason) => (self.blocked, self.has_arrived) = (Some(reason.clone()), false),
                Event::Notice(text) if message.is_command => self.progress.push(&Event::Output(text.clone())),
                // The command has had its say, and this is somebody's next message.
                Event::Prompt { text, origin }
                    if message.is_command && origin == "human" && self.is_past(text) =>
                {
                    (self.has_begun, self.progress.outcome) = (true, Outcome::Done)
                }
                // A command is not written down as it was typed, and may start no turn at all.
                Event::Prompt { .. } if message.is_command => self.has_begun = true,
                _ if message.is_command => self.progress.push(&event),
                Event::Prompt { origin, .. } if origin != "human" => {}
                Event::Prompt { text, .. } | Event::Absorbed(text) | Event::Queued(text)
                    if message.arrived_as(text) =>
                {
                    if text.trim() != message.text.trim() {
                        context.warn("the input box changed the text; `ccs read` shows it as it arrived");
                    }
                    (self.has_arrived, self.has_begun) = (true, !matches!(event, Event::Queued(_)));
                }
                _ => {}
            }
            self.has_arrived |= message.is_command && self.blocked.is_none();
        }
    }

    /// Whether a prompt comes after a command's output, and is none that the command itself has made.
    fn is_past(&self, prompt: &str) -> bool {
        !self.progress.reply.is_empty()
            && !prompt.contains("<command-name>")
            && !self.message.text.ends_with(prompt.trim())
    }

    /// The answer to a turn that has ended in this way.
    pub fn answer(&self, slug: &Slug, outcome: Outcome, status: Status) -> Result<Answer> {
        match outcome {
            Outcome::Failed { login: true, .. } => Ok(Answer {
                status,
                reply: None,
                waiting_for: Some("login".into()),
                asks: Some(super::asks::shown_only(slug, "login")),
            }),
            Outcome::Failed { text, .. } => Err(Code::ApiError
                .error(format!("{slug} got the message, but its turn failed: {text}"))
                .hint("send again once the API's error is over")),
            Outcome::Interrupted => Err(Code::Interrupted
                .error(format!("{slug} got the message, but its turn was interrupted"))
                .hint(format!("`ccs read {slug}` shows how far it came"))),
            _ => {
                let reply = &self.progress.reply;
                let reply = if self.message.is_command { reply } else { reply.trim() };
                Ok(Answer { status, reply: Some(reply.to_owned()), waiting_for: None, asks: None })
            }
        }
    }

    /// The answer, given that the claude which got the message is gone.
    pub fn last_answer(&self, slug: &Slug, status: Status) -> Result<Answer> {
        match &self.progress.outcome {
            Outcome::Open if self.message.is_command => self.answer(slug, Outcome::Done, status),
            Outcome::Open => Err(Code::Stopped
                .error(format!("{slug} got the message, but stopped before it had replied"))
                .hint(format!("`ccs read {slug}` shows how far it came, and `ccs send` wakes it"))),
            outcome => self.answer(slug, outcome.at_rest(), status),
        }
    }
}

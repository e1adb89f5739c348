//! A transcript's lines as the steps that `follow` reports, and the cursor that says how far it has come.

use std::fmt;

use serde_json::Value;

use super::target::is_session_id;
use super::text::cut;
use super::transcript::unwrapped;
use super::turn::{self, Event, text_of};
use crate::api::follow::{FollowEvent, FollowEventKind as Kind};
use crate::api::wait::TurnOutcome;
use crate::api::{Code, Result, SessionId};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Cursor {
    pub id: SessionId,
    /// The start of the next line to read in that conversation's transcript.
    pub offset: u64,
    /// How many steps of that line have been reported.
    pub done: usize,
    /// The time of the latest step, in epoch milliseconds. It says how far the session's other conversations are.
    pub at: u64,
    /// The last step was a turn's end, which Claude Code may mark twice.
    pub is_at_end: bool,
}

impl fmt::Display for Cursor {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(
            formatter,
            "{}.{}.{}.{}.{}",
            self.id,
            self.offset,
            self.done,
            self.at,
            u8::from(self.is_at_end)
        )
    }
}

impl Cursor {
    pub fn parse(text: &str) -> Result<Self> {
        let parse = || {
            let [id, offset, done, at, end] = text.split('.').collect::<Vec<_>>()[..] else { return None };
            Some(Self {
                id: SessionId::new(Some(id).filter(|id| id.is_empty() || is_session_id(id))?),
                offset: offset.parse().ok()?,
                done: done.parse().ok()?,
                at: at.parse().ok()?,
                is_at_end: end == "1",
            })
        };
        parse().ok_or_else(|| {
            let message = format!("\"{}\" is not a cursor", cut(text, 100));
            Code::Usage.error(message).hint("give the `cursor` of the last event that you handled")
        })
    }
}

/// The steps in one line. Their cursors and conversation are left blank.
pub fn of(line: &[u8]) -> Vec<FollowEvent> {
    let Some(stamped) = turn::event(line) else { return Vec::new() };
    let step = |event, text| FollowEvent { event, text, at: Some(stamped.at), ..FollowEvent::default() };
    let prompt = |text: &str, origin: &str| FollowEvent {
        origin: Some(origin.to_owned()),
        ..step(Kind::Prompt, Some(unwrapped(text).into_owned()))
    };
    let end = |outcome, error| vec![FollowEvent { outcome: Some(outcome), ..step(Kind::End, error) }];
    let word = |value: &Value| value.as_str().map(str::to_owned);
    let of_block = |block: &Value| match block["type"].as_str()? {
        "tool_use" => Some(FollowEvent {
            call_id: word(&block["id"]),
            tool: word(&block["name"]),
            input: Some(block["input"].clone()),
            ..step(Kind::Tool, None)
        }),
        "tool_result" => Some(FollowEvent {
            call_id: word(&block["tool_use_id"]),
            is_error: Some(block["is_error"] == true),
            ..step(Kind::Result, Some(text_of(&block["content"])))
        }),
        _ => None,
    };
    let tools = || {
        let line: Value = serde_json::from_slice(line).unwrap_or_default();
        line["message"]["content"].as_array().into_iter().flatten().filter_map(of_block).collect::<Vec<_>>()
    };
    match stamped.event {
        Event::Prompt { text, origin } => vec![prompt(&text, &origin)],
        Event::Absorbed(text) if text.starts_with("<task-notification>") => {
            vec![prompt(&text, "task-notification")]
        }
        Event::Absorbed(text) => vec![prompt(&text, "human")],
        Event::Text { text, .. } => [vec![step(Kind::Text, Some(text))], tools()].concat(),
        Event::Work => tools(),
        Event::End { agents_pending: false } => end(TurnOutcome::Done, None),
        Event::Interrupted => end(TurnOutcome::Interrupted, None),
        Event::Failed { text, .. } => end(TurnOutcome::Failed, Some(text)),
        _ => Vec::new(),
    }
    .into_iter()
    .map(|step| FollowEvent { at: step.at.filter(|at| *at > 0), ..step })
    .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cursor_reads_back_and_names_no_other_file() {
        let cursor = Cursor { id: SessionId::random(), offset: 7, done: 1, at: 9, is_at_end: true };
        assert_eq!(Cursor::parse(&cursor.to_string()).unwrap(), cursor);
        for bad in ["", "7", "/etc/x.0.0.0.0", &format!("{}.-1.0.0.0", cursor.id), &format!("{cursor}.0")] {
            assert!(Cursor::parse(bad).is_err(), "{bad}");
        }
    }
}

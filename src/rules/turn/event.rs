//! Reading one transcript line for what it says of a turn.

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::rules::message::without_invisibles;
use crate::rules::transcript::{TOOL_RESULT_KEY, is_api_request, timestamp_ms};

/// What one transcript line means for a turn.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Event {
    /// A message starts a turn. `origin` is `human`, `task-notification`, `scheduled`, `peer` or a later word.
    Prompt {
        text: String,
        origin: String,
    },
    /// A message waits for the running turn.
    Queued(String),
    /// A waiting message joined the running turn.
    Absorbed(String),
    /// A waiting message left the queue without starting a turn.
    Unqueued,
    /// Words of the model; `last` unless it goes on to use a tool.
    Text {
        text: String,
        last: bool,
    },
    /// A tool was called, or answered.
    Work,
    /// What a slash command printed.
    Output(String),
    /// What Claude Code itself told the user.
    Notice(String),
    /// One of the user's hooks turned a message away.
    Blocked(String),
    Failed {
        text: String,
        login: bool,
    },
    Interrupted,
    /// The model is done. With `agents_pending` it will go on when its background agents report.
    End {
        agents_pending: bool,
    },
}

/// An event and its time in epoch milliseconds, which is 0 if the line has none.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Stamped {
    pub at: u64,
    pub event: Event,
}

#[derive(Deserialize, Default)]
#[serde(default, rename_all = "camelCase")]
struct Line<'a> {
    r#type: String,
    subtype: Option<String>,
    operation: Option<String>,
    timestamp: Option<String>,
    // Lines of other types hold whole API requests here, which are not worth building.
    #[serde(borrow)]
    message: Option<&'a RawValue>,
    #[serde(borrow)]
    attachment: Option<&'a RawValue>,
    content: Value,
    prompt: Value,
    origin: Value,
    prompt_submit_ending: Value,
    error: Value,
    is_meta: Value,
    is_sidechain: Value,
    is_compact_summary: Value,
    is_api_error_message: Value,
    pending_background_agent_count: Value,
}

/// Tells from a line's first bytes whether it is worth parsing. A tool's result, which may be huge, adds
/// nothing to the call before it. A line that passes for one of these words is only parsed in vain.
pub fn may_be_event(head: &[u8]) -> bool {
    let has = |word: &&str| memchr::memmem::find(head, word.as_bytes()).is_some();
    let words = ["\"user\"", "\"assistant\"", "\"system\"", "\"queue-operation\"", "\"queued_command\""];
    !is_api_request(head) && words.iter().any(has) && !has(&TOOL_RESULT_KEY)
}

/// Reads one transcript line. Broken lines, and those that say nothing of turns, give `None`.
pub fn event(line: &[u8]) -> Option<Stamped> {
    let line: Line = serde_json::from_slice(line).ok()?;
    let parsed = |raw: Option<&RawValue>| serde_json::from_str::<Value>(raw?.get()).ok();
    let event = match (line.r#type.as_str(), line.subtype.as_deref().or(line.operation.as_deref())) {
        _ if line.is_sidechain == true => return None,
        ("user", _) => user_event(&line, &parsed(line.message)?["content"])?,
        ("assistant", _) => assistant_event(&line, &parsed(line.message)?)?,
        ("system", Some("turn_duration")) => {
            Event::End { agents_pending: line.pending_background_agent_count.as_u64().is_some_and(|n| n > 0) }
        }
        ("system", Some("informational")) => match &line.prompt_submit_ending["ending"] {
            ending if ending["kind"] == "blocked_by_hook" => Event::Blocked(text_of(&ending["reason"])),
            _ => Event::Notice(text_of(&line.content)),
        },
        // The message itself follows as a meta line, with no origin.
        ("system", Some("scheduled_task_fire")) => {
            Event::Prompt { text: text_of(&line.prompt), origin: "scheduled".into() }
        }
        ("system", Some("local_command")) => output(&text_of(&line.content))?,
        ("queue-operation", Some("enqueue")) => Event::Queued(text_of(&line.content)),
        ("queue-operation", Some("remove" | "popAll")) => Event::Unqueued,
        ("attachment", _) => {
            let attachment = parsed(line.attachment).filter(|found| found["type"] == "queued_command")?;
            Event::Absorbed(text_of(&attachment["prompt"]))
        }
        _ => return None,
    };
    Some(Stamped { at: line.timestamp.as_deref().and_then(timestamp_ms).unwrap_or(0), event })
}

fn user_event(line: &Line, content: &Value) -> Option<Event> {
    let text = text_of(content);
    if let Some(origin) = line.origin["kind"].as_str() {
        return Some(Event::Prompt { text, origin: origin.to_owned() });
    }
    match text {
        _ if content[0]["type"] == "tool_result" => Some(Event::Work),
        _ if text.starts_with("[Request interrupted") => Some(Event::Interrupted),
        _ if line.is_meta == true || line.is_compact_summary == true || text.is_empty() => None,
        _ if text.starts_with("<bash-input>") => Some(Event::Prompt { text, origin: "shell".into() }),
        _ if text.starts_with('<') => output(&text),
        // Older releases name no origin.
        _ => Some(Event::Prompt { text, origin: "human".into() }),
    }
}

fn assistant_event(line: &Line, message: &Value) -> Option<Event> {
    let text = text_of(&message["content"]);
    if line.is_api_error_message == true {
        return Some(Event::Failed { text, login: line.error == "authentication_failed" });
    }
    match message["content"][0]["type"].as_str() {
        // Resuming a turn that was cut short adds a filler that the model never said.
        _ if message["model"] == "<synthetic>" => None,
        _ if !text.is_empty() => Some(Event::Text { text, last: message["stop_reason"] != "tool_use" }),
        Some("tool_use") => Some(Event::Work),
        _ => None,
    }
}

fn output(text: &str) -> Option<Event> {
    let printed = text.strip_prefix("<local-command-stdout>")?.strip_suffix("</local-command-stdout>")?;
    Some(Event::Output(without_invisibles(&printed.replace('\t', " "))))
}

pub fn text_of(content: &Value) -> String {
    match content {
        Value::String(text) => text.clone(),
        Value::Array(blocks) => {
            let texts = blocks.iter().filter(|block| block["type"] == "text");
            texts.filter_map(|block| block["text"].as_str()).collect::<Vec<_>>().join("\n\n")
        }
        _ => String::new(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn no_text_passes_for_the_result_of_a_tool() {
        for text in ["tool_use_id", "see \"tool_use_id", "\"tool_use_id\": 1"] {
            let line = json!({"type": "user", "message": {"content": text}}).to_string();
            assert!(may_be_event(line.as_bytes()), "{text}");
        }
        assert!(!may_be_event(br#"{"type":"user","message":{"content":[{"tool_use_id":"1"}]}}"#));
    }

    #[test]
    fn broken_lines_say_nothing() {
        for line in
            ["", "[]", "{\"type\":\"user\"", "{\"type\":\"user\"}", "{\"type\":\"user\",\"message\":7}"]
        {
            assert_eq!(event(line.as_bytes()), None);
        }
    }
}

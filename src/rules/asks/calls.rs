//! What a transcript says of tool calls: which still wait, and who decided the others.

use serde::Deserialize;
use serde_json::Value;

use super::{Decision, Request};
use crate::rules::transcript::{is_api_request, timestamp_ms};

/// One tool call. Times are epoch milliseconds.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Call {
    pub id: String,
    pub request: Request,
    /// Written at once, but only for tools that change something, and not by older releases.
    pub started_at: Option<u64>,
    /// When it got its result, or the person declined it.
    pub ended_at: Option<u64>,
    /// Whether a hook allowed it, if one decided it. It is written with the result.
    pub by_hook: Option<bool>,
}

#[derive(Deserialize, Default)]
#[serde(default, rename_all = "camelCase")]
struct Line {
    r#type: String,
    timestamp: Value,
    message: Value,
    attachment: Value,
    call: Value,
    tool_use_id: Value,
}

/// Tells from a line's first bytes whether it is worth parsing.
pub fn may_tell_of_call(head: &[u8]) -> bool {
    let has = |word: &&str| memchr::memmem::find(head, word.as_bytes()).is_some();
    let words = [
        "\"user\"",
        "\"assistant\"",
        "\"call-started\"",
        "\"declined-call\"",
        "\"hook_permission_decision\"",
    ];
    !is_api_request(head) && words.iter().any(has)
}

/// Gathers calls from a transcript's lines, newest first.
#[derive(Default)]
pub struct Gathering {
    calls: Vec<Call>,
    /// The model's last message before the time that was asked about.
    message: Option<Value>,
}

impl Gathering {
    /// False once the lines are older than the message that the model was at, at the time `since`.
    pub fn take(&mut self, line: &[u8], since: u64) -> bool {
        let Ok(line) = serde_json::from_slice::<Line>(line) else { return true };
        let stamp = line.timestamp.as_str().or(line.call["at"].as_str());
        let at = stamp.and_then(timestamp_ms).unwrap_or(0);
        let blocks = |kind: &'static str| {
            let blocks = line.message["content"].as_array().into_iter().flatten().rev();
            blocks.filter(move |block| block["type"] == kind)
        };
        match line.r#type.as_str() {
            "assistant" => {
                if at <= since
                    && *self.message.get_or_insert(line.message["id"].clone()) != line.message["id"]
                {
                    return false;
                }
                for block in blocks("tool_use") {
                    // They are to end up in the order of the calls, not in that of their results.
                    let mut call = std::mem::take(self.call(&block["id"]));
                    call.request.tool_name = block["name"].as_str().unwrap_or_default().to_owned();
                    call.request.tool_input = block["input"].clone();
                    self.calls.push(call);
                }
            }
            "user" if self.message.is_some() && blocks("tool_result").next().is_none() => return false,
            "user" => {
                blocks("tool_result").for_each(|block| self.call(&block["tool_use_id"]).ended_at = Some(at))
            }
            "call-started" => self.call(&line.tool_use_id).started_at = Some(at),
            "declined-call" => self.call(&line.call["id"]).ended_at = Some(at),
            _ if line.attachment["type"] == "hook_permission_decision" => {
                self.call(&line.attachment["toolUseID"]).by_hook =
                    Some(line.attachment["decision"] == "allow");
            }
            _ => {}
        }
        true
    }

    fn call(&mut self, id: &Value) -> &mut Call {
        let id = id.as_str().unwrap_or("-");
        let place = self.calls.iter().position(|call| call.id == id).unwrap_or_else(|| {
            self.calls.push(Call { id: id.to_owned(), ..Call::default() });
            self.calls.len() - 1
        });
        &mut self.calls[place]
    }

    /// Oldest first.
    pub fn calls(self) -> Vec<Call> {
        self.calls.into_iter().rev().filter(|call| !call.request.tool_name.is_empty()).collect()
    }
}

/// The call that a hook was asked about at the time `at`. A hook is not told its id, and another hook may
/// have rewritten its input.
pub fn matching(calls: Vec<Call>, request: &Request, at: u64) -> Option<Call> {
    let named: Vec<_> =
        calls.into_iter().filter(|call| call.request.tool_name == request.tool_name).collect();
    let is_exact = |call: &Call| call.request.tool_input == request.tool_input;
    let has_exact = named.iter().any(is_exact);
    let mut fitting: Vec<_> = named.into_iter().filter(|call| !has_exact || is_exact(call)).collect();
    // The person may have answered before the hook was up.
    match fitting.iter().position(|call| call.decided_at().is_none_or(|decided| decided > at)) {
        Some(first_open) => Some(fitting.swap_remove(first_open)),
        None => fitting.pop().filter(|call| call.decided_at().is_some_and(|decided| decided + START_MS > at)),
    }
}

/// How long after its dialog a hook may be up.
pub const START_MS: u64 = 2_000;

impl Call {
    pub fn decided_at(&self) -> Option<u64> {
        self.started_at.or(self.ended_at)
    }

    /// Whether an answer that was handed to the call's hook is the one that counted. None while it is too
    /// early to tell. With `goes_on`, claude has left the dialog and its turn still runs.
    pub fn took(&self, decision: &Decision, goes_on: bool) -> Option<bool> {
        let allows = !matches!(decision, Decision::Deny { .. });
        match (self.by_hook, decision) {
            (Some(allowed), _) => Some(allowed == allows),
            (None, Decision::Allow { .. }) if self.started_at.is_some() => Some(true),
            (None, Decision::Deny { .. }) if self.started_at.is_some() => Some(false),
            (None, _) if self.ended_at.is_some() => Some(false),
            (None, Decision::Allow { .. }) => goes_on.then_some(true),
            (None, _) => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::super::tests::request;
    use super::*;

    /// Spells a transcript with a word a line, a second apart: what happens, the call, and for `c` the command
    /// and the message.
    fn calls(words: &str, since: u64) -> Vec<Call> {
        let line = |(index, word): (usize, &str)| {
            let part = |at: usize| word.get(at..=at).unwrap_or_default();
            let block = json!({"type": "tool_use", "id": part(1), "name": "Bash", "input": part(2)});
            let mut line = match part(0) {
                "P" => json!({"type": "user", "message": {"content": "hi"}}),
                "c" => json!({"type": "assistant", "message": {"id": part(3), "content": [block]}}),
                "s" => json!({"type": "call-started", "toolUseId": part(1)}),
                "d" => json!({"type": "declined-call", "call": {"id": part(1)}}),
                "r" => {
                    json!({"type": "user", "message": {"content": [{"type": "tool_result", "tool_use_id": part(1)}]}})
                }
                hook => json!({"type": "attachment", "attachment": {"type": "hook_permission_decision",
                    "toolUseID": part(1), "decision": if hook == "+" { "allow" } else { "deny" }}}),
            };
            line["timestamp"] = jiff::Timestamp::from_second(index as i64).unwrap().to_string().into();
            line.to_string()
        };
        let (lines, mut gathering) =
            (words.split(' ').enumerate().map(line).collect::<Vec<_>>(), Gathering::default());
        assert!(lines.iter().all(|line| may_tell_of_call(line.as_bytes())));
        let _ = lines.iter().rev().all(|line| gathering.take(line.as_bytes(), since));
        gathering.calls()
    }

    #[test]
    fn the_call_that_a_hook_is_about() {
        for (why, words, at, found) in [
            ("the only one", "P c1x", 1500, Some(("1", false))),
            ("by its input", "P c1y c2x", 2500, Some(("2", false))),
            ("rewritten by another hook", "P c1y", 1500, Some(("1", false))),
            ("the first of two alike", "P c1x c2x s1 r1", 2500, Some(("1", true))),
            ("the second of two alike", "P c1x c2x s1 r1", 4500, Some(("2", false))),
            ("the model has gone on", "P c1xA s1 r1 c2xB", 1500, Some(("1", true))),
            ("answered before the hook was up", "P c1x d1", 2500, Some(("1", true))),
            ("not written yet", "P c1x r1 P P P", 5500, None),
            ("left by a killed process", "P c1xA P c2yB", 3500, Some(("2", false))),
        ] {
            let call = matching(calls(words, at), &request("Bash", json!("x")), at);
            assert_eq!(
                call.as_ref().map(|call| (call.id.as_str(), call.decided_at().is_some())),
                found,
                "{why}"
            );
        }
    }

    #[test]
    fn whose_answer_counted() {
        let (allow, deny) = (Decision::Allow { always: false }, Decision::Deny { message: None });
        let choose = Decision::Choose(Vec::new());
        for (words, decision, goes_on, took) in [
            ("c1", &allow, false, None),
            ("c1", &allow, true, Some(true)),
            ("c1 s1", &allow, false, Some(true)),
            ("c1 d1", &allow, true, Some(false)),
            ("c1", &deny, true, None),
            ("c1 s1", &deny, true, Some(false)),
            ("c1 -1 r1", &deny, false, Some(true)),
            ("c1 +1 r1", &deny, false, Some(false)),
            ("c1 s1", &choose, true, None),
            ("c1 s1 r1", &choose, true, Some(false)),
            ("c1 s1 +1 r1", &choose, true, Some(true)),
        ] {
            assert_eq!(calls(words, 0)[0].took(decision, goes_on), took, "{words} {decision:?}");
        }
    }
}

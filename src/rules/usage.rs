//! What one transcript line says of tokens and dollars.

use std::borrow::Cow;
use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::LazyLock;

use memchr::memmem::{self, Finder};
use serde::Deserialize;

use super::transcript::{TOOL_RESULT_KEY, is_api_request, timestamp_ms};
use crate::api::usage::Tokens;

/// A pattern that each line with a [`Spent`] holds, and few others.
pub const MARK: &str = r#"usage":|cost-state""#;

/// One call of a model.
#[derive(Debug, Clone, PartialEq)]
pub struct Call<'a> {
    /// The same in every line of the message, and in every copy of it.
    pub key: u64,
    pub model: Cow<'a, str>,
    pub counts: Counts,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Counts {
    pub input: u32,
    pub output: u32,
    pub cache_write: u32,
    pub cache_read: u32,
}

impl Counts {
    /// All that the model was given.
    fn context(self) -> u64 {
        [self.input, self.cache_write, self.cache_read].map(u64::from).iter().sum()
    }

    pub fn sum(self) -> u64 {
        self.context() + u64::from(self.output)
    }

    pub fn add_to(self, tokens: &mut Tokens) {
        tokens.input += u64::from(self.input);
        tokens.output += u64::from(self.output);
        tokens.cache_write += u64::from(self.cache_write);
        tokens.cache_read += u64::from(self.cache_read);
    }
}

/// Claude Code's own account of a whole conversation, which it writes when it leaves that.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Bill {
    /// None if it did not know a model's price.
    pub dollars: Option<f64>,
    /// The output tokens that it covers.
    pub output: u64,
}

#[derive(Debug, PartialEq)]
pub enum Spent<'a> {
    Message {
        /// The message itself, and then any advisor that it asked. Those without tokens are left out.
        calls: Vec<Call<'a>>,
        at_ms: u64,
        /// The conversation with which the claude that wrote it had started. A fork's copy keeps this.
        writer: Option<&'a str>,
    },
    Bill(Bill),
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Line<'a> {
    r#type: &'a str,
    subtype: Option<&'a str>,
    #[serde(borrow)]
    message: Option<Message<'a>>,
    uuid: Option<&'a str>,
    timestamp: Option<&'a str>,
    #[serde(rename = "session_id")]
    writer: Option<&'a str>,
    is_sidechain: Option<bool>,
    compact_metadata: Option<Compaction>,
    #[serde(rename = "totalCostUSD")]
    dollars: Option<f64>,
    has_unknown_model_cost: Option<bool>,
    model_usage: Option<HashMap<String, Billed>>,
}

#[derive(Deserialize)]
struct Message<'a> {
    id: Option<&'a str>,
    #[serde(borrow, default)]
    model: Cow<'a, str>,
    #[serde(borrow)]
    usage: Option<Usage<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Usage<'a> {
    input_tokens: Option<u32>,
    output_tokens: Option<u32>,
    cache_creation_input_tokens: Option<u32>,
    cache_read_input_tokens: Option<u32>,
    #[serde(borrow)]
    iterations: Option<Vec<Usage<'a>>>,
    /// Only an iteration has these two.
    r#type: Option<&'a str>,
    model: Option<Cow<'a, str>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Compaction {
    post_tokens: Option<u64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Billed {
    output_tokens: u64,
}

impl Usage<'_> {
    fn counts(&self) -> Counts {
        Counts {
            input: self.input_tokens.unwrap_or(0),
            output: self.output_tokens.unwrap_or(0),
            cache_write: self.cache_creation_input_tokens.unwrap_or(0),
            cache_read: self.cache_read_input_tokens.unwrap_or(0),
        }
    }
}

/// Tells from a line's first bytes whether it can say anything of tokens.
pub fn may_count(head: &[u8]) -> bool {
    static FINDERS: LazyLock<[Finder; 2]> =
        LazyLock::new(|| [r#""role":"assistant""#, TOOL_RESULT_KEY].map(Finder::new));
    let [model, tool_result] = &*FINDERS;
    !is_api_request(head) && (model.find(head).is_some() || tool_result.find(head).is_none())
}

impl<'a> Spent<'a> {
    pub fn of(line: &'a [u8]) -> Option<Self> {
        // Checking the whole line at once is quicker than serde's check of each key.
        let line: Line = serde_json::from_str(str::from_utf8(line).ok()?).ok()?;
        if line.r#type == "cost-state" {
            let dollars = line.dollars.filter(|_| line.has_unknown_model_cost != Some(true));
            let outputs = line.model_usage?.into_values().map(|billed| billed.output_tokens);
            return Some(Self::Bill(Bill { dollars, output: outputs.fold(0, u64::saturating_add) }));
        }
        let message = line.message.filter(|_| line.r#type == "assistant")?;
        let (id, usage) = (message.id.or(line.uuid)?, message.usage?);
        let own = (message.model, usage.counts());
        // An advisor's tokens are not among the message's, as those of its other iterations are.
        let advice =
            usage.iterations.into_iter().flatten().filter(|one| one.r#type == Some("advisor_message"));
        let advice = advice
            .map(|one| (one.counts(), one.model))
            .map(|(counts, model)| (model.unwrap_or_default(), counts));
        let call = |(index, (model, counts))| {
            let mut hasher = DefaultHasher::new();
            (id, index).hash(&mut hasher);
            Call { key: hasher.finish(), model, counts }
        };
        let calls = std::iter::once(own).chain(advice).enumerate().map(call);
        Some(Self::Message {
            calls: calls.filter(|call| call.counts.sum() > 0).collect(),
            at_ms: line.timestamp.and_then(timestamp_ms).unwrap_or(0),
            writer: line.writer,
        })
    }
}

/// Tells from a line's first bytes whether [`context`] can find anything in it.
pub fn may_show_context(head: &[u8]) -> bool {
    let has = |text: &str| memmem::find(head, text.as_bytes()).is_some();
    may_count(head) && (has("\"assistant\"") || has("\"compact_boundary\""))
}

/// The size of the context after this line. The outer None means that an earlier line has to tell.
pub fn context(line: &[u8]) -> Option<Option<u64>> {
    let line = serde_json::from_slice::<Line>(line).ok().filter(|line| line.is_sidechain != Some(true))?;
    if line.subtype == Some("compact_boundary") {
        return Some(line.compact_metadata.and_then(|compaction| compaction.post_tokens));
    }
    let Some(usage) = line.message.filter(|_| line.r#type == "assistant")?.usage else { return Some(None) };
    // A message of several iterations has their sum, which counts the context once for each.
    let last = usage.iterations.iter().flatten().rfind(|one| one.r#type == Some("message"));
    // An error is written as a message without tokens.
    Some(last.unwrap_or(&usage).counts().context()).filter(|tokens| *tokens > 0).map(Some)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn answer(usage: Value) -> String {
        let message = json!({"id": "m", "role": "assistant", "model": "opus", "usage": usage});
        json!({"message": message, "type": "assistant"}).to_string()
    }

    fn sums(line: &str) -> Vec<(String, u64)> {
        match Spent::of(line.as_bytes()).filter(|_| may_count(line.as_bytes())) {
            Some(Spent::Message { calls, .. }) => {
                calls.into_iter().map(|call| (call.model.into_owned(), call.counts.sum())).collect()
            }
            _ => Vec::new(),
        }
    }

    #[test]
    fn a_message_and_its_advisor_count_and_nothing_else_does() {
        let usage = json!({"input_tokens": 1, "output_tokens": 2, "cache_read_input_tokens": null, "iterations": [
            {"type": "message", "input_tokens": 1}, {"type": "advisor_message", "model": "wise", "input_tokens": 40},
        ]});
        assert_eq!(sums(&answer(usage.clone())), [("opus".into(), 3), ("wise".into(), 40)]);
        for line in [
            answer(json!({"input_tokens": 0})),
            answer(json!({"input_tokens": -1})),
            answer(usage.clone()).replace("\"type\":\"assistant\"", "\"type\":\"later\""),
            json!({"type": "user", "message": {}, "toolUseResult": {"usage": usage}}).to_string(),
        ] {
            assert_eq!(sums(&line), [], "{line}");
        }
    }

    #[test]
    fn the_context_is_what_the_model_was_last_given() {
        let all = json!({"input_tokens": 1, "output_tokens": 8, "cache_creation_input_tokens": 2, "cache_read_input_tokens": 4});
        let twice = json!({"input_tokens": 19, "iterations": [{"type": "message", "input_tokens": 9}, {"type": "message", "input_tokens": 10}]});
        let compacted = |after: Value| {
            json!({"type": "system", "subtype": "compact_boundary", "compactMetadata": after}).to_string()
        };
        for (line, tokens) in [
            (answer(all), Some(Some(7))),
            (answer(twice), Some(Some(10))),
            (answer(json!({"input_tokens": 0})), None),
            (compacted(json!({"preTokens": 9, "postTokens": 5})), Some(Some(5))),
            (compacted(json!({"preTokens": 9})), Some(None)),
        ] {
            assert!(may_show_context(line.as_bytes()));
            assert_eq!(context(line.as_bytes()), tokens, "{line}");
        }
    }
}

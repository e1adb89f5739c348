//! The names of transcript folders, and what one line of a transcript says.

use std::borrow::Cow;
use std::path::Path;
use std::sync::LazyLock;

use memchr::memmem::Finder;
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::api::ls::Closed;

/// The name that Claude Code gives a directory's folder, which it works out in JavaScript's terms.
pub fn folder_name(place: &Path) -> String {
    let path = place.to_string_lossy();
    let plain = |unit: u16| u8::try_from(unit).ok().filter(u8::is_ascii_alphanumeric).map_or('-', char::from);
    let mut name = String::with_capacity(path.len());
    name.extend(path.encode_utf16().map(plain));
    if name.len() <= 200 {
        return name;
    }
    let hash = path.encode_utf16().fold(0_i32, |hash, unit| hash.wrapping_mul(31).wrapping_add(unit.into()));
    let places = std::iter::successors(Some(hash.unsigned_abs()), |rest| (*rest >= 36).then_some(rest / 36));
    let digits: Vec<_> = places.filter_map(|rest| char::from_digit(rest % 36, 36)).collect();
    format!("{}-{}", &name[..200], digits.iter().rev().collect::<String>())
}

/// Tells from a line's first bytes that it is Claude Code's copy of a request, which is long and holds nothing new.
pub fn is_api_request(head: &[u8]) -> bool {
    head.starts_with(br#"{"type":"api-request"#)
}

/// A text without the wrapping that Claude Code puts around a long paste.
pub fn unwrapped(text: &str) -> Cow<'_, str> {
    if !text.contains("<pasted_content id=") {
        return text.into();
    }
    let is_tag = |line: &str| {
        (line.starts_with("<pasted_content id=") || line.starts_with("</pasted_content id="))
            && line.ends_with('>')
    };
    text.lines()
        .filter(|line| !is_tag(line))
        .collect::<Vec<_>>()
        .join("\n")
        .trim_matches('\n')
        .to_owned()
        .into()
}

/// An ISO timestamp in epoch milliseconds.
pub fn timestamp_ms(text: &str) -> Option<u64> {
    text.parse::<jiff::Timestamp>().ok()?.as_millisecond().try_into().ok()
}

#[derive(Debug, PartialEq)]
pub enum Fact {
    Request {
        text: String,
        at_ms: Option<u64>,
    },
    Answer {
        needs_login: bool,
    },
    CustomTitle(String),
    GeneratedTitle(String),
    Closed(Closed),
    /// The conversation went on in the background, under this id.
    Moved(String),
}

/// What marks the result of a tool. With its colon it can only be a key, and never a user's text.
pub const TOOL_RESULT_KEY: &str = "\"tool_use_id\":";

/// Tells from a line's first bytes whether parsing it could be of use, once the last request or the
/// last answer is known.
pub fn may_hold_fact(head: &[u8], requested: bool, answered: bool) -> bool {
    static FINDERS: LazyLock<[Finder; 5]> = LazyLock::new(|| {
        ["Title\"", "\"user\"", TOOL_RESULT_KEY, "\"assistant\"", "\"informational\""].map(Finder::new)
    });
    let [title, user, tool_result, assistant, notice] = &*FINDERS;
    let has = |finder: &Finder| finder.find(head).is_some();
    if requested || is_api_request(head) {
        return has(title);
    }
    (has(user) && !has(tool_result))
        || (!answered && has(assistant))
        || has(notice)
        || has(title)
        || head.starts_with(br#"{"type":"continued-in""#)
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Line<'a> {
    r#type: &'a str,
    subtype: &'a str,
    #[serde(borrow)]
    message: Option<Message<'a>>,
    content: Option<&'a RawValue>,
    error: Option<&'a RawValue>,
    origin: Option<Origin<'a>>,
    timestamp: &'a str,
    is_meta: bool,
    is_sidechain: bool,
    custom_title: Option<String>,
    ai_title: Option<String>,
    continued_in_session_id: Option<String>,
}

#[derive(Deserialize)]
struct Message<'a> {
    #[serde(borrow)]
    content: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct Origin<'a> {
    kind: Option<&'a str>,
}

#[derive(Deserialize)]
struct Block<'a> {
    r#type: &'a str,
    text: Option<String>,
}

const NOT_REQUESTS: &[&str] = &[
    "<",
    "[Request interrupted",
    "[Image:",
    "Caveat:",
    "Base directory for this skill:",
    "This session is being continued",
    "Continue from where you left off",
    "Please continue",
    "Another Claude session sent a message",
];

impl Fact {
    pub fn of(line: &[u8]) -> Option<Self> {
        let line: Line = serde_json::from_slice(line).ok()?;
        if let Some(title) = line.custom_title {
            return Some(Self::CustomTitle(title));
        }
        if let Some(title) = line.ai_title {
            return Some(Self::GeneratedTitle(title));
        }
        let human = line.origin.and_then(|origin| origin.kind).is_none_or(|kind| kind == "human");
        match line.r#type {
            _ if line.is_sidechain => None,
            "user" if human && !line.is_meta => Some(Self::Request {
                text: request(line.message?.content?)?,
                at_ms: timestamp_ms(line.timestamp),
            }),
            "assistant" => Some(Self::Answer {
                needs_login: line.error.is_some_and(|error| error.get() == "\"authentication_failed\""),
            }),
            "continued-in" => line.continued_in_session_id.map(Self::Moved),
            "system" if line.subtype == "informational" => closure(line.content?.get()).map(Self::Closed),
            _ => None,
        }
    }
}

fn request(content: &RawValue) -> Option<String> {
    let text: String = serde_json::from_str(content.get()).ok().or_else(|| {
        let blocks: Vec<Block> = serde_json::from_str(content.get()).ok()?;
        (blocks.first()?.r#type == "text")
            .then(|| blocks.into_iter().filter_map(|b| b.text).collect::<Vec<_>>().join(" "))
    })?;
    let start: String = unwrapped(&text).chars().take(400).collect();
    let text = start.split_whitespace().collect::<Vec<_>>().join(" ");
    (!text.is_empty() && !NOT_REQUESTS.iter().any(|start| text.starts_with(start))).then_some(text)
}

fn closure(notice: &str) -> Option<Closed> {
    let ways = [("ended or archived", Closed::Archived), ("no longer reports this session", Closed::Deleted)];
    let how = ways.into_iter().find(|(phrase, _)| notice.contains(phrase))?.1;
    notice.contains("Remote Control disconnected").then_some(how)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn fact(line: serde_json::Value) -> Option<Fact> {
        let line = line.to_string();
        Fact::of(line.as_bytes()).inspect(|_| assert!(may_hold_fact(line.as_bytes(), false, false), "{line}"))
    }

    #[test]
    fn folder_names() {
        assert_eq!(folder_name(Path::new("/a.b/日本語😀")), "-a-b------");
        let long = folder_name(Path::new(&"/abcdefghi".repeat(21)));
        assert_eq!(long, format!("{}-3t22tq", "-abcdefghi".repeat(20)));
    }

    #[test]
    fn requests() {
        for (content, text) in [
            (json!("  two\n words "), Some("two words")),
            (
                json!([{"type": "text", "text": "a"}, {"type": "image"}, {"type": "text", "text": "b"}]),
                Some("a b"),
            ),
            (json!("\n\n<pasted_content id=\"1\">\nlong\n</pasted_content id=\"1\">\n"), Some("long")),
            (json!([{"type": "tool_result", "content": "x"}]), None),
            (json!("<command-name>/clear</command-name>"), None),
            (json!("[Request interrupted by user]"), None),
            (json!(" "), None),
            (json!("tool_use_id"), Some("tool_use_id")),
        ] {
            let line = json!({"type": "user", "message": {"content": content}, "timestamp": "1970-01-01T00:00:01.5Z"});
            assert_eq!(fact(line), text.map(|text| Fact::Request { text: text.into(), at_ms: Some(1500) }));
        }
        assert_eq!(
            fact(json!({"type": "api-request-blob", "message": {"role": "user", "content": "x"}})),
            None
        );
        assert_eq!(
            fact(json!({"type": "user", "origin": {"kind": "peer"}, "message": {"content": "x"}})),
            None
        );
    }

    #[test]
    fn closures() {
        for (content, how) in [
            ("Remote Control disconnected: ended or archived", Some(Closed::Archived)),
            ("Remote Control disconnected: no longer reports this session", Some(Closed::Deleted)),
            ("Remote Control disconnected: network", None),
        ] {
            assert_eq!(
                fact(json!({"type": "system", "subtype": "informational", "content": content})),
                how.map(Fact::Closed)
            );
        }
    }
}

//! The readers of what a session asks, and of the steps that `follow` reports.

use ccs::rules::asks::calls::{self, Gathering};
use ccs::rules::asks::{self, Decision, Request};
use ccs::rules::steps::{self, Cursor};
use ccs::rules::text::harmless_line;
use serde_json::json;

use crate::transcript::objects;

/// Whatever the model asks for is shown in lines that a terminal does not obey, and only an allow allows it.
pub fn request(text: &str) {
    let command =
        Request { tool_name: "Bash".into(), tool_input: json!({"command": text}), ..Request::default() };
    for request in serde_json::from_str(text).into_iter().chain([command]) {
        let shown = request.asks("1".into(), true);
        for line in asks::quote(&shown).iter().chain([&shown.summary]).chain(&shown.always) {
            assert_eq!(harmless_line(line), *line);
        }
        let denial = request.reply(&Decision::Deny { message: Some(text.to_owned()) }).unwrap();
        assert_eq!(denial["hookSpecificOutput"]["decision"]["behavior"], "deny");
        let once = request.reply(&Decision::Allow { always: false }).unwrap_or_default();
        assert!(once["hookSpecificOutput"]["decision"]["updatedPermissions"].is_null());
        let choice = request.reply(&Decision::Choose(vec![text.to_owned()]));
        assert!(choice.is_err() || shown.questions.is_some());
    }
}

/// A cursor is read as it was written, and a request is matched only with a call of its own tool.
pub fn follow(text: &str) {
    if let Ok(cursor) = Cursor::parse(text) {
        assert_eq!(Cursor::parse(&cursor.to_string()).unwrap(), cursor);
    }
    let (lines, mut gathering) = (objects(text), Gathering::default());
    for step in lines.iter().flat_map(|line| steps::of(line.as_bytes())) {
        assert!(!serde_json::to_string(&step).unwrap().contains('\n') && step.at != Some(0));
    }
    lines.iter().rev().all(|line| gathering.take(line.as_bytes(), u64::MAX));
    let found = gathering.calls();
    for call in &found {
        let matched = calls::matching(found.clone(), &call.request, 1);
        assert!(matched.is_none_or(|matched| matched.request == call.request));
    }
}

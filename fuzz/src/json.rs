//! The readers of raw JSON, held to what a parser of whole values makes of the same text.

use ccs::api::envelope::{self, Line, Message, Request};
use ccs::rules::json_edit;
use serde_json::Value;

/// The first line is a directory and the rest a trust store, in which one value and no other byte changes.
pub fn edit(text: &str) {
    let Some((place, before)) = text.split_once('\n') else { return };
    let path = ["projects", place, "trusted"];
    let whole = serde_json::from_str::<Value>(before);
    let Ok(after) = json_edit::set(before, &path, "true") else {
        let fits = |value: &Value| value.is_object() || value.is_null();
        assert!(!whole.is_ok_and(|all| all.is_object() && fits(&all[path[0]]) && fits(&all[path[0]][place])));
        return;
    };
    assert_eq!(json_edit::get(&after, &path).unwrap(), Some("true"));
    assert_eq!(json_edit::set(&after, &path, "true").unwrap(), after);
    if let Ok(mut expected) = whole {
        expected[path[0]][place][path[2]] = true.into();
        assert_eq!(serde_json::from_str::<Value>(&after).unwrap(), expected);
    }

    let without = json_edit::remove(&after, &path).unwrap().unwrap();
    if let Ok(mut expected) = serde_json::from_str::<Value>(&after) {
        expected[path[0]][place].as_object_mut().unwrap().remove(path[2]);
        // Of a key that is written twice, the earlier one comes to light.
        let found = serde_json::from_str::<Value>(&without).unwrap();
        assert!(found == expected || after.matches(path[2]).count() > 1 || after.contains("\\u"));
    }

    let same = |(one, other): &(u8, u8)| one == other;
    let start = before.bytes().zip(after.bytes()).take_while(same).count();
    let end = before.bytes().rev().zip(after.bytes().rev()).take_while(same).count();
    let replaced = json_edit::get(before, &path).unwrap().unwrap_or("null");
    assert!(before.len().saturating_sub(start + end) <= replaced.len());
}

/// Each call is either taken as it was written, or refused in one line of JSON.
pub fn envelope(line: &[u8]) {
    if line.contains(&b'\n') {
        return;
    }
    let whole = serde_json::from_slice::<Value>(line).ok();
    match envelope::parse(line) {
        Message::Single(call) => check(&call, whole.as_ref()),
        Message::Batch(calls) => {
            assert!(whole.as_ref().is_none_or(|batch| batch.as_array().unwrap().len() == calls.len()));
            for (index, call) in calls.iter().enumerate() {
                check(call, whole.as_ref().map(|batch| &batch[index]));
            }
        }
    }
}

fn check(call: &Result<Request, Line>, written: Option<&Value>) {
    let value = |text: &str| serde_json::from_str::<Value>(text).unwrap();
    match (call, written) {
        (Ok(request), Some(written)) => {
            assert!(written["jsonrpc"] == "2.0" && written["method"] == request.method);
            assert_eq!(request.id.as_ref().map(|id| value(id.get())).as_ref(), written.get("id"));
            assert!(matches!(written["id"], Value::Null | Value::Number(_) | Value::String(_)));
            assert_eq!(
                request.params.as_ref().map_or(Value::Null, |raw| value(raw.get())),
                written["params"]
            );
        }
        (Ok(_), None) => {}
        (Err(Line(head, rest)), _) => {
            let answer = &String::from_utf8([&head[..], rest].concat()).unwrap();
            assert!(!answer.contains('\n'));
            let code = json_edit::get(answer, &["error", "code"]).unwrap().unwrap();
            assert!(code == "-32600" || (code == "-32700" && written.is_none()));
            if let Some((id, written)) = json_edit::get(answer, &["id"]).unwrap().zip(written) {
                assert_eq!(value(id), written["id"]);
            }
        }
    }
}

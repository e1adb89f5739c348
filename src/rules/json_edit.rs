//! Setting or removing one value in someone else's JSON file while every other byte stays as it is.

use std::collections::HashMap;

use serde_json::value::RawValue;

fn members(object: &str) -> serde_json::Result<HashMap<String, &RawValue>> {
    serde_json::from_str(object)
}

/// The text of the value at `path`. Fails if the document, or a step of the path, is not an object.
pub fn get<'a>(document: &'a str, path: &[&str]) -> serde_json::Result<Option<&'a str>> {
    let Some((key, rest)) = path.split_first() else { return Ok(Some(document)) };
    match members(document)?.get(*key).map(|value| value.get()) {
        None | Some("null") => Ok(None),
        Some(value) => get(value, rest),
    }
}

/// The document with `value`, which is JSON text, at `path`.
pub fn set(document: &str, path: &[&str], value: &str) -> serde_json::Result<String> {
    let Some((key, rest)) = path.split_first() else { return Ok(value.to_owned()) };
    let members = members(document)?;
    let (replaced, new) = if let Some(old) = members.get(*key).map(|old| old.get()) {
        let at = old.as_ptr().addr() - document.as_ptr().addr();
        (at..at + old.len(), set(if old == "null" { "{}" } else { old }, rest, value)?)
    } else {
        let comma = if members.is_empty() { "" } else { "," };
        let before_brace = document.trim_end().len() - 1;
        let at = document[..before_brace].trim_end().len();
        (at..at, format!("{comma}{}:{}", serde_json::to_string(key)?, set("{}", rest, value)?))
    };
    Ok([&document[..replaced.start], &new, &document[replaced.end..]].concat())
}

/// The document without the member at `path`. None if it has none.
pub fn remove(document: &str, path: &[&str]) -> serde_json::Result<Option<String>> {
    let Some((key, parents)) = path.split_last() else { return Ok(None) };
    let Some(object) = get(document, parents)? else { return Ok(None) };
    let members = members(object)?;
    let end_of = |value: &RawValue| value.get().as_ptr().addr() - object.as_ptr().addr() + value.get().len();
    let Some(end) = members.get(*key).map(|value| end_of(value)) else { return Ok(None) };
    // A member takes along the comma before it. The first has none, and takes the one after it.
    let removed = match members.values().map(|value| end_of(value)).filter(|other| *other < end).max() {
        Some(previous) => previous..end,
        None => {
            let rest = object[end..].trim_start().strip_prefix(',').unwrap_or(&object[end..]);
            object.find('{').unwrap_or(0) + 1..object.len() - rest.len()
        }
    };
    set(document, parents, &[&object[..removed.start], &object[removed.end..]].concat()).map(Some)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_member_goes() {
        for (before, after) in [
            (r#"{"a": {"b": {"c": 1}}, "b": 2}"#, Some(r#"{"a": {}, "b": 2}"#)),
            (r#"{"a": { "b": 1 , "c": "," }}"#, Some(r#"{"a": { "c": "," }}"#)),
            (r#"{"a": {"x": 1e999, "b": null, "c": 3}}"#, Some(r#"{"a": {"x": 1e999, "c": 3}}"#)),
            ("{\"a\": {\n \"x\": 1,\n \"b\": 2\n}}\n", Some("{\"a\": {\n \"x\": 1\n}}\n")),
            (r#"{"a": {"c": 1}}"#, None),
            ("{}", None),
        ] {
            assert_eq!(remove(before, &["a", "b"]).unwrap().as_deref(), after);
        }
    }

    #[test]
    fn only_the_value_changes() {
        for (before, after) in [
            ("{}", r#"{"a":{"b":true}}"#),
            (r#"{"a": null}"#, r#"{"a": {"b":true}}"#),
            (r#"{"a": { "b" : false } }"#, r#"{"a": { "b" : true } }"#),
            (
                "{\"n\": 1e999, \"s\": \"\\ud83d\"\n}\n",
                "{\"n\": 1e999, \"s\": \"\\ud83d\",\"a\":{\"b\":true}\n}\n",
            ),
        ] {
            assert_eq!(set(before, &["a", "b"], "true").unwrap(), after);
            assert_eq!(get(after, &["a", "b"]).unwrap(), Some("true"));
        }
    }

    #[test]
    fn what_is_not_an_object_is_refused() {
        for broken in ["", "[]", r#"{"a": {"#, r#"{"a": 1}"#, "{} x"] {
            assert!(set(broken, &["a", "b"], "true").is_err(), "{broken}");
        }
    }
}

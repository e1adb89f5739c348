//! Calling a server of an earlier release, which refuses a parameter that it does not know even if it is unused.

use serde_json::{Map, Value};

use crate::api::{Code, Result};

/// These hold back what such a server never does.
const IDLE_THERE: [&str; 2] = ["leaveSetup", "leaveScripts"];

/// The parameters without the unused ones that the server's OpenRPC `document` lacks. None if it lacks none.
pub fn adapted(
    document: &Value,
    method: &str,
    mut params: Map<String, Value>,
) -> Result<Option<Map<String, Value>>> {
    let lacking = |what: String| {
        Code::Outdated
            .error(format!("the server is of an earlier release, which has no {what}"))
            .hint("upgrade ccs there")
    };
    let named = |list: &Value, name: &str| list.as_array()?.iter().position(|entry| entry["name"] == name);
    let position =
        named(&document["methods"], method).ok_or_else(|| lacking(format!("method `{method}`")))?;
    let known = &document["methods"][position]["params"];
    let unknown: Vec<_> = params.keys().filter(|name| named(known, name).is_none()).cloned().collect();
    for name in &unknown {
        if params.shift_remove(name).is_some_and(|value| is_used(&value))
            && !IDLE_THERE.contains(&name.as_str())
        {
            return Err(lacking(format!("`{name}` for `{method}`")));
        }
    }
    Ok((!unknown.is_empty()).then_some(params))
}

fn is_used(value: &Value) -> bool {
    match value {
        Value::Null | Value::Bool(false) => false,
        Value::Array(items) => !items.is_empty(),
        Value::Object(fields) => !fields.is_empty(),
        _ => true,
    }
}

//! The link to the test: a control file that it writes, and a log that it reads.

use serde_json::{Value, json};

use crate::{append_line, cwd, home, merged, read_json};

/// Reads the file each time, so that a test can change a running stand-in.
pub fn get(key: &str) -> Value {
    let control = read_json(&home().join(".standin/control.json"));
    control[cwd()].get(key).unwrap_or(&control["*"][key]).clone()
}

pub fn is_on(key: &str) -> bool {
    !matches!(get(key), Value::Null | Value::Bool(false))
}

pub fn is_mac() -> bool {
    cfg!(target_os = "macos") || home().join(".standin/mac").exists()
}

pub fn log(event: &str, fields: Value) {
    let line = json!({"event": event, "pid": std::process::id(), "cwd": cwd()});
    append_line(&home().join(".standin/log.jsonl"), &merged(line, fields));
}

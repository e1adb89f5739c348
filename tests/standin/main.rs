//! A stand-in for Claude Code, for tests that need thousands of sessions or one that misbehaves.
//!
//! It shares no code with ccs, so that a mistake in ccs cannot hide behind the same mistake here.
//! tests/test_standin.py holds it to the real one, and tests/README.md lists what it can be told to do.

mod control;
mod hooks;
mod options;
mod registry;
mod session;
mod startup;
mod terminal;
mod transcript;

use std::path::PathBuf;

use serde_json::json;
use unicode_normalization::UnicodeNormalization;

use options::Options;

const VERSION: &str = "2.1.358";

fn main() {
    if control::is_mac() {
        // Only Linux lets a process choose. macOS takes the name of the file, which is the version.
        let _ = std::fs::write("/proc/self/comm", VERSION);
    }
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["--version" | "-v"] => {
            control::log("query", json!({"argv": arguments}));
            println!("{VERSION} (Claude Code)");
        }
        ["auth", "status", ..] => {
            control::log("query", json!({"argv": arguments}));
            auth_status();
        }
        _ => {
            let env: serde_json::Map<_, _> = std::env::vars_os()
                .map(|(key, value)| (key.to_string_lossy().into_owned(), json!(value.to_string_lossy())))
                .collect();
            control::log("start", json!({"argv": arguments, "env": env}));
            startup::run(Options::parse(arguments));
        }
    }
}

fn auth_status() {
    let is_keychain_locked = control::is_mac() && std::env::var_os("SSH_CONNECTION").is_some();
    let logged_in = !control::is_on("logged_out") && !is_keychain_locked;
    let method = match (logged_in, control::is_on("remote_control")) {
        (false, _) => "none",
        (true, true) => "claude.ai",
        (true, false) => "api_key",
    };
    println!("{:#}", json!({"loggedIn": logged_in, "authMethod": method, "apiProvider": "firstParty"}));
    std::process::exit(i32::from(!logged_in));
}

fn fail(message: &str) -> ! {
    eprintln!("{message}");
    std::process::exit(1)
}

fn home() -> PathBuf {
    std::env::var_os("HOME").expect("HOME is set").into()
}

fn config_dir() -> PathBuf {
    std::env::var_os("CLAUDE_CONFIG_DIR").map_or_else(|| home().join(".claude"), PathBuf::from)
}

fn cwd() -> &'static str {
    static CWD: std::sync::OnceLock<String> = std::sync::OnceLock::new();
    CWD.get_or_init(|| {
        let cwd = std::env::current_dir().expect("the directory exists").to_string_lossy().into_owned();
        if control::is_mac() { cwd.nfc().collect() } else { cwd }
    })
}

fn now_ms() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}

fn new_id() -> String {
    uuid::Uuid::new_v4().to_string()
}

fn read_json(path: &std::path::Path) -> serde_json::Value {
    std::fs::read(path).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default()
}

/// Appends in one write, since many stand-ins share a file.
fn append_line(path: &std::path::Path, line: &serde_json::Value) {
    use std::{io::Write, os::unix::fs::OpenOptionsExt};
    let _ = std::fs::create_dir_all(path.parent().expect("the file is in a directory"));
    if let Ok(mut file) = std::fs::File::options().create(true).append(true).mode(0o600).open(path) {
        let _ = file.write_all(format!("{line}\n").as_bytes());
    }
}

fn merged(mut object: serde_json::Value, more: serde_json::Value) -> serde_json::Value {
    if let (Some(object), serde_json::Value::Object(more)) = (object.as_object_mut(), more) {
        object.extend(more);
    }
    object
}

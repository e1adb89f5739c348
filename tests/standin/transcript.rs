//! A conversation's file.

use std::io::BufRead;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::{VERSION, append_line, config_dir, cwd, merged, new_id};

pub struct Transcript {
    pub id: String,
    pub path: PathBuf,
    parent: Option<String>,
    /// A fork's history, which is written with its first line.
    inherited: Vec<Value>,
}

/// The conversation that this process began with.
static FIRST: std::sync::OnceLock<String> = std::sync::OnceLock::new();

impl Transcript {
    /// The file appears with its first line.
    pub fn here(id: String) -> Self {
        FIRST.get_or_init(|| id.clone());
        let path = config_dir().join("projects").join(folder_name(cwd())).join(format!("{id}.jsonl"));
        Self { id, path, parent: None, inherited: Vec::new() }
    }

    /// Looks here first, then for exactly one file elsewhere.
    pub fn find(id: &str) -> Option<Self> {
        let mut transcript = Self::here(id.to_owned());
        if !transcript.path.exists() {
            let folders = std::fs::read_dir(config_dir().join("projects")).ok()?.flatten();
            let paths = folders.map(|folder| folder.path().join(format!("{id}.jsonl")));
            [transcript.path] = paths.filter(|path| path.exists()).collect::<Vec<_>>().try_into().ok()?;
        }
        Some(transcript)
    }

    pub fn fork(&mut self, parent: &std::path::Path) -> std::io::Result<()> {
        let text = std::fs::read_to_string(parent)?;
        let lines = text.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
        self.inherited = lines.filter(|line| line["uuid"].is_string()).collect();
        self.parent = self.inherited.last().and_then(|line| line["uuid"].as_str()).map(str::to_owned);
        Ok(())
    }

    pub fn requests(&self) -> Vec<Value> {
        let Ok(file) = std::fs::File::open(&self.path) else {
            let asked = self.inherited.iter().filter(|line| line["origin"]["kind"] == "human");
            return asked.map(|line| line["message"]["content"].clone()).collect();
        };
        let lines = std::io::BufReader::new(file).split(b'\n').map_while(Result::ok);
        let lines = lines.filter_map(|line| serde_json::from_slice::<Value>(&line).ok());
        let lines = lines.filter(|line| line["origin"]["kind"] == "human");
        lines.map(|mut line| line["message"]["content"].take()).collect()
    }

    /// Writes a line that is no part of the chain of messages.
    pub fn note(&self, line: Value) {
        if !self.path.exists() {
            append_line(&self.path, &json!({"type": "mode", "mode": "normal", "sessionId": self.id}));
            for line in &self.inherited {
                append_line(&self.path, &merged(line.clone(), json!({"sessionId": self.id, "cwd": cwd()})));
            }
        }
        append_line(&self.path, &merged(line, json!({"sessionId": self.id})));
    }

    pub fn queue(&self, fields: Value) {
        self.note(merged(json!({"type": "queue-operation", "timestamp": timestamp()}), fields));
    }

    pub fn user(&mut self, content: Value, fields: Value) {
        self.message(merged(
            json!({"type": "user", "message": {"role": "user", "content": content}}),
            fields,
        ));
    }

    pub fn assistant(&mut self, block: Value, stop_reason: &str, fields: Value) {
        let message = json!({
            "id": new_id(), "type": "message", "role": "assistant", "model": "standin",
            "content": [block], "stop_reason": stop_reason,
        });
        self.message(merged(
            json!({"message": message, "type": "assistant", "session_id": FIRST.get()}),
            fields,
        ));
    }

    pub fn system(&mut self, subtype: &str, fields: Value) {
        self.message(merged(json!({"type": "system", "subtype": subtype, "isMeta": false}), fields));
    }

    fn message(&mut self, line: Value) {
        let uuid = new_id();
        let head = json!({"parentUuid": self.parent.replace(uuid.clone()), "isSidechain": false});
        let tail = json!({
            "uuid": uuid, "timestamp": timestamp(), "userType": "external", "entrypoint": "cli",
            "cwd": cwd(), "version": VERSION,
        });
        self.note(merged(merged(head, line), tail));
    }
}

pub fn timestamp() -> String {
    format!("{:.3}", jiff::Timestamp::now())
}

fn folder_name(path: &str) -> String {
    let encode = |unit| u8::try_from(unit).ok().filter(u8::is_ascii_alphanumeric).map_or('-', char::from);
    let name: String = path.encode_utf16().map(encode).collect();
    if name.len() <= 200 {
        return name;
    }
    let hash = path.encode_utf16().fold(0i32, |hash, unit| hash.wrapping_mul(31).wrapping_add(unit.into()));
    let quotients = std::iter::successors(Some(hash.unsigned_abs()), |n| (*n >= 36).then_some(n / 36));
    let digits: Vec<char> = quotients.filter_map(|n| char::from_digit(n % 36, 36)).collect();
    format!("{}-{}", &name[..200], digits.iter().rev().collect::<String>())
}

//! This process's file in the registry.

use std::os::unix::fs::{DirBuilderExt, FileExt};
use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};

use crate::options::Options;
use crate::{VERSION, config_dir, control, cwd, merged, now_ms};

pub struct Entry {
    path: PathBuf,
    fields: Value,
}

impl Entry {
    /// Writes the entry, which has no status at first.
    pub fn register(session_id: &str, options: &Options, started_at: i64) -> Self {
        let pid = std::process::id();
        let directory = config_dir().join("sessions");
        let _ = std::fs::DirBuilder::new().recursive(true).mode(0o700).create(&directory);
        let derived = format!("{}-{}", cwd().rsplit('/').next().unwrap_or_default(), &session_id[..2]);
        let mut entry = Self { path: directory.join(format!("{pid}.json")), fields: json!({}) };
        entry.update(json!({
            "pid": pid, "sessionId": session_id, "cwd": cwd(), "startedAt": started_at,
            "procStart": proc_start(), "version": VERSION, "kind": "interactive",
            "entrypoint": if options.print { "sdk-cli" } else { "cli" }, "tmux": tmux_pane(),
            "name": options.name.as_ref().unwrap_or(&derived),
            "nameSource": if options.name.is_some() { "user" } else { "derived" }, "nameSince": started_at,
        }));
        entry
    }

    pub fn set_status(&mut self, status: &str, waiting_for: Option<&str>) {
        if !control::is_on("no_status") {
            self.update(json!({"status": status, "statusUpdatedAt": now_ms(), "waitingFor": waiting_for}));
        }
    }

    /// Rewrites the file in place. A null removes its field.
    pub fn update(&mut self, changes: Value) {
        self.fields = merged(merged(self.fields.take(), changes), json!({"updatedAt": now_ms()}));
        self.fields.as_object_mut().expect("an entry is an object").retain(|_, value| !value.is_null());
        let text = self.fields.to_string();
        // Truncating first would leave the file empty for far longer than Claude Code does.
        if let Ok(file) = std::fs::File::options().create(true).write(true).truncate(false).open(&self.path) {
            let _ = file.write_all_at(text.as_bytes(), 0).and_then(|()| file.set_len(text.len() as u64));
        }
    }

    pub fn remove(&self) {
        let _ = std::fs::remove_file(&self.path);
    }
}

fn proc_start() -> Option<String> {
    if control::is_mac() {
        return Some(jiff::Timestamp::now().strftime("%a %b %e %T %Y").to_string());
    }
    let stat = std::fs::read_to_string("/proc/self/stat").ok()?;
    Some(stat.rsplit_once(')')?.1.split_whitespace().nth(19)?.to_owned())
}

fn tmux_pane() -> Option<String> {
    let pane = std::env::var("TMUX_PANE").ok()?;
    let format = "#{session_name}:#{window_id}.#{pane_id}";
    let output =
        Command::new("tmux").args(["-u", "display-message", "-p", "-t", &pane, format]).output().ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim_end().to_owned())
}

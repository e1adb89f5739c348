//! The hub's files. Whoever writes one holds the lock of the hub's directory.

use std::fs::{self, OpenOptions};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;

use anyhow::Context as _;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::claude::backward::Backward;
use super::context::Context;
use super::{clock, files};
use crate::api::{Result, SessionId};
use crate::rules::settings::Key;

/// What the hub is told at its first start.
pub const INSTRUCTIONS: &str = include_str!("instructions.md");

/// The verbs without which the hub cannot do its job from a phone.
pub const NEEDED_VERBS: [&str; 5] = ["new", "restore", "ls", "agents", "resolve"];

/// The verbs with which it follows the others and relays their requests. ccs's own hook asks before `answer` decides.
pub const STEERING_VERBS: [&str; 3] = ["wait", "read", "answer"];

const HARMLESS_VERBS: [&str; 5] = ["attach", "config", "doctor", "version", "help"];

/// The same as the tools of `ccs mcp`. None of them answers, trusts or destroys.
const ALLOWED_TOOLS: [&str; 11] = [
    "new",
    "ls",
    "agents",
    "resolve",
    "wait",
    "read",
    "config",
    "doctor",
    "restore_plan",
    "restore_list",
    "restore_apply",
];

/// These verbs and their tools stay asked for even if the user allows all of ccs.
const ASKED: [(&str, &str); 7] = [
    ("kill", "kill"),
    ("adopt", "adopt"),
    ("trust", "trust"),
    ("gc", "gc_apply"),
    ("merge", "merge_apply"),
    ("discard", "discard_apply"),
    ("hub restart", "hub_restart"),
];

/// `state.json`. Times are epoch seconds.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Memory {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub restarts: Vec<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session_id: Option<SessionId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub previous_session_id: Option<SessionId>,
    /// When the brake tripped.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gave_up_at: Option<u64>,
    /// Claude Code was logged out when it was last asked, so a hub that looks healthy may not be.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub logged_out: bool,
    /// `startedAt`, which nothing reads, and whatever else is there.
    #[serde(flatten)]
    pub other: Map<String, Value>,
}

/// The hub's canonical directory, which need not exist yet.
pub struct Home(pub PathBuf);

impl Home {
    pub fn of(context: &Context) -> Self {
        Self(context.place(Key::HubHome))
    }

    pub fn settings_file(&self) -> PathBuf {
        self.0.join(".claude/settings.json")
    }

    pub fn skill_file(&self) -> PathBuf {
        self.0.join(".claude/skills/ccs/SKILL.md")
    }

    pub fn log_file(&self) -> PathBuf {
        self.0.join("hub.log")
    }

    /// A broken file reads as an empty one, since it must not keep the hub from starting.
    pub fn memory(&self, context: &Context) -> Memory {
        let file = self.0.join("state.json");
        let Some(text) = context.or_warn(files::read_text(&file)).flatten() else { return Memory::default() };
        serde_json::from_str(&text).unwrap_or_else(|error| {
            context.warn(format!("ignoring {}, which is broken: {error}", file.display()));
            Memory::default()
        })
    }

    pub fn remember(&self, context: &Context, change: impl FnOnce(&mut Memory)) -> Result<()> {
        let before = self.memory(context);
        let mut memory = before.clone();
        change(&mut memory);
        if memory == before {
            return Ok(());
        }
        files::replace(&self.0.join("state.json"), &format!("{:#}\n", json!(memory)))
    }

    pub fn is_paused(&self) -> bool {
        self.0.join("paused").exists()
    }

    pub fn pause(&self) -> Result<()> {
        files::make_private_dir(&self.0)?;
        files::replace(&self.0.join("paused"), &format!("{}\n", clock::now_iso()))
    }

    /// Whether it was paused.
    pub fn unpause(&self) -> Result<bool> {
        let file = self.0.join("paused");
        match fs::remove_file(&file) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
            removed => {
                Ok(removed.map(|()| true).with_context(|| format!("cannot remove {}", file.display()))?)
            }
        }
    }

    pub fn log(&self, context: &Context, event: &str, detail: &str) {
        let file = self.log_file();
        let line = format!("{}\n", json!({"ts": clock::now_iso(), "event": event, "detail": detail}));
        let opened = OpenOptions::new().append(true).create(true).mode(0o600).open(&file);
        if let Err(error) = opened.and_then(|mut log| log.write_all(line.as_bytes())) {
            context.warn(format!("cannot write {}: {error}", file.display()));
        }
    }

    /// As [`Self::log`], for a trouble that lasts: a timer would report it at every tick.
    pub fn log_once(&self, context: &Context, event: &str, detail: &str) {
        let last = || {
            let mut lines = Backward::open(&self.log_file()).ok()?;
            serde_json::from_slice::<Value>(lines.previous(1 << 16, |line| !line.is_empty())?).ok()
        };
        if !last().is_some_and(|last| last["event"] == event && last["detail"] == detail) {
            self.log(context, event, detail);
        }
    }

    /// Makes the directory and the first-run files. Those that are there belong to the user.
    pub fn create_missing_files(&self) -> Result<()> {
        files::make_private_dir(&self.0)?;
        let rule = |command: &str| format!("Bash({command}:*)");
        let verbs = NEEDED_VERBS.iter().chain(&HARMLESS_VERBS).chain(&STEERING_VERBS);
        let allowed = verbs.map(|verb| rule(&format!("ccs {verb}")));
        let tool = |name: &str| format!("mcp__ccs__{name}");
        let allowed: Vec<_> = allowed.chain(ALLOWED_TOOLS.map(tool)).collect();
        let commands = ASKED.map(|(verb, _)| rule(&format!("ccs {verb}")));
        let of_tmux = ["tmux kill-session", "tmux kill-server"].map(rule);
        let asked = [&commands[..], &of_tmux, &ASKED.map(|(_, name)| tool(name))].concat();
        let denied = [rule("ccs hub down"), tool("hub_down")];
        let permissions = json!({"allow": allowed, "ask": asked, "deny": denied});
        let settings = format!("{:#}\n", json!({"permissions": permissions}));
        for (file, text) in [(self.0.join("CLAUDE.md"), INSTRUCTIONS), (self.settings_file(), &settings)] {
            if file.symlink_metadata().is_err() {
                files::replace(&file, text)?;
            }
        }
        Ok(())
    }
}

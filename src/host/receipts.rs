//! What became of the messages that were sent with a key. A receipt holds a hash of the text, not the text.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::context::Context;
use super::{clock, files};
use crate::api::{Code, Result, SessionId, Slug};
use crate::rules::slug;

const KEPT: Duration = Duration::from_secs(7 * 24 * 60 * 60);

/// One try at typing a message. It is written before the first key.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Attempt {
    pub digest: String,
    /// What the pane is given along with Enter.
    pub token: String,
    /// The pid and the start of the claude that it was typed into.
    pub claude: (u32, u64),
    pub session_id: SessionId,
    pub transcript: PathBuf,
    /// The transcript's length before the message.
    pub offset: u64,
    pub woke: bool,
    pub is_delivered: bool,
}

pub struct Receipt {
    path: PathBuf,
    pub digest: String,
}

fn directory(context: &Context) -> PathBuf {
    context.state_dir().join("sent")
}

impl Receipt {
    pub fn new(context: &Context, slug: &Slug, key: &str, text: &str) -> Result<Self> {
        files::make_private_dir(&directory(context))?;
        let name = slug::hash(format!("{slug}\0{key}").as_bytes(), 32);
        Ok(Self { path: directory(context).join(name), digest: slug::hash(text.as_bytes(), 32) })
    }

    /// The latest attempt under this key. Fails if that was with another text.
    pub fn read(&self) -> Result<Option<Attempt>> {
        let Some(text) = files::read_text(&self.path)? else { return Ok(None) };
        match serde_json::from_str::<Attempt>(&text) {
            Ok(attempt) if attempt.digest == self.digest => Ok(Some(attempt)),
            Ok(_) => Err(Code::IdInUse
                .error("that id was used for another message to this session, so nothing was typed")
                .hint("give each message an id of its own")),
            Err(error) => Err(Code::Fail
                .error(format!(
                    "cannot tell whether that id was sent, as {} is damaged: {error}",
                    self.path.display()
                ))
                .hint("look with `ccs read`, and send it under another id if it is missing")
                .delivered(None)),
        }
    }

    pub fn write(&self, attempt: &Attempt) -> Result<()> {
        files::replace(&self.path, &serde_json::json!(attempt).to_string())
    }

    /// For a message that certainly did not arrive, and is not in the box.
    pub fn forget(&self) {
        let _ = std::fs::remove_file(&self.path);
    }
}

pub fn sweep(context: &Context) {
    for path in files::entries(&directory(context)).map(|entry| entry.path()) {
        if files::modified_ms(&path).is_some_and(|at| at + (KEPT.as_millis() as u64) < clock::now_ms()) {
            let _ = std::fs::remove_file(path);
        }
    }
}

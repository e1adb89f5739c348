//! What became of the messages that were sent with a key. A receipt holds a hash of the text, not the text.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Context as _;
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
    by_slug: PathBuf,
    /// A link to that, by which a repeat finds it after the session has been renamed or promoted.
    by_conversation: Option<PathBuf>,
    pub digest: String,
}

fn directory(context: &Context) -> PathBuf {
    context.state_dir().join("sent")
}

impl Receipt {
    pub fn new(
        context: &Context,
        slug: &Slug,
        id: Option<&SessionId>,
        key: &str,
        text: &str,
    ) -> Result<Self> {
        files::make_private_dir(&directory(context))?;
        let under = |name: String| directory(context).join(slug::hash(name.as_bytes(), 32));
        Ok(Self {
            by_slug: under(format!("{slug}\0{key}")),
            by_conversation: id.map(|id| under(format!("\0{id}\0{key}"))),
            digest: slug::hash(text.as_bytes(), 32),
        })
    }

    fn path(&self) -> PathBuf {
        let renamed = self.by_conversation.as_ref().filter(|link| !self.by_slug.exists() && link.exists());
        renamed.map_or_else(|| self.by_slug.clone(), |link| files::follow_links(link))
    }

    /// The latest attempt under this key. Fails if that was with another text.
    pub fn read(&self) -> Result<Option<Attempt>> {
        let Some(text) = files::read_text(&self.path())? else { return Ok(None) };
        match serde_json::from_str::<Attempt>(&text) {
            Ok(attempt) if attempt.digest == self.digest => Ok(Some(attempt)),
            Ok(_) => Err(Code::IdInUse
                .error("that id was used for another message to this session, so nothing was typed")
                .hint("give each message an id of its own")),
            Err(error) => Err(Code::Fail
                .error(format!(
                    "cannot tell whether that id was sent, as {} is damaged: {error}",
                    self.path().display()
                ))
                .hint("look with `ccs read`, and send it under another id if it is missing")
                .delivered(None)),
        }
    }

    pub fn write(&self, attempt: &Attempt) -> Result<()> {
        let path = self.path();
        if let Some(link) = self.by_conversation.as_ref().filter(|link| !link.exists()) {
            let _ = std::fs::remove_file(link);
            let linked = std::os::unix::fs::symlink(path.file_name().unwrap_or_default(), link);
            linked.with_context(|| format!("cannot write {}", link.display()))?;
        }
        files::replace(&path, &serde_json::json!(attempt).to_string())
    }

    /// For a message that certainly did not arrive, and is not in the box.
    pub fn forget(&self) {
        let _ = std::fs::remove_file(self.path());
    }
}

pub fn sweep(context: &Context) {
    for path in files::entries(&directory(context)).map(|entry| entry.path()) {
        let written = path.symlink_metadata().and_then(|file| file.modified()).map(clock::epoch_ms);
        if written.is_ok_and(|at| at + (KEPT.as_millis() as u64) < clock::now_ms()) {
            let _ = std::fs::remove_file(path);
        }
    }
}

use super::answer::Asks;
use super::wait::TurnOutcome;
use super::{SessionId, Slug, Status};

method! {
    "read" needs Tmux, Reads -> Reading;
    /// Gives the last turns of a session's conversation, or its screen. It wakes nothing.
    pub struct ReadParams {
        /// The session: its slug, its directory or `repo@branch`. It may have ended.
        pub slug: String,
        /// How many; 1 by default.
        pub turns: Option<u32>,
        /// Give what claude's pane shows instead.
        #[serde(default)]
        pub screen: bool,
        /// Leave the session `unseen`, as a preview should.
        #[serde(default)]
        pub peek: bool,
    }
}

wire! {
    pub struct Reading {
        pub slug: Slug,
        pub session_id: Option<SessionId>,
        /// As in `ls`, or `ended` for a session that is gone.
        pub status: Status,
        /// What it asks, if anything.
        #[serde(default)]
        pub asks: Option<Asks>,
        /// Oldest first. Absent with `screen`.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub turns: Option<Vec<Turn>>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub screen: Option<String>,
    }

    /// A message and what came of it.
    pub struct Turn {
        /// With any message that joined the turn while it ran.
        pub prompt: String,
        /// Where the message came from: `human`, `shell`, `task-notification`, `scheduled`, `peer` or a later word.
        pub origin: String,
        /// When it came, in epoch seconds.
        pub requested_at: Option<u64>,
        /// The model's last words so far.
        pub reply: Option<String>,
        pub outcome: TurnOutcome,
        /// The API's error, if the turn failed.
        pub error: Option<String>,
    }
}

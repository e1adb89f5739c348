use super::attach::Attachment;
use super::{SessionId, Slug};

method! {
    "hub.status" needs Tmux, Reads -> HubStatus;
    /// Tells the hub's state, and changes nothing.
    pub struct HubStatusParams {}
}

method! {
    "hub.up" needs Tmux, Changes -> HubUp;
    /// Starts the hub if it is not running, and leaves a healthy one alone.
    pub struct HubUpParams {
        /// End a pause, and start a hub that was given up on.
        #[serde(default)]
        pub force: bool,
    }
}

method! {
    "hub.restart" needs Tmux, Destroys -> HubUp;
    /// Ends the hub and starts it again, even in the middle of a turn.
    pub struct HubRestartParams {
        /// Go on with the same conversation.
        #[serde(default)]
        pub resume: bool,
        /// End it although its input box holds unsent text.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        pub force: bool,
    }
}

method! {
    "hub.down" needs Tmux, Destroys -> HubDown;
    /// Ends the hub, and keeps `hub.up` from starting it until it is forced.
    pub struct HubDownParams {
        /// End it although its input box holds unsent text.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        pub force: bool,
    }
}

method! {
    "hub.attach" needs Tmux, Changes -> Attachment;
    /// Returns the tmux command that shows the hub.
    pub struct HubAttachParams {}
}

#[derive(Debug, Clone, Copy, PartialEq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum HubState {
    Healthy,
    /// It runs, but has no Remote Control link.
    NoRc,
    /// Its claude has exited.
    Stopped,
    /// Its claude runs but is not registered, as at a dialog.
    Starting,
    /// It has no tmux session.
    Absent,
    /// Claude Code is logged out.
    NeedsLogin,
    /// `hub.down` was called.
    Paused,
    /// It was started too often, and has been given up on.
    NeedsAttention,
}

impl HubState {
    pub fn word(self) -> String {
        serde_json::json!(self).as_str().unwrap_or_default().to_owned()
    }

    /// The exit code that the CLI gives for it.
    pub fn exit(self) -> u8 {
        match self {
            Self::Healthy => 0,
            Self::NoRc => 10,
            Self::Stopped | Self::Starting => 11,
            Self::Absent => 12,
            Self::NeedsLogin => 13,
            Self::Paused => 14,
            Self::NeedsAttention => 15,
        }
    }
}

wire! {
    /// A string is empty where its value is not known.
    pub struct HubStatus {
        pub slug: Slug,
        pub state: HubState,
        pub session_id: SessionId,
        pub tmux: String,
        pub path: String,
        /// The id of the Remote Control link.
        pub bridge: String,
        /// The value of `CCS_REMOTE_CONTROL`.
        pub remote_control: String,
        /// How many starts are on record.
        pub restarts: usize,
        pub paused: bool,
    }

    /// A running hub, which is `healthy` or `no-rc`. A string is empty where its value is not known.
    pub struct HubUp {
        pub slug: Slug,
        pub state: HubState,
        pub session_id: SessionId,
        pub previous_session_id: SessionId,
        pub path: String,
        pub tmux: String,
        /// The id of the Remote Control link.
        pub bridge: String,
        pub transcript: String,
        /// Whether this call started it.
        pub created: bool,
    }

    pub struct HubDown {
        pub slug: Slug,
        /// The conversation that was ended; empty if there was no hub.
        pub previous_session_id: SessionId,
    }
}

use serde_json::Value;

use super::SessionId;
use super::wait::TurnOutcome;
use super::watch::Subscribed;

/// The method of the notifications that a subscription sends.
pub const NOTIFICATION: &str = "follow.event";

method! {
    "follow" needs Tmux, Reads -> Subscribed;
    /// Subscribes to what is said and done in a session, across `/clear`, compaction and sleep. A `follow.event`
    /// notification follows for each step, until `gone`, `unwatch` or until the caller stops writing. It wakes nothing.
    pub struct FollowParams {
        /// The session: its slug, its directory or `repo@branch`. It may have ended.
        pub slug: String,
        /// Go on after the event that had this cursor.
        pub cursor: Option<String>,
        /// Without a cursor: how many turns back to begin. It is 1 by default, and 0 gives only what is new.
        pub turns: Option<u32>,
    }
}

wire! {
    /// The parameters of a `follow.event` notification.
    #[derive(Default)]
    pub struct FollowEvent {
        pub subscription: u64,
        pub event: FollowEventKind,
        /// Where a later `follow` can go on from.
        pub cursor: String,
        /// The conversation.
        pub session_id: SessionId,
        /// When it happened, in epoch milliseconds.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub at: Option<u64>,
        /// With `prompt`, `text` and `result`: the words. With `end`: the error, if the turn failed.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub text: Option<String>,
        /// With `prompt`: as in `read`.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub origin: Option<String>,
        /// With `tool` and `result`: the id that pairs them.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub call_id: Option<String>,
        /// With `tool`: its name.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub tool: Option<String>,
        /// With `tool`.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub input: Option<Value>,
        /// With `result`: whether the call failed or was refused.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub is_error: Option<bool>,
        /// With `end`.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub outcome: Option<TurnOutcome>,
    }

    #[derive(Copy, Default)]
    pub enum FollowEventKind {
        /// The first event of a subscription that was given no cursor. It only gives one.
        #[default]
        Start,
        Prompt,
        /// Words of the model.
        Text,
        /// The model called a tool.
        Tool,
        /// What a tool gave back.
        Result,
        /// The turn is over.
        End,
        /// The session has been ended, and nothing follows.
        Gone,
    }
}

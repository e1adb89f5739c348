use super::{SessionId, Slug, Status};
method! {
    "send" needs Tmux, Changes -> Sent;
    /// Puts one message into a session as the user's own words, waking the session if need be and waiting
    /// for a running turn to end. Messages to one session arrive in the order in which the server got them.
    pub struct SendParams {
        pub slug: String,
        /// At most 128,000 bytes.
        pub text: String,
        /// Let Claude Code run a `/command`, `!command` or `exit`.
        #[serde(default)]
        pub command: bool,
        /// Also wait for the reply to this message.
        #[serde(default)]
        pub wait: bool,
        /// A key of up to 200 bytes. For a week, a repeat with the same key is not typed again, and gives the
        /// first one's result. The same key with another text is refused.
        pub id: Option<String>,
        /// The limit on all waiting together; 10 minutes by default.
        pub timeout_ms: Option<u64>,
    }
}

wire! {
    /// The message is in the conversation.
    pub struct Sent {
        pub slug: Slug,
        pub session_id: SessionId,
        /// Whether the session was resumed for it.
        pub woke: bool,
        /// Present with `wait`.
        #[serde(flatten)]
        pub answer: Option<Answer>,
    }

    pub struct Answer {
        /// What the turn left the session as: `idle`, `shell`, `waiting`, or `stopped` after `/exit`.
        pub status: Status,
        /// The model's last words in the turn; null if a person is needed first.
        pub reply: Option<String>,
        /// What a person is needed for.
        pub waiting_for: Option<String>,
        /// What it asks, if anything.
        #[serde(default)]
        pub asks: Option<super::answer::Asks>,
    }
}

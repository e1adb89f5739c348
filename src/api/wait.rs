use super::answer::Asks;
use super::{Labels, SessionId, Slug, Status};
method! {
    "wait" needs Tmux, Reads -> Waited;
    /// Waits until sessions have finished their turns, need a person or have stopped.
    pub struct WaitParams {
        /// Each by its slug, its directory or `repo@branch`.
        #[serde(default)]
        pub slugs: Vec<String>,
        /// Also wait for the sessions that have all of these labels when the call begins.
        #[serde(default, skip_serializing_if = "Labels::is_empty")]
        pub labels: Labels,
        /// Return as soon as one has. A session that is not there then counts as stopped.
        #[serde(default)]
        pub any: bool,
        /// No limit by default.
        pub timeout_ms: Option<u64>,
    }
}

wire! {
    pub struct Waited {
        /// In the order asked for. With `any`, those that still work are left out, except at a timeout.
        pub sessions: Vec<Settled>,
    }

    /// A session as it was when it ceased to work.
    pub struct Settled {
        pub slug: Slug,
        pub session_id: Option<SessionId>,
        /// As in `ls`.
        pub status: Status,
        pub outcome: TurnOutcome,
        /// What a person is needed for.
        pub waiting_for: Option<String>,
        /// What went wrong.
        pub error: Option<String>,
        /// What it asks, if anything.
        #[serde(default)]
        pub asks: Option<Asks>,
    }

    /// What became of a turn.
    #[derive(Copy)]
    pub enum TurnOutcome {
        Done,
        /// It is still running. `wait` says so only when it times out.
        Working,
        /// It needs a person.
        Waiting,
        /// It was cut short, as by Escape.
        Interrupted,
        Failed,
        /// One of the user's hooks turned the message away.
        #[serde(rename = "not-delivered")]
        NotDelivered,
        /// claude has exited, or the session is gone.
        Stopped,
    }
}

impl TurnOutcome {
    pub fn word(self) -> &'static str {
        match self {
            Self::Done => "done",
            Self::Working => "working",
            Self::Waiting => "waiting",
            Self::Interrupted => "interrupted",
            Self::Failed => "failed",
            Self::NotDelivered => "not-delivered",
            Self::Stopped => "stopped",
        }
    }
}

use super::{SessionId, Slug, Status};
method! {
    "wait" needs Tmux, Reads -> Waited;
    /// Waits until sessions have finished their turns, need a person or have stopped.
    pub struct WaitParams {
        pub slugs: Vec<String>,
        /// Return as soon as one has.
        #[serde(default)]
        pub any: bool,
        /// No limit by default.
        pub timeout_ms: Option<u64>,
    }
}

wire! {
    pub struct Waited {
        /// In the order asked for. With `any`, those that still work are left out.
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
    }

    /// What became of a turn.
    #[derive(Copy)]
    pub enum TurnOutcome {
        Done,
        /// It is still running. Only `read` says so.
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

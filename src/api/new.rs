use std::path::PathBuf;

use super::{Labels, SessionId, Slug};

method! {
    "new" needs Tmux, Changes -> Launched;
    /// Starts a session, or returns the one that the directory already has.
    #[derive(Default)]
    pub struct NewParams {
        /// A path, a ghq repository or `repo@branch`.
        pub target: Option<String>,
        /// Use a fresh scratch directory in place of a target.
        #[serde(default)]
        pub tmp: bool,
        /// Where a new branch starts. The default is the main checkout's HEAD.
        pub base: Option<String>,
        /// The first message.
        pub prompt: Option<String>,
        /// The conversation's id, a UUID. If it has a transcript in that directory, it is resumed.
        pub session_id: Option<SessionId>,
        #[serde(default)]
        pub labels: Labels,
        /// Passed to claude as `--model`.
        pub model: Option<String>,
        /// `plan`, `acceptEdits`, `manual`, `auto`, `dontAsk` or `bypassPermissions`.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub permission_mode: Option<String>,
        /// `low`, `medium`, `high`, `xhigh` or `max`.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub effort: Option<String>,
        /// More arguments for claude.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub args: Vec<String>,
        /// Variables, on top of the caller's own and the profile's.
        #[serde(default, skip_serializing_if = "Labels::is_empty")]
        pub env: Labels,
        /// The name of a file in the config's `profiles` directory.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub profile: Option<String>,
        /// Never put this session to sleep.
        #[serde(default)]
        pub keep_awake: bool,
        /// Return as soon as a `.ccs/setup` is running, with `running` false.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        pub leave_setup: bool,
    }
}

wire! {
    /// A session that takes input.
    pub struct Launched {
        pub slug: Slug,
        pub session_id: SessionId,
        pub path: PathBuf,
        /// The tmux session's name.
        pub tmux: String,
        /// Where the transcript is, or will be after the first message.
        pub transcript: PathBuf,
        /// False if the session was there before the call.
        pub created: bool,
        pub running: bool,
        pub began: Began,
        /// Whether this call passed its prompt on.
        pub prompted: bool,
    }

    /// What a call did to have the session running.
    #[derive(Copy)]
    pub enum Began {
        /// It started claude with an empty conversation.
        Afresh,
        /// It started claude with a conversation that had begun.
        Resumed,
        /// claude was running already.
        Found,
    }
}

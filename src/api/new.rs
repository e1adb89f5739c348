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
        /// Never put this session to sleep.
        #[serde(default)]
        pub keep_awake: bool,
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
    }
}

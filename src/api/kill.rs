use std::path::PathBuf;

use super::ls::Worktree;
use super::{SessionId, Slug};

method! {
    "kill" needs Tmux, Destroys -> Killed;
    /// Ends a session and dismisses its conversation. No file is deleted.
    pub struct KillParams {
        pub slug: Option<String>,
        /// End the session that the caller runs in, just after the reply.
        #[serde(default, rename = "self")]
        pub own: bool,
        /// End it even if it is working, holds unsent text, has a program in a pane, or is the caller's own.
        #[serde(default)]
        pub force: bool,
    }
}

wire! {
    pub struct Killed {
        /// Null for a claude that ccs does not manage.
        pub slug: Option<Slug>,
        pub tmux: Option<String>,
        pub session_id: Option<SessionId>,
        pub path: Option<PathBuf>,
        /// The shell command that opens the conversation again.
        pub resume: Option<String>,
        pub worktree: Option<Worktree>,
    }
}

use super::Labels;
use super::new::Launched;

method! {
    "fork" needs Tmux, Changes -> Launched;
    /// Starts a session with a copy of another's conversation and options. The other is untouched, and may be busy.
    #[derive(Default)]
    pub struct ForkParams {
        /// The session to copy.
        pub slug: String,
        /// A new branch, whose worktree gets that session's commit and uncommitted work.
        pub branch: Option<String>,
        /// Use a fresh scratch directory in place of a branch.
        #[serde(default)]
        pub tmp: bool,
        /// The first message.
        pub prompt: Option<String>,
        /// Laid over the labels of the session that is copied.
        #[serde(default)]
        pub labels: Labels,
        /// Return as soon as a `.ccs/setup` is running, with `running` false.
        #[serde(default)]
        pub leave_setup: bool,
    }
}

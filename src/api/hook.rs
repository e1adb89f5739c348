use super::Done;

method! {
    "hook" needs Tmux, Changes -> Done;
    /// Notes that the caller's session changed its conversation or exited. Claude Code's hooks call it.
    pub struct HookParams {
        pub event: HookEvent,
        pub session_id: String,
        /// Where claude works, as the hook was told.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub cwd: Option<std::path::PathBuf>,
    }
}

wire! {
    #[derive(Copy)]
    pub enum HookEvent {
        Began,
        Exited,
    }
}

use super::Done;

method! {
    "hook" needs Tmux, Changes -> Done;
    /// Notes that the caller's session changed its conversation or exited. Claude Code's hooks call it.
    pub struct HookParams {
        pub event: HookEvent,
        pub session_id: String,
    }
}

wire! {
    #[derive(Copy)]
    pub enum HookEvent {
        Began,
        Exited,
    }
}

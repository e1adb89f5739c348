use super::{SessionId, Slug, Status};

method! {
    "interrupt" needs Tmux, Changes -> Interrupted;
    /// Ends a session's turn as Escape does, or closes a menu that a command opened. Between turns it does
    /// nothing, and it wakes nothing.
    pub struct InterruptParams {
        pub slug: String,
    }
}

wire! {
    pub struct Interrupted {
        pub slug: Slug,
        pub session_id: Option<SessionId>,
        /// What the session is now. It is `busy` if a message was queued behind the turn.
        pub status: Status,
        /// What was ended; null if nothing was going on.
        pub ended: Option<Interruption>,
        /// If no reply had begun, Claude Code gives the prompt back. It has been taken out of the input box,
        /// and is no longer part of the conversation.
        pub prompt: Option<String>,
    }

    #[derive(Copy)]
    pub enum Interruption {
        Turn,
        Menu,
    }
}

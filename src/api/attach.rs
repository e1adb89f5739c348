use super::Slug;
method! {
    "attach" needs Tmux, Changes -> Attachment;
    /// Wakes the session if it is asleep, and returns the tmux command that shows it.
    pub struct AttachParams {
        /// The session: its slug, its directory or `repo@branch`.
        pub slug: String,
    }
}

wire! {
    pub struct Attachment {
        pub slug: Slug,
        /// The program and its arguments, to be run at the caller's terminal.
        pub command: Vec<String>,
    }
}

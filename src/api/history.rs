use std::path::PathBuf;

use super::{Labels, SessionId, Slug};

method! {
    "history" needs Tmux, Reads -> History;
    /// Finds past and present conversations by what was said in them, whoever started them.
    #[derive(Default)]
    pub struct HistoryParams {
        /// Words or phrases that must all occur, in any letter case, in what the user or the model said or
        /// in the title. Without any, the latest conversations are listed.
        #[serde(default)]
        pub words: Vec<String>,
        /// Keep only those in or below this directory: a slug, a path, a ghq repository or `repo@branch`.
        pub within: Option<String>,
        /// Keep only those that changed within this many milliseconds.
        pub since_ms: Option<u64>,
        /// The most to return; 20 by default, and 0 for all.
        pub limit: Option<usize>,
    }
}

wire! {
    pub struct History {
        /// Newest first.
        pub conversations: Vec<PastConversation>,
    }

    pub struct PastConversation {
        pub session_id: SessionId,
        /// The directory that it belongs to, which may be gone. Null if its transcript names none.
        pub path: Option<PathBuf>,
        /// Empty if it has none.
        pub title: String,
        /// When its transcript last changed, in epoch seconds.
        pub updated_at: u64,
        /// One line of a message that holds the words, or else of the first message.
        pub excerpt: String,
        /// The session that has it or last had it. Null if ccs did not start it.
        pub slug: Option<Slug>,
        pub labels: Labels,
        pub transcript: PathBuf,
        /// A line for a shell that brings it back, or shows it if a session has it.
        pub command: String,
        /// The session that `command` ends first, since that has the directory for another conversation.
        pub replaces: Option<Slug>,
    }
}

use std::path::PathBuf;

use super::{Labels, SessionId, Slug};

method! {
    "usage" needs Tmux, Reads -> Usage;
    /// Adds up the tokens that sessions have used, with their subagents, counting each message once.
    #[derive(Default)]
    pub struct UsageParams {
        /// Sessions, running or ended: slugs, targets or conversation ids. Without any, all that ccs started.
        #[serde(default)]
        pub names: Vec<String>,
        /// Keep only the sessions that have all of these labels.
        #[serde(default)]
        pub labels: Labels,
        /// Count only the messages of the last so many milliseconds.
        pub since_ms: Option<u64>,
        /// Also take the conversations that ccs did not start.
        #[serde(default)]
        pub all: bool,
        /// What a row stands for: `session` (the default), `repo`, `day`, `model` or `label=KEY`.
        pub by: Option<String>,
    }
}

wire! {
    pub struct Usage {
        /// Days in their order, and anything else with the most tokens first.
        pub rows: Vec<UsageRow>,
        pub total: Tokens,
    }

    pub struct UsageRow {
        /// The session's latest conversation, the repository's path, the day as `2027-01-31`, the model, or
        /// the label's value. Null for what has none.
        pub key: Option<String>,
        /// Null unless the rows are sessions.
        pub session: Option<UsageSession>,
        #[serde(flatten)]
        pub tokens: Tokens,
    }

    pub struct UsageSession {
        /// Null if ccs did not start it.
        pub slug: Option<Slug>,
        pub path: Option<PathBuf>,
        pub labels: Labels,
        /// Its conversations, oldest first. Each `/clear` begins one.
        pub session_ids: Vec<SessionId>,
    }

    #[derive(Copy, Default)]
    pub struct Tokens {
        /// Input that was neither read from the cache nor written to it.
        pub input: u64,
        pub output: u64,
        pub cache_write: u64,
        pub cache_read: u64,
        /// Dollars, as Claude Code reckoned them on leaving each conversation. Null unless it did so for all.
        pub cost_usd: Option<f64>,
    }
}

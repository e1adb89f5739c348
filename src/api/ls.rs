use std::path::PathBuf;

use super::answer::Asks;
use super::{Labels, SessionId, Slug, Status};

/// Declares a method with the parameters of `ls`. serde's `flatten` would let unknown ones through.
macro_rules! listing_method {
    ($name:literal -> $output:ty; $(#[$meta:meta])* $params:ident $({ $($more:tt)* })?) => {
        method! {
            $name needs Tmux, Reads -> $output;
            $(#[$meta])*
            #[derive(Default)]
            pub struct $params {
                /// Add memory, the last request, the title and what the session asks.
                #[serde(default)]
                pub long: bool,
                /// Add the MCP servers that failed.
                #[serde(default)]
                pub mcp: bool,
                /// Keep only the sessions that have all of these labels.
                #[serde(default)]
                pub labels: super::Labels,
                $($($more)*)?
            }
        }
    };
}
pub(super) use listing_method;

listing_method! {
    "ls" -> Listing;
    /// Lists the sessions that ccs manages, by slug.
    LsParams {
        /// Add how each session's checkout stands against its base.
        #[serde(default)]
        pub git: bool,
    }
}

listing_method! {
    "agents" -> Listing;
    /// Lists the sessions that ccs manages, and then every other running Claude Code, by path.
    AgentsParams
}

wire! {
    pub struct Listing {
        pub sessions: Vec<Row>,
    }

    /// One session.
    pub struct Row {
        /// Null for a claude that ccs does not manage.
        pub slug: Option<Slug>,
        /// Claude Code's (`idle`, `busy`, `waiting`, `shell`, or a later word), or `running`, `starting`, `asleep` or `stopped`.
        pub status: Status,
        /// The conversation, or `-`.
        pub session_id: SessionId,
        /// The directory, or `-`.
        pub path: PathBuf,
        /// The tmux session's name.
        pub tmux: Option<String>,
        pub labels: Labels,
        /// When claude started, in epoch milliseconds.
        pub started_at: Option<u64>,
        /// The transcript, which may not exist yet.
        pub transcript: Option<PathBuf>,
        pub worktree: Option<Worktree>,
        /// claude's process id.
        pub pid: Option<u32>,
        /// What a person is needed for.
        pub waiting_for: Option<String>,
        /// Whether a tmux client shows the session.
        pub attached: bool,
        /// Whether a turn has ended since anyone last viewed or read the session.
        #[serde(default)]
        pub unseen: bool,
        /// Present with `long`.
        #[serde(flatten)]
        pub long: Option<LongRow>,
        /// With `mcp`: the MCP servers that failed.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub failed: Option<Vec<String>>,
        /// With `git`, for a session in a checkout that has a commit.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub git: Option<GitState>,
        /// Present while the worktree's `.ccs/setup` is running, and after it has failed.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub setup: Option<Setup>,
    }

    pub struct LongRow {
        /// claude's resident memory, in MiB.
        pub rss_mb: Option<u64>,
        /// When the transcript last changed, in epoch seconds.
        pub updated_at: Option<u64>,
        /// The time since the last request, such as `5m`, `3h` or `2d`; empty if unknown.
        pub age: String,
        /// The last request, cut to 70 columns.
        pub request: String,
        pub closed: Option<Closed>,
        /// When that request was made, in epoch seconds.
        pub requested_at: Option<u64>,
        /// How many tokens the model was last given, or a compaction has left. Null before the first reply.
        pub context_tokens: Option<u64>,
        /// The conversation's title; empty if it has none.
        pub title: String,
        /// What it asks, if anything.
        #[serde(default)]
        pub asks: Option<Asks>,
    }

    /// How a checkout stands against its base, as `diff` compares them.
    pub struct GitState {
        /// The commits that the base lacks.
        pub ahead: u64,
        /// The base's commits that it lacks.
        pub behind: u64,
        /// Whether it has edits or new files.
        pub dirty: bool,
        /// Lines, in commits, edits and new files together.
        pub added: u64,
        pub deleted: u64,
    }

    /// How a worktree's `.ccs/setup` is getting on.
    pub struct Setup {
        pub state: SetupState,
        /// The last line in the pane; empty after a failure.
        pub line: String,
    }

    #[derive(Copy)]
    pub enum SetupState {
        Running,
        /// It has left the cursor after what looks like a question.
        Asking,
        Failed,
    }

    /// A linked git worktree.
    pub struct Worktree {
        /// The main checkout, or the top of a bare repository.
        pub repo: PathBuf,
        pub branch: String,
    }

    /// How a session was closed in the app.
    #[derive(Copy)]
    pub enum Closed {
        Archived,
        Deleted,
    }
}

impl Closed {
    pub fn word(self) -> &'static str {
        match self {
            Self::Archived => "archived",
            Self::Deleted => "deleted",
        }
    }
}

use super::{SessionId, Slug};
use std::path::PathBuf;

/// Declares a method with the filters of `restore`. serde's `flatten` would let unknown ones through.
macro_rules! filtered_method {
    ($name:literal -> $output:ty; $(#[$meta:meta])* $params:ident) => {
        method! {
            $name needs Tmux, Reads -> $output;
            $(#[$meta])*
            #[derive(Default)]
            pub struct $params {
                /// Slugs or targets, taken whatever their age and even if they were dismissed. Without any, ccs searches.
                #[serde(default)]
                pub names: Vec<String>,
                /// Also take what is older than `CCS_RESTORE_MAX_AGE`, or was closed in the app.
                #[serde(default)]
                pub all: bool,
                /// Take only what was running or asleep when the machine or the tmux server went down.
                #[serde(default)]
                pub last: bool,
                /// Take only what changed within this many milliseconds.
                pub since_ms: Option<u64>,
                /// The conversation to take for the one name.
                pub session_id: Option<SessionId>,
            }
        }
    };
}

filtered_method! {
    "restore.plan" -> RestorePlan;
    /// Tells which conversations can be brought back. It changes nothing.
    RestorePlanParams
}

method! {
    "restore.apply" needs Tmux, Changes -> RestoreReport;
    /// Brings the planned conversations back, all at once, looking at each again first.
    #[derive(Default)]
    pub struct RestoreApplyParams {
        /// Any of a plan's `ready` items.
        pub items: Vec<RestoreItem>,
        /// Items that the user has finished with. Later plans leave them out, unless they are named.
        #[serde(default)]
        pub dismiss: Vec<RestoreItem>,
    }
}

filtered_method! {
    "restore.list" -> RestoreList;
    /// Lists every conversation of the directories that `restore.plan` would consider.
    RestoreListParams
}

wire! {
    #[derive(Default)]
    pub struct RestorePlan {
        /// Always false.
        pub applied: bool,
        pub ready: Vec<RestoreItem>,
        pub alive: Vec<RestoreAlive>,
        pub skipped: Vec<RestoreSkipped>,
        /// How many would be ready with `last`. Only a plan without filters gives it, and not when it is 0.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub last_count: Option<usize>,
    }

    /// A conversation that can be brought back.
    pub struct RestoreItem {
        pub slug: Slug,
        pub path: PathBuf,
        pub session_id: SessionId,
        /// The tmux session's name.
        pub tmux: String,
        /// When its transcript last changed, in epoch seconds. Null if it was never used.
        pub updated_at: Option<u64>,
        /// Empty if it has none.
        pub title: String,
        /// The user's last request, cut to 70 columns.
        #[serde(default)]
        pub request: String,
        /// It comes back asleep. A plan says so of one that was; set it to have any other come back so.
        #[serde(default)]
        pub asleep: bool,
        /// It had been closed in the app when the plan was made.
        #[serde(default)]
        pub closed: bool,
        /// It was asked for by name, so it is taken even if it was dismissed.
        #[serde(default)]
        pub named: bool,
        /// Its last turn was cut off, and is not taken up again until it gets a message. Otherwise absent.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        pub cut_off: bool,
    }

    /// A directory or conversation that a claude has already.
    pub struct RestoreAlive {
        pub slug: Slug,
        pub path: PathBuf,
        /// The conversation that is running.
        pub session_id: SessionId,
        pub tmux: String,
    }

    pub struct RestoreSkipped {
        pub slug: Slug,
        pub reason: String,
    }

    #[derive(Default)]
    pub struct RestoreReport {
        /// Always true.
        pub applied: bool,
        pub restored: Vec<Restored>,
        pub failed: Vec<RestoreFailed>,
        pub alive: Vec<RestoreAlive>,
        pub skipped: Vec<RestoreSkipped>,
    }

    pub struct Restored {
        pub slug: Slug,
        pub session_id: SessionId,
        pub tmux: String,
        /// True if it came back asleep, and otherwise absent.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        pub asleep: bool,
        /// Its last turn was cut off, and is not taken up again until it gets a message. Otherwise absent.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        pub cut_off: bool,
    }

    pub struct RestoreFailed {
        pub slug: Slug,
        pub tmux: String,
        /// The cause and the next step.
        pub reason: String,
        /// The last lines of the pane, where they show the cause.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub screen: Option<String>,
    }

    pub struct RestoreList {
        pub sessions: Vec<RestorePlace>,
    }

    pub struct RestorePlace {
        pub slug: Slug,
        pub path: PathBuf,
        /// Newest first.
        pub conversations: Vec<RestoreConversation>,
    }

    pub struct RestoreConversation {
        pub session_id: SessionId,
        /// When its transcript last changed, in epoch seconds.
        pub updated_at: u64,
        /// Empty if it has none.
        pub title: String,
    }
}

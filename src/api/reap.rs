use std::path::PathBuf;

use super::{Outcome, SessionId, Slug};

method! {
    "reap.plan" needs Tmux, Reads -> ReapPlan;
    /// Tells which sessions have been idle long enough to be put to sleep.
    pub struct ReapPlanParams {
        /// The limit, in place of `CCS_ENGINE_IDLE_KILL_MS`. With 0, nothing is reaped.
        pub idle_ms: Option<u64>,
    }
}

method! {
    "reap.apply" needs Tmux, Changes -> ReapReport;
    /// Puts the planned sessions to sleep, looking at each again first.
    pub struct ReapApplyParams {
        /// Any of a plan's items. Those that it keeps are passed over.
        pub items: Vec<ReapItem>,
    }
}

wire! {
    pub struct ReapPlan {
        /// The limit in force; 0 if reaping is off.
        pub idle_ms: u64,
        pub items: Vec<ReapItem>,
    }

    pub struct ReapItem {
        pub slug: Slug,
        pub session_id: Option<SessionId>,
        pub path: Option<PathBuf>,
        pub action: ReapAction,
        pub reason: String,
        /// The memory of claude and its descendants, in MiB.
        pub rss_mb: u64,
        /// The limit that it was judged by.
        pub idle_ms: u64,
        /// When its clock started, in epoch milliseconds. If that has moved by the time of the apply, it is kept.
        pub idle_since: Option<u64>,
    }

    #[derive(Copy)]
    pub enum ReapAction {
        Reap,
        Keep,
    }

    pub struct ReapReport {
        pub items: Vec<Reaped>,
    }

    pub struct Reaped {
        pub slug: Slug,
        pub session_id: Option<SessionId>,
        pub outcome: Outcome,
        pub reason: String,
        /// The memory that was freed, in MiB.
        pub rss_mb: u64,
    }
}

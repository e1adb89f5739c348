use std::path::PathBuf;

use super::{Outcome, SessionId, Slug};

method! {
    "gc.plan" needs Tmux, Reads -> GcPlan;
    /// Tells which stopped sessions, scratch directories and worktrees are finished, and why the rest are kept.
    pub struct GcPlanParams {}
}

method! {
    "gc.apply" needs Tmux, Destroys -> GcReport;
    /// Removes the planned items, judging each afresh first. Nothing that an item claims is taken on trust.
    pub struct GcApplyParams {
        /// Any of a plan's items. Those that it keeps are passed over.
        pub items: Vec<GcItem>,
    }
}

wire! {
    pub struct GcPlan {
        /// Sessions, then scratch directories, then worktrees, which is also the order of an apply.
        pub items: Vec<GcItem>,
    }

    pub struct GcItem {
        /// `session:<slug>`, `scratch:<path>` or `worktree:<path>`.
        pub id: String,
        pub kind: GcKind,
        pub action: GcAction,
        pub reason: String,
        /// For what is kept, the way forward. For a session that goes, the command that opens its conversation again.
        pub hint: Option<String>,
        pub path: Option<PathBuf>,
        /// A session's slug, or the one that a scratch directory was issued for.
        pub slug: Option<Slug>,
        /// A session's conversation. If it has another by the time of the apply, it is kept.
        pub session_id: Option<SessionId>,
        /// A worktree's main checkout.
        pub repo: Option<PathBuf>,
        pub branch: Option<String>,
        /// A worktree's commit. If it has another by the time of the apply, it is kept.
        pub head: Option<String>,
        /// When a scratch directory was made, from its mark.
        pub issued_at: Option<String>,
    }

    #[derive(Copy, Eq, PartialOrd, Ord)]
    pub enum GcKind {
        Session,
        Scratch,
        Worktree,
    }

    #[derive(Copy)]
    pub enum GcAction {
        Remove,
        Keep,
    }

    pub struct GcReport {
        pub items: Vec<Collected>,
    }

    /// An item as it was last judged, and what became of it.
    pub struct Collected {
        #[serde(flatten)]
        pub item: GcItem,
        pub outcome: Outcome,
    }
}

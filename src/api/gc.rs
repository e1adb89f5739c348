use std::path::PathBuf;

use super::{Labels, Outcome, SessionId, Slug};

method! {
    "gc.plan" needs Tmux, Reads -> GcPlan;
    /// Tells which stopped sessions, scratch directories and worktrees are finished, and why the rest are kept.
    #[derive(Default)]
    pub struct GcPlanParams {
        /// Only these: each a slug, a path or `repo@branch`, or the name that `discard` saved something under.
        #[serde(default)]
        pub names: Vec<String>,
    }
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
        /// Sessions, then scratch directories, then worktrees and what was discarded, which is also the order of an apply.
        pub items: Vec<GcItem>,
    }

    pub struct GcItem {
        /// `session:<slug>`, `scratch:<path>`, `worktree:<path>` or `discarded:<name>`.
        pub id: String,
        pub kind: GcKind,
        pub action: GcAction,
        #[serde(default)]
        pub cause: GcCause,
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
        /// When a scratch directory was made, from its mark, or when a worktree was discarded.
        pub issued_at: Option<String>,
        /// Those of its session, or of the last one that it had.
        #[serde(default)]
        pub labels: Labels,
        /// Whether a worktree's branch goes with it.
        #[serde(default)]
        pub deletes_branch: bool,
        /// The directories of build output that go with a worktree, from its top.
        #[serde(default)]
        pub build_output: Vec<String>,
    }

    #[derive(Copy, Eq, PartialOrd, Ord)]
    pub enum GcKind {
        Session,
        Scratch,
        Worktree,
        /// What `discard` has saved. An item of this kind whose action is `remove` deletes it.
        Discarded,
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

/// The stable name of why something goes or stays.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, serde::Serialize, serde::Deserialize, schemars::JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum GcCause {
    /// The session's claude has exited.
    Exited,
    /// The session was closed in the app.
    Closed,
    /// The scratch directory holds nothing.
    Empty,
    /// The branch is merged.
    Merged,
    /// The branch's changes were merged as other commits.
    Squashed,
    /// It is what `discard` removes, or has saved.
    Discarded,
    /// The directory or the session is not there.
    Gone,
    /// An earlier removal was cut short.
    HalfRemoved,
    /// The worktree's checkout was cut short.
    HalfMade,
    /// It is the hub, or holds its directory.
    Hub,
    /// The session is asleep.
    Asleep,
    /// A session, a person or a process is using it.
    InUse,
    /// `restore --last` would bring back a session in it.
    Restorable,
    /// ccs did not make it.
    Foreign,
    /// The scratch directory holds files.
    HasFiles,
    /// The worktree was moved by hand.
    Moved,
    /// The worktree is locked.
    Locked,
    /// A rebase, a merge or the like is under way.
    UnderWay,
    /// The worktree is on no branch.
    Detached,
    /// The branch is not merged.
    Unmerged,
    /// It has edits or new files.
    Uncommitted,
    /// It has an ignored file that exists nowhere else.
    Ignored,
    /// It holds another repository.
    NestedRepository,
    /// Something is mounted in it.
    Mounted,
    /// It has its own clone of a submodule.
    Submodule,
    /// It is all that leads to a commit.
    OnlyCommit,
    /// It has changed since the plan.
    Changed,
    /// It could not be judged or removed.
    #[default]
    #[serde(other)]
    Failed,
}

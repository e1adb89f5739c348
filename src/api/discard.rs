use std::path::PathBuf;

use super::gc::GcItem;

method! {
    "discard.plan" needs Tmux, Reads -> DiscardPlan;
    /// Tells what discarding a worktree would do, or fails with what cannot be saved.
    pub struct DiscardPlanParams {
        /// A slug, a path or `repo@branch`. It need not have a session.
        pub name: String,
    }
}

method! {
    "discard.apply" needs Tmux, Destroys -> DiscardReport;
    /// Ends the session, saves the work and removes the worktree, judging all afresh.
    pub struct DiscardApplyParams {
        /// As in `discard.plan`.
        pub name: String,
        /// The plan's `worktree.head`. If it is given and the branch has moved since, it fails with `branch-moved`.
        pub head: Option<String>,
    }
}

method! {
    "discard.undo" needs Settings, Changes -> DiscardUndone;
    /// Brings a discarded worktree back as it was, with its branch. It starts no session.
    pub struct DiscardUndoParams {
        /// The name that `discard.apply` gave, which `gc.plan` also lists.
        pub name: String,
    }
}

wire! {
    pub struct DiscardPlan {
        /// With the `slug` of the session that ends.
        pub worktree: GcItem,
        /// How many edited, new and ignored files or directories are saved besides the commits.
        pub files: u64,
    }

    pub struct DiscardReport {
        pub worktree: GcItem,
        /// What `discard.undo` takes. This and the rest are null if the directory was gone already.
        pub name: Option<String>,
        /// The ref that holds the commits, the edits and the new files.
        #[serde(rename = "ref")]
        pub reference: Option<String>,
        /// The private directory that holds the ignored files.
        pub files: Option<PathBuf>,
        /// The command that undoes it.
        pub undo: Option<String>,
    }

    pub struct DiscardUndone {
        pub path: PathBuf,
        pub branch: Option<String>,
    }
}

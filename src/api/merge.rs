use super::gc::{Collected, GcItem};

method! {
    "merge.plan" needs Tmux, Reads -> MergePlan;
    /// Tells what merging a worktree's branch into its base would do, or fails with what stands in the way.
    #[derive(Default)]
    pub struct MergePlanParams {
        /// A slug, a path or `repo@branch`. It need not have a session.
        pub name: String,
        /// The local branch to merge into. The default is the one that ccs started the branch from.
        pub into: Option<String>,
        /// Make one commit of it all.
        #[serde(default)]
        pub squash: bool,
    }
}

method! {
    "merge.apply" needs Tmux, Destroys -> Merged;
    /// Merges, ends the session and removes the worktree, judging all afresh. It never fetches or pushes.
    pub struct MergeApplyParams {
        /// As in `merge.plan`.
        pub name: String,
        /// The plan's `worktree.head`. If the branch has moved since, it fails with `branch-moved`. The word `HEAD`
        /// takes the branch wherever it is.
        pub head: String,
        /// As in `merge.plan`.
        pub into: Option<String>,
        #[serde(default)]
        pub squash: bool,
        /// The message of the commit that the merge makes.
        pub message: Option<String>,
    }
}

wire! {
    pub struct MergePlan {
        /// The worktree as `gc` would judge it after the merge, with the `slug` of the session that ends.
        pub worktree: GcItem,
        pub into: String,
        /// How many commits it brings; 0 if the branch is merged already.
        pub commits: u64,
    }

    pub struct Merged {
        pub into: String,
        /// Where that branch is now. Null if only the removal was left of an earlier merge.
        pub commit: Option<String>,
        /// How many commits it brought.
        pub commits: u64,
        /// The merge stands even if the worktree was kept.
        pub worktree: Collected,
    }
}

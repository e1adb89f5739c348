//! Whether a worktree is finished, and removing it.

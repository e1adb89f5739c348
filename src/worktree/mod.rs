//! Making, judging and removing worktrees. Nothing here knows of sessions.

pub mod finished;
pub mod make;

//! The outside: tmux, git, ghq's layout, Claude Code's files, processes, and ccs's own few files.

pub mod changes;
pub mod claude;
pub mod clock;
pub mod context;
pub mod failpoint;
pub mod files;
pub mod ghq;
pub mod git;
pub mod gui;
pub mod hub;
pub mod interruption;
pub mod launchd;
pub mod lock;
pub mod memo;
pub mod own;
pub mod process;
pub mod records;
pub mod run;
pub mod scratch;
pub mod shell;
pub mod socket;
pub mod specs;
pub mod system;
pub mod throttle;
pub mod tmux;
pub mod units;

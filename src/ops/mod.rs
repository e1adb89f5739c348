//! One file for each verb: observe, decide, act. No verb imports another; what they share is in
//! [`crate::session`] and [`crate::worktree`].
//!
//! An operation is a plain blocking function. It runs on a thread of its own, to its end, whatever
//! becomes of its caller.

pub mod adopt;
pub mod answer;
pub mod attach;
pub mod config;
pub mod diff;
pub mod discard;
pub mod doctor;
pub mod follow;
pub mod fork;
pub mod gc;
pub mod history;
pub mod hook;
pub mod hub;
pub mod interrupt;
pub mod kill;
pub mod label;
pub mod ls;
pub mod merge;
pub mod new;
pub mod promote;
pub mod read;
pub mod reap;
pub mod resolve;
pub mod restore;
pub mod scripts;
pub mod send;
pub mod trust;
pub mod usage;
pub mod wait;
pub mod watch;

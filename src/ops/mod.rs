//! One file for each verb (observe, decide, act), and the steps that verbs share.
//!
//! An operation is a plain blocking function. It runs on a thread of its own, to its end, whatever
//! becomes of its caller.

pub mod adopt;
pub mod attach;
pub mod config;
pub mod doctor;
pub mod gc;
pub mod hook;
pub mod hub;
pub mod kill;
pub mod launch;
pub mod leftovers;
pub mod ls;
pub mod new;
pub mod promote;
pub mod read;
mod ready;
pub mod reap;
pub mod resolve;
pub mod restore;
pub mod send;
pub mod sessions;
mod stop;
mod target;
pub mod trust;
mod unlisted;
pub mod wait;
mod wake;
pub mod watch;

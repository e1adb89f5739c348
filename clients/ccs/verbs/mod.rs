//! One file for each verb: its arguments and help, its call, and how its result is shown.

pub mod adopt;
pub mod attach;
pub mod completions;
pub mod config;
pub mod doctor;
pub mod gc;
pub mod hook;
pub mod hub;
pub mod kill;
pub mod ls;
pub mod man;
pub mod new;
pub mod promote;
pub mod read;
pub mod reap;
pub mod resolve;
pub mod restore;
pub mod rpc;
pub mod send;
pub mod skill;
pub mod top;
pub mod trust;
pub mod units;
pub mod version;
pub mod wait;
pub mod watch;

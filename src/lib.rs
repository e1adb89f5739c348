//! The code behind `ccsd` and `ccs`. Programs build on the socket (docs/protocol.md), not on this crate.
//!
//! Imports run one way: [`server`] → [`ops`] → [`session`] → [`worktree`] → [`host`] → [`rules`] → [`api`].
//! [`client`] stands beside them, and imports only the last three.

pub mod api;
pub mod client;
pub mod host;
pub mod ops;
pub mod rules;
pub mod server;
pub mod session;
pub mod worktree;

//! Claude Code's own files. Their formats are internal, so unknown fields and broken lines are passed over.

pub mod account;
pub mod archive;
pub mod backward;
pub mod branch;
pub mod calls;
pub mod chosen;
pub mod forward;
pub mod kept;
pub mod login;
pub mod mcp;
pub mod places;
pub mod plugin;
pub mod prompts;
pub mod registry;
pub mod rest;
pub mod scan;
pub mod schedule;
pub mod steps;
pub mod summary;
pub mod team;
pub mod traces;
pub mod transcript;
pub mod trust;
pub mod turns;
pub mod typing;

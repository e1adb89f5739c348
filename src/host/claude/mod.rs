//! Claude Code's own files. Their formats are internal, so unknown fields and broken lines are passed over.

pub mod backward;
pub mod login;
pub mod mcp;
pub mod registry;
pub mod summary;
pub mod transcript;
pub mod trust;

//! The hub's files.

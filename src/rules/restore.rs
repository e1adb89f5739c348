//! The rules of `restore`.

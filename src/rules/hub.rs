//! The rules of `hub`.

//! The rules of `units`.

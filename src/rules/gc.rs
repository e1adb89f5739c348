//! The rules of `gc`.

//! What counts as finished, and what to tell the user of everything else.

pub mod disposable;
pub mod index;
pub mod session;
pub mod squash;
pub mod worktree;

#[derive(Debug, Clone, PartialEq)]
pub enum Disposal {
    Remove(String),
    /// Nothing is kept without a way forward.
    Keep {
        reason: String,
        hint: String,
    },
}

impl Disposal {
    pub fn keep(reason: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::Keep { reason: reason.into(), hint: hint.into() }
    }

    pub fn changed() -> Self {
        Self::keep("it has changed since the plan", "run `ccs gc` again")
    }

    pub fn is_remove(&self) -> bool {
        matches!(self, Self::Remove(_))
    }
}

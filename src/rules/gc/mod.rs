//! What counts as finished, and what to tell the user of everything else.

pub mod disposable;
pub mod index;
pub mod installed;
pub mod session;
pub mod squash;
pub mod worktree;

use std::path::Path;

use crate::api::gc::{Collected, GcAction, GcCause, GcItem, GcKind};
use crate::api::{Error, Labels, Outcome, Result};

#[derive(Debug, Clone, PartialEq)]
pub enum Disposal {
    Remove {
        cause: GcCause,
        reason: String,
    },
    /// Nothing is kept without a way forward.
    Keep {
        cause: GcCause,
        reason: String,
        hint: String,
    },
}

/// What an item's id begins with.
pub fn prefix(kind: GcKind) -> &'static str {
    match kind {
        GcKind::Session => "session:",
        GcKind::Scratch => "scratch:",
        GcKind::Worktree => "worktree:",
        GcKind::Discarded => "discarded:",
    }
}

impl Disposal {
    pub fn remove(cause: GcCause, reason: impl Into<String>) -> Self {
        Self::Remove { cause, reason: reason.into() }
    }

    pub fn keep(cause: GcCause, reason: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::Keep { cause, reason: reason.into(), hint: hint.into() }
    }

    pub fn changed() -> Self {
        Self::keep(GcCause::Changed, "it has changed since the plan", "look at it again")
    }

    pub fn failed(error: &Error) -> Self {
        Self::keep(GcCause::Failed, &error.message, error.data.hint.as_deref().unwrap_or("mend that first"))
    }

    pub fn is_remove(&self) -> bool {
        matches!(self, Self::Remove { .. })
    }

    /// An item with this verdict. `name` is a session's slug, a discard's name, and otherwise the path.
    pub fn item(self, kind: GcKind, name: &str, path: Option<&Path>) -> GcItem {
        self.on(GcItem {
            id: format!("{}{name}", prefix(kind)),
            kind,
            action: GcAction::Keep,
            cause: GcCause::Failed,
            reason: String::new(),
            hint: None,
            path: path.map(Path::to_owned),
            slug: None,
            session_id: None,
            repo: None,
            branch: None,
            head: None,
            issued_at: None,
            labels: Labels::new(),
            deletes_branch: false,
            build_output: Vec::new(),
        })
    }

    /// What became of a planned item, going by how its removal turned out.
    pub fn collected(planned: GcItem, judged: Result<GcItem>) -> Collected {
        match judged {
            Ok(item) if item.action == GcAction::Remove => Collected { item, outcome: Outcome::Done },
            Ok(item) => Collected { item, outcome: Outcome::Kept },
            Err(error) => {
                let item = GcItem { action: planned.action, ..Self::failed(&error).on(planned.clone()) };
                Collected { item, outcome: Outcome::Failed }
            }
        }
    }

    /// The item with this verdict in place of its own.
    pub fn on(self, item: GcItem) -> GcItem {
        match self {
            Self::Remove { cause, reason } => {
                // A session that goes has the command that resumes it for a hint.
                let hint = item.hint.filter(|_| item.action == GcAction::Remove);
                GcItem { action: GcAction::Remove, cause, reason, hint, ..item }
            }
            Self::Keep { cause, reason, hint } => {
                let (deletes_branch, build_output) = (false, Vec::new());
                GcItem {
                    action: GcAction::Keep,
                    cause,
                    reason,
                    hint: Some(hint),
                    deletes_branch,
                    build_output,
                    ..item
                }
            }
        }
    }
}

//! How much a session needs a person, for `ls`, `top`, `status` and `attach --next` alike.

use ccs::api::Status;
use ccs::api::answer::Asks;
use ccs::api::ls::Row;

use ccs::api::ls::SetupState;

use crate::output::Tone;

/// The status of a session whose machine cannot be asked.
pub const OFFLINE: &str = "offline";

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Group {
    NeedsYou,
    Unseen,
    Working,
    Idle,
    Resting,
}

impl Group {
    pub const ALL: [Self; 5] = [Self::NeedsYou, Self::Unseen, Self::Working, Self::Idle, Self::Resting];

    pub fn of(row: &Row) -> Self {
        match shown_status(row) {
            "waiting" | "login" | "starting" | "set-up-asks" | "set-up-failed" => Self::NeedsYou,
            "unseen" => Self::Unseen,
            "idle" => Self::Idle,
            "asleep" | "stopped" | "archived" | "deleted" | OFFLINE => Self::Resting,
            _ => Self::Working,
        }
    }

    pub fn tone(self) -> Tone {
        match self {
            Self::NeedsYou => Tone::Attention,
            Self::Unseen => Tone::Fresh,
            Self::Working => Tone::Active,
            Self::Idle => Tone::Good,
            Self::Resting => Tone::Quiet,
        }
    }

    pub fn count<'a>(self, rows: impl IntoIterator<Item = &'a Row>) -> usize {
        rows.into_iter().filter(|row| Self::of(row) == self).count()
    }

    /// Such as `2 need you`. None for none.
    pub fn phrase(self, count: usize) -> Option<String> {
        let words = match self {
            Self::NeedsYou if count == 1 => "needs you",
            Self::NeedsYou => "need you",
            Self::Unseen => "unseen",
            Self::Working => "working",
            Self::Idle => "idle",
            Self::Resting => "at rest",
        };
        (count > 0).then(|| format!("{count} {words}"))
    }
}

/// The status of a long row for a person, who cares more that it was closed, needs a login or has news.
pub fn shown_status(row: &Row) -> &str {
    if let Some(setup) = &row.setup {
        return match setup.state {
            SetupState::Running => "setting-up",
            SetupState::Asking => "set-up-asks",
            SetupState::Failed => "set-up-failed",
        };
    }
    let closed = row.long.as_ref().and_then(|long| long.closed).map(|closed| closed.word());
    let login = row.waiting_for.as_deref().filter(|cause| *cause == "login");
    let is_unseen = row.unseen && matches!(row.status, Status::Idle | Status::Shell | Status::Asleep);
    closed.or(login).or(is_unseen.then_some("unseen")).unwrap_or(row.status.word())
}

pub fn asks(row: &Row) -> Option<&Asks> {
    row.long.as_ref()?.asks.as_ref()
}

/// What it asks, or else its title, or the last request until it has one.
pub fn topic(row: &Row) -> String {
    if let Some(setup) = &row.setup {
        return setup.line.clone();
    }
    let title =
        row.long.as_ref().map_or("", |long| if long.title.is_empty() { &long.request } else { &long.title });
    asks(row).map_or(title, |asks| &asks.summary).to_owned()
}

/// The session that has needed a person longest, or else the oldest unseen. One that somebody is looking at comes last, so that asking
/// again moves on.
pub fn next(rows: &[Row]) -> Option<&Row> {
    let since = |row: &Row| row.long.as_ref().and_then(|long| long.updated_at);
    rows.iter()
        .filter(|row| Group::of(row) <= Group::Unseen)
        .min_by_key(|row| (row.attached, Group::of(row), since(row)))
}

//! The stake: what ending a claude would lose. This one table says what each verb accepts.

use crate::api::Code;

/// In the order in which they are looked at, the cheap ones first.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Stake {
    /// The command that asks for the end runs in the session.
    Caller,
    /// A turn or a background job is under way.
    Turn,
    /// A dialog waits for a person.
    Request,
    Viewer,
    /// A Remote Control link, through which a phone could not wake it again.
    Link,
    /// The conversation goes on in the background, and this claude shows it.
    Background,
    /// The pane is not one that ccs started.
    ForeignPane,
    /// claude was started from the pane's own shell, which may have other jobs.
    OwnShell,
    /// Splits or windows, though nothing runs in them.
    OtherPanes,
    /// The conversation could not be resumed, so this claude holds the only copy.
    OnlyCopy,
    /// A job that is scheduled for later.
    Job,
    /// A draft, a stash, or a message in an editor.
    UnsentText,
    /// The screen is not the input box, so it may hide unsent text.
    UnknownScreen,
    /// Turns were undone since the last message. The transcript still has them, so they would come back.
    Rewind,
    /// A program of the user's in the pane, after claude has exited.
    Occupant,
    /// A program of the user's in one of the other panes.
    OtherProgram,
}

use Stake::*;

pub const ALL: &[Stake] = &[
    Caller,
    Turn,
    Request,
    Viewer,
    Link,
    Background,
    ForeignPane,
    OwnShell,
    OtherPanes,
    OnlyCopy,
    Job,
    UnsentText,
    UnknownScreen,
    Rewind,
    Occupant,
    OtherProgram,
];

/// What a verb may lose without being forced.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Accepts(u32);

const fn accepts(stakes: &[Stake]) -> Accepts {
    Accepts(0).and(stakes)
}

/// The user has named the session, and wants it gone.
pub const KILL: Accepts = accepts(&[
    Request,
    Viewer,
    Link,
    Background,
    ForeignPane,
    OwnShell,
    OtherPanes,
    OnlyCopy,
    Job,
    UnknownScreen,
    Rewind,
]);
/// The turn is the one that asks. Other panes are spared if a program runs in one.
pub const KILL_SELF: Accepts = KILL.and(&[Caller, Turn, Occupant, OtherProgram]);
/// As [`KILL`], but a session that waits for an answer has not finished its work.
pub const MERGE: Accepts = Accepts(KILL.0 & !accepts(&[Request]).0);
/// Nobody has named it, and it has to come back as it was. Only its own pane changes.
pub const REAP: Accepts = accepts(&[Caller, OtherPanes, OtherProgram]);
/// Nobody has named it, but it has exited or was closed in the app.
pub const GC: Accepts = accepts(&[Link, Background, OwnShell, OnlyCopy, Job, Rewind]);
/// It is resumed at once, in the same pane.
pub const PROMOTE: Accepts =
    accepts(&[Caller, Viewer, Link, OwnShell, OtherPanes, OnlyCopy, Job, Rewind, OtherProgram]);
/// It is resumed at once, and the pane that it leaves stays open.
pub const ADOPT: Accepts = KILL.and(&[Caller, Occupant, OtherProgram]);
/// A person restarts or pauses the hub, often from within it.
pub const HUB_BY_HAND: Accepts = KILL_SELF;
/// A timer restarts the hub to get its link back.
pub const HUB_BY_TIMER: Accepts =
    accepts(&[Caller, Link, ForeignPane, OwnShell, OtherPanes, OnlyCopy, Rewind, OtherProgram]);
pub const FORCED: Accepts = accepts(ALL);

impl Accepts {
    pub const fn and(mut self, mut stakes: &[Stake]) -> Self {
        while let [stake, rest @ ..] = stakes {
            self.0 |= 1 << *stake as u32;
            stakes = rest;
        }
        self
    }

    pub fn or_forced(self, force: bool) -> Self {
        if force { FORCED } else { self }
    }

    pub fn has(self, stake: Stake) -> bool {
        self.0 & 1 << stake as u32 != 0
    }

    /// What would keep the session, in order.
    pub fn objections(self) -> impl Iterator<Item = Stake> {
        ALL.iter().copied().filter(move |stake| !self.has(*stake))
    }
}

impl Stake {
    /// The code of a refusal because of it.
    pub fn code(self) -> Code {
        match self {
            Caller => Code::OwnSession,
            Turn | Request => Code::Working,
            Viewer | Link | Job | Rewind => Code::InUse,
            Background => Code::Backgrounded,
            OnlyCopy => Code::NoTranscript,
            UnsentText | UnknownScreen => Code::Draft,
            ForeignPane | OwnShell | OtherPanes | Occupant | OtherProgram => Code::Occupied,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_force_loses_unsent_text() {
        for verb in [KILL, KILL_SELF, MERGE, REAP, GC, PROMOTE, ADOPT, HUB_BY_HAND, HUB_BY_TIMER] {
            assert!(!verb.has(UnsentText), "{verb:?}");
            assert_eq!(verb.or_forced(true).objections().next(), None);
        }
    }

    #[test]
    fn what_runs_unattended_waits_for_people_and_turns() {
        for verb in [REAP, GC, HUB_BY_TIMER] {
            assert!([Turn, Request, Viewer, UnknownScreen, Occupant].iter().all(|stake| !verb.has(*stake)));
        }
    }

    #[test]
    fn kill_objects_to_little_else() {
        assert_eq!(Vec::from_iter(KILL.objections()), [Caller, Turn, UnsentText, Occupant, OtherProgram]);
    }
}

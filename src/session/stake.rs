//! Finding out what ending a claude would lose. [`crate::rules::stake`] says what each verb accepts.

use std::cell::{LazyCell, OnceCell};
use std::time::Duration;

use super::family::Family;
use super::observe::{Session, Sessions};
use super::spec::{self, Recipe};
use super::vacancy;
use crate::api::{Error, Result, Status};
use crate::host::claude::registry::Claude;
use crate::host::claude::{branch, schedule, typing};
use crate::host::context::Context;
use crate::host::process::Tree;
use crate::host::{clock, records, tmux};
use crate::rules::input_box::{InputBox, input_box};
use crate::rules::settings::Key;
use crate::rules::stake::{Accepts, Stake};
use crate::rules::text::shell_word;

/// The first thing that a verb would lose and does not accept.
pub struct Loss {
    pub stake: Stake,
    /// A sentence about "it".
    pub reason: String,
}

impl Loss {
    pub fn hint(&self, slug: &str) -> String {
        let slug = shell_word(slug);
        match self.stake {
            Stake::Caller => {
                "run it from somewhere else; `ccs kill --self` ends the session from within".into()
            }
            Stake::Turn => format!("let it finish with `ccs wait {slug}`"),
            Stake::UnsentText => format!("send or clear that with `ccs attach {slug}`"),
            _ => format!("look with `ccs attach {slug}`"),
        }
    }

    pub fn error(&self, slug: &str) -> Error {
        self.stake.code().error(format!("{slug} was not ended: {}", self.reason)).hint(self.hint(slug))
    }
}

pub fn of(context: &Context, sessions: &Sessions, session: &Session, accepts: Accepts) -> Option<Loss> {
    among(context, sessions, &LazyCell::new(Tree::read), session, accepts)
}

/// As [`of`], for a plan that reads the processes once for all its sessions.
pub fn among(
    context: &Context,
    sessions: &Sessions,
    tree: &LazyCell<Tree>,
    session: &Session,
    accepts: Accepts,
) -> Option<Loss> {
    Subject::new(context, sessions, tree, Some(session), session.claude(), accepts).loss()
}

/// Fails if ending a claude that is in no session would lose anything.
pub fn ensure_none_outside(
    context: &Context,
    sessions: &Sessions,
    claude: &Claude,
    accepts: Accepts,
) -> Result<()> {
    let tree: LazyCell<Tree> = LazyCell::new(Tree::read);
    let Some(Loss { stake, reason }) =
        Subject::new(context, sessions, &tree, None, Some(claude), accepts).loss()
    else {
        return Ok(());
    };
    let hint = if stake == Stake::Turn {
        "let it finish, or use --force"
    } else {
        "send or clear that, or use --force"
    };
    Err(stake.code().error(format!("claude (pid {}) was not ended: {reason}", claude.entry.pid)).hint(hint))
}

/// What costs a process or a search is looked at once, and only if it comes to that.
struct Subject<'a> {
    context: &'a Context,
    sessions: &'a Sessions,
    session: Option<&'a Session>,
    claude: Option<&'a Claude>,
    accepts: Accepts,
    tree: &'a LazyCell<Tree>,
    shown: OnceCell<InputBox>,
}

impl<'a> Subject<'a> {
    fn new(
        context: &'a Context,
        sessions: &'a Sessions,
        tree: &'a LazyCell<Tree>,
        session: Option<&'a Session>,
        claude: Option<&'a Claude>,
        accepts: Accepts,
    ) -> Self {
        Self { context, sessions, session, claude, accepts, tree, shown: OnceCell::new() }
    }

    fn loss(&self) -> Option<Loss> {
        self.accepts.objections().find_map(|stake| Some(Loss { stake, reason: self.reason(stake)? }))
    }

    fn reason(&self, stake: Stake) -> Option<String> {
        let (context, session, entry) = (self.context, self.session, self.claude.map(|claude| &claude.entry));
        let when = |holds: bool, reason: &str| holds.then(|| reason.to_owned());
        match stake {
            Stake::Caller => when(session?.holds_caller(context), "this command runs in it"),
            Stake::Turn => entry?.is_working().then(|| {
                format!(
                    "it is working (its status is {})",
                    entry.map_or(Status::Busy, |entry| entry.status())
                )
            }),
            Stake::Request => {
                when(entry?.status() == Status::Waiting, "it is not idle, but waiting for a person")
            }
            Stake::Viewer => when(session?.attached, "it has a viewer attached"),
            Stake::Link => {
                let is_linked = entry?.bridge().is_some() && context.settings.text(Key::ReapRemote) != "on";
                when(is_linked, "it is connected to Remote Control, and a phone cannot wake it")
            }
            Stake::Background => {
                when(entry?.parked_job_id.is_some(), "its conversation was moved to the background")
            }
            Stake::OwnShell => {
                when(entry.is_some() && !session?.has_launcher(), "its claude was started by hand")
            }
            Stake::ForeignPane => when(session?.pane.launch.is_none(), "it has no pane that ccs started"),
            Stake::OtherPanes => when(!session?.other_panes.is_empty(), "it has other panes or windows"),
            Stake::OnlyCopy => self.why_unresumable(),
            Stake::Job => when(
                schedule::has_job(entry?, session?.transcript(context).as_deref()),
                "it may have a scheduled job",
            ),
            Stake::UnsentText => match self.claude.map(|_| self.shown())? {
                InputBox::Draft => Some("its input box holds a draft".into()),
                InputBox::Stashed => Some("its input box has a stashed draft".into()),
                _ => {
                    let is_editing =
                        Family::of_process(self.tree, self.sessions, &self.claude?.process).is_editing();
                    when(is_editing, "the draft from its input box is open in an editor")
                }
            },
            Stake::UnknownScreen => match self.claude.map(|_| self.shown())? {
                InputBox::Cramped => Some("its pane is too narrow to show whether a draft is stashed".into()),
                shown => when(
                    shown == InputBox::Absent,
                    "it does not show its plain input box, and may hide a draft",
                ),
            },
            Stake::Rewind => when(
                branch::has_undone(context, &session?.pane, entry?, &session?.transcript(context)?),
                "what was undone since its last message would be back after a wake",
            ),
            Stake::Occupant => {
                let name =
                    vacancy::occupant(context, self.tree, session.filter(|session| !session.is_running())?)?;
                Some(format!("{name} is running in its pane"))
            }
            Stake::OtherProgram => Some(format!(
                "{} is running in another of its panes",
                vacancy::beside(context, self.tree, session?)?
            )),
        }
    }

    fn why_unresumable(&self) -> Option<String> {
        let (context, entry) = (self.context, &self.claude?.entry);
        let (id, place) = (&entry.session_id, &entry.cwd);
        let used = entry.prompted_at.is_some()
            || records::find(context, id).is_ok_and(|record| record.is_some_and(|record| record.used));
        let cause = match () {
            () if !place.is_dir() => "its directory is gone".to_owned(),
            () if spec::start_for(context, place, id, used).is_err() => {
                "it has no transcript to resume".to_owned()
            }
            () => Recipe::again(context, id, place, self.session).err()?.message,
        };
        Some(format!("{cause}, so it could not be woken"))
    }

    fn shown(&self) -> InputBox {
        let look = || match self.session {
            Some(session) => typing::box_of(self.context, &session.pane).ok(),
            None => tmux::capture_above(self.context, &self.claude?.process).map(|screen| input_box(&screen)),
        };
        *self.shown.get_or_init(|| {
            // A claude that has only just started has yet to draw its box.
            let started_at = self.claude.and_then(|claude| claude.entry.started_at).unwrap_or(0);
            let drawing =
                (started_at + typing::DRAWING_MS).saturating_sub(clock::now_ms()).min(typing::DRAWING_MS);
            let patience =
                Duration::from_millis(if self.accepts.has(Stake::UnknownScreen) { 0 } else { drawing });
            clock::poll(patience, || look().filter(|shown| *shown != InputBox::Absent))
                .unwrap_or(InputBox::Absent)
        })
    }
}

//! The claudes that the registry does not show: one whose entry is torn, one that is starting outside any
//! session or is on its way out, and one that a killed server had just asked tmux for.

use std::path::Path;
use std::time::Duration;

use super::observe::Session;
use crate::api::{Code, Result, SessionId};
use crate::host::claude::account;
use crate::host::claude::registry;
use crate::host::clock;
use crate::host::context::Context;
use crate::host::own;
use crate::host::process::{Process, Tree};
use crate::rules::pane::Start;
use crate::rules::settings::Key;

/// How long a claude that was hung up on may take to save its work.
const LEAVING: Duration = Duration::from_secs(3);

/// Fails if one of them may have the conversation. `replaced` is the session whose pane was vacated for it.
pub fn ensure_none_holds(
    context: &Context,
    id: &SessionId,
    place: &Path,
    replaced: Option<&Session>,
) -> Result<()> {
    let mut found = None;
    clock::until(LEAVING, || {
        found = holder(context, id, place, replaced.and_then(|session| session.pane.pid));
        found.is_none()
    });
    let Some(Process { pid, .. }) = found else { return Ok(()) };
    Err(Code::SessionIdInUse
        .error(format!("conversation {id} seems to be open in another claude (pid {pid})"))
        .hint("wait until `ccs agents` shows that one, or end it, and try again"))
}

fn holder(context: &Context, id: &SessionId, place: &Path, own_pane: Option<u32>) -> Option<Process> {
    let (scripts, program) = (own::scripts(context), context.path(Key::ClaudeBin));
    let tree = std::cell::LazyCell::new(Tree::read);
    let may_hold = |process: &Process| {
        // A tmux server keeps the arguments and the directory of the launch that started it.
        if Some(process.pid) == own_pane || process.is_tmux_server() {
            return false;
        }
        if process.cwd().as_deref() != Some(place) {
            return false;
        }
        let arguments = process.arguments();
        let is_program = |word: &String| Path::new(word).file_name() == program.file_name();
        let is_claude = process.is_claude() || arguments.iter().take(2).any(is_program);
        let is_launch = arguments.iter().any(|word| Path::new(word).starts_with(&scripts));
        let was_given = arguments.windows(2).any(|pair| {
            pair[1] == id.as_str() && [Start::Fresh.flag(), Start::Resumed.flag()].contains(&pair[0].as_str())
        });
        // The arguments go stale at `/clear`, so an entry that can be read overrules them.
        let has_moved_on = || {
            let family = std::iter::once(process.clone()).chain(tree.below(process.pid, |_| false));
            let mut claudes = family.filter_map(|member| registry::find(context, member.pid));
            claudes.next().is_some_and(|claude| claude.entry.session_id != id)
        };
        (is_claude && is_torn(context, process)) || ((is_claude || is_launch) && was_given && !has_moved_on())
    };
    Process::all().into_iter().find(may_hold)
}

/// Fails if a session only looks stuck before registering, while its claude may be in the middle of a turn.
pub fn ensure_untorn(session: &Session) -> Result<()> {
    let (directory, slug) = (&session.account.sessions, &session.slug);
    let below = session.pane.pid.map(|pid| Tree::read().below(pid, Process::is_tmux)).unwrap_or_default();
    if !below.iter().any(|process| has_entry(directory, process)) {
        return Ok(());
    }
    Err(Code::Occupied
        .error(format!(
            "claude is running in {slug}, but its entry in {} could not be read",
            directory.display()
        ))
        .hint(format!(
            "try again, or look with `ccs attach {slug}`; it writes the entry anew at its next turn"
        )))
}

fn is_torn(context: &Context, process: &Process) -> bool {
    let is_unreadable = |account: &_| registry::read(account, process.pid).is_none();
    account::known(context)
        .iter()
        .any(|account| has_entry(&account.sessions, process) && is_unreadable(account))
}

/// A file that is older than the process was left by an earlier one with its pid.
fn has_entry(directory: &Path, process: &Process) -> bool {
    let written = crate::host::files::modified_ms(&directory.join(format!("{}.json", process.pid)));
    written.is_some_and(|written| written + 1000 >= process.started_ms())
}

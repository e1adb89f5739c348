//! Which directories ccs trusts by itself before a launch.

use crate::api::Result;
use crate::api::SessionId;
use crate::host::claude::account::Account;
use crate::host::claude::trust;
use crate::host::context::Context;
use crate::host::ghq::Ghq;
use crate::host::git::linked;
use crate::host::records;
use crate::host::scratch;
use crate::rules::settings::Key;
use std::path::Path;

fn is_own(context: &Context, place: &Path, main: Option<&Path>) -> Result<bool> {
    Ok(place == context.place(Key::HubHome)
        || (scratch::is_scratch(context, place) && scratch::is_empty(place))
        || Ghq::of(context).map(|ghq| ghq.holds(place) || main.is_some_and(|main| ghq.holds(main)))?)
}

/// Whether a launch there would stop at Claude Code's trust dialog.
pub fn needs_consent(context: &Context, account: &Account, place: &Path) -> Result<bool> {
    Ok(!trust::covers(account, place)? && !is_own(context, place, linked::confirmed_main(place).as_deref())?)
}

/// Before a launch: trusts a directory that is plainly the user's own, and warns of the dialog elsewhere.
/// True if it is of the first kind, and was not trusted before.
pub fn settle(context: &Context, account: &Account, place: &Path) -> Result<bool> {
    if trust::is_trusted(account, place)? {
        return Ok(false);
    }
    let main = linked::confirmed_main(place);
    if is_own(context, place, main.as_deref())? {
        // A worktree shares its main checkout's local settings, and Claude Code asks about that place then.
        if let Some(main) = main.filter(|main| main.join(".claude/settings.local.json").exists())
            && Ghq::of(context)?.holds(&main)
            && trust::grant(context, account, &main)?
        {
            context.warn(format!("marked {} as trusted", main.display()));
        }
        if trust::grant(context, account, place)? {
            context.warn(format!("marked {} as trusted", place.display()));
        }
        return Ok(true);
    }
    if !trust::covers(account, place)? {
        context
            .warn(format!("{} is not trusted, so Claude Code will show its trust dialog", place.display()));
    }
    Ok(false)
}

/// Gives a conversation's directory the trust that it had under its earlier name.
pub fn follow_rename(context: &Context, account: &Account, id: &SessionId, place: &Path) -> Result<()> {
    let Some(record) = records::find(context, id)?.filter(|record| record.path != place) else {
        return Ok(());
    };
    let is_same = record.identity.is_some() && record.identity == records::identity(place);
    if is_same && trust::is_trusted(account, &record.path)? && trust::grant(context, account, place)? {
        context.warn(format!("marked {} as trusted", place.display()));
    }
    Ok(())
}

//! Keeping the launch record in step with a session.

use super::observe::Session;
use super::spec::Recipe;
use crate::api::Result;
use crate::host::context::Context;
use crate::host::{records, tmux};

use crate::rules::record::Fate;

/// Records how a session stands, with all that it needs to come back. That also takes in one that the shell
/// version started.
pub fn remember(context: &Context, session: &Session, fate: Fate) -> Result<()> {
    let Some((id, place)) = session.conversation() else { return Ok(()) };
    let (seat, hub) = (tmux::seat(context, &session.pane)?, session.is_hub(context));
    let used = session.transcript(context).is_some();
    context.or_warn(super::trust::follow_rename(context, &session.account, id, place));
    let keep = || {
        let mut recipe = Recipe::again(context, id, place, Some(session))?;
        // Without a transcript, the mode is written nowhere but on the screen.
        if !used && fate != Fate::Running {
            recipe.take_mode_on_screen(context, session)?;
        }
        recipe.note_environment(context, &session.slug, place)?;
        recipe.store(context, id)
    };
    // A spec that cannot be kept leaves the record's word that there was one.
    let options = context.or_warn(keep());
    let renamed_from = session.entry().and_then(|entry| entry.renamed_from.clone());
    records::put(context, id, place, |record| {
        (record.slug, record.fate, record.seat) = (Some(session.slug.clone()), Some(fate), Some(seat));
        record.options = options.unwrap_or_else(|| record.options.clone());
        (record.options.labels, record.hub) = (session.labels(), hub);
        record.projects = session.account.for_record(context);
        record.used |= used;
        record.renamed_from = renamed_from.or(record.renamed_from.take());
    })
}

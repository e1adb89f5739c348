//! Whose options a conversation has, where its own are not on record.

use std::path::Path;

use crate::api::SessionId;
use crate::host::claude::account::Account;
use crate::host::claude::{chosen, transcript};
use crate::host::context::Context;
use crate::host::{clock, files, records, specs};
use crate::rules::record::Record;
use crate::session::observe::Session;

/// The conversation whose options count for `id`. Where hooks are off, ccs has not heard of a `/clear` or a
/// `/resume`, and only the conversation that the claude began with has them.
pub fn of<'a>(
    context: &Context,
    records: &'a [Record],
    id: &'a SessionId,
    place: &Path,
    session: Option<&'a Session>,
) -> &'a SessionId {
    let is_seated = |record: &&Record| {
        record.seat.as_ref().zip(session).is_some_and(|(seat, session)| {
            (&seat.pane, Some(seat.pid)) == (&session.pane.id, session.pane.pid)
        })
    };
    let seated = records.iter().rfind(is_seated).map(|record| &record.id);
    let went_on = seated.filter(|_| session.is_some_and(|session| session.id.as_ref() == Some(id)));
    let first = session.and_then(|session| session.pane.launch.as_ref()).map(|(_, first)| first);
    let went_down =
        records.iter().rfind(|record| record.is_open() && record.path == place).map(|record| &record.id);
    let has_options = |id: &&SessionId| {
        records.iter().any(|record| record.id == *id && record.fate.is_some())
            || specs::file(context, id).exists()
    };
    let is_in_pane = session.is_some_and(|session| session.id.as_ref() == Some(id));
    let others = [seated, first]
        .into_iter()
        .flatten()
        .map(|other| (other, is_in_pane))
        .chain(went_down.zip(Some(false)));
    let mut others =
        others.filter(|(other, is_sure)| *is_sure || may_have_followed(context, records, id, other, place));
    let own = [went_on, Some(id)].into_iter().flatten().find(has_options);
    let writer = || {
        let writer = chosen::writer(&transcript::find(context, place, id)?)?;
        let recorded = records.iter().find(|record| record.id == writer).map(|record| &record.id);
        recorded
            .filter(|writer| has_options(writer) && may_have_followed(context, records, id, writer, place))
    };
    let found = own
        .or_else(|| others.find_map(|(other, _)| Some(other).filter(has_options)))
        .or_else(writer)
        .unwrap_or(id);
    // At a `/clear` on a full disk, the record may have been written and the spec not.
    let has_spec = |id: &&SessionId| specs::file(context, id).exists();
    let began_with = || records.iter().find(|record| record.id == found)?.began_with.as_ref();
    Some(found).filter(has_spec).or_else(|| began_with().filter(has_spec)).unwrap_or(found)
}

/// Whether a conversation was written under the account of an `earlier` one, and since that one began.
fn may_have_followed(
    context: &Context,
    records: &[Record],
    id: &SessionId,
    earlier: &SessionId,
    place: &Path,
) -> bool {
    let (Some(file), Some(record)) =
        (transcript::find(context, place, id), records.iter().find(|record| record.id == earlier))
    else {
        return false;
    };
    let made =
        || transcript::find(context, place, earlier)?.metadata().ok()?.created().ok().map(clock::epoch_ms);
    let began = record.seat.as_ref().map(records::opened_at).into_iter().chain(made()).min();
    files::modified_ms(&file) >= began
        && Account::of_record(context, record).is_none_or(|account| file.starts_with(&account.projects))
}

//! Choosing the sessions, and giving each message to the one conversation that paid for it.

mod ledger;
mod rows;

use std::collections::{HashMap, HashSet};
use std::ops::ControlFlow::Continue;

use self::ledger::Ledger;
use self::rows::{By, Rows};
use crate::api::usage::{Usage, UsageParams};
use crate::api::{Code, Result, SessionId};
use crate::host::claude::archive::{self, Filed};
use crate::host::claude::scan;
use crate::host::clock;
use crate::host::context::Context;
use crate::rules::target;
use crate::session::past::{Life, Past};

type Archive = HashMap<SessionId, Filed>;

pub fn run(context: &Context, params: UsageParams) -> Result<Usage> {
    let by = By::parse(context, params.by.as_deref())?;
    if params.all && !params.names.is_empty() {
        return Err(Code::Usage.error("--all and names exclude each other").hint("leave out one of them"));
    }
    let since_ms = params.since_ms.map_or(0, |span| clock::now_ms().saturating_sub(span));
    let (past, archive) = (Past::read(context)?, archive::list(context));
    let mut lives = choose(context, &past, &archive, &params)?;

    let read = |ids: HashSet<&SessionId>| {
        let (files, mut ledgers): (Vec<_>, _) =
            (ids.into_iter().filter_map(|id| archive.get_key_value(id)).collect(), Vec::new());
        let work = |reader: &mut scan::Reader, (_, filed): &(_, &Filed)| {
            Ledger::read(context, reader, filed, since_ms)
        };
        scan::each(context, &files, work, |(id, _), ledger| {
            ledgers.push(((*id).clone(), ledger));
            Continue(())
        });
        ledgers
    };
    let owners: HashMap<_, _> = lives
        .iter()
        .zip(0..)
        .flat_map(|(life, at)| life.ids.iter().map(move |id| (id.clone(), at)))
        .collect();
    let mut ledgers = read(owners.keys().collect());
    // A fork's copy of a message is told from its own only by the original, which is read for that alone.
    let writers = ledgers.iter().flat_map(|(_, ledger)| &ledger.writers);
    let kin = writers
        .flat_map(|writer| past.begun_with(writer).map_or(std::slice::from_ref(writer), |life| &life.ids));
    ledgers.extend(read(kin.filter(|id| !owners.contains_key(*id)).collect()));
    ledgers.sort_by(|(a, one), (b, other)| (one.made_ms, a).cmp(&(other.made_ms, b)));

    let mut counted = HashSet::with_capacity(ledgers.iter().map(|(_, ledger)| ledger.entries.len()).sum());
    let mut own: Vec<Vec<_>> = lives.iter().map(|_| Vec::new()).collect();
    for (id, mut ledger) in ledgers {
        let all = ledger.entries.len();
        ledger.entries.retain(|entry| counted.insert(entry.key));
        // A fork's bill goes on from its parent's.
        ledger.bill.take_if(|_| ledger.entries.len() < all);
        let Some(&owner) = owners.get(&id) else { continue };
        if let (None, Some(stored)) = (&lives[owner].place, &ledger.transcript) {
            lives[owner].place = past.place_of(context, &id, &stored.file);
        }
        own[owner].push(ledger);
    }
    let mut rows = Rows::new(by, since_ms, !params.names.is_empty());
    lives.into_iter().zip(own).for_each(|(life, ledgers)| rows.add(life, &ledgers));
    Ok(rows.finish())
}

/// A conversation that ccs did not start counts as a session of its own.
fn choose(context: &Context, past: &Past, archive: &Archive, params: &UsageParams) -> Result<Vec<Life>> {
    let stranger = |id: &SessionId| Life { ids: vec![id.clone()], ..Life::default() };
    let named = |name: &String| {
        let id = target::session_id(name).ok();
        match id.filter(|id| archive.contains_key(id) || past.life_of(id).is_some()) {
            Some(id) => Ok(past.life_of(&id).cloned().unwrap_or_else(|| stranger(&id))),
            None => past.named(context, name).cloned(),
        }
    };
    let mut lives: Vec<_> = match params.names[..] {
        [] => past.lives().cloned().collect(),
        _ => params.names.iter().map(named).collect::<Result<_>>()?,
    };
    lives.extend(archive.keys().filter(|id| params.all && past.life_of(id).is_none()).map(stranger));
    let mut seen = HashSet::new();
    lives.retain(|life| {
        params.labels.iter().all(|(key, value)| life.labels.get(key) == Some(value))
            && seen.insert(life.ids.clone())
    });
    Ok(lives)
}

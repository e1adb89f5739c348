//! Finding candidates when no name is given.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::Candidate;
use super::inventory::Inventory;
use super::judge::is_stuck;
use crate::api::Result;
use crate::host::claude::places;
use crate::host::ghq::Ghq;
use crate::host::git::Repository;
use crate::host::{files, scratch};
use crate::rules::pane::Start;
use crate::rules::restore::{self, Filter, Standing};
use crate::rules::settings::Key;
use crate::rules::text::shell_path;
use crate::session::observe::State;
use crate::session::target::slug_of;

/// Every directory that may have a conversation, in the order of the plan. With each comes whether it
/// is ccs's by its very position, so that a conversation there needs no record.
pub fn directories(inventory: &Inventory) -> Result<Vec<(PathBuf, bool)>> {
    let mut found: Vec<_> = inventory.seats().map(|(_, place)| (place.to_owned(), true)).collect();
    let is_ours = |place: &PathBuf| scratch::mark(place).is_some() || place.symlink_metadata().is_err();
    let (scratch, repositories): (Vec<_>, Vec<_>) = {
        let repositories = Ghq::of(inventory.context)?.repositories();
        rayon::join(
            || places::scratch_directories(inventory.context).into_iter().filter(is_ours).collect(),
            || repositories.par_iter().map(|path| with_worktrees(path)).collect(),
        )
    };
    let (repositories, worktrees): (Vec<_>, Vec<_>) = repositories.into_iter().unzip();
    found.extend(scratch.into_iter().chain(worktrees.into_iter().flatten()).map(|place| (place, true)));
    let recorded = inventory.records.iter().map(|record| record.path.clone());
    found.extend(repositories.into_iter().chain(recorded).map(|place| (place, false)));
    let mut seen = HashSet::with_capacity(found.len());
    found.retain(|(place, _)| {
        place.to_str().is_some_and(|text| seen.insert(text.to_owned())) && !inventory.is_hub(place)
    });
    Ok(found)
}

/// A ghq repository's canonical path, and the directories in its `.worktrees`, or a bare one's checkouts.
fn with_worktrees(listed: &Path) -> (PathBuf, Vec<PathBuf>) {
    // The walk starts at canonical roots and enters no link, so only the last part can be one.
    let repository = if listed.is_symlink() { files::canonical_or_same(listed) } else { listed.to_owned() };
    let inside = files::entries(&repository.join(".worktrees")).map(|entry| entry.path());
    let mut worktrees: Vec<_> =
        inside.filter(|path| path.is_dir()).map(|path| files::canonical_or_same(&path)).collect();
    if !repository.join(".git/objects").exists() {
        let linked = Repository::at(&repository).filter(|found| found.is_bare).map(|bare| bare.linked());
        worktrees
            .extend(linked.into_iter().flatten().map(|worktree| worktree.path).filter(|path| path.is_dir()));
    }
    worktrees.sort();
    worktrees.dedup();
    (repository, worktrees)
}

/// What one directory has to offer.
#[derive(Default)]
struct Offer<'a> {
    candidate: Option<Candidate<'a>>,
    /// One of ccs's that is no candidate only because somebody has begun another there since.
    hidden: Option<Candidate<'a>>,
    /// When its conversation last changed, even if that is no candidate.
    modified: Option<u64>,
}

pub struct Found<'a>(Vec<Offer<'a>>);

pub fn everywhere<'a>(inventory: &'a Inventory) -> Result<Found<'a>> {
    let offers =
        directories(inventory)?.into_par_iter().map(|(place, is_ours)| offer(inventory, &place, is_ours));
    offers.collect::<Result<_>>().map(Found)
}

fn offer<'a>(inventory: &'a Inventory, place: &Path, is_ours: bool) -> Result<Offer<'a>> {
    let transcripts = inventory.transcripts(place);
    let is_unknown = !is_ours && inventory.records_at(place).next().is_none();
    // Most repositories end here, at the cost of one short read.
    if is_unknown && transcripts.first().is_none_or(|newest| places::opening_name(&newest.file).is_none()) {
        return Ok(Offer::default());
    }
    let session = inventory.session_at(place);
    let went_down = inventory.records_at(place).rfind(|record| inventory.went_down(&record.id));
    // What went down is still reported where another session has taken its directory.
    let id = went_down
        .filter(|_| session.is_some_and(|session| session.state != State::Stopped))
        .map(|record| record.id.clone());
    let Some(id) = id.or_else(|| inventory.current(place, &transcripts)) else { return Ok(Offer::default()) };
    let candidate = inventory.candidate(place, &id, &transcripts)?;
    let modified = candidate.transcript.as_ref().map(|transcript| transcript.modified_ms);
    let is_named_after_it = || {
        let name =
            candidate.transcript.as_ref().and_then(|transcript| places::opening_name(&transcript.file));
        name.is_some() && name == slug_of(inventory.context, place).ok().map(String::from)
    };
    if !is_ours && inventory.record(&id).is_none() && !is_named_after_it() {
        let recorded = transcripts.iter().find(|transcript| inventory.record(&transcript.id).is_some());
        let hidden =
            recorded.map(|hidden| inventory.candidate(place, &hidden.id, &transcripts)).transpose()?;
        return Ok(Offer { hidden, ..Offer::default() });
    }
    let is_wanted = session.is_none_or(|session| {
        !session.is_hub(inventory.context)
            && (session.state == State::Stopped || inventory.went_down(&id) || is_stuck(inventory, session))
    });
    Ok(Offer { candidate: is_wanted.then_some(candidate), hidden: None, modified })
}

impl<'a> Found<'a> {
    /// The filter that `--last` stands for.
    pub fn last(&self, inventory: &Inventory) -> Filter {
        let modified: Vec<_> = self.0.iter().filter_map(|offer| offer.modified).collect();
        let waiting = self.0.iter().filter_map(|offer| {
            let id = &offer.candidate.as_ref().filter(|candidate| inventory.went_down(&candidate.id))?.id;
            inventory.last_seen(id, offer.modified)
        });
        let seen: Vec<_> =
            waiting.chain(inventory.records.iter().filter_map(|record| record.last_seen)).collect();
        let width = inventory.context.settings.number(Key::RestoreLastWindow).saturating_mul(1000);
        Filter::Last(restore::window(&modified, &seen, inventory.boot.unwrap_or(u64::MAX), width))
    }

    pub fn kept(&self, inventory: &Inventory, filter: &Filter) -> Vec<Candidate<'a>> {
        let candidates = self.0.iter().filter_map(|offer| offer.candidate.as_ref());
        candidates.filter(|candidate| passes(inventory, candidate, filter)).cloned().collect()
    }

    /// Choosing between the two is left to the user, since either may be the one that they mean.
    pub fn warn_of_hidden(&self, inventory: &Inventory, filter: &Filter) {
        let is_running = |place: &Path| inventory.sessions.claudes().any(|claude| claude.entry.cwd == place);
        let hidden = self.0.iter().filter_map(|offer| offer.hidden.as_ref());
        for candidate in
            hidden.filter(|hidden| passes(inventory, hidden, filter) && !is_running(&hidden.place))
        {
            let (slug, place) = (&candidate.slug, shell_path(&candidate.place));
            candidate.newer.iter().for_each(|newer| {
                inventory.context.warn(format!(
                    "{slug} is left out, since ccs did not start its newest conversation, {newer}; \
                     `ccs restore {place}` takes that one, and --list shows the others"
                ));
            });
        }
    }
}

fn passes(inventory: &Inventory, candidate: &Candidate, filter: &Filter) -> bool {
    let record = inventory.record(&candidate.id);
    // A restore that failed has moved its record to the running server, and can be repeated all the same.
    let failed_to_return = record.is_some_and(|record| record.is_open() && record.last_seen.is_some())
        && candidate.session.is_some_and(|session| matches!(session.pane.launch, Some((Start::Resumed, _))));
    let standing = Standing {
        modified: candidate.transcript.as_ref().map(|transcript| transcript.modified_ms),
        seated: candidate.session.is_some(),
        recorded: record.is_some_and(|record| record.fate.is_some()),
        went_down: inventory.went_down(&candidate.id) || failed_to_return,
    };
    filter.keeps(standing)
        && !inventory.dismissed.contains(&candidate.id)
        && !record.is_some_and(|record| record.hub)
}

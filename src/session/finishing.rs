//! Finishing with a worktree that a caller has named: ending its session, and then removing it.

use std::path::Path;

use super::hold::{Held, Hold};
use super::observe::{Session, Sessions};
use super::occupancy::{Occupancy, Request, objection_now};
use super::stake;
use super::stop::Ending;
use super::target::Checkout;
use crate::api::gc::{GcItem, GcKind};
use crate::api::{Code, Result};
use crate::host::context::Context;
use crate::host::git::{Repository, Worktree};
use crate::host::{failpoint, records};
use crate::rules::gc::Disposal;
use crate::rules::record::{self, Fate};
use crate::rules::stake::Accepts;
use crate::rules::text::shell_path;
use crate::worktree::discarded::Discarded;
use crate::worktree::judge::{Head, Judge, Judged, Leavings, Purpose};
use crate::worktree::own::Own;
use crate::worktree::remove::{Removed, remove};
use crate::worktree::scripts::{self, TEARDOWN};

/// A judged worktree as an item of a plan.
pub fn item(occupancy: &Occupancy, repository: &Repository, worktree: &Worktree, judged: &Judged) -> GcItem {
    let (path, Head { branch, commit }) = (&worktree.path, judged.head.clone());
    let mut item = Disposal::changed().item(GcKind::Worktree, &path.to_string_lossy(), Some(path));
    (item.repo, item.branch, item.head) = (Some(repository.top.clone()), branch, commit);
    item.labels = occupancy.labels_at(path);
    match &judged.finding {
        Ok(Ok(leavings)) => match occupancy.objection(&leavings.directory(worktree)) {
            Some(objection) => objection.on(item),
            None => match path.exists().then(|| scripts::approved(occupancy.context(), repository, TEARDOWN))
            {
                Some(Err(error)) => Disposal::failed(&error).on(item),
                _ => leaving(item, leavings),
            },
        },
        Ok(Err(obstacle)) => obstacle.verdict(&repository.top, path).on(item),
        Err(error) => Disposal::failed(error).on(item),
    }
}

fn leaving(item: GcItem, Leavings { how, deletes_branch, built, .. }: &Leavings) -> GcItem {
    let item = how.verdict(item.branch.as_deref(), *deletes_branch, built).on(item);
    let build_output = built.iter().map(|path| path.to_string_lossy().into_owned()).collect();
    GcItem { deletes_branch: *deletes_branch, build_output, ..item }
}

/// Takes a worktree through the one gate, and gives the item as it turned out.
pub fn remove_worktree(
    request: &Request,
    _: &Hold,
    checkout: &Checkout,
    purpose: Purpose,
    item: GcItem,
) -> Result<(GcItem, Option<Discarded>)> {
    let Checkout { repository, worktree } = checkout;
    let in_use = |directory: &Path| objection_now(request, directory);
    Ok(match remove(request.context, repository, worktree, purpose, item.head.as_deref(), in_use)? {
        Ok(Removed { leavings, discarded }) => (leaving(item, &leavings), discarded),
        Err(kept) => (kept.on(item), None),
    })
}

pub struct Finishing<'a> {
    context: &'a Context,
    pub checkout: Checkout,
    ending: Ending,
}

impl<'a> Finishing<'a> {
    pub fn named(context: &'a Context, name: &str, verb: &'static str, accepts: Accepts) -> Result<Self> {
        let checkout = Checkout::named(context, name, || Sessions::observe(context))?;
        if checkout.is_main() {
            let message = format!(
                "{} is the main checkout, and `ccs {verb}` takes a worktree",
                checkout.worktree.path.display()
            );
            return Err(Code::Usage.error(message).hint("name one, as in repo@branch"));
        }
        Ok(Self { context, checkout, ending: Ending { verb, accepts, fate: Fate::Ended } })
    }

    pub fn hold(&self) -> Result<Hold> {
        let Worktree { path, git_dir } = &self.checkout.worktree;
        failpoint::reach(&format!("{}-named", self.ending.verb));
        let hold = Hold::take(self.context, path)?;
        if !git_dir.exists() {
            let message = format!("{} has just been removed by another command", path.display());
            return Err(Code::NotFound.error(message).hint("`ccs gc` shows what a discard has saved"));
        }
        Ok(hold)
    }

    fn session<'s>(&self, sessions: &'s Sessions) -> Option<&'s Session> {
        sessions.at(&self.checkout.worktree.path)
    }

    /// The sessions, if the worktree's could be ended now and no other claude works in it.
    pub fn observe(&self) -> Result<Sessions> {
        let (context, path) = (self.context, &self.checkout.worktree.path);
        let sessions = Sessions::observe(context)?;
        if let Some(session) = self.session(&sessions) {
            if session.is_hub(context) {
                return Err(Code::Hub
                    .error(format!("the hub runs in {}", path.display()))
                    .hint("set CCS_HUB_HOME to another directory"));
            }
            if let Some(loss) = stake::of(context, &sessions, session, self.ending.accepts) {
                return Err(loss.error(&session.slug));
            }
        }
        let own = self.session(&sessions).and_then(Session::claude);
        let other = sessions.claudes().find(|claude| {
            Some(*claude) != own && claude.entry.cwd.starts_with(path) && claude.entry.is_working()
        });
        if let Some(claude) = other {
            let message =
                format!("claude (pid {}) is working in {}", claude.entry.pid, claude.entry.cwd.display());
            return Err(Code::Working.error(message).hint("let it finish first"));
        }
        Ok(sessions)
    }

    /// What the gate would say once the session has ended.
    pub fn foresee(&self, sessions: &Sessions, purpose: Purpose) -> Result<(GcItem, Option<Leavings>)> {
        let (context, Checkout { repository, worktree }) = (self.context, &self.checkout);
        let judged = Judge { context, repository, own: &Own::of(context, repository), purpose }.one(worktree);
        let ending = Vec::from_iter(self.session(sessions).map(|session| session.slug.clone()));
        let request = Request::for_the_caller(context);
        let item = item(&Occupancy::read(&request, sessions, &ending)?, repository, worktree, &judged);
        Ok((self.with_session(sessions, item), judged.finding?.ok()))
    }

    /// An item that has yet to be judged.
    pub fn item(&self, sessions: &Sessions, branch: &str, head: &str) -> GcItem {
        let Checkout { repository, worktree: Worktree { path, .. } } = &self.checkout;
        let item = Disposal::changed().item(GcKind::Worktree, &path.to_string_lossy(), Some(path));
        let item = GcItem {
            repo: Some(repository.top.clone()),
            branch: Some(branch.into()),
            head: Some(head.into()),
            ..item
        };
        self.with_session(sessions, item)
    }

    fn with_session(&self, sessions: &Sessions, item: GcItem) -> GcItem {
        let Some(session) = self.session(sessions) else { return item };
        GcItem {
            slug: Some(session.slug.clone()),
            session_id: session.id.clone(),
            labels: session.labels(),
            ..item
        }
    }

    /// Ends the session, and removes the worktree if it is still at the item's commit.
    pub fn finish(
        &self,
        mut hold: Hold,
        purpose: Purpose,
        item: GcItem,
    ) -> Result<(GcItem, Option<Discarded>)> {
        let (context, Checkout { repository, worktree }) = (self.context, &self.checkout);
        let sessions = Sessions::observe(context)?;
        if let Some(session) = self.session(&sessions).cloned() {
            let held = Held { session, sessions, hold };
            self.ending.end_session(context, &held)?;
            hold = held.hold;
        }
        failpoint::reach(&format!("{}-ended", self.ending.verb));
        let finished =
            remove_worktree(&Request::for_the_caller(context), &hold, &self.checkout, purpose, item)?;
        if !worktree.path.exists() {
            context.or_warn(dismiss_interrupted(context, &worktree.path));
        }
        if context.caller.cwd.as_ref().is_some_and(|cwd| cwd.starts_with(&worktree.path))
            && !worktree.path.exists()
        {
            let main = repository.main_checkout(context).unwrap_or(repository.top.clone());
            context.warn(format!("this directory is gone now; run `cd {}`", shell_path(&main)));
        }
        Ok(finished)
    }
}

/// A session that a reboot took down has no place to come back to now, so `restore --last` must not try.
fn dismiss_interrupted(context: &Context, place: &Path) -> Result<()> {
    let all = records::launched(context)?;
    let here = record::interrupted(&all, records::is_alive)
        .into_iter()
        .filter(|record| record.path.starts_with(place));
    let conversations: Vec<_> = here.map(|record| (&record.id, record.path.as_path())).collect();
    if conversations.is_empty() { Ok(()) } else { records::dismiss(context, &conversations) }
}

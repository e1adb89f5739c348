//! Making the worktree for `repo@branch`.

mod fork;
mod included;
pub(super) mod resume;
pub(super) mod steps;

use std::fs;
use std::path::{Path, PathBuf};

use super::branches;
use super::own::{self, Mark};
use crate::api::{Code, Result};
use crate::host::context::Context;
use crate::host::files;
use crate::host::git::{self, Repository, WORKTREES, Worktree};
use crate::rules::slug::sanitise;
use crate::rules::text::shell_path;
use resume::{Work, resume};
use steps::Intent;

/// The worktree that a target asks for, which may not exist yet.
#[derive(Debug, Clone, PartialEq)]
pub struct Wanted {
    pub repository: Repository,
    pub branch: String,
    /// Canonical.
    pub place: PathBuf,
    /// The linked worktree through which the repository was named.
    pub through: Option<Worktree>,
}

impl Wanted {
    /// Its place is named after the branch, unless the branch is in a linked worktree elsewhere.
    pub fn new(context: &Context, repository: Repository, through: Option<Worktree>, branch: &str) -> Self {
        let usual = files::canonical_or_same(&own::home(&repository).join(sanitise(branch)));
        let is_linked =
            |checkout: &Worktree| checkout.is_linked_from(&checkout.path) && checkout.path != repository.top;
        let elsewhere = || repository.checkouts_of(context, branch).into_iter().find(is_linked);
        let place = checkout_at(&repository, &usual)
            .filter(|there| {
                there.home_branch(context).as_deref() == Some(branch)
                    || Mark::read(there).is_some_and(|mark| mark.branch == branch)
            })
            .or_else(elsewhere)
            .map_or(usual, |checkout| checkout.path);
        let through = through.filter(is_linked);
        Self { repository, branch: branch.to_owned(), place, through }
    }

    /// Whether it is there, whole or not. Fails if something else is in its place.
    ///
    /// A session may rename or leave its branch, and the worktree is still the one that was asked for.
    pub fn exists(&self, context: &Context, has_session: impl FnOnce() -> bool) -> Result<bool> {
        let Self { repository, branch, place, .. } = self;
        if !place.exists() || fs::read_dir(place).is_ok_and(|mut entries| entries.next().is_none()) {
            return Ok(false);
        }
        let mut found = "something that is not a worktree of that branch".to_owned();
        if let Some(there) = checkout_at(repository, place) {
            let now = there.home_branch(context);
            let made_for = || {
                let intended =
                    || Intent::read(&there).map(|intent| intent.branch).filter(|name| !name.is_empty());
                Mark::read(&there).map(|mark| mark.branch).or_else(intended)
            };
            // `feat/x` must not be answered with the worktree of `feat-x`.
            let is_namesake = now.as_ref().is_some_and(|now| sanitise(now) == sanitise(branch));
            if now.as_ref() == Some(branch)
                || made_for().map_or_else(|| !is_namesake && has_session(), |name| name == *branch)
            {
                return Ok(true);
            }
            found = now.map_or(found, |now| format!("the worktree of the branch {now}"));
        }
        let hint = "pick another branch name, or start a session there by its path";
        Err(Code::PathTaken
            .error(format!("{branch} would go in {}, which holds {found}", place.display()))
            .hint(hint))
    }

    /// Makes the worktree unless it is there, after [`complete`]. A new branch starts at `base`, else at the main checkout's HEAD.
    pub fn ensure(&self, context: &Context, base: Option<&str>) -> Result<()> {
        let Self { repository, branch, place, .. } = self;
        let unused_base = || {
            base.inspect(|base| {
                context.warn(format!("{branch} exists already, so the base {base} was not used"))
            })
        };
        if self.exists(context, || true)? {
            if checkout_at(repository, place).and_then(|there| there.home_branch(context)).as_ref()
                != Some(branch)
            {
                context.warn(format!("{} was made for {branch}, and has left that branch", place.display()));
            }
            unused_base();
            return Ok(());
        }
        let (is_local, remotes) = self.namesakes(context)?;
        super::scripts::ensure_approved(context, repository)?;
        let (start, base, said) = match &remotes[..] {
            _ if is_local => {
                unused_base();
                (branch.to_owned(), None, format!("opened the existing branch {branch}"))
            }
            [remote] => {
                unused_base();
                let said = format!("made the branch {branch}, which tracks {}", branches::short(remote));
                (remote.to_owned(), Some(String::new()), said)
            }
            _ => {
                let (commit, base) = self.start_point(context, base)?;
                let said = format!("made the branch {branch} from {}", branches::short(&base));
                (commit, Some(base), said)
            }
        };
        let intent =
            Intent { branch: branch.clone(), base, source: self.source(context), ..Intent::default() };
        let _lock = super::lock(context, repository)?;
        let (worktree, hook_failure) = steps::add(context, repository, place, &intent, &start)?;
        steps::finish(context, repository, &worktree, intent)?;
        context.warn(said);
        hook_failure.map_or(Ok(()), Err)
    }

    /// Whether the branch exists, and the remotes' branches of that name. Fails if it could not be checked out.
    fn namesakes(&self, context: &Context) -> Result<(bool, Vec<String>)> {
        let Self { repository, branch, .. } = self;
        let ask = |arguments: &[&str]| repository.git(context, arguments)?.start();
        let (local, remote) = (format!("refs/heads/{branch}"), format!("refs/remotes/*/{branch}"));
        let valid = ask(&["check-ref-format", &local])?;
        let tracked = (!repository.is_bare).then(|| ask(&["ls-files", "--", WORKTREES])).transpose()?;
        let refs = ask(&["for-each-ref", "--format=%(refname)", &local, &remote])?;
        if !valid.finish()?.status.success() || branch.starts_with('-') || branch == "HEAD" {
            let hint = "see `git help check-ref-format` for the rules";
            return Err(Code::BadBranch.error(format!("\"{branch}\" is not a valid branch name")).hint(hint));
        }
        if let Some(tracked) = tracked
            && !tracked.finish()?.succeeded()?.stdout.is_empty()
        {
            let message = format!(
                "{} tracks files in {WORKTREES}, where the worktree would go",
                repository.top.display()
            );
            return Err(Code::PathTaken
                .error(message)
                .hint("make a worktree elsewhere with git, and give its path"));
        }
        let refs = refs.finish()?.succeeded()?.text();
        let is_remote = |name: &&str| {
            name.strip_prefix("refs/remotes/")
                .and_then(|name| name.split_once('/'))
                .is_some_and(|(_, name)| name == branch)
        };
        Ok((
            refs.lines().any(|name| name == local),
            refs.lines().filter(is_remote).map(str::to_owned).collect(),
        ))
    }

    /// The checkout whose ignored files a new worktree gets.
    fn source(&self, context: &Context) -> Option<PathBuf> {
        let named = self.through.as_ref().filter(|_| self.repository.is_bare);
        named.map(|checkout| checkout.path.clone()).or_else(|| self.repository.main_checkout(context))
    }

    /// The commit that a new branch starts at, and the base to remember: a branch if one was named.
    fn start_point(&self, context: &Context, base: Option<&str>) -> Result<(String, String)> {
        // `HEAD` and its like mean what they would to git in the checkout that was named, or that the caller is in.
        let callers = || {
            let (repository, checkout) =
                Repository::around(&files::canonical_or_same(context.caller.cwd.as_ref()?))?;
            checkout.filter(|_| repository == self.repository)
        };
        let checkout = base.and_then(|_| self.through.clone().or_else(callers));
        let base = base.unwrap_or("HEAD");
        let ask = |how: &str, name: &str| {
            let arguments = ["rev-parse", "--verify", "--quiet", how, "--end-of-options", name];
            match &checkout {
                Some(checkout) => checkout.git(context, &arguments)?.start(),
                None => self.repository.git(context, &arguments)?.start(),
            }
        };
        let (commit, name) =
            (ask("--revs-only", &format!("{base}^{{commit}}"))?, ask("--symbolic-full-name", base)?);
        let (commit, name) =
            (commit.finish()?.text().trim_end().to_owned(), name.finish()?.text().trim_end().to_owned());
        if !git::is_object_id(&commit) {
            let message =
                format!("{} has no commit {base} to start the branch from", self.repository.top.display());
            return Err(Code::UnknownBase
                .error(message)
                .hint("commit or fetch it first, or give another base"));
        }
        let is_branch = name.starts_with("refs/heads/") || name.starts_with("refs/remotes/");
        Ok((commit.clone(), if is_branch { name } else { commit }))
    }
}

fn checkout_at(repository: &Repository, place: &Path) -> Option<Worktree> {
    let git_dir = files::canonical(git::linked::git_dir(place)?).ok()?;
    (git_dir.parent()? == repository.common.join("worktrees"))
        .then(|| Worktree { path: place.to_owned(), git_dir })
}

/// Finishes the worktree at `place` if its making was cut short. The caller holds the lock of that place.
pub fn complete(context: &Context, place: &Path) -> Result<()> {
    let Some(git_dir) = git::linked::git_dir(place) else { return Ok(()) };
    let worktree = Worktree { path: place.to_owned(), git_dir: files::canonical_or_same(&git_dir) };
    let Some(intent) = Intent::read(&worktree) else { return Ok(()) };
    if let Some(name) = intent.undoes {
        let message = format!("{} is only half restored", place.display());
        let hint = format!("run `ccs discard --undo {}` again", shell_path(name.as_ref()));
        return Err(Code::PathTaken.error(message).hint(hint));
    }
    let Some((repository, _)) = Repository::around(place) else { return Ok(()) };
    git::outwait(context, place)?;
    let _lock = super::lock(context, &repository)?;
    let work = intent.work.as_deref().map(|commit| Work { commit, copies: None });
    if resume(context, &worktree, work)? {
        steps::finish(context, &repository, &worktree, intent)?;
        context.warn(format!("finished {}, whose checkout had been cut short", place.display()));
    }
    Ok(())
}

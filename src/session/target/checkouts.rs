//! From what a caller names to a checkout, whether or not it has a session.

use std::path::Path;

use rayon::prelude::*;

use super::{Kind, Target, slug_in};
use crate::api::{Code, Error, Result};
use crate::host::context::Context;
use crate::host::ghq::Ghq;
use crate::host::git::{Repository, WORKTREES, Worktree};
use crate::host::{files, records};
use crate::rules::record::Record;
use crate::rules::settings::{Key, expand_home};
use crate::rules::slug::{self, base_name};
use crate::rules::target::is_bare_word;
use crate::rules::text::shell_path;
use crate::session::observe::Sessions;
use crate::worktree::make::Wanted;

pub struct Checkout {
    pub repository: Repository,
    /// A linked worktree, whose directory may be gone, or the main checkout.
    pub worktree: Worktree,
}

/// Those of ghq's repositories that may have worktrees, and those in which ccs has started a conversation.
pub fn known_repositories(context: &Context, records: &[Record]) -> Result<Vec<Repository>> {
    if context.program(Key::GitBin).is_err() {
        return Ok(Vec::new());
    }
    let has_none = |top: &Path| {
        top.join(".git/objects").is_dir()
            && !top.join(".git/worktrees").exists()
            && !top.join(WORKTREES).exists()
    };
    let in_ghq = Ghq::of(context)?.repositories().par_iter().filter(|top| !has_none(top));
    let mut found: Vec<_> = in_ghq.filter_map(|top| Repository::at(top)).collect();
    let places = records.iter().map(|record| record.path.as_path()).filter(|place| place.is_absolute());
    found.extend(Repository::around_each(places));
    found.sort_by(|a, b| a.top.cmp(&b.top));
    found.dedup();
    Ok(found)
}

impl Checkout {
    /// `sessions` is asked only for a bare word, which is a session's slug or the one that a worktree's would have.
    pub fn named(context: &Context, name: &str, sessions: impl FnOnce() -> Result<Sessions>) -> Result<Self> {
        context.program(Key::GitBin)?;
        if is_bare_word(name) {
            let sessions = sessions()?;
            return match sessions.get(name).and_then(|session| session.place.as_ref()) {
                Some(place) => Self::of(place),
                None => Self::by_slug(context, name, &sessions),
            };
        }
        match Target::resolve(context, name) {
            Ok(Target { kind: Kind::Branch(wanted), .. }) => Self::on_branch(context, wanted),
            Ok(target) => Self::of(&target.place),
            Err(error) => {
                let place =
                    files::canonical_or_same(&context.absolute(expand_home(&context.caller.env, name)));
                Self::gone(&place).ok_or(match error.code() {
                    Code::UnknownTarget | Code::NoDirectory | Code::NotARepository => {
                        error.recode(Code::NotFound)
                    }
                    _ => error,
                })
            }
        }
    }

    /// The checkout that a canonical directory lies in.
    pub fn of(place: &Path) -> Result<Self> {
        let around = || {
            Repository::around(place)
                .and_then(|(repository, worktree)| Some(Self { repository, worktree: worktree? }))
        };
        if place.exists() { around() } else { Self::gone(place) }.ok_or_else(|| {
            Code::NotFound
                .error(format!("{} is in no git checkout", place.display()))
                .hint("name a worktree, as in repo@branch")
        })
    }

    /// A worktree of which only the registration is left.
    fn gone(place: &Path) -> Option<Self> {
        let (repository, _) = Repository::around(place)?;
        Some(Self { worktree: repository.linked_at(place)?, repository })
    }

    fn on_branch(context: &Context, wanted: Wanted) -> Result<Self> {
        let Wanted { repository, branch, place, .. } = &wanted;
        let on_it = repository.checkouts_of(context, branch).into_iter().next();
        let Some(worktree) =
            on_it.or_else(|| repository.linked_at(place).filter(|_| wanted.exists(context, || true).is_ok()))
        else {
            let message = format!("{} has no worktree of the branch {branch}", repository.top.display());
            return Err(Code::NotFound.error(message).hint("`ccs ls` and `ccs gc` show the worktrees"));
        };
        // A branch that was renamed is still the one that is meant. One that was left is not.
        if let Some(now) = worktree.home_branch(context).filter(|now| now != branch)
            && repository.commits(context, &[format!("refs/heads/{branch}")])?[0].is_some()
        {
            let message = format!("the worktree that was made for {branch} is on the branch {now} now");
            return Err(Code::BranchMoved
                .error(message)
                .hint(format!("if you mean that, give its path, {}", shell_path(place))));
        }
        Ok(Self { repository: wanted.repository, worktree })
    }

    fn by_slug(context: &Context, name: &str, sessions: &Sessions) -> Result<Self> {
        let records = records::launched(context)?;
        let (mut found, mut slugs) =
            (Vec::new(), Vec::from_iter(sessions.managed.iter().map(|session| session.slug.clone())));
        for repository in known_repositories(context, &records)? {
            for worktree in repository.linked() {
                let was_its =
                    |record: &Record| record.slug.as_deref() == Some(name) && record.path == worktree.path;
                let directory = base_name(&worktree.path);
                let slug = slug_in(
                    context,
                    &repository.top,
                    worktree.home_branch(context).as_deref().unwrap_or(directory),
                )?;
                if slug == name
                    || slug_in(context, &repository.top, directory)? == name
                    || records.iter().any(was_its)
                {
                    found.push(Self { repository: repository.clone(), worktree });
                }
                slugs.push(slug);
            }
        }
        if found.len() > 1 {
            let paths: Vec<_> =
                found.iter().map(|checkout| checkout.worktree.path.to_string_lossy()).collect();
            let message = format!("\"{name}\" is ambiguous; it could be:\n  {}", paths.join("\n  "));
            return Err(Code::Ambiguous.error(message).hint("name one of these"));
        }
        found.pop().ok_or_else(|| unknown(name, slugs.iter().map(|slug| slug.as_str()).collect()))
    }

    pub fn is_main(&self) -> bool {
        self.worktree.git_dir == self.repository.common
    }
}

fn unknown(name: &str, slugs: Vec<&str>) -> Error {
    let guess = slug::nearest(name, &slugs).map(|slug| format!("did you mean {slug}? ")).unwrap_or_default();
    let message = format!("no session or worktree is called {}", crate::rules::text::cut(name, 200));
    Code::NotFound
        .error(message)
        .hint(format!("{guess}`ccs ls` and `ccs gc` show them; a path or repo@branch does too"))
}

//! Making a worktree that begins where another checkout stands.

use std::path::PathBuf;

use super::steps::{self, Intent};
use super::{Wanted, checkout_at, complete};
use crate::api::{Code, Error, Result};
use crate::host::context::Context;
use crate::host::git::{self, Worktree};
use crate::rules::text::some_of;
use crate::worktree::branches::Created;
use crate::worktree::hidden;
use crate::worktree::own::Mark;
use crate::worktree::{self, snapshot};

impl Wanted {
    /// Whether it is there already, as a fork of `parent`. Fails if anything else is. The caller holds its place.
    pub fn is_fork_of(&self, context: &Context, parent: &Worktree) -> Result<bool> {
        complete(context, &self.place)?;
        if !self.exists(context, || true)? {
            return Ok(false);
        }
        let mark = checkout_at(&self.repository, &self.place).and_then(|there| Mark::read(&there));
        if mark.and_then(|mark| mark.forks).as_ref() == Some(&parent.path) {
            Ok(true)
        } else {
            Err(self.taken())
        }
    }

    pub fn taken(&self) -> Error {
        Code::PathTaken
            .error(format!("{} has a branch {} already", self.repository.top.display(), self.branch))
            .hint("give the fork a new name")
    }

    /// Makes it with the commit and the uncommitted work of `parent`, which stays as it is.
    pub fn fork(&self, context: &Context, parent: &Worktree) -> Result<()> {
        let Self { repository, branch, place, .. } = self;
        if self.namesakes(context)? != (false, Vec::new()) {
            return Err(self.taken());
        }
        if let Some(what) = parent.under_way().filter(|what| *what != "a git command") {
            let message = format!(
                "{} is in the middle of {what}, which a fork cannot take along",
                parent.path.display()
            );
            return Err(Code::Dirty.error(message).hint("let that finish first, or fork with --tmp"));
        }
        if parent.ask(context, &["rev-parse", "--verify", "--quiet", "HEAD"])?.text().is_err() {
            let message = format!("{} has no commit to start the branch from", parent.path.display());
            return Err(Code::UnknownBase.error(message).hint("commit first, or fork with --tmp"));
        }
        worktree::scripts::ensure_approved(context, repository)?;
        context.progress(format!("copying the work in {}", parent.path.display()));
        let nested = nested_repositories(context, parent)?;
        let work = snapshot::save(context, parent, "ccs fork", &nested)?;
        let hidden = context.or_warn(hidden::edits(context, parent)).unwrap_or_default();
        let left: Vec<_> = hidden.into_iter().map(|edit| edit.path).chain(nested).collect();
        // The commit is taken from the saved work, since a busy parent may have moved on by now.
        let names = ["^", "^^{tree}", "^2^{tree}", "^{tree}"].map(|part| format!("{work}{part}"));
        let found: Vec<_> = repository.commits(context, &names)?.into_iter().flatten().collect();
        let [commit, committed, staged, files] = &found[..] else {
            return Err(
                Code::CommandFailed.error(format!("git cannot read {work}, which it has just written"))
            );
        };

        // A fork is another try at the same task, so it is compared with, and merged into, what its parent is.
        let created = Created::read(context, repository)?;
        let base = parent.branch(context).map_or(commit.clone(), |own| {
            created.base(&own).map_or(format!("refs/heads/{own}"), str::to_owned)
        });
        let intent = Intent {
            branch: branch.clone(),
            base: Some(base),
            source: self.source(context),
            forks: Some(parent.path.clone()),
            work: (committed != staged || committed != files).then_some(work),
            ..Intent::default()
        };
        let _lock = worktree::lock(context, repository)?;
        let (made, hook_failure) = steps::add(context, repository, place, &intent, commit)?;
        steps::finish(context, repository, &made, intent)?;
        if !left.is_empty() {
            let names = some_of(left.iter().map(|path| path.display()));
            context.warn(format!("the fork lacks the work that git does not see in {names}"));
        }
        hook_failure.map_or(Ok(()), Err)
    }
}

/// The repositories inside a checkout that it neither tracks nor ignores.
fn nested_repositories(context: &Context, checkout: &Worktree) -> Result<Vec<PathBuf>> {
    let listed = checkout
        .ask(context, &["ls-files", "-z", "--others", "--exclude-standard"])?
        .output()?
        .succeeded()?;
    let directories = git::fields(&listed.stdout).filter_map(|name| name.strip_suffix(b"/"));
    Ok(directories.map(|name| git::as_path(name).to_owned()).collect())
}

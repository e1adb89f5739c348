//! Bringing back a worktree that was discarded. A repeat goes on from wherever it was cut short.

use anyhow::Context as _;

use super::discarded::{Discarded, reference};
use super::make::resume::{Work, resume};
use super::make::steps::{self, Intent};
use super::own::Mark;
use super::{snapshot, walk};
use crate::api::{Code, Result};
use crate::host::context::Context;
use crate::host::git::{self, Repository, Worktree};
use crate::host::{failpoint, files};
use crate::rules::text::shell_path;

impl Discarded {
    /// Brings the worktree back as it was. The caller holds the lock of its place.
    pub fn undo(&self, context: &Context) -> Result<()> {
        let Self { name, path, .. } = self;
        let repository = &Repository::at(&self.repo).ok_or_else(|| {
            let hint = format!("put it back; the uncommitted files are in {}", self.files().display());
            Code::NotFound
                .error(format!("there is no repository at {} any more", self.repo.display()))
                .hint(hint)
        })?;
        if self.half_removed().is_some() {
            let message = format!("the discard of {} was cut short", path.display());
            return Err(Code::Kept
                .error(message)
                .hint(format!("finish it first with `ccs discard {} --yes`", shell_path(path))));
        }
        let undoes = Some(name.clone());
        let intent = Intent {
            branch: self.branch.clone().unwrap_or_default(),
            undoes: undoes.clone(),
            ..Intent::default()
        };
        git::outwait(context, path)?;
        let _lock = super::lock(context, repository)?;
        let (saved, kept) = (reference(name), self.files());
        let worktree = match repository.linked_at(path) {
            Some(there)
                if Mark::read(&there).is_some_and(|mark| mark.undoes == undoes)
                    && Intent::read(&there).is_none() =>
            {
                return self.delete(context);
            }
            Some(there)
                if Intent::read(&there).is_some_and(|intent| intent.undoes == undoes)
                    && resume(context, &there, Some(Work { commit: &saved, copies: Some(&kept) }))? =>
            {
                there
            }
            _ => self.check_out(context, repository, &intent)?,
        };
        snapshot::restore(context, path, &saved)?;
        for entry in files::entries(&kept) {
            walk::copy_over(&entry.path(), &path.join(entry.file_name()))
                .with_context(|| format!("cannot copy {} back", entry.path().display()))?;
        }
        failpoint::reach("undo-filled");
        snapshot::look_again(context, path)?;
        for (flag, file) in &self.flags {
            context.or_warn(
                worktree.git(context, &["update-index", flag, "--"])?.args([git::as_path(file)]).text(),
            );
        }
        steps::finish(context, repository, &worktree, intent)?;
        failpoint::reach("undo-finished");
        self.delete(context)
    }

    fn check_out(&self, context: &Context, repository: &Repository, intent: &Intent) -> Result<Worktree> {
        let (path, saved) = (&self.path, reference(&self.name));
        let name = format!("refs/heads/{}", intent.branch);
        let found = repository.commits(context, &[&saved, &name])?;
        if found[0].is_none() {
            let hint = format!("the uncommitted files are in {}", self.files().display());
            return Err(Code::NotFound
                .error(format!("{} has no {saved} any more", self.repo.display()))
                .hint(hint));
        }
        if files::entries(path).next().is_some() {
            let message = format!("there is something else at {} now", path.display());
            return Err(Code::PathTaken.error(message).hint("merge, discard or move that first"));
        }
        if let Some(branch) = &self.branch {
            if found[1].as_ref().is_some_and(|tip| *tip != self.head) {
                let message = format!("the branch {branch} is at another commit now");
                return Err(Code::BranchMoved
                    .error(message)
                    .hint("rename it with `git branch -m`, and run this again"));
            }
            if found[1].is_none() {
                for (key, value) in &self.config {
                    repository.git(context, &["config", "--local", "--", key, value])?.text()?;
                }
                repository
                    .git(context, &["update-ref", "-m", "ccs discard: undone", &name, &self.head, ""])?
                    .text()?;
            }
        }
        failpoint::reach("undo-branched");
        let (worktree, hook_failure) =
            steps::add(context, repository, path, intent, self.branch.as_ref().unwrap_or(&self.head))?;
        hook_failure.inspect(|failure| context.warn(failure));
        Ok(worktree)
    }
}

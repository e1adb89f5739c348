//! Making a merge.
//!
//! It is `git merge` in the base's own checkout, so hooks, drivers and signing are as the user knows them.
//! A note in the git directory says beforehand what it will write, which tells its traces from the user's work.

use std::fs;
use std::path::{Path, PathBuf};

use super::Merge;
use super::traces::{Note, Traces};
use crate::api::{Code, Result};
use crate::host::context::Context;
use crate::host::git::{self, Repository, Worktree};
use crate::host::lock::Lock;
use crate::host::{failpoint, files};
use crate::rules::gc::worktree::Finished;
use crate::rules::text::shell_path;
use crate::worktree::{self, walk};

fn note_file(repository: &Repository) -> PathBuf {
    repository.common.join("ccs-merging")
}

/// The checkout for a base branch that has none.
fn temporary(repository: &Repository) -> PathBuf {
    repository.common.join("ccs-merge")
}

pub fn was_cut_short(repository: &Repository) -> bool {
    note_file(repository).exists()
}

/// The right to merge in a repository.
pub struct Merging<'a> {
    context: &'a Context,
    repository: &'a Repository,
    worktree: &'a Worktree,
    _lock: Lock,
}

impl<'a> Merging<'a> {
    /// Waits for other merges, and clears up after one that was cut short.
    pub fn begin(context: &'a Context, repository: &'a Repository, worktree: &'a Worktree) -> Result<Self> {
        let _lock = Lock::named(context, &format!("merge in {}", repository.top.display()))?;
        let merging = Self { context, repository, worktree, _lock };
        if let Some(text) = files::read_text(&note_file(repository))? {
            merging.clear_up(serde_json::from_str(&text).ok().as_ref(), true)?;
        }
        Ok(merging)
    }

    /// Returns the commit that the base is at afterwards. `merge` was planned since [`Self::begin`].
    pub fn run(&self, merge: &Merge, message: Option<&str>) -> Result<String> {
        let Self { context, repository, .. } = *self;
        let Merge { head, into, before, tree: Some(tree), .. } = merge else {
            return Ok(merge.before.clone());
        };
        let checkout =
            merge.checkout.as_ref().map_or_else(|| temporary(repository), |checkout| checkout.path.clone());
        let note = Note {
            checkout,
            worktree: Some(self.worktree.path.clone()),
            into: into.clone(),
            before: before.clone(),
            head: head.clone(),
            tree: tree.clone(),
        };
        files::replace(&note_file(repository), &serde_json::to_string(&note).expect("plain data"))?;
        failpoint::reach("merge-noted");
        // `git merge` goes into whichever branch is checked out.
        let has_left =
            || merge.checkout.as_ref().is_some_and(|there| there.branch(context).as_ref() != Some(into));
        let is_ready = match has_left() {
            true => Err(Code::Changed
                .error(format!("{} has just left {into}", note.checkout.display()))
                .hint("merge again")),
            false => merge.checkout.as_ref().map_or(Ok(()), super::ensure_at_rest),
        };
        is_ready.inspect_err(|_| drop(fs::remove_file(note_file(repository))))?;
        context.progress(format!("merging {} into {into}", merge.branch));
        let ran = self.git_merge(merge, &note.checkout, message);
        failpoint::reach("merge-ran");
        let after = repository
            .commits(context, &[format!("refs/heads/{into}")])?
            .remove(0)
            .filter(|after| after != before);
        if ran.is_ok() && after.is_some() && merge.checkout.is_some() {
            let _ = fs::remove_file(note_file(repository));
        } else {
            self.clear_up(Some(&note), false)?;
        }
        ran.map_err(|error| {
            error.recode(Code::GitRefused).hint("nothing was removed; mend that, and merge again")
        })?;
        after.ok_or_else(|| {
            let hint = match has_left() {
                true => format!(
                    "its checkout has changed branch, which may have got the merge; see `git -C {} reflog`",
                    shell_path(&note.checkout)
                ),
                false => "merge again".into(),
            };
            Code::GitRefused.error(format!("git left {into} where it was")).hint(hint)
        })
    }

    fn git_merge(&self, merge: &Merge, checkout: &Path, message: Option<&str>) -> Result<()> {
        let Self { context, repository, .. } = *self;
        let Merge { branch, head, into, before, .. } = merge;
        let mut settings = Vec::new();
        if merge.checkout.is_none() {
            let _lock = worktree::lock(context, repository)?;
            let add = repository
                .git(context, &["-c", "core.hooksPath=/dev/null", "worktree", "add", "--quiet", "--"])?;
            add.args([checkout.as_os_str(), into.as_ref()]).text()?;
            failpoint::reach("merge-checked-out");
            // A relative `core.hooksPath` often leads to ignored files, which a fresh checkout lacks.
            let main = repository.main_checkout(context).unwrap_or(repository.top.clone());
            let hooks = git::run(context, &main, &["rev-parse", "--git-path", "hooks"])?;
            settings =
                vec!["-c".to_owned(), format!("core.hooksPath={}", main.join(hooks.trim_end()).display())];
        }
        let git = |arguments: &[&str]| {
            git::slow(
                context,
                checkout,
                &settings.iter().map(String::as_str).chain(arguments.iter().copied()).collect::<Vec<_>>(),
            )
        };
        // The commit is named by its id, so that nothing gets in that came after the plan.
        let careful = ["merge", "--quiet", "--no-autostash", "--no-overwrite-ignore", "--no-edit"];
        if merge.how != Finished::Squashed {
            let onto = if ["main", "master"].contains(&into.as_str()) {
                String::new()
            } else {
                format!(" into {into}")
            };
            let usual = format!("Merge branch '{branch}'{onto}");
            return git(&careful)?
                .args(["--commit", "--no-squash", "-m", message.unwrap_or(&usual), head])
                .text()
                .map(drop);
        }
        let log = [
            "log",
            "--reverse",
            "--no-merges",
            "--no-show-signature",
            "--format=%B",
            &format!("{before}..{head}"),
            "--",
        ];
        let message = message.map_or_else(|| git(&log)?.text(), |message| Ok(message.to_owned()))?;
        git(&careful)?.args(["--squash", "--ff", head]).text()?;
        failpoint::reach("merge-squashed");
        git(&["commit", "--quiet", "--file=-"])?.input(message).text().map(drop)
    }

    /// `has_crashed` if the merge is an earlier call's, whose git may have been killed too.
    fn clear_up(&self, note: Option<&Note>, has_crashed: bool) -> Result<()> {
        let Self { context, repository, .. } = *self;
        if let Some(note) = note {
            git::outwait(context, &note.checkout)?;
            let checkouts = repository.checkouts_of(context, &note.into);
            let own =
                checkouts.iter().find(|checkout| checkout.path == note.checkout && checkout.path.exists());
            if let Some(checkout) = own.filter(|checkout| checkout.path != temporary(repository)) {
                let traces = Traces { context, repository, checkout, note };
                traces.clear(self.worktree, has_crashed)?;
            }
        }
        let _lock = worktree::lock(context, repository)?;
        let registration = repository.linked_at(&temporary(repository)).map(|worktree| worktree.git_dir);
        for directory in
            std::iter::once(temporary(repository)).chain(registration).filter(|directory| directory.exists())
        {
            walk::delete(&directory)?;
        }
        let _ = fs::remove_file(note_file(repository));
        Ok(())
    }
}

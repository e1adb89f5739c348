//! Making a merge, and taking back one that failed or was cut short.
//!
//! It is `git merge` in the base's own checkout, so hooks, drivers and signing are as the user knows them.
//! A note in the git directory says beforehand what it will write, which tells its traces from the user's work.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Merge, touched};
use crate::api::{Code, Result};
use crate::host::context::Context;
use crate::host::git::{self, Repository, Worktree, linked};
use crate::host::lock::Lock;
use crate::host::{clock, failpoint, files};
use crate::rules::gc::worktree::Finished;
use crate::rules::text::some_of;
use crate::worktree::{self, index, walk};

#[derive(Serialize, Deserialize)]
struct Note {
    checkout: PathBuf,
    into: String,
    before: String,
    head: String,
    tree: String,
}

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
    _lock: Lock,
}

impl<'a> Merging<'a> {
    /// Waits for other merges, and clears up after one that was cut short.
    pub fn begin(context: &'a Context, repository: &'a Repository) -> Result<Self> {
        let _lock = Lock::named(context, &format!("merge in {}", repository.top.display()))?;
        let merging = Self { context, repository, _lock };
        if let Some(text) = files::read_text(&note_file(repository))? {
            merging.clear_up(serde_json::from_str(&text).ok().as_ref())?;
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
            into: into.clone(),
            before: before.clone(),
            head: head.clone(),
            tree: tree.clone(),
        };
        files::replace(&note_file(repository), &serde_json::to_string(&note).expect("plain data"))?;
        failpoint::reach("merge-noted");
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
            self.clear_up(Some(&note))?;
        }
        ran.map_err(|error| {
            error.recode(Code::GitRefused).hint("nothing was removed; mend that, and merge again")
        })?;
        after.ok_or_else(|| {
            Code::GitRefused.error(format!("git left {into} where it was")).hint("merge again")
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

    fn clear_up(&self, note: Option<&Note>) -> Result<()> {
        let Self { context, repository, .. } = *self;
        if let Some(note) = note {
            git::outwait(context, &note.checkout)?;
            let checkouts = repository.checkouts_of(context, &note.into);
            let own =
                checkouts.iter().find(|checkout| checkout.path == note.checkout && checkout.path.exists());
            if let Some(checkout) = own.filter(|checkout| checkout.path != temporary(repository)) {
                self.take_back(checkout, note)?;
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

    /// Undoes what git wrote of a merge that it did not commit, and nothing that anyone else wrote.
    fn take_back(&self, checkout: &Worktree, Note { before, head, tree, .. }: &Note) -> Result<()> {
        let Self { context, repository, .. } = *self;
        let merging = linked::line(&checkout.git_dir.join("MERGE_HEAD"));
        if merging.as_ref().is_some_and(|other| other != head.as_bytes()) {
            return Ok(());
        }
        let lock = checkout.git_dir.join("index.lock");
        if !clock::until(Duration::from_secs(1), || !lock.exists()) {
            let _ = fs::remove_file(&lock);
        }
        let git = |arguments: &[&str]| checkout.git(context, arguments);
        if git(&["rev-parse", "HEAD"])?.text()?.trim_end() == before {
            let unlike = |tree: &str| -> Result<HashSet<PathBuf>> {
                let arguments = ["diff-index", "--cached", "-z", "--name-only", "--diff-filter=u", tree];
                Ok(git::fields(&git(&arguments)?.output()?.succeeded()?.stdout)
                    .map(|name| git::as_path(name).into())
                    .collect())
            };
            let staged_by_others = &unlike(before)? & &unlike(tree)?;
            let mut touched = touched(context, repository, before, tree)?;
            touched.retain(|file| !staged_by_others.contains(&file.path));
            let others: HashSet<_> =
                index::not_written_by_git(context, checkout, tree)?.into_iter().collect();
            let is_gits = |file: &&super::Touched| {
                let path = checkout.path.join(&file.path);
                let is_inside =
                    path.parent().is_some_and(|parent| files::canonical_or_same(parent) == parent);
                let is_file = is_inside && path.symlink_metadata().is_ok_and(|there| !there.is_dir());
                !is_file || (!file.is_deleted && !others.contains(&file.path))
            };
            let (ours, left): (Vec<_>, Vec<_>) = touched.iter().partition(is_gits);
            for path in ours.iter().filter(|file| file.is_added).map(|file| checkout.path.join(&file.path)) {
                if path.parent().is_some_and(|parent| files::canonical_or_same(parent) == parent)
                    && fs::remove_file(&path).is_ok()
                {
                    let _ = path.ancestors().skip(1).try_for_each(fs::remove_dir);
                }
            }
            let with_paths = |arguments: &[&str], paths: Vec<u8>| match paths.is_empty() {
                true => Ok(String::new()),
                false => git(arguments)?.env("GIT_LITERAL_PATHSPECS", "1").input(paths).text(),
            };
            let reset = ["reset", "--quiet", "--pathspec-from-file=-", "--pathspec-file-nul", before];
            with_paths(&reset, git::zero_ended(touched.iter().map(|file| &file.path)))?;
            let old = ours.iter().filter(|file| !file.is_added).map(|file| &file.path);
            context.or_warn(with_paths(
                &["checkout-index", "--force", "--index", "--quiet", "-z", "--stdin"],
                git::zero_ended(old),
            ));
            let edited: HashSet<_> = super::contents::status(context, checkout, &["--untracked-files=all"])?
                .into_iter()
                .map(|change| change.path)
                .collect();
            let left: Vec<_> = left
                .iter()
                .filter(|file| edited.contains(&file.path))
                .map(|file| file.path.display())
                .collect();
            if !left.is_empty() {
                context.warn(format!(
                    "something besides the merge has changed {}, so that was left as it is",
                    some_of(left)
                ));
            }
            let _ = fs::remove_file(checkout.git_dir.join("SQUASH_MSG"));
        }
        git(&["merge", "--quit"])?.text().map(drop)
    }
}

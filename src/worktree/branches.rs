//! Which branches ccs has created, and where each began.
//!
//! One key in git's own config says both, so the mark follows a rename and goes with the branch.

use std::collections::HashMap;

use crate::api::Result;
use crate::host::context::Context;
use crate::host::git::{self, Repository};

/// As git prints it, in lower case.
const KEY: &str = ".ccsbase";

/// Each created branch's base: a ref's full name, a commit, or nothing for a remote's branch.
pub struct Created(HashMap<String, String>);

impl Created {
    pub fn read(context: &Context, repository: &Repository) -> Result<Self> {
        let arguments = ["config", "--local", "--null", "--get-regexp", r"^branch\..*\.ccsbase$"];
        let listing = repository.ask(context, &arguments)?.output()?.text();
        let entry = |entry: &str| {
            let (key, base) = entry.split_once('\n')?;
            // The value goes to git as an argument, so one that ccs would not have written counts for none.
            let is_sound = git::is_object_id(base) || (base.starts_with("refs/") && !base.contains('\n'));
            let branch = key.strip_prefix("branch.")?.strip_suffix(KEY)?;
            Some((branch.to_owned(), if is_sound { base.to_owned() } else { String::new() }))
        };
        Ok(Self(listing.split('\0').filter_map(entry).collect()))
    }

    pub fn holds(&self, branch: &str) -> bool {
        self.0.contains_key(branch)
    }

    /// What was noted for a branch, which [`mark`] takes again.
    pub fn noted(&self, branch: &str) -> Option<&str> {
        self.0.get(branch).map(String::as_str)
    }

    /// A branch's base, unless it has none or has taken its base's name since.
    pub fn base(&self, branch: &str) -> Option<&str> {
        self.noted(branch).filter(|base| !base.is_empty() && base.strip_prefix("refs/heads/") != Some(branch))
    }
}

/// The caller holds the repository's lock.
pub(super) fn mark(context: &Context, repository: &Repository, branch: &str, base: &str) -> Result<()> {
    repository
        .git(context, &["config", "--local", &format!("branch.{branch}.ccsBase"), base])?
        .text()
        .map(drop)
}

/// Deletes a branch if it is still at `commit`, and tells whether it is gone. A repeat finishes the job.
/// The caller holds the repository's lock, and has seen to it that the commits are held elsewhere.
pub(super) fn delete(context: &Context, repository: &Repository, branch: &str, commit: &str) -> Result<bool> {
    let name = format!("refs/heads/{branch}");
    if !repository.checkouts_of(context, branch).is_empty() {
        return Ok(false);
    }
    let deleted = repository.git(context, &["update-ref", "--no-deref", "-d", &name, commit])?.output()?;
    if !deleted.status.success() && repository.commits(context, &[&name])?[0].is_some() {
        return Ok(false);
    }
    repository
        .git(context, &["config", "--local", "--remove-section", &format!("branch.{branch}")])?
        .output()?;
    Ok(true)
}

/// Gives the branches that began on `merged` the base that it went into.
pub(super) fn hand_down(
    context: &Context,
    repository: &Repository,
    created: &Created,
    merged: &str,
    base: &str,
) -> Result<()> {
    let began_there = |(_, began): &(&String, &String)| began.strip_prefix("refs/heads/") == Some(merged);
    created.0.iter().filter(began_there).try_for_each(|(branch, _)| mark(context, repository, branch, base))
}

/// A base as a person would name it.
pub fn short(base: &str) -> &str {
    let named = ["refs/heads/", "refs/remotes/"].iter().find_map(|start| base.strip_prefix(start));
    named.unwrap_or_else(|| if git::is_object_id(base) { &base[..12] } else { base })
}

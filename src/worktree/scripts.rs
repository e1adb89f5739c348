//! A repository's `.ccs/setup` and `.ccs/teardown`, and the user's approval of them.
//!
//! A session can edit these files. So an approval is a copy of the text in ccs's own directory, and that copy is
//! what runs: no edit can slip in between the check and the start.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::Context as _;

use super::own::Mark;
use super::ports;
use crate::api::scripts::Script;
use crate::api::{Code, Error, Result};
use crate::host::context::Context;
use crate::host::files;
use crate::host::git::{Repository, Worktree};
use crate::host::lock::Lock;
use crate::rules::environment::{BRANCH, PORT, REPO};
use crate::rules::slug::{self, base_name};
use crate::rules::text::shell_path;

pub const SETUP: &str = "setup";
pub const TEARDOWN: &str = "teardown";

const MAX_BYTES: u64 = 256 << 10;

fn approved_copy(context: &Context, repository: &Repository, name: &str) -> PathBuf {
    let owner = slug::hash(repository.common.as_os_str().as_encoded_bytes(), 16);
    context.state_dir().join("approved").join(owner).join(name)
}

/// Where the script is, if the repository has one. It never comes from the branch that is being checked out.
pub fn path(context: &Context, repository: &Repository, name: &str) -> Option<PathBuf> {
    // A bare repository has none while no checkout is on its main branch. What was approved then stands in.
    let Some(main) = repository.main_checkout(context) else {
        return Some(approved_copy(context, repository, name)).filter(|copy| copy.is_file());
    };
    let path = main.join(".ccs").join(name);
    let file = path.metadata().ok().filter(fs::Metadata::is_file)?;
    if file.permissions().mode() & 0o111 == 0 {
        context.warn(format!(
            "{0} is not run, since it is not executable; `chmod +x {0}` mends that",
            shell_path(&path)
        ));
        return None;
    }
    Some(path)
}

fn read(context: &Context, repository: &Repository, name: &str) -> Result<Option<Script>> {
    let Some(path) = path(context, repository, name) else { return Ok(None) };
    let hint = "make it a short script, which may call any program";
    if path.metadata().is_ok_and(|file| file.len() > MAX_BYTES) {
        return Err(Code::Unapproved
            .error(format!("{} is larger than {MAX_BYTES} bytes", path.display()))
            .hint(hint));
    }
    let text = files::read_text(&path).map_err(|error| error.recode(Code::Unapproved).hint(hint))?;
    // Neither the kernel nor a shell takes a script as an editor on Windows saves it.
    let text = text.unwrap_or_default().trim_start_matches('\u{feff}').replace("\r\n", "\n");
    let approved = files::read_text(&approved_copy(context, repository, name))?.as_ref() == Some(&text);
    Ok(Some(Script { digest: slug::hash(format!("{name}\n{text}").as_bytes(), 32), path, text, approved }))
}

pub fn all(context: &Context, repository: &Repository) -> Result<Vec<Script>> {
    [SETUP, TEARDOWN].iter().filter_map(|name| read(context, repository, name).transpose()).collect()
}

pub fn approve(context: &Context, repository: &Repository, script: &Script) -> Result<()> {
    let copy = approved_copy(context, repository, base_name(&script.path));
    files::make_private_dir(copy.parent().unwrap_or(&copy))?;
    let _lock = Lock::file(context, &copy)?;
    files::replace(&copy, &script.text)
}

fn unapproved(repository: &Repository, paths: &[&Path]) -> Error {
    let names: Vec<_> = paths.iter().map(|path| path.to_string_lossy()).collect();
    let (has, it) = if names.len() == 1 { ("is", "it") } else { ("are", "them") };
    Code::Unapproved
        .error(format!(
            "{} {has} new or changed, and may not run without the user's approval",
            names.join(" and ")
        ))
        .hint(format!("read {it}, and then run `ccs trust {}`", shell_path(&repository.top)))
}

/// Fails unless each of the repository's scripts may run.
pub fn ensure_approved(context: &Context, repository: &Repository) -> Result<()> {
    let all = all(context, repository)?;
    let paths: Vec<_> =
        all.iter().filter(|script| !script.approved).map(|script| script.path.as_path()).collect();
    if paths.is_empty() { Ok(()) } else { Err(unapproved(repository, &paths)) }
}

/// The approved copy of a script. None if the repository has no such script.
pub fn approved(context: &Context, repository: &Repository, name: &str) -> Result<Option<PathBuf>> {
    match read(context, repository, name)? {
        Some(script) if !script.approved => Err(unapproved(repository, &[&script.path])),
        found => Ok(found.map(|_| approved_copy(context, repository, name))),
    }
}

/// The command that runs a script for a worktree, in which it is to be started.
pub fn command(
    context: &Context,
    repository: &Repository,
    worktree: &Worktree,
    name: &str,
) -> Result<Option<Vec<String>>> {
    let Some(copy) = approved(context, repository, name)? else { return Ok(None) };
    fs::set_permissions(&copy, Permissions::from_mode(0o700))
        .with_context(|| format!("cannot make {} executable", copy.display()))?;
    let main = repository.main_checkout(context).unwrap_or_else(|| repository.top.clone());
    Ok(Some(vec![
        "/usr/bin/env".to_owned(),
        format!("{REPO}={}", main.display()),
        format!("{BRANCH}={}", name_of(context, worktree)),
        format!("{PORT}={}", ports::ensure(context, worktree)?),
        // A shell also runs a file that has no `#!` line.
        "/bin/sh".to_owned(),
        "-c".to_owned(),
        r#"exec "$0""#.to_owned(),
        copy.to_string_lossy().into_owned(),
    ]))
}

/// The branch that a worktree was made for. Its teardown must get the name that its set-up got, whatever has
/// become of the branch since, and never an empty one, which would turn `rm -r "db/$CCS_BRANCH"` on all.
fn name_of(context: &Context, worktree: &Worktree) -> String {
    let made_for = Mark::read(worktree).map(|mark| mark.branch).filter(|branch| !branch.is_empty());
    made_for.or_else(|| worktree.home_branch(context)).unwrap_or_else(|| base_name(&worktree.path).to_owned())
}

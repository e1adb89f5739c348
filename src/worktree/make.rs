//! Making the worktree for `repo@branch`.

use std::ffi::OsStr;
use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::Context as _;

use crate::api::{Code, Result};
use crate::host::context::Context;
use crate::host::git::{self, WORKTREES, linked};
use crate::host::lock::Lock;
use crate::host::{files, run};
use crate::rules::slug::sanitise;

const INCLUDE: &str = ".worktreeinclude";

pub fn path(repo: &Path, branch: &str) -> PathBuf {
    files::canonical_or_same(&repo.join(WORKTREES).join(sanitise(branch)))
}

/// Whether the branch's worktree is there. Fails if something else is in its place.
pub fn exists(context: &Context, repo: &Path, branch: &str) -> Result<bool> {
    let place = path(repo, branch);
    if !place.exists() || fs::read_dir(&place).is_ok_and(|mut entries| entries.next().is_none()) {
        return Ok(false);
    }
    let found = match linked::worktree(context, &place) {
        Some(found) if found.repo == repo && found.branch == branch => return Ok(true),
        Some(found) => format!("the worktree of the branch {}", found.branch),
        // A rebase or a bisect detaches HEAD for a while, and notes the branch that it will return to.
        None if is_away_from(&place, branch) => return Ok(true),
        None => "something that is not a worktree of that branch".to_owned(),
    };
    let hint = "pick another branch name, or start a session there by its path";
    Err(Code::Fail.error(format!("{branch} would go in {}, which holds {found}", place.display())).hint(hint))
}

fn is_away_from(place: &Path, branch: &str) -> bool {
    let Some((git_dir, _)) = linked::Worktrees::default().link(place) else { return false };
    let names_branch = |note| {
        fs::read_to_string(git_dir.join(note))
            .is_ok_and(|name| name.trim_end().trim_start_matches("refs/heads/") == branch)
    };
    ["rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START"].into_iter().any(names_branch)
}

/// Makes the worktree unless it is there. A new branch starts at `base`, else at HEAD.
pub fn ensure(context: &Context, repo: &Path, branch: &str, base: Option<&str>) -> Result<()> {
    let unused_base = || {
        base.inspect(|base| context.warn(format!("{branch} exists already, so the base {base} was not used")))
    };
    if exists(context, repo, branch)? {
        unused_base();
        return Ok(());
    }
    let ask = |arguments: &[&str]| git::command(context, repo, arguments)?.start();
    let (local, remote) = (format!("refs/heads/{branch}"), format!("refs/remotes/*/{branch}"));
    let valid = ask(&["check-ref-format", &local])?;
    let tracked = ask(&["ls-files", "--", WORKTREES])?;
    let refs = ask(&["for-each-ref", "--format=%(refname)", &local, &remote])?;
    if !valid.finish()?.status.success() || branch.starts_with('-') || branch == "HEAD" {
        let hint = "see `git help check-ref-format` for the rules";
        return Err(Code::Fail.error(format!("\"{branch}\" is not a valid branch name")).hint(hint));
    }
    if !tracked.finish()?.succeeded()?.stdout.is_empty() {
        let message = format!("{} tracks files in {WORKTREES}, where the worktree would go", repo.display());
        return Err(Code::Fail.error(message).hint("make a worktree elsewhere with git, and give its path"));
    }
    let refs = refs.finish()?.succeeded()?.text();
    let is_remote = |name: &&str| {
        name.strip_prefix("refs/remotes/")
            .and_then(|name| name.split_once('/'))
            .is_some_and(|(_, name)| name == branch)
    };
    let remotes: Vec<_> = refs.lines().filter(is_remote).collect();
    let (is_new, start) = match remotes[..] {
        _ if refs.lines().any(|name| name == local) => (None, branch.to_owned()),
        [remote] => (Some("--track"), remote.to_owned()),
        _ => (Some("--no-track"), start_point(context, repo, base.unwrap_or("HEAD"))?),
    };
    if is_new != Some("--no-track") {
        unused_base();
    }

    // git does not guard its own config and worktree list against two of these at once.
    let _lock = Lock::named(context, &format!("repository {}", repo.display()))?;
    exclude(context, repo)?;
    context.progress(format!("checking out {branch}"));
    let place = path(repo, branch);
    let add = git::command(context, repo, &["worktree", "add", "--quiet"])?;
    let add = add.args(is_new.into_iter().flat_map(|tracking| [tracking, "-b", branch]));
    let add = add.args(["--".as_ref(), place.as_os_str(), start.as_ref()]);
    let added = add.limit(run::slow_limit(context)).text();
    // A post-checkout hook that fails leaves the worktree behind, and the next call takes it as it is.
    if place.join(".git").exists() {
        context.or_warn(copy_included(context, repo, &place));
    } else {
        let _ = fs::remove_dir(repo.join(WORKTREES));
    }
    added.map(drop).map_err(|error| match &error.message {
        said if said.contains("already registered") => {
            error.hint("its directory was deleted; `ccs gc --yes` clears what git still has of it")
        }
        said if said.contains("already checked out") || said.contains("already used by") => error
            .hint("a branch can be in only one checkout; give `ccs new` that directory, or another branch"),
        _ => error,
    })
}

fn start_point(context: &Context, repo: &Path, base: &str) -> Result<String> {
    let arguments = ["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{base}^{{commit}}")];
    let found = git::command(context, repo, &arguments)?.output()?;
    if !found.status.success() {
        let message = format!("{} has no commit {base} to start the branch from", repo.display());
        return Err(Code::Fail.error(message).hint("commit or fetch it first, or give another base"));
    }
    Ok(found.text().trim_end().to_owned())
}

/// Keeps the worktrees out of `git status` without touching a tracked file.
fn exclude(context: &Context, repo: &Path) -> Result<()> {
    let plain = Some(repo.join(".git")).filter(|directory| directory.is_dir());
    let info = plain.map_or_else(|| git::path(context, repo, "--git-common-dir"), Ok)?.join("info");
    let (file, line) = (info.join("exclude"), format!("/{WORKTREES}/"));
    let content = fs::read(&file).unwrap_or_default();
    if content.split(|byte| *byte == b'\n').any(|present| present.trim_ascii_end() == line.as_bytes()) {
        return Ok(());
    }
    let separator = if content.last().is_some_and(|last| *last != b'\n') { "\n" } else { "" };
    let append = || {
        fs::create_dir_all(&info)?;
        OpenOptions::new()
            .append(true)
            .create(true)
            .open(&file)?
            .write_all(format!("{separator}{line}\n").as_bytes())
    };
    Ok(append().with_context(|| format!("cannot write {}", file.display()))?)
}

/// Copies the ignored files that `.worktreeinclude` names, such as `.env`.
fn copy_included(context: &Context, repo: &Path, place: &Path) -> Result<()> {
    if !repo.join(INCLUDE).is_file() {
        return Ok(());
    }
    let outside_worktrees = format!(":(exclude){WORKTREES}");
    let list =
        ["ls-files", "-z", "--others", "--ignored", "--exclude-from", INCLUDE, "--", &outside_worktrees];
    let named =
        git::command(context, repo, &list)?.limit(run::slow_limit(context)).output()?.succeeded()?.stdout;
    let ignored =
        git::command(context, repo, &["check-ignore", "-z", "--stdin"])?.input(named).output()?.stdout;
    for name in ignored.split(|byte| *byte == 0).filter(|name| !name.is_empty() && !name.ends_with(b"/")) {
        let name = Path::new(OsStr::from_bytes(name));
        copy(&repo.join(name), &place.join(name), place)
            .with_context(|| format!("cannot copy {}", name.display()))?;
    }
    Ok(())
}

fn copy(from: &Path, to: &Path, worktree: &Path) -> io::Result<()> {
    // The branch may track that name, or hold a symlink on the way that leads out of the worktree.
    if to.symlink_metadata().is_ok() || !files::canonical_or_same(to).starts_with(worktree) {
        return Ok(());
    }
    fs::create_dir_all(to.parent().unwrap_or(worktree))?;
    match from.read_link() {
        Ok(target) => std::os::unix::fs::symlink(target, to),
        Err(_) => fs::copy(from, to).map(drop),
    }
}

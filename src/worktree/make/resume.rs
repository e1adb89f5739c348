//! Going on with a checkout that was cut short, unless someone has worked in it since.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use crate::api::{Code, Result};
use crate::host::context::Context;
use crate::host::files;
use crate::host::git::{self, Worktree};
use crate::rules::text::shell_path;
use crate::worktree::index;
use crate::worktree::walk::{self, Step};

/// What is written over the checkout next.
#[derive(Clone, Copy)]
pub struct Work<'a> {
    /// As `snapshot::save` gives it.
    pub commit: &'a str,
    /// A directory whose files are copied in after that.
    pub copies: Option<&'a Path>,
}

/// False if so little was there that it has been taken away. No git is at work in it.
pub fn resume(context: &Context, worktree: &Worktree, work: Option<Work>) -> Result<bool> {
    let Worktree { path, git_dir } = worktree;
    let is_checked_out = git_dir.join("index").exists();
    if is_checked_out && work.is_none() {
        return Ok(true);
    }
    let commit = |name: &str| {
        let found = worktree.git(context, &["rev-parse", "--verify", "--quiet", name]);
        found.and_then(|found| found.text()).unwrap_or_default().trim_end().to_owned()
    };
    let head = commit("HEAD");
    if head.is_empty() && files::entries(path).all(|entry| entry.file_name() == ".git") {
        let _ = fs::remove_file(path.join(".git"));
        let _ = fs::remove_dir_all(git_dir);
        return Ok(false);
    }
    let cut_short = format!("the checkout of {} was cut short", path.display());
    let start = work.map(|work| commit(&format!("{}^", work.commit)));
    if let Some(start) = start.filter(|start| !start.is_empty() && *start != head) {
        let git = format!("git -C {}", shell_path(path));
        return Err(Code::BranchMoved.error(format!("{cut_short}, and its HEAD has moved since")).hint(
            format!(
                "keep that work with `{git} branch NAME`, go back with `{git} reset --keep {start:.12}`, \
             and run the command again"
            ),
        ));
    }
    if let Some(edited) = edited(context, worktree, work)?.first() {
        let message = format!("{cut_short}, and {} was changed since", edited.display());
        return Err(Code::Dirty.error(message).hint("move that file away, and run the command again"));
    }
    context.progress(format!("checking out {}", path.display()));
    let _ = fs::remove_file(git_dir.join("index.lock"));
    if is_checked_out {
        // A new file that has been staged since would otherwise be deleted as the work is written.
        return worktree.git(context, &["read-tree", "--reset", "HEAD"])?.text().map(|_| true);
    }
    worktree.git(context, &["read-tree", "--reset", "-u", "--no-recurse-submodules", "HEAD"])?.text()?;
    let hook =
        ["hook", "run", "--ignore-missing", "post-checkout", "--", &"0".repeat(head.len()), &head, "1"];
    context.or_warn(worktree.git(context, &hook)?.text());
    Ok(true)
}

/// The files that would be overwritten, and are as none of the steps would have left them.
fn edited(context: &Context, worktree: &Worktree, work: Option<Work>) -> Result<Vec<PathBuf>> {
    // Each file that a step writes, and whether it is just as one of them has it.
    let (mut written, mut explained) = (Vec::new(), HashSet::new());
    for tree in std::iter::once("HEAD").chain(work.map(|work| work.commit)) {
        let unlike: HashSet<_> = index::not_written_by_git(context, worktree, tree)?.into_iter().collect();
        let listed =
            worktree.git(context, &["ls-tree", "-r", "-z", "--name-only", tree])?.output()?.succeeded()?;
        let names = git::fields(&listed.stdout).map(git::as_path);
        explained.extend(names.filter(|name| !unlike.contains(*name)).map(Path::to_owned));
        written.extend(unlike);
    }
    if let Some(copies) = work.and_then(|work| work.copies).filter(|copies| copies.exists()) {
        walk::find::<()>(copies, |entry| {
            let name = entry.path().strip_prefix(copies).map(Path::to_owned).unwrap_or_default();
            let (copy, there) = (entry.path(), worktree.path.join(&name));
            if there.symlink_metadata().is_ok_and(|there| !there.is_dir()) {
                if are_alike(&copy, &there) {
                    explained.insert(name);
                } else {
                    written.push(name);
                }
            }
            Ok(Step::Enter)
        })?;
    }
    written.retain(|name| !explained.contains(name));
    written.sort();
    Ok(written)
}

fn are_alike(one: &Path, other: &Path) -> bool {
    if one.is_symlink() || other.is_symlink() {
        return one.read_link().ok() == other.read_link().ok();
    }
    let read = |file: &Path| file.is_file().then(|| fs::read(file).ok()).flatten();
    files::identity(one) == files::identity(other) || read(one).is_some_and(|one| Some(one) == read(other))
}

//! What a checkout has done since its branch left its base: commits, edits and new files.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::Path;
use std::sync::OnceLock;

use anyhow::Context as _;
use rayon::prelude::*;

use super::branches::{self, Created};
use super::index::Index;
use crate::api::diff::{Diff, DiffParams};
use crate::api::ls::GitState;
use crate::api::{Code, Result};
use crate::host::context::Context;
use crate::host::files;
use crate::host::git::{self, Repository, Worktree, numstat};

/// How a worktree names the main checkout's HEAD.
const MAIN: &str = "main-worktree/HEAD";

/// Where a checkout's HEAD stands against its base.
struct Standing {
    base: String,
    /// The last commit that the two share.
    fork: String,
    ahead: u64,
    behind: u64,
}

/// A branch that ccs did not create, or whose base is gone, is compared with the main checkout's.
fn standing(
    context: &Context,
    repository: &Repository,
    created: &Created,
    checkout: &Worktree,
) -> Result<Standing> {
    let against = |base: &str| -> Result<Option<Standing>> {
        let arguments = ["rev-list", "--left-right", "--boundary", &format!("{base}...HEAD"), "--"];
        let listing = checkout.git(context, &arguments)?.output()?;
        if !listing.status.success() {
            return Ok(None);
        }
        let listing = listing.text();
        let marked = |mark: char| listing.lines().filter_map(move |line| line.strip_prefix(mark));
        let (ahead, behind) = (marked('>').count() as u64, marked('<').count() as u64);
        let fork = match marked('-').collect::<Vec<_>>()[..] {
            _ if ahead == 0 => "HEAD".to_owned(),
            [only] => only.to_owned(),
            _ => checkout.git(context, &["merge-base", base, "HEAD"])?.output()?.text().trim_end().to_owned(),
        };
        let name = || {
            if base == MAIN {
                repository.main_branch(context).unwrap_or("HEAD".into())
            } else {
                branches::short(base).to_owned()
            }
        };
        Ok((!fork.is_empty()).then(|| Standing { base: name(), fork, ahead, behind }))
    };
    let branch = checkout.home_branch(context);
    for base in branch.as_deref().and_then(|branch| created.base(branch)).into_iter().chain([MAIN]) {
        if let Some(standing) = against(base)? {
            return Ok(standing);
        }
    }
    let message = format!("{} has no commit in common with its base", checkout.path.display());
    Err(Code::NoBase.error(message).hint("`git status` and `git log` show what is there"))
}

/// Neither the index nor the objects change, although git is told of the new files.
pub fn diff(
    context: &Context,
    repository: &Repository,
    checkout: &Worktree,
    params: &DiffParams,
) -> Result<Diff> {
    let index = Index::copy(checkout)?;
    let objects = index.directory.path().join("objects");
    let alternates = [repository.common.join("objects").as_os_str().as_encoded_bytes(), b"\n"].concat();
    let lend = fs::create_dir_all(objects.join("info"))
        .and_then(|()| fs::write(objects.join("info/alternates"), alternates));
    lend.context("cannot make a temporary directory")?;
    let arguments = ["add", "--intent-to-add", "--ignore-errors", "--ignore-removal", "--sparse", "."];
    let adding = index.git(context, &arguments)?.env("GIT_OBJECT_DIRECTORY", &objects).start()?;
    let Standing { base, fork, .. } =
        standing(context, repository, &Created::read(context, repository)?, checkout)?;
    let added = adding.finish()?;
    if !added.status.success() {
        context.warn(format!("some new files may be left out, since {}", added.error()));
    }
    let format = if params.stat { "--stat" } else { "--patch" };
    let mut run = index.git(context, &["diff", "--no-ext-diff", "--numstat", "-z", format])?;
    // With this variable git colours its output just as it would for its own pager.
    run = if params.colour { run.env("GIT_PAGER_IN_USE", "1") } else { run.args(["--no-color"]) };
    let run = run.env("COLUMNS", params.columns.unwrap_or(80).to_string()).args([&fork, "--"]);
    let printed = run.output()?.succeeded()?.stdout;
    let (changed, text) = numstat::split(&printed);
    Ok(Diff {
        path: checkout.path.clone(),
        branch: checkout.branch(context),
        base,
        files: changed,
        text: files::lossy(text.to_vec()),
    })
}

/// The figures of a listing, for each directory that lies in a checkout with a commit.
pub fn states(context: &Context, places: &[&Path]) -> Result<Vec<Option<GitState>>> {
    let checkouts: Vec<_> = places
        .iter()
        .map(|place| (place.is_absolute() && place.is_dir()).then(|| Repository::around(place))?)
        .collect();
    let created: HashMap<_, _> =
        checkouts.iter().flatten().map(|(repository, _)| (&repository.common, OnceLock::new())).collect();
    let one = |around: &Option<(Repository, Option<Worktree>)>| {
        let (repository, Some(checkout)) = around.as_ref()? else { return None };
        let created =
            created[&repository.common].get_or_init(|| context.or_warn(Created::read(context, repository)));
        match state(context, repository, created.as_ref()?, checkout) {
            Err(error) if error.code() == Code::NoBase => None,
            state => context.or_warn(state),
        }
    };
    git::side_by_side(|| checkouts.par_iter().with_max_len(1).map(one).collect())
}

fn state(
    context: &Context,
    repository: &Repository,
    created: &Created,
    checkout: &Worktree,
) -> Result<GitState> {
    let arguments = ["status", "--porcelain", "-z", "--no-renames", "--untracked-files=all"];
    let status = checkout.git(context, &arguments)?.start()?;
    let Standing { fork, ahead, behind, .. } = standing(context, repository, created, checkout)?;
    let status = status.finish()?.succeeded()?.stdout;
    let (new, edited): (Vec<_>, Vec<_>) = git::fields(&status).partition(|entry| entry.starts_with(b"?? "));
    let mut state = GitState { ahead, behind, dirty: !status.is_empty(), added: 0, deleted: 0 };
    if ahead > 0 || !edited.is_empty() {
        // Two trees are compared without a look at any file.
        let sides: &[&str] =
            if edited.is_empty() { &["diff-tree", "-r", &fork, "HEAD"] } else { &["diff-index", &fork] };
        let printed =
            checkout.git(context, sides)?.args(["-M", "--numstat", "-z", "--"]).output()?.succeeded()?.stdout;
        for file in numstat::split(&printed).0 {
            state.added += file.added.unwrap_or(0);
            state.deleted += file.deleted.unwrap_or(0);
        }
    }
    state.added += new
        .iter()
        .map(|entry| lines_of(&checkout.path.join(git::as_path(&entry[3..]))).unwrap_or(0))
        .sum::<u64>();
    Ok(state)
}

/// The lines that git would count for a new file: one for a link, and none for a binary file.
fn lines_of(file: &Path) -> io::Result<u64> {
    let metadata = file.symlink_metadata()?;
    if !metadata.is_file() || metadata.len() > 512 << 20 {
        return Ok(metadata.is_symlink().into());
    }
    let mut reader = BufReader::with_capacity(1 << 16, File::open(file)?);
    if reader.fill_buf()?.iter().take(8000).any(|byte| *byte == 0) {
        return Ok(0);
    }
    let mut count = 0;
    while reader.skip_until(b'\n')? > 0 {
        count += 1;
    }
    Ok(count)
}

//! What a checkout has done since its branch left its base: commits, edits and new files.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::Path;

use anyhow::Context as _;
use rayon::prelude::*;

use super::branches::{self, Created};
use super::index::Index;
use super::standing::{self, MAIN, Standing};
use crate::api::diff::{Diff, DiffParams};
use crate::api::ls::GitState;
use crate::api::{Code, Result};
use crate::host::context::Context;
use crate::host::files;
use crate::host::git::{self, Repository, Worktree, numstat};

const STATUS: &[&str] = &["status", "--porcelain", "-z", "--no-renames", "--untracked-files=all"];

/// The base's name, and the last commit that the checkout shares with it.
fn fork_point(context: &Context, repository: &Repository, checkout: &Worktree) -> Result<(String, String)> {
    for base in standing::bases(context, &Created::read(context, repository)?, checkout) {
        let found = checkout.git(context, &["merge-base", base, "HEAD"])?.output()?.text();
        if let Some(fork) = found.lines().next() {
            let main = || repository.main_branch(context).unwrap_or("HEAD".into());
            return Ok((if base == MAIN { main() } else { branches::short(base).into() }, fork.into()));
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
    let (base, fork) = fork_point(context, repository, checkout)?;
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
    let mut repositories: HashMap<_, (_, Vec<_>)> = HashMap::new();
    for (row, place) in places.iter().enumerate().filter(|(_, place)| place.is_absolute() && place.is_dir()) {
        if let Some((repository, Some(checkout))) = Repository::around(place) {
            repositories
                .entry(repository.common.clone())
                .or_insert((repository, Vec::new()))
                .1
                .push((row, checkout));
        }
    }
    let in_one = |(repository, rows): &(Repository, Vec<(usize, Worktree)>)| -> Vec<_> {
        let checkouts: Vec<_> = rows.iter().map(|(_, checkout)| checkout).collect();
        let status = |checkout: &&Worktree| Ok(checkout.git(context, STATUS)?.output()?.succeeded()?.stdout);
        let (standings, statuses): (_, Vec<Result<_>>) = rayon::join(
            || context.or_warn(standing::of(context, repository, &checkouts)).unwrap_or_default(),
            || checkouts.par_iter().with_max_len(1).map(status).collect(),
        );
        let one =
            |((row, checkout), standing, status): (&(usize, Worktree), Option<Standing>, Result<Vec<u8>>)| {
                let standing = standing?;
                Some((
                    *row,
                    context.or_warn(status.and_then(|status| state(context, checkout, standing, &status)))?,
                ))
            };
        (rows, standings, statuses).into_par_iter().with_max_len(1).filter_map(one).collect()
    };
    let all = || repositories.par_iter().flat_map_iter(|(_, repository)| in_one(repository)).collect();
    let mut found: HashMap<_, _> = git::side_by_side(all)?;
    Ok((0..places.len()).map(|row| found.remove(&row)).collect())
}

fn state(context: &Context, checkout: &Worktree, standing: Standing, status: &[u8]) -> Result<GitState> {
    let Standing { fork, ahead, behind } = standing;
    let (new, edited): (Vec<_>, Vec<_>) = git::fields(status).partition(|entry| entry.starts_with(b"?? "));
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

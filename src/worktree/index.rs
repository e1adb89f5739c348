//! An index of ccs's own for a checkout, so that git can be asked anything and the user's stays as it is.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::PathBuf;

use anyhow::Context as _;
use tempfile::TempDir;

use crate::api::Result;
use crate::host::context::Context;
use crate::host::git::{self, Worktree};
use crate::host::run::Run;

pub struct Index<'a> {
    worktree: &'a Worktree,
    pub directory: TempDir,
}

impl<'a> Index<'a> {
    fn empty(worktree: &'a Worktree) -> Result<Self> {
        let directory = TempDir::with_prefix("ccs-index-").context("cannot make a temporary directory")?;
        Ok(Self { worktree, directory })
    }

    /// A copy of the checkout's own.
    pub fn copy(worktree: &'a Worktree) -> Result<Self> {
        let (index, original) = (Self::empty(worktree)?, worktree.git_dir.join("index"));
        let copy = || {
            let (mut from, mut to) = (File::open(&original)?, File::create(index.file())?);
            io::copy(&mut from, &mut to)?;
            // git trusts only the entries that are older than their index, so the copy must be no newer.
            to.set_modified(from.metadata()?.modified()?)
        };
        match copy() {
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            copied => copied.with_context(|| format!("cannot copy {}", original.display()))?,
        }
        Ok(index)
    }

    fn file(&self) -> PathBuf {
        self.directory.path().join("index")
    }

    pub fn git(&self, context: &Context, arguments: &[&str]) -> Result<Run> {
        // A split index would leave its shared half in the git directory.
        let arguments = [&["-c", "core.splitIndex=false", "-c", "core.safecrlf=false"], arguments].concat();
        Ok(self.worktree.git(context, &arguments)?.env("GIT_INDEX_FILE", self.file()))
    }
}

/// After a checkout of `tree` was cut short: the files that are there, and that git did not write.
pub fn not_written_by_git(context: &Context, worktree: &Worktree, tree: &str) -> Result<Vec<PathBuf>> {
    let index = Index::empty(worktree)?;
    index.git(context, &["read-tree", tree])?.text()?;
    index.git(context, &["update-index", "-q", "--refresh"])?.output()?;
    let arguments = ["diff-files", "-z", "--name-only", "--diff-filter=d", "--ignore-submodules"];
    let differing = index.git(context, &arguments)?.output()?.succeeded()?.stdout;
    let mut found = Vec::new();
    for name in git::fields(&differing) {
        let (file, object) = (worktree.path.join(git::as_path(name)), [b":0:", name].concat());
        // A write that is killed ends at the edge of a page.
        let may_be_cut = file.symlink_metadata().is_ok_and(|file| file.is_file() && file.len() % 4096 == 0);
        let is_cut = may_be_cut && {
            let whole = index.git(context, &["cat-file", "--filters"])?.args([git::as_path(&object)]);
            let whole = whole.output()?.stdout;
            fs::read(&file).is_ok_and(|start| whole.starts_with(&start))
        };
        found.extend((!is_cut).then(|| git::as_path(name).to_owned()));
    }
    Ok(found)
}

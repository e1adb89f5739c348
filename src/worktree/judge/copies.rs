//! Whether an ignored file is only a copy of the main checkout's.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

use crate::host::context::Context;
use crate::host::files;
use crate::host::git::{Repository, Worktree};
use crate::worktree::own::{self, Mark};
use crate::worktree::walk;

pub struct Originals {
    checkout: Option<PathBuf>,
    /// What lies in these may go too, and so is nobody's original.
    passing: [PathBuf; 2],
    mark: Mark,
}

impl Originals {
    pub fn of(context: &Context, repository: &Repository, worktree: &Worktree) -> Self {
        let mark = Mark::read(worktree).unwrap_or_default();
        let source = mark.source.clone().filter(|source| source.exists());
        let checkout = source.or_else(|| repository.main_checkout(context));
        Self { checkout, passing: [own::reserved(repository), worktree.path.clone()], mark }
    }

    /// The main checkout's file of that name. It may only be a link to this very file, or to another worktree's.
    pub fn named(&self, relative: &Path) -> Option<PathBuf> {
        let checkout = self.checkout.as_ref().filter(|checkout| **checkout != self.passing[1])?;
        let is_elsewhere = |original: &PathBuf| {
            original.starts_with(checkout) && checkout.starts_with(&self.passing[0])
                || !self.passing.iter().any(|passing| original.starts_with(passing))
        };
        files::canonical(checkout.join(relative)).ok().filter(is_elsewhere)
    }

    /// Whether the file equals its original, or has not been touched since ccs copied it.
    pub fn cover(&self, file: &Path, relative: &Path) -> io::Result<bool> {
        let metadata = file.symlink_metadata()?;
        let original_link = || {
            self.checkout
                .as_ref()
                .filter(|checkout| !file.starts_with(checkout))?
                .join(relative)
                .read_link()
                .ok()
        };
        if metadata.is_symlink() && original_link() == Some(file.read_link()?) {
            return Ok(true);
        }
        let Some(copy) = self.named(relative) else { return Ok(false) };
        if relative.to_str().and_then(|name| self.mark.copied.get(name)) == Some(&walk::changed(&metadata)) {
            return Ok(true);
        }
        if metadata.is_symlink() {
            return Ok(files::canonical(file).is_ok_and(|target| target == copy));
        }
        let other = copy.metadata()?;
        if !metadata.is_file() || !other.is_file() || other.len() != metadata.len() {
            return Ok(false);
        }
        let (mut ours, mut theirs) = (BufReader::new(File::open(file)?), BufReader::new(File::open(copy)?));
        loop {
            let (a, b) = (ours.fill_buf()?, theirs.fill_buf()?);
            let length = a.len().min(b.len());
            if length == 0 || a[..length] != b[..length] {
                return Ok(a.is_empty() && b.is_empty());
            }
            ours.consume(length);
            theirs.consume(length);
        }
    }
}

//! What `discard` has saved of a worktree.
//!
//! The commits and the uncommitted work are under a ref in the repository. Whatever a checkout would not
//! give back as it was is moved to a private directory. So secrets never get among git's objects, and
//! neither a filter nor a line ending comes between a file and its return.

use std::fs;
use std::io::{self, ErrorKind};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use anyhow::Context as _;
use serde::{Deserialize, Serialize};

use super::journal::Journal;
use super::{snapshot, walk};
use crate::api::Result;
use crate::host::context::Context;
use crate::host::git::{self, Repository, Worktree};
use crate::host::{clock, failpoint, files};
use crate::rules::slug::{base_name, sanitise};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Discarded {
    pub name: String,
    /// As `YYYY-MM-DDTHH:MM:SSZ`.
    pub at: String,
    pub repo: PathBuf,
    /// Where the worktree was.
    pub path: PathBuf,
    pub branch: Option<String>,
    pub head: String,
    /// The branch's section of git's config, which goes with the branch.
    pub(super) config: Vec<(String, String)>,
    /// Each hidden edit's file, after the option that hid it.
    pub(super) flags: Vec<(String, Vec<u8>)>,
    #[serde(skip)]
    directory: PathBuf,
}

/// What a checkout would not give back as it is.
pub(super) struct Apart<'a> {
    pub files: &'a std::collections::BTreeSet<PathBuf>,
    /// Each hidden edit's file, after the option that hid it.
    pub flags: &'a [(&'static str, PathBuf)],
}

fn store(context: &Context) -> PathBuf {
    context.state_dir().join("discarded")
}

pub fn reference(name: &str) -> String {
    format!("refs/ccs/discarded/{name}")
}

impl Discarded {
    pub fn find(context: &Context, name: &str) -> Option<Self> {
        let directory = (!name.is_empty() && sanitise(name) == name).then(|| store(context).join(name))?;
        let found: Self =
            serde_json::from_str(&files::read_text(&directory.join("note.json")).ok()??).ok()?;
        (found.name == name).then_some(Self { directory, ..found })
    }

    pub(super) fn of(context: &Context, journal: &Journal) -> Option<Self> {
        Self::find(context, journal.discard.as_ref()?)
    }

    /// By name.
    pub fn all(context: &Context) -> Vec<Self> {
        let found = files::entries(&store(context))
            .filter_map(|entry| Self::find(context, entry.file_name().to_str()?));
        let mut all: Vec<_> = found.collect();
        all.sort_by(|a, b| a.name.cmp(&b.name));
        all
    }

    /// Where the files lie that were moved out of the worktree.
    pub fn files(&self) -> PathBuf {
        self.directory.join("files")
    }

    pub fn undo_line(&self) -> String {
        format!("ccs discard --undo {}", self.name)
    }

    /// Reserves a name such as `api--fix-20260131-120000`.
    pub(super) fn draw_name(
        context: &Context,
        repository: &Repository,
        worktree: &Worktree,
    ) -> Result<String> {
        let time = clock::now_iso().replace(['-', ':', 'Z'], "").replace('T', "-");
        let [repo, place] = [&git::name_of(&repository.top), &worktree.path]
            .map(|path| format!("{:.80}", sanitise(base_name(path))));
        let mut name = format!("{repo}--{place}-{time}").trim_start_matches('-').to_owned();
        files::make_private_dir(&store(context))?;
        loop {
            match fs::DirBuilder::new().mode(0o700).create(store(context).join(&name)) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => name.push('x'),
                made => {
                    return Ok(made
                        .map(|()| name)
                        .with_context(|| format!("cannot write in {}", store(context).display()))?);
                }
            }
        }
    }

    /// Makes the ref and the note. The files are taken later, when nothing can reach them by their paths.
    pub(super) fn save(
        context: &Context,
        repository: &Repository,
        worktree: &Worktree,
        name: &str,
        apart: &Apart,
    ) -> Result<()> {
        let commit =
            snapshot::save(context, worktree, &format!("ccs discard: {}", worktree.path.display()), &[])?;
        let head = repository.commits(context, &[format!("{commit}^")])?.remove(0).unwrap_or_default();
        repository.git(context, &["update-ref", &reference(name), &commit, ""])?.text()?;
        failpoint::reach("discard-referenced");
        let branch = worktree.branch(context);
        let listing = repository
            .ask(context, &["config", "--local", "--null", "--get-regexp", r"^branch\."])?
            .output()?
            .text();
        let is_its = |(key, _): &(&str, &str)| {
            key.strip_prefix("branch.").and_then(|key| key.rsplit_once('.')).map(|(name, _)| name)
                == branch.as_deref()
        };
        let config = listing.split('\0').filter_map(|entry| entry.split_once('\n')).filter(is_its);
        let flag = |(flag, file): &(&str, PathBuf)| {
            ((*flag).to_owned(), file.as_os_str().as_encoded_bytes().to_vec())
        };
        let note = Self {
            name: name.to_owned(),
            at: clock::now_iso(),
            repo: repository.top.clone(),
            path: worktree.path.clone(),
            config: config.map(|(key, value)| (key.to_owned(), value.to_owned())).collect(),
            branch,
            head,
            flags: apart.flags.iter().map(flag).collect(),
            directory: store(context).join(name),
        };
        let list = note.directory.join("list");
        let write = || {
            fs::write(&list, git::zero_ended(apart.files)).and_then(|()| fs::File::open(&list)?.sync_all())
        };
        write().with_context(|| format!("cannot write {}", list.display()))?;
        files::replace(
            &note.directory.join("note.json"),
            &serde_json::to_string(&note).expect("plain data"),
        )?;
        failpoint::reach("discard-saved");
        Ok(())
    }

    /// Moves the listed files out of the worktree's directory. A repeat moves those that are left.
    pub(super) fn take_files(&self, from: &Path) -> Result<()> {
        // On another file system, the original goes with the rest of the directory.
        self.fetch(from, |file, kept| fs::rename(file, kept).or_else(|_| walk::copy_over(file, kept)))
    }

    /// Saves a worktree that stays where it is.
    pub(super) fn copy(
        context: &Context,
        repository: &Repository,
        worktree: &Worktree,
        apart: &Apart,
    ) -> Result<Option<Self>> {
        let name = Self::draw_name(context, repository, worktree)?;
        Self::save(context, repository, worktree, &name, apart)?;
        Self::find(context, &name)
            .map(|saved| saved.fetch(&worktree.path, walk::copy_apart).map(|()| saved))
            .transpose()
    }

    fn fetch(&self, from: &Path, how: fn(&Path, &Path) -> io::Result<()>) -> Result<()> {
        let list = self.directory.join("list");
        for name in git::fields(&fs::read(&list).with_context(|| format!("cannot read {}", list.display()))?)
            .map(git::as_path)
        {
            let (file, kept) = (from.join(name), self.files().join(name));
            // A link may have taken the place of a directory that git still lists files in.
            let is_inside = file.parent().is_some_and(|parent| files::canonical_or_same(parent) == parent);
            let take = || -> io::Result<()> {
                fs::create_dir_all(kept.parent().unwrap_or(&kept))?;
                how(&file, &kept)
            };
            if is_inside && file.symlink_metadata().is_ok() {
                take().with_context(|| format!("cannot move {} to {}", file.display(), kept.display()))?;
                failpoint::reach("discard-moving");
            }
        }
        Ok(())
    }

    /// Drops what was saved for a removal that did not take place. Anything that holds files stays.
    pub(super) fn abandon(context: &Context, repository: &Repository, name: &str) -> Result<()> {
        let directory = store(context).join(sanitise(name));
        if name.is_empty() || directory.join("files").exists() {
            return Ok(());
        }
        delete(context, Some(repository), name, &directory)
    }

    /// Deletes it for good.
    pub fn delete(&self, context: &Context) -> Result<()> {
        delete(context, Repository::at(&self.repo).as_ref(), &self.name, &self.directory)
    }

    /// The worktree, if its removal has yet to be finished.
    pub fn half_removed(&self) -> Option<Worktree> {
        let is_this = |worktree: &Worktree| {
            Journal::read(worktree).is_some_and(|journal| journal.discard.as_ref() == Some(&self.name))
        };
        Repository::at(&self.repo)?.linked_at(&self.path).filter(is_this)
    }
}

/// The note goes last but for the directory, so that a repeat finds whatever is left.
fn delete(context: &Context, repository: Option<&Repository>, name: &str, directory: &Path) -> Result<()> {
    if let Some(repository) = repository {
        repository.git(context, &["update-ref", "-d", &reference(name)])?.text()?;
    }
    [directory.join("files"), directory.to_owned()]
        .iter()
        .filter(|part| part.exists())
        .try_for_each(|part| walk::delete(part))
}

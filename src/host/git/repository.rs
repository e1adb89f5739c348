//! A repository and its worktrees, in each of the layouts that people use, read from git's own files.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::linked::{self, line};
use crate::api::Result;
use crate::host::context::Context;
use crate::host::files;
use crate::host::run::Run;

/// What git leaves in a checkout's git directory while it is in the middle of something.
const UNDER_WAY: &[(&str, &str)] = &[
    ("rebase-merge", "a rebase"),
    ("rebase-apply", "a rebase or `git am`"),
    ("MERGE_HEAD", "a merge"),
    ("MERGE_AUTOSTASH", "a merge"),
    ("CHERRY_PICK_HEAD", "a cherry-pick"),
    ("REVERT_HEAD", "a revert"),
    ("sequencer", "a cherry-pick or revert"),
    ("BISECT_LOG", "a bisect"),
    ("index.lock", "a git command"),
];

#[derive(Debug, Clone, PartialEq)]
pub struct Repository {
    /// The main checkout. For a bare repository it is the git directory, or the `shop` of `shop/.bare`.
    pub top: PathBuf,
    /// The git directory that all its checkouts share. Both paths are canonical.
    pub common: PathBuf,
    pub is_bare: bool,
}

/// A checkout, be it the main one. Its directory may be gone.
#[derive(Debug, Clone, PartialEq)]
pub struct Worktree {
    pub path: PathBuf,
    pub git_dir: PathBuf,
}

/// A value in the `core` section of a git directory's own config.
fn core(common: &Path, key: &str) -> Option<String> {
    let in_file = |name: &&str| {
        let config = files::read_lines(&common.join(name)).ok()?;
        let section = config.split("[core]").nth(1)?.split("\n[").next()?;
        let mut pairs = section.lines().filter_map(|line| line.split_once('='));
        pairs.find(|(name, _)| name.trim() == key).map(|(_, value)| value.trim().trim_matches('"').to_owned())
    };
    // git moves these keys to the second file when a worktree gets a config of its own.
    ["config", "config.worktree"].iter().find_map(in_file)
}

fn is_bare(common: &Path) -> bool {
    core(common, "bare").as_deref() == Some("true")
}

impl Repository {
    fn new(top: &Path, common: PathBuf, is_bare: bool) -> Option<Self> {
        Some(Self { top: files::canonical(top).ok().filter(|top| top.to_str().is_some())?, common, is_bare })
    }

    /// The repository of a shared git directory, if that tells where its top is.
    pub fn of_common(common: &Path) -> Option<Self> {
        let common = files::canonical(common).ok()?;
        let (parent, is_bare) = (common.parent()?, is_bare(&common));
        let top = if is_bare {
            let is_named = || linked::git_dir(parent).and_then(|named| files::canonical(named).ok());
            let is_held =
                common.ends_with(".bare") || common.ends_with(".git") || is_named().as_ref() == Some(&common);
            if is_held { parent.to_owned() } else { common.clone() }
        } else if let Some(checkout) = core(&common, "worktree") {
            // A submodule's git directory lies inside its parent's, and says where its checkout is.
            common.join(checkout)
        } else {
            common.ends_with(".git").then(|| parent.to_owned())?
        };
        Self::new(&top, common, is_bare)
    }

    /// The repository whose top or bare git directory this is. None for a linked worktree.
    pub fn at(top: &Path) -> Option<Self> {
        let own = Some(top.join(".git")).filter(|own| own.is_dir()).or_else(|| linked::git_dir(top));
        let bare = || {
            let is_one = |common: &PathBuf| common.join("HEAD").is_file() && is_bare(common);
            [top.to_owned(), top.join(".bare")]
                .iter()
                .find(|common| is_one(common))
                .and_then(|common| Self::of_common(common))
        };
        let Some(common) = own else { return bare() };
        let common = files::canonical(common).ok().filter(|common| !common.join("commondir").exists())?;
        let is_bare = is_bare(&common);
        Self::new(top, common, is_bare)
    }

    /// The nearest repository from a canonical directory upward, and the checkout that the directory lies in.
    pub fn around(directory: &Path) -> Option<(Self, Option<Worktree>)> {
        directory.ancestors().find_map(Self::here)?
    }

    /// The repositories around many directories, which need not exist. None is looked at twice.
    pub fn around_each<'a>(directories: impl IntoIterator<Item = &'a Path>) -> Vec<Self> {
        let mut seen = HashSet::new();
        let around = |directory: &'a Path| {
            directory.ancestors().take_while(|above| seen.insert(*above)).find_map(Self::here)?
        };
        directories.into_iter().filter_map(around).map(|(repository, _)| repository).collect()
    }

    /// None if this is no top of anything. The inner None is for a checkout whose repository cannot be told.
    fn here(top: &Path) -> Option<Option<(Self, Option<Worktree>)>> {
        if let Some(repository) = Self::at(top) {
            let main = repository.main();
            return Some(Some((repository, main)));
        }
        top.join(".git").exists().then(|| {
            let git_dir = files::canonical(linked::git_dir(top)?).ok()?;
            let repository = Self::of_common(linked::common_of(&git_dir)?)?;
            Some((repository, Some(Worktree { path: top.to_owned(), git_dir })))
        })
    }

    fn main(&self) -> Option<Worktree> {
        (!self.is_bare).then(|| Worktree { path: self.top.clone(), git_dir: self.common.clone() })
    }

    /// Whether its checkouts lie side by side in its top, as in `shop/.bare`, `shop/main` and `shop/fix`.
    pub fn has_siblings(&self) -> bool {
        self.is_bare && self.top != self.common
    }

    /// The directory under which Claude Code keeps its trust in all the checkouts.
    pub fn trust_place(&self) -> &Path {
        if self.is_bare && !self.common.ends_with(".git") { &self.common } else { &self.top }
    }

    /// The linked worktrees, by path.
    pub fn linked(&self) -> Vec<Worktree> {
        let registered = |entry: std::fs::DirEntry| {
            let git_dir = entry.path();
            let link = git_dir.join(OsStr::from_bytes(&line(&git_dir.join("gitdir"))?));
            let path = link.parent()?;
            // A link that has taken the directory's place is not followed.
            let path = files::respelled(files::canonical_or_same(path.parent()?).join(path.file_name()?));
            path.to_str().is_some().then_some(Worktree { path, git_dir })
        };
        let mut found: Vec<_> =
            files::entries(&self.common.join("worktrees")).filter_map(registered).collect();
        found.sort_by(|a, b| a.path.cmp(&b.path));
        found
    }

    pub fn linked_at(&self, place: &Path) -> Option<Worktree> {
        self.linked().into_iter().find(|worktree| worktree.path == place)
    }

    /// The checkouts that are on a branch, or will return to it.
    pub fn checkouts_of(&self, context: &Context, branch: &str) -> Vec<Worktree> {
        let all = self.main().into_iter().chain(self.linked());
        all.filter(|checkout| checkout.home_branch(context).as_deref() == Some(branch)).collect()
    }

    /// The main checkout's branch, or the one that a bare repository's HEAD names.
    pub fn main_branch(&self, context: &Context) -> Option<String> {
        linked::branch(context, &self.common)
    }

    /// The main checkout. In a bare repository, the checkout of its main branch stands in.
    pub fn main_checkout(&self, context: &Context) -> Option<PathBuf> {
        let stand_in = || self.checkouts_of(context, &self.main_branch(context)?).into_iter().next();
        self.main().or_else(stand_in).map(|checkout| checkout.path)
    }

    /// git as the user would run it at the top.
    pub fn git(&self, context: &Context, arguments: &[&str]) -> Result<Run> {
        let run = super::slow(context, &self.top, arguments)?;
        Ok(if self.is_bare { run.env("GIT_DIR", &self.common) } else { run })
    }

    /// git for a look at the repository.
    pub fn ask(&self, context: &Context, arguments: &[&str]) -> Result<Run> {
        Ok(literal(self.git(context, arguments)?))
    }

    /// git for a worktree's refs and index, which works whether or not its directory is there.
    pub fn ask_for(&self, context: &Context, worktree: &Worktree, arguments: &[&str]) -> Result<Run> {
        Ok(self.ask(context, arguments)?.env("GIT_DIR", &worktree.git_dir))
    }

    /// The commit that each name stands for.
    pub fn commits<S: AsRef<str>>(&self, context: &Context, names: &[S]) -> Result<Vec<Option<String>>> {
        let run = self.ask(context, &["cat-file", "--batch-check=%(objectname)"])?;
        let found = run.input(super::lines(names)).text()?;
        let mut found = found.lines().map(|line| super::is_object_id(line).then(|| line.to_owned()));
        Ok(names.iter().map(|_| found.next().flatten()).collect())
    }
}

impl Worktree {
    /// Its path as git has written it down, unless that is relative.
    pub fn noted_path(&self) -> Option<PathBuf> {
        let link = line(&self.git_dir.join("gitdir"))?;
        super::as_path(&link).parent().filter(|path| path.is_absolute()).map(Path::to_owned)
    }

    /// The branch that it is on.
    pub fn branch(&self, context: &Context) -> Option<String> {
        linked::branch(context, &self.git_dir)
    }

    /// The same, or the branch that a rebase or a bisect has left for a while.
    pub fn home_branch(&self, context: &Context) -> Option<String> {
        let noted = |note: &&str| {
            let name = String::from_utf8(line(&self.git_dir.join(note))?).ok()?;
            Some(name.strip_prefix("refs/heads/").unwrap_or(&name).to_owned())
        };
        let notes = ["rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START"];
        self.branch(context).or_else(|| notes.iter().find_map(noted))
    }

    /// What git is in the middle of there.
    pub fn under_way(&self) -> Option<&'static str> {
        let names: Vec<_> = files::entries(&self.git_dir).map(|entry| entry.file_name()).collect();
        UNDER_WAY.iter().find(|(name, _)| names.iter().any(|present| present == name)).map(|(_, what)| *what)
    }

    pub fn is_linked_from(&self, directory: &Path) -> bool {
        let named = linked::git_dir(directory).and_then(|git_dir| files::canonical(git_dir).ok());
        named.as_ref() == Some(&self.git_dir)
    }

    /// git as the user would run it there, hooks and all.
    pub fn git(&self, context: &Context, arguments: &[&str]) -> Result<Run> {
        super::slow(context, &self.path, arguments)
    }

    /// git for a look at the directory, whatever `core.worktree` says.
    pub fn ask(&self, context: &Context, arguments: &[&str]) -> Result<Run> {
        let run = literal(self.git(context, arguments)?);
        Ok(run.env("GIT_DIR", &self.git_dir).env("GIT_WORK_TREE", &self.path))
    }
}

/// git as it sees the real objects, and without a partial clone's trips to the network.
fn literal(run: Run) -> Run {
    run.env("GIT_NO_LAZY_FETCH", "1").env("GIT_NO_REPLACE_OBJECTS", "1")
}

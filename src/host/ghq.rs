//! ghq's directory layout, read without ghq.

use std::collections::HashSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::context::{Context, Slot};
use super::{files, git};
use crate::api::Result;
use crate::rules::settings::{Key, expand_home};

/// What marks a repository's top, besides `.git`.
const OTHER_MARKS: &[&str] = &[".hg", ".svn", ".bzr", ".pijul", "_darcs", ".fslckout", "_FOSSIL_", "CVS"];

pub struct Ghq {
    /// Canonical.
    pub roots: Vec<PathBuf>,
    repositories: OnceLock<Vec<PathBuf>>,
    shared_names: OnceLock<HashSet<OsString>>,
}

impl Ghq {
    /// The caller's layout, read once for the request.
    pub fn of(context: &Context) -> Result<&Self> {
        let read = || {
            Ok(Self { roots: roots(context)?, repositories: OnceLock::new(), shared_names: OnceLock::new() })
        };
        context.kept::<Result<Self>>(Slot::Ghq, read).as_ref().map_err(Clone::clone)
    }

    /// What `ghq list -p` would print. A symlink to a repository is listed as the link.
    pub fn repositories(&self) -> &[PathBuf] {
        self.repositories.get_or_init(|| {
            let mut found = Vec::new();
            self.roots.iter().for_each(|root| walk(root, true, &mut found));
            found.sort_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
            found.dedup();
            found
        })
    }

    /// Whether a canonical path lies below one of the roots.
    pub fn holds(&self, place: &Path) -> bool {
        self.roots.iter().any(|root| place != root && place.starts_with(root))
    }

    /// Whether several repositories have this directory's name.
    pub fn shares_name(&self, place: &Path) -> bool {
        let shared = self.shared_names.get_or_init(|| {
            let mut seen = HashSet::new();
            let names = self.repositories().iter().filter_map(|repository| repository.file_name());
            names.filter(|name| !seen.insert(*name)).map(OsString::from).collect()
        });
        place.file_name().is_some_and(|name| shared.contains(name))
    }
}

/// The roots as they are configured, with the one for new repositories first. They may not exist.
fn configured(context: &Context) -> Result<Vec<PathBuf>> {
    let mut roots: Vec<String> = Vec::new();
    if let Some(list) = context.variable("GHQ_ROOT") {
        roots.extend(list.split(':').map(str::to_owned));
    } else {
        let mut has_primary = false;
        if context.program(Key::GitBin).is_ok() {
            // From `/`, no repository's own config can name a root, and so have its directory trusted.
            let arguments = ["config", "--null", "--path", "--get-regexp", r"^ghq\.(.+\.)?root$"];
            let listing = git::command(context, Path::new("/"), &arguments)?.output()?.text();
            for (key, root) in listing.split('\0').filter_map(|pair| pair.split_once('\n')) {
                has_primary |= key == "ghq.root";
                // Of several, ghq prefers the last.
                roots.insert(if key == "ghq.root" { 0 } else { roots.len() }, root.to_owned());
            }
        }
        if !has_primary {
            roots.insert(0, "~/ghq".to_owned());
        }
    }
    let absolute = |root: &String| context.absolute(expand_home(&context.caller.env, root));
    Ok(roots.iter().filter(|root| !root.is_empty()).map(absolute).collect())
}

/// Where ghq puts a new repository.
pub fn primary_root(context: &Context) -> Result<PathBuf> {
    Ok(configured(context)?.into_iter().next().unwrap_or_else(|| context.home().join("ghq")))
}

fn roots(context: &Context) -> Result<Vec<PathBuf>> {
    let mut roots: Vec<_> =
        configured(context)?.iter().filter_map(|root| files::canonical(root).ok()).collect();
    roots.sort();
    roots.dedup();
    Ok(roots)
}

fn walk(directory: &Path, is_root: bool, found: &mut Vec<PathBuf>) {
    let entries: Vec<_> = files::entries(directory).collect();
    if !is_root && entries.iter().any(|entry| OTHER_MARKS.iter().any(|mark| entry.file_name() == *mark)) {
        return found.push(files::respelled(directory.to_owned()));
    }
    for entry in entries {
        let Some(kind) = entry.file_type().ok().filter(|kind| !kind.is_file()) else { continue };
        let path = entry.path();
        let is_bare = || path.extension().is_some_and(|extension| extension == "git") && path.is_dir();
        if path.join(".git").exists() || is_bare() || path.join(".bare/HEAD").exists() {
            found.push(files::respelled(path));
        } else if kind.is_dir() {
            walk(&path, false, found);
        }
    }
}

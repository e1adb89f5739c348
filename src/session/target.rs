//! From what the caller typed to a directory and its slug.

mod checkouts;
pub mod named;

use std::path::{Path, PathBuf};

pub use self::checkouts::{Checkout, known_repositories};
pub use self::named::Ended;
use crate::api::{Code, Error, Result, Slug};
use crate::host::context::Context;
use crate::host::ghq::Ghq;
use crate::host::git::{self, Repository, linked};
use crate::host::{files, records, scratch, system};
use crate::rules::settings::{Key, expand_home};
use crate::rules::{slug, target};
use crate::worktree::make::Wanted;

#[derive(Debug, Clone, PartialEq)]
pub enum Kind {
    Directory,
    /// A worktree, which may not exist yet.
    Branch(Wanted),
    /// A scratch directory that does not exist yet.
    Scratch,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Target {
    /// Canonical.
    pub place: PathBuf,
    /// The slug, unless another directory's session holds it.
    pub slug: Slug,
    pub kind: Kind,
}

impl Target {
    /// Takes exactly one of a target and `tmp`.
    pub fn either(context: &Context, target: Option<&str>, tmp: bool) -> Result<Self> {
        match (target, tmp) {
            (Some(target), false) => Self::resolve(context, target),
            (None, true) => Ok(Self::scratch(context)),
            _ => Err(Code::Usage
                .error("give either a target or --tmp")
                .hint("a target is a path, a ghq repository or repo@branch")),
        }
    }

    pub fn resolve(context: &Context, typed: &str) -> Result<Self> {
        if typed.is_empty() || typed.len() > 4096 || typed.contains('\0') {
            return Err(Code::Usage
                .error("the target is empty, or is no possible path")
                .hint("use . for the current directory"));
        }
        let typed = &expand_home(&context.caller.env, typed);
        if typed == context.settings.text(Key::HubSlug) {
            return Err(reserved_for_hub(typed));
        }
        if typed == "tmp" {
            let named = target::matching(Ghq::of(context)?.repositories(), typed);
            return match named[..] {
                [] => Ok(Self::scratch(context)),
                _ => {
                    Err(ambiguous(typed, &named)
                        .hint("name one of these, or use --tmp for a scratch directory"))
                }
            };
        }
        if !context.absolute(typed).is_dir()
            && let Some((repo, branch)) = target::split_branch(typed)?
        {
            return Self::branch(context, &directory(context, repo)?, branch);
        }
        let place = directory(context, typed)?;
        Ok(Self { slug: slug_of(context, &place)?, place, kind: Kind::Directory })
    }

    fn scratch(context: &Context) -> Self {
        let place = scratch::draw(context);
        Self { slug: slug::of_scratch(&place), place, kind: Kind::Scratch }
    }

    fn branch(context: &Context, directory: &Path, branch: &str) -> Result<Self> {
        context.program(Key::GitBin)?;
        let (repository, through) = Repository::around(directory).ok_or_else(|| {
            let message = format!("{} is not a git repository", directory.display());
            Code::NotARepository.error(message).hint("leave out the @branch, or run `git init` there")
        })?;
        let top = &repository.top;
        if top != directory && !repository.is_bare {
            context.warn(format!(
                "using the main repository, {}, for {}",
                top.display(),
                directory.display()
            ));
        }
        // On a Mac, git joins the accents in its arguments too.
        let usual = system::current().usual_spelling(branch.as_ref());
        let branch = usual.as_deref().and_then(Path::to_str).unwrap_or(branch);
        let slug = slug_in(context, top, branch)?;
        let wanted = Wanted::new(context, repository, through, branch);
        Ok(Self { place: wanted.place.clone(), slug, kind: Kind::Branch(wanted) })
    }
}

pub fn reserved_for_hub(what: &str) -> Error {
    Code::Reserved
        .error(format!("{what} is reserved for the hub"))
        .hint("`ccs hub up` starts it, and `ccs hub attach` shows it")
}

/// The slug of a canonical directory, however it was reached.
pub fn slug_of(context: &Context, place: &Path) -> Result<Slug> {
    match linked::worktree(context, place) {
        Some(worktree) => slug_in(context, &worktree.repo, &worktree.branch),
        None => plain_slug(context, place),
    }
}

/// The slug of a branch's worktree. Those of `shop.git` are named after `shop`.
pub fn slug_in(context: &Context, top: &Path, branch: &str) -> Result<Slug> {
    Ok(slug::of_worktree(&plain_slug(context, &git::name_of(top))?, branch))
}

fn plain_slug(context: &Context, place: &Path) -> Result<Slug> {
    if scratch::is_scratch(context, place) {
        return Ok(slug::of_scratch(place));
    }
    Ok(slug::of_directory(place, Ghq::of(context)?.shares_name(place), context.settings.text(Key::HubSlug)))
}

fn ambiguous(typed: &str, paths: &[&Path]) -> Error {
    Code::Ambiguous.error(format!(
        "\"{typed}\" is ambiguous; it could be:\n  {}",
        target::short_names(paths).join("\n  ")
    ))
}

/// The main checkouts of the repositories in which ccs has started a conversation.
pub fn used_repositories(context: &Context) -> Vec<PathBuf> {
    let records = context.or_warn(records::launched(context)).unwrap_or_default();
    let places = records.iter().filter(|record| !record.hub).map(|record| record.path.as_path());
    let around = Repository::around_each(places.filter(|place| place.is_absolute()));
    around.into_iter().map(|repository| repository.top).collect()
}

/// The canonical directory for a path or a repository's name.
fn directory(context: &Context, typed: &str) -> Result<PathBuf> {
    let mut path = context.absolute(typed);
    if !path.is_dir() && target::is_explicit_path(typed) {
        return Err(Code::NoDirectory
            .error(format!("there is no directory {typed}"))
            .hint("check the path, or create it first"));
    }
    if !path.is_dir() {
        let mut named = target::matching(Ghq::of(context)?.repositories(), typed);
        let used = if named.is_empty() { used_repositories(context) } else { Vec::new() };
        named.extend(target::matching(&used, typed));
        // A repository and a link to it are one place.
        let mut places = std::collections::HashSet::new();
        named.retain(|path| places.insert(files::canonical(path).ok()));
        path = match named[..] {
            [only] => only.to_owned(),
            [] => {
                let message =
                    format!("\"{typed}\" is neither a directory here nor a repository that ghq or ccs knows");
                return Err(Code::UnknownTarget
                    .error(message)
                    .hint("give its path, or fetch it with `ghq get`"));
            }
            _ => return Err(ambiguous(typed, &named).hint("name one of these")),
        };
    }
    let place = files::canonical(&path)
        .map_err(|error| Code::NoDirectory.error(format!("cannot open {typed}: {error}")))?;
    if place.to_str().is_none() {
        return Err(Code::NoDirectory
            .error(format!("the path {} is not UTF-8", place.display()))
            .hint("rename it"));
    }
    Ok(place)
}

//! The names that exist right now. They are read without this machine's server, which a key press should not
//! start, and whatever goes wrong only leaves them out.

use std::collections::HashMap;
use std::path::PathBuf;

use ccs::api::Slug;
use ccs::api::ls::LsParams;
use ccs::host::context::Context;
use ccs::host::ghq::Ghq;
use ccs::host::tmux;
use ccs::rules::hosts::Host;
use ccs::rules::settings::Key;
use ccs::rules::target;
use ccs::session::target::{Kind, Target, used_repositories};

use crate::client::Client;
use crate::machine::{self, Machine};

pub fn slugs() -> Vec<String> {
    let context = Context::local();
    let names = tmux::run(&context, &[&["list-sessions", "-F", "#{session_name}"]]).unwrap_or_default();
    let prefix = context.settings.text(Key::Prefix);
    names.lines().filter_map(|name| name.strip_prefix(prefix)).map(str::to_owned).collect()
}

pub fn hosts() -> Vec<String> {
    machine::known(&Context::local()).unwrap_or_default().iter().map(Host::to_string).collect()
}

/// None if the word is for this machine. Otherwise that machine's slugs, if they are wanted.
pub fn elsewhere(given: Option<&str>, typed: &str, wants_slugs: bool) -> Option<Vec<String>> {
    let prefix =
        typed.split_once(':').map(|(host, _)| host).filter(|host| hosts().iter().any(|known| known == host));
    let name = prefix.or(given)?;
    let slugs = || {
        let machine =
            Machine::other(&Context::local(), Host::new(name).ok().filter(|_| wants_slugs)?).ok()?;
        let rows = Client::impatient(&machine).ok()?.call(LsParams::default()).ok()?.sessions;
        let name = |slug: Slug| if prefix.is_some() { machine.name(&slug) } else { slug.into() };
        Some(rows.into_iter().filter_map(|row| row.slug).map(name).collect())
    };
    Some(slugs().unwrap_or_default())
}

/// The repositories whose names begin as `typed` does, or after a `@` the branches of one.
pub fn targets(typed: &str) -> Vec<String> {
    let context = Context::local();
    let Some((repo, _)) = typed.rsplit_once('@') else {
        return if is_path(typed) { Vec::new() } else { repositories(&context, typed) };
    };
    // Any branch will do, to learn which repository the verbs would take.
    let Ok(Target { kind: Kind::Branch(wanted), .. }) = Target::resolve(&context, &format!("{repo}@any"))
    else {
        return Vec::new();
    };
    let arguments = ["for-each-ref", "--format=%(refname)", "refs/heads", "refs/remotes"];
    let references =
        wanted.repository.git(&context, &arguments).and_then(|git| git.text()).unwrap_or_default();
    let mut branches: Vec<_> = references
        .lines()
        .filter_map(|name| {
            name.strip_prefix("refs/heads/")
                .or_else(|| Some(name.strip_prefix("refs/remotes/")?.split_once('/')?.1))
        })
        .filter(|branch| *branch != "HEAD")
        .map(|branch| format!("{repo}@{branch}"))
        .collect();
    branches.sort();
    branches.dedup();
    branches
}

pub fn is_path(typed: &str) -> bool {
    target::is_explicit_path(typed) || typed.starts_with("~/")
}

fn repositories(context: &Context, typed: &str) -> Vec<String> {
    let in_ghq = Ghq::of(context).map(Ghq::repositories).unwrap_or_default();
    let reserved = ["tmp", context.settings.text(Key::HubSlug)];
    let mut used = used_repositories(context);
    used.sort();
    used.dedup();
    // A name that ghq has means ghq's repository.
    let others =
        names(&used, &reserved, typed).into_iter().filter(|name| target::matching(in_ghq, name).is_empty());
    names(in_ghq, &reserved, typed).into_iter().chain(others).collect()
}

/// Each repository by the shortest name that means it alone; by a longer one if none of those fits `typed`.
fn names(repositories: &[PathBuf], reserved: &[&str], typed: &str) -> Vec<String> {
    fn endings(path: &str) -> impl Iterator<Item = &str> {
        path.rmatch_indices('/').take(3).map(|(slash, _)| &path[slash + 1..])
    }
    let paths = || repositories.iter().filter_map(|path| path.to_str());
    let mut uses: HashMap<&str, usize> = HashMap::new();
    for name in paths().flat_map(endings).chain(reserved.iter().copied()) {
        *uses.entry(name).or_default() += 1;
    }
    let fitting = |tries: usize| -> Vec<String> {
        let name = |path| {
            endings(path).filter(|name| uses[name] == 1).take(tries).find(|name| name.starts_with(typed))
        };
        paths().filter_map(name).map(str::to_owned).collect()
    };
    Some(fitting(1)).filter(|names| !names.is_empty()).unwrap_or_else(|| fitting(3))
}

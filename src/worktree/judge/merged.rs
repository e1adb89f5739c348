//! Which branches are merged, by ancestry or as a squash. The number of git processes does not grow with
//! the number of branches, except for those that have merged the main line into themselves.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use crate::api::Result;
use crate::host::context::Context;
use crate::host::git::{Repository, lines};
use crate::rules::gc::squash::{self, Changes, Edit, Graph};
use crate::rules::gc::worktree::Finished;

/// Naming the paths spares git the rest of each commit, as long as they are few.
const MAX_PATHSPECS: usize = 100;

struct Branch<'a> {
    tip: &'a str,
    /// Where it left the main line.
    base: String,
    /// It has merged the main line into itself since it began.
    has_caught_up: bool,
    changes: Changes,
}

/// Those of `tips` whose changes are in one of `targets`.
pub fn among(
    context: &Context,
    repository: &Repository,
    tips: &[&str],
    targets: &[String],
) -> Result<HashMap<String, Finished>> {
    let git = Git { context, repository };
    let tips: BTreeSet<_> = tips.iter().copied().collect();
    let elsewhere: Vec<_> =
        tips.iter().copied().filter(|tip| !targets.iter().any(|target| target == tip)).collect();
    let listing = git.commits(&elsewhere, targets)?;
    let unmerged = Graph::parse(&listing);
    let (mut found, mut branches) = (HashMap::new(), Vec::new());
    for tip in tips {
        if !unmerged.holds(tip) {
            found.insert(tip.to_owned(), Finished::Merged);
            continue;
        }
        let forks: Vec<_> =
            unmerged.ancestors(tip).into_iter().filter(|commit| !unmerged.holds(commit)).collect();
        let base = match forks[..] {
            [] => None,
            [only] => Some(only.to_owned()),
            _ => git.merge_base([tip].into_iter().chain(targets.iter().map(String::as_str)))?,
        };
        let has_caught_up = forks.len() > 1;
        // If every target is the base, nothing has happened there that could be a squash.
        let base = base.filter(|base| has_caught_up || targets.iter().any(|target| target != base));
        branches.extend(base.map(|base| Branch { tip, base, has_caught_up, changes: Changes::new() }));
    }
    let all_changes = git.changes(&branches.iter().map(Branch::span).collect::<Vec<_>>(), &[])?;
    branches.iter_mut().zip(all_changes).for_each(|(branch, changes)| branch.changes = changes);
    // Merging the main line back after a squash leaves a branch with no changes of its own.
    let emptied = branches.extract_if(.., |branch| branch.changes.is_empty());
    let emptied = emptied.filter(|branch| branch.has_caught_up);
    found.extend(emptied.map(|branch| (branch.tip.to_owned(), Finished::Squashed)));
    if !branches.is_empty() {
        found.extend(
            squashed(&git, &branches, targets)?.into_iter().map(|tip| (tip.to_owned(), Finished::Squashed)),
        );
    }
    Ok(found)
}

impl Branch<'_> {
    /// All its changes, as a line for `git diff-tree --stdin`.
    fn span(&self) -> String {
        format!("{} {}", self.tip, self.base)
    }
}

/// A branch was squashed if, at some later commit of the main line, every file that it changed is as it
/// left it, or has each of its edits in the same place.
fn squashed<'a>(git: &Git, branches: &[Branch<'a>], targets: &[String]) -> Result<HashSet<&'a str>> {
    let bases: BTreeSet<_> = branches.iter().map(|branch| branch.base.as_str()).collect();
    let oldest = match bases.len() {
        1 => Some(branches[0].base.clone()),
        _ => git.merge_base(["--octopus"].into_iter().chain(bases))?,
    };
    let listing = git.commits(targets, oldest.as_slice())?;
    let main_line = Graph::parse(&listing);
    let paths = pathspecs(branches);
    let commits = main_line.plain_commits();
    let changes = git.changes(&commits, &paths)?;
    let mut by_path: HashMap<_, Vec<_>> = HashMap::new();
    for (commit, changes) in commits.iter().zip(&changes) {
        changes.keys().for_each(|path| by_path.entry(path).or_default().push((*commit, changes)));
    }

    let (mut found, mut same_files, mut same_paths) = (HashSet::new(), Vec::new(), Vec::new());
    for branch in branches {
        let touching = branch.changes.keys().filter_map(|path| by_path.get(path)).flatten();
        let mut touching: HashMap<_, _> = touching.copied().collect();
        if !touching.is_empty() {
            // A branch that puts back an older state of a file has not been merged by the commit that made it.
            let earlier = main_line.ancestors(&branch.base);
            touching.retain(|commit, _| !earlier.contains(commit));
        }
        for (commit, changes) in touching {
            let equal =
                branch.changes.iter().filter(|(path, after)| changes.get(*path) == Some(after)).count();
            if equal == branch.changes.len() {
                found.insert(branch.tip);
            } else if equal > 0 {
                same_files.push((branch, commit));
            }
            if branch.changes.keys().all(|path| changes.contains_key(path)) {
                same_paths.push((branch, commit));
            }
        }
    }

    same_files.retain(|(branch, _)| !found.contains(branch.tip));
    let pairs: Vec<_> =
        same_files.iter().map(|(branch, commit)| format!("{commit} {}", branch.tip)).collect();
    for ((branch, _), differences) in same_files.iter().zip(git.changes(&pairs, &paths)?) {
        if !branch.changes.keys().any(|path| differences.contains_key(path)) {
            found.insert(branch.tip);
        }
    }

    same_paths.retain(|(branch, _)| !found.contains(branch.tip));
    found.extend(with_the_same_edits(git, same_paths));
    Ok(found)
}

/// The branches that it would change nothing to merge into the commit that they are paired with.
fn with_the_same_edits<'a>(git: &Git, mut pairs: Vec<(&Branch<'a>, &str)>) -> Vec<&'a str> {
    let paths = pathspecs(pairs.iter().map(|(branch, _)| *branch));
    let spans = pairs.iter().flat_map(|(branch, commit)| [branch.span(), (*commit).to_owned()]);
    let own = git.edits(spans.collect(), &paths);
    // A commit's own patch is short, but cannot tell an edit from the same one elsewhere in the file.
    let hunks = |span: &str| own.get(span).into_iter().flatten().filter(|edit| edit.lines.is_some());
    pairs.retain(|(branch, commit)| {
        let theirs: HashSet<_> = hunks(commit).map(|edit| &edit.digest).collect();
        hunks(&branch.span()).any(|edit| theirs.contains(&edit.digest))
    });
    // Counted from the branch's base, both have the same line numbers.
    let from_base = |(branch, commit): &(&Branch, &str)| format!("{commit} {}", branch.base);
    let whole = git.edits(pairs.iter().map(from_base).collect(), &paths);
    pairs.retain(|pair| whole.get(&from_base(pair)).is_some_and(|all| own[&pair.0.span()].is_subset(all)));
    pairs.into_iter().map(|(branch, _)| branch.tip).collect()
}

/// The paths that the branches change; none, which means all, if they are many.
fn pathspecs<'a, 'b: 'a>(branches: impl IntoIterator<Item = &'a Branch<'b>>) -> Vec<&'a [u8]> {
    let paths: BTreeSet<_> =
        branches.into_iter().flat_map(|branch| branch.changes.keys().map(Vec::as_slice)).collect();
    if paths.len() <= MAX_PATHSPECS { paths.into_iter().collect() } else { Vec::new() }
}

struct Git<'a> {
    context: &'a Context,
    repository: &'a Repository,
}

impl Git<'_> {
    /// The commits that `from` leads to and `not` does not, with their parents.
    fn commits(&self, from: &[impl AsRef<str>], not: &[String]) -> Result<String> {
        if from.is_empty() {
            return Ok(String::new());
        }
        let input = lines(from) + &lines(not.iter().map(|commit| format!("^{commit}")));
        self.repository.ask(self.context, &["rev-list", "--parents", "--stdin"])?.input(input).text()
    }

    fn merge_base<'a>(&self, arguments: impl Iterator<Item = &'a str>) -> Result<Option<String>> {
        let printed = self.repository.ask(self.context, &["merge-base"])?.args(arguments).output()?.text();
        Ok(printed.lines().next().map(str::to_owned))
    }

    fn changes(&self, spans: &[impl AsRef<str>], paths: &[&[u8]]) -> Result<Vec<Changes>> {
        Ok(squash::changes(&self.diff(&["--raw", "-z", "--no-abbrev"], spans, paths)?))
    }

    /// A partial clone may lack the files. Then there are no edits, and so no branch counts as merged by them.
    fn edits(&self, spans: BTreeSet<String>, paths: &[&[u8]]) -> HashMap<String, HashSet<Edit>> {
        let spans: Vec<_> = spans.into_iter().collect();
        let printed = self.diff(&["--patch", "--unified=0", "--full-index"], &spans, paths);
        spans.into_iter().zip(squash::edits(&printed.unwrap_or_default())).collect()
    }

    /// git takes the second commit of a span for the first one's parent from then on, so no call names
    /// one commit both alone and in a span.
    fn diff(&self, format: &[&str], spans: &[impl AsRef<str>], paths: &[&[u8]]) -> Result<Vec<u8>> {
        if spans.is_empty() {
            return Ok(Vec::new());
        }
        let arguments =
            ["diff-tree", "--stdin", "--always", "-r", "--no-renames", "--ignore-submodules=none"];
        let run = self.repository.ask(self.context, &arguments)?.args(format).args(["--"]);
        let run =
            run.args(paths.iter().map(|path| OsStr::from_bytes(path))).env("GIT_LITERAL_PATHSPECS", "1");
        Ok(run.input(lines(spans)).output()?.succeeded()?.stdout)
    }
}

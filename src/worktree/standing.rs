//! Where checkouts stand against their bases. The number of git processes does not grow with theirs.

use std::collections::{BTreeSet, HashMap};

use super::branches::Created;
use crate::api::Result;
use crate::host::context::Context;
use crate::host::git::{Repository, Worktree, lines};
use crate::rules::gc::squash::Graph;

/// How any checkout names the main one's HEAD.
pub const MAIN: &str = "main-worktree/HEAD";

#[derive(Clone)]
pub struct Standing {
    /// The last commit that it shares with its base.
    pub fork: String,
    pub ahead: u64,
    pub behind: u64,
}

/// What a checkout is compared with: the first of these that exists.
pub fn bases<'a>(context: &Context, created: &'a Created, checkout: &Worktree) -> [&'a str; 2] {
    [checkout.home_branch(context).and_then(|branch| created.base(&branch)).unwrap_or(MAIN), MAIN]
}

/// None for a checkout that has no commit in common with its base.
pub fn of(
    context: &Context,
    repository: &Repository,
    checkouts: &[&Worktree],
) -> Result<Vec<Option<Standing>>> {
    let created = Created::read(context, repository)?;
    let names = |checkout: &&Worktree| {
        let own =
            checkout.git_dir.strip_prefix(&repository.common).ok().filter(|own| own.starts_with("worktrees"));
        let [base, main] = bases(context, &created, checkout).map(str::to_owned);
        [own.map_or(MAIN.into(), |own| format!("{}/HEAD", own.display())), base, main]
    };
    let commits = repository.commits(context, &checkouts.iter().flat_map(names).collect::<Vec<_>>())?;
    let pairs: Vec<_> = commits
        .chunks(3)
        .map(|found| found[0].as_deref().zip(found[1].as_deref().or(found[2].as_deref())))
        .collect();
    let mut tips: HashMap<_, BTreeSet<_>> = HashMap::new();
    for (tip, base) in pairs.iter().flatten() {
        tips.entry(*base).or_default().insert(*tip);
    }
    let mut found = HashMap::new();
    for (base, tips) in &tips {
        found.extend(
            against(context, repository, base, tips)?
                .into_iter()
                .map(|(tip, standing)| ((tip, *base), standing)),
        );
    }
    Ok(pairs.iter().map(|pair| found.get(pair.as_ref()?).cloned()).collect())
}

fn against<'a>(
    context: &Context,
    repository: &Repository,
    base: &str,
    tips: &BTreeSet<&'a str>,
) -> Result<Vec<(&'a str, Standing)>> {
    if tips.iter().all(|tip| *tip == base) {
        return Ok(tips
            .iter()
            .map(|tip| (*tip, Standing { fork: base.into(), ahead: 0, behind: 0 }))
            .collect());
    }
    let list = |from: &[&str], not: Option<&str>| {
        let input = lines(from) + &lines(not.map(|commit| format!("^{commit}")));
        repository.git(context, &["rev-list", "--parents", "--stdin"])?.input(input).text()
    };
    let listing = list(&Vec::from_iter(tips.iter().copied()), Some(base))?;
    let unmerged = Graph::parse(&listing);
    // Each tip's own commits, and those of the base that they lead to.
    let parts: Vec<(Vec<_>, Vec<_>)> = tips
        .iter()
        .map(|tip| unmerged.ancestors(tip).into_iter().partition(|commit| unmerged.holds(commit)))
        .collect();
    let forks: BTreeSet<_> = parts.iter().flat_map(|(_, forks)| forks.iter().copied()).collect();
    let oldest = match forks.len() {
        0 => return Ok(Vec::new()),
        1 => forks.first().copied().unwrap_or_default().to_owned(),
        _ => repository.git(context, &["merge-base", "--octopus"])?.args(&forks).output()?.text(),
    };
    let listing = list(&[base], oldest.lines().next())?;
    let (later, count) = (Graph::parse(&listing), listing.lines().count());
    let one = |(tip, (own, forks)): (&&'a str, &(Vec<&str>, Vec<&str>))| {
        let reached: Vec<_> = forks.iter().map(|fork| (later.ancestors(fork), *fork)).collect();
        let (_, fork) = reached.iter().max_by_key(|(ancestors, _)| ancestors.len())?;
        let shared: BTreeSet<_> = reached
            .iter()
            .flat_map(|(ancestors, _)| ancestors)
            .filter(|commit| later.holds(commit))
            .collect();
        Some((
            *tip,
            Standing { fork: (*fork).into(), ahead: own.len() as u64, behind: (count - shared.len()) as u64 },
        ))
    };
    Ok(tips.iter().zip(&parts).filter_map(one).collect())
}

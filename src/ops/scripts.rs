//! Showing and approving a repository's scripts, for a front end that asks the user.

use std::path::Path;

use crate::api::scripts::{Scripts, ScriptsApproveParams, ScriptsListParams};
use crate::api::{Code, Result};
use crate::host::context::Context;
use crate::host::files;
use crate::host::git::Repository;
use crate::session::observe::Sessions;
use crate::session::setup;
use crate::session::target::{Kind, Target};
use crate::worktree::scripts;

pub fn list(context: &Context, params: ScriptsListParams) -> Result<Scripts> {
    let repository = match (params.target, params.slug) {
        (Some(target), None) => match Target::resolve(context, &target)? {
            Target { kind: Kind::Branch(wanted), .. } => wanted.repository,
            Target { place, .. } => around(&place)?,
        },
        (None, Some(slug)) => {
            around(&Sessions::observe(context)?.named(context, &slug)?.place.clone().unwrap_or_default())?
        }
        _ => return Err(Code::Usage.error("give either a target or a slug")),
    };
    Ok(Scripts { scripts: scripts::all(context, &repository)?, repo: repository.top })
}

pub fn approve(context: &Context, params: ScriptsApproveParams) -> Result<Scripts> {
    let repository = around(&files::canonical_or_same(&context.absolute(params.repo)))?;
    let mut found = scripts::all(context, &repository)?;
    found.retain(|script| params.digests.contains(&script.digest));
    if params.digests.iter().any(|digest| !found.iter().any(|script| script.digest == *digest)) {
        let message = format!("a script of {} has changed since it was shown", repository.top.display());
        return Err(Code::Changed.error(message).hint("run the command again"));
    }
    setup::approve(context, &repository, &found)?;
    Ok(Scripts { scripts: scripts::all(context, &repository)?, repo: repository.top })
}

fn around(place: &Path) -> Result<Repository> {
    let found = Repository::around(place).filter(|_| place.is_absolute());
    found.map(|(repository, _)| repository).ok_or_else(|| {
        Code::NotARepository.error(format!("{} is not a git repository", place.display())).hint("name one")
    })
}

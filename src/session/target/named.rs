//! From what a caller names to a session: a slug, a directory or `repo@branch`.

use std::path::PathBuf;

use super::{Kind, Target};
use crate::api::{Code, Result, SessionId, Slug};
use crate::host::claude::transcript;
use crate::host::context::Context;
use crate::host::git::{self, linked};
use crate::host::{files, records};
use crate::rules::settings::expand_home;
use crate::rules::target::is_bare_word;
use crate::session::observe::{Session, Sessions};
use crate::worktree::make::Wanted;

/// The last conversation of a session that is gone.
pub struct Ended {
    pub slug: Slug,
    pub id: SessionId,
    pub place: PathBuf,
    pub transcript: PathBuf,
}

impl Sessions {
    /// The session that a caller names. Every verb that takes a slug finds its session here, and goes on
    /// with that session's own slug.
    pub fn named(&self, context: &Context, name: &str) -> Result<&Session> {
        if is_bare_word(name) || self.get(name).is_some() {
            return self.find(name);
        }
        let target = Target::resolve(context, name).map_err(|error| match error.code() {
            Code::UnknownTarget | Code::NoDirectory | Code::NotARepository => error.recode(Code::NotFound),
            _ => error,
        })?;
        places(context, &target).iter().find_map(|place| self.at(place)).ok_or_else(|| {
            let message = format!("no session is in {}", target.place.display());
            Code::NotFound.error(message).hint("`ccs ls` shows where the sessions are")
        })
    }
}

/// The directories whose session a target may mean, nearest first. It never reaches out of its checkout.
pub fn places(context: &Context, target: &Target) -> Vec<PathBuf> {
    let place = &target.place;
    match (&target.kind, git::top(place)) {
        (Kind::Branch(Wanted { branch, .. }), _) => {
            // `feat/x` and `feat-x` share a path. A session that has left its branch is still that branch's.
            let is_namesake = linked::worktree(context, place).is_some_and(|found| {
                let sanitise = crate::rules::slug::sanitise;
                found.branch != *branch && sanitise(&found.branch) == sanitise(branch)
            });
            if is_namesake { Vec::new() } else { vec![place.clone()] }
        }
        // A home directory that is kept in git is not the checkout of everything below it.
        (_, Some(top)) if top != files::canonical_or_same(context.home()) => {
            place.ancestors().take_while(|above| above.starts_with(top)).map(PathBuf::from).collect()
        }
        _ => vec![place.clone()],
    }
}

impl Ended {
    /// The newest conversation that ccs started under that name, and whose transcript is still there.
    pub fn named(context: &Context, name: &str) -> Result<Option<Self>> {
        let places = match Target::resolve(context, name) {
            _ if is_bare_word(name) => Vec::new(),
            Ok(target) => places(context, &target),
            Err(_) => {
                vec![files::canonical_or_same(&context.absolute(expand_home(&context.caller.env, name)))]
            }
        };
        let records = records::launched(context)?;
        let by_slug = records.iter().rev().filter(|record| record.slug.as_deref() == Some(name));
        let by_place =
            places.iter().flat_map(|place| records.iter().rev().filter(move |record| record.path == *place));
        Ok(by_slug.chain(by_place).find_map(|record| {
            Some(Self {
                transcript: transcript::find(context, &record.path, &record.id)?,
                slug: record.slug.clone().or_else(|| super::slug_of(context, &record.path).ok())?,
                id: record.id.clone(),
                place: record.path.clone(),
            })
        }))
    }
}

//! What the names that a caller gives to `gc` stand for.

use std::path::PathBuf;

use crate::api::{Code, Result, Slug};
use crate::host::context::Context;
use crate::host::scratch;
use crate::rules::slug;
use crate::rules::target::is_bare_word;
use crate::session::observe::Sessions;
use crate::session::target::{Checkout, Target};
use crate::worktree::discarded::Discarded;

/// A name stands for a session together with its worktree or scratch directory, or for either alone.
#[derive(Default)]
pub struct Named {
    pub slugs: Vec<Slug>,
    pub scratch: Vec<PathBuf>,
    pub worktrees: Vec<Checkout>,
    pub discarded: Vec<Discarded>,
}

impl Named {
    pub fn find(context: &Context, sessions: &Sessions, names: &[String]) -> Result<Self> {
        let mut named = Self::default();
        for name in names {
            if let Some(saved) = Discarded::find(context, name) {
                named.discarded.push(saved);
                continue;
            }
            let session = sessions.named(context, name).ok();
            let resolved = || {
                Target::resolve(context, name).ok().filter(|_| !is_bare_word(name)).map(|target| target.place)
            };
            let place = session.map_or_else(resolved, |session| session.place.clone());
            let is_it =
                |scratch: &PathBuf| Some(scratch) == place.as_ref() || slug::of_scratch(scratch) == **name;
            let scratch = scratch::all(context).into_iter().find(is_it);
            match Checkout::named(context, name, || Ok(sessions.clone())) {
                _ if scratch.is_some() => named.scratch.extend(scratch),
                Ok(checkout) if !checkout.is_main() => named.worktrees.push(checkout),
                _ if session.is_some() => {}
                Ok(main) => {
                    let message =
                        format!("{} is a main checkout, and has no session", main.worktree.path.display());
                    return Err(Code::NotFound.error(message).hint("name a session or a worktree"));
                }
                Err(error) => return Err(error),
            }
            named.slugs.extend(session.map(|session| session.slug.clone()));
        }
        Ok(named)
    }
}

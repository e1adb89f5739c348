use crate::api::Result;
use crate::api::resolve::{ResolveParams, Resolved};
use crate::host::claude::account::Account;
use crate::host::context::Context;
use crate::host::git::Repository;
use crate::session::observe::Sessions;
use crate::session::target::{Kind, Target};
use crate::session::trust;

pub fn run(context: &Context, params: ResolveParams) -> Result<Resolved> {
    let Target { place, mut slug, kind } = Target::either(context, params.target.as_deref(), params.tmp)?;
    // Without tmux there is no session that could hold the slug.
    if context.tmux_program().is_ok() {
        if kind == Kind::Scratch {
            crate::session::slots::ensure_scratch_slot(context)?;
        }
        let sessions = Sessions::observe(context)?;
        let hashed = crate::rules::slug::with_hash(&slug, &place);
        let held_by_another = sessions
            .get(&slug)
            .is_some_and(|holder| holder.place.as_ref().is_some_and(|held| *held != place));
        if held_by_another || sessions.get(&hashed).is_some() {
            slug = hashed;
        }
    }
    let asked_about = match &kind {
        _ if !params.trust => None,
        Kind::Directory => Some(place.as_path()),
        Kind::Branch(wanted) => Some(wanted.repository.trust_place()),
        Kind::Scratch => None,
    };
    let untrusted = match asked_about {
        Some(place) if trust::needs_consent(context, &Account::of_caller(context), place)? => {
            // A consent covers the whole repository, which is therefore what the user is asked about.
            Some(
                Repository::at(place)
                    .map_or(place.to_owned(), |repository| repository.trust_place().to_owned()),
            )
        }
        _ => None,
    };
    Ok(Resolved { slug, path: place, untrusted })
}

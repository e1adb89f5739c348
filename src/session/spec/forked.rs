//! The recipe of a fork, which is its parent's.

use std::path::Path;

use serde::Deserialize;

use super::Recipe;
use crate::api::{Result, SessionId};
use crate::host::context::Context;
use crate::host::files;
use crate::rules::chosen::MANUAL;
use crate::rules::flags::Flag;
use crate::rules::record::Options;
use crate::session::agent;
use crate::session::observe::Session;

/// What one of Claude Code's settings files says about permissions.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Permissions {
    default_mode: Option<String>,
    deny: Vec<String>,
}

impl Permissions {
    fn read(file: &Path) -> Self {
        let mut settings: serde_json::Value = files::read_lines(file)
            .ok()
            .and_then(|text| serde_json::from_str(&text).ok())
            .unwrap_or_default();
        let permissions = settings.get_mut("permissions").map(serde_json::Value::take);
        permissions.and_then(|value| serde_json::from_value(value).ok()).unwrap_or_default()
    }

    /// The rules by which a directory's own settings deny something.
    fn denied_in(place: &Path) -> Vec<String> {
        // A linked worktree also has its main checkout's local settings.
        let main = crate::host::git::Repository::around(place).map(|(repository, _)| repository.top);
        let local =
            std::iter::once(place).chain(main.as_deref()).map(|at| at.join(".claude/settings.local.json"));
        local.chain([place.join(".claude/settings.json")]).flat_map(|file| Self::read(&file).deny).collect()
    }
}

impl Recipe {
    /// `id` and `place` are the parent's.
    pub fn forked(context: &Context, parent: &Session, id: &SessionId, place: &Path) -> Result<Self> {
        let mut recipe = Self::again(context, id, place, Some(parent))?;
        recipe.take_mode_on_screen(context, parent)?;
        if agent::is_agent(context) && !agent::runs_in(context, parent) {
            recipe.ensure_within_reach(context, &parent.slug)?;
        }
        (recipe.spec.forked_from, recipe.spec.read_to) = (Some(id.clone()), 0);
        Ok(recipe)
    }

    /// Fails unless the caller could have asked `new` for the same.
    fn ensure_within_reach(&self, context: &Context, slug: &str) -> Result<()> {
        let refusal = |what: &str| {
            agent::refusal(&format!("fork {slug}, which has {what} that an agent could not give a session"))
                .hint("ask the user to run this")
        };
        let asked = crate::rules::spec::Given { permission_mode: None, ..self.spec.given.clone() };
        let allowed = Self::first(context, &asked, Options::default()).map_err(|_| refusal("options"))?;
        let (own, account) = (&self.spec, self.account(context));
        let usual_mode = (allowed.spec.chosen.mode.clone())
            .or_else(|| Permissions::read(&account.home.join("settings.json")).default_mode);
        let is_mode_allowed =
            |mode: &String| ["plan", MANUAL].contains(&mode.as_str()) || Some(mode) == usual_mode.as_ref();
        let is_flag_allowed = |flag: &Flag| allowed.spec.flags.contains(flag) || flag.name == DENY;
        let is_added = |directory| !allowed.spec.chosen.directories.contains(directory);
        Err(refusal(match () {
            () if !own.chosen.mode.iter().all(is_mode_allowed) => "a permission mode",
            () if !own.flags.iter().all(is_flag_allowed) => "arguments",
            () if !allowed.spec.flags.iter().all(|flag| own.flags.contains(flag)) => "arguments",
            () if own.chosen.directories.iter().any(is_added) => "added directories",
            () if own.variables != allowed.spec.variables => "variables",
            () if own.program_name != allowed.spec.program_name => "a program",
            () if account != allowed.account(context) => "an account",
            () => return Ok(()),
        }))
    }

    /// Goes on denying what the settings in the parent's directory deny, and those in the fork's do not.
    pub fn keep_denying(&mut self, parents: &Path, place: &Path) {
        let there = Permissions::denied_in(place);
        let lost = Permissions::denied_in(parents).into_iter().filter(|rule| !there.contains(rule));
        self.spec.add(lost.map(|rule| Flag::new(DENY, &rule)));
    }
}

const DENY: &str = "--disallowedTools";

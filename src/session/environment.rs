//! The variables that a session inherits: at its first start, and each time that it starts again.

use std::path::Path;

use crate::api::config::Source;
use crate::api::{Result, Slug};
use crate::host::context::Context;
use crate::host::specs::Fingerprints;
use crate::host::{shell, tmux};
use crate::rules::environment::{self, ACCOUNT, is_direnvs, is_of_the_login};
use crate::rules::settings::{Environment, Key};
use crate::rules::spec::Spec;

/// What the caller would have after changing to the directory, and the names that direnv has set there.
pub fn of_caller(context: &Context, place: &Path) -> Result<(Environment, Vec<String>)> {
    let mut env = as_it_is(context);
    if let Some(directory) = env.get_mut(ACCOUNT).filter(|directory| !directory.is_empty()) {
        *directory = context.absolute(&*directory).to_string_lossy().into_owned();
    }
    let set = shell::change_directory(context, &mut env, place)?;
    Ok((env, set))
}

/// What the caller has to give in its own directory.
pub fn as_it_is(context: &Context) -> Environment {
    let mut env = beneath_caller(context);
    env.extend(environment::inherited(&context.caller.env));
    env
}

/// What a session that has `own` takes from whoever starts it again. direnv may set these too, for one project.
pub fn of_the_login(context: &Context, own: &Environment, place: &Path) -> Result<Environment> {
    let mut env = environment::inherited(&context.caller.env);
    if env.keys().chain(own.keys()).any(|name| is_direnvs(name)) {
        shell::change_directory(context, &mut env, place)?;
    }
    Ok(environment::of_the_login(&env))
}

/// A timer, ssh or a bare socket has no shell's environment to give, so the tmux server's stands in.
fn beneath_caller(context: &Context) -> Environment {
    if context.variable("TERM").is_some() {
        return Environment::new();
    }
    let mut env = environment::inherited(&tmux::environment(context));
    // The settings and the account are the caller's own, unless it has said where claude registers.
    let keeps_account = context.settings.source(Key::SessionsDir) != Source::Default;
    env.retain(|name, _| !name.starts_with("CCS_") && (name != ACCOUNT || keeps_account));
    env
}

/// Notes in the spec which variables were inherited, by name and keyed hash alone.
pub fn note(context: &Context, spec: &mut Spec, env: &Environment) -> Result<()> {
    let fingerprints = Fingerprints::new(context)?;
    let is_inherited = |name: &str| {
        !is_of_the_login(name) && !is_direnvs(name) && name != ACCOUNT && !spec.variables.contains_key(name)
    };
    let inherited = env.iter().filter(|(name, _)| is_inherited(name));
    spec.inherited = inherited.map(|(name, value)| (name.clone(), fingerprints.of(name, value))).collect();
    Ok(())
}

/// Gathers the inherited variables again once their values have gone with the tmux session.
pub fn rebuild(context: &Context, spec: &Spec, slug: &Slug, place: &Path) -> Result<Environment> {
    let (fingerprints, (there, by_direnv)) = (Fingerprints::new(context)?, of_caller(context, place)?);
    let mut env: Environment = there.clone().into_iter().filter(|(name, _)| is_direnvs(name)).collect();
    let (mut missing, mut changed) = (Vec::new(), Vec::new());
    for (name, fingerprint) in &spec.inherited {
        let is_same = |value: &&String| fingerprints.of(name, value) == *fingerprint;
        let value = [&there, &context.caller.env].iter().find_map(|env| env.get(name).filter(is_same));
        let value = value.or_else(|| there.get(name).filter(|_| by_direnv.contains(name)));
        match value.or_else(|| shell::after_login(context).get(name)) {
            None => missing.push(name.as_str()),
            Some(value) => {
                changed.extend((!is_same(&value)).then_some(name.as_str()));
                env.insert(name.clone(), value.clone());
            }
        }
    }
    if !missing.is_empty() {
        context.warn(format!(
            "{slug} is without {}, since no value is stored; end it, and restore it from a shell that has the same",
            missing.join(", ")
        ));
    }
    if !changed.is_empty() {
        context.warn(format!(
            "{slug} has another {} than before, from direnv or a login shell",
            changed.join(", ")
        ));
    }
    Ok(env)
}

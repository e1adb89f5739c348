//! The variables that the user's own shell would have: in a directory, and after a fresh login.

use std::collections::BTreeMap;
use std::path::Path;

use super::context::{Context, Slot};
use super::run::{self, Run};
use crate::api::Result;
use crate::rules::environment;
use crate::rules::settings::Environment;
use crate::rules::text::shell_path;

/// Has direnv, if it is installed, unload the directory that `env` came from and load `place`. Returns the
/// names that it has set. A blocked `.envrc` stays blocked.
pub fn change_directory(context: &Context, env: &mut Environment, place: &Path) -> Result<Vec<String>> {
    let file = place
        .ancestors()
        .flat_map(|above| [above.join(".envrc"), above.join(".env")])
        .find(|file| file.is_file());
    let has_work = file.is_some() || env.contains_key("DIRENV_DIFF");
    let Some(direnv) = has_work.then(|| context.which("direnv")).flatten() else { return Ok(Vec::new()) };

    context.progress("waiting for direnv");
    let run = Run::new(context, &direnv, "direnv export").environment(env).directory(place);
    let output = run.args(["export", "json"]).limit(run::slow_limit(context)).output()?;
    let changes: Option<BTreeMap<String, Option<String>>> = serde_json::from_slice(&output.stdout).ok();
    // What an `.envrc` prints may hold its values, so none of that is passed on.
    if !output.status.success() {
        let named = changes.as_ref().and_then(|changes| changes.get("DIRENV_FILE").cloned().flatten());
        let file = named.map(Into::into).or(file).unwrap_or_else(|| place.to_owned());
        let (what, command) =
            if output.stderr.contains("is blocked") { ("is blocked", "allow") } else { ("failed", "status") };
        context.warn(format!(
            "{} {what}, so the session has none of its variables; see to it with `direnv {command} {}`",
            file.display(),
            shell_path(place)
        ));
        if changes.is_none() && env.contains_key("DIRENV_DIFF") && place != Path::new("/") {
            return change_directory(context, env, Path::new("/")).map(|_| Vec::new());
        }
    }
    let mut set = Vec::new();
    for (name, value) in changes.unwrap_or_default() {
        match value {
            Some(value) => set.extend([(name.clone(), env.insert(name, value)).0]),
            None => drop(env.remove(&name)),
        }
    }
    Ok(set)
}

/// The caller's variables that belong to no project, with a `PATH` to which direnv has added nothing.
pub fn of_no_project(context: &Context) -> Result<Environment> {
    let mut env = context.caller.env.clone();
    change_directory(context, &mut env, Path::new("/"))?;
    Ok(environment::of_no_project(&env))
}

/// What the start-up files of the caller's shell export. It is run once for a request.
pub fn after_login(context: &Context) -> &Environment {
    const MARK: &str = "ccs-environment:";
    let ask = |flags: &[&str]| -> Option<Environment> {
        let shell = context.which(context.variable("SHELL").unwrap_or("/bin/sh"))?;
        let mut base = of_no_project(context).ok()?;
        base.remove("TMUX");
        let run = Run::new(context, &shell, "the login shell").environment(&base).directory(context.home());
        let printed = run.args(flags).args([format!("printf {MARK}; /usr/bin/env -0")]).output().ok()?.text();
        let pairs =
            printed.split_once(MARK)?.1.split_terminator('\0').filter_map(|pair| pair.split_once('='));
        Some(pairs.map(|(name, value)| (name.to_owned(), value.to_owned())).collect())
    };
    // Many people export their variables in the file that only an interactive shell reads.
    context.kept(Slot::LoginShell, || {
        ask(&["-l", "-i", "-c"]).or_else(|| ask(&["-l", "-c"])).unwrap_or_default()
    })
}

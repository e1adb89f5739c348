//! Where ccs's plugin for Claude Code lies.

use std::path::{Path, PathBuf};

use crate::api::Result;
use crate::host::context::Context;
use crate::host::files;
use crate::host::lock::Lock;
use crate::rules::settings::Environment;
use crate::rules::{hooks, slug};

/// The plugin's directory, which is named after its content, so that none changes under a running session.
/// It is looked at for each launch, since Claude Code passes over a broken one without a word.
pub fn ensure(context: &Context, client: &Path, note: &str, by_hand: bool) -> Result<PathBuf> {
    store(context, &hooks::plugin(client, note, by_hand))
}

/// A file that holds a note for the model.
pub fn note_file(context: &Context, note: &str) -> Result<PathBuf> {
    Ok(store(context, &[("note", note.to_owned())])?.join("note"))
}

fn store(context: &Context, content: &[(&str, String)]) -> Result<PathBuf> {
    let name =
        slug::hash(content.iter().flat_map(|(_, text)| text.bytes()).collect::<Vec<_>>().as_slice(), 8);
    let directory = root(context).join(name);
    for (name, text) in content {
        let file = directory.join(name);
        if files::read_text(&file).ok().flatten().as_ref() != Some(text) {
            let _lock = Lock::file(context, &file)?;
            files::replace(&file, text)?;
        }
    }
    Ok(directory)
}

pub fn root(context: &Context) -> PathBuf {
    context.state_dir().join("plugins")
}

/// The variable that names a plugin after those that `env` names.
pub fn named_after(env: &Environment, plugin: &Path) -> Environment {
    let dirs = env.get(hooks::PLUGIN_DIRS).map(|dirs| format!("{dirs}:")).unwrap_or_default();
    [(hooks::PLUGIN_DIRS.to_owned(), format!("{dirs}{}", plugin.display()))].into()
}

/// Takes ccs's own plugins out of that variable, since a launch gives its own.
pub fn unname(context: &Context, env: &mut Environment) {
    let Some(dirs) = env.remove(hooks::PLUGIN_DIRS) else { return };
    let others: Vec<_> = dirs.split(':').filter(|dir| !Path::new(dir).starts_with(root(context))).collect();
    if !others.is_empty() {
        env.insert(hooks::PLUGIN_DIRS.to_owned(), others.join(":"));
    }
}

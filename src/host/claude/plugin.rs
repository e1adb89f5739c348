//! Where ccs's plugin for Claude Code lies.

use std::path::{Path, PathBuf};

use crate::api::Result;
use crate::host::context::Context;
use crate::host::files;
use crate::host::lock::Lock;
use crate::rules::{hooks, slug};

/// The plugin's directory, which is named after its content, so that none changes under a running session.
/// It is looked at for each launch, since Claude Code passes over a broken one without a word.
pub fn ensure(context: &Context, client: &Path, note: &str) -> Result<PathBuf> {
    let content = hooks::plugin(client, note);
    let name =
        slug::hash(content.iter().flat_map(|(_, text)| text.bytes()).collect::<Vec<_>>().as_slice(), 8);
    let directory = root(context).join(name);
    for (name, text) in &content {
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

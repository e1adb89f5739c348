//! A first message that its claude has not taken up yet, as at a dialog. Whichever claude starts next gets it.

use std::path::PathBuf;

use anyhow::Context as _;

use super::context::Context;
use super::files;
use crate::api::{Result, SessionId};

fn file(context: &Context, id: &SessionId) -> PathBuf {
    context.state_dir().join("pending").join(crate::rules::slug::sanitise(id))
}

pub fn read(context: &Context, id: &SessionId) -> Option<String> {
    files::read_text(&file(context, id)).ok().flatten().filter(|prompt| !prompt.is_empty())
}

/// It is nearly always gone within a second, and so is not waited for to reach the disk.
pub fn write(context: &Context, id: &SessionId, prompt: &str) -> Result<()> {
    let file = file(context, id);
    let directory = file.parent().unwrap_or(&file);
    files::make_private_dir(directory)?;
    let write = || -> std::io::Result<()> {
        let mut temporary = tempfile::NamedTempFile::new_in(directory)?;
        std::io::Write::write_all(&mut temporary, prompt.as_bytes())?;
        Ok(temporary.persist(&file).map(drop)?)
    };
    Ok(write().with_context(|| format!("cannot write {}", file.display()))?)
}

pub fn remove(context: &Context, id: &SessionId) {
    let _ = std::fs::remove_file(file(context, id));
}

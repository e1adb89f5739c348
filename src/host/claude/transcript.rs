//! Where transcripts lie.

use std::path::{Path, PathBuf};

use crate::api::SessionId;
use crate::host::context::Context;
use crate::host::files;
use crate::rules::settings::{self, Key};
use crate::rules::target::is_session_id;
use crate::rules::transcript::folder_name;

/// The folder for a directory's transcripts. Different directories may share one.
pub fn folder(context: &Context, place: &Path) -> PathBuf {
    context.path(Key::ProjectsDir).join(folder_name(place))
}

/// Where a conversation that began in `place` has its transcript.
pub fn predicted(context: &Context, place: &Path, id: &SessionId) -> PathBuf {
    below(&context.path(Key::ProjectsDir), place, id)
}

/// As [`predicted`], in any directory of transcripts.
pub fn below(projects: &Path, place: &Path, id: &SessionId) -> PathBuf {
    files::join(projects, &[&folder_name(place), &[id, ".jsonl"].concat()])
}

/// The transcript, wherever it is. A conversation that was resumed elsewhere keeps its old file.
pub fn find(context: &Context, place: &Path, id: &SessionId) -> Option<PathBuf> {
    let name = format!("{id}.jsonl");
    let elsewhere = std::iter::once(()).flat_map(|()| files::entries(&context.path(Key::ProjectsDir)));
    std::iter::once(folder(context, place))
        .chain(elsewhere.map(|folder| folder.path()))
        .map(|folder| folder.join(&name))
        .find(|file| file.is_file())
}

#[derive(Debug, Clone, PartialEq)]
pub struct Transcript {
    pub id: SessionId,
    pub file: PathBuf,
    pub modified_ms: u64,
}

/// The transcripts in a folder, newest first.
pub fn in_folder(folder: &Path) -> Vec<Transcript> {
    let transcript = |entry: std::fs::DirEntry| {
        let id =
            entry.file_name().to_str()?.strip_suffix(".jsonl").filter(|id| is_session_id(id))?.to_owned();
        let modified_ms = crate::host::clock::epoch_ms(entry.metadata().ok()?.modified().ok()?);
        Some(Transcript { id: SessionId::new(id), file: entry.path(), modified_ms })
    };
    let mut transcripts: Vec<_> = files::entries(folder).filter_map(transcript).collect();
    transcripts.sort_by(|a, b| (b.modified_ms, &b.id).cmp(&(a.modified_ms, &a.id)));
    transcripts
}

/// Whether Claude Code's prompt history knows the conversation. It outlives a deleted transcript.
pub fn in_history(context: &Context, id: &SessionId) -> bool {
    let history = context.absolute(settings::claude_home(&context.caller.env)).join("history.jsonl");
    let is_prompt = |line: &str| line.contains(id.as_str()) && !line.starts_with(r#"{"display":"/"#);
    files::read_lines(&history).is_ok_and(|history| history.lines().any(is_prompt))
}

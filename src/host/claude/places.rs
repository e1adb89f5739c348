//! Which directory a transcript belongs to. Its folder's name does not say: `a.b` and `a_b` share one.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::backward::Backward;
use crate::host::context::Context;
use crate::host::{files, scratch};
use crate::rules::transcript::{Fact, folder_name, is_api_request};

/// Enough of a transcript's start to hold its first message, as a rule.
const OPENING_BYTES: u64 = 64 << 10;

/// The directories that a transcript's lines name, from the last to the first.
fn directories(mut lines: Backward) -> impl Iterator<Item = PathBuf> {
    #[derive(Deserialize)]
    struct Line {
        cwd: PathBuf,
    }
    std::iter::from_fn(move || {
        loop {
            let line = lines.previous(u64::MAX, |head| !is_api_request(head))?;
            if memchr::memmem::rfind(line, b"\"cwd\"").is_some()
                && let Ok(Line { cwd }) = serde_json::from_slice(line)
            {
                return Some(cwd);
            }
        }
    })
}

/// Where the conversation last worked.
pub fn last(transcript: &Path) -> Option<PathBuf> {
    directories(Backward::open(transcript).ok()?).next()
}

/// Looks at the start first, which settles it for nearly every transcript, however long.
fn find(transcript: &Path, wanted: impl Fn(&PathBuf) -> bool) -> Option<PathBuf> {
    let file = File::open(transcript).ok()?;
    let length = file.metadata().ok()?.len();
    directories(Backward::new(file, length.min(OPENING_BYTES))).find(&wanted).or_else(|| {
        directories(Backward::open(transcript).ok().filter(|_| length > OPENING_BYTES)?).find(&wanted)
    })
}

/// Whether the conversation ever worked in this directory.
pub fn mentions(transcript: &Path, place: &Path) -> bool {
    find(transcript, |cwd| cwd == place).is_some()
}

/// Whether a transcript lies in the folder of this directory.
pub fn is_filed_under(transcript: &Path, place: &Path) -> bool {
    transcript.parent().is_some_and(|folder| folder.ends_with(folder_name(place)))
}

/// The directory that the transcript's folder was named after.
pub fn home(transcript: &Path) -> Option<PathBuf> {
    find(transcript, |cwd| is_filed_under(transcript, cwd))
}

/// The git branch on which the conversation began.
pub fn first_branch(transcript: &Path) -> Option<String> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Line {
        git_branch: String,
    }
    let lines = BufReader::new(File::open(transcript).ok()?.take(16 * OPENING_BYTES)).split(b'\n');
    lines.map_while(Result::ok).find_map(|line| Some(serde_json::from_slice::<Line>(&line).ok()?.git_branch))
}

/// The name given with `-n`, which is then the transcript's first line.
pub fn opening_name(transcript: &Path) -> Option<String> {
    let mut buffer = [0; 1024];
    let start = files::read_start(transcript, &mut buffer)?;
    let line = start.split(|byte| *byte == b'\n').next()?;
    memchr::memmem::find(line, b"\"custom-title\"")?;
    if let Fact::CustomTitle(name) = Fact::of(line)? { Some(name) } else { None }
}

/// The scratch directories that have a transcript folder, whether or not they still exist.
pub fn scratch_directories(context: &Context) -> Vec<PathBuf> {
    let root = scratch::root(context);
    let start = format!("{}-", folder_name(&root));
    let place = |folder: std::fs::DirEntry| {
        let name = folder.file_name();
        let id = name.to_str()?.strip_prefix(&start)?;
        // With a dash, it may as well be a directory further down.
        (!id.is_empty() && id.bytes().all(|byte| byte.is_ascii_alphanumeric())).then(|| root.join(id))
    };
    let folders =
        super::account::known(context).into_iter().flat_map(|account| files::entries(&account.projects));
    let mut places: Vec<_> = folders.filter_map(place).collect();
    places.sort();
    places.dedup();
    places
}

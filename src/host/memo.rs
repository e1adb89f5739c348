//! Remembering what a file said, for as long as the kernel vouches that it has not changed.
//!
//! Each use still asks the file system, so an answer is never stale. It saves the reading and the parsing.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::{LazyLock, Mutex};

use super::clock;

const MAX_FILES: usize = 4096;

/// A file's identity, its size and the time of its last change, which no program can set back.
type Version = (u64, u64, u64, i64, i64);

pub struct Memo<T>(LazyLock<Mutex<HashMap<OsString, (Version, T)>>>);

impl<T: Clone> Memo<T> {
    #[expect(clippy::new_without_default, reason = "it only ever makes a static")]
    pub const fn new() -> Self {
        Self(LazyLock::new(Mutex::default))
    }

    /// What `read` makes of a regular file. None if there is none.
    pub fn get(&self, path: &Path, read: impl FnOnce(&Path) -> Option<T>) -> Option<T> {
        let file = path.metadata().ok().filter(Metadata::is_file)?;
        let version = (file.dev(), file.ino(), file.len(), file.ctime(), file.ctime_nsec());
        if let Some((_, value)) =
            self.0.lock().unwrap().get(path.as_os_str()).filter(|(known, _)| *known == version)
        {
            return Some(value.clone());
        }
        let has_settled = has_settled(&file);
        let value = read(path)?;
        if has_settled {
            let mut known = self.0.lock().unwrap();
            if known.len() >= MAX_FILES {
                known.clear();
            }
            known.insert(path.into(), (version, value.clone()));
        }
        Some(value)
    }
}

/// File times move in steps, so a file that has only just changed could change again and look the same.
fn has_settled(file: &Metadata) -> bool {
    let step_ms = if file.ctime_nsec() == 0 { 2000 } else { 100 };
    clock::now_ms() as i64 > file.ctime() * 1000 + file.ctime_nsec() / 1_000_000 + step_ms
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_rewrite_that_keeps_the_size_and_the_modification_time_is_seen() {
        let (memo, file) = (Memo::new(), tempfile::NamedTempFile::new().unwrap());
        let read = |path: &Path| std::fs::read_to_string(path).ok();
        std::fs::write(&file, "idle").unwrap();
        let is_remembered = || memo.get(file.path(), read).and(memo.get(file.path(), |_| None)).is_some();
        assert!(clock::until(Duration::from_secs(60), is_remembered));

        let modified = file.as_file().metadata().unwrap().modified().unwrap();
        std::fs::write(&file, "busy").unwrap();
        file.as_file().set_modified(modified).unwrap();
        assert_eq!(memo.get(file.path(), read).unwrap(), "busy");
    }
}

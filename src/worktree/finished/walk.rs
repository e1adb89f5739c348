//! Walking a directory without following links, where anything that cannot be read is an error.

use std::collections::VecDeque;
use std::fs::{self, DirEntry};
use std::io;
use std::path::Path;

use anyhow::Context as _;

use crate::api::Result;

pub enum Step<T> {
    /// Go on, and into the entry if it is a directory.
    Enter,
    Skip,
    Found(T),
}

/// Visits what lies below `top`, shallowest first, until something is found.
pub fn find<T>(top: &Path, mut visit: impl FnMut(&DirEntry) -> io::Result<Step<T>>) -> Result<Option<T>> {
    let mut pending = VecDeque::from([top.to_owned()]);
    while let Some(directory) = pending.pop_front() {
        let mut read = || -> io::Result<Option<T>> {
            for entry in fs::read_dir(&directory)? {
                let entry = entry?;
                match visit(&entry)? {
                    Step::Found(found) => return Ok(Some(found)),
                    Step::Enter if entry.file_type()?.is_dir() => pending.push_back(entry.path()),
                    _ => {}
                }
            }
            Ok(None)
        };
        if let Some(found) = read().with_context(|| format!("cannot read in {}", directory.display()))? {
            return Ok(Some(found));
        }
    }
    Ok(None)
}

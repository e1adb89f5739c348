//! Reading the lines that are added to a file.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use super::backward::MAX_LINE_BYTES;

pub struct Forward {
    offset: u64,
    /// The offset is within a line that is too long to hold.
    is_skipping: bool,
}

impl Forward {
    pub fn at(offset: u64) -> Self {
        Self { offset, is_skipping: false }
    }

    pub fn offset(&self) -> u64 {
        self.offset
    }

    pub fn is_skipping(&self) -> bool {
        self.is_skipping
    }

    /// Reads on until `read` makes something of a line, and returns that with the line's start. A line that is
    /// still being written is left for the next call.
    pub fn find<T>(&mut self, path: &Path, mut read: impl FnMut(&[u8]) -> Option<T>) -> Option<(u64, T)> {
        let (mut file, mut line) = (BufReader::new(File::open(path).ok()?), Vec::new());
        file.seek(SeekFrom::Start(self.offset)).ok()?;
        loop {
            line.clear();
            let length = (&mut file).take(MAX_LINE_BYTES + 1).read_until(b'\n', &mut line).ok()? as u64;
            let is_whole = line.ends_with(b"\n");
            if !is_whole && length <= MAX_LINE_BYTES {
                return None;
            }
            self.offset += length;
            let is_rest = std::mem::replace(&mut self.is_skipping, !is_whole);
            if let Some(found) = (is_whole && !is_rest).then(|| read(&line)).flatten() {
                return Some((self.offset - length, found));
            }
        }
    }
}

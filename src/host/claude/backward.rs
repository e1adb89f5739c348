//! Reading a file's lines from the last to the first, at a cost that depends only on how far back one goes.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;

const FIRST_WINDOW: usize = 16 << 10;
const MAX_WINDOW: usize = 256 << 10;

/// How much of a long line shows what kind of line it is.
pub(super) const HEAD_BYTES: usize = 4096;

/// A longer line is cut to its head, and so passes for a broken one.
pub(super) const MAX_LINE_BYTES: u64 = 64 << 20;

pub struct Backward {
    file: File,
    length: u64,
    /// The lines before this offset are still to come.
    end: u64,
    /// The bytes of the file from `window_start`.
    window: Vec<u8>,
    window_start: u64,
    long_line: Vec<u8>,
}

impl Backward {
    pub fn open(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        let length = file.metadata()?.len();
        Ok(Self::new(file, length))
    }

    /// Reads the first `length` bytes of a file.
    pub fn new(file: File, length: u64) -> Self {
        Self { file, length, end: length, window: Vec::new(), window_start: length, long_line: Vec::new() }
    }

    /// How many bytes, counted from the end, have been passed.
    pub fn passed(&self) -> u64 {
        self.length - self.end
    }

    /// The offset of the line that was given last.
    pub fn start(&self) -> u64 {
        self.end + u64::from(self.end > 0)
    }

    /// The previous line that is not empty and whose first 4 kB `wanted` accepts. Of a line that it
    /// declines, no more than that is ever held in memory. None at the start of the file, once more
    /// than `limit` bytes have been passed, and where the file can no longer be read.
    pub fn previous(&mut self, limit: u64, wanted: impl Fn(&[u8]) -> bool) -> Option<&[u8]> {
        while self.end > 0 && self.passed() <= limit {
            let end = self.end;
            let start = self.line_start().ok()?;
            self.end = start.saturating_sub(1);
            let (from, length) = ((start - self.window_start) as usize, end - start);
            if end <= self.window_start + self.window.len() as u64 {
                let line = from..from + length as usize;
                if length > 0 && wanted(&self.window[from..line.end.min(from + HEAD_BYTES)]) {
                    return Some(&self.window[line]);
                }
                continue;
            }
            self.read_long(start, length.min(HEAD_BYTES as u64)).ok()?;
            if wanted(&self.long_line) {
                if length <= MAX_LINE_BYTES {
                    self.read_long(start, length).ok()?;
                }
                return Some(&self.long_line);
            }
        }
        None
    }

    fn read_long(&mut self, start: u64, length: u64) -> io::Result<()> {
        self.long_line.resize(length as usize, 0);
        self.file.read_exact_at(&mut self.long_line, start)
    }

    /// Moves the window back to the line break before `end`, and returns the offset after it.
    fn line_start(&mut self) -> io::Result<u64> {
        loop {
            let unseen = ((self.end - self.window_start) as usize).min(self.window.len());
            if let Some(at) = memchr::memrchr(b'\n', &self.window[..unseen]) {
                return Ok(self.window_start + at as u64 + 1);
            }
            if self.window_start == 0 {
                return Ok(0);
            }
            let size =
                (self.window.len() * 2).clamp(FIRST_WINDOW, MAX_WINDOW).min(self.window_start as usize);
            self.window_start -= size as u64;
            self.window.resize(size, 0);
            self.file.read_exact_at(&mut self.window, self.window_start)?;
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn gives_the_lines_of_any_file_in_reverse() {
        let mut random = fastrand::Rng::with_seed(4);
        for _ in 0..300 {
            let sizes =
                [0, 1, 100, HEAD_BYTES, FIRST_WINDOW - 1, FIRST_WINDOW, 3 * FIRST_WINDOW, MAX_WINDOW + 9];
            let line = |_| {
                vec![
                    random.u8(b'a'..=b'c');
                    sizes[random.usize(..sizes.len())].saturating_sub(random.usize(..3))
                ]
            };
            let lines: Vec<_> = (0..6).map(line).collect();
            let mut file = tempfile::NamedTempFile::new().unwrap();
            file.write_all(&lines.join(&b'\n')).unwrap();

            let mut reader = Backward::open(file.path()).unwrap();
            for line in lines.iter().rev().filter(|line| line.first().is_some_and(|byte| *byte != b'c')) {
                assert!(reader.previous(u64::MAX, |head| head[0] != b'c') == Some(line));
            }
            assert_eq!(reader.previous(u64::MAX, |head| head[0] != b'c'), None);
        }
    }
}

//! Streaming through many transcripts on all cores, in bounded memory.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use memchr::{memchr, memmem, memrchr};
use regex::bytes::Regex;

use super::archive::or_warn;
use super::backward::{HEAD_BYTES, MAX_LINE_BYTES};
use crate::host::context::Context;
use crate::host::failpoint;

/// Small enough to stay in a core's cache between being read and being searched.
const BLOCK_BYTES: usize = 128 << 10;

/// How often a scan says how far it is, and looks whether its caller is still there.
const TICK: Duration = Duration::from_millis(100);

/// How each line of a conversation's own messages begins.
const OPENING: &[u8] = br#"{"parentUuid":"#;

/// Does `work` for the items side by side, and gives the results to `take` in their order, until that has
/// had enough or the caller has left. The threads are its own, since rayon's would keep other calls waiting.
pub fn each<'a, T: Sync, R: Send>(
    context: &Context,
    items: &'a [T],
    work: impl Fn(&mut Reader, &'a T) -> R + Sync,
    mut take: impl FnMut(&'a T, R) -> ControlFlow<()>,
) {
    let (next, stopped) = (&AtomicUsize::new(0), &AtomicBool::new(false));
    context.after_reply(|_| give_memory_back());
    let (sender, results) = mpsc::channel();
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    std::thread::scope(|scope| {
        for sender in std::iter::repeat_n(sender, cores.min(items.len())) {
            let work = &work;
            scope.spawn(move || {
                let mut reader = Reader { context, stopped, buffer: Vec::new() };
                while !stopped.load(Ordering::Relaxed) {
                    let index = next.fetch_add(1, Ordering::Relaxed);
                    let Some(item) = items.get(index) else { break };
                    let _ = sender.send((index, work(&mut reader, item)));
                }
            });
        }
        let (mut early, mut taken, mut looked) = (BTreeMap::new(), 0, Instant::now());
        'taking: loop {
            match results.recv_timeout(TICK) {
                Ok((index, result)) => drop(early.insert(index, result)),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => break,
            }
            while let Some(result) = early.remove(&taken) {
                if take(&items[taken], result).is_break() {
                    break 'taking;
                }
                taken += 1;
            }
            if looked.elapsed() >= TICK {
                if context.is_abandoned() {
                    break;
                }
                context.progress(format!("reading conversation {} of {}", taken + 1, items.len()));
                looked = Instant::now();
            }
        }
        stopped.store(true, Ordering::Relaxed);
        failpoint::reach("scan-stopped");
    });
}

/// glibc would keep what a scan has freed for as long as the server runs.
fn give_memory_back() {
    // SAFETY: it only releases pages that hold no allocation.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    unsafe {
        libc::malloc_trim(0);
    }
}

/// One thread's means of reading files.
pub struct Reader<'a> {
    context: &'a Context,
    stopped: &'a AtomicBool,
    buffer: Vec<u8>,
}

/// Whole lines of a file.
pub struct Block<'a> {
    bytes: &'a [u8],
    wanted: fn(&[u8]) -> bool,
}

impl<'a> Block<'a> {
    /// The wanted lines in which the pattern is found.
    pub fn lines_with(&self, pattern: &Regex) -> impl Iterator<Item = &'a [u8]> {
        let (bytes, wanted, mut end) = (self.bytes, self.wanted, 0);
        let lines = std::iter::from_fn(move || {
            let found = pattern.find_at(bytes, end)?;
            let start = memrchr(b'\n', &bytes[..found.start()]).map_or(0, |at| at + 1);
            end = memchr(b'\n', &bytes[found.end()..]).map_or(bytes.len(), |at| found.end() + at);
            Some(&bytes[start..end])
        });
        lines.filter(move |line| wanted(&line[..line.len().min(HEAD_BYTES)]))
    }
}

/// What `parse` makes of a line, or else of the message that was appended to it after it was torn.
pub fn mended<'a, T>(line: &'a [u8], parse: impl Fn(&'a [u8]) -> Option<T>) -> Option<T> {
    parse(line).or_else(|| parse(&line[memmem::find_iter(line, OPENING).last().filter(|at| *at > 0)?..]))
}

impl Reader<'_> {
    /// Shows a file's blocks to `visit`. A line whose first 4 kB `wanted` declines is never held whole.
    /// A file that has gone is passed over, and a warning names one that cannot be read.
    pub fn read(
        &mut self,
        path: &Path,
        wanted: fn(&[u8]) -> bool,
        visit: impl FnMut(Block) -> ControlFlow<()>,
    ) {
        failpoint::reach("scan-file");
        or_warn(self.context, path, File::open(path).and_then(|file| self.blocks(file, wanted, visit)));
    }

    fn blocks(
        &mut self,
        mut file: impl Read,
        wanted: fn(&[u8]) -> bool,
        mut visit: impl FnMut(Block) -> ControlFlow<()>,
    ) -> io::Result<()> {
        // The buffer begins with so many bytes of a line whose end is still to come.
        let (buffer, mut held, mut is_skipping) = (&mut self.buffer, 0, false);
        while !self.stopped.load(Ordering::Relaxed) {
            if buffer.len() < held + BLOCK_BYTES {
                buffer.resize(held + BLOCK_BYTES, 0);
            }
            let filled = held + file.read(&mut buffer[held..held + BLOCK_BYTES])?;
            if filled == held {
                let _ = visit(Block { bytes: &buffer[..held], wanted });
                break;
            }
            let Some(end) = memrchr(b'\n', &buffer[held..filled]).map(|at| held + at + 1) else {
                let is_unwanted = filled >= HEAD_BYTES && !wanted(&buffer[..HEAD_BYTES]);
                is_skipping = is_skipping || filled as u64 > MAX_LINE_BYTES || is_unwanted;
                held = if is_skipping { 0 } else { filled };
                continue;
            };
            let start = if is_skipping { memchr(b'\n', buffer).unwrap_or(0) } else { 0 };
            if visit(Block { bytes: &buffer[start..end], wanted }).is_break() {
                break;
            }
            buffer.copy_within(end..filled, 0);
            (held, is_skipping) = (filled - end, false);
        }
        buffer.truncate(2 * BLOCK_BYTES);
        buffer.shrink_to(2 * BLOCK_BYTES);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gives_each_wanted_line_of_any_file_once() {
        let (mut random, any) = (fastrand::Rng::with_seed(15), Regex::new("[abc]").unwrap());
        let (context, stopped) = (&Context::new(Default::default(), None), &AtomicBool::new(false));
        let mut reader = Reader { context, stopped, buffer: Vec::new() };
        for _ in 0..200 {
            let sizes = [0, 1, 100, HEAD_BYTES, BLOCK_BYTES - HEAD_BYTES, BLOCK_BYTES, 3 * BLOCK_BYTES];
            let line = |_| {
                let size = sizes[random.usize(..sizes.len())].saturating_sub(random.usize(..3));
                let mut line = vec![b'b'; size];
                line.first_mut().into_iter().for_each(|first| *first = random.u8(b'a'..=b'c'));
                line
            };
            let (lines, mut read) = ((0..6).map(line).collect::<Vec<_>>(), Vec::new());
            let visit = |block: Block| {
                assert!(
                    block
                        .bytes
                        .split(|byte| *byte == b'\n')
                        .all(|line| line.len() < 2 * BLOCK_BYTES || line[0] != b'c')
                );
                read.extend(block.lines_with(&any).map(<[u8]>::to_vec));
                ControlFlow::Continue(())
            };
            reader.blocks(&lines.join(&b'\n')[..], |head| head[0] != b'c', visit).unwrap();
            assert!(lines.iter().filter(|line| line.first().is_some_and(|first| *first != b'c')).eq(&read));
        }
    }
}

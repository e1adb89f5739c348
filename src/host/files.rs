//! Reading and replacing files so that a crash leaves the old content or the new.

use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use anyhow::Context;

use crate::api::Result;

/// The largest file that ccs reads whole, and so the largest that it writes.
const MAX_FILE_BYTES: u64 = 256 << 20;

/// A file's text, or None if there is no such file.
pub fn read_text(path: &Path) -> Result<Option<String>> {
    let text = read(path)?.map(String::from_utf8).transpose();
    Ok(text.with_context(|| format!("cannot read {}", path.display()))?)
}

/// A file of lines, in which a byte that is not UTF-8 spoils only its own. Empty if there is no such file.
pub fn read_lines(path: &Path) -> Result<String> {
    Ok(lossy(read(path)?.unwrap_or_default()))
}

/// `from_utf8_lossy` alone would copy sound text too.
pub fn lossy(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).unwrap_or_else(|broken| String::from_utf8_lossy(broken.as_bytes()).into_owned())
}

fn read(path: &Path) -> Result<Option<Vec<u8>>> {
    let read = || {
        // Without O_NONBLOCK, a FIFO in the file's place would hang the request.
        let mut file = OpenOptions::new().read(true).custom_flags(libc::O_NONBLOCK).open(path)?;
        let metadata = file.metadata()?;
        if metadata.len() > MAX_FILE_BYTES {
            return Err(io::Error::other(format!("it is larger than {} MiB", MAX_FILE_BYTES >> 20)));
        }
        let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
        (&mut file).take(MAX_FILE_BYTES).read_to_end(&mut bytes).map(|_| bytes)
    };
    match read() {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        read => Ok(Some(read.with_context(|| format!("cannot read {}", path.display()))?)),
    }
}

/// The start of a small file in one read, for paths where each system call counts.
pub fn read_start(path: impl AsRef<Path>, buffer: &mut [u8]) -> Option<&[u8]> {
    let length = File::open(path).ok()?.read(buffer).ok()?;
    Some(&buffer[..length])
}

/// Replaces a file in one step, keeping its mode, its owner and any symlink to it.
///
/// The caller holds the file's lock. The temporary file has a fixed name, so that the next
/// write clears away one that a crash left.
pub fn replace(path: &Path, content: &str) -> Result<()> {
    replace_if(path, content, || true).map(drop)
}

/// As [`replace`], unless `is_wanted` says no at the last moment, when the new content is on disk.
pub fn replace_if(path: &Path, content: &str, is_wanted: impl FnOnce() -> bool) -> Result<bool> {
    let (real, temporary) = (follow_links(path), temporary(path));
    let write = || -> io::Result<bool> {
        if content.len() as u64 > MAX_FILE_BYTES {
            return Err(io::Error::other(format!("it would be larger than {} MiB", MAX_FILE_BYTES >> 20)));
        }
        fs::create_dir_all(real.parent().unwrap_or(&real))?;
        let _ = fs::remove_file(&temporary);
        let mut file = OpenOptions::new().write(true).create_new(true).mode(0o600).open(&temporary)?;
        if let Ok(old) = real.metadata() {
            let _ = std::os::unix::fs::fchown(&file, Some(old.uid()), Some(old.gid()));
            file.set_permissions(old.permissions())?;
        }
        file.write_all(content.as_bytes())?;
        file.sync_data()?;
        super::failpoint::reach("replace");
        Ok(is_wanted() && fs::rename(&temporary, &real).map(|()| true)?)
    };
    let written = write();
    if !matches!(written, Ok(true)) {
        let _ = fs::remove_file(&temporary);
    }
    Ok(written.with_context(|| format!("cannot write {}", path.display()))?)
}

/// Where [`replace`] writes a file's new content first.
pub fn temporary(path: &Path) -> PathBuf {
    let real = follow_links(path);
    real.with_file_name(format!(".{}.ccs-tmp", real.file_name().unwrap_or_default().display()))
}

/// The files in a directory whose replacement has begun and not ended.
pub fn unfinished(directory: &Path) -> Vec<PathBuf> {
    let names = entries(directory).filter_map(|entry| entry.file_name().into_string().ok());
    names.filter_map(|name| Some(directory.join(name.strip_prefix('.')?.strip_suffix(".ccs-tmp")?))).collect()
}

/// Where a chain of symlinks ends, whether or not anything is there.
pub fn follow_links(path: &Path) -> PathBuf {
    let next = |path: &PathBuf| Some(path.parent()?.join(path.read_link().ok()?));
    canonical_or_same(&std::iter::successors(Some(path.to_owned()), next).take(40).last().unwrap_or_default())
}

/// The one spelling of a path that exists, in which ccs compares paths and Claude Code records them.
pub fn canonical(path: impl AsRef<Path>) -> io::Result<PathBuf> {
    // On macOS this also gives each name the letter case that it has on disk.
    #[expect(clippy::disallowed_methods)]
    path.as_ref().canonicalize().map(respelled)
}

/// As [`canonical`], for as much of the path as exists.
pub fn canonical_or_same(path: &Path) -> PathBuf {
    canonical(path).unwrap_or_else(|_| match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => respelled(canonical_or_same(parent).join(name)),
        _ => path.to_owned(),
    })
}

/// As [`canonical`], for a path that has no symlinks, such as one that the kernel gave.
pub fn respelled(path: PathBuf) -> PathBuf {
    // A volume that tells the two spellings apart has two files, or only the first.
    let is_the_same = |usual: &PathBuf| identity(usual) == identity(&path);
    super::system::current().usual_spelling(&path).filter(is_the_same).unwrap_or(path)
}

/// Whether two canonical paths are one file's. Some volumes ignore letter case, and yet do not correct it.
pub fn are_one(first: &Path, second: &Path) -> bool {
    // Only names that are alike are looked up, since any path may lie on a mount that hangs.
    let (one, other) = (first.to_string_lossy(), second.to_string_lossy());
    let are_alike = one.chars().flat_map(char::to_lowercase).eq(other.chars().flat_map(char::to_lowercase));
    first == second || (are_alike && identity(first).is_some_and(|found| Some(found) == identity(second)))
}

/// What all the paths of one file have in common. None if there is no such file.
pub fn identity(path: &Path) -> Option<(u64, u64)> {
    path.metadata().ok().map(|file| (file.dev(), file.ino()))
}

/// Makes a directory that only its owner can enter, along with any that are missing above it.
pub fn make_private_dir(path: &Path) -> Result<()> {
    let made = DirBuilder::new().recursive(true).mode(0o700).create(path);
    Ok(made.with_context(|| format!("cannot create {}", path.display()))?)
}

/// As `Path::join` for relative parts, with one allocation. A listing makes several paths for each session.
pub fn join(base: &Path, parts: &[&str]) -> PathBuf {
    let length = parts.iter().map(|part| part.len() + 1).sum::<usize>();
    let mut path = PathBuf::with_capacity(base.as_os_str().len() + length);
    path.push(base);
    path.extend(parts);
    path
}

/// The entries of a directory; none if it cannot be read.
pub fn entries(directory: &Path) -> impl Iterator<Item = fs::DirEntry> + use<> {
    fs::read_dir(directory).into_iter().flatten().flatten()
}

/// When a file last changed, in epoch milliseconds.
pub fn modified_ms(path: &Path) -> Option<u64> {
    Some(super::clock::epoch_ms(path.metadata().ok()?.modified().ok()?))
}

//! Where the socket is, and who may be at its other end.

use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};

use anyhow::Context as _;

use super::context::Caller;
use super::files;
use crate::api::{Code, Result};
use crate::rules::settings::{expand_home, home, variable};
use crate::rules::text::shell_path;

/// The flag with which a client starts a server, detached and with their connection as its stdin.
pub const CONNECTED: &str = "--for-client";

pub fn path(caller: &Caller) -> PathBuf {
    let env = &caller.env;
    match (variable(env, "CCS_SOCKET"), runtime_directory(caller)) {
        (Some(path), _) => caller.cwd.as_deref().unwrap_or(home(env)).join(expand_home(env, path)),
        (None, Some(runtime)) => runtime.join("ccs/ccsd.sock"),
        (None, None) => home(env).join(".local/state/ccs/ccsd.sock"),
    }
}

/// `XDG_RUNTIME_DIR`, unless it is stale: `su` keeps another user's, and logging out removes it.
pub fn runtime_directory(caller: &Caller) -> Option<&Path> {
    let directory = Path::new(variable(&caller.env, "XDG_RUNTIME_DIR")?);
    let found = directory.metadata().ok()?;
    (found.is_dir() && found.uid() == rustix::process::geteuid().as_raw()).then_some(directory)
}

/// Makes the socket's directory, and refuses one in which another user could swap the socket.
pub fn prepare_directory(socket: &Path) -> Result<()> {
    let directory = socket.parent().unwrap_or(socket);
    let elsewhere = "or set CCS_SOCKET to a path in a directory of your own";
    files::make_private_dir(directory).map_err(|error| error.hint(format!("create it, {elsewhere}")))?;
    let metadata = directory.metadata().with_context(|| format!("cannot read {}", directory.display()))?;
    // In a directory such as /tmp, only a file's owner may remove it.
    let is_guarded = metadata.uid() == 0 && metadata.mode() & 0o1000 != 0;
    let (problem, remedy) = match () {
        () if is_guarded => return Ok(()),
        () if metadata.uid() != rustix::process::geteuid().as_raw() => {
            ("belongs to another user", "chown \"$USER\"")
        }
        () if metadata.mode() & 0o022 != 0 => ("can be written by other users", "chmod 700"),
        () => return Ok(()),
    };
    let hint = format!("run `{remedy} {}`, {elsewhere}", shell_path(directory));
    Err(Code::Server.error(format!("the socket's directory {} {problem}", directory.display())).hint(hint))
}

/// Connects, and fails as if there were no socket when its server is leaving and might never look.
pub fn connect(path: &Path) -> io::Result<UnixStream> {
    while_in_place(path, || UnixStream::connect(path))
}

fn while_in_place<T>(path: &Path, connect: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    // A file system may give the next socket the same number, but not the same time as well.
    let identity = || path.metadata().ok().map(|file| (file.ino(), file.modified().ok()));
    let before = identity();
    let stream = connect()?;
    if before.is_some() && identity() == before { Ok(stream) } else { Err(ErrorKind::NotFound.into()) }
}

/// Whether a failure to connect is the work of a sandbox. File modes give another error.
pub fn is_forbidden(error: &io::Error) -> bool {
    error.raw_os_error() == Some(libc::EPERM)
}

/// The pid of a client, if the kernel says that it is this user's.
pub fn client(stream: &UnixStream) -> Result<Option<u32>> {
    peer(stream, false)
}

/// As [`client`], for a server. The kernel names the user who made the socket listen, and launchd does that
/// as root, from whom nothing is secret anyway. On macOS the pid is of whoever used the socket last.
pub fn server(stream: &UnixStream) -> Result<Option<u32>> {
    peer(stream, true)
}

fn peer(stream: &UnixStream, may_be_root: bool) -> Result<Option<u32>> {
    let (uid, pid) = credentials(stream).context("cannot tell who is at the other end of the socket")?;
    if uid != rustix::process::geteuid().as_raw() && !(may_be_root && uid == 0) {
        let hint = "set CCS_SOCKET to a path in a directory of your own";
        return Err(Code::Server
            .error(format!("the other end of the socket is another user (uid {uid})"))
            .hint(hint));
    }
    Ok((pid > 0).then_some(pid as u32))
}

/// Reads a socket option.
///
/// # Safety
/// `T` must be the plain C type that belongs to the option.
unsafe fn option<T>(stream: &UnixStream, level: i32, name: i32) -> io::Result<T> {
    let (mut value, mut size) = (std::mem::MaybeUninit::<T>::zeroed(), size_of::<T>() as libc::socklen_t);
    let descriptor = std::os::fd::AsRawFd::as_raw_fd(stream);
    // SAFETY: the buffer has `size` bytes, and all zeroes is a valid `T`.
    unsafe {
        match libc::getsockopt(descriptor, level, name, value.as_mut_ptr().cast(), &mut size) {
            0 => Ok(value.assume_init()),
            _ => Err(io::Error::last_os_error()),
        }
    }
}

#[cfg(target_os = "linux")]
fn credentials(stream: &UnixStream) -> io::Result<(u32, i32)> {
    // SAFETY: SO_PEERCRED fills a `ucred`.
    let peer: libc::ucred = unsafe { option(stream, libc::SOL_SOCKET, libc::SO_PEERCRED)? };
    Ok((peer.uid, peer.pid))
}

#[cfg(target_os = "macos")]
fn credentials(stream: &UnixStream) -> io::Result<(u32, i32)> {
    // SAFETY: LOCAL_PEERCRED fills an `xucred`, and LOCAL_PEERPID a `pid_t`.
    unsafe {
        let peer: libc::xucred = option(stream, libc::SOL_LOCAL, libc::LOCAL_PEERCRED)?;
        Ok((peer.cr_uid, option(stream, libc::SOL_LOCAL, libc::LOCAL_PEERPID).unwrap_or(0)))
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::net::UnixListener;

    use super::*;

    #[test]
    fn a_connection_that_may_have_missed_the_last_drain_is_given_up() {
        let directory = tempfile::tempdir_in("/tmp").unwrap();
        let path = directory.path().join("socket");
        for (is_removed, is_replaced) in [(false, false), (true, true), (true, false)] {
            let _ = std::fs::remove_file(&path);
            let _listener = UnixListener::bind(&path).unwrap();
            let connected = while_in_place(&path, || {
                let stream = UnixStream::connect(&path);
                is_removed.then(|| std::fs::remove_file(&path)).transpose()?;
                is_replaced.then(|| UnixListener::bind(&path)).transpose()?;
                stream
            });
            assert_eq!(connected.err().map(|error| error.kind()), is_removed.then_some(ErrorKind::NotFound));
        }
    }
}

//! Where the socket is, and who may be at its other end.

use std::os::unix::fs::MetadataExt;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};

use anyhow::Context as _;

use super::context::Caller;
use super::files;
use crate::api::{Code, Result};
use crate::rules::settings::{expand_home, home, variable};
use crate::rules::text::shell_path;

/// The flag with which a client starts a server, giving it their connection as its stdin.
pub const CONNECTED: &str = "--connected";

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

/// The pid at the other end, if the kernel says that it is this user's.
pub fn peer(stream: &UnixStream) -> Result<Option<u32>> {
    let (uid, pid) = credentials(stream).context("cannot tell who is at the other end of the socket")?;
    // A socket that launchd holds for the user is reported as launchd's own.
    let is_launchd = cfg!(target_os = "macos") && (uid, pid) == (0, 1);
    if uid != rustix::process::geteuid().as_raw() && !is_launchd {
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
unsafe fn option<T>(stream: &UnixStream, level: i32, name: i32) -> std::io::Result<T> {
    let (mut value, mut size) = (std::mem::MaybeUninit::<T>::zeroed(), size_of::<T>() as libc::socklen_t);
    let descriptor = std::os::fd::AsRawFd::as_raw_fd(stream);
    // SAFETY: the buffer has `size` bytes, and all zeroes is a valid `T`.
    unsafe {
        match libc::getsockopt(descriptor, level, name, value.as_mut_ptr().cast(), &mut size) {
            0 => Ok(value.assume_init()),
            _ => Err(std::io::Error::last_os_error()),
        }
    }
}

#[cfg(target_os = "linux")]
fn credentials(stream: &UnixStream) -> std::io::Result<(u32, i32)> {
    // SAFETY: SO_PEERCRED fills a `ucred`.
    let peer: libc::ucred = unsafe { option(stream, libc::SOL_SOCKET, libc::SO_PEERCRED)? };
    Ok((peer.uid, peer.pid))
}

#[cfg(target_os = "macos")]
fn credentials(stream: &UnixStream) -> std::io::Result<(u32, i32)> {
    // SAFETY: LOCAL_PEERCRED fills an `xucred`, and LOCAL_PEERPID a `pid_t`.
    unsafe {
        let peer: libc::xucred = option(stream, libc::SOL_LOCAL, libc::LOCAL_PEERCRED)?;
        Ok((peer.cr_uid, option(stream, libc::SOL_LOCAL, libc::LOCAL_PEERPID).unwrap_or(0)))
    }
}

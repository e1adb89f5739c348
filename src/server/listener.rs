//! The listening socket: systemd's, launchd's, or one of the server's own.

use std::fs::{self, Permissions};
use std::io::{self, ErrorKind};

use std::os::unix::fs::{FileTypeExt, MetadataExt, PermissionsExt};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};

use anyhow::Context as _;
use rustix::io::{FdFlags, fcntl_setfd};

use crate::api::Result;
use crate::host::context::Context;
use crate::host::lock::Lock;
use crate::host::{socket, units};

pub struct Listener {
    socket: UnixListener,
    /// None for a service manager's socket, which must never be unlinked.
    own: Option<Own>,
}

struct Own {
    path: PathBuf,
    inode: u64,
    _lock: Lock,
}

impl Listener {
    /// None if another server has the socket.
    pub fn open(context: &Context) -> Result<Option<Self>> {
        let path = &socket::path(&context.caller);
        let listener = match inherited().context("cannot take the service manager's socket")? {
            Some(socket) => Some(Self { socket, own: None }),
            None => {
                socket::prepare_directory(path)?;
                Self::bind(context, path).with_context(|| format!("cannot listen on {}", path.display()))?
            }
        };
        if let Some(Self { socket, .. }) = &listener {
            // Leaked into a tmux server, it would take connections that nobody answers.
            fcntl_setfd(socket, FdFlags::CLOEXEC)
                .map_err(io::Error::from)
                .and(socket.set_nonblocking(true))
                .context("cannot set up the socket")?;
        }
        Ok(listener)
    }

    fn bind(context: &Context, path: &Path) -> io::Result<Option<Self>> {
        let Some(lock) = Lock::try_at(format!("{}.lock", path.display()).as_ref())? else { return Ok(None) };
        match path.symlink_metadata() {
            Ok(other) if !other.file_type().is_socket() => {
                return Err(io::Error::other("another kind of file is there"));
            }
            // A service manager holds its socket without the lock.
            Ok(_) => match UnixStream::connect(path) {
                Err(error) if error.kind() == ErrorKind::ConnectionRefused => {
                    // macOS also refuses when the queue is full.
                    if units::is_held_by_launchd(context, path) {
                        return Ok(None);
                    }
                    fs::remove_file(path)?
                }
                answered => return answered.map(|_| None),
            },
            Err(_) => {}
        }
        let socket = UnixListener::bind(path)?;
        fs::set_permissions(path, Permissions::from_mode(0o600))?;
        let own = Own { path: path.to_owned(), inode: path.metadata()?.ino(), _lock: lock };
        Ok(Some(Self { socket, own: Some(own) }))
    }

    /// The same socket, for waiting on.
    pub fn asynchronous(&self) -> io::Result<tokio::net::UnixListener> {
        tokio::net::UnixListener::from_std(self.socket.try_clone()?)
    }

    /// The connections that are queued now.
    pub fn waiting(&self) -> Vec<UnixStream> {
        let mut streams = Vec::new();
        loop {
            match self.socket.accept() {
                Ok((stream, _)) => streams.push(stream),
                Err(error)
                    if matches!(error.kind(), ErrorKind::Interrupted | ErrorKind::ConnectionAborted) => {}
                Err(_) => return streams,
            }
        }
    }

    /// Stops listening, and returns the connections that got in first.
    ///
    /// The order matters. A client that still finds the file after connecting is in the queue before that
    /// is drained, and [`socket::connect`] gives up any other connection unused.
    pub fn close(self) -> Vec<UnixStream> {
        let Some(own) = &self.own else { return Vec::new() };
        if own.path.metadata().is_ok_and(|current| current.ino() == own.inode) {
            let _ = fs::remove_file(&own.path);
        }
        self.waiting()
    }
}

#[cfg(not(target_os = "macos"))]
fn inherited() -> io::Result<Option<UnixListener>> {
    listenfd::ListenFd::from_env().take_unix_listener(0)
}

#[cfg(target_os = "macos")]
fn inherited() -> io::Result<Option<UnixListener>> {
    use std::ffi::{c_char, c_int};
    use std::os::fd::FromRawFd;

    unsafe extern "C" {
        fn launch_activate_socket(
            name: *const c_char,
            descriptors: *mut *mut c_int,
            count: *mut usize,
        ) -> c_int;
    }
    let (mut descriptors, mut count) = (std::ptr::null_mut(), 0);
    // SAFETY: on success, launchd hands over `count` descriptors in an array that the caller frees.
    unsafe {
        // It fails wherever launchd did not start this process with a socket of that name.
        if launch_activate_socket(c"Listeners".as_ptr(), &mut descriptors, &mut count) != 0 {
            return Ok(None);
        }
        let socket = (count > 0).then(|| UnixListener::from_raw_fd(*descriptors));
        libc::free(descriptors.cast());
        Ok(socket)
    }
}

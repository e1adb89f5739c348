//! Reaching this machine's server, and starting one if there is none.

use std::io::ErrorKind;
use std::os::fd::OwnedFd;
use std::os::unix::fs::FileTypeExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Arc;

use crate::api::{Code, Result};
use crate::host::context::{Caller, Context, PROGRAM_DIR};
use crate::host::{socket, system};
use crate::rules::environment::OF_THE_USER;
use crate::rules::settings::Key;

pub fn connect(caller: &Caller) -> Result<UnixStream> {
    let path = socket::path(caller);
    socket::prepare_directory(&path)?;
    let refuse = |cause: String| {
        let hint = "set CCS_SOCKET to a free, short path in a directory of your own";
        Err(Code::Server.error(format!("cannot use the socket {}: {cause}", path.display())).hint(hint))
    };
    match socket::connect(&path) {
        Ok(stream) => socket::server(&stream).map(|_| stream),
        Err(error) if socket::is_forbidden(&error) => {
            let hint = system::current().sandbox_hint(&path.to_string_lossy());
            refuse(error.to_string()).map_err(|error| error.hint(hint))
        }
        Err(_) if path.symlink_metadata().is_ok_and(|file| !file.file_type().is_socket()) => {
            refuse("another kind of file is there".into())
        }
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::ConnectionRefused) => {
            start(caller, &path)
        }
        Err(error) => refuse(error.to_string()),
    }
}

/// Starts the `ccsd` that lies beside this program, already connected, so that there is nothing to wait for.
fn start(caller: &Caller, socket: &Path) -> Result<UnixStream> {
    let program = PROGRAM_DIR.join("ccsd");
    let settings = Context::new(Arc::new(caller.clone()), None).settings;
    let start = || {
        let (ours, theirs) = UnixStream::pair()?;
        let mut command = Command::new(&program);
        command
            .arg(socket::CONNECTED)
            .stdin(OwnedFd::from(theirs))
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        // The server outlives this caller, so it gets none of the caller's settings or secrets.
        command.env_clear().envs(caller.env.iter().filter(|(name, _)| OF_THE_USER.contains(&name.as_str())));
        // Under a timer, this tells the server to start tmux outside the timer's service.
        command.envs(caller.env.get_key_value("INVOCATION_ID"));
        command.env("CCS_SOCKET", socket).env(Key::ServerIdleMs.name(), settings.text(Key::ServerIdleMs));
        command.envs(caller.env.get_key_value(system::PRETEND_MAC));
        // The server leaves this process's tree before its program starts, because macOS's frameworks must
        // not be used between a fork and an exec. Only the process in the middle is waited for.
        // SAFETY: `fork` and `_exit` may be called in the child of a fork.
        unsafe {
            command.pre_exec(|| match libc::fork() {
                -1 => Err(std::io::Error::last_os_error()),
                0 => Ok(()),
                _ => libc::_exit(0),
            })
        };
        command.status().map(|_| ours)
    };
    start().map_err(|error: std::io::Error| {
        Code::Server
            .error(format!("cannot start {}: {error}", program.display()))
            .hint("install ccs and ccsd in one directory")
    })
}

//! Reaching a server through a command whose stdin and stdout lead to it, such as `ssh HOST ccs rpc`.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::{Child, Command};

pub struct Carrier {
    child: Child,
    /// A file and not a pipe, so that the command never waits for a reader.
    stderr: File,
}

impl Carrier {
    /// The command gets one end of a socket pair, so that both kinds of connection are read alike.
    pub fn start(mut command: Command) -> io::Result<(UnixStream, Self)> {
        let ((ours, theirs), stderr) = (UnixStream::pair()?, tempfile::tempfile()?);
        let theirs = OwnedFd::from(theirs);
        let child = command.stdin(theirs.try_clone()?).stdout(theirs).stderr(stderr.try_clone()?).spawn()?;
        Ok((ours, Self { child, stderr }))
    }

    /// The last line that the command wrote to stderr, which tells why it ended.
    pub fn last_words(&mut self) -> Option<String> {
        let mut bytes = Vec::new();
        self.stderr.rewind().and_then(|()| self.stderr.read_to_end(&mut bytes)).ok()?;
        Some(String::from_utf8_lossy(&bytes).trim().lines().next_back()?.to_owned())
    }
}

impl Drop for Carrier {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

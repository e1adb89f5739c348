//! A terminal as a program's stdin. Unlike a pipe, it can come to its end any number of times.

use std::fs::{File, OpenOptions};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use rustix::pty::{grantpt, ptsname, unlockpt};
use rustix::termios::{LocalModes, OptionalActions, SpecialCodeIndex, tcgetattr, tcsetattr};

const END_OF_INPUT: u8 = 4;

/// The side that is typed on. Once it is dropped, every read on the other side fails.
pub struct Keyboard(File);

pub fn open() -> io::Result<(Keyboard, File)> {
    let open =
        |path: &Path| OpenOptions::new().read(true).write(true).custom_flags(libc::O_NOCTTY).open(path);
    let keyboard = open("/dev/ptmx".as_ref())?;
    grantpt(&keyboard)?;
    unlockpt(&keyboard)?;
    let stdin = open(std::ffi::OsStr::from_bytes(ptsname(&keyboard, Vec::new())?.as_bytes()).as_ref())?;
    let mut modes = tcgetattr(&stdin)?;
    modes.local_modes = LocalModes::ICANON;
    modes.special_codes[SpecialCodeIndex::VEOF] = END_OF_INPUT;
    tcsetattr(&stdin, OptionalActions::Now, &modes)?;
    Ok((Keyboard(keyboard), stdin))
}

impl Keyboard {
    /// Gives whole lines, of 1,000 bytes at most in all, and then the end of the input.
    pub fn enter(&mut self, lines: &str) -> io::Result<()> {
        self.0.write_all(&[lines.as_bytes(), &[END_OF_INPUT]].concat())
    }
}

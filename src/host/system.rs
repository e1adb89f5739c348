//! Which system this is, and the calls that must be made in one particular way to serve both.

use std::os::fd::AsFd;
use std::sync::LazyLock;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use crate::rules::system::System;

/// In a build for tests, this variable makes ccs decide as it would on a Mac.
pub const PRETEND_MAC: &str = "CCS_TEST_MACOS";

/// The most that every macOS grants, whatever the hard limit says. A call takes about ten.
const DESCRIPTORS: u64 = 10240;

pub fn current() -> System {
    static PRETENDS: LazyLock<bool> =
        LazyLock::new(|| cfg!(feature = "failpoints") && std::env::var_os(PRETEND_MAC).is_some());
    if cfg!(target_os = "macos") || *PRETENDS { System::Mac } else { System::Linux }
}

pub fn is_mac() -> bool {
    current() == System::Mac
}

/// A Mac starts a process with 256 descriptors. A tmux server that this one starts needs more too.
pub fn allow_many_descriptors() {
    let limit = getrlimit(Resource::Nofile);
    if limit.current.is_some_and(|current| current < DESCRIPTORS) {
        let current = Some(limit.maximum.unwrap_or(DESCRIPTORS).min(DESCRIPTORS));
        let _ = setrlimit(Resource::Nofile, Rlimit { current, ..limit });
    }
}

/// Whether nobody is left to read from a pipe or socket. One who has only stopped writing is still there.
///
/// macOS reports a hang-up only along with an event that was asked for, so there is no waiting for one.
pub fn has_no_reader(output: impl AsFd) -> bool {
    let mut ends = [PollFd::new(&output, PollFlags::OUT)];
    let _ = poll(&mut ends, Some(&Timespec::default()));
    ends[0].revents().intersects(PollFlags::HUP | PollFlags::ERR)
}

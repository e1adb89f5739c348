//! Putting off Ctrl-C and its like, for a command that has something to clear away first.

use std::sync::atomic::{AtomicBool, Ordering};

static HAS_COME: AtomicBool = AtomicBool::new(false);

/// From now on, the signals that would end this process are only noted.
pub fn catch() {
    extern "C" fn note(_: libc::c_int) {
        HAS_COME.store(true, Ordering::Relaxed);
    }
    for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP] {
        // SAFETY: the handler does nothing but store to an atomic.
        unsafe { libc::signal(signal, note as *const () as libc::sighandler_t) };
    }
}

pub fn has_come() -> bool {
    HAS_COME.load(Ordering::Relaxed)
}

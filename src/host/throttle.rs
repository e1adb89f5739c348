//! Bounding how many clients ccs has at one tmux server.
//!
//! Each takes three of that server's descriptors. One that the user started on a Mac has 256 in all, and when
//! they run out it fails commands and leaves clients hanging.

use std::sync::{Condvar, Mutex};
use std::time::Duration;

const AT_ONCE: usize = 12;

/// The server of each client that is running.
static RUNNING: Mutex<Vec<String>> = Mutex::new(Vec::new());
static ENDED: Condvar = Condvar::new();

/// One client's turn, until dropped.
pub struct Turn(String);

impl Turn {
    /// Waits for as long as `limit` at most, and then goes ahead all the same.
    pub fn take(server: String, limit: Duration) -> Self {
        let is_full =
            |running: &mut Vec<String>| running.iter().filter(|other| **other == server).count() >= AT_ONCE;
        let (mut running, _) = ENDED.wait_timeout_while(RUNNING.lock().unwrap(), limit, is_full).unwrap();
        running.push(server.clone());
        Self(server)
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        let mut running = RUNNING.lock().unwrap();
        if let Some(at) = running.iter().position(|server| *server == self.0) {
            running.swap_remove(at);
        }
        ENDED.notify_all();
    }
}

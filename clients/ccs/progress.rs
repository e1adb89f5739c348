//! One line on a terminal that says what a long call is doing.

use std::io::{IsTerminal, Write, stderr};
use std::time::{Duration, Instant};

use ccs::rules::text::{cut, harmless_line};

/// A call that is done sooner shows nothing.
const QUIET: Duration = Duration::from_secs(1);

pub fn is_wanted() -> bool {
    stderr().is_terminal() && std::env::var_os("TERM").is_none_or(|terminal| terminal != "dumb")
}

pub struct Indicator {
    began: Instant,
    message: String,
    shown: bool,
}

impl Indicator {
    pub fn new() -> Self {
        Self { began: Instant::now(), message: "working".into(), shown: false }
    }

    pub fn set(&mut self, message: String) {
        self.message = message;
        self.draw();
    }

    pub fn draw(&mut self) {
        let waited = self.began.elapsed();
        if waited >= QUIET {
            // A line that wraps could not be erased again.
            let columns = rustix::termios::tcgetwinsize(stderr()).map_or(0, |size| size.ws_col);
            let line = format!("ccs: {} ({} s)", harmless_line(&self.message), waited.as_secs());
            let _ = write!(
                stderr(),
                "\r\x1b[K{}",
                cut(&line, if columns > 1 { usize::from(columns) - 1 } else { 79 })
            );
            self.shown = true;
        }
    }

    pub fn clear(&mut self) {
        if std::mem::take(&mut self.shown) {
            let _ = write!(stderr(), "\r\x1b[K");
        }
    }
}

impl Drop for Indicator {
    fn drop(&mut self) {
        self.clear();
    }
}

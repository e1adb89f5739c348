//! Keys, pastes and signals in; a screen out.

use std::io::Write;
use std::os::fd::{AsRawFd, OwnedFd};
use std::sync::atomic::{AtomicI32, Ordering};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::stdio::stdin;
use rustix::termios::{OptionalActions, OutputModes, Termios, tcgetattr, tcgetwinsize, tcsetattr};
use serde_json::json;

use crate::control;

pub enum Event {
    Key(char),
    Down,
    Paste(String),
    /// A signal that the stand-in obeys.
    End,
    /// A short while has passed, or the screen should be drawn again.
    Tick,
}

pub const ESCAPE: char = '\x1b';
const PASTE_START: &[u8] = b"\x1b[200~";
const PASTE_END: &[u8] = b"\x1b[201~";

static SIGNAL_PIPE: AtomicI32 = AtomicI32::new(-1);

extern "C" fn forward(signal: libc::c_int) {
    let byte = signal as u8;
    // SAFETY: `write` may be called from a signal handler, and `byte` outlives the call.
    unsafe { libc::write(SIGNAL_PIPE.load(Ordering::Relaxed), (&raw const byte).cast(), 1) };
}

pub struct Terminal {
    /// `None` when there is no terminal, or no longer one.
    original: Option<Termios>,
    signals: OwnedFd,
    _signal_writer: std::io::PipeWriter,
    pending: Vec<u8>,
}

impl Terminal {
    pub fn open(interactive: bool) -> Self {
        let (reader, writer) = std::io::pipe().expect("a pipe can be made");
        SIGNAL_PIPE.store(writer.as_raw_fd(), Ordering::Relaxed);
        for signal in [libc::SIGTERM, libc::SIGHUP, libc::SIGINT, libc::SIGWINCH] {
            // SAFETY: the handler does nothing but write to a pipe.
            unsafe { libc::signal(signal, forward as *const () as libc::sighandler_t) };
        }
        let original = tcgetattr(stdin()).ok().filter(|_| interactive);
        if let Some(mut raw) = original.clone() {
            raw.make_raw();
            raw.output_modes |= OutputModes::OPOST;
            let _ = tcsetattr(stdin(), OptionalActions::Now, &raw);
            write("\x1b[?1049h\x1b[?2004h");
        }
        Self { original, signals: reader.into(), _signal_writer: writer, pending: Vec::new() }
    }

    pub fn close(&self) {
        if let Some(original) = &self.original {
            write("\x1b[?2004l\x1b[?1049l");
            let _ = tcsetattr(stdin(), OptionalActions::Now, original);
        }
    }

    pub fn rule(&self) -> String {
        "─".repeat(tcgetwinsize(stdin()).map_or(80, |size| size.ws_col.into()))
    }

    pub fn draw(&self, screen: &str) {
        if self.original.is_some() {
            write(&format!("\x1b[H\x1b[J{screen}"));
        }
    }

    pub fn has_input(&self) -> bool {
        !self.pending.is_empty()
    }

    /// Sleeps in the kernel until something happens or, if `ticking`, for a short while at most.
    pub fn next(&mut self, ticking: bool) -> Event {
        loop {
            if let Some(event) = self.parse() {
                return event;
            }
            let input = stdin();
            let mut watched = [PollFd::new(&self.signals, PollFlags::IN), PollFd::new(&input, PollFlags::IN)];
            let count = if self.original.is_some() { 2 } else { 1 };
            let tick = Timespec { tv_sec: 0, tv_nsec: 10_000_000 };
            match poll(&mut watched[..count], ticking.then_some(&tick)) {
                Ok(0) => return Event::Tick,
                Ok(_) => {}
                Err(_) => continue,
            }
            let mut buffer = [0; 4096];
            if !watched[0].revents().is_empty() {
                let _ = rustix::io::read(&self.signals, &mut buffer[..1]);
                return signal_event(buffer[0].into());
            }
            match rustix::io::read(input, &mut buffer) {
                Ok(count @ 1..) => self.pending.extend(&buffer[..count]),
                Err(rustix::io::Errno::INTR) => {}
                _ => {
                    self.original = None;
                    return signal_event(libc::SIGHUP);
                }
            }
        }
    }

    /// Takes one whole event off the input, if there is one.
    fn parse(&mut self) -> Option<Event> {
        let input = &self.pending[..];
        let (length, event) = if let Some(rest) = input.strip_prefix(PASTE_START) {
            let end = rest.windows(PASTE_END.len()).position(|window| window == PASTE_END)?;
            let text = String::from_utf8_lossy(&rest[..end]).replace('\r', "\n");
            (PASTE_START.len() + end + PASTE_END.len(), Event::Paste(text))
        } else if let Some(rest) = input.strip_prefix(b"\x1b[") {
            let end = rest.iter().position(|byte| (0x40..0x7f).contains(byte))?;
            let event = match &rest[..=end] {
                [.., b'B'] => Event::Down,
                b"27u" => Event::Key(ESCAPE),
                b"106;5u" => Event::Key('\n'),
                b"117;5u" => Event::Key('\x15'),
                _ => Event::Tick,
            };
            (end + 3, event)
        } else {
            let length = (input.first()?.leading_ones() as usize).clamp(1, 4);
            (length, Event::Key(String::from_utf8_lossy(input.get(..length)?).chars().next()?))
        };
        self.pending.drain(..length);
        Some(event)
    }
}

fn signal_event(signal: libc::c_int) -> Event {
    let (name, switch) = match signal {
        libc::SIGTERM => ("SIGTERM", "ignore_sigterm"),
        libc::SIGHUP => ("SIGHUP", "ignore_sighup"),
        libc::SIGINT => ("SIGINT", "ignore_sigint"),
        _ => return Event::Tick,
    };
    control::log("signal", json!({"signal": name}));
    if control::is_on(switch) { Event::Tick } else { Event::End }
}

fn write(text: &str) {
    let mut stdout = std::io::stdout();
    let _ = stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush());
}

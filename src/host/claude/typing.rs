//! Looking at claude's pane, and typing into it.

use std::fmt::Write;

use rustix::fs::{Mode, OFlags};

use crate::api::Result;
use crate::host::context::Context;
use crate::host::tmux;
use crate::rules::input_box::{InputBox, input_box};
use crate::rules::message::Input;
use crate::rules::pane::Pane;

/// Only letters and digits are kept, so that the name can go back into a format.
const PROGRAM: &str = "#{s/[^A-Za-z0-9]//:pane_current_command}";

/// How long the screen may lag behind a change in the registry.
pub const DRAWING_MS: u64 = 2000;

pub struct View {
    /// In copy mode or the like, tmux would drop the marks that make a paste one piece of text.
    pub is_blocked: bool,
    pub rows: usize,
    /// What tmux calls the pane's program. It changes when a shell takes over from claude.
    program: String,
    terminal: String,
    /// With its colours, as [`crate::rules::input_box`] needs it.
    pub screen: String,
}

impl View {
    /// Whether the pane's terminal holds typed text that claude has not read yet. Nothing is read from it.
    pub fn has_unread_input(&self) -> bool {
        let flags = OFlags::RDONLY | OFlags::NOCTTY | OFlags::NONBLOCK | OFlags::CLOEXEC;
        let terminal = rustix::fs::open(self.terminal.as_str(), flags, Mode::empty());
        terminal.and_then(rustix::io::ioctl_fionread).is_ok_and(|bytes| bytes > 0)
    }
}

/// A format that is 1 while the pane cannot take a paste, or runs another process than it did.
fn blocked(pane: &Pane) -> String {
    let pid = pane.pid.unwrap_or(0);
    format!("#{{||:#{{!=:#{{pane_pid}},{pid}}},#{{||:#{{pane_in_mode}},#{{pane_input_off}}}}}}")
}

/// What claude's input box holds.
pub fn box_of(context: &Context, pane: &Pane) -> Result<InputBox> {
    Ok(input_box(&tmux::run(context, &[&capture(pane)])?))
}

fn capture(pane: &Pane) -> [&str; 5] {
    ["capture-pane", "-p", "-e", "-t", &pane.id]
}

pub fn view(context: &Context, pane: &Pane) -> Result<View> {
    let format = format!("{} #{{pane_height}} #{{pane_tty}} {PROGRAM}", blocked(pane));
    let printed = tmux::run(context, &[&capture(pane), &["display-message", "-p", "-t", &pane.id, &format]])?;
    let (screen, facts) = printed.trim_end().rsplit_once('\n').unwrap_or_default();
    let mut facts = facts.splitn(4, ' ');
    Ok(View {
        is_blocked: facts.next() != Some("0"),
        rows: facts.next().and_then(|rows| rows.parse().ok()).unwrap_or(0),
        terminal: facts.next().unwrap_or_default().to_owned(),
        program: facts.next().unwrap_or_default().to_owned(),
        screen: screen.to_owned(),
    })
}

/// Types all of `inputs`, or none if the pane is blocked or has left the program that was `seen`, and
/// tells which.
///
/// It is one block of a tmux script, so no mode can begin between the check and the typing, a script that
/// is cut short does nothing, and the text is in no process's arguments. Keys are pasted too, because
/// `send-keys` would also reach every synchronised pane.
pub fn type_into(context: &Context, pane: &Pane, seen: &View, inputs: &[Input]) -> Result<bool> {
    let (id, buffer) = (&pane.id, format!("ccs-{}", uuid::Uuid::new_v4()));
    let program: String = seen.program.chars().filter(char::is_ascii_alphanumeric).collect();
    let refusal = format!("#{{||:{},#{{!=:{PROGRAM},{program}}}}}", blocked(pane));
    let mut script = format!("if-shell -F -t {id} '{refusal}' {{ display-message -p blocked }} {{\n");
    for input in inputs {
        let (text, flag) = match input {
            Input::Paste(text) => (text.as_str(), "-p"),
            Input::LineBreak => ("\n", "-r"),
            Input::Enter => ("\r", "-r"),
        };
        let _ = writeln!(script, "set-buffer -b {buffer} -- \"{}\"", escaped(text));
        let _ = writeln!(script, "paste-buffer -d {flag} -b {buffer} -t {id}");
    }
    Ok(tmux::source(context, script + "}\n")?.trim() != "blocked")
}

/// Octal escapes leave tmux's parser nothing to expand.
fn escaped(text: &str) -> String {
    text.bytes().fold(String::new(), |mut escaped, byte| {
        let _ = match byte {
            _ if byte.is_ascii_alphanumeric() => escaped.write_char(byte.into()),
            _ => write!(escaped, "\\{byte:03o}"),
        };
        escaped
    })
}

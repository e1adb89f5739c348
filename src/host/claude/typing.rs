//! Looking at claude's pane, and typing into it.

use std::fmt::Write;

use rustix::fs::{Mode, OFlags};

use crate::api::Result;
use crate::host::context::Context;
use crate::host::tmux;
use crate::rules::input_box::{InputBox, Shown, input_box};
use crate::rules::keys::Keymap;
use crate::rules::message::Input;
use crate::rules::pane::{EXITED_OPTION, Pane};

/// The pane's option that lists the latest submissions which were given a token.
const SUBMITTED: &str = "@ccs_submitted";
const SUBMITTED_BYTES: usize = 320;

/// A format for what must stay the same between a look and the typing. Only letters and digits are kept, so
/// that its value can go back into a format.
///
/// A shell that takes over from claude has another name, unless both are called `sh`. For that case the
/// launcher sets an option before it starts the shell.
fn circumstances() -> String {
    let kept = |name| format!("#{{s/[^A-Za-z0-9]//:{name}}}");
    ["pane_current_command", EXITED_OPTION, SUBMITTED].map(kept).concat()
}

/// How long the screen may lag behind a change in the registry.
pub const DRAWING_MS: u64 = 2000;

pub struct View {
    /// In copy mode or the like, tmux would drop the marks that make a paste one piece of text.
    pub is_blocked: bool,
    /// tmux shows messages of its own over the pane, and nobody is there to read them.
    pub has_unseen_messages: bool,
    pub rows: usize,
    circumstances: String,
    submitted: String,
    terminal: String,
    pub shown: Shown,
}

impl View {
    /// Whether the typing that carried this token went as far as Enter.
    pub fn has_submitted(&self, token: &str) -> bool {
        self.submitted.contains(token)
    }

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
    let facts =
        format!("#{{pane_mode}}#{{session_attached}} #{{pane_height}} #{{pane_tty}} #{{{SUBMITTED}}}");
    let format = format!("#{{cursor_x}} {} {facts} {}", blocked(pane), circumstances());
    let printed = tmux::run(context, &[&capture(pane), &["display-message", "-p", "-t", &pane.id, &format]])?;
    let (screen, facts) = printed.trim_end().rsplit_once('\n').unwrap_or_default();
    let mut facts = facts.splitn(7, ' ');
    let mut shown = Shown::of(screen);
    // A shell's prompt differs from the box of screen reader mode only by the space before the cursor.
    if facts.next() != Some("1") && shown.inside == "$" {
        shown.state = InputBox::Absent;
    }
    let word =
        |text: Option<&str>| text.unwrap_or_default().replace(|c: char| !c.is_ascii_alphanumeric(), "");
    Ok(View {
        is_blocked: facts.next() != Some("0"),
        has_unseen_messages: facts.next() == Some("view-mode0"),
        rows: facts.next().and_then(|rows| rows.parse().ok()).unwrap_or(0),
        terminal: facts.next().unwrap_or_default().to_owned(),
        submitted: word(facts.next()),
        circumstances: word(facts.next()),
        shown,
    })
}

/// Types all of `inputs`, or none if the pane is blocked or is no longer as it was `seen`, and tells which.
/// With Enter, the pane is given `token`, so that it can tell after a crash whether Enter was pressed.
///
/// It is one block of a tmux script, so no mode can begin between the check and the typing, a script that
/// is cut short does nothing, and the text is in no process's arguments. Keys are pasted too, because
/// `send-keys` would also reach every synchronised pane.
pub fn type_into(
    context: &Context,
    pane: &Pane,
    seen: &View,
    keymap: &Keymap,
    inputs: &[Input],
    token: Option<&str>,
) -> Result<bool> {
    let (id, buffer) = (&pane.id, format!("ccs-{}", uuid::Uuid::new_v4()));
    let refusal = format!("#{{||:{},#{{!=:{},{}}}}}", blocked(pane), circumstances(), seen.circumstances);
    let mut script = format!("if-shell -F -t {id} '{refusal}' {{ display-message -p blocked }} {{\n");
    for input in inputs {
        let (text, flag) = match input {
            Input::Paste(text) => (text.as_str(), "-p"),
            Input::LineBreak => keymap.newline().map_or(("\n", "-p"), |keys| (keys, "-r")),
            Input::Enter => (keymap.submit().unwrap_or("\r"), "-r"),
            Input::Keys(keys) => (keys.as_str(), "-r"),
        };
        let _ = writeln!(script, "set-buffer -b {buffer} -- \"{}\"", escaped(text));
        let _ = writeln!(script, "paste-buffer -d {flag} -b {buffer} -t {id}");
    }
    if let Some(token) = token.filter(|_| inputs.last() == Some(&Input::Enter)) {
        let earlier = &seen.submitted[..seen.submitted.len().min(SUBMITTED_BYTES)];
        let _ = writeln!(script, "set-option -p -t {id} {SUBMITTED} {token}{earlier}");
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

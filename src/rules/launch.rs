//! The `/bin/sh` script that a pane runs, and the arguments that claude gets.
//!
//! The pane is given only the script's path. A prompt therefore passes neither through tmux, which caps and
//! expands its arguments, nor through the user's shell, whose quoting is unknown. The script holds no
//! variable: `ccs enter` fetches those from tmux's memory.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::flags::Flag;
use super::pane::Start;
use super::settings::{Environment, Key, Settings};
use super::text::{harmless_line, shell_line, shell_path, shell_word};
use crate::api::SessionId;

/// The variable through which a script tells `ccs enter` which conversation its pane was started for.
pub const ENTERING: &str = "CCS_ENTERING";

/// What `ccs enter` gives a program in a session's pane. A later release's `ccs` may read it.
#[derive(Serialize, Deserialize)]
pub struct Handover {
    pub id: SessionId,
    pub env: Environment,
    pub umask: Option<u32>,
    /// What the shell that follows claude gets on top.
    #[serde(default)]
    pub for_shell: Environment,
}

/// Without it, the model would go on editing its parent's files by the paths that it has been using.
pub const FORK_NOTE: &str = "This conversation is a fork of another session's, which goes on in its own directory. \
    Paths from before the fork may lead there: leave those files alone, and work in your present working directory.";

/// What the model is told about its session.
pub fn note(settings: &Settings, hub: bool, scratch: bool) -> String {
    let notes = [(scratch, Key::ScratchNote), (!hub, Key::DoneNote)];
    let notes = notes.iter().filter(|(applies, _)| *applies).map(|(_, key)| settings.text(*key));
    notes.filter(|note| !note.is_empty()).collect::<Vec<_>>().join("\n\n")
}

pub const NOTE: &str = "--append-system-prompt";
pub const NOTE_FILE: &str = "--append-system-prompt-file";

#[derive(Debug, PartialEq)]
pub enum NoteWay {
    Argument,
    File,
    Hook,
}

/// How a note reaches the model without replacing the user's. Of each flag only the last counts, and a `script`
/// may give either unseen. A hook replaces nothing, but what it says stays in the conversation, which a note that
/// `may_change` must not.
pub fn note_way(script: Option<&str>, has_flag: impl Fn(&str) -> bool, may_change: bool) -> NoteWay {
    let is_file_taken = has_flag(NOTE_FILE) || script.is_some_and(|script| script.contains(NOTE_FILE));
    match () {
        () if script.is_none() && !has_flag(NOTE) => NoteWay::Argument,
        () if may_change && !is_file_taken => NoteWay::File,
        () => NoteWay::Hook,
    }
}

pub struct Arguments<'a> {
    pub start: Start,
    pub id: &'a str,
    pub slug: &'a str,
    pub hub: bool,
    /// None if there is no note, or the plugin gives it.
    pub note: Option<Flag>,
    /// The note differs from the one that the conversation began with.
    pub new_note: bool,
    /// The transcript that a fresh conversation begins as a copy of.
    pub origin: Option<&'a Path>,
    /// The session's own, from its spec.
    pub own: &'a [String],
    pub plugin: &'a Path,
    pub prompt: Option<&'a str>,
}

impl Arguments<'_> {
    pub fn list(&self, settings: &Settings) -> Vec<String> {
        let fresh = self.start == Start::Fresh;
        let remote = settings.text(Key::RemoteControl);
        let is_remote = remote == "on" || (self.hub && remote == "auto");
        let flags = [
            (self.hub && fresh, "-n", self.slug),
            (true, self.start.flag(), self.id),
            (self.hub && !fresh, "-n", self.slug),
            (is_remote, "--remote-control", self.slug),
            (self.new_note, "--system-prompt-snapshot", "off"),
        ];
        let flags = flags.into_iter().filter(|(applies, ..)| *applies);
        let mut list: Vec<_> = flags.flat_map(|(_, name, value)| Flag::new(name, value).words()).collect();
        if let Some(origin) = self.origin {
            list.extend(["--resume", &origin.to_string_lossy(), "--fork-session"].map(str::to_owned));
        }
        list.extend(self.note.iter().flat_map(Flag::words));
        list.extend_from_slice(self.own);
        // It also ends a flag of the session's own that takes any number of values.
        list.extend(Flag::new("--plugin-dir", &self.plugin.to_string_lossy()).words());
        if let Some(prompt) = self.prompt {
            list.extend(prompt.starts_with('-').then(|| "--".to_owned()));
            list.push(prompt.to_owned());
        }
        list
    }
}

/// What a script needs of ccs.
pub struct Tools<'a> {
    pub client: &'a Path,
    pub tmux: &'a Path,
    /// The launch record.
    pub records: &'a Path,
}

/// A script that runs `command` in `place`, and then becomes the user's shell. In the command, `enter` runs a
/// program with the session's environment.
pub fn script(
    Tools { client, tmux, records }: &Tools,
    id: &SessionId,
    place: &Path,
    command: &str,
) -> String {
    let (client, tmux, place) = (shell_path(client), shell_path(tmux), shell_path(place));
    // One trap keeps Ctrl-C at a dialog from closing the pane along with claude. Another lets claude
    // go on after Ctrl-Z, as there is no shell to type `fg` in. A trap runs at once only during `wait`.
    format!(
        r#"rm -f -- "$0"
export {ENTERING}={id}
find_ccs() {{ ccs={client}; [ -x "$ccs" ] || ccs=$(command -v ccs); }}
enter() {{
  find_ccs
  trap is_hung_up=1 HUP
  {{ "$ccs" enter {tmux} "$@" <&3 3<&- & }} 3<&0
  while wait $!; status=$?; [ $status -gt 128 ] && kill -0 $! 2>/dev/null; do :; done
  trap hung_up HUP
  [ -z "$is_hung_up" ] || hung_up
  return $status
}}
hung_up() {{ find_ccs; CCS_TMUX_BIN={tmux} CCS_LAUNCHED_FILE={records} "$ccs" hook --hung-up; exit; }}
trap hung_up HUP
trap : INT QUIT
trap 'kill -CONT 0' TSTP
cd -- {place} && {command}
find_ccs && exec "$ccs" enter {tmux}
exec "${{SHELL:-/bin/sh}}"
"#,
        id = shell_word(id),
        records = shell_path(records)
    )
}

/// What the user types to open a conversation without ccs.
pub fn resume_line((id, place): (&SessionId, &Path)) -> String {
    format!("cd {} && claude --resume {}", shell_path(place), shell_word(id))
}

/// The command of a sleeping pane: it says what it is, and wakes the session at Enter.
pub fn asleep(slug: &str, place: &Path) -> String {
    let slug = harmless_line(slug);
    let lines = [
        format!("ccs put {slug} to sleep to free its memory. The conversation is saved."),
        format!("To wake it, press Enter here, or run: ccs attach {}", shell_word(&slug)),
    ];
    let wake = format!("find_ccs; enter \"$ccs\" new {} >/dev/null", shell_path(place));
    format!("while printf '%s\\n' {} && read -r _; do {wake}; done", shell_line(&lines))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn list(config: &str, change: impl Fn(&mut Arguments)) -> String {
        let (settings, _) = Settings::new(&Environment::new(), Path::new(""), config);
        let (hub, new_note, prompt, plugin) = (false, false, None, Path::new("/p"));
        let mut arguments = Arguments {
            start: Start::Fresh,
            id: "ID",
            slug: "s",
            hub,
            note: None,
            new_note,
            origin: None,
            own: &[],
            plugin,
            prompt,
        };
        change(&mut arguments);
        arguments.list(&settings).join("|").replace("|--plugin-dir|/p", "")
    }

    #[test]
    fn arguments() {
        assert_eq!(
            list("", |a| a.note = Some(Flag::new(NOTE, "done"))),
            "--session-id|ID|--append-system-prompt|done"
        );
        assert_eq!(list("", |a| a.prompt = Some("-x")), "--session-id|ID|--|-x");
        assert_eq!(list("CCS_REMOTE_CONTROL=on", |a| a.slug = "-d"), "--session-id|ID|--remote-control=-d");
        assert_eq!(list("", |a| a.hub = true), "-n|s|--session-id|ID|--remote-control|s");
        assert_eq!(
            list("CCS_REMOTE_CONTROL=off", |a| (a.hub, a.start) = (true, Start::Resumed)),
            "--resume|ID|-n|s"
        );
    }

    #[test]
    fn notes() {
        let (settings, _) =
            Settings::new(&Environment::new(), Path::new(""), "CCS_DONE_NOTE=done\nCCS_SCRATCH_NOTE=scratch");
        assert_eq!(
            [(false, false), (false, true), (true, false)]
                .map(|(hub, scratch)| note(&settings, hub, scratch)),
            ["done", "scratch\n\ndone", ""]
        );
    }

    #[test]
    fn the_way_of_a_note() {
        for (script, flag, may_change, way) in [
            (None, "", false, NoteWay::Argument),
            (None, NOTE_FILE, true, NoteWay::Argument),
            (None, NOTE, false, NoteWay::Hook),
            (None, NOTE, true, NoteWay::File),
            (Some("exec claude"), "", false, NoteWay::Hook),
            (Some("exec claude --append-system-prompt x"), "", true, NoteWay::File),
            (Some("exec claude --append-system-prompt-file x"), "", true, NoteWay::Hook),
            (Some("exec claude"), NOTE_FILE, true, NoteWay::Hook),
        ] {
            assert_eq!(note_way(script, |name| name == flag, may_change), way, "{script:?} {flag}");
        }
    }
}

//! Everything before the registry file: errors, dialogs and faults.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

use crate::hooks::{Hooks, shell};
use crate::options::Options;
use crate::session::Session;
use crate::terminal::{ESCAPE, Event, Terminal};
use crate::transcript::Transcript;
use crate::{VERSION, control, cwd, fail, home, new_id, read_json};

pub fn run(options: Options) -> ! {
    if control::is_on("exit_at_start") {
        fail(control::get("exit_at_start").as_str().unwrap_or("Error: the stand-in was told to exit"));
    }
    let transcript = choose_conversation(&options);
    let named = std::env::var("CLAUDE_CODE_PLUGIN_DIRS").unwrap_or_default();
    let plugins: Vec<_> =
        named.split_terminator(':').map(str::to_owned).chain(options.plugins.clone()).collect();
    let hooks = Hooks::load(options.settings.as_deref(), &plugins);
    let mut terminal = Terminal::open(!options.print);
    if !options.print {
        onboard(&mut terminal);
        ask_for_trust(&mut terminal);
    }
    hold_back(&mut terminal);
    if control::is_on("stubborn_child") {
        // It stands for an MCP server, and nobody waits for it.
        let child = shell("trap '' HUP; exec sleep 86400", &transcript.id).spawn().map(|child| child.id());
        control::log("child", json!({"child": child.expect("sh starts")}));
    }
    Session::run(options, terminal, transcript, hooks)
}

fn choose_conversation(options: &Options) -> Transcript {
    if let Some(id) = options.resume.as_ref().filter(|_| !options.fork) {
        return Transcript::find(id)
            .unwrap_or_else(|| fail(&format!("No conversation found with session ID: {id}")));
    }
    let mut transcript = Transcript::here(options.session_id.clone().unwrap_or_else(new_id));
    if let Some(parent) = &options.resume {
        let file = Transcript::find(parent).map_or(parent.into(), |found| found.path);
        transcript
            .fork(&file)
            .unwrap_or_else(|_| fail(&format!("No conversation found with session ID: {parent}")));
    }
    if uuid::Uuid::try_parse(&transcript.id).is_err() {
        fail("Error: Invalid session ID. Must be a valid UUID.");
    }
    if transcript.path.exists() {
        fail(&format!("Error: Session ID {} is already in use.", transcript.id));
    }
    transcript
}

fn quit(terminal: &Terminal) -> ! {
    terminal.close();
    std::process::exit(1)
}

fn hold_back(terminal: &mut Terminal) {
    let never = control::is_on("never_register");
    let gate = control::get("register_when");
    while never || gate.as_str().is_some_and(|file| !Path::new(file).exists()) {
        terminal.draw(control::get("never_register").as_str().unwrap_or("Loading"));
        if let Event::End = terminal.next(!never) {
            quit(terminal);
        }
    }
}

fn settings_file() -> PathBuf {
    std::env::var_os("CLAUDE_CONFIG_DIR").map_or_else(home, PathBuf::from).join(".claude.json")
}

fn change_settings(change: impl FnOnce(&mut Value)) {
    let mut settings = read_json(&settings_file());
    change(&mut settings);
    std::fs::write(settings_file(), settings.to_string()).expect("the settings can be written");
}

fn onboard(terminal: &mut Terminal) {
    if !control::is_on("first_run") {
        return;
    }
    loop {
        terminal.draw(&format!(
            "Welcome to Claude Code v{VERSION}\n\n Let's get started.\n\n \
             Choose the text style that looks best with your terminal\n\n ❯ Dark mode\n   Light mode"
        ));
        match terminal.next(false) {
            Event::Key('\r') => return change_settings(|all| all["hasCompletedOnboarding"] = json!(true)),
            Event::End => quit(terminal),
            _ => {}
        }
    }
}

/// Trust reaches down from a parent but not into a repository, and a worktree has its main repository's.
fn is_trusted() -> bool {
    let settings = read_json(&settings_file());
    let accepted =
        |path: &Path| settings["projects"][&*path.to_string_lossy()]["hasTrustDialogAccepted"] == true;
    for directory in Path::new(cwd()).ancestors() {
        if accepted(directory) {
            return true;
        }
        if directory.join(".git").exists() {
            return main_repository().is_some_and(|main| accepted(&main));
        }
    }
    false
}

fn main_repository() -> Option<PathBuf> {
    let arguments = ["rev-parse", "--path-format=absolute", "--git-common-dir"];
    let output = Command::new("git").args(arguments).output().ok()?;
    let common = PathBuf::from(String::from_utf8_lossy(&output.stdout).trim_end());
    // A bare repository is trusted under its own git directory.
    if common.ends_with(".git") {
        common.parent().map(Path::to_owned)
    } else {
        common.exists().then_some(common)
    }
}

fn ask_for_trust(terminal: &mut Terminal) {
    if is_trusted() {
        return;
    }
    let what = if Path::new(".git").is_file() { "repository" } else { "folder" };
    let mut accepting = false;
    loop {
        let (no, yes) = if accepting { (' ', '❯') } else { ('❯', ' ') };
        terminal.draw(&format!(
            "\n{}\n Trust this {what}?\n\n {}\n\n Files here can run code without asking.\n\n \
             {no} No, exit\n {yes} Yes, I trust this folder\n\n enter to confirm · esc to cancel",
            terminal.rule(),
            cwd(),
        ));
        match terminal.next(false) {
            Event::Down => accepting = !accepting,
            Event::Key('\r') if accepting => break,
            Event::Key('\r' | ESCAPE) | Event::End => quit(terminal),
            _ => {}
        }
    }
    let key = main_repository().map_or_else(|| cwd().to_owned(), |main| main.to_string_lossy().into_owned());
    change_settings(|all| all["projects"][key]["hasTrustDialogAccepted"] = json!(true));
}

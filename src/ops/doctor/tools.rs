//! The programs that ccs needs, and what it reads of Claude Code.

use std::path::Path;

use serde_json::Value;

use super::{fine, note, problem};
use crate::api::doctor::Finding;
use crate::api::{Result, VERSION};
use crate::host::claude::registry;
use crate::host::context::{Context, PROGRAM_DIR};
use crate::host::process::Process;
use crate::host::run::Run;
use crate::host::{clock, files, launchd};
use crate::rules::settings::Key;
use crate::rules::text::{shell_path, shell_word};
use crate::session::observe::{Sessions, State};
use crate::session::spec::Recipe;

/// The first release that reads commands from its standard input.
const OLDEST_TMUX: [u32; 2] = [3, 2];

pub const REINSTALL: &str = "cargo install --locked --force --path .  # in a checkout of ccs";

pub fn version_of(context: &Context, program: &Path, flag: &str) -> Result<String> {
    let printed = Run::new(context, program, format!("{} {flag}", program.display())).args([flag]).text()?;
    Ok(printed.lines().next().unwrap_or_default().trim().to_owned())
}

fn describe(context: &Context, key: Key, flag: &str) -> Result<String> {
    let program = context.program(key)?;
    Ok(format!("{} at {}", version_of(context, &program, flag)?, program.display()))
}

fn install(context: &Context, package: &str) -> String {
    let managers =
        [("apt-get", "sudo apt-get install"), ("dnf", "sudo dnf install"), ("pacman", "sudo pacman -S")];
    let found = managers.iter().find(|(program, _)| context.which(program).is_some());
    format!("{} {package}", found.map_or("brew install", |(_, command)| command))
}

/// Sessions run `ccs` by name, so the one that the `PATH` finds should be this one.
pub fn client(context: &Context) -> Finding {
    let own = PROGRAM_DIR.join("ccs");
    let remedy = format!("export PATH={}:\"$PATH\"", shell_path(&PROGRAM_DIR));
    let is_same = |first: &Path| {
        files::canonical_or_same(first) == own
            || version_of(context, first, "--version").is_ok_and(|v| v == VERSION)
    };
    match context.which("ccs") {
        Some(first) if is_same(&first) => fine("ccs", format!("{VERSION} at {}", first.display())),
        Some(first) => {
            problem("ccs", format!("the PATH finds {} before {}", first.display(), own.display()), remedy)
        }
        None => {
            problem("ccs", format!("{} is not on the PATH, so sessions cannot run it", own.display()), remedy)
        }
    }
}

pub fn tmux(context: &Context) -> Finding {
    let is_old = |found: &str| {
        let version = found.split(' ').nth(1).unwrap_or_default();
        let numbers: Vec<u32> =
            version.split(|c: char| !c.is_ascii_digit()).filter_map(|n| n.parse().ok()).collect();
        numbers.len() == 2 && numbers[..] < OLDEST_TMUX[..]
    };
    match describe(context, Key::TmuxBin, "-V") {
        Ok(found) if is_old(&found) => {
            let [major, minor] = OLDEST_TMUX;
            problem("tmux", format!("{found} is older than {major}.{minor}"), install(context, "tmux"))
        }
        Ok(found) => fine("tmux", found),
        Err(error) => problem("tmux", error, install(context, "tmux")),
    }
}

pub fn git(context: &Context) -> Finding {
    let lacking = |error| note("git", format!("worktrees need git: {error}"), install(context, "git"));
    describe(context, Key::GitBin, "--version").map_or_else(lacking, |found| fine("git", found))
}

pub fn claude(context: &Context) -> Finding {
    let lacking = |error| problem("claude", error, "npm install -g @anthropic-ai/claude-code");
    describe(context, Key::ClaudeBin, "--version").map_or_else(lacking, |found| fine("claude", found))
}

pub fn login(context: &Context) -> Option<Finding> {
    context.program(Key::ClaudeBin).ok()?;
    Some(match Recipe::usual(context).ok()?.login(context)?.status(context) {
        None if launchd::lacks_keychain(context) => note(
            "login",
            "the keychain is locked here, so claude cannot say; sessions reach it",
            "security unlock-keychain",
        ),
        None => note("login", "claude did not say whether it is logged in", "claude auth status"),
        Some(login) if !login.logged_in => {
            problem("login", "Claude Code is not logged in", "claude auth login")
        }
        Some(login) => {
            fine("login", format!("logged in ({})", login.auth_method.as_deref().unwrap_or("method unknown")))
        }
    })
}

/// The registry's format is Claude Code's own business, and may change with any release.
pub fn registry(context: &Context) -> Finding {
    let directory = context.path(Key::SessionsDir);
    let mut count = 0;
    for file in files::entries(&directory).map(|file| file.path()) {
        let Some(process) = registry::pid_of(&file).and_then(Process::get) else { continue };
        // A file that is older than the process was left by an earlier one with its pid.
        if files::modified_ms(&file).is_none_or(|written| written + 1000 < process.started_ms()) {
            continue;
        }
        // Claude Code rewrites the file in place, so only a fault that stays is one.
        let mut fault = None;
        if !clock::until(std::time::Duration::from_millis(200), || {
            fault = misfit(&file, process.pid);
            fault.is_none()
        }) {
            let detail = format!(
                "{} {}, so ccs may be too old for this Claude Code",
                file.display(),
                fault.unwrap_or_default()
            );
            return problem("registry", detail, REINSTALL);
        }
        count += 1;
    }
    let sessions = Sessions::observe(context).map(|sessions| sessions.managed).unwrap_or_default();
    match sessions.iter().find(|session| session.state == State::Starting) {
        Some(session) => note(
            "registry",
            format!(
                "the claude of {} is not in {}: it is at a dialog, or registers elsewhere",
                session.slug,
                directory.display()
            ),
            format!("ccs attach {}", shell_word(&session.slug)),
        ),
        None => fine("registry", format!("{count} running in {}", directory.display())),
    }
}

/// How an entry differs from what ccs reads.
pub fn misfit(file: &Path, pid: u32) -> Option<String> {
    let text = files::read_text(file).unwrap_or(Some(String::new()))?;
    let Ok(entry) = serde_json::from_str::<Value>(&text) else { return Some("is not JSON".into()) };
    let fields = [
        ("pid", entry["pid"] == pid),
        ("sessionId", entry["sessionId"].is_string()),
        ("cwd", entry["cwd"].is_string()),
        ("startedAt", entry["startedAt"].is_u64()),
        ("status", entry["status"].is_string() || entry["status"].is_null()),
    ];
    fields.iter().find(|(_, fits)| !fits).map(|(name, _)| format!("has no usable `{name}`"))
}

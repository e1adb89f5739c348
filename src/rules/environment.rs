//! Which variables pass from one process to the next, and which must not.

use super::settings::Environment;

/// What a Claude Code session sets for its own children.
pub const PARENT_SESSION: &[&str] = &[
    "AI_AGENT",
    "CLAUDECODE",
    "CLAUDE_CODE_CHILD_NOTES_DIR",
    "CLAUDE_CODE_CHILD_SESSION",
    "CLAUDE_CODE_ENTRYPOINT",
    "CLAUDE_CODE_EXECPATH",
    "CLAUDE_CODE_MESSAGING_SOCKET",
    "CLAUDE_CODE_MESSAGING_TOKEN",
    "CLAUDE_CODE_PERSONS_COREDUMP_FILTER",
    "CLAUDE_CODE_SESSION_ATTENDED",
    "CLAUDE_CODE_SESSION_ID",
    "CLAUDE_CODE_SSE_PORT",
    "CLAUDE_CODE_STARTER_READS_FOLDER_SETTINGS",
    "CLAUDE_EFFORT",
    "CLAUDE_ENV_FILE",
    "CLAUDE_PID",
    "CLAUDE_PROJECT_DIR",
];

/// Names that users set too, with the value that Claude Code gives them for its children.
pub const PARENT_SESSION_VALUES: &[(&str, &str)] =
    &[("GIT_EDITOR", "true"), ("COREPACK_ENABLE_AUTO_PIN", "0"), ("NoDefaultCurrentDirectoryInExePath", "1")];

/// What systemd and launchd set for one run of one service.
pub const SERVICE_MANAGER: &[&str] = &[
    "INVOCATION_ID",
    "JOURNAL_STREAM",
    "LISTEN_FDNAMES",
    "LISTEN_FDS",
    "LISTEN_PID",
    "LISTEN_PIDFDID",
    "MANAGERPID",
    "MANAGERPIDFDID",
    "MEMORY_PRESSURE_WATCH",
    "MEMORY_PRESSURE_WRITE",
    "NOTIFY_SOCKET",
    "SYSTEMD_EXEC_PID",
    "TRIGGER_TIMER_MONOTONIC_USEC",
    "TRIGGER_TIMER_REALTIME_USEC",
    "TRIGGER_UNIT",
    "XPC_SERVICE_NAME",
];

/// What git sets for a hook. Inherited, they point every git command at the hook's repository.
pub const GIT_HOOK: &[&str] = &[
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_DIR",
    "GIT_INDEX_FILE",
    "GIT_NAMESPACE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_QUARANTINE_PATH",
    "GIT_WORK_TREE",
];

/// All that a server keeps of the client that started it: who the user is and where their files are.
pub const OF_THE_USER: &[&str] = &[
    "HOME",
    "LANG",
    "LOGNAME",
    "PATH",
    "SHELL",
    "TMPDIR",
    "TMUX_TMPDIR",
    "USER",
    "XDG_CACHE_HOME",
    "XDG_CONFIG_HOME",
    "XDG_RUNTIME_DIR",
];

/// The names that neither a program run by ccs nor a session inherits.
pub fn withheld() -> impl Iterator<Item = &'static str> {
    [PARENT_SESSION, SERVICE_MANAGER, GIT_HOOK].into_iter().flatten().copied()
}

/// The part of a caller's environment that the programs run for it get.
pub fn passed_on(env: &Environment) -> impl Iterator<Item = (&String, &String)> {
    let in_session = env.contains_key("CLAUDECODE");
    env.iter().filter(move |(name, value)| {
        let set_by_session = in_session && PARENT_SESSION_VALUES.contains(&(name, value));
        !set_by_session && !withheld().any(|withheld| withheld == *name)
    })
}

/// What tells a repository's scripts of their worktree. The session has the port too, and passes it to no other.
pub const REPO: &str = "CCS_REPO";
pub const BRANCH: &str = "CCS_BRANCH";
pub const PORT: &str = "CCS_PORT";

/// What a pane has of its own, and a session takes from there.
pub const OF_THE_PANE: &[&str] =
    &["COLORTERM", "PWD", "TERM", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "TMUX", "TMUX_PANE"];

/// What describes the caller's terminal or shell. A `*` stands for any ending.
const OF_THE_TERMINAL: &[&str] = &[
    "_",
    "ALACRITTY_*",
    "COLORFGBG",
    "COLUMNS",
    "GHOSTTY_*",
    "GNOME_TERMINAL_*",
    "GPG_TTY",
    "ITERM_*",
    "KITTY_*",
    "KONSOLE_*",
    "LC_TERMINAL*",
    "LINES",
    "OLDPWD",
    "SHLVL",
    "SSH_TTY",
    "STY",
    "TERMCAP",
    "TERMINAL_EMULATOR",
    "TERM_FEATURES",
    "TERM_SESSION_ID",
    "VSCODE_INJECTION",
    "VTE_VERSION",
    "WARP_*",
    "WEZTERM_*",
    "WINDOW",
    "WINDOWID",
    "WT_PROFILE_ID",
    "WT_SESSION",
    "ZELLIJ*",
    "__CFBundleIdentifier",
];

/// What belongs to the login, and is stale after the next. The first are those of tmux's `update-environment`.
const OF_THE_LOGIN: &[&str] = &[
    "DISPLAY",
    "KRB5CCNAME",
    "SSH_AGENT_PID",
    "SSH_ASKPASS",
    "SSH_AUTH_SOCK",
    "SSH_CONNECTION",
    "XAUTHORITY",
    "DBUS_SESSION_BUS_ADDRESS",
    "HYPRLAND_INSTANCE_SIGNATURE",
    "I3SOCK",
    "LaunchInstanceID",
    "SECURITYSESSIONID",
    "SESSION_MANAGER",
    "SSH_CLIENT",
    "SWAYSOCK",
    "VSCODE_GIT_*",
    "VSCODE_IPC_*",
    "WAYLAND_DISPLAY",
    "WSL_INTEROP",
    "XDG_RUNTIME_DIR",
    "XDG_SEAT*",
    "XDG_SESSION_*",
    "XDG_VTNR",
    "XPC_FLAGS",
];

/// What tmux and its user's configuration need, besides who the user is.
const FOR_TMUX: &[&str] = &[
    "DYLD_*",
    "EDITOR",
    "LC_*",
    "LD_LIBRARY_PATH",
    "LOCALE_ARCHIVE",
    "TERM",
    "TERMINFO*",
    "TMUX",
    "TZ",
    "VISUAL",
    "XDG_*",
];

pub const ACCOUNT: &str = "CLAUDE_CONFIG_DIR";

fn is_among(patterns: &[&str], name: &str) -> bool {
    patterns
        .iter()
        .any(|pattern| pattern.strip_suffix('*').map_or(*pattern == name, |start| name.starts_with(start)))
}

pub fn is_of_the_login(name: &str) -> bool {
    is_among(OF_THE_LOGIN, name)
}

/// What direnv notes in order to unload a directory again.
pub fn is_direnvs(name: &str) -> bool {
    is_among(&["DIRENV_DIFF", "DIRENV_DIR", "DIRENV_FILE", "DIRENV_WATCHES"], name)
}

/// Whether a shell could set it.
pub fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| !c.is_ascii_digit())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

fn those(env: &Environment, wanted: impl Fn(&str) -> bool) -> Environment {
    passed_on(env)
        .filter(|(name, _)| wanted(name))
        .map(|(name, value)| (name.clone(), value.clone()))
        .collect()
}

/// The part of an environment that a session inherits.
pub fn inherited(env: &Environment) -> Environment {
    those(env, |name| {
        !is_among(OF_THE_PANE, name)
            && !is_among(OF_THE_TERMINAL, name)
            && ![REPO, BRANCH, PORT].contains(&name)
    })
}

pub fn of_the_login(env: &Environment) -> Environment {
    those(env, is_of_the_login)
}

/// The part that belongs to no project, for a tmux server or a fresh login shell.
pub fn of_no_project(env: &Environment) -> Environment {
    those(env, |name| [OF_THE_USER, OF_THE_LOGIN, FOR_TMUX].iter().any(|names| is_among(names, name)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_session_and_a_tmux_server_get_their_parts() {
        let names = "CLAUDECODE DB HOME INVOCATION_ID KITTY_PID LC_ALL SSH_AUTH_SOCK TERM TMUX_PANE";
        let env = names.split(' ').map(|name| (name.to_owned(), "1".to_owned())).collect();
        let listed = |env: Environment| Vec::from_iter(env.into_keys()).join(" ");
        assert_eq!(listed(inherited(&env)), "DB HOME LC_ALL SSH_AUTH_SOCK");
        assert_eq!(listed(of_no_project(&env)), "HOME LC_ALL SSH_AUTH_SOCK TERM");
    }
}

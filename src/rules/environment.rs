//! Which variables must not pass from one process to the next.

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
pub fn passed_on(env: &super::settings::Environment) -> impl Iterator<Item = (&String, &String)> {
    let in_session = env.contains_key("CLAUDECODE");
    env.iter().filter(move |(name, value)| {
        let set_by_session = in_session && PARENT_SESSION_VALUES.contains(&(name, value));
        !set_by_session && !withheld().any(|withheld| withheld == *name)
    })
}

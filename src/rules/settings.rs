//! The settings: their names, their defaults and the values that each may take.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::config::{self, Line};
use crate::api::config::{Setting, Source};

pub type Environment = BTreeMap<String, String>;

/// A file with more mistakes than this is probably no config file at all.
const MAX_WARNINGS: usize = 50;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Text,
    /// Text that an empty value switches off.
    Note,
    Prefix,
    Slug,
    Number,
    Word(&'static [&'static str]),
}

/// Where a default path starts.
enum Under {
    Nothing,
    Home,
    Config,
    Cache,
    Claude,
    ClaudeOrHome,
}

macro_rules! settings {
    ($($key:ident $name:literal $kind:expr, $under:ident $default:expr;)*) => {
        #[derive(Debug, Clone, Copy, PartialEq)]
        pub enum Key { $($key),* }

        const TABLE: &[(&str, Kind, Under, &str)] = &[$((concat!("CCS_", $name), $kind, Under::$under, $default)),*];
    };
}

const SCRATCH_NOTE: &str = "This is a scratch session. Save anything worth keeping in the current directory: \
    the system's temporary directories get purged, and this one does not.";

const DONE_NOTE: &str = "When the user says that the work is over, report what was done and then run \
    `ccs kill --self` to end this session. If that command refuses, ask the user what to do.";

use Kind::{Note, Number, Prefix, Slug, Text, Word};

settings! {
    Prefix "PREFIX" Prefix, Nothing "cc/";
    ClaudeBin "CLAUDE_BIN" Text, Nothing "claude";
    TmuxBin "TMUX_BIN" Text, Nothing "tmux";
    GitBin "GIT_BIN" Text, Nothing "git";
    LaunchctlBin "LAUNCHCTL_BIN" Text, Nothing "launchctl";
    TmuxGui "TMUX_GUI" Text, Nothing "auto";
    SessionsDir "SESSIONS_DIR" Text, Claude "sessions";
    TrustFile "TRUST_FILE" Text, ClaudeOrHome ".claude.json";
    ScratchRoot "SCRATCH_ROOT" Text, Home ".cc-scratch";
    ScratchSlots "SCRATCH_SLOTS" Number, Nothing "20";
    ScratchNote "SCRATCH_NOTE" Note, Nothing SCRATCH_NOTE;
    DoneNote "DONE_NOTE" Note, Nothing DONE_NOTE;
    ProjectsDir "PROJECTS_DIR" Text, Claude "projects";
    NewTimeout "NEW_TIMEOUT" Number, Nothing "30";
    AdoptTimeout "ADOPT_TIMEOUT" Number, Nothing "20";
    RestoreMaxAge "RESTORE_MAX_AGE" Number, Nothing "7";
    RestoreLastWindow "RESTORE_LAST_WINDOW" Number, Nothing "300";
    LaunchedFile "LAUNCHED_FILE" Text, Config "ccs/launched";
    McpLogDir "MCP_LOG_DIR" Text, Cache "claude-cli-nodejs";
    RestoreBootEpoch "RESTORE_BOOT_EPOCH" Number, Nothing "";
    DismissedFile "DISMISSED_FILE" Text, Config "ccs/dismissed";
    RemoteControl "REMOTE_CONTROL" Word(&["auto", "on", "off"]), Nothing "auto";
    HubSlug "HUB_SLUG" Slug, Nothing "hub";
    HubHome "HUB_HOME" Text, Home ".cc-hub";
    HubRcTimeout "HUB_RC_TIMEOUT" Number, Nothing "45";
    HubBackoffWindow "HUB_BACKOFF_WINDOW" Number, Nothing "600";
    HubBackoffMax "HUB_BACKOFF_MAX" Number, Nothing "3";
    HubAutostart "HUB_AUTOSTART" Word(&["on", "login", "off"]), Nothing "on";
    HubAgentLabel "HUB_AGENT_LABEL" Text, Nothing "local.ccs.hub";
    HubAgentInterval "HUB_AGENT_INTERVAL" Number, Nothing "300";
    EngineIdleKillMs "ENGINE_IDLE_KILL_MS" Number, Nothing "0";
    ReapRemote "REAP_REMOTE" Word(&["on", "off"]), Nothing "off";
    ServerIdleMs "SERVER_IDLE_MS" Number, Nothing "5000";
    CommandTimeout "COMMAND_TIMEOUT" Number, Nothing "15";
    Hosts "HOSTS" Text, Nothing "";
    SshBin "SSH_BIN" Text, Nothing "ssh";
    SshTimeout "SSH_TIMEOUT" Number, Nothing "5";
    ClaudeArgs "CLAUDE_ARGS" Text, Nothing "";
    FirstPort "FIRST_PORT" Number, Nothing "20000";
    SetupTimeout "SETUP_TIMEOUT" Number, Nothing "600";
    TeardownTimeout "TEARDOWN_TIMEOUT" Number, Nothing "120";
}

impl Key {
    pub fn name(self) -> &'static str {
        TABLE[self as usize].0
    }
}

/// The name of every setting, in listing order.
pub fn names() -> impl Iterator<Item = &'static str> {
    TABLE.iter().map(|(name, ..)| *name)
}

/// A variable's value, taking an empty one as unset.
pub fn variable<'a>(env: &'a Environment, name: &str) -> Option<&'a str> {
    env.get(name).map(String::as_str).filter(|value| !value.is_empty())
}

pub fn home(env: &Environment) -> &Path {
    Path::new(variable(env, "HOME").unwrap_or("/"))
}

pub fn expand_home(env: &Environment, text: &str) -> String {
    match text.strip_prefix("~/") {
        Some(rest) => home(env).join(rest).to_string_lossy().into_owned(),
        None => text.to_owned(),
    }
}

fn directory(env: &Environment, name: &str, default: &str) -> PathBuf {
    variable(env, name).map_or_else(|| home(env).join(default), PathBuf::from)
}

pub fn config_home(env: &Environment) -> PathBuf {
    directory(env, "XDG_CONFIG_HOME", ".config")
}

pub fn claude_home(env: &Environment) -> PathBuf {
    directory(env, "CLAUDE_CONFIG_DIR", ".claude")
}

pub fn config_file(env: &Environment) -> PathBuf {
    variable(env, "CCS_CONFIG_FILE")
        .map_or_else(|| config_home(env).join("ccs/config"), |file| expand_home(env, file).into())
}

fn default(env: &Environment, under: &Under, text: &str) -> String {
    let base = match under {
        Under::Nothing => return text.to_owned(),
        Under::Home => home(env).to_owned(),
        Under::Config => config_home(env),
        Under::Cache if cfg!(target_os = "macos") => home(env).join("Library/Caches"),
        Under::Cache => directory(env, "XDG_CACHE_HOME", ".cache"),
        Under::Claude => claude_home(env),
        Under::ClaudeOrHome => directory(env, "CLAUDE_CONFIG_DIR", ""),
    };
    base.join(text).to_string_lossy().into_owned()
}

#[derive(Debug, Clone, PartialEq)]
pub struct Settings(Vec<Setting>);

impl Settings {
    /// The settings, and a warning for each line of the file that is not one.
    pub fn new(env: &Environment, file: &Path, text: &str) -> (Self, Vec<String>) {
        let mut warnings = Vec::new();
        let mut from_file = vec![None; TABLE.len()];
        for (index, line) in config::lines(text).enumerate() {
            let problem = match line {
                Line::Blank => continue,
                Line::Malformed => "not a KEY=VALUE line".to_owned(),
                Line::Pair { key, value } if value.contains(char::REPLACEMENT_CHARACTER) => {
                    format!(
                        "the value of {} is not UTF-8; save the file as UTF-8",
                        super::text::cut(&key, 60)
                    )
                }
                Line::Pair { key, value } => match names().position(|name| name.eq_ignore_ascii_case(&key)) {
                    Some(position) => {
                        from_file[position] = Some(value);
                        continue;
                    }
                    None => {
                        format!("unknown key {} (`ccs config` lists the keys)", super::text::cut(&key, 60))
                    }
                },
            };
            if warnings.len() < MAX_WARNINGS {
                warnings.push(format!("{}:{}: {problem}", file.display(), index + 1));
            }
        }
        let settings = TABLE.iter().zip(from_file).map(|((name, kind, under, fallback), from_file)| {
            let from_env = env.get(*name).map(|value| (value.as_str(), Source::Env));
            let given = from_env.or(from_file.map(|value| (value, Source::Config)));
            match given.filter(|(value, _)| !value.is_empty() || *kind == Note) {
                Some((value, source)) if matches!(kind, Word(_)) => {
                    Setting { value: value.to_lowercase(), source }
                }
                Some((value, source)) => Setting { value: expand_home(env, value), source },
                None => Setting { value: default(env, under, fallback), source: Source::Default },
            }
        });
        (Self(settings.collect()), warnings)
    }

    pub fn text(&self, key: Key) -> &str {
        &self.0[key as usize].value
    }

    pub fn source(&self, key: Key) -> Source {
        self.0[key as usize].source
    }

    /// A numeric setting, capped so that no sum of times overflows. An invalid one reads as its default.
    pub fn number(&self, key: Key) -> u64 {
        let number = |text: &str| is_number(text).then(|| text.parse().unwrap_or(u64::MAX).min(1 << 40));
        number(self.text(key)).or_else(|| number(TABLE[key as usize].3)).unwrap_or(0)
    }

    pub fn seconds(&self, key: Key) -> Duration {
        Duration::from_secs(self.number(key))
    }

    pub fn all(&self) -> impl Iterator<Item = (&'static str, &Setting)> {
        names().zip(&self.0)
    }

    /// One sentence for each value that its setting cannot take.
    pub fn invalid(&self) -> Vec<String> {
        let problem =
            |((name, kind, ..), Setting { value, source }): (&(&str, Kind, Under, &str), &Setting)| {
                let place = match source {
                    Source::Env => "the environment",
                    Source::Config => "the config file",
                    Source::Default => return None,
                };
                Some(format!("{name} is \"{value}\" in {place}, but must be {}", requirement(*kind, value)?))
            };
        TABLE.iter().zip(&self.0).filter_map(problem).collect()
    }
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// What the value lacks, if anything.
fn requirement(kind: Kind, value: &str) -> Option<String> {
    match kind {
        Number if !is_number(value) => Some("a whole number, 0 or more".into()),
        Word(words) if !words.contains(&value) => Some(format!("one of {}", words.join(", "))),
        Slug if value == "tmp" || super::slug::sanitise(value) != value => {
            Some("made of letters, digits, _ and -, and not \"tmp\"".into())
        }
        // tmux rewrites these in a session's name, after which ccs would not find its own sessions.
        Prefix if value.contains(|c: char| c.is_control() || ".:$\\".contains(c)) || value.contains("#[") => {
            Some("free of . : $ \\ #[ and control characters".into())
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn load(env: &[(&str, &str)], text: &str) -> (Settings, Vec<String>) {
        let env = [("HOME", "/h")].iter().chain(env).map(|(k, v)| (k.to_string(), v.to_string())).collect();
        Settings::new(&env, Path::new("config"), text)
    }

    #[test]
    fn environment_beats_file_beats_default() {
        let (settings, warnings) = load(
            &[("CCS_PREFIX", "env/")],
            "CCS_PREFIX=file/\nCCS_HUB_HOME=x\nCCS_HUB_HOME=~/hub\nCCS_JQ_BIN=jq\nx",
        );
        assert_eq!(settings.text(Key::Prefix), "env/");
        assert_eq!(settings.text(Key::HubHome), "/h/hub");
        assert_eq!(settings.text(Key::TrustFile), "/h/.claude.json");
        assert!(
            warnings[0].starts_with("config:4: unknown key CCS_JQ_BIN")
                && warnings[1].starts_with("config:5:")
        );
    }

    #[test]
    fn an_empty_value_is_the_default_but_switches_a_note_off() {
        let (settings, _) = load(&[("CCS_DONE_NOTE", "")], "CCS_NEW_TIMEOUT=\nCCS_SCRATCH_NOTE=");
        assert_eq!(settings.number(Key::NewTimeout), 30);
        assert_eq!((settings.text(Key::DoneNote), settings.text(Key::ScratchNote)), ("", ""));
    }

    #[test]
    fn claude_config_dir_moves_three_defaults() {
        let (settings, _) = load(&[("CLAUDE_CONFIG_DIR", "/c")], "");
        let paths = [Key::SessionsDir, Key::ProjectsDir, Key::TrustFile].map(|key| settings.text(key));
        assert_eq!(paths, ["/c/sessions", "/c/projects", "/c/.claude.json"]);
    }

    #[test]
    fn validation() {
        for (line, valid) in [
            ("CCS_REMOTE_CONTROL=ON", true),
            ("CCS_REMOTE_CONTROL=yes", false),
            ("CCS_HUB_SLUG=tmp", false),
            ("CCS_HUB_SLUG=a.b", false),
            ("CCS_NEW_TIMEOUT=99999999999999999999999", true),
            ("CCS_NEW_TIMEOUT=-1", false),
            ("CCS_NEW_TIMEOUT=1.5", false),
            ("CCS_PREFIX=cc:", false),
        ] {
            assert_eq!(load(&[], line).0.invalid().is_empty(), valid, "{line}");
        }
    }
}

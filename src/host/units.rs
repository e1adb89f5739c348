//! The units of the server, the reaper and the hub, with this machine's paths in them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::context::{Context, PROGRAM_DIR};
pub use super::launchd::gui_domain;
use super::run::Run;
use super::{files, launchd, socket, system};
use crate::api::config::Source;
use crate::api::{Code, Result};
use crate::rules::settings::{self, Key};
use crate::rules::slug;
use crate::rules::text::{harmless_line, shell_path};
use crate::rules::units::{self, Job, Manager};

/// The hub's units repeat their `PATH` under this name, since a login shell may replace `PATH` itself.
pub const UNIT_PATH: &str = "CCS_UNIT_PATH";

const SYSTEM_PATH: [&str; 4] = ["/usr/bin", "/bin", "/usr/sbin", "/sbin"];

/// A socket's address holds this many bytes, with a zero at the end.
const fn socket_bytes(manager: Manager) -> usize {
    match manager {
        Manager::Systemd => 108,
        Manager::Launchd => 104,
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Role {
    Server,
    Reaper,
    Hub,
}

pub struct Unit {
    pub file_name: String,
    pub text: String,
}

/// This system's service manager.
pub fn native() -> Manager {
    if system::is_mac() { Manager::Launchd } else { Manager::Systemd }
}

/// Where a manager looks for the user's units.
pub fn directory(context: &Context, manager: Manager) -> PathBuf {
    match manager {
        Manager::Systemd => context.absolute(settings::config_home(&context.caller.env)).join("systemd/user"),
        Manager::Launchd => context.home().join("Library/LaunchAgents"),
    }
}

/// Whether launchd listens on this socket for the server.
pub fn is_held_by_launchd(context: &Context, socket: &Path) -> bool {
    let job = || launchd::describe(context, &Role::Server.name(context, Manager::Launchd));
    system::is_mac() && job().is_some_and(|job| job.lines().any(|line| line.ends_with(&text(socket))))
}

impl Role {
    pub fn name(self, context: &Context, manager: Manager) -> String {
        let label = context.settings.text(Key::HubAgentLabel);
        match (self, manager) {
            (Self::Server, Manager::Systemd) => "ccsd".into(),
            (Self::Server, Manager::Launchd) => "local.ccs.server".into(),
            (Self::Reaper, Manager::Systemd) => "ccs-reap".into(),
            (Self::Reaper, Manager::Launchd) => "local.ccs.reap".into(),
            (Self::Hub, Manager::Systemd) => slug::sanitise(label),
            (Self::Hub, Manager::Launchd) => label.replace('/', "-"),
        }
    }

    /// Each file's suffix and template. The one that sets the job off comes last.
    fn templates(self, manager: Manager) -> Vec<(&'static str, &'static str)> {
        macro_rules! systemd {
            ($stem:literal, $trigger:literal) => {
                vec![
                    ("service", include_str!(concat!("../../systemd/", $stem, ".service"))),
                    ($trigger, include_str!(concat!("../../systemd/", $stem, ".", $trigger))),
                ]
            };
        }
        match (self, manager) {
            (Self::Server, Manager::Systemd) => systemd!("ccsd", "socket"),
            (Self::Reaper, Manager::Systemd) => systemd!("ccs-reap", "timer"),
            (Self::Hub, Manager::Systemd) => systemd!("hub", "timer"),
            (Self::Server, Manager::Launchd) => vec![("plist", include_str!("../../launchd/server.plist"))],
            (Self::Reaper, Manager::Launchd) => vec![("plist", include_str!("../../launchd/reap.plist"))],
            (Self::Hub, Manager::Launchd) => vec![("plist", include_str!("../../launchd/hub.plist"))],
        }
    }

    /// The one that sets the job off comes last.
    pub fn file_names(self, context: &Context, manager: Manager) -> Vec<String> {
        let name = self.name(context, manager);
        self.templates(manager).iter().map(|(suffix, _)| format!("{name}.{suffix}")).collect()
    }

    /// Whether the manager holds the job's socket or timer now.
    pub fn is_active(self, context: &Context) -> bool {
        let manager = native();
        if manager == Manager::Launchd {
            return launchd::describe(context, &self.name(context, manager)).is_some();
        }
        let trigger = self.file_names(context, manager).pop().unwrap_or_default();
        let ask = |program: PathBuf| {
            Run::new(context, &program, "systemctl").args(["--user", "is-active", "--", &trigger]).text()
        };
        context.which("systemctl").is_some_and(|program| ask(program).is_ok())
    }

    fn units(self, context: &Context, manager: Manager, job: Job) -> Result<Vec<Unit>> {
        let job = Job { name: self.name(context, manager), ..job };
        if let Some(text) = job.unwritable() {
            return Err(Code::Fail
                .error(format!("a unit file cannot hold \"{}\"", harmless_line(text)))
                .hint("use a path without control characters, or move that setting to the config file"));
        }
        let has_use = |(_, (suffix, _)): &(_, (&str, _))| *suffix != "timer" || job.interval.is_some();
        let files =
            self.file_names(context, manager).into_iter().zip(self.templates(manager)).filter(has_use);
        Ok(files
            .map(|(file_name, (_, template))| Unit { file_name, text: job.fill(manager, template) })
            .collect())
    }
}

pub fn reaper_timer_runs(context: &Context) -> bool {
    Role::Reaper.is_active(context)
}

fn text(path: &Path) -> String {
    // Collecting drops the `.` of a path such as `./ccs`.
    path.components().collect::<PathBuf>().to_string_lossy().into_owned()
}

/// `client` is `ccs` as the user ran it, which may be a link that an upgrade will move.
pub fn server(context: &Context, manager: Manager, client: &Path) -> Result<Vec<Unit>> {
    let socket = text(&socket::path(&context.caller));
    if socket.len() >= socket_bytes(manager) {
        return Err(Code::Fail
            .error(format!("the socket's path {socket} is too long"))
            .hint("set CCS_SOCKET to a shorter one"));
    }
    // systemd listens on such a path, but loses the socket at its next reload.
    let is_lost = |c: char| !c.is_ascii() || "'\"\\".contains(c);
    if manager == Manager::Systemd && socket.contains(is_lost) {
        return Err(Code::Fail
            .error(format!("systemd cannot hold the socket {socket}"))
            .hint("set CCS_SOCKET to a path in ASCII, without quotes or backslashes"));
    }
    let (beside, real) = (client.with_file_name("ccsd"), PROGRAM_DIR.join("ccsd"));
    let program =
        if files::canonical_or_same(&beside) == files::canonical_or_same(&real) { beside } else { real };
    // Each caller brings its own settings.
    let mut environment = carried(context, manager, |name| name == Key::ServerIdleMs.name());
    environment.insert("PATH".into(), whole_path(context, client));
    let job = Job { command: vec![text(&program)], environment, socket: Some(socket), ..Job::default() };
    Role::Server.units(context, manager, job)
}

/// None while reaping is off.
pub fn reaper(context: &Context, manager: Manager, client: &Path) -> Result<Vec<Unit>> {
    let limit = context.settings.number(Key::EngineIdleKillMs);
    if limit == 0 {
        return Ok(Vec::new());
    }
    let mut environment = carried(context, manager, |_| true);
    // A session that is woken from its sleeping pane gets the reaper's PATH.
    environment.insert("PATH".into(), whole_path(context, client));
    let command = [&text(client), "reap", "--yes", "--quiet"].map(str::to_owned).into();
    let job = Job { command, environment, interval: Some(units::reap_interval(limit)), ..Job::default() };
    Role::Reaper.units(context, manager, job)
}

/// Without `repeats`, the hub is started at login only.
pub fn hub(context: &Context, manager: Manager, client: &Path, repeats: bool) -> Result<Vec<Unit>> {
    let interval = repeats.then(|| context.settings.number(Key::HubAgentInterval));
    if interval == Some(0) {
        return Err(Code::InvalidSetting
            .error("CCS_HUB_AGENT_INTERVAL is 0, but a timer needs at least one second")
            .hint("raise it, or use --autostart login"));
    }
    let tools =
        [Key::ClaudeBin, Key::TmuxBin, Key::GitBin].into_iter().filter_map(|key| context.program(key).ok());
    let path = search_path(tools.chain([client.to_owned()]).filter_map(|tool| Some(text(tool.parent()?))));
    let mut environment = carried(context, manager, |_| true);
    environment.extend([("PATH".into(), path.clone()), (UNIT_PATH.into(), path)]);
    // The C shells take no other option with -l, and only a POSIX shell is sure to read these characters right.
    let client = text(client);
    let fits =
        |shell: &&str| shell.starts_with('/') && !shell.ends_with("csh") && !client.contains(['\'', '\\']);
    let shell = context.variable("SHELL").filter(fits).unwrap_or("/bin/sh");
    let command = [shell, "-lc", &format!("exec {} hub up --quiet", shell_path(client.as_ref()))]
        .map(str::to_owned)
        .into();
    let log = Some(text(&context.place(Key::HubHome).join("agent.log")));
    Role::Hub.units(context, manager, Job { command, environment, interval, log, ..Job::default() })
}

fn search_path(directories: impl Iterator<Item = String>) -> String {
    let all =
        directories.chain(SYSTEM_PATH.map(str::to_owned)).filter(|directory| directory.starts_with('/'));
    Vec::from_iter(all.collect::<indexmap::IndexSet<_>>()).join(":")
}

fn whole_path(context: &Context, client: &Path) -> String {
    let directories = context.variable("PATH").unwrap_or_default().split(':').map(str::to_owned);
    search_path(directories.chain(client.parent().map(text)))
}

/// What a job needs of this environment to find the same settings, files, socket and tmux server.
/// Nothing else is carried, so no key or token ends up in a file.
fn carried(
    context: &Context,
    manager: Manager,
    is_wanted: impl Fn(&str) -> bool,
) -> BTreeMap<String, String> {
    let absolute = |value: &str| text(&context.absolute(settings::expand_home(&context.caller.env, value)));
    let mut environment = BTreeMap::new();
    for (name, setting) in
        context.settings.all().filter(|(name, s)| s.source == Source::Env && is_wanted(name))
    {
        let is_path = ["_DIR", "_FILE", "_HOME", "_ROOT"].iter().any(|suffix| name.ends_with(suffix))
            || (name.ends_with("_BIN") && setting.value.contains('/'));
        environment
            .insert(name.into(), if is_path { absolute(&setting.value) } else { setting.value.clone() });
    }
    for name in ["CCS_CONFIG_FILE", "CLAUDE_CONFIG_DIR", "TMUX_TMPDIR", "XDG_CONFIG_HOME"] {
        environment.extend(context.variable(name).map(|value| (name.into(), absolute(value))));
    }
    for name in ["GHQ_ROOT", "LANG"] {
        environment.extend(context.variable(name).map(|value| (name.into(), value.into())));
    }
    // systemd gives its jobs an XDG_RUNTIME_DIR and launchd does not. A job must find the user's socket.
    let differs = socket::runtime_directory(&context.caller).is_some() != (manager == Manager::Systemd);
    if differs || context.variable("CCS_SOCKET").is_some() {
        environment.insert("CCS_SOCKET".into(), text(&socket::path(&context.caller)));
    }
    environment
}

//! The socket, the server, and the units that are installed.

use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::os::unix::fs::FileTypeExt;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};

use super::habits::user_settings;
use super::tools::{REINSTALL, version_of};
use super::{edit, fine, note, problem};
use crate::api::doctor::Finding;
use crate::api::envelope::{self, Incoming};
use crate::api::hello::{Greeting, HelloParams};
use crate::api::{Done, Method, VERSION};
use crate::host::context::{Context, PROGRAM_DIR};
use crate::host::process::Process;
use crate::host::run::Run;
use crate::host::units::{self, Role};
use crate::host::{files, socket, system};
use crate::rules::settings::Key;
use crate::rules::text::shell_path;
use crate::rules::units::{Job, Manager};

const ELSEWHERE: &str = "export CCS_SOCKET=~/.local/state/ccs/other.sock";

/// Connects as a client would, but starts no server of its own.
pub fn server(context: &Context) -> Vec<Finding> {
    let path = socket::path(&context.caller);
    let shown = path.display();
    if let Some(directory) = path.parent().filter(|directory| directory.exists())
        && let Err(error) = socket::prepare_directory(&path)
    {
        let directory = shell_path(directory);
        let remedy = format!("chown \"$USER\" {directory} && chmod 700 {directory}");
        return vec![problem("socket", error.message, remedy), on_disk(context)];
    }
    let finding = match socket::connect(&path) {
        Ok(stream) => return running(context, &path, &stream),
        Err(_) if path.symlink_metadata().is_ok_and(|file| !file.file_type().is_socket()) => problem(
            "socket",
            format!("{shown} is another kind of file"),
            format!("mv -i {0} {0}.old", shell_path(&path)),
        ),
        Err(error) if socket::is_forbidden(&error) => {
            let hint = system::current().sandbox_hint(&shown.to_string());
            problem("socket", format!("cannot use {shown}: {hint}"), edit(&user_settings(context)))
        }
        Err(error) if units::is_held_by_launchd(context, &path) => problem(
            "socket",
            format!("launchd should hold {shown}, but it cannot be reached: {error}"),
            reload_server(context),
        ),
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::ConnectionRefused) => {
            fine("socket", format!("{shown}: nobody holds it, so ccs starts the server when it needs one"))
        }
        Err(error) => problem("socket", format!("cannot use {shown}: {error}"), ELSEWHERE),
    };
    vec![finding, on_disk(context)]
}

/// The command with which launchd makes its socket anew.
fn reload_server(context: &Context) -> String {
    let (domain, label) = (units::gui_domain(), Role::Server.name(context, Manager::Launchd));
    let load = |file: &PathBuf| format!("; launchctl bootstrap {domain} {}", shell_path(file));
    format!(
        "launchctl bootout {domain}/{label}{}",
        String::from_iter(installed(context, Role::Server).iter().map(load))
    )
}

/// The server that a client would start.
fn on_disk(context: &Context) -> Finding {
    let program = PROGRAM_DIR.join("ccsd");
    match version_of(context, &program, "--version") {
        Ok(version) if version == VERSION => fine("server", format!("{version} at {}", program.display())),
        Ok(version) => {
            problem("server", format!("{} is {version}, but ccs is {VERSION}", program.display()), REINSTALL)
        }
        Err(error) => problem("server", error, REINSTALL),
    }
}

fn running(context: &Context, path: &Path, stream: &UnixStream) -> Vec<Finding> {
    let holder = match socket::server(stream) {
        Ok(pid) => pid.and_then(Process::get),
        Err(error) => {
            return vec![problem("socket", format!("{}: {}", path.display(), error.message), ELSEWHERE)];
        }
    };
    let named = holder
        .as_ref()
        .map_or("a process that ccs cannot see".into(), |p| format!("{} (pid {})", p.name, p.pid));
    let server = match greet(context, stream) {
        Ok(Greeting { version, pid }) if version == VERSION => {
            fine("server", format!("{version}, running as pid {pid}"))
        }
        Ok(Greeting { version, pid }) => {
            problem("server", format!("pid {pid} is {version}, but ccs is {VERSION}"), format!("kill {pid}"))
        }
        Err(error) => {
            let remedy = match holder {
                Some(holder) if holder.name == "ccsd" => format!("kill -KILL {}", holder.pid),
                Some(holder) if ["systemd", "launchd"].contains(&holder.name.as_str()) => {
                    rewrite(context, Role::Server)
                }
                _ => ELSEWHERE.into(),
            };
            problem("server", format!("no ccsd answers on the socket: {error}"), remedy)
        }
    };
    vec![fine("socket", format!("{}: held by {named}", path.display())), server]
}

fn greet(context: &Context, mut stream: &UnixStream) -> io::Result<Greeting> {
    stream.set_read_timeout(Some(
        context.settings.seconds(Key::CommandTimeout).max(std::time::Duration::from_secs(1)),
    ))?;
    stream.write_all(&envelope::call(1, HelloParams::NAME, &Done {}))?;
    let mut line = String::new();
    match BufReader::new(stream.take(1 << 16)).read_line(&mut line) {
        Err(error) if error.kind() == ErrorKind::WouldBlock => Err(ErrorKind::TimedOut.into()),
        read => {
            let answer: Incoming<_> = read.and_then(|_| Ok(serde_json::from_str(&line)?))?;
            answer.result.ok_or_else(|| io::Error::other("it refuses to say hello"))
        }
    }
}

fn installed(context: &Context, role: Role) -> Vec<PathBuf> {
    let (manager, directory) = (units::native(), units::directory(context, units::native()));
    role.file_names(context, manager)
        .iter()
        .map(|name| directory.join(name))
        .filter(|file| file.exists())
        .collect()
}

pub fn is_installed(context: &Context, role: Role) -> bool {
    !installed(context, role).is_empty()
}

/// The command that writes a role's units anew, and shows how to enable them.
fn rewrite(context: &Context, role: Role) -> String {
    match role {
        Role::Hub => "ccs hub agent | sh".into(),
        _ => format!("ccs units --dir {}", shell_path(&units::directory(context, units::native()))),
    }
}

pub fn units(context: &Context) -> Vec<Finding> {
    let mut findings: Vec<_> =
        [Role::Server, Role::Reaper, Role::Hub].into_iter().filter_map(|role| unit(context, role)).collect();
    if findings.is_empty() {
        findings.push(fine("units", "none is installed, and ccs works without"));
    } else if units::native() == Manager::Systemd {
        findings.push(linger(context));
    }
    if context.settings.number(Key::EngineIdleKillMs) > 0 && !is_installed(context, Role::Reaper) {
        findings.push(note("units", "reaping is on, but no timer runs it", rewrite(context, Role::Reaper)));
    }
    findings
}

fn unit(context: &Context, role: Role) -> Option<Finding> {
    let (manager, paths) = (units::native(), installed(context, role));
    let name = paths.last()?.file_name()?.to_string_lossy();
    for path in &paths {
        let text = files::read_text(path).ok().flatten();
        let job = text.and_then(|text| Job::read(manager, &text));
        if let Some(fault) = job.map_or(Some("cannot be read".into()), |job| staleness(context, role, &job)) {
            return Some(problem("units", format!("{} {fault}", path.display()), rewrite(context, role)));
        }
    }
    // A hub that is started at login only has nothing that stays active.
    if (manager == Manager::Systemd && name.ends_with(".service")) || role.is_active(context) {
        return Some(fine("units", name));
    }
    let enable = match manager {
        Manager::Systemd => format!("systemctl --user enable --now {name}"),
        Manager::Launchd => {
            format!("launchctl bootstrap {} {}", units::gui_domain(), shell_path(paths.last()?))
        }
    };
    Some(note("units", format!("{name} is installed, but not active"), enable))
}

/// The first path in a unit that no longer leads where it should.
fn staleness(context: &Context, role: Role, job: &Job) -> Option<String> {
    // A `%` that is left is one of systemd's own words, in a unit that the user has edited.
    let is_gone = |program: &&String| context.which(program).is_none() && !program.starts_with('%');
    if let Some(program) = job.programs().iter().find(is_gone) {
        return Some(format!("runs {program}, which is gone"));
    }
    let wanted = socket::path(&context.caller);
    let differs = |held: &&String| {
        held.starts_with('/') && files::canonical_or_same(held.as_ref()) != files::canonical_or_same(&wanted)
    };
    if let Some(held) = job.socket.as_ref().filter(differs) {
        return Some(format!("listens on {held}, but ccs uses {}", wanted.display()));
    }
    let search = job.environment.get("PATH")?;
    let is_lost = |key: &Key| {
        let name = job.environment.get(key.name()).map_or(context.settings.text(*key), String::as_str);
        let finds =
            |directory: &str| context.which(&Path::new(directory).join(name).to_string_lossy()).is_some();
        context.program(*key).is_ok() && !search.split(':').any(finds)
    };
    let lost = [Key::TmuxBin, Key::ClaudeBin]
        .into_iter()
        .take(if role == Role::Reaper { 1 } else { 2 })
        .find(is_lost)?;
    Some(format!("has a PATH that no longer finds {}", context.settings.text(lost)))
}

/// Without linger, systemd stops at the user's last logout, and takes a tmux server that it started along.
fn linger(context: &Context) -> Finding {
    let user = rustix::process::getuid().as_raw().to_string();
    let ask = |program: PathBuf| {
        Run::new(context, &program, "loginctl")
            .args(["show-user", &user, "--property=Linger", "--value"])
            .text()
            .ok()
    };
    let remedy = "loginctl enable-linger";
    match context.which("loginctl").and_then(ask).as_deref().map(str::trim) {
        Some("yes") => fine("linger", "on"),
        Some("no") => problem("linger", "off, so sessions that systemd started end when you log out", remedy),
        _ => note("linger", "loginctl did not say whether sessions outlive your logout", remedy),
    }
}

use std::path::{Path, PathBuf};

use ccs::api::{Code, Needs, Result};
use ccs::host::context::{Context, PROGRAM_DIR};
use ccs::host::units::{self, Role, Unit};
use ccs::host::{files, socket};
use ccs::rules::settings::Key;
use ccs::rules::text::{shell_line, shell_path};
use ccs::rules::units::{MARK, Manager};

use crate::output;

/// Print the units with which systemd or launchd starts the server
///
/// ccs works without them. With CCS_ENGINE_IDLE_KILL_MS set, the reaper's timer is among them.
/// Nothing is enabled: the commands for that are shown.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  ccs units
  ccs units --dir ~/.config/systemd/user
  ccs units --for launchd")]
pub struct Args {
    /// Write them into this directory
    #[arg(long, value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
    dir: Option<PathBuf>,
    #[command(flatten)]
    target: Target,
}

#[derive(clap::Args)]
pub struct Target {
    /// The service manager, if not this system's
    #[arg(long = "for", value_name = "MANAGER", value_parser = ["systemd", "launchd"])]
    manager: Option<String>,
}

impl Target {
    pub fn manager(&self) -> Manager {
        match self.manager.as_deref() {
            Some("systemd") => Manager::Systemd,
            Some(_) => Manager::Launchd,
            None => units::native(),
        }
    }
}

pub fn run(args: Args) -> Result<u8> {
    let (context, manager) = (&local()?, args.target.manager());
    let client = client(context);
    let (mut all, reaper) =
        (units::server(context, manager, &client)?, units::reaper(context, manager, &client)?);
    let reaps = !reaper.is_empty();
    all.extend(reaper);
    warn_of_gaps(context, reaps);
    let usual = units::directory(context, manager);
    let directory = args.dir.as_ref().map_or(usual.clone(), |directory| context.absolute(directory));
    let mut steps = enabling(context, manager, &directory, &all);
    if manager == Manager::Launchd {
        // launchd makes the socket, but not its directory.
        let socket = socket::path(&context.caller);
        steps.insert(0, format!("mkdir -p -m 700 {}", shell_path(socket.parent().unwrap_or(&socket))));
    }
    if args.dir.is_some() {
        write(&directory, &all)?;
        output::line(format!("\nTo enable them:\n  {}", steps.join("\n  ")));
    } else {
        print(&directory, &all);
        let write = format!("ccs units{} --dir {}", flag(manager), shell_path(&usual));
        output::note(format!("to install and enable them:\n  {write}\n  {}", steps.join("\n  ")));
    }
    let left = Role::Reaper
        .file_names(context, manager)
        .pop()
        .filter(|name| !reaps && directory.join(name).exists());
    if let Some(name) = left {
        let stop = match manager {
            Manager::Systemd => format!("systemctl --user disable --now {name}"),
            Manager::Launchd => format!("launchctl unload -w {}", shell_path(&directory.join(&name))),
        };
        output::note(format!(
            "reaping is off, but an earlier {name} may carry a limit of its own; `{stop}` stops it"
        ));
    }
    Ok(0)
}

/// This process's context, once its settings are known to be valid.
pub fn local() -> Result<Context> {
    let context = Context::local();
    context.take_warnings().iter().for_each(output::note);
    context.check(Needs::Settings).map(|()| context)
}

/// This program as the user ran it. Its links stay unresolved, since an upgrade may move what they point at.
pub fn client(context: &Context) -> PathBuf {
    let real = std::env::current_exe().unwrap_or_else(|_| PROGRAM_DIR.join("ccs"));
    let typed = std::env::args_os().next().and_then(|name| context.which(name.to_str()?));
    typed.filter(|typed| files::canonical_or_same(typed) == files::canonical_or_same(&real)).unwrap_or(real)
}

/// The option that chooses a manager, where it is needed.
pub fn flag(manager: Manager) -> &'static str {
    match manager {
        _ if manager == units::native() => "",
        Manager::Systemd => " --for systemd",
        Manager::Launchd => " --for launchd",
    }
}

/// Says what a job would not find. One that is `timed` has no caller whose tmux server it could use.
pub fn warn_of_gaps(context: &Context, timed: bool) {
    for error in [Key::ClaudeBin, Key::TmuxBin].into_iter().filter_map(|key| context.program(key).err()) {
        output::note(format!("{error}, and then print the units again"));
    }
    let socket = context.variable("TMUX").and_then(|tmux| tmux.split(',').next());
    if let Some(socket) = socket.filter(|socket| timed && !socket.ends_with("/default")) {
        output::note(format!(
            "timers use tmux's default server, and not the one at {socket} that you are in"
        ));
    }
}

pub fn print(directory: &Path, units: &[Unit]) {
    for unit in units {
        output::line(format!("# --- {} ---", directory.join(&unit.file_name).display()));
        output::raw(&unit.text);
    }
}

fn write(directory: &Path, units: &[Unit]) -> Result<()> {
    // All are checked before any is written, so that a refusal leaves nothing half made.
    for file in units.iter().map(|unit| directory.join(&unit.file_name)) {
        if files::read_text(&file)?.is_some_and(|text| !text.contains(MARK)) {
            return Err(Code::Fail
                .error(format!("{} is there already, and ccs did not write it", file.display()))
                .hint("move it away, and run this again"));
        }
    }
    for unit in units {
        let file = directory.join(&unit.file_name);
        files::replace(&file, &unit.text)?;
        output::line(format!("Wrote {}", output::path(&file)));
    }
    Ok(())
}

/// The commands that make a manager take up these units, or their new text if it has them already.
pub fn enabling(context: &Context, manager: Manager, directory: &Path, all: &[Unit]) -> Vec<String> {
    let path = |unit: &Unit| shell_path(&directory.join(&unit.file_name));
    if manager == Manager::Launchd {
        let domain = units::gui_domain();
        let load = |unit| {
            format!(
                "launchctl bootout {domain} {0} 2>/dev/null; launchctl bootstrap {domain} {0}",
                path(unit)
            )
        };
        return all.iter().map(load).collect();
    }
    let mut steps = Vec::new();
    if files::canonical_or_same(directory) != files::canonical_or_same(&units::directory(context, manager)) {
        steps.push(format!("systemctl --user link {}", all.iter().map(path).collect::<Vec<_>>().join(" ")));
    }
    let enabled: Vec<_> =
        all.iter().filter(|unit| unit.text.contains("[Install]")).map(|unit| &unit.file_name).collect();
    steps.push("systemctl --user daemon-reload".into());
    steps.push(format!("systemctl --user enable --now {}", shell_line(&enabled)));
    // Without it, systemd ends the user's services, and a tmux server that they started, at the last logout.
    steps.push("loginctl enable-linger".into());
    steps
}

use ccs::api::{Code, Result};
use ccs::host::units::{self, UNIT_PATH};
use ccs::rules::settings::Key;
use ccs::rules::text::shell_path;
use ccs::rules::units::Manager;

use crate::output;
use crate::verbs::units::{Target, client, enabling, flag, local, print, warn_of_gaps};

/// Show how to have systemd or launchd keep the hub alive
///
/// It installs nothing.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  ccs hub agent
  ccs hub agent --print --unit timer")]
pub struct Args {
    /// Print the units, and not the steps
    #[arg(long)]
    print: bool,
    /// At login and on a timer (on), or at login only, in place of CCS_HUB_AUTOSTART
    #[arg(long, value_name = "MODE", value_parser = ["on", "login", "off"])]
    autostart: Option<String>,
    /// Print only this one of systemd's two units
    #[arg(long, value_parser = ["service", "timer"])]
    unit: Option<String>,
    #[command(flatten)]
    target: Target,
}

pub fn run(args: Args) -> Result<u8> {
    let (context, manager) = (&local()?, args.target.manager());
    let mode = args.autostart.as_deref().unwrap_or(context.settings.text(Key::HubAutostart));
    if mode == "off" {
        return Err(Code::Fail
            .error("the hub's autostart is off")
            .hint("give --autostart on, or --autostart login"));
    }
    let all = units::hub(context, manager, &client(context), mode == "on")?;
    let no_timer = || match manager {
        Manager::Systemd => Code::Usage.error("there is no timer in login mode").hint("give --autostart on"),
        Manager::Launchd => Code::Usage.error("launchd has no separate timer").hint("leave out --unit"),
    };
    let chosen = match args.unit.as_deref() {
        Some("timer") => Some(all.get(1).ok_or_else(no_timer)?),
        Some(_) => all.first(),
        None => all.first().filter(|_| manager == Manager::Launchd),
    };
    warn_of_gaps(context, true);
    let directory = units::directory(context, manager);
    if args.print {
        chosen.map_or_else(|| print(&directory, &all), |unit| output::raw(&unit.text));
        return Ok(0);
    }

    let mut steps = vec![format!("mkdir -p {}", shell_path(&directory))];
    if manager == Manager::Launchd {
        // launchd makes the job's log, but not its directory.
        steps.push(format!("mkdir -p -m 700 {}", shell_path(&context.place(Key::HubHome))));
    }
    for (unit, kind) in all.iter().zip(["service", "timer"]) {
        let only = if manager == Manager::Systemd { format!(" --unit {kind}") } else { String::new() };
        let file = shell_path(&directory.join(&unit.file_name));
        steps.push(format!("ccs hub agent --print --autostart {mode}{}{only} > {file}", flag(manager)));
    }
    steps.extend(enabling(context, manager, &directory, &all));
    let when = match mode {
        "on" => {
            format!("at login, and checked every {} seconds", context.settings.number(Key::HubAgentInterval))
        }
        _ => "at login".to_owned(),
    };
    output::line(format!("# Run these to have the hub started {when}:\n{}", steps.join("\n")));
    Ok(0)
}

/// Under a timer, puts back the unit's directories that the login shell has dropped from `PATH`, as
/// Debian's /etc/profile does. It must run before any other thread exists.
pub fn recover_path() {
    let Ok(of_unit) = std::env::var(UNIT_PATH) else { return };
    let current = std::env::var("PATH").unwrap_or_default();
    let lost = of_unit.split(':').filter(|wanted| !current.split(':').any(|directory| directory == *wanted));
    let path: Vec<_> = lost.chain(current.split(':')).filter(|directory| !directory.is_empty()).collect();
    // SAFETY: no other thread exists yet.
    unsafe {
        std::env::set_var("PATH", path.join(":"));
        std::env::remove_var(UNIT_PATH);
    }
}

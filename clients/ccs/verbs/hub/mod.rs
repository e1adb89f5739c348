mod agent;

use ccs::api::hub::*;
use ccs::api::{Code, Result};

use super::attach;
use crate::{client, output};

/// Keep one permanent session alive, from which you run the others
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  ccs hub up
  ccs hub status
  ccs hub agent")]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Start the hub if it is not running, and leave a healthy one alone
    #[command(after_help = "Examples:\n  ccs hub up\n  ccs hub up --force")]
    Up {
        /// End a pause, and start a hub that was given up on
        #[arg(short, long)]
        force: bool,
        /// Print nothing for a healthy or a paused hub
        #[arg(short, long)]
        quiet: bool,
        /// Accepted; the output is JSON anyway
        #[arg(long)]
        json: bool,
    },
    /// Show the hub's state, and exit with its code
    ///
    /// The codes are 0 healthy, 10 no-rc, 11 stopped or starting, 12 absent, 13 needs-login, 14 paused
    /// and 15 needs-attention.
    #[command(after_help = "Examples:\n  ccs hub status\n  ccs hub status --json")]
    Status {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// End the hub and start it again, even in the middle of a turn
    #[command(after_help = "Examples:\n  ccs hub restart\n  ccs hub restart --resume")]
    Restart {
        /// Go on with the same conversation
        #[arg(long)]
        resume: bool,
        /// End it although its input box holds unsent text
        #[arg(short, long)]
        force: bool,

        /// Print nothing if it comes up healthy
        #[arg(short, long)]
        quiet: bool,
        /// Accepted; the output is JSON anyway
        #[arg(long)]
        json: bool,
    },
    /// End the hub, and keep it down until `hub up --force`
    #[command(after_help = "Examples:\n  ccs hub down")]
    Down {
        /// End it although its input box holds unsent text
        #[arg(short, long)]
        force: bool,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Show the hub in this terminal
    #[command(after_help = "Examples:\n  ccs hub attach")]
    Attach,
    Agent(agent::Args),
}

pub fn run(args: Args) -> Result<u8> {
    match args.command {
        Command::Up { force, quiet, .. } => {
            agent::recover_path();
            match client::call(HubUpParams { force }) {
                Err(error) if quiet && error.code() == Code::Paused => Ok(error.data.exit),
                answer => Ok(show_up(&answer?, quiet)),
            }
        }
        Command::Restart { resume, force, quiet, .. } => {
            Ok(show_up(&client::call(HubRestartParams { resume, force })?, quiet))
        }
        Command::Status { json } => {
            let status = client::call(HubStatusParams {})?;
            if json {
                output::json(&status)
            } else {
                show_status(&status)
            }
            Ok(status.state.exit())
        }
        Command::Down { force, json } => {
            let down = client::call(HubDownParams { force })?;
            match json {
                true => output::json(&down),
                false => output::advice("The hub is paused. `ccs hub up --force` starts it again."),
            }
            Ok(0)
        }
        Command::Attach => attach::enter(client::call(HubAttachParams {})?),
        Command::Agent(args) => agent::run(args),
    }
}

fn show_up(hub: &HubUp, quiet: bool) -> u8 {
    if !quiet || hub.state != HubState::Healthy {
        output::json(hub);
    }
    hub.state.exit()
}

fn show_status(status: &HubStatus) {
    let rows = [
        ("slug", status.slug.as_str()),
        ("state", &status.state.word()),
        ("tmux", &status.tmux),
        ("path", &output::path(status.path.as_ref())),
        ("sessionId", &status.session_id),
        ("bridge", &status.bridge),
        ("RC", &status.remote_control),
    ];
    let cells =
        |(name, value): (&str, &str)| [name, if value.is_empty() { "-" } else { value }].map(str::to_owned);
    output::raw(&output::columns(rows.map(cells)));
    if !matches!(status.state, HubState::Healthy) {
        output::note(match status.state {
            HubState::Absent | HubState::Stopped => "`ccs hub up` starts it",
            HubState::Paused => "`ccs hub up --force` ends the pause",
            _ => "`ccs doctor` says what to do",
        });
    }
}

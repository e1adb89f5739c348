//! Listing the panes, through a client that stands by or else through a new one.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use super::standby::{self, Route};
use super::{command, failed};
use crate::api::Result;
use crate::host::context::Context;
use crate::host::run::Output;
use crate::rules::pane::{self, Pane};
use crate::rules::record::Server;
use crate::rules::text::shell_line;

/// How long a tmux server may take to exit.
const EXIT_LIMIT: Duration = Duration::from_secs(5);

/// The line after the last pane.
const END: &str = "\nccs-end-of-panes\n";

/// The line that ends a waiting client's answer, whether or not the listing has succeeded.
const OVER: &str = "ccs-over\n";

/// tmux runs each command only if the one before it has succeeded.
const COMMANDS: [&[&str]; 3] = [
    &["list-panes", "-a", "-F", pane::FORMAT],
    &["display-message", "-p", "#{pane_tty}"],
    &["display-message", "-p", END.trim_ascii()],
];

pub fn list_panes(context: &Context) -> Result<Vec<Pane>> {
    let route = Route::of(context);
    // Whatever became of a client that had been waiting, a new one tells how things are now.
    let listed = match route.as_ref().and_then(|route| through_waiting_client(context, route)) {
        Some(listed) => listed,
        None => through_new_client(context)?,
    };
    if let Some((route, terminal)) = route.zip(listed.lines().nth_back(1)) {
        standby::follow(context, route, terminal.as_ref());
    }
    Ok(pane::parse(&listed))
}

/// The panes of a server that need not be the caller's. Empty if it does not answer.
pub fn panes_of(context: &Context, server: &Server) -> Vec<Pane> {
    let listed = command(context, &COMMANDS[..1]).and_then(|run| run.env("TMUX", &server.socket).text());
    pane::parse(&listed.unwrap_or_default())
}

fn through_waiting_client(context: &Context, route: &Route) -> Option<String> {
    static SCRIPT: LazyLock<String> =
        LazyLock::new(|| format!("{}\ndisplay-message -p {OVER}", COMMANDS.map(shell_line).join(" ; ")));
    standby::ask(context, route, &SCRIPT, OVER, |listed| listed.ends_with(END))
}

fn through_new_client(context: &Context) -> Result<String> {
    let began = Instant::now();
    loop {
        let mut client = command(context, &COMMANDS)?.start().map_err(failed)?;
        let output = client.finish_at(END).map_err(failed)?;
        if output.status.success() {
            standby::dismiss(client);
            return Ok(output.text());
        }
        if has_no_sessions(&output) {
            return Ok(String::new());
        }
        // A server that is exiting hangs up for a moment. One of another release may do so for good.
        if !["server exited", "lost server"].iter().any(|phrase| output.stderr.contains(phrase)) {
            return Err(failed(output.error()));
        }
        if began.elapsed() > EXIT_LIMIT {
            let hint = "if the server is of another release, set CCS_TMUX_BIN to the tmux that started it, \
                        or end its server and run `ccs restore --last`";
            return Err(failed(output.error()).hint(hint));
        }
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// Any other failure must not pass for an empty list, which would make every session look ended.
fn has_no_sessions(output: &Output) -> bool {
    ["no server running", "No such file or directory)", "no current target"]
        .iter()
        .any(|phrase| output.stderr.contains(phrase))
}

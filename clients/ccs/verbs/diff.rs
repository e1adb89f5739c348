use std::io::{IsTerminal, Write, stdout};
use std::path::Path;
use std::process::{Command, Stdio};

use ccs::api::Result;
use ccs::api::diff::DiffParams;
use ccs::host::context::Context;
use ccs::host::git;
use ccs::rules::text::harmless_but_for_colour;

use crate::{client, output};

/// Show all that a worktree has done since its branch left its base
///
/// That is its commits, its edits and its new files. It changes nothing, not even git's index. A terminal gets
/// git's own pager and colours.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  ccs diff api--fix-login
  ccs diff api@fix-login --stat")]
pub struct Args {
    /// A slug, a path or repo@branch
    #[arg(value_parser = crate::arguments::dashed)]
    name: String,
    /// Show only how much each file has changed
    #[arg(long)]
    stat: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(Args { name, stat, json }: Args) -> Result<u8> {
    let is_shown = !json && stdout().is_terminal();
    let columns = rustix::termios::tcgetwinsize(stdout())
        .ok()
        .map(|size| size.ws_col)
        .filter(|columns| is_shown && *columns > 0);
    let diff =
        client::call(DiffParams { name, stat, colour: is_shown && output::has_colour(&stdout()), columns })?;
    if json {
        output::json(&diff);
    } else if !is_shown {
        output::raw(&diff.text);
    } else if diff.text.is_empty() {
        output::line(format!("Nothing has changed since {}.", diff.base));
    } else {
        let text = harmless_but_for_colour(&diff.text);
        page(&diff.path, &text).unwrap_or_else(|| output::raw(&text));
    }
    Ok(0)
}

/// Shows the text in the pager that `git diff` would use. None if there is none.
fn page(checkout: &Path, text: &str) -> Option<()> {
    let context = Context::local();
    // The checkout may be on another machine.
    let ask = |arguments: &[&str]| {
        git::run(&context, if checkout.is_dir() { checkout } else { "/".as_ref() }, arguments).ok()
    };
    let pager = match ask(&["config", "--type=bool-or-str", "pager.diff"]).as_deref().map(str::trim_end) {
        Some("false") => return None,
        Some(own) if own != "true" && context.variable("GIT_PAGER").is_none() => own.to_owned(),
        _ => ask(&["var", "GIT_PAGER"])?.trim_end().to_owned(),
    };
    let mut command = Command::new("/bin/sh");
    command.args(["-c", &pager]).stdin(Stdio::piped());
    command.envs(
        [("LESS", "FRX"), ("LV", "-c")].into_iter().filter(|(name, _)| std::env::var_os(name).is_none()),
    );
    let mut pager = command.spawn().ok()?;
    // Ctrl-C is the pager's to act on. Were ccs to end first, the shell would take the terminal from it.
    unsafe { libc::signal(libc::SIGINT, libc::SIG_IGN) };
    // A reader who quits early closes the pipe.
    let _ = pager.stdin.take()?.write_all(text.as_bytes());
    // The shell gives 127 for a pager that is not installed.
    pager.wait().ok().filter(|status| status.code() != Some(127)).map(drop)
}

use ccs::api::doctor::{DoctorParams, Finding, Level};
use ccs::api::{Needs, Result};
use ccs::host::context::Context;
use ccs::ops::doctor;

use crate::output;

/// Check what ccs depends on, and show the command that mends each problem
///
/// It changes nothing, and exits 1 if there is a problem, or 2 if a setting is invalid.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  ccs doctor
  ccs doctor --live
  ccs doctor --json")]
pub struct Args {
    /// Also take your claude through a session's life, in a private tmux server and without calling the model
    #[arg(long)]
    live: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<u8> {
    // The server is one of the things under examination, so the checks run here and not in it.
    let context = Context::local();
    let diagnosis = if args.live { doctor::live(&context) } else { doctor::run(&context, DoctorParams {}) }?;
    if args.json {
        output::json(&diagnosis);
    } else {
        output::raw(&output::columns(diagnosis.findings.iter().flat_map(rows)));
    }
    Ok(context.check(Needs::Settings).map_or_else(|error| error.data.exit, |()| u8::from(!diagnosis.ok)))
}

fn rows(finding: &Finding) -> impl Iterator<Item = [String; 3]> {
    let level = match finding.level {
        Level::Ok => "ok",
        Level::Note => "note",
        Level::Problem => "PROBLEM",
    };
    let detail = output::shortened(&finding.detail);
    let remedy = finding.remedy.iter().map(|remedy| [String::new(), String::new(), format!("run: {remedy}")]);
    std::iter::once([level.into(), finding.check.clone(), detail]).chain(remedy)
}

use ccs::api::doctor::{DoctorParams, Finding, Level};
use ccs::api::{Code, Needs, Result};
use ccs::host::context::Context;
use ccs::ops::doctor;

use crate::{client, machine, output};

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
    let host = machine::chosen().host();
    let diagnosis = match (host, args.live) {
        (None, true) => doctor::live(&context),
        (None, false) => doctor::run(&context, DoctorParams {}),
        (Some(_), false) => client::call(DoctorParams {}),
        (Some(host), true) => Err(Code::Usage
            .error("--live works only on the machine where it runs")
            .hint(format!("run `ssh {host} ccs doctor --live`"))),
    }?;
    if args.json {
        output::json(&diagnosis);
    } else {
        output::raw(&output::columns(diagnosis.findings.iter().flat_map(rows)));
    }
    let invalid = context.check(Needs::Settings).err().filter(|_| host.is_none());
    Ok(invalid.map_or(u8::from(!diagnosis.ok), |error| error.data.exit))
}

fn rows(finding: &Finding) -> impl Iterator<Item = [String; 3]> {
    let level = match finding.level {
        Level::Ok => "ok",
        Level::Note => "note",
        Level::Problem => "PROBLEM",
    };
    let detail = output::shortened(&finding.detail);
    let remedy = finding.remedy.iter().map(|remedy| {
        [String::new(), String::new(), format!("run: {}", machine::chosen().command_line(remedy))]
    });
    std::iter::once([level.into(), finding.check.clone(), detail]).chain(remedy)
}

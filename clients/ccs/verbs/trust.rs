use std::io::{IsTerminal, stderr, stdin};

use ccs::api::resolve::{ResolveParams, Resolved};
use ccs::api::trust::TrustParams;
use ccs::api::{Code, Method, Result};
use ccs::host::context::Caller;
use ccs::rules::text::harmless_line;

use crate::{arguments, client, machine, output};

/// Let Claude Code work in a directory without its trust dialog
///
/// Files there, such as hooks and MCP settings, can then run code without asking. So can those in the
/// directories below it, except in other git repositories. For a repository, it also approves the present
/// text of .ccs/setup and .ccs/teardown.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  ccs trust .")]
pub struct Args {
    /// A path, a ghq repository, or repo@branch
    target: String,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(Args { target, json }: Args) -> Result<u8> {
    let trusted = client::call(TrustParams { target, leave_scripts: false })?;
    if json {
        output::json(&trusted);
    } else {
        let state = if trusted.changed { "is now trusted" } else { "was trusted already" };
        output::line(format!("{} {state}.", output::path(&trusted.path)));
        for script in &trusted.approved {
            output::line(format!("{} may now run, as it is.", output::path(script)));
        }
    }
    Ok(0)
}

/// At a terminal, asks for the trust that a start in the target would need, and records it.
pub fn ask_if_needed(target: &str) -> Result<()> {
    if !stdin().is_terminal() || !stderr().is_terminal() {
        return Ok(());
    }
    // Whatever is wrong with the target or the settings, the start itself will say.
    let params = ResolveParams { target: Some(target.into()), tmp: false, trust: true };
    let resolved = machine::chosen().connect(Caller::this_process(), true)?.call(
        ResolveParams::NAME,
        &params,
        &mut drop,
    );
    let Ok(Resolved { untrusted: Some(place), .. }) = resolved else { return Ok(()) };
    let shown = machine::chosen().name(&harmless_line(&output::path(&place)));
    output::prompt(&format!(
        "Claude Code does not trust {shown} yet.\nFiles in it and below it, such as hooks, can run code without asking.\n\
         Trust it? [y/N] "
    ));
    if !arguments::agrees() {
        return Err(Code::Usage.error(format!("{shown} is not trusted, so nothing was started")));
    }
    // The question was not about its scripts, which are shown before they are approved.
    client::call(TrustParams { target: place.to_string_lossy().into_owned(), leave_scripts: true }).map(drop)
}

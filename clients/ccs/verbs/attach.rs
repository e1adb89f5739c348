use std::io::IsTerminal;
use std::os::unix::process::CommandExt;

use ccs::api::attach::{AttachParams, Attachment};
use ccs::api::ls::LsParams;
use ccs::api::{Code, Needs, Result};
use ccs::host::context::Context;

use crate::client::{self, Client};
use crate::machine::{self, Machine, Scope};
use crate::{arguments, attention, everywhere, output};

/// Show a session in this terminal, waking it if it is asleep
///
/// Inside tmux it switches the client, and does not nest.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  ccs attach api
  ccs attach --next
  ccs attach")]
pub struct Args {
    /// The session; without it, you pick from a list
    #[arg(value_parser = arguments::dashed, conflicts_with = "all_hosts")]
    slug: Option<String>,
    /// Take the session that has needed a person longest
    #[arg(long, conflicts_with = "slug")]
    next: bool,
    #[command(flatten)]
    scope: Scope,
}

pub fn run(Args { slug, next, scope }: Args) -> Result<u8> {
    if let Some(slug) = slug {
        return to(slug);
    }
    let machines = scope.machines()?;
    let Some(slug) = (if next { Some(longest_waiting(&machines)?) } else { pick(&machines)? }) else {
        return Ok(0);
    };
    if !scope.all_hosts {
        return to(slug);
    }
    let machine = everywhere::owner(&machines, &slug);
    let attachment = Client::impatient(machine)?.patient().call(AttachParams { slug })?;
    enter_on(machine, attachment)
}

pub fn to(slug: String) -> Result<u8> {
    enter(client::call(AttachParams { slug })?)
}

fn longest_waiting(machines: &[Machine]) -> Result<String> {
    let (rows, _) = everywhere::list(machines, LsParams { long: true, ..LsParams::default() })?;
    let slug = attention::next(&rows).and_then(|row| row.slug.clone());
    slug.map(String::from).ok_or_else(|| Code::NotFound.error("no session needs you"))
}

pub fn enter(attachment: Attachment) -> Result<u8> {
    enter_on(machine::chosen(), attachment)
}

/// Becomes the tmux client, or the ssh that leads to it. It returns only if that fails.
fn enter_on(machine: &Machine, Attachment { command, .. }: Attachment) -> Result<u8> {
    let mut command = machine.at_terminal(&command);
    let error = command.exec();
    Err(Code::Tmux.error(format!("cannot run {}: {error}", command.get_program().display())))
}

fn pick(machines: &[Machine]) -> Result<Option<String>> {
    if !std::io::stdin().is_terminal() {
        Context::local().check(Needs::Tmux)?;
        return Err(Code::Usage
            .error("without a terminal there is no list to pick from")
            .hint("name a session: `ccs attach <slug>`"));
    }
    let (rows, _) = everywhere::list(machines, LsParams::default())?;
    if rows.is_empty() {
        return Err(Code::NotFound.error("there are no sessions").hint("start one with `ccs new`"));
    }
    let slugs: Vec<_> = rows.iter().map(|row| row.slug.as_deref().unwrap_or_default().to_owned()).collect();
    let numbered = rows
        .into_iter()
        .zip(&slugs)
        .zip(1..)
        .map(|((row, slug), number)| [format!("{number}) {slug}"), row.status.to_string()]);
    output::prompt(&format!("{}Attach to which number? ", output::columns(numbered)));
    let Some(answer) = arguments::answer() else { return Ok(None) };
    let picked = answer.parse::<usize>().ok().and_then(|number| slugs.get(number.checked_sub(1)?));
    let refusal = || {
        Code::Usage
            .error(format!("\"{answer}\" is not in the list"))
            .hint(format!("type a number from 1 to {}", slugs.len()))
    };
    picked.cloned().map(Some).ok_or_else(refusal)
}

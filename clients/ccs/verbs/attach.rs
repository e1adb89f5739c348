use std::io::IsTerminal;
use std::os::unix::process::CommandExt;
use std::process::Command;

use ccs::api::attach::{AttachParams, Attachment};
use ccs::api::ls::LsParams;
use ccs::api::{Code, Needs, Result};
use ccs::host::context::Context;

use crate::{arguments, attention, client, output};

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
    #[arg(value_parser = arguments::dashed)]
    slug: Option<String>,
    /// Take the session that has needed a person longest
    #[arg(long, conflicts_with = "slug")]
    next: bool,
}

pub fn run(args: Args) -> Result<u8> {
    let slug = match args.slug {
        None if args.next => Some(next()?),
        None => pick()?,
        given => given,
    };
    slug.map_or(Ok(0), to)
}

pub fn to(slug: String) -> Result<u8> {
    enter(client::call(AttachParams { slug })?)
}

fn next() -> Result<String> {
    let rows = client::call(LsParams { long: true, ..LsParams::default() })?.sessions;
    let slug = attention::next(&rows).and_then(|row| row.slug.clone());
    slug.map(String::from).ok_or_else(|| Code::NotFound.error("no session needs you"))
}

/// Becomes the tmux client. It returns only if that fails.
pub fn enter(Attachment { command, .. }: Attachment) -> Result<u8> {
    let error = Command::new(&command[0]).args(&command[1..]).exec();
    Err(Code::Tmux.error(format!("cannot run {}: {error}", command[0])))
}

fn pick() -> Result<Option<String>> {
    if !std::io::stdin().is_terminal() {
        Context::local().check(Needs::Tmux)?;
        return Err(Code::Usage
            .error("without a terminal there is no list to pick from")
            .hint("name a session: `ccs attach <slug>`"));
    }
    let rows = client::call(LsParams::default())?.sessions;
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

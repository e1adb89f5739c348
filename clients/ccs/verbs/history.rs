use std::io::IsTerminal;
use std::os::unix::process::CommandExt;

use ccs::api::history::{HistoryParams, PastConversation};
use ccs::api::{Code, Result};
use ccs::host::context::PROGRAM_DIR;
use ccs::rules::text::{cut, harmless_line, shell_path};

use crate::{arguments, client, machine, output};

/// Find a past conversation by what was said in it
///
/// It searches every conversation of Claude Code's, also those that ccs did not start, and shows the newest
/// first, each with the command that brings it back.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  ccs history
  ccs history login 'rate limit'
  ccs history migration --in api --since 7d --pick")]
pub struct Args {
    /// Words or phrases that must all have been said, or be in the title; without any, the latest are listed
    words: Vec<String>,
    /// Only in or below this directory: a slug, a path, a ghq repository, or repo@branch
    #[arg(long = "in", value_name = "TARGET")]
    target: Option<String>,
    /// Only what changed within this time, such as 30m, 12h or 2d
    #[arg(long, value_name = "DURATION", value_parser = arguments::duration_ms)]
    since: Option<u64>,
    /// The most to show, or 0 for all
    #[arg(long, value_name = "N", default_value_t = 20)]
    limit: usize,
    /// Choose one from the list, and bring it back
    #[arg(long, conflicts_with = "json")]
    pick: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(Args { words, target, since, limit, pick, json }: Args) -> Result<u8> {
    if pick && !std::io::stdin().is_terminal() {
        let hint = "leave out --pick, and run the command that is shown";
        return Err(Code::Usage.error("without a terminal there is no list to pick from").hint(hint));
    }
    let params = HistoryParams { words, within: target, since_ms: since, limit: Some(limit) };
    let found = client::call(params)?.conversations;
    if json {
        output::json(&found);
    } else if found.is_empty() {
        output::line("No conversations found.");
    } else if pick {
        return ask(&found);
    } else {
        output::line(found.iter().map(entry).collect::<Vec<_>>().join("\n\n"));
        if found.len() == limit {
            output::note(format!("these are the newest {limit}; --limit 0 shows all"));
        }
    }
    Ok(0)
}

fn entry(conversation: &PastConversation) -> String {
    let PastConversation { path, title, updated_at, excerpt, command, .. } = conversation;
    let place = path.as_deref().map_or("-".into(), output::path);
    let heading = format!("{}  {place}  {}", output::time(Some(*updated_at)), cut(title, 60));
    [heading.trim_end(), excerpt, &machine::chosen().command_line(command)].map(harmless_line).join("\n    ")
}

fn ask(found: &[PastConversation]) -> Result<u8> {
    for (conversation, number) in found.iter().zip(1..) {
        output::prompt(&format!("{number}) {}\n", entry(conversation)));
    }
    output::prompt("Bring back which? Enter alone cancels. ");
    let Some(answer) = arguments::answer() else { return Ok(0) };
    let chosen = answer.parse::<usize>().ok().and_then(|number| found.get(number.checked_sub(1)?));
    let chosen = chosen.ok_or_else(|| {
        let hint = format!("nothing was changed; type a number from 1 to {}", found.len());
        Code::Usage.error(format!("\"{answer}\" is not in the list")).hint(hint)
    })?;
    if let Some(slug) = &chosen.replaces {
        output::prompt(&format!("{slug} has another conversation in that directory. End it? [y/N] "));
        if !arguments::agrees() {
            return Ok(0);
        }
    }
    // The command means this ccs, which need not be the first on the PATH.
    let own = format!("ccs() {{ {} \"$@\"; }}; ", shell_path(&PROGRAM_DIR.join("ccs")));
    let machine = machine::chosen();
    let script = if machine.host().is_none() { own } else { String::new() } + &chosen.command;
    let error = machine.at_terminal(&["/bin/sh".into(), "-c".into(), script]).exec();
    Err(Code::Fail.error(format!("cannot run /bin/sh: {error}")).hint("run the command yourself"))
}

use ccs::api::Result;
use ccs::api::kill::KillParams;

use crate::client::Client;
use crate::{arguments, machine, output};

/// End a session; its files and its conversation stay
#[derive(clap::Args)]
#[command(override_usage = "ccs kill [OPTIONS] <SLUG>\n       ccs kill [OPTIONS] --self")]
#[command(after_help = "\
Examples:
  ccs kill api
  ccs kill --self")]
pub struct Args {
    /// The session
    #[arg(required_unless_present = "own", value_parser = arguments::dashed)]
    slug: Option<String>,
    /// End the session that this command runs in, unless it has uncommitted changes
    #[arg(long = "self", conflicts_with = "slug")]
    own: bool,
    /// End it even if it is working, holds unsent text, has a program in a pane, or is this command's own
    #[arg(short, long)]
    force: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(Args { slug, own, force, json }: Args) -> Result<u8> {
    // The server ends the caller's own session once this connection closes, so it stays open until all is printed.
    let mut client = Client::connect()?;
    let killed = client.call(KillParams { slug, own, force })?;
    if json {
        output::json(&killed);
        return Ok(0);
    }
    output::line(format!("Ended {}.", killed.tmux.as_deref().unwrap_or("this Claude Code session")));
    if let Some(resume) = killed.resume {
        if let Some(slug) = &killed.slug {
            let restore = format!("ccs restore {} --yes", ccs::rules::text::shell_word(slug));
            output::line(format!("To bring it back as it was: {}", machine::chosen().command_line(&restore)));
        }
        output::line(format!(
            "To open its conversation without ccs: {}",
            machine::chosen().command_line(&resume)
        ));
    }
    if killed.worktree.is_some() {
        output::advice("Its worktree stays. `ccs gc` removes it once it is merged.");
    }
    Ok(0)
}

use std::path::PathBuf;

use ccs::api::send::SendParams;
use ccs::api::{Code, Error, Result};

use super::wait::needs_person;
use crate::{arguments, client, output};

/// Send a message to a session
///
/// It wakes the session if need be, waits for a running turn to end, and types only into an empty input
/// box. Exits 0 when done, 5 if a person is needed, 124 on timeout and 1 otherwise.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  ccs send api run the tests again
  git diff | ccs send api --wait -
  ccs send api --command /compact")]
pub struct Args {
    /// The session
    #[arg(value_parser = arguments::dashed)]
    slug: String,
    /// The message, or - to read it from stdin; put -- before a message that holds anything like a flag
    #[arg(required_unless_present = "file", value_parser = arguments::dashed)]
    words: Vec<String>,
    /// Take the message from a file
    #[arg(long, value_name = "PATH", conflicts_with = "words")]
    file: Option<PathBuf>,
    /// Let Claude Code run a /command, !command or exit
    #[arg(long)]
    command: bool,
    /// Wait for the reply, and print it
    #[arg(long)]
    wait: bool,
    /// Send it only once under this key; a repeat gives the first result
    #[arg(long, value_name = "KEY")]
    id: Option<String>,
    /// Give up after this long, such as 90s or 2h [default: 10m]
    #[arg(long, value_name = "DURATION", value_parser = arguments::duration_ms)]
    timeout: Option<u64>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// The parser would take the flag out, and the rest would arrive with another meaning.
pub fn flag_in_message() -> Error {
    Code::Usage
        .error("a word of the message looks like a flag, so nothing was sent")
        .hint("put the flags first, and -- before the message")
        .delivered(Some(false))
}

pub fn run(Args { slug, words, file, command, wait, id, timeout, json }: Args) -> Result<u8> {
    let given: Vec<_> = std::env::args_os().collect();
    if words.len() > 1
        && !given.windows(words.len()).any(|run| run.iter().eq(words.iter().map(String::as_str)))
    {
        return Err(flag_in_message());
    }
    let file = file.or((words == ["-"]).then(|| "-".into()));
    let text = file.map_or_else(|| Ok(words.join(" ")), |file| arguments::text_file(&file));
    let text = text.map_err(|error| error.delivered(Some(false)))?;
    let sent =
        client::call(SendParams { slug, text, command, wait, id, timeout_ms: timeout }).map_err(|error| {
            let is_unknown = error.code() == Code::Server;
            error.delivered((!is_unknown).then_some(false))
        })?;
    let answer = sent.answer.as_ref();
    if json {
        output::json(&sent);
    } else if let Some(reply) = answer.and_then(|answer| answer.reply.as_ref()).filter(|r| !r.is_empty()) {
        output::line(reply);
    }
    match answer.and_then(|answer| answer.waiting_for.as_ref()) {
        Some(asked) => {
            output::note("the message was delivered");
            Ok(needs_person(&sent.slug, asked, answer.and_then(|answer| answer.asks.as_ref())))
        }
        None => Ok(0),
    }
}

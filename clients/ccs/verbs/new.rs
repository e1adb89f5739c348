use std::path::PathBuf;

use ccs::api::new::NewParams;
use ccs::api::{Code, Error, Result, SessionId};

use crate::{arguments, client, output};

/// Start a session, or return the one that the directory has
///
/// It returns once the session takes input, and always prints JSON. Repeating it is safe.
#[derive(clap::Args)]
#[command(override_usage = "ccs new [OPTIONS] <TARGET|--tmp> [-- <WORDS>...]")]
#[command(after_help = "\
Examples:
  ccs new .
  ccs new api@fix-login --label task=42 -- fix the login test
  ccs new --tmp --prompt-file task.md")]
pub struct Args {
    /// A path, a ghq repository, or repo@branch for a worktree
    #[arg(required_unless_present = "tmp")]
    target: Option<String>,
    /// Use a fresh scratch directory
    #[arg(long, conflicts_with = "target")]
    tmp: bool,
    /// Where a new branch starts, in place of HEAD
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    /// A note of your own on the session; may be repeated
    #[arg(long = "label", value_name = "KEY=VALUE", value_parser = arguments::label)]
    labels: Vec<(String, String)>,
    /// The conversation's id; one that has begun in this directory is resumed
    #[arg(long, value_name = "UUID")]
    session_id: Option<String>,
    /// Take the first message from a file
    #[arg(long, value_name = "PATH", conflicts_with = "words")]
    prompt_file: Option<PathBuf>,
    /// The model that claude uses
    #[arg(long)]
    model: Option<String>,
    /// Never put this session to sleep
    #[arg(long)]
    keep_awake: bool,
    /// Changes nothing: the output is always JSON
    #[arg(long)]
    json: bool,
    /// The first message; a leading /command runs, as it does for `claude`
    #[arg(last = true)]
    words: Vec<String>,
}

pub fn run(args: Args) -> Result<u8> {
    let Args { target, tmp, base, labels, session_id, prompt_file, model, keep_awake, words, json: _ } = args;
    let prompt = prompt_file.map_or_else(|| Ok(words.join(" ")), |file| arguments::text_file(&file));
    let labels = labels.into_iter().collect();
    let call = |prompt| {
        client::call(NewParams {
            target,
            tmp,
            base,
            prompt: Some(prompt),
            session_id: session_id.map(SessionId::new),
            labels,
            model,
            keep_awake,
        })
    };
    output::json(&prompt.and_then(call).inspect_err(print_failure)?);
    Ok(0)
}

/// The failure as JSON, under one of the few codes that scripts know `new` by.
pub fn print_failure(error: &Error) {
    use Code::*;
    let code = match error.code() {
        TmuxMissing | InvalidSetting => return,
        code @ (Usage | PromptFile | ScratchFull | StalePane | SessionIdInUse | Tmux | NotRegistered) => code,
        _ => Fail,
    };
    output::json(
        &serde_json::json!({"error": {"code": code, "message": error.to_string(), "exit": error.data.exit}}),
    );
}

use std::io::{IsTerminal, stdin, stdout};
use std::path::PathBuf;

use ccs::api::new::NewParams;
use ccs::api::scripts::ScriptsListParams;
use ccs::api::{Code, Result, SessionId};
use ccs::rules::text::harmless_line;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{attach, trust};
use crate::{approval, arguments, client, output};
use ccs::rules::chosen::{EFFORTS, MODES};
use clap::builder::PossibleValuesParser;

/// Start a session, or return the one that the directory has
///
/// It returns once the session takes input, and prints JSON unless stdout is a terminal. Repeating it is safe.
#[derive(clap::Args)]
#[command(override_usage = "ccs new [OPTIONS] <TARGET|--tmp> [-- <WORDS>...]")]
#[command(after_help = "\
Examples:
  ccs new . --attach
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
    /// How claude asks for permission: plan, acceptEdits, manual, auto, dontAsk or bypassPermissions
    #[arg(long, value_name = "MODE", value_parser = PossibleValuesParser::new(MODES), hide_possible_values = true)]
    permission_mode: Option<String>,
    /// How hard the model thinks
    #[arg(long, value_name = "LEVEL", value_parser = PossibleValuesParser::new(EFFORTS))]
    effort: Option<String>,
    /// One more argument for claude, as in --arg=--add-dir=../lib; may be repeated
    #[arg(long = "arg", value_name = "ARGUMENT", allow_hyphen_values = true)]
    arguments: Vec<String>,
    /// A variable for the session; may be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    env: Vec<String>,
    /// Take the program, arguments and variables from ~/.config/ccs/profiles/NAME
    #[arg(long, value_name = "NAME")]
    profile: Option<String>,
    /// Never put this session to sleep
    #[arg(long)]
    keep_awake: bool,
    #[command(flatten)]
    start: Start,
    /// The first message; a leading /command runs, as it does for `claude`
    #[arg(last = true)]
    words: Vec<String>,
}

pub fn run(args: Args) -> Result<u8> {
    let Args { target, tmp, base, labels, session_id, prompt_file, model, keep_awake, words, start, .. } =
        args;
    // The parser would quote a value that it refuses, and this one may be a secret.
    let variable = |pair: &String| {
        arguments::label(pair)
            .map_err(|_| Code::Usage.error("--env takes KEY=VALUE").hint("put = after the name"))
    };
    let prompt = prompt_file.map_or_else(|| Ok(words.join(" ")), |file| arguments::text_file(&file))?;
    let params = NewParams {
        target,
        tmp,
        base,
        prompt: Some(prompt),
        session_id: session_id.map(SessionId::new),
        labels: labels.into_iter().collect(),
        model,
        permission_mode: args.permission_mode,
        effort: args.effort,
        args: args.arguments,
        env: args.env.iter().map(variable).collect::<Result<_>>()?,
        profile: args.profile,
        keep_awake,
        leave_setup: start.attach,
    };
    start.check()?;
    // A profile or a variable may choose another account, for which only claude's own dialog can ask.
    if let Some(target) = params.target.as_ref().filter(|_| params.profile.is_none() && params.env.is_empty())
    {
        trust::ask_if_needed(target)?;
    }
    let whose = ScriptsListParams { target: params.target.clone(), slug: None };
    start.show(&approval::call(whose, || client::call_for_json(params.clone()))?)
}

/// What follows the start of a session.
#[derive(clap::Args)]
pub struct Start {
    /// Then show the session in this terminal
    #[arg(short, long, conflicts_with = "json")]
    pub attach: bool,
    /// Print JSON at a terminal too
    #[arg(long)]
    json: bool,
}

impl Start {
    /// Refuses what could not follow, before anything is made.
    pub fn check(&self) -> Result<()> {
        if self.attach && !stdin().is_terminal() && std::env::var_os("TMUX").is_none() {
            return Err(Code::Usage.error("--attach needs a terminal").hint("leave it out"));
        }
        Ok(())
    }

    pub fn show(&self, launched: &impl Serialize) -> Result<u8> {
        #[derive(Deserialize)]
        struct Told {
            slug: String,
            path: PathBuf,
            created: bool,
        }
        let Told { slug, path, created } = Told::deserialize(json!(launched)).map_err(anyhow::Error::from)?;
        if self.json || !stdout().is_terminal() {
            output::json(launched);
        } else {
            let place = harmless_line(&output::path(&path)).into_owned();
            output::line(match created {
                true => format!("Started {slug} in {place}."),
                false => format!("{slug} is running already, in {place}."),
            });
            if !self.attach {
                output::advice(format!("`ccs attach {slug}` shows it."));
            }
        }
        if self.attach { attach::to(slug) } else { Ok(0) }
    }
}

//! How a command that fails ends: in words on stderr, and as JSON where its result would have been.

use std::ffi::OsString;
use std::io::IsTerminal;

use ccs::api::{Code, Error};
use clap::error::{ContextKind, ContextValue, ErrorKind};
use serde_json::{Value, json};

use crate::{arguments, cli, output};

/// Whether a program reads stdout. It goes by the words, since a line that does not parse fails too.
pub fn wants_json(words: &[OsString], code: Code) -> bool {
    // Without `--json`, scripts know `new` to print nothing when ccs itself is not set up.
    let is_new = words.get(1).is_some_and(|verb| verb == "new")
        && !matches!(code, Code::TmuxMissing | Code::InvalidSetting);
    words.iter().take_while(|word| *word != "--").any(|word| word == "--json")
        || (is_new && !std::io::stdout().is_terminal())
}

/// The message holds the next step too. The rest of the error's data follows, where it has any.
pub fn as_json(error: &Error) -> Value {
    let mut fields = json!({"code": error.code(), "message": error.to_string()});
    for (name, value) in
        json!(error.data).as_object().into_iter().flatten().filter(|(name, _)| *name != "hint")
    {
        fields[name] = value.clone();
    }
    json!({"error": fields})
}

/// Scripts know `new` by a few codes, so there the exact one is given as `cause`.
fn code_for_new(error: &Error) -> Code {
    use Code::*;
    match error.code() {
        code @ (PromptFile | ScratchFull | StalePane | SessionIdInUse | Tmux | NotRegistered) => code,
        code @ (TmuxMissing | InvalidSetting) => code,
        Usage | RefusedArgument => Usage,
        _ => Fail,
    }
}

/// Returns the exit code.
pub fn report(error: &Error, words: &[OsString]) -> u8 {
    if wants_json(words, error.code()) {
        let mut json = as_json(error);
        if words.get(1).is_some_and(|verb| verb == "new") {
            json["error"]["cause"] =
                std::mem::replace(&mut json["error"]["code"], json!(code_for_new(error)));
        }
        output::json(&json);
    }
    output::error(error);
    error.data.exit
}

/// Prints the help that was asked for, or what is wrong with the command line.
pub fn refuse(mut error: clap::Error, words: &[OsString]) -> u8 {
    if !error.use_stderr() {
        output::help(&error.render());
        return 0;
    }
    advise(&mut error, words.get(1).and_then(|verb| verb.to_str()).unwrap_or_default());
    let text = error.render().to_string().replace(arguments::NO_FLAG, "");
    let Some(cause) = text.strip_prefix("error: ") else {
        output::prompt(&text);
        return Code::Usage.exit();
    };
    output::failure(cause.trim_end());
    if wants_json(words, Code::Usage) {
        output::json(&as_json(&Code::Usage.error(cause.split("\n\n").next().unwrap_or(cause))));
    }
    Code::Usage.exit()
}

/// Gives the right tip for the likely mistakes at which the parser has none, or a wrong one.
fn advise(error: &mut clap::Error, verb: &str) {
    let root = cli::command();
    let takes_message =
        root.find_subcommand(verb).is_some_and(|verb| verb.get_positionals().any(|last| last.is_last_set()));
    let is_flag = error.get(ContextKind::InvalidArg).is_some_and(|word| word.to_string().starts_with('-'));
    let for_claude = if verb == "new" { "; one of claude's own goes in --arg=--flag" } else { "" };
    let tip = match (takes_message && error.kind() == ErrorKind::UnknownArgument, verb) {
        // The parser would advise `-- --flag`, which makes the flag the first message.
        (true, _) if is_flag => format!("`ccs {verb} --help` lists the options{for_claude}"),
        (true, _) => format!("put -- before the first message: `ccs {verb} … -- <words>`"),
        (_, "stop" | "end" | "close" | "rm") => "`ccs kill <slug>` ends a session".into(),
        _ => return,
    };
    error.remove(ContextKind::SuggestedSubcommand);
    error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
}

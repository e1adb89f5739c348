//! The `ccs` command: parse, call, render.

mod approval;
mod arguments;
mod attention;
mod cli;
mod client;
mod consent;
mod enter;
mod everywhere;
mod failure;
mod help;
mod machine;
mod output;
mod progress;
mod verbs;

use std::process::ExitCode;

fn main() -> ExitCode {
    let words: Vec<_> = std::env::args_os().collect();
    // Its words are another program's, and no business of the parser's.
    if words.get(1).is_some_and(|verb| verb == "enter") {
        return failure::report(&enter::run(&words[2..]), &words[..2]).into();
    }
    cli::run(words.clone()).unwrap_or_else(|error| failure::report(&error, &words)).into()
}

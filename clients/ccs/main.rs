//! The `ccs` command: parse, call, render.

mod arguments;
mod attention;
mod cli;
mod client;
mod failure;
mod help;
mod output;
mod progress;
mod verbs;

use std::process::ExitCode;

fn main() -> ExitCode {
    let words: Vec<_> = std::env::args_os().collect();
    cli::run(words.clone()).unwrap_or_else(|error| failure::report(&error, &words)).into()
}

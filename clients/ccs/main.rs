//! The `ccs` command: parse, call, render.

mod arguments;
mod cli;
mod client;
mod output;
mod progress;
mod verbs;

use std::process::ExitCode;

fn main() -> ExitCode {
    cli::run()
        .unwrap_or_else(|error| {
            output::error(&error);
            error.data.exit
        })
        .into()
}

use std::process::ExitCode;

use ccs::host::socket::CONNECTED;
use ccs::server;

const USAGE: &str = "\
ccsd serves ccs on a Unix socket, and exits when it is idle.
systemd, launchd or `ccs` starts it; there is no need to run it by hand.

Usage: ccsd [--help | --version]";

fn main() -> ExitCode {
    let arguments: Vec<_> =
        std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()).collect();
    match arguments.join(" ").as_str() {
        "--help" | "-h" => println!("{USAGE}"),
        "--version" | "-V" => println!("{}", ccs::api::VERSION),
        flag @ ("" | CONNECTED) => {
            if let Err(error) = server::run(flag == CONNECTED) {
                tracing::error!(%error, "cannot serve");
                eprintln!("ccsd: {error}");
                return ExitCode::FAILURE;
            }
        }
        _ => {
            eprintln!("{USAGE}");
            return ExitCode::from(2);
        }
    }
    ExitCode::SUCCESS
}

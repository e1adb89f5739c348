//! The command line.

use crate::fail;

#[derive(Default)]
pub struct Options {
    pub session_id: Option<String>,
    pub resume: Option<String>,
    pub name: Option<String>,
    pub settings: Option<String>,
    pub plugins: Vec<String>,
    pub mode: Option<String>,
    pub prompt: Option<String>,
    pub remote_control: bool,
    pub print: bool,
    pub fork: bool,
}

impl Options {
    pub fn parse(arguments: Vec<String>) -> Self {
        let mut options = Self::default();
        let mut arguments = arguments.into_iter();
        while let Some(argument) = arguments.next() {
            let (flag, mut attached) = match argument.split_once('=') {
                Some((flag, value)) if flag.starts_with("--") => (flag, Some(value.to_owned())),
                _ => (argument.as_str(), None),
            };
            let mut value = || attached.take().or_else(|| arguments.next());
            match flag {
                "--session-id" => options.session_id = value(),
                "--resume" | "-r" => options.resume = value(),
                "--name" | "-n" => options.name = value(),
                "--settings" => options.settings = value(),
                "--permission-mode" => options.mode = value(),
                "--remote-control" => options.remote_control = value().is_some(),
                "--print" | "-p" => options.print = true,
                "--fork-session" => options.fork = true,
                "--plugin-dir" => options.plugins.extend(value()),
                "--verbose" | "--allow-dangerously-skip-permissions" => {}
                "--model"
                | "--append-system-prompt"
                | "--append-system-prompt-file"
                | "--system-prompt-snapshot"
                | "--effort"
                | "--add-dir"
                | "--mcp-config"
                | "--disallowedTools" => {
                    value();
                }
                "--" => {
                    options.prompt = value();
                    break;
                }
                _ if flag.starts_with('-') => fail(&format!("error: unknown option '{argument}'")),
                _ => options.prompt = options.prompt.or(Some(argument)),
            }
        }
        options
    }
}

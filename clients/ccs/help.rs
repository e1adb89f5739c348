//! The first page of the help, with the verbs in groups. clap has one heading for them all.

use std::fmt::Write;

use clap::Command;
use clap::builder::StyledStr;

use crate::cli;

const GROUPS: [(&str, &[&str]); 5] = [
    ("Start and look", &["new", "ls", "top", "attach", "status", "agents", "watch"]),
    ("Talk and steer", &["send", "wait", "read", "answer", "interrupt", "label", "fork"]),
    ("Finish", &["diff", "merge", "discard", "promote", "kill", "gc"]),
    ("Park and bring back", &["reap", "restore", "adopt", "history", "usage"]),
    ("For a hub or a program", &["hub", "skill", "mcp", "rpc", "resolve"]),
];

/// The heading of the verbs that are in no group.
const REST: &str = "Set up";

pub fn with_groups(root: Command) -> Command {
    let width = cli::verbs(&root).map(|verb| verb.get_name().len()).max().unwrap_or(0);
    let is_grouped = |name: &&str| GROUPS.iter().any(|(_, names)| names.contains(name));
    let rest: Vec<_> = cli::verbs(&root).map(Command::get_name).filter(|name| !is_grouped(name)).collect();
    let mut text = StyledStr::new();
    for (heading, names) in GROUPS.into_iter().chain([(REST, rest.as_slice())]) {
        // Names of one length keep the groups aligned with each other.
        let padded = |verb: &Command| {
            Command::new(format!("{:width$}", verb.get_name()))
                .about(verb.get_about().cloned().unwrap_or_default())
        };
        let mut group = Command::new("")
            .subcommands(names.iter().filter_map(|name| root.find_subcommand(name)).map(padded))
            .subcommand_help_heading(heading)
            .disable_help_flag(true)
            .disable_help_subcommand(true)
            .help_template("{all-args}");
        let _ = writeln!(text, "{}", group.render_help().ansi());
    }
    let heading = *root.get_styles().get_header();
    root.help_template(format!(
        "{{about-with-newline}}\n{{usage-heading}} {{usage}}\n\n{}{heading}Options:{heading:#}\n{{options}}{{after-help}}",
        text.ansi()
    ))
}

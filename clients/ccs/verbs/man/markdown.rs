//! Every command on one Markdown page, which is docs/cli.md.

use clap::{Arg, Command};

use super::{Epilogue, roff};
use crate::cli;

const HEAD: &str = "\
# Command reference

<!-- Generated from the parser: cargo run -q --bin ccs -- man --markdown > docs/cli.md -->

`ccs help <verb>` and `ccs man <verb>` show the same text. Every verb takes `-h` and `--help`, and
all that call the server take `--host HOST`.
";

pub fn reference(root: &Command) -> String {
    let sections = cli::family(root).into_iter().map(section);
    std::iter::once(HEAD.to_owned()).chain(sections).collect::<Vec<_>>().join("\n")
}

fn section(command: &Command) -> String {
    let Epilogue { notes, examples } = Epilogue::of(command);
    let about = command.get_long_about().or(command.get_about()).map(ToString::to_string).unwrap_or_default();
    let usage = command.clone().render_usage().to_string();
    let usage: Vec<_> = usage.trim_start_matches("Usage:").lines().map(str::trim).collect();
    let verbs = cli::verbs(command).map(|verb| {
        let about = verb.get_about().map(ToString::to_string).unwrap_or_default();
        (format!("[`{}`](#{})", verb.get_name(), roff::name(verb)), about)
    });
    let arguments = command
        .get_positionals()
        .chain(command.get_arguments().filter(|argument| !argument.is_positional()))
        .filter(|argument| {
            !argument.is_hide_set() && !["help", "host"].contains(&argument.get_id().as_str())
        });
    let blocks = [
        format!("## {}\n", command.get_bin_name().unwrap_or_default()),
        about
            .split("\n\n")
            .map(|paragraph| prose(paragraph.trim_end_matches('.')) + ".\n")
            .collect::<Vec<_>>()
            .join("\n"),
        fenced(&usage.join("\n")),
        table("Verb", verbs),
        table("Argument", arguments.map(argument)),
        fenced(&notes),
        if examples.is_empty() {
            String::new()
        } else {
            format!("Examples:\n\n{}", fenced(&examples.join("\n")))
        },
    ];
    blocks.into_iter().filter(|block| !block.is_empty()).collect::<Vec<_>>().join("\n")
}

fn argument(argument: &Arg) -> (String, String) {
    let short = argument.get_short().map(|short| format!("`-{short}`, ")).unwrap_or_default();
    let help = argument.get_long_help().or(argument.get_help()).map(ToString::to_string).unwrap_or_default();
    let mut help = help.trim_end_matches('.').to_owned();
    if argument.get_action().takes_values() {
        let choices: Vec<_> =
            argument.get_possible_values().iter().map(|choice| format!("`{}`", choice.get_name())).collect();
        if !choices.is_empty() {
            help += &format!(". One of {}", choices.join(", "));
        }
        if let [default] = argument.get_default_values() {
            help += &format!(". Default: `{}`", default.display());
        }
    }
    (format!("{short}`{argument}`"), help)
}

fn fenced(text: &str) -> String {
    if text.is_empty() { String::new() } else { format!("```text\n{text}\n```\n") }
}

fn table(heading: &str, rows: impl Iterator<Item = (String, String)>) -> String {
    let cell = |text: &str| prose(text).replace('|', r"\|").replace('\n', " ");
    let rows: String =
        rows.map(|(name, about)| format!("| {} | {} |\n", cell(&name), cell(&about))).collect();
    if rows.is_empty() { rows } else { format!("| {heading} | Meaning |\n|---|---|\n{rows}") }
}

/// Outside backquotes, Markdown would take `<slug>` for a tag.
fn prose(text: &str) -> String {
    let part =
        |(index, part): (usize, &str)| if index % 2 == 0 { part.replace('<', r"\<") } else { part.into() };
    text.split('`').enumerate().map(part).collect::<Vec<_>>().join("`")
}

//! What may come next on a command line, according to the parser.

use ccs::rules::hosts::NAMING;
use clap::builder::StyledStr;
use clap::{Arg, Command, CommandFactory, ValueHint};

use super::sources;
use crate::cli::{self, Cli};
use crate::machine;

pub enum Offer {
    /// Each with its description, which may be empty.
    Words(Vec<(String, String)>),
    Files,
    Directories,
}

/// `before` holds the finished words after `ccs`.
pub fn offer(before: &[String], current: &str) -> Offer {
    // Only the verb in question is built, since this runs while the user waits at a key.
    let verb = before.first().and_then(|name| Cli::command().find_subcommand(name).cloned());
    let has_flag =
        |rest: &[String]| current.starts_with('-') || rest.iter().any(|word| word.starts_with('-'));
    let offer = match (verb, before.split_first()) {
        // The operands of `man` are the verbs themselves.
        (_, Some((first, rest))) if first == "man" && !has_flag(rest) => {
            let root = cli::command();
            let parent = rest.iter().try_fold(&root, |parent, name| parent.find_subcommand(name));
            let verbs = parent.into_iter().flat_map(cli::verbs);
            Offer::Words(verbs.map(|verb| described(verb.get_name().into(), verb.get_about())).collect())
        }
        (Some(verb), Some((name, rest))) => {
            let mut verb = verb.arg(machine::argument()).bin_name(format!("ccs {name}"));
            verb.build();
            within(&machine::with_host_where_taken(verb), rest, current)
        }
        _ => within(&cli::command(), before, current),
    };
    let Offer::Words(mut words) = offer else { return offer };
    words.retain(|(word, _)| word.starts_with(current));
    Offer::Words(words)
}

fn within(command: &Command, before: &[String], current: &str) -> Offer {
    let (mut operands, mut escaped) = (Vec::new(), false);
    let mut words = before.iter();
    while let Some(word) = words.next() {
        if escaped {
            operands.push(word);
        } else if word == "--" {
            escaped = true;
        } else if let Some(verb) = command.find_subcommand(word).filter(|_| operands.is_empty()) {
            return within(verb, words.as_slice(), current);
        } else if let Some(flag) = flag(command, word) {
            if flag.get_action().takes_values() && words.next().is_none() {
                return values(command, flag, current, None);
            }
        } else if !word.starts_with("--") {
            operands.push(word);
        }
    }
    if let Some((name, value)) = current.split_once('=')
        && let Some(flag) = flag(command, name).filter(|_| !escaped)
    {
        let offer = values(command, flag, value, None);
        let Offer::Words(words) = offer else { return offer };
        return Offer::Words(
            words.into_iter().map(|(word, about)| (format!("{name}={word}"), about)).collect(),
        );
    }

    let mut offered = Vec::new();
    if operands.is_empty() {
        let verbs = command.get_subcommands().filter(|verb| !verb.is_hide_set());
        offered.extend(verbs.map(|verb| described(verb.get_name().into(), verb.get_about())));
    }
    let operand = next_operand(command, operands.len(), escaped);
    if let Some(operand) = operand.filter(|_| escaped || !current.starts_with("--")) {
        match values(command, operand, current, given_host(before)) {
            Offer::Words(words) => {
                offered.extend(words.into_iter().filter(|(word, _)| !operands.contains(&word)))
            }
            _ if current.starts_with('-') => {}
            paths => return paths,
        }
    }
    if !escaped && (current.starts_with('-') || (operand.is_none() && !command.has_subcommands())) {
        let flags = command.get_arguments().filter(|flag| !flag.is_hide_set());
        offered.extend(
            flags.filter_map(|flag| Some(described(format!("--{}", flag.get_long()?), flag.get_help()))),
        );
    }
    Offer::Words(offered)
}

fn given_host(words: &[String]) -> Option<&str> {
    let apart = words.windows(2).find(|pair| pair[0] == "--host").map(|pair| pair[1].as_str());
    apart.or_else(|| words.iter().find_map(|word| word.strip_prefix("--host=")))
}

fn described(word: String, about: Option<&StyledStr>) -> (String, String) {
    (word, about.map(StyledStr::to_string).unwrap_or_default())
}

fn flag<'a>(command: &'a Command, word: &str) -> Option<&'a Arg> {
    command.get_arguments().find(|flag| {
        flag.get_long().is_some_and(|long| word.strip_prefix("--") == Some(long))
            || flag.get_short().is_some_and(|short| word == format!("-{short}"))
    })
}

fn next_operand(command: &Command, given: usize, escaped: bool) -> Option<&Arg> {
    if let Some(last) = command.get_positionals().find(|operand| escaped && operand.is_last_set()) {
        return Some(last);
    }
    let repeats = |operand: &Arg| operand.get_num_args().is_some_and(|count| count.max_values() > 1);
    let operands = command.get_positionals().filter(|operand| !operand.is_last_set());
    operands
        .enumerate()
        .find(|(index, operand)| *index == given || repeats(operand))
        .map(|(_, operand)| operand)
}

/// An argument's name says what it takes, so a new verb completes without a word here.
fn values(command: &Command, argument: &Arg, current: &str, host: Option<&str>) -> Offer {
    let plain =
        |words: Vec<String>| Offer::Words(words.into_iter().map(|word| (word, String::new())).collect());
    let or_directories = |words: Vec<String>| {
        if words.iter().any(|word| word.starts_with(current)) { plain(words) } else { Offer::Directories }
    };
    let id = argument.get_id().as_str();
    // Nothing of this machine is offered for another.
    if let Some(slugs) = sources::elsewhere(host, current, NAMING.contains(&id) && id != "target") {
        return plain(slugs);
    }
    match (id, argument.get_value_hint()) {
        ("host", _) => plain(sources::hosts()),
        ("slug", _) if command.get_name() == "promote" => {
            plain(sources::slugs().into_iter().filter(|slug| slug.starts_with("tmp-")).collect())
        }
        ("slug" | "slugs" | "name", _) if !current.contains('@') && !sources::is_path(current) => {
            plain(sources::slugs())
        }
        ("slug" | "slugs" | "name" | "target", _) => or_directories(sources::targets(current)),
        ("names", _) => {
            let mut names = [sources::slugs(), sources::targets(current)].concat();
            names.sort();
            names.dedup();
            or_directories(names)
        }
        ("dir", _) | (_, ValueHint::DirPath) => Offer::Directories,
        (_, ValueHint::AnyPath | ValueHint::FilePath) => Offer::Files,
        _ => {
            let choices = argument.get_possible_values().into_iter().filter(|choice| !choice.is_hide_set());
            Offer::Words(
                choices.map(|choice| described(choice.get_name().into(), choice.get_help())).collect(),
            )
        }
    }
}

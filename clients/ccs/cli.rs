//! The verbs, and handing the command line to one of them.

use std::ffi::OsString;

use ccs::api::Result;
use clap::{Arg, ArgAction, ArgMatches, Command, CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::verbs::*;
use crate::{arguments, failure, help, machine};

/// Start, list, message, park, restore and clean up Claude Code sessions in tmux
#[derive(Parser)]
#[command(name = "ccs", bin_name = "ccs", arg_required_else_help = true, after_help = EXAMPLES)]
#[command(override_usage = "ccs <COMMAND>\n       ccs --version", arg = machine::argument())]
pub struct Cli {
    #[command(subcommand)]
    verb: Verb,
}

const EXAMPLES: &str = "\
Examples:
  ccs new --tmp -- summarise the news
  ccs ls -l";

// A call builds the arguments of its own verb alone.
#[derive(Subcommand)]
#[command(defer = true)]
enum Verb {
    New(new::Args),
    Fork(fork::Args),
    Ls(ls::Args),
    Agents(ls::AgentsArgs),
    Attach(attach::Args),
    Send(send::Args),
    Interrupt(interrupt::Args),
    Wait(wait::Args),
    Read(read::Args),
    Answer(answer::Args),
    Label(label::Args),
    Watch(watch::Args),
    Top(top::Args),
    Status(status::Args),
    Kill(kill::Args),
    Reap(reap::Args),
    Restore(restore::Args),
    History(history::Args),
    Usage(usage::Args),
    Adopt(adopt::Args),
    Promote(promote::Args),
    Diff(diff::Args),
    Merge(merge::Args),
    Discard(discard::Args),
    Gc(gc::Args),
    Hub(hub::Args),
    Resolve(resolve::Args),
    Trust(trust::Args),
    Config(config::Args),
    Doctor(doctor::Args),
    Units(units::Args),
    Skill(skill::Args),
    Completions(completions::Args),
    Man(man::Args),
    Mcp(mcp::Args),
    Rpc(rpc::Args),
    Version(version::Args),
    #[command(hide = true)]
    Hook(hook::Args),
}

/// The whole parser, with the arguments and help of every verb.
pub fn command() -> Command {
    let mut command = Cli::command();
    command.build();
    machine::with_host_where_taken(command)
}

/// The verbs below a command that a user is told of.
pub fn verbs(command: &Command) -> impl Iterator<Item = &Command> {
    command.get_subcommands().filter(|verb| !verb.is_hide_set() && verb.get_name() != "help")
}

/// A command and all the verbs below it, in the order of the help.
pub fn family(command: &Command) -> Vec<&Command> {
    std::iter::once(command).chain(verbs(command).flat_map(family)).collect()
}

fn parse(words: &[OsString]) -> Result<ArgMatches, clap::Error> {
    // Help and errors may list the other verbs, whose descriptions only the whole parser has.
    let whole = || with_repeatable_flags(help::with_groups(command()));
    Cli::command().try_get_matches_from(words).or_else(|_| whole().try_get_matches_from(words))
}

/// An alias may have given a flag already. Of two values, though, one would be lost.
fn with_repeatable_flags(command: Command) -> Command {
    let repeatable = |argument: Arg| match argument.get_action() {
        ArgAction::SetTrue => argument.clone().overrides_with(argument.get_id()),
        _ => argument,
    };
    command.mut_args(repeatable).mut_subcommands(with_repeatable_flags)
}

/// The arguments of `ccs answer`, and its `--host`, if these words are a call of it.
pub fn as_answer(words: &[String]) -> Option<(answer::Args, Option<String>)> {
    let mut words: Vec<OsString> = words.iter().map(Into::into).collect();
    arguments::mark_dashed(&mut words, "h");
    let matches = parse(&words).ok()?;
    let Verb::Answer(args) = Cli::from_arg_matches(&matches).ok()?.verb else { return None };
    Some((args, matches.subcommand()?.1.get_one("host").cloned()))
}

/// Returns the exit code.
pub fn run(mut words: Vec<OsString>) -> Result<u8> {
    let verb = words.get(1).map(|verb| verb.to_string_lossy().into_owned());
    match verb.as_deref() {
        Some("--version" | "-V") => words[1] = "version".into(),
        Some(
            "answer" | "attach" | "diff" | "fork" | "interrupt" | "label" | "read" | "send" | "usage"
            | "wait",
        ) => arguments::mark_dashed(&mut words, "h"),
        Some("kill") => arguments::mark_dashed(&mut words, "hf"),
        Some("discard" | "gc" | "restore") => arguments::mark_dashed(&mut words, "hy"),
        Some("merge") => arguments::mark_dashed(&mut words, "hym"),
        _ => {}
    }
    let is_whole_without_help = || {
        parse(&words.iter().filter(|word| *word != "-h" && *word != "--help").cloned().collect::<Vec<_>>())
            .is_ok()
    };
    let matches = match parse(&words) {
        Ok(matches) => matches,
        // Printing the help would pass for having sent `what does df -h print`.
        Err(error) if !error.use_stderr() && verb.as_deref() == Some("send") && is_whole_without_help() => {
            return Err(send::flag_in_message());
        }
        Err(error) => return Ok(failure::refuse(error, &words)),
    };
    machine::choose(&matches, &words)?;
    match Cli::from_arg_matches(&matches).map_err(anyhow::Error::from)?.verb {
        Verb::New(args) => new::run(args),
        Verb::Fork(args) => fork::run(args),
        Verb::Ls(args) => ls::run(args),
        Verb::Agents(args) => ls::agents(args),
        Verb::Attach(args) => attach::run(args),
        Verb::Send(args) => send::run(args),
        Verb::Interrupt(args) => interrupt::run(args),
        Verb::Wait(args) => wait::run(args),
        Verb::Read(args) => read::run(args),
        Verb::Answer(args) => answer::run(args),
        Verb::Label(args) => label::run(args),
        Verb::Watch(args) => watch::run(args),
        Verb::Top(args) => top::run(args),
        Verb::Status(args) => status::run(args),
        Verb::Kill(args) => kill::run(args),
        Verb::Reap(args) => reap::run(args),
        Verb::Restore(args) => restore::run(args),
        Verb::History(args) => history::run(args),
        Verb::Usage(args) => usage::run(args),
        Verb::Adopt(args) => adopt::run(args),
        Verb::Promote(args) => promote::run(args),
        Verb::Diff(args) => diff::run(args),
        Verb::Merge(args) => merge::run(args),
        Verb::Discard(args) => discard::run(args),
        Verb::Gc(args) => gc::run(args),
        Verb::Hub(args) => hub::run(args),
        Verb::Resolve(args) => resolve::run(args),
        Verb::Trust(args) => trust::run(args),
        Verb::Config(args) => config::run(args),
        Verb::Doctor(args) => doctor::run(args),
        Verb::Units(args) => units::run(args),
        Verb::Skill(args) => skill::run(args),
        Verb::Completions(args) => completions::run(args),
        Verb::Man(args) => man::run(args),
        Verb::Mcp(args) => mcp::run(args),
        Verb::Rpc(args) => rpc::run(args),
        Verb::Version(args) => version::run(args),
        Verb::Hook(args) => hook::run(args),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::verbs::completions::words::Line;

    #[test]
    fn every_help_has_an_example_that_parses() {
        let root = command();
        let mut faults = Vec::new();
        for command in family(&root) {
            let name = command.get_bin_name().unwrap();
            let help = command.clone().render_long_help().to_string();
            let examples = man::Epilogue::of(command).examples;
            let calls: Vec<_> = examples
                .iter()
                .flat_map(|example| Line::read(example).commands)
                .filter_map(|words| Some(words[words.iter().rposition(|word| word == "ccs")?..].to_vec()))
                .collect();
            if !help.contains("\nExamples:\n") || !calls.iter().any(|call| call.join(" ").starts_with(name)) {
                faults.push(format!("`{name} --help` has no example of its own"));
            }
            for call in calls {
                if let Err(error) = Cli::try_parse_from(&call) {
                    faults.push(format!("`{}` does not parse: {error}", call.join(" ")));
                }
            }
        }
        assert!(faults.is_empty(), "{}", faults.join("\n"));
    }

    #[test]
    fn every_verb_and_argument_is_described() {
        for command in family(&command()) {
            let name = command.get_bin_name().unwrap();
            assert!(command.get_about().is_some(), "{name}");
            for argument in command.get_arguments() {
                assert!(argument.get_help().is_some(), "{name}: {argument}");
            }
        }
    }
}

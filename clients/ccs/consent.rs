//! The `PreToolUse` hook: finding the answers in a model's tool call, and the requests that they are for.

use ccs::api::Result;
use ccs::api::answer::{AnswerParams, Asks};
use ccs::api::read::ReadParams;
use ccs::host::context::Context;
use ccs::rules::asks::Request;
use ccs::rules::hosts::{self, Host};
use ccs::session::asks::consent;
use ccs::session::asks::hook::Input;

use crate::cli;
use crate::client::Client;
use crate::machine::{self, Machine};
use crate::verbs::completions::words::Line;

/// An answer, and the `--host` that it was given with.
type Given = (AnswerParams, Option<String>);

/// What the hook prints, if the call answers anything.
pub fn ask(input: &Input) -> Result<Option<serde_json::Value>> {
    let given = answers(&input.request);
    if given.is_empty() {
        return Ok(None);
    }
    let context = Context::local();
    let with_request = |given: &Given| {
        // A tool's call does not show which machine its server acts on.
        let on_any_host = || {
            let hosts = machine::known(&context).ok().filter(|_| input.request.tool_name != "Bash")?;
            hosts.iter().find_map(|host| elsewhere(&context, &(given.0.clone(), Some(host.to_string()))))
        };
        let (asks, place) = consent::noted(&context, &given.0.id)
            .or_else(|| elsewhere(&context, given))
            .or_else(on_any_host)?;
        Some((given.0.clone(), asks, place))
    };
    consent::ask(&context, input, &given.iter().filter_map(with_request).collect::<Vec<_>>())
}

/// The answers that a tool call gives in plain sight. Any other is refused when it is made.
fn answers(Request { tool_name, tool_input, .. }: &Request) -> Vec<Given> {
    if tool_name != "Bash" {
        return serde_json::from_value(tool_input.clone()).into_iter().map(|params| (params, None)).collect();
    }
    let script =
        tool_input["command"].as_str().filter(|script| script.contains("answer")).unwrap_or_default();
    let script = script.replace("\\\n", " ").replace(" 2>", " >");
    let answer = |words: Vec<String>| {
        let is_call = |pair: &[String]| pair[0].rsplit('/').next() == Some("ccs") && pair[1] == "answer";
        let (args, host) = cli::as_answer(&words[words.windows(2).position(is_call)?..])?;
        Some((args.params()?, host))
    };
    // A line break ends a command, unless it is within quotes.
    let whole: Vec<_> = Line::read(&script).commands.into_iter().filter_map(answer).collect();
    let by_line = script.lines().flat_map(|line| Line::read(line).commands).filter_map(answer);
    let others: Vec<_> =
        by_line.filter(|(one, _)| whole.iter().all(|(other, _)| other.id != one.id)).collect();
    [whole, others].concat()
}

/// The request on the other machine that an answer names.
fn elsewhere(context: &Context, (params, host): &Given) -> Option<(Asks, String)> {
    let given = host.as_deref().map(Host::new).transpose().ok()?;
    let host =
        hosts::choose(given.as_ref(), &machine::known(context).ok()?, &[&params.slug], None).ok()??;
    let machine = Machine::other(context, host).ok()?;
    let read = ReadParams { slug: params.slug.clone(), turns: None, screen: false, peek: false };
    let reading = Client::impatient(&machine).ok()?.call(read).ok()?;
    Some((reading.asks.filter(|asks| asks.id == params.id)?, machine.name(&reading.slug)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_answers_in_a_command() {
        for (command, found) in [
            ("ccs answer api --id 1 --allow", "1"),
            ("cd x && ~/bin/ccs answer --deny --id=1 -dotfiles 2>&1 | cat", "1"),
            ("ccs answer api --id 1 --choose a\nccs answer web \\\n --id 2 --allow --host nas", "1 2"),
            ("ccs answer api --id 1 --deny --message 'two\nlines'", "1"),
            ("ccs answer api", ""),
            ("ccs send api -- 'ccs answer api --id 1 --allow'", ""),
        ] {
            let tool_input = serde_json::json!({"command": command});
            let given = answers(&Request { tool_name: "Bash".into(), tool_input, ..Request::default() });
            assert_eq!(
                given.iter().map(|(one, _)| &*one.id).collect::<Vec<_>>().join(" "),
                found,
                "{command}"
            );
        }
    }
}

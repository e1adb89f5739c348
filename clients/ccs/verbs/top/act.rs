//! Carrying out an order. What needs the terminal is left to the verb of that name, and the rest is one call.

use std::io::{Read, stdin};
use std::process::{Command, Stdio};

use ccs::api::interrupt::InterruptParams;
use ccs::api::kill::KillParams;
use ccs::api::reap::{ReapApplyParams, ReapPlanParams};
use ccs::api::send::SendParams;
use ccs::api::{Code, Method, Outcome, Result, Slug};
use ccs::host::context::PROGRAM_DIR;
use serde_json::{Value, json};

use super::keys::{Action, Order};
use crate::attention::asks;
use crate::client::Client;
use crate::machine::Machine;
use crate::output;

/// What came of a call.
pub struct Report {
    pub words: String,
    /// A prompt that an interrupt took back out of the session.
    pub returned: Option<String>,
}

/// Every parameter that is not given has its default.
fn params<M: Method>(given: Value) -> M {
    serde_json::from_value(given).expect("the method's parameters")
}

/// The words that say what a call is doing. None for an order that needs the terminal.
pub fn doing(order: &Order) -> Option<String> {
    let name = order.name();
    match order.action {
        Action::Send => Some(format!("sending to {name}, once it is free…")),
        Action::Interrupt => Some(format!("interrupting {name}…")),
        Action::Sleep => Some(format!("putting {name} to sleep…")),
        Action::Kill => Some(format!("ending {name}…")),
        _ => None,
    }
}

pub fn call(order: &Order, machine: &Machine) -> Result<Report> {
    let (mut client, name, mut returned) = (Client::impatient(machine)?.patient(), order.name(), None);
    let words = match order.action {
        Action::Send => {
            client.call(params::<SendParams>(json!({"slug": name, "text": order.text})))?;
            format!("sent to {name}")
        }
        Action::Interrupt => {
            let result = client.call(params::<InterruptParams>(json!({"slug": name})))?;
            returned = result.prompt;
            match (result.ended.is_some(), &returned) {
                (false, _) => format!("{name} was not working"),
                (true, None) => format!("interrupted {name}"),
                (true, Some(_)) => format!("interrupted {name}; Ctrl-s has the message that it gave back"),
            }
        }
        Action::Sleep => {
            let mut items = client.call(params::<ReapPlanParams>(json!({"idleMs": 1})))?.items;
            items.retain(|item| machine.name(&item.slug) == name);
            match client.call(ReapApplyParams { items })?.items.pop() {
                Some(item) if item.outcome == Outcome::Done => format!("{name} is asleep"),
                item => {
                    let reason = item.map_or("it is gone".into(), |item| machine.advice(&item.reason));
                    return Err(Code::Working.error(format!("{name} was not put to sleep: {reason}")));
                }
            }
        }
        _ => {
            client.call(params::<KillParams>(json!({"slug": name})))?;
            machine.advice(&format!("ended {name}; `ccs restore {name} --yes` brings it back"))
        }
    };
    Ok(Report { words, returned })
}

/// The words after `ccs`. What was typed for `new` and `fork` is read as a shell would, with nothing expanded.
pub fn words(order: &Order, machine: &Machine) -> Result<Vec<String>> {
    let typed = || -> Result<Vec<String>> {
        // A first message may hold an apostrophe.
        let (options, message) =
            order.text.split_once(" -- ").map_or((&*order.text, None), |(a, b)| (a, Some(b)));
        let options = shlex::split(options).ok_or_else(|| Code::Usage.error("a quote is not closed"))?;
        Ok(options
            .into_iter()
            .chain(message.into_iter().flat_map(|text| ["--".into(), text.into()]))
            .collect())
    };
    let name = order.name().to_owned();
    let (verb, rest): (_, Vec<String>) = match order.action {
        Action::New => ("new", typed()?),
        Action::Fork => ("fork", [vec![name], typed()?].concat()),
        Action::Diff => ("diff", vec!["--".into(), name]),
        Action::Answer => {
            let id = order.row.as_ref().and_then(asks).map(|asks| asks.id.as_str()).unwrap_or_default();
            ("answer", vec![format!("--id={id}"), "--".into(), name])
        }
        _ => ("attach", vec!["--".into(), name]),
    };
    let host = machine.host().map(|host| format!("--host={host}"));
    Ok(std::iter::once(verb.to_owned()).chain(host).chain(rest).collect())
}

/// Runs a verb at the terminal, which `top` has given up. Returns the session that it started, if any.
pub fn run(Order { action, row, .. }: &Order, words: &[String]) -> Option<Slug> {
    let starts = matches!(action, Action::New | Action::Fork);
    let mut command = Command::new(PROGRAM_DIR.join("ccs"));
    command.args(words).stdout(if starts { Stdio::piped() } else { Stdio::inherit() });
    let began = std::time::Instant::now();
    let done = command.spawn().and_then(|child| child.wait_with_output());
    let done = done.inspect_err(|error| output::failure(format!("cannot run ccs: {error}"))).ok();
    let is_only_shown =
        *action == Action::Answer && row.as_ref().and_then(asks).is_some_and(|asks| !asks.answerable);
    // A diff that fits on the screen is printed without a pager.
    let is_unread = is_only_shown || (*action == Action::Diff && began.elapsed().as_secs() < 1);
    if is_unread || !done.as_ref().is_some_and(|done| done.status.success()) {
        output::prompt("\nPress Enter to go back. ");
        let _ = stdin().read(&mut [0; 4096]);
    }
    let launched: Value = serde_json::from_slice(&done?.stdout).ok()?;
    launched["slug"].as_str().map(Slug::new)
}

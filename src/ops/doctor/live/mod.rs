//! Taking the user's own claude through what ccs relies on. No message is sent, so no model is called.

mod stage;
mod steps;

use self::stage::Stage;
use self::steps::{STEPS, Trial};
use super::tools::REINSTALL;
use super::{fine, note, problem};
use crate::api::Error;
use crate::api::doctor::Finding;
use crate::host::context::Context;
use crate::host::interruption;

pub fn run(context: &Context) -> Vec<Finding> {
    interruption::catch();
    let stage = match Stage::set(context) {
        Ok(stage) => stage,
        Err(error) => return vec![problem("live-start", error, "ccs doctor")],
    };
    let mut trial = Trial::new(stage);
    let (mut findings, mut steps) = (Vec::new(), STEPS.iter());
    for (name, step, is_needed) in steps.by_ref() {
        let (check, outcome) = (format!("live-{name}"), step(&mut trial));
        if interruption::has_come() {
            findings.push(problem(&check, "the check was interrupted", "ccs doctor --live"));
            break;
        }
        match outcome {
            Ok(seen) => findings.push(fine(&check, seen)),
            Err(error) => {
                findings.push(failure(&check, error));
                if *is_needed {
                    break;
                }
            }
        }
    }
    let untried: Vec<_> = steps.map(|(name, ..)| *name).collect();
    if !untried.is_empty() {
        findings.push(note("live", format!("not tried: {}", untried.join(", ")), "ccs doctor --live"));
    }
    findings.extend(trial.stage.clear().err().map(|error| problem("live", error, "ccs doctor --live")));
    findings
}

/// A step's error has a command for a hint, or none if a newer ccs is the likeliest cure.
fn failure(check: &str, Error { message, data }: Error) -> Finding {
    let screen = data.screen.unwrap_or_default();
    let words: Vec<_> = screen.split_whitespace().filter(|word| !word.starts_with('─')).collect();
    let shown =
        if words.is_empty() { String::new() } else { format!("; its pane shows: {}", words.join(" ")) };
    problem(check, message + &shown, data.hint.as_deref().unwrap_or(REINSTALL))
}

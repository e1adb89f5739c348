//! The readers of what goes to and comes from other machines and MCP's clients.

#[path = "../../clients/ccs/verbs/mcp/fit.rs"]
mod fit;

use ccs::api::envelope;
use ccs::rules::hosts::{self, Host};
use ccs::rules::text::{harmless_but_for_colour, harmless_text, shell_word};
use serde_json::Value;

/// No host is an option or more than a word, and what a host says cannot steer a terminal.
pub fn host(text: &str) {
    let (names, advice) = text.split_once('\n').unwrap_or((text, ""));
    let known = Host::list(names).unwrap_or_default();
    for host in &known {
        assert!(!host.as_str().starts_with('-') && shell_word(host.as_str()) == host.as_str());
        let adapted = host.advice(advice);
        assert_eq!(adapted.matches('`').count(), advice.matches('`').count());
        assert_eq!(
            hosts::choose(None, &known, &[&format!("{host}:api")], None).unwrap().as_ref(),
            Some(host)
        );
    }
    let _ = hosts::choose(known.first(), &known, &Vec::from_iter(advice.lines()), advice.lines().last());
    let _ = envelope::is_notification(advice.as_bytes());
    assert_eq!(harmless_text(&harmless_text(advice)), harmless_text(advice));
    let coloured = harmless_but_for_colour(advice);
    for sequence in coloured.split('\x1b').skip(1) {
        let rest = sequence.strip_prefix('[').unwrap();
        assert!(rest.trim_start_matches(|c: char| c.is_ascii_digit() || ";:".contains(c)).starts_with('m'));
    }
}

/// A result that is cut to fit stays JSON, and says that it was cut. A `Z` stands for 9 kB of text.
pub fn result(text: &str) {
    let long = text.replacen('Z', &"aé".repeat(3000), 12);
    let Ok(result @ Value::Object(_)) = serde_json::from_str(&long) else { return };
    let whole = result.to_string();
    let (shown, notes) = fit::fit(&whole);
    assert!(serde_json::from_str::<Value>(&shown).unwrap().is_object());
    assert!(shown == whole || !notes.is_empty() || shown.contains("[ccs left out "));
}

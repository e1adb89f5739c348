use std::io::{IsTerminal, stderr, stdin};

use ccs::api::answer::{AnswerParams, AskKind, Asks, Question};
use ccs::api::read::ReadParams;
use ccs::api::{Code, Result};
use ccs::rules::asks::{quote, visible};
use ccs::rules::text::shell_word;
use clap::ArgGroup;
use rustix::termios::{QueueSelector, tcflush};

use crate::{arguments, client, machine, output};

/// Show what a session asks, or answer it
///
/// With no decision it shows the request and its id, and at a terminal asks you. An answer counts only for the
/// request with that id.
#[derive(clap::Args)]
#[command(group = ArgGroup::new("decision").requires("id"), after_help = "\
Examples:
  ccs answer api
  ccs answer api --id 3f9c01b2a7de --allow
  ccs answer api --id 3f9c01b2a7de --deny --message 'use the staging database'
  ccs answer api --id 3f9c01b2a7de --choose Postgres --choose 'Linux, macOS'")]
pub struct Args {
    /// The session
    #[arg(value_parser = arguments::dashed)]
    slug: String,
    /// The request
    #[arg(long)]
    id: Option<String>,
    /// Allow the tool call, or approve the plan
    #[arg(long, group = "decision")]
    allow: bool,
    /// With --allow: also grant what the request offers, so that it is not asked again
    #[arg(long, requires = "allow", conflicts_with_all = ["deny", "choose"])]
    always: bool,
    /// Refuse; the turn goes on
    #[arg(long, group = "decision")]
    deny: bool,
    /// With --deny: what to tell the model
    #[arg(long, value_name = "TEXT", requires = "deny", conflicts_with_all = ["allow", "choose"])]
    message: Option<String>,
    /// An option or your own words; give one for each question, in order
    #[arg(long, value_name = "TEXT", group = "decision", num_args = 1..)]
    choose: Vec<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Args {
    /// None if no decision is given.
    pub fn params(&self) -> Option<AnswerParams> {
        let Self { allow, always, deny, .. } = *self;
        let (slug, message, choose) = (self.slug.clone(), self.message.clone(), self.choose.clone());
        let id = self.id.clone().filter(|_| allow || deny || !choose.is_empty())?;
        Some(AnswerParams { slug, id, allow, always, deny, message, choose })
    }
}

pub fn run(args: Args) -> Result<u8> {
    let Some(params) = args.params().map_or_else(|| show(&args), |params| Ok(Some(params)))? else {
        return Ok(0);
    };
    machine::chosen().allow_answer(&params)?;
    let answered = client::call(params)?;
    if args.json {
        output::json(&answered);
    }
    Ok(0)
}

/// Shows the request. At a terminal, it returns what the user decides.
fn show(args: &Args) -> Result<Option<AnswerParams>> {
    let reading =
        client::call(ReadParams { slug: args.slug.clone(), turns: None, screen: false, peek: true })?;
    let slug = &reading.slug;
    if args.id.is_some() && args.id.as_ref() != reading.asks.as_ref().map(|asks| &asks.id) {
        let hint = format!("`ccs answer {slug}` shows what it asks now");
        return Err(Code::StaleRequest.error(format!("{slug} does not ask that now")).hint(hint));
    }
    match &reading.asks {
        _ if args.json => output::json(&serde_json::json!({"slug": slug, "asks": reading.asks})),
        None => output::note(format!("{slug} asks nothing")),
        Some(asks) => {
            output::line(text(asks));
            if asks.answerable
                && stdin().is_terminal()
                && stderr().is_terminal()
                && std::io::stdout().is_terminal()
            {
                return Ok(decide(&args.slug, asks));
            }
            output::note(advice(slug, asks));
        }
    }
    Ok(None)
}

/// A request in full, for a person.
pub fn text(asks: &Asks) -> String {
    let always = asks.always.as_ref().map(|always| format!("Always would also: {}", visible(always)));
    let lines = std::iter::once(format!("Request {}", visible(&asks.id))).chain(quote(asks)).chain(always);
    lines.collect::<Vec<_>>().join("\n")
}

/// How to answer.
pub fn advice(slug: &str, asks: &Asks) -> String {
    let (slug, id) = (shell_word(slug), shell_word(&asks.id));
    match asks.kind {
        _ if !asks.answerable => format!("answer it with `ccs attach {slug}`"),
        AskKind::Question => {
            format!("answer it with `ccs answer {slug} --id {id} --choose <text>`, or `ccs attach {slug}`")
        }
        _ => {
            format!("answer it with `ccs answer {slug} --id {id} --allow` or --deny, or `ccs attach {slug}`")
        }
    }
}

/// None if the user gives an empty line.
fn decide(slug: &str, asks: &Asks) -> Option<AnswerParams> {
    let ask = |prompt: &str| {
        output::prompt(prompt);
        arguments::answer()
    };
    // What was typed before the request showed is no answer to it.
    let _ = tcflush(stdin(), QueueSelector::IFlush);
    let mut params = AnswerParams { slug: slug.to_owned(), id: asks.id.clone(), ..AnswerParams::default() };
    if let Some(questions) = &asks.questions {
        for question in questions {
            let typed = ask(&format!("{} (a number or your own words) ", visible(&question.question)))?;
            params.choose.push(by_number(question, &typed).unwrap_or(typed));
        }
        return Some(params);
    }
    let prompt =
        if asks.always.is_some() { "Allow? [y]es, [a]lways, [n]o: " } else { "Allow? [y]es, [n]o: " };
    loop {
        match ask(prompt)?.to_lowercase().as_str() {
            "y" | "yes" => params.allow = true,
            "a" | "always" if asks.always.is_some() => (params.allow, params.always) = (true, true),
            "n" | "no" => params.deny = true,
            _ => continue,
        }
        return Some(params);
    }
}

/// The labels for `2`, or for `1, 3` where several may be chosen.
fn by_number(question: &Question, typed: &str) -> Option<String> {
    let label = |number: &str| {
        Some(question.options.get(number.parse::<usize>().ok()?.checked_sub(1)?)?.label.as_str())
    };
    let labels: Vec<_> =
        typed.split([',', ' ']).filter(|word| !word.is_empty()).map(label).collect::<Option<_>>()?;
    (labels.len() == 1 || (question.multi_select && !labels.is_empty())).then(|| labels.join(", "))
}

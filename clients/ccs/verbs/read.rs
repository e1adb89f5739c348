use ccs::api::Result;
use ccs::api::follow::{FollowEvent, FollowEventKind, FollowParams};
use ccs::api::read::{ReadParams, Turn};
use ccs::api::wait::TurnOutcome;
use ccs::rules::asks::Request;
use ccs::rules::text::cut;

use super::answer;
use crate::client::Client;
use crate::{arguments, client, output};

/// Show the last turns of a session, or its screen
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  ccs read api --turns 3
  ccs read api --screen
  ccs read api --follow")]
pub struct Args {
    /// The session
    #[arg(value_parser = arguments::dashed)]
    slug: String,
    /// How many turns to show [default: 1]
    #[arg(long, value_name = "N")]
    turns: Option<u32>,
    /// Show what claude's pane shows instead
    #[arg(long, conflicts_with = "turns")]
    screen: bool,
    /// Go on to print each prompt, text, tool call, result and turn's end, until the session is ended
    #[arg(long, conflicts_with = "screen")]
    follow: bool,
    /// With --follow: go on after the event that had this cursor
    #[arg(long, requires = "follow", conflicts_with_all = ["turns", "screen"])]
    cursor: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(Args { slug, turns, screen, follow, cursor, json }: Args) -> Result<u8> {
    if follow {
        return read_on(FollowParams { slug, cursor, turns }, json);
    }
    let reading = client::call(ReadParams { slug, turns, screen, peek: false })?;
    match (&reading.screen, reading.turns.as_deref().unwrap_or_default()) {
        _ if json => output::json(&reading),
        (Some(screen), _) => output::line(screen),
        (None, []) => output::note(format!("{} has had no turn yet", reading.slug)),
        (None, turns) => output::line(turns.iter().map(text).collect::<Vec<_>>().join("\n\n")),
    }
    if let Some(asks) = reading.asks.as_ref().filter(|_| !json && !screen) {
        output::note(format!("{} asks: {}", reading.slug, asks.summary));
        output::note(answer::advice(&reading.slug, asks));
    }
    Ok(0)
}

fn read_on(params: FollowParams, json: bool) -> Result<u8> {
    output::end_with_reader();
    let mut client = Client::connect_quietly()?;
    let mut cursor = params.cursor.clone();
    client.call(params)?;
    loop {
        let event: FollowEvent = client.notification().map_err(|error| match &cursor {
            Some(cursor) => error.hint(format!("go on with --cursor {cursor}")),
            None => error.hint("run the command again"),
        })?;
        if json {
            let mut fields = serde_json::json!(event);
            fields.as_object_mut().map(|fields| fields.shift_remove("subscription"));
            output::json(&fields);
        } else if let Some(text) = step(&event) {
            output::line(format!("{text}\n"));
        }
        if event.event == FollowEventKind::Gone {
            return Ok(0);
        }
        cursor = Some(event.cursor);
    }
}

/// One step for a person, who is spared all but the start of what a tool gave back.
fn step(event: &FollowEvent) -> Option<String> {
    let text = event.text.as_deref().unwrap_or_default();
    Some(match event.event {
        FollowEventKind::Start => return None,
        FollowEventKind::Prompt => quoted(text),
        FollowEventKind::Text => text.to_owned(),
        FollowEventKind::Tool => {
            let (tool_name, tool_input) = (event.tool.clone()?, event.input.clone()?);
            format!(
                "* {}",
                Request { tool_name, tool_input, ..Request::default() }.asks(String::new(), false).summary
            )
        }
        FollowEventKind::Result => {
            let more = Some(text.lines().count())
                .filter(|count| *count > 1)
                .map(|count| format!(" ({count} lines)"));
            format!("  {}{}", cut(text.lines().next().unwrap_or_default(), 200), more.unwrap_or_default())
        }
        FollowEventKind::End if text.is_empty() => format!("[{}]", event.outcome?.word()),
        FollowEventKind::End => format!("[failed: {text}]"),
        FollowEventKind::Gone => "[the session has ended]".into(),
    })
}

fn quoted(prompt: &str) -> String {
    prompt.lines().map(|line| format!("> {line}")).collect::<Vec<_>>().join("\n")
}

fn text(turn: &Turn) -> String {
    let prompt = quoted(&turn.prompt);
    let ending = match (&turn.error, turn.outcome) {
        (Some(error), _) => Some(format!("[failed: {error}]")),
        (None, TurnOutcome::Done) => None,
        (None, outcome) => Some(format!("[{}]", outcome.word())),
    };
    [Some(prompt), turn.reply.clone(), ending].into_iter().flatten().collect::<Vec<_>>().join("\n\n")
}

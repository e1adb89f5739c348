use std::sync::mpsc;

use ccs::api::Result;
use ccs::api::watch::WatchParams;
use serde_json::{Map, Value, json};

use crate::arguments::Shown;
use crate::client::Client;
use crate::everywhere::{Feed, Known, placed};
use crate::machine::{Machine, Scope};
use crate::output;

/// Print the sessions and then each change, as lines of JSON
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  ccs watch --label task=42
  ccs watch | jq -r 'select(.session.status == \"waiting\").session.slug'")]
pub struct Args {
    #[command(flatten)]
    shown: Shown,
    #[command(flatten)]
    scope: Scope,
    /// Changes nothing: the output is always JSON
    #[arg(long)]
    json: bool,
}

pub fn run(Args { shown: Shown { long, mcp, filter }, scope, json: _ }: Args) -> Result<u8> {
    output::end_with_reader();
    let params = WatchParams { long, mcp, labels: filter.labels() };
    if scope.all_hosts {
        return all_hosts(&scope.machines()?, &params);
    }
    let mut client = Client::connect_quietly()?;
    client.call(params)?;
    loop {
        let mut event: Map<String, Value> = client
            .notification()
            .map_err(|error| error.hint("run `ccs watch` again; it begins with a fresh snapshot"))?;
        event.shift_remove("subscription");
        output::json(&event);
    }
}

/// A snapshot still holds every session that is known, and one comes whenever a machine has been reached.
fn all_hosts(machines: &[Machine], params: &WatchParams) -> Result<u8> {
    // A reader that stalls holds up the feeds, so nothing piles up here.
    let (sender, events) = mpsc::sync_channel(0);
    for (index, machine) in machines.iter().enumerate() {
        let sender = sender.clone();
        Feed::new(machine, params).follow(move |event| sender.send((index, event)).is_ok());
    }
    let mut known = vec![Known::default(); machines.len()];
    for (index, event) in events {
        let mut line = json!(event);
        line.as_object_mut().map(|fields| fields.shift_remove("subscription"));
        line["host"] = json!(machines[index].host());
        if let Some(row) = &event.session {
            line["session"] = json!(placed(machines, row));
        }
        known[index].apply(event);
        if let Some(sessions) = line.get_mut("sessions") {
            *sessions =
                known.iter().flat_map(|known| &known.rows).map(|row| json!(placed(machines, row))).collect();
        }
        output::json(&line);
    }
    Ok(0)
}

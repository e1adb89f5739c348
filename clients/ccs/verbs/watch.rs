use ccs::api::Result;
use ccs::api::watch::WatchParams;
use serde_json::{Map, Value};

use crate::arguments::Shown;
use crate::client::Client;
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
    /// Changes nothing: the output is always JSON
    #[arg(long)]
    json: bool,
}

pub fn run(Args { shown: Shown { long, mcp, filter }, json: _ }: Args) -> Result<u8> {
    output::end_with_reader();
    let mut client = Client::connect_quietly()?;
    client.call(WatchParams { long, mcp, labels: filter.labels() })?;
    loop {
        let mut event: Map<String, Value> = client
            .notification()
            .map_err(|error| error.hint("run `ccs watch` again; it begins with a fresh snapshot"))?;
        event.shift_remove("subscription");
        output::json(&event);
    }
}

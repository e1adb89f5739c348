use crate::api::Result;
use crate::api::ls::{AgentsParams, Listing, LsParams};
use crate::host::context::Context;
use crate::session::listing::list;

pub fn run(context: &Context, params: LsParams) -> Result<Listing> {
    list(context, &params, false)
}

pub fn agents(context: &Context, AgentsParams { long, mcp, labels }: AgentsParams) -> Result<Listing> {
    list(context, &LsParams { long, mcp, labels, git: false }, true)
}

use crate::api::Result;
use crate::api::attach::{AttachParams, Attachment};
use crate::host::context::Context;
use crate::session::attach;
use crate::session::observe::Sessions;

pub fn run(context: &Context, params: AttachParams) -> Result<Attachment> {
    attach::to(context, Sessions::observe(context)?.named(context, &params.slug)?)
}

use crate::api::watch::*;
use crate::api::{Code, Done, Result};
use crate::host::context::Context;

pub fn run(_: &Context, _: WatchParams) -> Result<Done> {
    Err(Code::Fail.error("not built yet"))
}

pub fn unwatch(_: &Context, _: UnwatchParams) -> Result<Done> {
    Err(Code::Fail.error("not built yet"))
}

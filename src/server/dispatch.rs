//! The table of methods, and running one call.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, LazyLock, Mutex};

use jsonrpsee::types::{ErrorCode, ErrorObjectOwned};
use tokio::sync::oneshot;

use super::discover;
use super::shared::Shared;
use crate::api::envelope::{Answer, CCS_ERROR, Line, Request, error_object, refusal};
use crate::api::ls::{AgentsParams, LsParams};
use crate::api::send::SendParams;
use crate::api::{Code, Error, Method, Reply, Result};
use crate::host::context::{AfterReply, Caller, Context, Link};
use crate::host::queue::Ticket;
use crate::host::{failpoint, system};
use crate::ops;

/// Takes each method once: to serve it, or to describe it.
pub trait Table {
    fn add<M: Method>(&mut self, run: fn(&Context, M) -> Result<M::Output>);
}

pub fn fill(table: &mut impl Table) {
    table.add(ops::new::run);
    table.add(ops::fork::run);
    table.add(ops::ls::run);
    table.add(ops::ls::agents);
    table.add(ops::resolve::run);
    table.add(ops::trust::run);
    table.add(ops::scripts::list);
    table.add(ops::scripts::approve);
    table.add(ops::attach::run);
    table.add(ops::kill::run);
    table.add(ops::send::run);
    table.add(ops::interrupt::run);
    table.add(ops::wait::run);
    table.add(ops::read::run);
    table.add(ops::follow::run);
    table.add(ops::answer::run);
    table.add(ops::label::run);
    table.add(ops::watch::run);
    table.add(ops::watch::unwatch);
    table.add(ops::reap::plan);
    table.add(ops::reap::apply);
    table.add(ops::restore::plan);
    table.add(ops::restore::apply);
    table.add(ops::restore::list);
    table.add(ops::history::run);
    table.add(ops::usage::run);
    table.add(ops::adopt::run);
    table.add(ops::diff::run);
    table.add(ops::merge::plan);
    table.add(ops::merge::apply);
    table.add(ops::discard::plan);
    table.add(ops::discard::apply);
    table.add(ops::discard::undo);
    table.add(ops::gc::plan);
    table.add(ops::gc::apply);
    table.add(ops::promote::run);
    table.add(ops::hub::status);
    table.add(ops::hub::up);
    table.add(ops::hub::restart);
    table.add(ops::hub::down);
    table.add(ops::hub::attach);
    table.add(ops::config::run);
    table.add(ops::doctor::run);
    table.add(ops::hook::run);
}

/// What a method is given, and what it leaves to be done after its reply.
pub struct Call {
    pub caller: Arc<Caller>,
    pub link: Arc<dyn Link>,
    pub after_reply: Mutex<Option<(Context, AfterReply)>>,
}

/// Made once, since making it takes far more memory than holding it.
static DOCUMENT: LazyLock<Answer> = LazyLock::new(|| Answer::new(&Ok(discover::document())));

/// The methods that change nothing, and that many callers may ask over and over.
const SHARED: [&str; 2] = [LsParams::NAME, AgentsParams::NAME];

/// Blocks its thread. It sends its answer before it tidies up.
type Handler = Arc<dyn Fn(&Call, Option<&str>, Option<Ticket>, oneshot::Sender<Answer>) + Send + Sync>;

pub struct Methods {
    handlers: HashMap<&'static str, Handler>,
    shared: Shared,
}

impl Table for Methods {
    fn add<M: Method>(&mut self, run: fn(&Context, M) -> Result<M::Output>) {
        self.handlers.insert(
            M::NAME,
            Arc::new(move |call, params, ticket, answer| invoke(call, params, ticket, run, answer)),
        );
    }
}

impl Methods {
    pub fn new() -> Self {
        let mut methods = Self { handlers: HashMap::new(), shared: Shared::default() };
        fill(&mut methods);
        methods
            .handlers
            .insert("rpc.discover", Arc::new(|_, _, _, answer| drop(answer.send(DOCUMENT.clone()))));
        methods
    }

    /// The answer to a request; None to a notification.
    pub async fn call(&self, request: Request, call: Arc<Call>) -> Option<Line> {
        let Some(handler) = self.handlers.get(request.method.as_str()).cloned() else {
            let id = request.id?;
            return Some(refusal(Some(&id), ErrorCode::MethodNotFound, "`rpc.discover` lists the methods"));
        };
        let caller = call.caller.clone();
        // Calls get here in the order in which they were read, and their threads start in any.
        let ticket = (request.method == SendParams::NAME).then(Ticket::draw);
        let work = async {
            let (params, (sender, answer)) = (request.params.clone(), oneshot::channel());
            tokio::task::spawn_blocking(move || {
                handler(&call, params.as_ref().map(|raw| raw.get()), ticket, sender)
            });
            answer.await.unwrap_or_else(|_| Answer::failure(failure(fault(&request.method))))
        };
        let is_shared = SHARED.contains(&request.method.as_str());
        let answer = if is_shared { self.shared.answer(&request, caller, work).await } else { work.await };
        Some(answer.to(Some(&request.id?)))
    }
}

pub fn parameters<M: Method>(params: Option<&str>) -> Result<M, ErrorObjectOwned> {
    let refuse = |cause: String| {
        let hint = format!("`rpc.discover` describes the parameters of {}", M::NAME);
        error_object(
            ErrorCode::InvalidParams,
            Code::Usage.error(format!("Invalid params: {cause}")).hint(hint),
        )
    };
    let object = match params.unwrap_or("{}") {
        object if object.starts_with('{') => object,
        array if array.trim_matches(['[', ']', ' ']).is_empty() => "{}",
        _ => return Err(refuse("they are given by name, in an object".into())),
    };
    serde_json::from_str(object).map_err(|error| refuse(crate::rules::text::cut(&error.to_string(), 300)))
}

fn invoke<M: Method>(
    call: &Call,
    params: Option<&str>,
    ticket: Option<Ticket>,
    run: fn(&Context, M) -> Result<M::Output>,
    answer: oneshot::Sender<Answer>,
) {
    let params = match parameters(params) {
        Ok(params) => params,
        Err(refusal) => return drop(answer.send(Answer::failure(refusal))),
    };
    let context = Context::new(call.caller.clone(), Some(call.link.clone()));
    let is_send = ticket.map(|ticket| ticket.give(&context)).is_some();
    let result = catch_unwind(AssertUnwindSafe(|| {
        let _armed = failpoint::arm(context.variable("CCS_FAILPOINT"));
        context.check(M::NEEDS).and_then(|()| run(&context, params))
    }));
    let warnings = context.take_warnings();
    let outcome = match result.unwrap_or_else(|_| Err(fault(M::NAME))) {
        Ok(output) => Ok(Reply { output, warnings }),
        Err(mut error) => {
            // The message may quote the caller's text, so it stays out of the log.
            tracing::info!(method = M::NAME, code = ?error.code(), "failed");
            error.data.warnings = warnings;
            if is_send {
                let is_known = error.code() != Code::Internal;
                error = error.delivered(is_known.then_some(false));
            }
            Err(failure(system::current().explain(error)))
        }
    };
    if let Some(after_reply) = context.take_after_reply().filter(|_| outcome.is_ok()) {
        *call.after_reply.lock().unwrap() = Some((context, after_reply));
    }
    let _ = answer.send(Answer::new(&outcome));
}

fn fault(method: &str) -> Error {
    Code::Internal
        .error(format!("{method} ran into a fault in ccs"))
        .hint("please report it, with ccsd's log")
}

fn failure(error: Error) -> ErrorObjectOwned {
    let code = match error.code() {
        Code::Usage => ErrorCode::InvalidParams,
        Code::Internal => ErrorCode::InternalError,
        _ => ErrorCode::ServerError(CCS_ERROR),
    };
    error_object(code, error)
}

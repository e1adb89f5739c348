//! The table of methods, and running one call.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, LazyLock, Mutex};

use jsonrpsee::core::server::{ConnectionId, Extensions, MethodCallback, RpcModule};
use jsonrpsee::types::{ErrorCode, ErrorObjectOwned, Id, Params};

use super::discover;
use super::message::{CCS_ERROR, Request, error_object, refusal};
use crate::api::{Code, Method, Reply, Result};
use crate::host::context::{Caller, Context, Link, Sequel};
use crate::host::failpoint;
use crate::ops;

/// Takes each method once: to serve it, or to describe it.
pub trait Table {
    fn add<M: Method>(&mut self, run: fn(&Context, M) -> Result<M::Output>);
}

pub fn fill(table: &mut impl Table) {
    table.add(ops::new::run);
    table.add(ops::ls::run);
    table.add(ops::ls::agents);
    table.add(ops::resolve::run);
    table.add(ops::trust::run);
    table.add(ops::attach::run);
    table.add(ops::kill::run);
    table.add(ops::send::run);
    table.add(ops::wait::run);
    table.add(ops::read::run);
    table.add(ops::watch::run);
    table.add(ops::watch::unwatch);
    table.add(ops::reap::plan);
    table.add(ops::reap::apply);
    table.add(ops::restore::plan);
    table.add(ops::restore::apply);
    table.add(ops::restore::list);
    table.add(ops::adopt::run);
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
    pub sequel: Mutex<Option<(Context, Sequel)>>,
}

/// Made once, since making it takes far more memory than holding it.
static DOCUMENT: LazyLock<serde_json::Value> = LazyLock::new(discover::document);

pub struct Methods(RpcModule<()>);

impl Table for Methods {
    fn add<M: Method>(&mut self, run: fn(&Context, M) -> Result<M::Output>) {
        let callback = move |params: Params, _, extensions: Extensions| {
            invoke(
                extensions.get::<Arc<Call>>().expect("set for every call"),
                parameters(params.as_str())?,
                run,
            )
        };
        self.0.register_blocking_method(M::NAME, callback).expect("each name once");
    }
}

impl Methods {
    pub fn new() -> Self {
        let mut methods = Self(RpcModule::new(()));
        fill(&mut methods);
        methods
            .0
            .register_blocking_method("rpc.discover", |_, _, _| Ok::<_, ErrorObjectOwned>(&*DOCUMENT))
            .expect("each name once");
        methods
    }

    /// The answer to a request; None to a notification.
    pub async fn call(&self, request: Request, call: Arc<Call>) -> Option<String> {
        let Some(MethodCallback::Async(method)) = self.0.method(&request.method) else {
            return Some(refusal(
                Some(&request.id?),
                ErrorCode::MethodNotFound,
                "`rpc.discover` lists the methods",
            ));
        };
        let mut extensions = Extensions::new();
        extensions.insert(call);
        let params = Params::new(request.params.as_ref().map(|params| params.get())).into_owned();
        let answer = method(Id::Null, params, ConnectionId(0), usize::MAX, extensions).await.into_json();
        // jsonrpsee has no room for a negative or fractional id, so the caller's own is put in afterwards.
        Some(answer.get().replacen(r#""id":null"#, &format!(r#""id":{}"#, request.id?), 1))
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
    params: M,
    run: fn(&Context, M) -> Result<M::Output>,
) -> Result<Reply<M::Output>, ErrorObjectOwned> {
    let context = Context::new(call.caller.clone(), Some(call.link.clone()));
    let _armed = failpoint::arm(context.variable("CCS_FAILPOINT"));
    let result =
        catch_unwind(AssertUnwindSafe(|| context.check(M::NEEDS).and_then(|()| run(&context, params))));
    let result = result.unwrap_or_else(|_| {
        Err(Code::Internal
            .error(format!("{} ran into a fault in ccs", M::NAME))
            .hint("please report it, with ccsd's log"))
    });
    let warnings = context.take_warnings();
    match result {
        Ok(output) => {
            *call.sequel.lock().unwrap() = context.take_sequel().map(|sequel| (context, sequel));
            Ok(Reply { output, warnings })
        }
        Err(mut error) => {
            // The message may quote the caller's text, so it stays out of the log.
            tracing::info!(method = M::NAME, code = ?error.code(), "failed");
            error.data.warnings = warnings;
            let code = match error.code() {
                Code::Usage => ErrorCode::InvalidParams,
                Code::Internal => ErrorCode::InternalError,
                _ => ErrorCode::ServerError(CCS_ERROR),
            };
            Err(error_object(code, error))
        }
    }
}

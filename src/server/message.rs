//! The JSON-RPC 2.0 envelope: requests, notifications and batches.

use jsonrpsee::types::{ErrorCode, ErrorObject, ErrorObjectOwned};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use crate::api::{Code, Error};

/// The most calls in one batch.
const MAX_BATCH: usize = 1024;

/// The `code` of every error that is not one of the specification's own.
pub const CCS_ERROR: i32 = -32000;

pub struct Request {
    /// As it was written. None for a notification.
    pub id: Option<Box<RawValue>>,
    pub method: String,
    pub params: Option<Box<RawValue>>,
}

/// A line's content. Each `Err` is the finished answer to something that is not a request.
pub enum Message {
    Single(Result<Request, String>),
    Batch(Vec<Result<Request, String>>),
}

pub fn error_object(code: ErrorCode, error: Error) -> ErrorObjectOwned {
    ErrorObject::owned(code.code(), error.message, Some(error.data))
}

/// An answer with one of the specification's errors, and the cause as its hint.
pub fn refusal(id: Option<&RawValue>, code: ErrorCode, cause: impl ToString) -> String {
    let error = error_object(code, Code::Usage.error(code.message()).hint(cause.to_string()));
    let (error, id) = (serde_json::to_string(&error).expect("plain data"), id.map_or("null", RawValue::get));
    format!(r#"{{"jsonrpc":"2.0","id":{id},"error":{error}}}"#)
}

pub fn parse(line: &[u8]) -> Message {
    let refuse = |code, cause: String| Message::Single(Err(refusal(None, code, cause)));
    let value: &RawValue = match serde_json::from_slice(line) {
        Ok(value) => value,
        Err(error) => {
            return refuse(ErrorCode::ParseError, format!("send one JSON value on each line ({error})"));
        }
    };
    if !value.get().starts_with('[') {
        return Message::Single(request(value));
    }
    match serde_json::from_str::<Vec<&RawValue>>(value.get()) {
        Ok(calls) if (1..=MAX_BATCH).contains(&calls.len()) => {
            Message::Batch(calls.into_iter().map(request).collect())
        }
        _ => refuse(ErrorCode::InvalidRequest, format!("a batch holds from 1 to {MAX_BATCH} calls")),
    }
}

/// Tells a member that is null from one that is absent.
fn present<'de, D: Deserializer<'de>>(input: D) -> Result<Option<&'de RawValue>, D::Error> {
    <&RawValue>::deserialize(input).map(Some)
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Members<'a> {
    jsonrpc: serde_json::Value,
    method: serde_json::Value,
    #[serde(borrow)]
    params: Option<&'a RawValue>,
    #[serde(deserialize_with = "present")]
    id: Option<&'a RawValue>,
}

fn request(value: &RawValue) -> Result<Request, String> {
    let object = Some(value.get()).filter(|text| text.starts_with('{'));
    let members: Members = object.and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default();
    let id = members.id.filter(|id| !id.get().starts_with(['{', '[', 't', 'f']));
    let is_valid = members.jsonrpc == "2.0"
        && id.is_some() == members.id.is_some()
        && members.params.is_none_or(|params| params.get().starts_with(['{', '[']));
    match members.method.as_str().filter(|_| is_valid) {
        Some(method) => Ok(Request {
            id: id.map(ToOwned::to_owned),
            method: method.to_owned(),
            params: members.params.map(ToOwned::to_owned),
        }),
        None => Err(refusal(
            id,
            ErrorCode::InvalidRequest,
            r#"a request is {"jsonrpc":"2.0","id":1,"method":"ls","params":{}}"#,
        )),
    }
}

//! The JSON-RPC 2.0 envelope, in both directions: requests, answers, notifications and batches.

use std::borrow::Cow;

use bytes::Bytes;
use jsonrpsee::types::{self, ErrorCode, ErrorObject, ErrorObjectOwned, Id, TwoPointZero};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::RawValue;

use super::{Code, Error};

/// The most calls in one batch.
const MAX_BATCH: usize = 1024;

/// The `code` of every error that is not one of the specification's own.
pub const CCS_ERROR: i32 = -32000;

/// A call as a client writes it, with its line break.
pub fn call(id: u64, method: &str, params: &impl Serialize) -> Vec<u8> {
    let params = serde_json::value::to_raw_value(params).expect("plain data");
    let request = types::Request::borrowed(method, Some(&params), Id::Number(id));
    let mut line = serde_json::to_vec(&request).expect("plain data");
    line.push(b'\n');
    line
}

/// A notification, without its line break.
pub fn notification(method: &str, params: &impl Serialize) -> String {
    serde_json::to_string(&types::Notification::new(method.into(), params)).expect("plain data")
}

/// A line from the server as a client reads it: a result, an error or a notification.
#[derive(Deserialize)]
pub struct Incoming<'a, T> {
    pub id: Option<u64>,
    pub result: Option<T>,
    pub error: Option<Error>,
    #[serde(borrow)]
    pub method: Option<Cow<'a, str>>,
    #[serde(borrow)]
    pub params: Option<&'a RawValue>,
}

/// Whether a line from ccsd is the result of that call. It reads only the beginning of a line that may be long.
pub fn is_result(line: &[u8], id: u64) -> bool {
    line.strip_prefix(head(Id::Number(id)).as_slice()).is_some_and(|rest| rest.starts_with(br#","result":"#))
}

/// Whether a line from ccsd is a notification, by its beginning.
pub fn is_notification(line: &[u8]) -> bool {
    line.starts_with(br#"{"jsonrpc":"2.0","method":"#)
}

/// A response up to its id. The id is any value here, since jsonrpsee's has no room for a negative number.
fn head(id: impl Serialize) -> Vec<u8> {
    #[derive(Serialize)]
    struct Head<T> {
        jsonrpc: TwoPointZero,
        id: T,
    }
    let mut text = serde_json::to_vec(&Head { jsonrpc: TwoPointZero, id }).expect("plain data");
    text.pop();
    text
}

/// A call as the server has read it.
pub struct Request {
    /// As it was written. None for a notification.
    pub id: Option<Box<RawValue>>,
    pub method: String,
    pub params: Option<Box<RawValue>>,
}

impl Request {
    pub fn params(&self) -> Option<&str> {
        self.params.as_deref().map(RawValue::get)
    }
}

/// All of a response that follows its id. It is written once, however many callers get it.
#[derive(Clone)]
pub struct Answer(Bytes);

impl Answer {
    pub fn new(outcome: &Result<impl Serialize, ErrorObjectOwned>) -> Self {
        fn member(name: &str, value: &impl Serialize) -> Answer {
            let mut text = format!(r#","{name}":"#).into_bytes();
            match serde_json::to_writer(&mut text, value) {
                Ok(()) => {
                    text.push(b'}');
                    Answer(text.into())
                }
                Err(cause) => Answer::failure(error_object(
                    ErrorCode::InternalError,
                    Code::Internal.error(cause.to_string()),
                )),
            }
        }
        match outcome {
            Ok(result) => member("result", result),
            Err(error) => member("error", error),
        }
    }

    pub fn failure(error: ErrorObjectOwned) -> Self {
        Self::new(&Err::<(), _>(error))
    }

    pub fn to(self, id: Option<&RawValue>) -> Line {
        Line(head(id).into(), self.0)
    }
}

/// A line for the client, without its line break, in two parts.
pub struct Line(pub Bytes, pub Bytes);

impl Line {
    pub fn batch(lines: &[Self]) -> Self {
        let mut text =
            Vec::with_capacity(lines.iter().map(|Self(head, rest)| head.len() + rest.len() + 1).sum());
        for Self(head, rest) in lines {
            text.push(if text.is_empty() { b'[' } else { b',' });
            text.extend_from_slice(head);
            text.extend_from_slice(rest);
        }
        Self(text.into(), "]".into())
    }
}

impl From<String> for Line {
    fn from(text: String) -> Self {
        Self(text.into(), Bytes::new())
    }
}

/// A line's content. Each `Err` is the finished answer to something that is not a request.
pub enum Message {
    Single(Result<Request, Line>),
    Batch(Vec<Result<Request, Line>>),
}

pub fn error_object(code: ErrorCode, error: Error) -> ErrorObjectOwned {
    ErrorObject::owned(code.code(), error.message, Some(error.data))
}

/// An answer with one of the specification's errors, and the cause as its hint.
pub fn refusal(id: Option<&RawValue>, code: ErrorCode, cause: impl ToString) -> Line {
    Answer::failure(error_object(code, Code::Usage.error(code.message()).hint(cause.to_string()))).to(id)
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

fn request(value: &RawValue) -> Result<Request, Line> {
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

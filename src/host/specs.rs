//! Each conversation's spec, in a private file outside the config directory, which people keep in git.

use std::path::PathBuf;

use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;

use super::context::Context;
use super::files;
use super::lock::Lock;
use crate::api::{Code, Result, SessionId};
use crate::rules::spec::Spec;

pub fn file(context: &Context, id: &SessionId) -> PathBuf {
    context.state_dir().join("specs").join(format!("{}.json", crate::rules::slug::sanitise(id)))
}

pub fn read(context: &Context, id: &SessionId) -> Result<Option<Spec>> {
    let file = file(context, id);
    // The parser's own message might quote a secret.
    let parse = |text: String| serde_json::from_str(&text).map_err(|_| lost(context, id, "is broken"));
    files::read_text(&file)?.map(parse).transpose()
}

pub fn lost(context: &Context, id: &SessionId, how: &str) -> crate::api::Error {
    Code::OptionsLost
        .error(format!(
            "{}, which holds the options of conversation {id}, {how}",
            file(context, id).display()
        ))
        .hint(format!(
            "put it back, or start `claude --resume {id}` with the options that it needs and `ccs adopt` that"
        ))
}

pub fn write(context: &Context, id: &SessionId, spec: &Spec) -> Result<()> {
    let (file, text) = (file(context, id), serde_json::to_string(spec).expect("plain data"));
    if files::read_text(&file).ok().flatten().as_ref() == Some(&text) {
        return Ok(());
    }
    files::make_private_dir(file.parent().unwrap_or(&file))?;
    let _lock = Lock::file(context, &file)?;
    files::replace(&file, &text)
}

pub fn remove(context: &Context, id: &SessionId) {
    let _ = std::fs::remove_file(file(context, id));
}

/// Tells later whether a variable still has its value, without keeping that.
pub struct Fingerprints(Hmac<Sha256>);

impl Fingerprints {
    pub fn new(context: &Context) -> Result<Self> {
        let file = context.state_dir().join("key");
        let make = || -> Result<String> {
            let _lock = Lock::file(context, &file)?;
            if let Some(key) = files::read_text(&file)? {
                return Ok(key);
            }
            let key = format!("{}{}\n", uuid::Uuid::new_v4().simple(), uuid::Uuid::new_v4().simple());
            files::replace(&file, &key).map(|()| key)
        };
        let key = files::read_text(&file)?.map_or_else(make, Ok)?;
        Ok(Self(Hmac::new_from_slice(key.as_bytes()).expect("a key of any length")))
    }

    pub fn of(&self, name: &str, value: &str) -> String {
        let digest =
            self.0.clone().chain_update(name).chain_update("=").chain_update(value).finalize().into_bytes();
        digest.iter().take(12).map(|byte| format!("{byte:02x}")).collect()
    }
}

//! Wire types, method names and error codes: all that a client sees.
//!
//! The doc comments in this module become the descriptions in the OpenRPC document.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;

/// Gives each type the derives and the camelCase names that everything on the wire has.
macro_rules! wire {
    ($($item:item)*) => {$(
        #[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        #[serde(rename_all = "camelCase")]
        $item
    )*};
}

/// Declares a method: its name, what it needs, its effect, its result and its parameters.
macro_rules! method {
    ($name:literal needs $needs:ident, $effect:ident -> $output:ty; $(#[$meta:meta])* pub struct $params:ident $fields:tt) => {
        wire! {
            $(#[$meta])*
            #[serde(deny_unknown_fields)]
            pub struct $params $fields
        }
        impl $crate::api::Method for $params {
            const NAME: &'static str = $name;
            const NEEDS: $crate::api::Needs = $crate::api::Needs::$needs;
            const EFFECT: $crate::api::Effect = $crate::api::Effect::$effect;
            type Output = $output;
        }
    };
}

pub mod adopt;
pub mod answer;
pub mod attach;
pub mod config;
pub mod diff;
pub mod discard;
pub mod doctor;
pub mod envelope;
mod error;
pub mod follow;
pub mod fork;
pub mod gc;
pub mod hello;
pub mod history;
pub mod hook;
pub mod hub;
pub mod interrupt;
pub mod kill;
pub mod label;
pub mod ls;
pub mod merge;
mod names;
pub mod new;
pub mod promote;
pub mod read;
pub mod reap;
pub mod resolve;
pub mod restore;
pub mod scripts;
pub mod send;
mod status;
pub mod trust;
pub mod usage;
pub mod wait;
pub mod watch;

pub use error::{Code, Error, ErrorData, Result};
pub use names::{SessionId, Slug};
pub use status::Status;

/// The version with its commit, such as `0.1.0+3fed500`.
pub const VERSION: &str = env!("CCS_BUILD");

/// The longest line that the server reads.
pub const MAX_LINE_BYTES: usize = 1 << 20;

/// The longest prompt or message. A first prompt is one argument, which Linux caps at 131,071 bytes.
pub const MAX_TEXT_BYTES: usize = 128_000;

/// A caller's own notes on a session. ccs gives them no meaning.
pub type Labels = BTreeMap<String, String>;

/// The parameters of a method, which also name it and its result.
pub trait Method: Serialize + DeserializeOwned + JsonSchema + Send + 'static {
    const NAME: &'static str;
    const NEEDS: Needs;
    const EFFECT: Effect;
    type Output: Serialize + DeserializeOwned + JsonSchema + Clone + Send + 'static;
}

/// The most that a call can do.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Effect {
    /// It changes nothing that the user would notice.
    Reads,
    Changes,
    /// It ends a process or removes files.
    Destroys,
}

/// What is checked before a method runs. Each includes those before it.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd)]
pub enum Needs {
    Nothing,
    Settings,
    Tmux,
}

wire! {
    /// A result as it is sent.
    pub struct Reply<T> {
        #[serde(flatten)]
        pub output: T,
        /// What the user should be told besides the result.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub warnings: Vec<String>,
    }

    /// A result that holds nothing.
    pub struct Done {}

    /// What became of a plan's item.
    #[derive(Copy)]
    pub enum Outcome {
        Done,
        /// It changed since the plan, or the plan kept it.
        Kept,
        Failed,
    }
}

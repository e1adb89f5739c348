//! What a session is doing.

use std::borrow::Cow;
use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// The first four are Claude Code's own words, to which a later release may add.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Status {
    Idle,
    Busy,
    /// It needs a person.
    Waiting,
    /// Its turn is over and it takes input, but a background job still runs.
    Shell,
    /// It is registered, but gives no status.
    Running,
    /// claude runs, but is not registered.
    Starting,
    Asleep,
    Stopped,
    /// The session is gone, and only its conversation is left.
    Ended,
    Other(String),
}

impl Status {
    pub const KNOWN: [Self; 9] = [
        Self::Idle,
        Self::Busy,
        Self::Waiting,
        Self::Shell,
        Self::Running,
        Self::Starting,
        Self::Asleep,
        Self::Stopped,
        Self::Ended,
    ];

    pub fn word(&self) -> &str {
        match self {
            Self::Idle => "idle",
            Self::Busy => "busy",
            Self::Waiting => "waiting",
            Self::Shell => "shell",
            Self::Running => "running",
            Self::Starting => "starting",
            Self::Asleep => "asleep",
            Self::Stopped => "stopped",
            Self::Ended => "ended",
            Self::Other(word) => word,
        }
    }

    pub fn of(word: &str) -> Self {
        Self::KNOWN.into_iter().find(|known| known.word() == word).unwrap_or_else(|| Self::Other(word.into()))
    }

    /// A word that ccs does not know counts as working.
    pub fn is_working(&self) -> bool {
        matches!(self, Self::Busy | Self::Shell | Self::Other(_))
    }
}

impl fmt::Display for Status {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.word().fmt(formatter)
    }
}

impl Serialize for Status {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        output.serialize_str(self.word())
    }
}

impl<'de> Deserialize<'de> for Status {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        String::deserialize(input).map(|word| Self::of(&word))
    }
}

impl schemars::JsonSchema for Status {
    fn schema_name() -> Cow<'static, str> {
        "Status".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        let description =
            "What a session is doing. A later Claude Code may add words, which count as working.";
        schemars::json_schema!({"description": description, "type": "string", "examples": Self::KNOWN})
    }
}

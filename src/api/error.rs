//! The one error type, which crosses the socket and decides the exit code.

use std::fmt;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The stable name of a failure.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Code {
    /// The arguments or parameters are wrong.
    Usage,
    /// A setting has a value that it cannot take.
    InvalidSetting,
    /// tmux is not installed.
    TmuxMissing,
    /// The prompt file cannot be read.
    PromptFile,
    /// Every scratch slot is taken.
    ScratchFull,
    /// The tmux session is there, but its claude has exited.
    StalePane,
    /// Another process or place has that conversation.
    SessionIdInUse,
    /// tmux failed or did not answer.
    Tmux,
    /// claude exited, stopped at a dialog or took too long to start.
    NotRegistered,
    /// No session has that slug.
    NotFound,
    /// The session is the hub.
    Hub,
    /// The session is the caller's own.
    OwnSession,
    /// The session is working.
    Working,
    /// The directory has uncommitted changes.
    Dirty,
    /// Something of the user's runs in the pane.
    Occupied,
    /// The branch conflicts with the one that it is to be merged into.
    Conflict,
    /// The branch has no base to be merged into or compared with.
    NoBase,
    /// git would not make the merge, most often for a hook.
    GitRefused,
    /// The branch is no longer where it was planned or saved, or its worktree has left it.
    BranchMoved,
    /// The worktree is in use, is not ccs's own, or holds something that cannot be saved.
    Kept,
    /// The conversation's transcript is gone.
    NoTranscript,
    /// A process did not end when it was asked to.
    StillRunning,
    /// The session needs a person.
    Waiting,
    /// The input box holds text, or is not the plain input box.
    Draft,
    /// The pane is in one of tmux's modes.
    CopyMode,
    /// The session was closed in the app.
    Closed,
    /// The conversation was moved to the background.
    Backgrounded,
    /// Claude Code would run the text as a command.
    LooksLikeCommand,
    /// The message was typed, but did not show up in the transcript.
    NotDelivered,
    /// That key was given with another message.
    IdInUse,
    /// The user's key bindings leave no key that submits a message.
    NoKey,
    /// The turn ended in an error from the API.
    ApiError,
    /// The turn was interrupted before it had a reply.
    Interrupted,
    /// claude exited.
    Stopped,
    /// The request has passed, or another answer came first.
    StaleRequest,
    /// ccs can only show what the session asks.
    NotAnswerable,
    /// A session tried to answer another without its user's consent.
    NeedsApproval,
    /// The time limit passed.
    Timeout,
    /// The hub has no Remote Control link.
    NoRc,
    /// The hub's Claude Code is logged out.
    NeedsLogin,
    /// The hub is paused.
    Paused,
    /// The hub failed too often, and waits for a person.
    NeedsAttention,
    /// The session has a viewer, a Remote Control link or a scheduled job.
    InUse,
    /// No profile has that name.
    UnknownProfile,
    /// A profile cannot be read or understood.
    BadProfile,
    /// An argument for claude would break the session.
    RefusedArgument,
    /// An agent asked for what only a person may.
    NotForAgents,
    /// The directory's session has other options than those given.
    OptionsDiffer,
    /// The file with the session's options is gone or broken.
    OptionsLost,
    /// That claude could not be started again as it is.
    NotAdoptable,
    /// claude, git or another program is not installed.
    ProgramMissing,
    /// The target is neither a directory nor a repository that ccs knows.
    UnknownTarget,
    /// The name could mean several things.
    Ambiguous,
    /// The name or the directory is the hub's.
    Reserved,
    /// The directory is not there, or cannot be used.
    NoDirectory,
    /// A branch was named for a directory that is no git repository.
    NotARepository,
    /// git does not allow that name for a branch.
    BadBranch,
    /// The base is no commit of the repository.
    UnknownBase,
    /// Something else is where the directory would go.
    PathTaken,
    /// The directory is no scratch directory of ccs's, or cannot be moved there.
    NotMovable,
    /// Another command is at work on the same thing. Try again later.
    Locked,
    /// It changed while the call was under way, and nothing was done. Repeat the call.
    Changed,
    /// Claude Code's trust store is broken.
    TrustStore,
    /// git or another program failed or hung.
    CommandFailed,
    /// The directory's session is on another tmux server.
    OtherServer,
    /// The server could not be reached, or went away during the call.
    Server,
    /// Another machine did not answer, so nothing was done there.
    Unreachable,
    /// The server is of an earlier release, which lacks that method or parameter.
    Outdated,
    /// A repository's script is new or changed, and the user has yet to approve it.
    Unapproved,
    /// The session's `.ccs/setup` is still running.
    SettingUp,
    /// `.ccs/setup` or `.ccs/teardown` failed.
    ScriptFailed,
    /// A fault in ccs.
    Internal,
    /// Anything else.
    #[serde(other)]
    Fail,
}

impl Code {
    pub fn exit(self) -> u8 {
        match self {
            Self::Usage | Self::InvalidSetting | Self::RefusedArgument => 2,
            Self::TmuxMissing => 4,
            Self::Waiting => 5,
            Self::NoRc => 10,
            Self::NeedsLogin => 13,
            Self::Paused => 14,
            Self::NeedsAttention => 15,
            Self::Timeout => 124,
            _ => 1,
        }
    }

    pub fn error(self, message: impl Into<String>) -> Error {
        let data = ErrorData {
            code: self,
            exit: self.exit(),
            hint: None,
            screen: None,
            delivered: None,
            waited: None,
            warnings: Vec::new(),
        };
        Error { message: message.into(), data }
    }
}

wire! {
    /// The `data` of a JSON-RPC error.
    pub struct ErrorData {
        pub code: Code,
        /// The exit code that the CLI gives for it.
        pub exit: u8,
        /// The next step.
        pub hint: Option<String>,
        /// The last lines of the pane, where they show the cause.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub screen: Option<String>,
        /// Only from `send`: whether the message is in the conversation, or null if that is not known.
        #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "present")]
        #[schemars(with = "Option<bool>")]
        pub delivered: Option<Option<bool>>,
        /// When `wait` times out: every session that it waited for, with `working` for those that still are.
        #[serde(flatten)]
        pub waited: Option<Box<super::wait::Waited>>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub warnings: Vec<String>,
    }

    pub struct Error {
        pub message: String,
        pub data: ErrorData,
    }
}

/// Tells a null from a field that is missing.
fn present<'de, D: serde::Deserializer<'de>>(input: D) -> Result<Option<Option<bool>>, D::Error> {
    serde::Deserialize::deserialize(input).map(Some)
}

impl Error {
    /// Says what became of a message, unless something nearer to the cause has.
    pub fn delivered(mut self, delivered: Option<bool>) -> Self {
        self.data.delivered.get_or_insert(delivered);
        self
    }

    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.data.hint = Some(hint.into());
        self
    }

    pub fn screen(mut self, screen: impl Into<String>) -> Self {
        self.data.screen = Some(screen.into());
        self
    }

    pub fn code(&self) -> Code {
        self.data.code
    }

    /// The same failure under another code.
    pub fn recode(mut self, code: Code) -> Self {
        (self.data.code, self.data.exit) = (code, code.exit());
        self
    }
}

/// The cause and the next step in one line.
impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match &self.data.hint {
            Some(hint) => write!(formatter, "{}; {hint}", self.message),
            None => formatter.write_str(&self.message),
        }
    }
}

impl From<anyhow::Error> for Error {
    fn from(error: anyhow::Error) -> Self {
        Code::Fail.error(format!("{error:#}"))
    }
}

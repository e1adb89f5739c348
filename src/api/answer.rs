use serde_json::Value;

use super::{SessionId, Slug};

method! {
    "answer" needs Tmux, Changes -> Answered;
    /// Decides one request of a session, as its user would in the dialog. Give one of `allow`, `deny` and `choose`.
    #[derive(Default)]
    pub struct AnswerParams {
        /// The session: its slug, its directory or `repo@branch`.
        pub slug: String,
        /// The `id` in the session's `asks`.
        pub id: String,
        /// Allow a tool call, or approve a plan.
        #[serde(default)]
        pub allow: bool,
        /// With `allow`: also grant what `asks.always` says.
        #[serde(default)]
        pub always: bool,
        /// Refuse a request of any kind. The turn goes on.
        #[serde(default)]
        pub deny: bool,
        /// With `deny`: what the model is told.
        pub message: Option<String>,
        /// One answer for each question, in order: an option's label, several joined by `, `, or any other text.
        #[serde(default)]
        pub choose: Vec<String>,
    }
}

wire! {
    /// The session has taken the answer.
    pub struct Answered {
        pub slug: Slug,
        pub session_id: SessionId,
        /// The request that was decided.
        pub id: String,
    }

    /// What a session asks of a person.
    pub struct Asks {
        /// It names this request and no other.
        pub id: String,
        pub kind: AskKind,
        /// One line that is safe to print. A command in it is whole, however long.
        pub summary: String,
        pub tool: Option<String>,
        /// The tool's input as the model wrote it, so escape it before you print it.
        pub input: Option<Value>,
        /// With `question`.
        pub questions: Option<Vec<Question>>,
        /// What `always` would grant besides; null where it is not offered.
        pub always: Option<String>,
        /// Whether `answer` can decide it. If not, it is answered in the pane or the app.
        pub answerable: bool,
    }

    #[derive(Copy)]
    pub enum AskKind {
        Permission,
        Question,
        Plan,
        /// A dialog that is only shown, such as trust or login.
        #[serde(other)]
        Other,
    }

    pub struct Question {
        pub question: String,
        #[serde(default)]
        pub header: String,
        #[serde(default)]
        pub options: Vec<Choice>,
        /// Whether several options may be chosen.
        #[serde(default)]
        pub multi_select: bool,
    }

    pub struct Choice {
        pub label: String,
        #[serde(default)]
        pub description: String,
    }
}

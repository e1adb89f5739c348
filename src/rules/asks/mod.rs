//! What a session asks, how that is shown, and what an answer to it is in Claude Code's terms.

pub mod calls;
mod shown;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub use self::shown::{quote, visible};
use super::target::check_argument;
use crate::api::answer::{AnswerParams, AskKind, Asks, Question};
use crate::api::{Code, Result};

/// A tool call that waits for a person, under the names that Claude Code gives its hooks.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Request {
    pub tool_name: String,
    pub tool_input: Value,
    pub permission_suggestions: Vec<Value>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Decision {
    Allow { always: bool },
    Deny { message: Option<String> },
    Choose(Vec<String>),
}

impl Decision {
    pub fn of(params: &AnswerParams) -> Result<Self> {
        let mut texts = params.choose.iter().chain(&params.message);
        texts.try_for_each(|text| check_argument("answer", text))?;
        let hint = "give one of allow (with always, if wanted), deny (with a message, if wanted) and choose";
        match (params.allow, params.deny, params.choose.is_empty()) {
            (true, false, true) if params.message.is_none() => Ok(Self::Allow { always: params.always }),
            (false, true, true) if !params.always => Ok(Self::Deny { message: params.message.clone() }),
            (false, false, false) if !params.always && params.message.is_none() => {
                Ok(Self::Choose(params.choose.clone()))
            }
            _ => Err(Code::Usage.error("that is not one decision").hint(hint)),
        }
    }
}

/// A dialog that is only shown.
pub fn other(id: String, what: &str) -> Asks {
    let (tool, input, questions, always) = (None, None, None, None);
    Asks {
        id,
        kind: AskKind::Other,
        summary: visible(what),
        tool,
        input,
        questions,
        always,
        answerable: false,
    }
}

impl Request {
    fn questions(&self) -> Option<Vec<Question>> {
        let questions = (self.tool_name == "AskUserQuestion").then(|| &self.tool_input["questions"])?;
        Some(Vec::deserialize(questions).unwrap_or_default())
    }

    fn is_plan(&self) -> bool {
        self.tool_name == "ExitPlanMode"
    }

    /// The changes that `always` makes to the permissions.
    fn grants(&self) -> Vec<Value> {
        match () {
            () if self.is_plan() => {
                vec![json!({"type": "setMode", "mode": "acceptEdits", "destination": "session"})]
            }
            () if self.questions().is_some() => Vec::new(),
            () => self.permission_suggestions.clone(),
        }
    }

    pub fn asks(&self, id: String, answerable: bool) -> Asks {
        let questions = self.questions();
        let kind = match questions {
            Some(_) => AskKind::Question,
            None if self.is_plan() => AskKind::Plan,
            None => AskKind::Permission,
        };
        Asks {
            id,
            kind,
            summary: shown::summary(self, questions.as_deref()),
            tool: Some(self.tool_name.clone()),
            input: Some(self.tool_input.clone()),
            questions,
            always: shown::grants(&self.grants()).filter(|_| answerable),
            answerable,
        }
    }

    /// What the hook prints. A denial never interrupts: if it came late, that would end a command which the
    /// person has just allowed.
    pub fn reply(&self, decision: &Decision) -> Result<Value> {
        let refuse = |cause: String, hint: &str| Err(Code::Usage.error(cause).hint(hint));
        let decision = match (decision, self.questions()) {
            (Decision::Deny { message }, _) => {
                let message = message.as_deref().filter(|message| !message.trim().is_empty());
                json!({"behavior": "deny", "message": message.unwrap_or("The user said no.")})
            }
            (Decision::Allow { .. }, Some(_)) => {
                return refuse("the request is a question".into(), "answer it with --choose, or --deny it");
            }
            (Decision::Allow { always: true }, None) if self.grants().is_empty() => {
                return refuse("Claude Code offers no lasting rule for this".into(), "leave out --always");
            }
            (Decision::Allow { always }, None) => {
                let mut allowed = json!({"behavior": "allow"});
                // Claude Code ignores a bare allow where its dialog does more than ask for permission.
                if self.is_plan() {
                    allowed["updatedInput"] = self.tool_input.clone();
                }
                if *always {
                    allowed["updatedPermissions"] = self.grants().into();
                }
                allowed
            }
            (Decision::Choose(_), None) => {
                return refuse("the request is no question".into(), "answer it with --allow or --deny");
            }
            (Decision::Choose(texts), Some(questions)) => {
                if texts.len() != questions.len() || texts.iter().any(|text| text.trim().is_empty()) {
                    let cause = format!("the request needs {} answers that are not empty", questions.len());
                    return refuse(cause, "give one for each question, in order");
                }
                let pair = |(question, text): (&Question, &String)| {
                    (question.question.clone(), as_offered(question, text))
                };
                let mut input = self.tool_input.clone();
                input["answers"] = questions.iter().zip(texts).map(pair).collect();
                json!({"behavior": "allow", "updatedInput": input})
            }
        };
        Ok(json!({"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": decision}}))
    }
}

/// An option in the question's own spelling, or else the text as it stands.
fn as_offered(question: &Question, text: &str) -> String {
    let labels = || question.options.iter().map(|option| option.label.as_str());
    let is_alike = |label: &&str| label.to_lowercase() == text.trim().to_lowercase();
    labels().find(|label| *label == text).or_else(|| labels().find(is_alike)).unwrap_or(text).to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    pub fn request(tool: &str, input: Value) -> Request {
        Request { tool_name: tool.into(), tool_input: input, ..Request::default() }
    }

    #[test]
    fn exactly_one_decision() {
        for (given, is_one) in [
            (json!({}), false),
            (json!({"allow": true, "always": true}), true),
            (json!({"deny": true, "message": "no"}), true),
            (json!({"choose": ["a"]}), true),
            (json!({"allow": true, "deny": true}), false),
            (json!({"allow": true, "message": "but"}), false),
            (json!({"allow": true, "choose": ["a"]}), false),
            (json!({"deny": true, "always": true}), false),
            (json!({"always": true}), false),
        ] {
            let mut params = given.clone();
            (params["slug"], params["id"]) = ("api".into(), "1".into());
            assert_eq!(Decision::of(&serde_json::from_value(params).unwrap()).is_ok(), is_one, "{given}");
        }
    }

    #[test]
    fn a_decision_must_fit_the_request() {
        let questions = json!([{"question": "Pet?", "options": [{"label": "Cat"}]}, {"question": "Name?"}]);
        let (question, command) =
            (request("AskUserQuestion", json!({"questions": questions})), request("Bash", json!({})));
        let choose = |texts: &[&str]| Decision::Choose(texts.iter().map(|text| text.to_string()).collect());
        for (request, decision) in [
            (&question, Decision::Allow { always: false }),
            (&question, choose(&["Cat"])),
            (&question, choose(&["Cat", " "])),
            (&command, choose(&["Yes"])),
            (&command, Decision::Allow { always: true }),
        ] {
            assert!(request.reply(&decision).is_err(), "{decision:?}");
        }
        let reply = question.reply(&choose(&["cat", "cat"])).unwrap();
        let answers = &reply["hookSpecificOutput"]["decision"]["updatedInput"]["answers"];
        assert_eq!(*answers, json!({"Pet?": "Cat", "Name?": "cat"}));
    }
}

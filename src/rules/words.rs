//! Finding words in what was said in a conversation.

use std::ops::Range;

use regex::{Regex, bytes};
use unicode_normalization::UnicodeNormalization;

use super::text::cut;
use super::transcript::{Fact, unwrapped};
use super::turn::{Event, event, may_be_event};
use crate::api::{Code, Result};

/// The most words that one search takes, and the most characters in each.
pub const MAX_WORDS: usize = 32;
pub const MAX_WORD_CHARACTERS: usize = 500;

const EXCERPT_COLUMNS: usize = 160;

/// How many characters an excerpt shows before the word.
const LEAD: usize = 24;

/// A word or a phrase, which is text and never a pattern.
pub struct Word {
    /// Finds it in a transcript's bytes, as JSON has escaped it, but also where it was not said.
    pub written: bytes::Regex,
    spoken: Regex,
}

/// The words as typed, or one that anything matches if there are none.
pub fn parse(typed: &[String]) -> Result<Vec<Word>> {
    // A Japanese keyboard parts words with a wide space, at which no shell splits.
    let typed = typed.iter().flat_map(|word| word.split('\u{3000}')).filter(|word| !word.trim().is_empty());
    let typed: Vec<_> = typed.collect();
    if typed.len() > MAX_WORDS || typed.iter().any(|word| word.chars().count() > MAX_WORD_CHARACTERS) {
        let message = format!("a search takes at most {MAX_WORDS} words of {MAX_WORD_CHARACTERS} characters");
        return Err(Code::Usage.error(message).hint("keep the rarest few"));
    }
    if typed.is_empty() {
        return Ok(vec![Word::new("\"content\"|\"prompt\"", "[^ \t\r\n]")]);
    }
    let word = |word| {
        let escaped = |part: &str| {
            let json = serde_json::to_string(part).expect("plain data");
            regex::escape(&json[1..json.len() - 1])
        };
        Word::new(&pattern(word, escaped, r"(?: |\\[trn])+"), &pattern(word, regex::escape, "[ \t\r\n]+"))
    };
    Ok(typed.into_iter().map(word).collect())
}

/// Accents match whether they are composed or not, and a phrase may run over a line break.
fn pattern(word: &str, literal: impl Fn(&str) -> String, gap: &str) -> String {
    let mut forms = vec![word.nfc().collect::<String>(), word.to_owned(), word.nfd().collect()];
    forms.dedup();
    let form = |form: &String| form.split_ascii_whitespace().map(&literal).collect::<Vec<_>>().join(gap);
    format!("(?i){}", forms.iter().map(form).collect::<Vec<_>>().join("|"))
}

impl Word {
    fn new(written: &str, spoken: &str) -> Self {
        let expected = "escaped text of a limited length";
        Self {
            written: bytes::Regex::new(written).expect(expected),
            spoken: Regex::new(spoken).expect(expected),
        }
    }

    pub fn find(&self, text: &str) -> Option<Range<usize>> {
        self.spoken.find(text).map(|found| found.range())
    }
}

/// What a search looks in.
#[derive(Debug, PartialEq)]
pub enum Said {
    /// Words of the user or of the model.
    Message(String),
    Title(String),
}

fn is_title(head: &[u8]) -> bool {
    head.starts_with(br#"{"type":"ai-title""#) || head.starts_with(br#"{"type":"custom-title""#)
}

/// Tells from a line's first bytes whether anything can have been said in it.
pub fn may_be_said(head: &[u8]) -> bool {
    is_title(head) || may_be_event(head)
}

impl Said {
    pub fn of(line: &[u8]) -> Option<Self> {
        if is_title(line) {
            let (Fact::CustomTitle(title) | Fact::GeneratedTitle(title)) = Fact::of(line)? else {
                return None;
            };
            return Some(Self::Title(title));
        }
        // Most of the model's lines only think or call a tool, and this is far quicker than parsing them.
        let has = |text: &str| memchr::memmem::find(line, text.as_bytes()).is_some();
        if has(r#""type":"assistant""#) && !has(r#""type":"text""#) {
            return None;
        }
        let text = match event(line)?.event {
            Event::Text { text, .. } => text,
            Event::Prompt { text, origin } if origin == "human" || origin == "shell" => typed(&text),
            Event::Absorbed(text) if !text.starts_with("<task-notification>") => typed(&text),
            _ => return None,
        };
        Some(Self::Message(text))
    }
}

/// A message without what Claude Code has added to it or wrapped around it.
fn typed(text: &str) -> String {
    const ADDED: [&str; 4] = ["system-reminder", "command-message", "ide_opened_file", "ide_selection"];
    const WRAPPED: [&str; 3] = ["command-name", "command-args", "bash-input"];
    let mut text = unwrapped(text).into_owned();
    for tag in ADDED {
        let (opening, closing) = (format!("<{tag}>"), format!("</{tag}>"));
        let (mut kept, mut rest) = (String::new(), text.as_str());
        while let Some((before, inside)) = rest.split_once(&opening)
            && let Some((_, after)) = inside.split_once(&closing)
        {
            kept += before;
            rest = after;
        }
        text = kept + rest;
    }
    WRAPPED
        .iter()
        .fold(text, |text, tag| text.replace(&format!("<{tag}>"), "").replace(&format!("</{tag}>"), ""))
}

/// One line of a text, from shortly before the byte `at`.
pub fn excerpt(text: &str, at: usize) -> String {
    let start = text[..at].char_indices().nth_back(LEAD - 1).map_or(0, |(start, _)| start);
    let shown: String = text[start..].chars().take(4 * EXCERPT_COLUMNS).collect();
    let opening = if text[..start].trim().is_empty() { "" } else { "…" };
    cut(&format!("{opening}{}", shown.split_whitespace().collect::<Vec<_>>().join(" ")), EXCERPT_COLUMNS)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn said(line: &Value) -> Option<Said> {
        let line = line.to_string();
        Said::of(line.as_bytes()).filter(|_| may_be_said(line.as_bytes()))
    }

    fn user(content: impl Into<Value>) -> Value {
        json!({"type": "user", "message": {"content": content.into()}, "origin": {"kind": "human"}})
    }

    fn is_found(word: &str, text: &str) -> bool {
        let [word] = &parse(&[word.into()]).unwrap()[..] else { panic!("one word") };
        word.written.is_match(user(text).to_string().as_bytes()) && word.find(text).is_some()
    }

    #[test]
    fn words_are_text_in_any_case() {
        for (word, text, found) in [
            ("LOGIN", "the login form", true),
            ("ÉCOLE", "une école", true),
            ("école", "une e\u{301}cole", true),
            ("認証", "認証のバグ", true),
            ("\"a\"", "say \"A\"", true),
            (r"c:\new", r"C:\new", true),
            ("rate limit", "rate\n  limit", true),
            ("rate limit", "limit the rate", false),
            ("a.c", "abc", false),
            ("(a|b", "(a|b", true),
            (r"\n", "a\nb", false),
            ("nb", "a\nb", false),
        ] {
            assert_eq!(is_found(word, text), found, "{word} in {text}");
        }
    }

    #[test]
    fn any_part_of_a_text_is_found_in_it() {
        let mut random = fastrand::Rng::with_seed(15);
        let alphabet: Vec<char> = "aZßİ\"\\/ \n\t\u{1}\u{7f}\u{a0}.*[$日😀e\u{301}".chars().collect();
        for _ in 0..150 {
            let text: Vec<_> = (0..12).map(|_| alphabet[random.usize(..alphabet.len())]).collect();
            let (word, text): (String, String) =
                (text[random.usize(..6)..random.usize(6..12)].iter().collect(), text.iter().collect());
            assert!(word.trim().is_empty() || is_found(&word, &text), "{word:?} in {text:?}");
        }
    }

    #[test]
    fn only_the_user_and_the_model_say_anything() {
        let model = |block: Value| json!({"type": "assistant", "message": {"content": [block]}});
        let queued =
            |text| json!({"type": "attachment", "attachment": {"type": "queued_command", "prompt": text}});
        for (line, text) in [
            (user("a"), Some("a")),
            (user("a<system-reminder>x</system-reminder>b<system-reminder>y</system-reminder>"), Some("ab")),
            (user("why <system-reminder>?"), Some("why <system-reminder>?")),
            (
                user(
                    "<command-message>x</command-message><command-name>/x</command-name> <command-args>a</command-args>",
                ),
                Some("/x a"),
            ),
            (model(json!({"type": "text", "text": "a"})), Some("a")),
            (queued("a"), Some("a")),
            (queued("<task-notification>x</task-notification>"), None),
            (model(json!({"type": "thinking", "thinking": "x"})), None),
            (model(json!({"type": "tool_use", "input": {"type": "text", "text": "x"}})), None),
            (user(json!([{"tool_use_id": "1", "type": "tool_result", "content": "x"}])), None),
            (json!({"type": "user", "message": {"content": "x"}, "isMeta": true}), None),
            (json!({"type": "user", "message": {"content": "x"}, "isCompactSummary": true}), None),
            (
                json!({"type": "user", "message": {"content": "x"}, "origin": {"kind": "task-notification"}}),
                None,
            ),
            (json!({"type": "user", "message": {"content": "<bash-stdout>x</bash-stdout>"}}), None),
            (json!({"type": "api-request-blob", "message": {"role": "user", "content": "x"}}), None),
        ] {
            assert_eq!(said(&line), text.map(|text| Said::Message(text.into())), "{line}");
        }
        assert_eq!(said(&json!({"type": "ai-title", "aiTitle": "a"})), Some(Said::Title("a".into())));
    }

    #[test]
    fn an_excerpt_begins_shortly_before_the_word() {
        assert_eq!(excerpt("\nfix the\n login", 10), "fix the login");
        let long = format!("{}word{}", "日".repeat(100), "x".repeat(500));
        let shown = excerpt(&long, 300);
        assert!(
            shown.starts_with(&format!("…{}wordx", "日".repeat(LEAD))) && shown.ends_with("x…"),
            "{shown}"
        );
    }
}

//! The readers that go through a transcript from its end, held to reading all of it from the start.

use std::io::Write;

use ccs::host::claude::backward::Backward;
use ccs::host::claude::{summary, turns};
use ccs::rules::transcript::Fact;
use ccs::rules::turn::{self, Event, Outcome, Progress, Tail};
use serde_json::{Value, json};
use tempfile::NamedTempFile;

pub fn file(bytes: &[u8]) -> NamedTempFile {
    let mut file = NamedTempFile::new().unwrap();
    file.write_all(bytes).unwrap();
    file
}

/// A capital letter stands for a run of up to 32 kB, so that short inputs cross the reader's windows.
pub fn backward(input: &[u8]) {
    let run = |byte: &u8| vec![*byte; if (b'A'..=b'P').contains(byte) { 1 << (byte - b'A') } else { 1 }];
    let bytes = input.iter().take(40).map(run).collect::<Vec<_>>().concat();
    let wanted = |head: &[u8]| !head[0].is_multiple_of(3);
    let mut reader = Backward::open(file(&bytes).path()).unwrap();
    let text = String::from_utf8_lossy(&bytes);
    for line in text.rsplit('\n').filter(|line| !line.is_empty()) {
        let found = reader.previous(u64::MAX, |_| true).unwrap();
        assert!(String::from_utf8_lossy(found) == line);
    }
    assert_eq!(reader.previous(u64::MAX, |_| true), None);
    assert_eq!(reader.passed(), bytes.len() as u64);

    let ascii = text.replace(|c: char| !c.is_ascii(), "");
    let mut reader = Backward::open(file(ascii.as_bytes()).path()).unwrap();
    for line in ascii.rsplit('\n').map(str::as_bytes).filter(|line| !line.is_empty() && wanted(line)) {
        assert!(reader.previous(u64::MAX, wanted) == Some(line));
    }
    assert_eq!(reader.previous(u64::MAX, wanted), None);
}

/// The lines that Claude Code could have written, which are compact objects.
pub fn objects(text: &str) -> Vec<String> {
    let values = text.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    values
        .filter(Value::is_object)
        .map(|line| format!("{line}\n"))
        .filter(|line| line.len() <= 4096)
        .collect()
}

/// Passing over lines by their first bytes loses nothing.
pub fn readers(text: &str) {
    // Tools' results and API requests are passed over on purpose.
    let mut lines = objects(text);
    lines.retain(|line| !line.contains("\"tool_use_id\":") && !line.starts_with(r#"{"type":"api-request"#));
    let file = file(lines.concat().as_bytes());

    let mut events: Vec<_> = lines.iter().filter_map(|line| turn::event(line.as_bytes())).collect();
    let mut progress = Progress::default();
    for stamped in &events {
        let ended = progress.outcome.is_final().then(|| (progress.outcome.clone(), progress.reply.clone()));
        progress.push(&stamped.event);
        assert!(ended.is_none_or(|ended| ended == (progress.outcome.clone(), progress.reply.clone())));
    }
    events.reverse();
    assert_eq!(turns::newest_first(file.path(), u64::MAX).collect::<Vec<_>>(), events);
    if let Some(Event::Prompt { .. }) = events.first().map(|newest| &newest.event) {
        assert_eq!(Tail::of(events.into_iter()).last.unwrap().0, Outcome::Open);
    }

    let (mut request, mut custom, mut generated) = (String::new(), None, None);
    let (mut closed, mut needs_login) = (None, false);
    for fact in lines.iter().filter_map(|line| Fact::of(line.as_bytes())) {
        match fact {
            Fact::Request { text, .. } => (request, closed, needs_login) = (text, None, false),
            Fact::Answer { needs_login: now } => needs_login = now,
            Fact::CustomTitle(title) => custom = Some(title),
            Fact::GeneratedTitle(title) => generated = Some(title),
            Fact::Closed(how) => closed = Some(how),
            Fact::Moved(_) => {}
        }
    }
    let found = summary::read(file.path()).unwrap();
    assert_eq!((found.request, found.closed, found.needs_login), (request, closed, needs_login));
    assert_eq!(found.title, custom.or(generated).unwrap_or_default());
}

/// Whatever the user and the model say is found again, and passes for nothing else.
pub fn said(text: &str) {
    let said = format!("Say {text}");
    let user =
        |content: &str| json!({"type": "user", "message": {"content": content}, "origin": {"kind": "human"}});
    let answer = json!({"type": "assistant", "message": {"content": [{"type": "text", "text": said}]}});
    let file = file(format!("{}\n{}\n{answer}\n", user(text), user(&said)).as_bytes());

    let events: Vec<_> = turns::newest_first(file.path(), u64::MAX).map(|stamped| stamped.event).collect();
    let prompt = |text: &str| Event::Prompt { text: text.to_owned(), origin: "human".into() };
    assert_eq!(events, [Event::Text { text: said.clone(), last: true }, prompt(&said), prompt(text)]);

    let found = summary::read(file.path()).unwrap();
    assert!(found.request.starts_with("Say") && !found.request.contains('\n'));
    assert_eq!(
        (found.title.as_str(), found.closed, found.needs_login, found.moved_to),
        ("", None, false, None)
    );
}

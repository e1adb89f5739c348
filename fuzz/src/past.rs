//! The readers that search transcripts, add them up, and find what was chosen in them.

use std::ops::ControlFlow::Continue;

use ccs::host::claude::{branch, chosen, scan};
use ccs::host::context::Context;
use ccs::rules::chosen::{Change, Chosen, may_hold_change};
use ccs::rules::usage::{self, Spent};
use ccs::rules::words::{self, Said};
use serde_json::json;

use crate::transcript::{file, objects};

/// A transcript that is taken in piece by piece gives each change once, as it does when read whole.
pub fn choices(text: &str) {
    let lines = objects(text);
    let is_single = |change: &Change| !matches!(change, Change::Mode(_) | Change::ModelUsed(_));
    let wanted = lines.iter().filter(|line| may_hold_change(line.as_bytes()));
    let all: Vec<_> = wanted.filter_map(|line| Change::of(line.as_bytes())).collect();
    let mode =
        all.iter().rev().find_map(|one| if let Change::Mode(mode) = one { Some(mode.clone()) } else { None });
    let whole = file(lines.concat().as_bytes());
    assert_eq!(chosen::last_mode(whole.path()), mode);

    let (mut changes, offset) = chosen::since(file(lines[..lines.len() / 2].concat().as_bytes()).path(), 0);
    changes.extend(chosen::since(whole.path(), offset).0);
    assert!(changes.iter().filter(|one| is_single(one)).eq(all.iter().filter(|one| is_single(one))));
    let mut now = Chosen::default();
    now.apply(changes);
    assert_eq!(now.mode, mode);

    // Nothing that the user or the model says passes for a command's output.
    for line in [
        json!({"type": "user", "message": {"content": text}, "origin": {"kind": "human"}}),
        json!({"type": "assistant", "message": {"content": text}}),
    ] {
        assert_eq!(Change::of(line.to_string().as_bytes()), None);
    }
}

/// The first line is searched for in a message that holds it, among the rest.
pub fn search(text: &str) {
    let Some((word, rest)) = text.split_once('\n').filter(|(word, _)| word.len() < 60) else { return };
    let message = format!("{rest} {word} {rest}");
    let line = json!({"type": "assistant", "message": {"content": [{"type": "text", "text": message}]}});
    let line = line.to_string();
    for word in words::parse(&[word.to_owned()]).iter().flatten().filter(|_| !message.trim().is_empty()) {
        assert!(word.written.is_match(line.as_bytes()) && words::may_be_said(line.as_bytes()));
        let Some(Said::Message(said)) = Said::of(line.as_bytes()) else { panic!("{line}") };
        assert!(!words::excerpt(&said, word.find(&said).unwrap().start).contains('\n'));
    }
    rest.lines().for_each(|line| _ = scan::mended(line.as_bytes(), Said::of));
}

/// A line counts the same whether or not a torn one comes before it.
pub fn tokens(text: &str) {
    for line in objects(text) {
        let _ = usage::context(line.as_bytes());
        let Some(spent) = Spent::of(line.as_bytes()) else { continue };
        if let Spent::Message { calls, .. } = &spent {
            assert!(calls.iter().all(|call| call.counts.sum() > 0));
        }
        if line.rfind(r#"{"parentUuid":"#) == Some(0) {
            let torn = [&line.as_bytes()[..line.len() / 2], line.as_bytes()].concat();
            assert_eq!(scan::mended(&torn, Spent::of), Some(spent));
        }
    }
}

/// A transcript is cut for a fork at the end of a line, and before the turns that were undone.
pub fn rewound(text: &str) {
    let whole = objects(text).concat();
    let written = file(whole.as_bytes());
    for turns in 0..4 {
        let Some(length) = branch::length_before(written.path(), turns) else { continue };
        let kept = &whole[..length as usize];
        assert!(turns > 0 && kept.len() < whole.len() && (kept.is_empty() || kept.ends_with('\n')));
    }
}

/// A scan gives each line once. A capital letter stands for a run of up to 256 kB, which crosses its blocks.
pub fn blocks(input: &[u8]) {
    let run = |byte: &u8| vec![*byte; if (b'A'..=b'S').contains(byte) { 1 << (byte - b'A') } else { 1 }];
    let bytes = input.iter().take(16).map(run).collect::<Vec<_>>().concat();
    let (written, pattern) = (file(&bytes), &words::parse(&["z".into()]).unwrap()[0].written);
    let read = |reader: &mut scan::Reader, _: &()| {
        let mut found = Vec::new();
        reader.read(
            written.path(),
            |head| head[0] != b'A',
            |block| {
                found.extend(block.lines_with(pattern).map(<[u8]>::to_vec));
                Continue(())
            },
        );
        found
    };
    scan::each(&Context::new(Default::default(), None), &[()], read, |_, found| {
        let lines = bytes.split(|byte| *byte == b'\n');
        assert!(lines.filter(|line| pattern.is_match(line) && line[0] != b'A').eq(&found));
        Continue(())
    });
}

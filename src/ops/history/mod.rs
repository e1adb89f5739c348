//! Searching the transcripts, newest first, until there are enough hits.

mod command;

use std::ops::ControlFlow::{Break, Continue};
use std::path::Path;

use crate::api::history::{History, HistoryParams, PastConversation};
use crate::api::{Result, SessionId};
use crate::host::claude::archive::{self, Stored};
use crate::host::claude::scan::{self, Reader};
use crate::host::claude::summary;
use crate::host::clock;
use crate::host::context::Context;
use crate::rules::words::{self, Said, Word};
use crate::session::past::{Past, repository_of};

const DEFAULT_LIMIT: usize = 20;

pub fn run(context: &Context, params: HistoryParams) -> Result<History> {
    let (words, limit) = (words::parse(&params.words)?, params.limit.unwrap_or(DEFAULT_LIMIT));
    let past = Past::read(context)?;
    let within = params.within.map(|name| past.place(context, &name)).transpose()?;
    let since = params.since_ms.map_or(0, |span| clock::now_ms().saturating_sub(span));

    let latest =
        |(id, filed): (_, archive::Filed)| Some((id, filed.transcripts(context).into_iter().next()?));
    let mut all: Vec<_> = archive::list(context).into_iter().filter_map(latest).collect();
    all.retain(|(_, stored)| stored.modified_ms >= since);
    all.sort_by(|(a, one), (b, other)| (other.modified_ms, b).cmp(&(one.modified_ms, a)));

    let look = |reader: &mut Reader, (id, stored): &(SessionId, Stored)| {
        let is_within = |within: &Path| {
            let place = past.place_of(context, id, &stored.file);
            place.is_some_and(|place| {
                place.starts_with(within) || repository_of(&place).as_deref() == Some(within)
            })
        };
        let excerpt =
            within.as_deref().is_none_or(is_within).then(|| search(reader, &stored.file, &words))??;
        Some(describe(context, &past, id, stored, excerpt))
    };
    let mut conversations = Vec::new();
    scan::each(context, &all, look, |_, hit| {
        conversations.extend(hit);
        if limit > 0 && conversations.len() == limit { Break(()) } else { Continue(()) }
    });
    Ok(History { conversations })
}

/// An excerpt, if each word was said or is in a title.
fn search(reader: &mut Reader, file: &Path, words: &[Word]) -> Option<String> {
    let (mut is_said, mut is_in_title) = (vec![false; words.len()], vec![false; words.len()]);
    // Of the messages that come up, the first with the most words is shown.
    let (mut most, mut excerpt) = (0, String::new());
    reader.read(file, words::may_be_said, |block| {
        for (index, word) in words.iter().enumerate() {
            let mut lines = block.lines_with(&word.written);
            while !is_said[index]
                && let Some(line) = lines.next()
            {
                match scan::mended(line, Said::of) {
                    Some(Said::Title(title)) => is_in_title[index] |= word.find(&title).is_some(),
                    Some(Said::Message(text)) => {
                        let Some(found) = word.find(&text) else { continue };
                        is_said[index] = true;
                        let count = words.iter().filter(|word| word.find(&text).is_some()).count();
                        if count > most {
                            (most, excerpt) = (count, words::excerpt(&text, found.start));
                        }
                    }
                    None => {}
                }
            }
        }
        if is_said.contains(&false) { Continue(()) } else { Break(()) }
    });
    is_said.iter().zip(is_in_title).all(|(is_said, is_in_title)| *is_said || is_in_title).then_some(excerpt)
}

fn describe(
    context: &Context,
    past: &Past,
    id: &SessionId,
    stored: &Stored,
    excerpt: String,
) -> PastConversation {
    let (life, path) = (past.life_of(id), past.place_of(context, id, &stored.file));
    let summary = summary::read(&stored.file).unwrap_or_default();
    let (command, replaces) = command::of(context, past, id, path.as_deref(), &stored.file, &summary);
    PastConversation {
        session_id: id.clone(),
        path,
        title: summary.title,
        updated_at: stored.modified_ms / 1000,
        excerpt: if excerpt.is_empty() { summary.request } else { excerpt },
        slug: life.and_then(|life| life.slug.clone()),
        labels: life.map(|life| life.labels.clone()).unwrap_or_default(),
        transcript: stored.file.clone(),
        command,
        replaces,
    }
}

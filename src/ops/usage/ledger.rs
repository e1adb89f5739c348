//! Reading what one conversation and its subagents have used.

use std::collections::{HashMap, HashSet};
use std::ops::ControlFlow::Continue;
use std::sync::{Arc, LazyLock};

use regex::bytes::Regex;

use crate::api::SessionId;
use crate::host::claude::archive::{Filed, Stored};
use crate::host::claude::scan::{self, Reader};
use crate::host::context::Context;
use crate::rules::usage::{self, Bill, Call, Counts, Spent};

pub struct Entry {
    pub key: u64,
    pub at_ms: u64,
    pub model: Arc<str>,
    pub counts: Counts,
}

#[derive(Default)]
pub struct Ledger {
    /// Each message once, with those that it inherited as a fork.
    pub entries: Vec<Entry>,
    /// None if messages have come since the last.
    pub bill: Option<Bill>,
    /// The conversations that it may have inherited messages from.
    pub writers: HashSet<SessionId>,
    /// When its oldest file was made, in epoch milliseconds.
    pub made_ms: u64,
    pub transcript: Option<Stored>,
}

impl Ledger {
    /// An empty one if none of its files has changed since that time.
    pub fn read(context: &Context, reader: &mut Reader, filed: &Filed, since_ms: u64) -> Self {
        static MARK: LazyLock<Regex> = LazyLock::new(|| Regex::new(usage::MARK).expect("a valid pattern"));
        let (transcripts, subagents) = (filed.transcripts(context), filed.subagents(context));
        // The latest transcript comes last, so that its bill is the one that stays.
        let files = || subagents.iter().chain(transcripts.iter().rev());
        if files().all(|stored| stored.modified_ms < since_ms) {
            return Self::default();
        }
        let mut ledger =
            Self { made_ms: files().map(|stored| stored.made_ms).min().unwrap_or(0), ..Self::default() };
        let mut positions = HashMap::new();
        for stored in files() {
            reader.read(&stored.file, usage::may_count, |block| {
                let spent = block.lines_with(&MARK).filter_map(|line| scan::mended(line, Spent::of));
                spent.for_each(|spent| ledger.note(spent, &mut positions));
                Continue(())
            });
        }
        ledger.entries.shrink_to_fit();
        Self { transcript: transcripts.into_iter().next(), ..ledger }
    }

    /// `positions` has each message's place among the entries.
    fn note(&mut self, spent: Spent, positions: &mut HashMap<u64, usize>) {
        let (calls, at_ms, writer) = match spent {
            Spent::Bill(bill) => return self.bill = Some(bill),
            Spent::Message { calls, at_ms, writer } => (calls, at_ms, writer),
        };
        self.writers.extend(writer.map(SessionId::new));
        for Call { key, model, counts } in calls {
            self.bill = None;
            let position = *positions.entry(key).or_insert(self.entries.len());
            match self.entries.get_mut(position) {
                // A message has a line for each of its blocks, and the early ones lack most of the output.
                Some(entry) if counts.sum() > entry.counts.sum() => entry.counts = counts,
                Some(_) => {}
                None => {
                    let known = self.entries.last().map(|last| &last.model).filter(|last| ***last == *model);
                    let model = known.cloned().unwrap_or_else(|| model.into());
                    self.entries.push(Entry { key, at_ms, model, counts });
                }
            }
        }
    }
}

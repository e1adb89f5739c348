//! Adding messages up by session, repository, day, model or label.

use std::collections::BTreeMap;

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::ledger::{Entry, Ledger};
use crate::api::usage::{Tokens, Usage, UsageRow, UsageSession};
use crate::api::{Code, Result};
use crate::host::context::Context;
use crate::rules::text::cut;
use crate::session::past::{Life, repository_of};

pub enum By {
    Session,
    Repo,
    Day(TimeZone),
    Model,
    Label(String),
}

impl By {
    pub fn parse(context: &Context, text: Option<&str>) -> Result<Self> {
        Ok(match text.unwrap_or("session") {
            "session" => Self::Session,
            "repo" => Self::Repo,
            "day" => Self::Day(time_zone(context)),
            "model" => Self::Model,
            text => match text.strip_prefix("label=").filter(|key| !key.is_empty()) {
                Some(key) => Self::Label(key.to_owned()),
                None => {
                    let message = format!("cannot group by \"{}\"", cut(text, 60));
                    return Err(Code::Usage
                        .error(message)
                        .hint("choose session, repo, day, model or label=KEY"));
                }
            },
        })
    }
}

/// The caller's, which need not be the server's.
fn time_zone(context: &Context) -> TimeZone {
    let named =
        |name: &str| TimeZone::get(name.trim_start_matches(':')).or_else(|_| TimeZone::posix(name)).ok();
    context.variable("TZ").and_then(named).unwrap_or_else(TimeZone::system)
}

const NOTHING: Tokens = Tokens { input: 0, output: 0, cache_write: 0, cache_read: 0, cost_usd: Some(0.0) };

pub struct Rows {
    by: By,
    since_ms: u64,
    /// Whether a session that has used nothing gets a row.
    keeps_empty: bool,
    rows: BTreeMap<Option<String>, (Option<UsageSession>, Tokens)>,
    total: Tokens,
}

impl Rows {
    pub fn new(by: By, since_ms: u64, keeps_empty: bool) -> Self {
        Self { by, since_ms, keeps_empty, rows: BTreeMap::new(), total: NOTHING }
    }

    pub fn add(&mut self, life: Life, ledgers: &[Ledger]) {
        let mut sum = NOTHING;
        for ledger in ledgers {
            let mut tokens = Tokens::default();
            let counted = || ledger.entries.iter().filter(|entry| entry.at_ms >= self.since_ms);
            for entry in counted() {
                entry.counts.add_to(&mut tokens);
                if let Some(key) = self.key_of(entry) {
                    entry.counts.add_to(&mut self.rows.entry(Some(key)).or_default().1);
                }
            }
            if counted().next().is_some() {
                // A claude that was killed wrote no bill, and the next one's goes on from the one before.
                let is_whole = counted().count() == ledger.entries.len();
                let bill = ledger.bill.filter(|bill| is_whole && bill.output >= tokens.output);
                add(&mut sum, Tokens { cost_usd: bill.and_then(|bill| bill.dollars), ..tokens });
            }
        }
        add(&mut self.total, sum);
        let key = match &self.by {
            _ if sum == NOTHING && !self.keeps_empty => return,
            By::Day(_) | By::Model => return,
            By::Session => life.ids.last().map(ToString::to_string),
            By::Repo => life.place.as_deref().and_then(repository_of).map(|repo| repo.display().to_string()),
            By::Label(key) => life.labels.get(key).cloned(),
        };
        let Life { slug, place: path, labels, ids: session_ids } = life;
        let session =
            matches!(self.by, By::Session).then_some(UsageSession { slug, path, labels, session_ids });
        add(&mut self.rows.entry(key).or_insert((session, NOTHING)).1, sum);
    }

    /// The row of a message, where that does not follow from its session.
    fn key_of(&self, entry: &Entry) -> Option<String> {
        match &self.by {
            By::Day(zone) => {
                let moment = Timestamp::from_millisecond(entry.at_ms as i64).unwrap_or_default();
                Some(zone.to_datetime(moment).date().to_string())
            }
            By::Model => Some(entry.model.to_string()),
            _ => None,
        }
    }

    pub fn finish(self) -> Usage {
        let mut rows: Vec<_> =
            self.rows.into_iter().map(|(key, (session, tokens))| UsageRow { key, session, tokens }).collect();
        if !matches!(self.by, By::Day(_)) {
            let all = |tokens: &Tokens| tokens.input + tokens.output + tokens.cache_write + tokens.cache_read;
            rows.sort_by_key(|row| std::cmp::Reverse(all(&row.tokens)));
        }
        Usage { rows, total: self.total }
    }
}

fn add(sum: &mut Tokens, more: Tokens) {
    sum.input += more.input;
    sum.output += more.output;
    sum.cache_write += more.cache_write;
    sum.cache_read += more.cache_read;
    sum.cost_usd = sum.cost_usd.zip(more.cost_usd).map(|(sum, more)| sum + more);
}

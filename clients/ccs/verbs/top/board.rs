//! The sessions in the order shown, the filter and the selection. No I/O.

use std::cmp::Reverse;

use ccs::api::ls::Row;
use ccs::api::watch::{WatchEvent, WatchEventKind};

use ccs::api::Slug;

use crate::attention::{Group, shown_status, topic};

pub fn slug(row: &Row) -> &str {
    row.slug.as_deref().unwrap_or_default()
}

/// When the session was last asked for something, in epoch seconds.
pub fn active_at(row: &Row) -> Option<u64> {
    row.long.as_ref().and_then(|long| long.requested_at.or(long.updated_at))
}

#[derive(Default)]
pub struct Board {
    /// None until the first snapshot.
    rows: Option<Vec<Row>>,
    filter: String,
    /// A slug and not a position, so that a row which moves just before Enter takes the selection along.
    pub selected: Option<Slug>,
    /// The last screen that was read, with its session's slug.
    pub screen: Option<(String, String)>,
    /// Why the rows may be out of date.
    pub trouble: Option<String>,
    pub attaching: Option<String>,
    /// Why the last attach failed.
    pub refusal: Option<String>,
    chosen: bool,
}

impl Board {
    pub fn is_loaded(&self) -> bool {
        self.rows.is_some()
    }

    pub fn all(&self) -> &[Row] {
        self.rows.as_deref().unwrap_or_default()
    }

    /// The rows that hold every word of the filter, whatever the case.
    pub fn shown(&self) -> Vec<&Row> {
        let filter = self.filter.to_lowercase();
        let fits = |row: &&Row| {
            let labels: String = row.labels.iter().map(|(key, value)| format!(" {key}={value}")).collect();
            let branch = row.worktree.as_ref().map_or("", |worktree| &worktree.branch);
            let text =
                format!("{} {} {} {branch}{labels}", slug(row), shown_status(row), topic(row)).to_lowercase();
            filter.split_whitespace().all(|word| text.contains(word))
        };
        self.all().iter().filter(|row| filter.is_empty() || fits(row)).collect()
    }

    pub fn position(&self, shown: &[&Row]) -> Option<usize> {
        shown.iter().position(|row| row.slug == self.selected)
    }

    pub fn apply(&mut self, event: WatchEvent) {
        self.trouble = event.message;
        if event.event == WatchEventKind::Error {
            return;
        }
        let before = self.position(&self.shown()).unwrap_or(0);
        let mut rows = event.sessions.or(self.rows.take()).unwrap_or_default();
        if let Some(row) = event.session {
            rows.retain(|other| other.slug != row.slug);
            rows.extend((event.event != WatchEventKind::Removed).then_some(row));
        }
        let order = |row: &Row| (Group::of(row), Reverse(active_at(row)));
        rows.sort_by(|a, b| order(a).cmp(&order(b)).then_with(|| a.slug.cmp(&b.slug)));
        self.rows = Some(rows);
        if self.position(&self.shown()).is_none() {
            if self.selected.is_some() { self.select(before) } else { self.select_best() }
        }
    }

    pub fn filter(&self) -> &str {
        &self.filter
    }

    pub fn set_filter(&mut self, filter: String) {
        if filter != self.filter {
            self.filter = filter;
            self.select_best();
        }
    }

    /// The first row, unless the filter is a whole slug: `api` must not lead to `api-2`.
    fn select_best(&mut self) {
        self.select(self.shown().iter().position(|row| slug(row) == self.filter.trim()).unwrap_or(0));
    }

    pub fn step(&mut self, rows: isize) {
        self.select(self.position(&self.shown()).unwrap_or(0).saturating_add_signed(rows));
    }

    fn select(&mut self, position: usize) {
        let shown = self.shown();
        self.selected = shown.get(position).or(shown.last()).and_then(|row| row.slug.clone());
    }

    pub fn choose(&mut self) {
        self.chosen = self.attaching.is_none();
    }

    /// The session to attach to, once. An Enter that was typed ahead waits for the first snapshot.
    pub fn take_choice(&mut self) -> Option<String> {
        if !self.is_loaded() || !std::mem::take(&mut self.chosen) {
            return None;
        }
        self.attaching = self.selected.clone().map(String::from);
        self.attaching.clone()
    }
}

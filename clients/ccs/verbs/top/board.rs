//! The sessions in the order shown, the filter and the selection. No I/O.

use std::cmp::Reverse;
use std::time::{Duration, Instant};

use ccs::api::ls::Row;
use ccs::api::watch::WatchEvent;
use ccs::api::{Slug, Status};

use crate::attention::{Group, OFFLINE, asks, shown_status, topic};
use crate::everywhere::Known;

/// A key that comes this soon after a change was meant for what was there before.
const REACTION: Duration = Duration::from_millis(700);

pub fn slug(row: &Row) -> &str {
    row.slug.as_deref().unwrap_or_default()
}

/// When the session was last asked for something, in epoch seconds.
pub fn active_at(row: &Row) -> Option<u64> {
    row.long.as_ref().and_then(|long| long.requested_at.or(long.updated_at))
}

pub struct Board {
    machines: Vec<Known>,
    rows: Vec<Row>,
    filter: String,
    /// A slug and not a position, so that a row which moves just before a key takes the selection along.
    pub selected: Option<Slug>,
    /// The selected row as it was before it left or its request changed, and when that happened.
    displaced: Option<(Row, Instant)>,
    /// A session to select once it is listed.
    awaited: Option<Slug>,
    /// The last screen that was read, with its session's slug.
    pub screen: Option<(String, String)>,
}

impl Board {
    pub fn new(machines: usize) -> Self {
        let machines = vec![Known::default(); machines];
        let (rows, filter) = Default::default();
        Self { machines, rows, filter, selected: None, displaced: None, awaited: None, screen: None }
    }

    pub fn all(&self) -> &[Row] {
        &self.rows
    }

    pub fn troubles(&self) -> impl Iterator<Item = &str> {
        self.machines.iter().filter_map(|known| known.trouble.as_deref())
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

    fn current(&self) -> Option<&Row> {
        self.shown().into_iter().find(|row| row.slug == self.selected)
    }

    /// The row that a key at this time was meant for.
    pub fn meant(&self, now: Instant) -> Option<&Row> {
        let displaced = self.displaced.as_ref().filter(|(_, at)| now < *at + REACTION);
        displaced.map(|(row, _)| row).or_else(|| self.current())
    }

    /// Whether the session of that row is still there, and not another under its name.
    pub fn still_has(&self, row: &Row) -> bool {
        self.rows.iter().any(|now| (&now.slug, &now.session_id) == (&row.slug, &row.session_id))
    }

    /// Whether the request of a row, if it had one, is still open.
    pub fn still_asks(&self, row: &Row) -> bool {
        let id = |row| crate::attention::asks(row).map(|asks| &asks.id);
        id(row).is_none() || self.rows.iter().any(|now| now.slug == row.slug && id(now) == id(row))
    }

    pub fn apply(&mut self, machine: usize, event: WatchEvent, now: Instant) {
        let (place, before) = (self.position(&self.shown()).unwrap_or(0), self.current().cloned());
        self.machines[machine].apply(event);
        self.rows = self.machines.iter().flat_map(rows_of).collect();
        self.rows.sort_by_cached_key(|row| (Group::of(row), Reverse(active_at(row)), row.slug.clone()));
        if self.current().is_none() {
            if before.is_some() { self.select(place) } else { self.select_best() }
        }
        let has_changed = |before: &Row| {
            let request = |row: &Row| asks(row).map(|asks| asks.id.clone());
            self.current().is_none_or(|row| {
                (&row.slug, &row.session_id) != (&before.slug, &before.session_id)
                    || (request(before).is_some() && request(before) != request(row))
            })
        };
        // Of several changes in a row, the person has seen only what was there before the first.
        if before.as_ref().is_some_and(has_changed) {
            let earlier = self.displaced.take().filter(|(_, at)| now < *at + REACTION);
            self.displaced = earlier.map(|(row, _)| row).or(before).map(|row| (row, now));
        }
        if let Some(awaited) = self.awaited.take() {
            self.go_to(awaited);
        }
    }

    /// Selects a session, now or once it is listed.
    pub fn go_to(&mut self, slug: Slug) {
        if self.rows.iter().any(|row| row.slug.as_ref() == Some(&slug)) {
            (self.filter, self.selected, self.displaced) = (String::new(), Some(slug), None);
        } else {
            self.awaited = Some(slug);
        }
    }

    /// After the screen was lent to another program, nothing of the old list is in the person's mind.
    pub fn forget_displaced(&mut self) {
        self.displaced = None;
    }

    pub fn filter(&self) -> &str {
        &self.filter
    }

    pub fn set_filter(&mut self, filter: String) {
        if filter != self.filter {
            (self.filter, self.displaced, self.awaited) = (filter, None, None);
            self.select_best();
        }
    }

    /// The first row, unless the filter is a whole slug: `api` must not lead to `api-2`.
    fn select_best(&mut self) {
        self.select(self.shown().iter().position(|row| slug(row) == self.filter.trim()).unwrap_or(0));
    }

    pub fn step(&mut self, rows: isize) {
        (self.displaced, self.awaited) = (None, None);
        self.select(self.position(&self.shown()).unwrap_or(0).saturating_add_signed(rows));
    }

    fn select(&mut self, position: usize) {
        let shown = self.shown();
        self.selected = shown.get(position).or(shown.last()).and_then(|row| row.slug.clone());
    }
}

/// A machine in trouble keeps its rows, but nothing is claimed of what they do.
fn rows_of(known: &Known) -> impl Iterator<Item = Row> {
    known.rows.iter().cloned().map(|row| match known.trouble {
        Some(_) => Row { status: Status::of(OFFLINE), waiting_for: None, long: None, ..row },
        None => row,
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn event(kind: &str, slug: &str, request: Option<&str>) -> WatchEvent {
        let asks =
            request.map(|id| json!({"id": id, "kind": "permission", "summary": "", "answerable": true}));
        let row = json!({"slug": slug, "status": "idle", "sessionId": slug, "path": "/", "labels": {},
            "attached": false, "age": "", "request": "", "title": "", "asks": asks});
        serde_json::from_value(json!({"subscription": 1, "event": kind, "session": row})).unwrap()
    }

    #[test]
    fn a_key_just_after_a_change_is_for_what_was_on_screen() {
        let (mut board, start) = (Board::new(1), Instant::now());
        let meant = |board: &Board, at| {
            board.meant(at).map(|row| (slug(row).to_owned(), asks(row).map(|asks| asks.id.clone())))
        };
        for name in ["a", "b", "c"] {
            board.apply(0, event("added", name, Some("first")), start);
        }
        board.apply(0, event("changed", "a", None), start);
        board.apply(0, event("changed", "a", Some("second")), start);
        assert_eq!(meant(&board, start), Some(("a".into(), Some("first".into()))));
        let later = start + REACTION;
        assert_eq!(meant(&board, later), Some(("a".into(), Some("second".into()))));

        board.apply(0, event("removed", "a", None), later);
        board.apply(0, event("removed", "b", None), later);
        assert_eq!(meant(&board, later).unwrap().0, "a");
        assert!(!board.still_has(board.meant(later).unwrap()));
        assert_eq!(meant(&board, later + REACTION).unwrap().0, "c");
        board.step(0);
        assert_eq!(meant(&board, later).unwrap().0, "c");
    }
}

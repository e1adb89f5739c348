//! Which conversations `restore` takes, which it passes over, and what the picker's answers mean.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

/// What is known of a conversation that is about to be resumed in a directory.
#[derive(Debug, Clone, Copy, Default)]
pub struct Facts {
    pub directory_missing: bool,
    pub scratch: bool,
    /// The transcript's last directory is another, and this one is missing or empty.
    pub moved_out: bool,
    /// The transcript names this directory.
    pub ran_here: bool,
    /// ccs itself saw it run here.
    pub recorded_here: bool,
    /// And nobody ended it.
    pub open: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Obstacle {
    NoDirectory,
    MovedOut,
    Foreign,
}

/// A transcript's directory follows every `cd` of the model's and stays behind at a promotion, so it
/// only speaks where the launch record does not, or of a scratch directory that was left.
pub fn obstacle(facts: Facts) -> Option<Obstacle> {
    if facts.directory_missing && !facts.scratch {
        Some(Obstacle::NoDirectory)
    } else if facts.moved_out && !(facts.recorded_here && (facts.open || !facts.scratch)) {
        Some(Obstacle::MovedOut)
    } else {
        (!facts.ran_here && !facts.recorded_here).then_some(Obstacle::Foreign)
    }
}

/// The last sign of life of a conversation that went down with a tmux server. Times are epoch milliseconds.
pub fn last_seen(server_started: u64, modified: Option<u64>, boot: u64) -> u64 {
    modified.filter(|modified| *modified < boot).unwrap_or(0).max(server_started)
}

/// The times at which a conversation without a record counts as having gone down with the machine.
///
/// `modified` are the transcripts' times, and `seen` the [`last_seen`] of all that went down. One of
/// those after the boot means that a tmux server has died since, and that is then the last event.
pub fn window(modified: &[u64], seen: &[u64], boot: u64, width: u64) -> Option<RangeInclusive<u64>> {
    if seen.iter().any(|time| *time >= boot) {
        return None;
    }
    let latest = *modified.iter().chain(seen).filter(|time| **time < boot).max()?;
    Some(latest.saturating_sub(width)..=latest)
}

/// A candidate, as far as the filters care.
#[derive(Debug, Clone, Copy, Default)]
pub struct Standing {
    pub modified: Option<u64>,
    /// It still has a pane.
    pub seated: bool,
    /// The launch record says how it ended.
    pub recorded: bool,
    pub went_down: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Filter {
    /// Whatever has a pane, and the rest if it changed at or after this time.
    Recent(u64),
    Since(u64),
    /// What went down, with the [`window`] for conversations that have no record.
    Last(Option<RangeInclusive<u64>>),
}

impl Filter {
    pub fn keeps(&self, Standing { modified, seated, recorded, went_down }: Standing) -> bool {
        match self {
            Self::Recent(oldest) => seated || modified >= Some(*oldest),
            Self::Since(oldest) => modified >= Some(*oldest),
            Self::Last(_) if recorded => went_down,
            Self::Last(window) => window.as_ref().zip(modified).is_some_and(|(span, at)| span.contains(&at)),
        }
    }
}

/// The numbers, from 1 to `count`, in an answer such as `1 3`, `1,3`, `1-3`, `all` or `none`.
pub fn picked(answer: &str, count: usize) -> Option<BTreeSet<usize>> {
    match answer.trim().to_ascii_lowercase().as_str() {
        "all" => return Some((1..=count).collect()),
        "none" => return Some(BTreeSet::new()),
        _ => {}
    }
    let number = |text: &str| {
        text.parse().ok().filter(|number| !text.starts_with('+') && (1..=count).contains(number))
    };
    let mut numbers = BTreeSet::new();
    for word in answer.split(|c: char| c == ',' || c.is_whitespace()).filter(|word| !word.is_empty()) {
        let (first, last) = word.split_once('-').unwrap_or((word, word));
        let range = number(first)?..=number(last)?;
        numbers.extend(Some(range).filter(|range| !range.is_empty())?);
    }
    // A lone comma must not pass for `none`, which dismisses everything.
    Some(numbers).filter(|numbers| !numbers.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn obstacles() {
        let plain = Facts { ran_here: true, ..Facts::default() };
        let recorded = Facts { recorded_here: true, ..Facts::default() };
        for (facts, expected) in [
            (plain, None),
            (recorded, None),
            (Facts::default(), Some(Obstacle::Foreign)),
            (Facts { directory_missing: true, ..plain }, Some(Obstacle::NoDirectory)),
            (Facts { directory_missing: true, open: true, ..recorded }, Some(Obstacle::NoDirectory)),
            (Facts { directory_missing: true, scratch: true, ..plain }, None),
            (Facts { moved_out: true, ..plain }, Some(Obstacle::MovedOut)),
            (Facts { moved_out: true, ..recorded }, None),
            (Facts { moved_out: true, scratch: true, ..recorded }, Some(Obstacle::MovedOut)),
            (Facts { moved_out: true, scratch: true, open: true, ..recorded }, None),
        ] {
            assert_eq!(obstacle(facts), expected, "{facts:?}");
        }
    }

    #[test]
    fn windows() {
        assert_eq!(window(&[10, 700, 900, 1000, 2000], &[], 1000, 300), Some(600..=900));
        assert_eq!(window(&[10], &[950], 1000, 300), Some(650..=950));
        assert_eq!(window(&[900], &[1500], 1000, 300), None);
        assert_eq!(window(&[2000], &[], 1000, 300), None);
        assert_eq!(window(&[100], &[], 1000, 300), Some(0..=100));
        assert_eq!((last_seen(5, Some(900), 1000), last_seen(5, Some(1200), 1000)), (900, 5));
    }

    #[test]
    fn restoring_never_moves_the_window() {
        let mut random = fastrand::Rng::with_seed(4);
        for _ in 0..2000 {
            let mut modified: Vec<_> = (0..random.usize(..8)).map(|_| random.u64(..1200)).collect();
            let before = window(&modified, &[], 1000, 100);
            let restored = modified.iter_mut().filter(|time| **time < 1000 && random.bool());
            let seen: Vec<_> = restored.map(|time| std::mem::replace(time, 1100)).collect();
            assert_eq!(window(&modified, &seen, 1000, 100), before);
        }
    }

    #[test]
    fn filters() {
        let at = |time| Standing { modified: Some(time), ..Standing::default() };
        let last = || Filter::Last(Some(5..=9));
        for (filter, standing, kept) in [
            (Filter::Recent(5), at(5), true),
            (Filter::Recent(5), at(4), false),
            (Filter::Recent(5), Standing { seated: true, ..at(4) }, true),
            (Filter::Recent(0), Standing::default(), false),
            (Filter::Since(5), Standing { seated: true, ..at(4) }, false),
            (last(), at(5), true),
            (last(), at(4), false),
            (last(), Standing { recorded: true, ..at(7) }, false),
            (last(), Standing { recorded: true, went_down: true, ..Standing::default() }, true),
            (Filter::Last(None), at(7), false),
        ] {
            assert_eq!(filter.keeps(standing), kept, "{filter:?} {standing:?}");
        }
    }

    #[test]
    fn picks() {
        let good: [(&str, &[usize]); 6] = [
            ("1 3", &[1, 3]),
            ("3,1, 1", &[1, 3]),
            ("1-3", &[1, 2, 3]),
            (" 2-2\r", &[2]),
            ("ALL", &[1, 2, 3]),
            ("none", &[]),
        ];
        for (answer, numbers) in good {
            assert_eq!(picked(answer, 3), Some(numbers.iter().copied().collect()), "{answer}");
        }
        for bad in ["0", "4", "1 3-1", "1-", "-1", "+1", "1-2-3", "x", ",", "all 1", "1-99999999999999999999"]
        {
            assert_eq!(picked(bad, 3), None, "{bad}");
        }
    }
}

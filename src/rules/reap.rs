//! Which sessions may be put to sleep.

use super::text::span;
use crate::api::Status;

/// What the reaper's own rules go by. [`super::stake::REAP`] has the rest.
#[derive(Debug, Clone, Default)]
pub struct Facts {
    pub hub: bool,
    pub keep_awake: bool,
    /// Its status, unless that is `idle`.
    pub status: Option<Status>,
    /// None if the clock could not be started.
    pub idle_ms: Option<u64>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum ReapChoice {
    Reap(String),
    Keep(String),
}

/// The first row that applies keeps the session.
pub fn decide(facts: &Facts, limit_ms: u64) -> ReapChoice {
    let idle = format!("idle for {}", span(facts.idle_ms.unwrap_or(0)));
    let rows = [
        (limit_ms == 0, "reaping is off".to_owned()),
        (facts.hub, "it is the hub".into()),
        (facts.keep_awake, "it was started with --keep-awake".into()),
        (facts.status.is_some(), format!("its status is {}", facts.status.as_ref().unwrap_or(&Status::Idle))),
        (facts.idle_ms.is_none(), "its age is unknown".into()),
        (facts.idle_ms < Some(limit_ms), format!("{idle}, of the {} allowed", span(limit_ms))),
    ];
    rows.into_iter()
        .find(|(applies, _)| *applies)
        .map_or(ReapChoice::Reap(idle), |(_, reason)| ReapChoice::Keep(reason))
}

/// Whether a stamp shows that the last viewer had gone by then. tmux notes only when a viewer came,
/// and only to the second, so the reaper stamps a session when it first finds it without one.
pub fn is_stamp_current(stamp_ms: Option<u64>, last_attached: Option<u64>) -> bool {
    stamp_ms.is_some_and(|stamp| last_attached.is_none_or(|attached| stamp / 1000 > attached))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn idle() -> Facts {
        Facts { idle_ms: Some(5000), ..Facts::default() }
    }

    #[test]
    fn a_session_that_has_reached_the_limit_is_reaped() {
        assert_eq!(decide(&idle(), 5000), ReapChoice::Reap("idle for 5s".into()));
    }

    #[test]
    fn each_row_keeps_it() {
        for (facts, limit, reason) in [
            (idle(), 0, "off"),
            (Facts { hub: true, ..idle() }, 1, "hub"),
            (Facts { keep_awake: true, ..idle() }, 1, "keep-awake"),
            (Facts { status: Some(Status::of("busy")), ..idle() }, 1, "busy"),
            (Facts { status: Some(Status::of("shell")), ..idle() }, 1, "shell"),
            (Facts { status: Some(Status::of("waiting")), ..idle() }, 1, "waiting"),
            (Facts { status: Some(Status::of("a-later-word")), ..idle() }, 1, "a-later-word"),
            (Facts { idle_ms: None, ..idle() }, 1, "unknown"),
            (idle(), 5001, "allowed"),
        ] {
            assert!(
                matches!(decide(&facts, limit), ReapChoice::Keep(why) if why.contains(reason)),
                "{reason}"
            );
        }
    }

    #[test]
    fn a_stamp_counts_only_from_a_later_second_than_the_last_viewer() {
        for (stamp, attached, current) in [
            (None, None, false),
            (Some(1), None, true),
            (Some(7999), Some(7), false),
            (Some(8000), Some(7), true),
        ] {
            assert_eq!(is_stamp_current(stamp, attached), current);
        }
    }
}

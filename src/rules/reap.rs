//! Which sessions may be put to sleep.

use super::text::span;

/// What is known of a session. The default is one that nothing speaks for.
#[derive(Debug, Clone, Default)]
pub struct Facts<'a> {
    pub hub: bool,
    pub keep_awake: bool,
    pub status: &'a str,
    pub viewer: bool,
    /// Connected to Remote Control, and the user has not allowed reaping those.
    pub remote: bool,
    pub backgrounded: bool,
    /// claude was started from the pane's own shell, which may have other jobs.
    pub by_hand: bool,
    /// None if the clock could not be started.
    pub idle_ms: Option<u64>,
    pub directory_gone: bool,
    /// It has been used and has no transcript to go on from, so its claude holds the only copy.
    pub unresumable: bool,
    pub scheduled: bool,
    pub box_in_use: bool,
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
        (facts.status != "idle", format!("its status is {}", facts.status)),
        (facts.viewer, "it has a viewer".into()),
        (facts.remote, "it is connected to Remote Control, and a phone cannot wake it".into()),
        (facts.backgrounded, "its conversation was moved to the background".into()),
        (facts.by_hand, "its claude was started by hand".into()),
        (facts.idle_ms.is_none(), "its age is unknown".into()),
        (facts.idle_ms < Some(limit_ms), format!("{idle}, of the {} allowed", span(limit_ms))),
        (facts.directory_gone, "its directory is gone, so it could not be woken".into()),
        (facts.unresumable, "it has no transcript to resume, so it could not be woken".into()),
        (facts.scheduled, "it may have a scheduled job".into()),
        (facts.box_in_use, "its input box is not plain and empty".into()),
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

    fn idle() -> Facts<'static> {
        Facts { status: "idle", idle_ms: Some(5000), ..Facts::default() }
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
            (Facts { status: "busy", ..idle() }, 1, "busy"),
            (Facts { status: "shell", ..idle() }, 1, "shell"),
            (Facts { status: "waiting", ..idle() }, 1, "waiting"),
            (Facts { status: "a-later-word", ..idle() }, 1, "a-later-word"),
            (Facts { viewer: true, ..idle() }, 1, "viewer"),
            (Facts { remote: true, ..idle() }, 1, "Remote Control"),
            (Facts { backgrounded: true, ..idle() }, 1, "background"),
            (Facts { by_hand: true, ..idle() }, 1, "by hand"),
            (Facts { idle_ms: None, ..idle() }, 1, "unknown"),
            (idle(), 5001, "allowed"),
            (Facts { directory_gone: true, ..idle() }, 1, "directory"),
            (Facts { unresumable: true, ..idle() }, 1, "transcript"),
            (Facts { scheduled: true, ..idle() }, 1, "scheduled"),
            (Facts { box_in_use: true, ..idle() }, 1, "input box"),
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

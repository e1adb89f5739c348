//! Whether a turn has ended since anyone last viewed or read a session. Times are epoch milliseconds.

/// How long after a turn's end was noted claude may say that it is idle.
const SLACK_MS: u64 = 2_000;

/// What tmux keeps of a session's viewers and readers.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Looks {
    /// When a turn that had ended was last read, or ended before a viewer's eyes.
    pub noted_at: Option<u64>,
    /// The second in which the session was made, or a viewer last came or pressed a key.
    pub active_second: u64,
}

#[derive(Debug, Clone, Copy)]
pub enum Ended {
    /// By the transcript.
    At(u64),
    /// By the registry, which a listing has read anyway.
    Idle { prompted_at: u64, since: u64 },
}

pub fn is_unseen(ended: Ended, looks: Looks) -> bool {
    let (at, noted_from) = match ended {
        Ended::At(at) => (at, at),
        Ended::Idle { prompted_at, since } => (since, prompted_at.max(since.saturating_sub(SLACK_MS))),
    };
    // Within one second nothing tells which came first, and to show a turn again does less harm than to hide it.
    looks.active_second <= at / 1000 && looks.noted_at < Some(noted_from)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_counts_as_seen() {
        let idle = Ended::Idle { prompted_at: 5_000, since: 20_500 };
        for (why, ended, noted_at, active_second, unseen) in [
            ("nobody looked", idle, None, 1, true),
            ("read", idle, Some(21_000), 1, false),
            ("noted as it ended", idle, Some(20_480), 1, false),
            ("a job's report has come since", idle, Some(6_000), 1, true),
            (
                "a quick turn has come since",
                Ended::Idle { prompted_at: 5_000, since: 5_050 },
                Some(4_990),
                1,
                true,
            ),
            ("a viewer came later", idle, None, 21, false),
            ("a viewer left before", idle, None, 20, true),
            ("asleep", Ended::At(9_000), Some(8_999), 1, true),
            ("restored", Ended::At(9_000), None, 60, false),
        ] {
            assert_eq!(is_unseen(ended, Looks { noted_at, active_second }), unseen, "{why}");
        }
    }
}

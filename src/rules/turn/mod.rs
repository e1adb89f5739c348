//! When a turn is really over, and what its reply is.
//!
//! Neither source tells by itself. The registry says `idle` for a moment between two turns and before the
//! first, and the transcript lags it by a tenth of a second and marks no end after Escape.

mod event;
pub mod report;

pub use event::{Event, Stamped, event, may_be_event, text_of};

/// How long `idle` must last to be more than the gap between two turns, in milliseconds.
const GAP_MS: u64 = 250;
/// How long a new process may be `idle` before it takes up the prompt in its arguments.
const START_MS: u64 = 1_000;
/// How long the transcript may lag before a turn without an end counts as cut short.
pub const FLUSH_MS: u64 = 3_000;

/// How far a turn has come, by its transcript.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Outcome {
    /// It is running, or was cut short without a trace.
    #[default]
    Open,
    /// The model has answered, but nothing marks the end yet. Older releases never mark it.
    Answered,
    Done,
    Interrupted,
    Failed {
        text: String,
        login: bool,
    },
    /// One of the user's hooks turned the message away, for this reason.
    Blocked(String),
}

impl Outcome {
    fn after(event: &Event) -> Option<Self> {
        match event {
            Event::Prompt { .. } | Event::Absorbed(_) | Event::Work => Some(Self::Open),
            Event::Text { last: false, .. } => Some(Self::Open),
            Event::Text { last: true, .. } | Event::End { agents_pending: true } => Some(Self::Answered),
            Event::End { agents_pending: false } => Some(Self::Done),
            Event::Interrupted => Some(Self::Interrupted),
            Event::Failed { text, login } => Some(Self::Failed { text: text.clone(), login: *login }),
            Event::Blocked(reason) => Some(Self::Blocked(reason.clone())),
            Event::Queued(_) | Event::Unqueued | Event::Output(_) | Event::Notice(_) => None,
        }
    }

    /// The outcome, given that nothing more will come.
    pub fn at_rest(&self) -> Self {
        match self {
            Self::Open => Self::Interrupted,
            Self::Answered => Self::Done,
            outcome => outcome.clone(),
        }
    }

    pub fn is_final(&self) -> bool {
        !matches!(self, Self::Open | Self::Answered)
    }
}

/// Follows one turn, event by event.
#[derive(Debug, Default)]
pub struct Progress {
    pub outcome: Outcome,
    /// The model's last words: what it said before its last tool call was only commentary.
    pub reply: String,
    reply_is_growing: bool,
    /// The model has answered for now, and goes on when its background agents report.
    pub agents_pending: bool,
}

impl Progress {
    /// Takes the next event after the turn's prompt. Events of later turns change nothing.
    pub fn push(&mut self, event: &Event) {
        if self.outcome.is_final() {
            return;
        }
        match event {
            // A report is part of the turn if it comes before the answer, or from the turn's own agents.
            Event::Prompt { origin, .. }
                if origin == "human" || (self.outcome == Outcome::Answered && !self.agents_pending) =>
            {
                self.outcome = self.outcome.at_rest();
                return;
            }
            // That was the fate of a later message.
            Event::Blocked(_) => return,
            Event::Text { text, .. } if self.reply_is_growing => {
                self.reply = format!("{}\n\n{text}", self.reply)
            }
            Event::Text { text, .. } => self.reply.clone_from(text),
            Event::Output(text) if self.reply.is_empty() => self.reply.clone_from(text),
            Event::End { agents_pending } => self.agents_pending = *agents_pending,
            _ => {}
        }
        if let Some(outcome) = Outcome::after(event) {
            self.outcome = outcome;
            self.reply_is_growing = matches!(event, Event::Text { .. });
        }
    }
}

/// What the end of a transcript says of its latest turn.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Tail {
    /// The turn's outcome so far, and when that was written.
    pub last: Option<(Outcome, u64)>,
    /// When a message that still waits for its turn was queued.
    pub queued_at: Option<u64>,
}

impl Tail {
    /// Reads events, newest first, no further back than the latest prompt.
    pub fn of(newest_first: impl Iterator<Item = Stamped>) -> Self {
        let mut tail = Self::default();
        let (mut unqueued, mut settled) = (0, false);
        let mut prompted_at = None;
        for Stamped { at, event } in newest_first {
            // Queue lines are written at once, and so may precede a prompt that came before them.
            if prompted_at.is_some_and(|prompted_at| at <= prompted_at) {
                break;
            }
            match (&event, Outcome::after(&event)) {
                (Event::Unqueued, _) => unqueued += 1,
                (Event::Queued(_), _) if unqueued > 0 => unqueued -= 1,
                (Event::Queued(_), _) => tail.queued_at = tail.queued_at.or(Some(at)),
                (_, Some(outcome)) if !settled && prompted_at.is_none() => {
                    // An end mark may follow a failure or an interruption, and must not hide it.
                    settled = outcome != Outcome::Done;
                    match &mut tail.last {
                        None => tail.last = Some((outcome, at)),
                        Some((done, _)) if outcome.is_final() => *done = outcome,
                        Some(_) => {}
                    }
                }
                _ => {}
            }
            if matches!(event, Event::Prompt { .. } | Event::Blocked(_)) {
                prompted_at = prompted_at.or(Some(at));
            }
        }
        tail
    }
}

/// The times in the registry entry of a session that is at its input box, in epoch milliseconds.
#[derive(Debug, Clone, Copy)]
pub struct Stamps {
    pub started_at: u64,
    pub idle_since: u64,
    pub prompted_at: Option<u64>,
}

/// The time from which a session that stays at its input box can be believed to be between turns.
///
/// The transcript must have been read before the registry: an end that was on disk before `idle` was seen
/// cannot belong to a turn that another one followed at once.
pub fn quiet_from(stamps: Stamps, tail: &Tail) -> u64 {
    let Stamps { started_at, idle_since, prompted_at } = stamps;
    // What an earlier process left unfinished will never be finished.
    let last = tail.last.as_ref().filter(|(_, at)| *at >= started_at);
    let queued_at = tail.queued_at.filter(|at| *at >= started_at);
    let ended_at = last.filter(|(outcome, _)| outcome.is_final()).map(|(_, at)| *at);
    let newest = [last.map(|(_, at)| *at), prompted_at, queued_at].into_iter().flatten().max();
    match (ended_at, newest) {
        (_, None) => 0,
        (Some(ended_at), Some(newest)) if ended_at == newest && queued_at.is_none() => {
            // An `idle` long after the end has another cause, such as a job's report about to start a turn.
            if idle_since.saturating_sub(ended_at) <= GAP_MS { 0 } else { idle_since + GAP_MS }
        }
        (_, Some(newest)) => newest.max(idle_since) + FLUSH_MS,
    }
}

/// The time from which such a session has nothing more to do, not even a first prompt that it has yet to see.
pub fn over_from(stamps: Stamps, tail: &Tail) -> u64 {
    let has_worked = tail.last.as_ref().is_some_and(|(_, at)| *at >= stamps.started_at);
    let first_prompt = if has_worked { 0 } else { stamps.started_at + START_MS };
    quiet_from(stamps, tail).max(first_prompt)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// Spells a transcript with one letter a line, ten milliseconds apart from 1000 on.
    fn events(letters: &str) -> Vec<Stamped> {
        let says = |text: &str, stop: &str| json!({"content": [{"type": "text", "text": text}], "stop_reason": stop});
        let user =
            |kind: &str| json!({"type": "user", "message": {"content": "hi"}, "origin": {"kind": kind}});
        let line = |letter| match letter {
            'P' => user("human"),
            'N' => user("task-notification"),
            'S' => json!({"type": "system", "subtype": "scheduled_task_fire", "prompt": "check"}),
            'O' => json!({"type": "user", "message": {"content": "from an older release"}}),
            'c' => json!({"type": "assistant", "message": says("comment", "tool_use")}),
            'w' => json!({"type": "user", "message": {"content": [{"type": "tool_result"}]}}),
            'a' | 'b' => json!({"type": "assistant", "message": says(&letter.to_string(), "end_turn")}),
            's' => json!({"type": "assistant", "message": says("aside", "end_turn"), "isSidechain": true}),
            'r' => json!({"type": "api-request-blob", "message": says("blob", "end_turn")}),
            'i' => json!({"type": "user", "message": says("[Request interrupted by user]", "")}),
            'l' => json!({"type": "assistant", "message": says("login", ""), "isApiErrorMessage": true,
                "error": "authentication_failed"}),
            'B' => json!({"type": "system", "subtype": "informational",
                "promptSubmitEnding": {"ending": {"kind": "blocked_by_hook", "reason": "no"}}}),
            '.' => json!({"type": "system", "subtype": "turn_duration"}),
            ',' => json!({"type": "system", "subtype": "turn_duration", "pendingBackgroundAgentCount": 1}),
            'q' => json!({"type": "queue-operation", "operation": "enqueue", "content": "next"}),
            'u' => json!({"type": "queue-operation", "operation": "remove"}),
            _ => unreachable!(),
        };
        let stamp = |(index, letter): (usize, char)| {
            let mut line = line(letter);
            let time = jiff::Timestamp::from_millisecond(1000 + 10 * index as i64).unwrap();
            line["timestamp"] = time.to_string().into();
            event(line.to_string().as_bytes())
        };
        letters.chars().enumerate().filter_map(stamp).collect()
    }

    fn tail(letters: &str) -> Tail {
        Tail::of(events(letters).into_iter().rev())
    }

    fn progress(letters: &str) -> Progress {
        let mut progress = Progress::default();
        events(letters).iter().for_each(|stamped| progress.push(&stamped.event));
        progress
    }

    #[test]
    fn replies() {
        let login = Outcome::Failed { text: "login".into(), login: true };
        for (after_the_prompt, outcome, reply) in [
            ("", Outcome::Open, ""),
            ("cw", Outcome::Open, "comment"),
            ("a", Outcome::Answered, "a"),
            ("cwasr.", Outcome::Done, "a"),
            ("ab.", Outcome::Done, "a\n\nb"),
            ("qa.Pb.", Outcome::Done, "a"),
            ("a.Nb.", Outcome::Done, "a"),
            ("aSb.", Outcome::Done, "a"),
            ("Na.", Outcome::Done, "a"),
            ("a,", Outcome::Answered, "a"),
            ("a,Nb.", Outcome::Done, "b"),
            ("a,Pb.", Outcome::Done, "a"),
            ("aOb", Outcome::Done, "a"),
            ("Pb.", Outcome::Interrupted, ""),
            ("cwi.", Outcome::Interrupted, "comment"),
            ("l.", login, ""),
        ] {
            let found = progress(after_the_prompt);
            assert_eq!((found.outcome, found.reply.as_str()), (outcome, reply), "{after_the_prompt}");
        }
    }

    #[test]
    fn when_idle_can_be_believed() {
        for (why, letters, started_at, prompted_at, idle_since, quiet, over) in [
            ("the end is written", "Pa.", 0, Some(995), 1030, 0, 0),
            ("an older release", "Oa.", 0, None, 1030, 0, 0),
            ("a failure has no end mark", "Pl", 0, Some(995), 1030, 0, 0),
            ("a hook blocked the message", "Pa.qB", 0, Some(1035), 1050, 0, 0),
            ("the end lags", "P", 0, Some(995), 1030, 4030, 4030),
            ("the whole turn lags", "Pa.", 0, Some(1100), 1110, 4110, 4110),
            ("the turn has not begun", "Pa.", 0, Some(9000), 1030, 12000, 12000),
            ("another turn is queued", "Pqa.", 0, Some(995), 1040, 4040, 4040),
            ("a scheduled turn has ended", "Pa.qSa.", 0, Some(995), 1070, 0, 0),
            ("the queue was emptied", "Pqua.", 0, Some(995), 1050, 0, 0),
            ("a background job has just ended", "Pa.", 0, Some(995), 9000, 9250, 9250),
            ("a first prompt may come", "", 500, None, 550, 0, 1500),
            ("a first prompt has come", "", 500, Some(600), 550, 3600, 3600),
            ("resumed after a kill", "Pqc", 5000, None, 5050, 0, 6000),
        ] {
            let stamps = Stamps { started_at, idle_since, prompted_at };
            let found = (quiet_from(stamps, &tail(letters)), over_from(stamps, &tail(letters)));
            assert_eq!(found, (quiet, over), "{why}");
        }
    }

    #[test]
    fn a_queued_message_may_be_written_before_an_earlier_prompt() {
        let mut overtaken = events("Pqa.");
        overtaken.swap(0, 1);
        assert_eq!(Tail::of(overtaken.into_iter().rev()), tail("Pqa."));
        assert_eq!(tail("qPa.").queued_at, None);
    }

    #[test]
    fn both_directions_agree_on_a_turn() {
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..500 {
            let mut some = |letters: &str, most| -> String {
                (0..random.usize(..=most))
                    .filter_map(|_| random.choice(letters.bytes()).map(char::from))
                    .collect()
            };
            let (earlier, turn) = (some("PNcwa.il", 6), some("cwabsrqu", 6) + &some("il", 1) + &some(".", 1));
            let backwards = tail(&format!("{earlier}P{turn}")).last.unwrap().0;
            assert_eq!(backwards, progress(&turn).outcome, "{earlier}P{turn}");
        }
    }
}

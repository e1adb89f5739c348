//! The hub's state, what `hub up` does in each, and the brake on restarts.

use super::settings::{Key, Settings};
use super::text::last_lines;
use crate::api::config::Source;
use crate::api::hub::HubState;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Presence {
    #[default]
    Absent,
    Stopped,
    Starting,
    Live,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Facts {
    pub paused: bool,
    pub presence: Presence,
    /// By its screen, by its last turn, or by what `claude auth status` says.
    pub logged_out: bool,
    /// It should have a Remote Control link, and has none.
    pub lacks_link: bool,
    /// The login is of a kind that never gets a link, such as an API key.
    pub cannot_link: bool,
    /// It is not idle, or someone looks at it or has typed into it.
    pub in_use: bool,
    pub braked: bool,
}

/// The first row that applies.
pub fn state(facts: &Facts) -> HubState {
    let state = match facts.presence {
        _ if facts.paused => return HubState::Paused,
        Presence::Absent => HubState::Absent,
        _ if facts.logged_out => HubState::NeedsLogin,
        Presence::Stopped => HubState::Stopped,
        Presence::Starting => HubState::Starting,
        Presence::Live if facts.lacks_link => HubState::NoRc,
        Presence::Live => return HubState::Healthy,
    };
    if facts.braked { HubState::NeedsAttention } else { state }
}

/// What `hub up` does.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Step {
    Leave,
    Start,
    /// Wait for the link, and then resume the conversation in a new claude.
    Relink,
    /// Wait for the link, and no more.
    AwaitLink,
    /// Only a person can help.
    Refuse(HubState),
}

pub fn step(facts: &Facts) -> Step {
    // A restart mends neither a login nor a dialog, so those are named whatever the brake says.
    match state(&Facts { braked: false, ..*facts }) {
        HubState::Healthy => Step::Leave,
        state @ (HubState::Paused | HubState::NeedsLogin) => Step::Refuse(state),
        _ if facts.braked => Step::Refuse(HubState::NeedsAttention),
        HubState::NoRc if facts.cannot_link => Step::Leave,
        HubState::NoRc if facts.in_use => Step::AwaitLink,
        HubState::NoRc => Step::Relink,
        HubState::Absent | HubState::Stopped => Step::Start,
        state => Step::Refuse(state),
    }
}

/// Whether a pane without a registered claude asks for a login.
pub fn asks_for_login(screen: &str) -> bool {
    const PHRASES: &[&str] = &[
        "/login",
        "login expire",
        "invalid api key",
        "not logged in",
        "authentication failed",
        "authentication error",
        "select login method",
    ];
    let tail = last_lines(screen, 40).to_lowercase();
    PHRASES.iter().any(|phrase| tail.contains(phrase))
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Brake {
    pub max: u64,
    /// In seconds.
    pub window: u64,
}

impl Brake {
    pub fn of(settings: &Settings) -> Self {
        let (max, window) = (settings.number(Key::HubBackoffMax), settings.number(Key::HubBackoffWindow));
        // A timer starts the hub once a tick, so a window of fewer ticks than `max` could never fill.
        let ticks = (max + 1).saturating_mul(settings.number(Key::HubAgentInterval));
        let is_given = settings.source(Key::HubBackoffWindow) != Source::Default;
        Self { max, window: if is_given { window } else { window.max(ticks) } }
    }

    /// `tripped` is whether it has held before, with no person's word since.
    pub fn holds(&self, starts: &[u64], tripped: bool, now: u64) -> bool {
        let recent = starts.iter().filter(|start| now.abs_diff(**start) < self.window).count();
        self.max > 0 && (tripped || recent as u64 >= self.max)
    }

    /// The starts that are kept once there is one more.
    pub fn note(&self, starts: &[u64], now: u64) -> Vec<u64> {
        let kept = usize::try_from(self.max.max(20)).unwrap_or(usize::MAX);
        [&starts[(starts.len() + 1).saturating_sub(kept)..], &[now]].concat()
    }
}

#[cfg(test)]
mod tests {
    use HubState::*;

    use super::*;

    fn with(presence: Presence) -> Facts {
        Facts { presence, ..Facts::default() }
    }

    fn brake(config: &str) -> Brake {
        Brake::of(&Settings::new(&Default::default(), "".as_ref(), config).0)
    }

    #[test]
    fn states_and_steps() {
        let (live, stopped) = (with(Presence::Live), with(Presence::Stopped));
        let unlinked = Facts { lacks_link: true, ..live };
        for (facts, expected, next) in [
            (live, Healthy, Step::Leave),
            (Facts { braked: true, ..live }, Healthy, Step::Leave),
            (Facts { paused: true, braked: true, ..live }, Paused, Step::Refuse(Paused)),
            (with(Presence::Absent), Absent, Step::Start),
            (Facts { logged_out: true, ..with(Presence::Absent) }, Absent, Step::Start),
            (stopped, Stopped, Step::Start),
            (with(Presence::Starting), Starting, Step::Refuse(Starting)),
            (Facts { logged_out: true, ..stopped }, NeedsLogin, Step::Refuse(NeedsLogin)),
            (Facts { logged_out: true, ..live }, NeedsLogin, Step::Refuse(NeedsLogin)),
            (Facts { logged_out: true, ..unlinked }, NeedsLogin, Step::Refuse(NeedsLogin)),
            (Facts { logged_out: true, braked: true, ..stopped }, NeedsAttention, Step::Refuse(NeedsLogin)),
            (unlinked, NoRc, Step::Relink),
            (Facts { in_use: true, ..unlinked }, NoRc, Step::AwaitLink),
            (Facts { cannot_link: true, ..unlinked }, NoRc, Step::Leave),
            (Facts { braked: true, ..unlinked }, NeedsAttention, Step::Refuse(NeedsAttention)),
            (Facts { braked: true, ..stopped }, NeedsAttention, Step::Refuse(NeedsAttention)),
        ] {
            assert_eq!((state(&facts), step(&facts)), (expected, next), "{facts:?}");
        }
    }

    #[test]
    fn under_no_facts_is_a_hub_ended_that_is_in_use_or_one_started_against_a_pause_or_the_brake() {
        for presence in [Presence::Absent, Presence::Stopped, Presence::Starting, Presence::Live] {
            for bits in 0..64 {
                let [paused, logged_out, lacks_link, cannot_link, in_use, braked] =
                    std::array::from_fn(|bit| bits >> bit & 1 == 1);
                let facts = Facts { paused, presence, logged_out, lacks_link, cannot_link, in_use, braked };
                let allowed = match step(&facts) {
                    Step::Start => matches!(presence, Presence::Absent | Presence::Stopped),
                    Step::Relink => {
                        presence == Presence::Live && lacks_link && !(in_use || logged_out || cannot_link)
                    }
                    _ => continue,
                };
                assert!(allowed && !paused && !braked, "{facts:?}");
            }
        }
    }

    #[test]
    fn only_the_end_of_the_screen_asks_for_a_login() {
        assert!(asks_for_login("Invalid API key\n$ "));
        assert!(!asks_for_login(&format!("Please run /login\n{}", "more\n".repeat(40))));
    }

    #[test]
    fn the_window_stretches_unless_it_is_given() {
        assert_eq!(brake("").window, 1200);
        assert_eq!(brake("CCS_HUB_AGENT_INTERVAL=10").window, 600);
        assert_eq!(brake("CCS_HUB_BACKOFF_WINDOW=600").window, 600);
    }

    #[test]
    fn a_hub_that_dies_at_every_tick_is_started_max_times() {
        let mut random = fastrand::Rng::with_seed(5);
        for _ in 0..200 {
            let (max, interval) = (random.u64(1..40), random.u64(60..4000));
            let brake = brake(&format!("CCS_HUB_BACKOFF_MAX={max}\nCCS_HUB_AGENT_INTERVAL={interval}"));
            let (mut starts, mut tripped, mut count, mut now) = (Vec::new(), false, 0, 0);
            for _ in 0..100 {
                now += interval + random.u64(0..2);
                tripped = brake.holds(&starts, tripped, now);
                if !tripped {
                    (starts, count) = (brake.note(&starts, now), count + 1);
                }
            }
            assert_eq!(count, max, "every {interval} s");
        }
    }

    #[test]
    fn old_starts_do_not_count_and_zero_is_no_brake() {
        assert!(!brake("").holds(&[0, 1, 2], false, 1200));
        assert!(!brake("CCS_HUB_BACKOFF_MAX=0").holds(&[0, 1, 2], true, 2));
        assert_eq!(brake("").note(&[7; 20], 9), [&[7; 19][..], &[9]].concat());
    }
}

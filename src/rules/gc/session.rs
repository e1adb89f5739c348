//! Which sessions are finished. [`crate::rules::stake::GC`] says what keeps one all the same.

use super::Disposal;
use crate::api::gc::GcCause;
use crate::rules::text::shell_word;

#[derive(Debug, Clone, Default)]
pub struct Facts<'a> {
    pub slug: &'a str,
    pub status: &'a str,
    /// A registered claude runs in it.
    pub live: bool,
    pub hub: bool,
    /// Closed in the app.
    pub closed: bool,
}

/// None for a session in ordinary use, which is no business of gc's.
pub fn decide(facts: &Facts) -> Option<Disposal> {
    if facts.live && (facts.hub || !facts.closed) {
        return None;
    }
    let slug = shell_word(facts.slug);
    let look = format!("look with `ccs attach {slug}`, or end it with `ccs kill {slug}`");
    let keep = |reason: &str| Disposal::keep(GcCause::InUse, reason, &look);
    Some(match facts.status {
        status if facts.hub => {
            Disposal::keep(GcCause::Hub, format!("it is the hub, and is {status}"), "run `ccs hub up`")
        }
        "starting" => keep("its claude is starting, or waits at a dialog"),
        "asleep" if !facts.closed => Disposal::keep(GcCause::Asleep, "it is asleep", &look),
        _ if facts.closed => Disposal::remove(GcCause::Closed, "it was closed in the app"),
        _ => Disposal::remove(GcCause::Exited, "its claude has exited"),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_stopped_or_closed_session_goes() {
        let stopped = || Facts { status: "stopped", ..Facts::default() };
        let closed = |status| Facts { status, live: true, closed: true, ..Facts::default() };
        for (facts, goes) in [
            (stopped(), Some(true)),
            (closed("idle"), Some(true)),
            (Facts { live: false, ..closed("asleep") }, Some(true)),
            (Facts { closed: false, ..closed("idle") }, None),
            (Facts { hub: true, ..closed("idle") }, None),
            (Facts { status: "asleep", ..stopped() }, Some(false)),
            (Facts { status: "starting", ..stopped() }, Some(false)),
            (Facts { hub: true, ..stopped() }, Some(false)),
        ] {
            assert_eq!(decide(&facts).map(|verdict| verdict.is_remove()), goes, "{facts:?}");
        }
    }
}

//! Which sessions are finished.

use super::Disposal;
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
    pub holds_caller: bool,
    pub viewer: bool,
    /// ccs did not start its pane.
    pub by_hand: bool,
    pub has_other_panes: bool,
    pub has_draft: bool,
    /// What the user runs in a pane whose claude has exited.
    pub occupant: Option<String>,
}

/// None for a session in ordinary use, which is no business of gc's.
pub fn decide(facts: &Facts) -> Option<Disposal> {
    if facts.live && (facts.hub || !facts.closed) {
        return None;
    }
    let slug = shell_word(facts.slug);
    let look = format!("look with `ccs attach {slug}`, or end it with `ccs kill {slug}`");
    let keep = |reason: &str| Disposal::keep(reason, &look);
    Some(match facts.status {
        status if facts.hub => Disposal::keep(format!("it is the hub, and is {status}"), "run `ccs hub up`"),
        "starting" => keep("its claude is starting, or waits at a dialog"),
        "asleep" if !facts.closed => keep("it is asleep"),
        status if facts.live && !matches!(status, "idle" | "running") => {
            keep(&format!("it was closed in the app, but its status is {status}"))
        }
        _ if facts.holds_caller => Disposal::keep("this command runs in it", "run `ccs gc` somewhere else"),
        _ if facts.viewer => keep("someone is attached to it"),
        _ if facts.by_hand => keep("it has no pane that ccs started"),
        _ if facts.has_draft => keep("its input box holds a draft"),
        _ if facts.occupant.is_some() => {
            keep(&format!("{} is running in its pane", facts.occupant.as_ref()?))
        }
        // Without claude's pane, the rest would keep the session's name and could not be woken.
        _ if facts.has_other_panes => keep("it has other panes or windows"),
        _ if facts.closed => Disposal::Remove("it was closed in the app".into()),
        _ => Disposal::Remove("its claude has exited".into()),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_stopped_or_closed_session_that_nobody_uses_goes() {
        let stopped = || Facts { status: "stopped", ..Facts::default() };
        let closed = |status| Facts { status, live: true, closed: true, ..Facts::default() };
        for (facts, goes) in [
            (stopped(), Some(true)),
            (closed("idle"), Some(true)),
            (Facts { live: false, ..closed("asleep") }, Some(true)),
            (Facts { closed: false, ..closed("idle") }, None),
            (Facts { hub: true, ..closed("idle") }, None),
            (closed("busy"), Some(false)),
            (closed("waiting"), Some(false)),
            (closed("later-word"), Some(false)),
            (Facts { has_draft: true, ..closed("idle") }, Some(false)),
            (Facts { status: "asleep", ..stopped() }, Some(false)),
            (Facts { status: "starting", ..stopped() }, Some(false)),
            (Facts { hub: true, ..stopped() }, Some(false)),
            (Facts { holds_caller: true, ..stopped() }, Some(false)),
            (Facts { viewer: true, ..stopped() }, Some(false)),
            (Facts { by_hand: true, ..stopped() }, Some(false)),
            (Facts { has_other_panes: true, ..stopped() }, Some(false)),
            (Facts { occupant: Some("vi".into()), ..stopped() }, Some(false)),
        ] {
            assert_eq!(decide(&facts).map(|verdict| verdict.is_remove()), goes, "{facts:?}");
        }
    }
}

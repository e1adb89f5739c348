"""Which calls count as operations: only those whose result shows that they changed something."""

EFFECT, READ, NOTHING = "took effect", "only read", "had nothing to do"
FAILED, CUT_OFF = "were refused or failed", "were cut off"


def always(_):
    return True


def has_done_some(report):
    return any(item["outcome"] == "done" for item in report["items"])


def has_started(launched):
    return launched["began"] != "found"


# Any other method only reads. `attach` is among those, since its result does not tell whether it woke anything.
HAS_EFFECT = {
    "adopt": has_started,
    "answer": always,
    "discard.apply": always,
    "discard.undo": always,
    "fork": has_started,
    "gc.apply": has_done_some,
    "hub.down": lambda down: down["previousSessionId"],
    "hub.restart": lambda hub: hub["created"],
    "hub.up": lambda hub: hub["created"],
    "interrupt": lambda interrupted: interrupted["ended"],
    "kill": always,
    "label": always,
    "merge.apply": lambda merged: merged["commits"] or merged["worktree"]["outcome"] == "done",
    "new": has_started,
    "promote": has_started,
    "reap.apply": has_done_some,
    "restore.apply": lambda report: report["restored"],
    "send": always,
    "trust": lambda trusted: trusted["changed"],
}


def outcome(method, result):
    if method not in HAS_EFFECT:
        return READ
    return EFFECT if HAS_EFFECT[method](result) else NOTHING

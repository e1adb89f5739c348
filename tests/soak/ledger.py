"""What the soak did and was told. It never reads ccs's own records."""

import itertools
import re
import threading
from collections import Counter
from dataclasses import dataclass, field

from support import alive, processes

from .effects import EFFECT


@dataclass(frozen=True)
class Process:
    pid: int
    start: tuple

    @classmethod
    def of(cls, pid):
        return cls(int(pid), tuple(processes.stat(pid)[19:20]))

    def runs(self):
        return alive(self.pid) and self == Process.of(self.pid)


@dataclass
class Round:
    """What happened since the last check."""

    faults: set
    calls: int = 0
    operations: int = 0
    # Slugs that `kill` was called on, which may take the user's splits with them.
    killed: set = field(default_factory=set)
    renames: list = field(default_factory=list)
    # A token, and the conversation that ccs said it had reached.
    acknowledged: dict = field(default_factory=dict)
    prompts: dict = field(default_factory=dict)
    # The token of each request that ccs said it had decided, and how.
    answers: list = field(default_factory=list)
    # By conversation: what `new` was asked for, the place that it was forked from, and the pid that had it.
    asked_for: dict = field(default_factory=dict)
    forks: dict = field(default_factory=dict)
    went_on: dict = field(default_factory=dict)
    given_ids: set = field(default_factory=set)

    def has_crashes(self):
        return bool(self.faults & {"kill_ccsd", "failpoint", "kill_claude", "kill_tmux"})

    def was_killed(self, slug):
        names = {slug}
        for _ in self.renames:
            names |= {new for old, new in self.renames if old in names}
        return bool(names & self.killed)


class Ledger:
    def __init__(self):
        self.round = Round(set())
        self.numbers = itertools.count(1)
        self.lock = threading.Lock()
        self.outcomes = Counter()
        self.errors = Counter()
        self.faults = Counter()
        self.totals = Counter()
        self.violations = []
        self.refused = set()
        self.allowed = set()
        self.files = set()
        self.commits = {}
        self.trusted = set()
        self.settings = {}
        self.foreign_panes = {}
        self.foreign_claudes = []
        self.outside_claudes = []
        self.splits = {}

    def name(self, kind):
        return f"{kind}-{next(self.numbers)}x"

    def count(self, method, outcome):
        with self.lock:
            self.outcomes[method, outcome] += 1
            self.round.calls += 1
            self.round.operations += outcome == EFFECT

    def operations(self):
        return sum(count for (_, outcome), count in self.outcomes.items() if outcome == EFFECT)

    def note_error(self, method, message):
        """Count an error by its wording, without the names and numbers in it."""
        self.errors[method, re.sub(r"\S*[\d/]\S*", "_", " ".join(message.split()))[:160]] += 1

    def note_item(self, method, item):
        if item.get("outcome") == "done":
            self.totals[f"{method} {item.get('kind', 'session')}s"] += 1
        elif method.endswith(".apply") and item.get("outcome") != "kept":
            self.note_error(method, item["reason"])

    def violation(self, invariant, detail):
        self.violations.append(f"{invariant}: {detail}")

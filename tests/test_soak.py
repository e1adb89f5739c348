"""The short form of the soak test. docs/soak.md describes both."""

import re
import subprocess
import sys

from soak import namespace
from soak.effects import EFFECT, NOTHING, READ, outcome
from soak.faults import STRIKES
from support import REPO, need


def test_the_invariants_hold_under_load_and_faults():
    need(namespace.is_available(), "root or user namespaces, to mount a small file system")
    done = subprocess.run([sys.executable, "-m", "soak"], cwd=REPO / "tests", capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    # A run in which nothing worked, or nothing went wrong, would break no invariant either.
    for method in ("new", "send", "kill", "restore.apply", "reap.apply", "interrupt", "answer", "label"):
        assert re.search(rf"^{method}: .*\b\d+ {EFFECT}", done.stdout, re.MULTILINE), done.stdout
    assert re.search(r"\b[1-9]\d* sessions that came back", done.stdout), done.stdout
    for fault in STRIKES:
        assert re.search(rf"\b[1-9]\d* {fault}\b", done.stdout), done.stdout


def test_a_call_that_changed_nothing_is_no_operation():
    assert outcome("config", {}) == READ
    assert outcome("new", {"began": "found"}) == NOTHING
    assert outcome("restore.apply", {"restored": []}) == NOTHING
    assert outcome("gc.apply", {"items": [{"outcome": "kept"}, {"outcome": "failed"}]}) == NOTHING
    assert outcome("gc.apply", {"items": [{"outcome": "kept"}, {"outcome": "done"}]}) == EFFECT

"""The short form of the soak test. docs/soak.md describes both."""

import re
import subprocess
import sys

from soak import namespace
from soak.faults import STRIKES
from support import REPO, need


def test_the_invariants_hold_under_load_and_faults():
    need(namespace.is_available(), "root or user namespaces, to mount a small file system")
    done = subprocess.run([sys.executable, "-m", "soak"], cwd=REPO / "tests", capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    # A run in which nothing worked, or nothing went wrong, would break no invariant either.
    for method in ("new", "send", "kill", "restore.apply", "reap.apply", "gc.apply", "trust"):
        assert re.search(rf"^{method}: .*\b\d+ ok", done.stdout, re.MULTILINE), done.stdout
    for fault in STRIKES:
        assert re.search(rf"\b[1-9]\d* {fault}\b", done.stdout), done.stdout

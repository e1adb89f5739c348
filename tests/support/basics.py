"""Paths, waiting, and the result of a command."""

import fnmatch
import json
import os
import sys
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import pytest

REPO = Path(__file__).resolve().parents[2]
RIG = REPO / "tests/rig"
BIN_DIR = Path(os.environ.get("CCS_TEST_BIN_DIR") or REPO / "target/debug").resolve()
STANDIN = BIN_DIR / "examples/standin"
IS_MAC = sys.platform == "darwin"

# Only a failing test waits this long, so it can be generous to a loaded machine.
PATIENCE = 60


@dataclass
class Result:
    args: list
    code: int
    out: str
    err: str

    @property
    def json(self):
        try:
            return json.loads(self.out)
        except ValueError:
            raise AssertionError(f"stdout is not JSON: {self}") from None

    def ok(self):
        """Assert success, and return self."""
        __tracebackhide__ = True
        assert self.code == 0, self
        return self

    def fails(self, code=1, *mentions):
        """Assert the exit code and that stderr holds each of `mentions`, and return self."""
        __tracebackhide__ = True
        assert self.code == code, self
        for mention in mentions:
            assert str(mention) in self.err, f"stderr lacks {str(mention)!r}: {self}"
        return self

    def __repr__(self):
        command = " ".join(map(str, self.args))[:500]
        return f"`{command}` exited {self.code}\nstdout: {self.out[:4000]}\nstderr: {self.err[:4000]}"


def until(condition, what=None, timeout=PATIENCE):
    """Poll `condition` and return its first true value. `what` (text or a function) explains a timeout."""
    __tracebackhide__ = True
    deadline = time.monotonic() + timeout
    pause = 0.005
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"timed out waiting for {what() if callable(what) else what or condition}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.1)
    return value


def find(top, pattern):
    """Return the paths below `top` whose names match. Unlike `rglob`, it outlasts a directory that goes."""
    walked = ((parent, directories + files) for parent, directories, files in os.walk(top))
    return [Path(parent, name) for parent, names in walked for name in fnmatch.filter(names, pattern)]


def parallel(function, items):
    """Call `function` on all items at once, and return the results in order."""
    items = list(items)
    with ThreadPoolExecutor(len(items)) as pool:
        return list(pool.map(function, items))


def need(available, reason):
    """Skip the test when this machine lacks something, except in CI on Linux, where every test must run."""
    __tracebackhide__ = True
    if not available:
        (pytest.fail if os.environ.get("CI") == "true" and not IS_MAC else pytest.skip)(f"needs {reason}")


def new_id():
    return str(uuid.uuid4())


def json_lines(path):
    """Return the whole lines of a file that may be missing, or still being written."""
    if not path.exists():
        return []
    return [json.loads(line) for line in path.read_bytes().split(b"\n")[:-1]]

"""The TypeScript and Python clients, each in a process of its own, behind one interface."""

import fcntl
import functools
import hashlib
import itertools
import json
import socket
import subprocess
import sys

import pytest

from .basics import PATIENCE, REPO, until
from .rpc import Rpc, RpcError

TYPESCRIPT = REPO / "clients/typescript"
PYTHON = REPO / "clients/python"
PYTHON_ENV = {"PYTHONPATH": PYTHON / "src", "PYTHONDONTWRITEBYTECODE": "1"}

both_languages = pytest.mark.parametrize("language", ["typescript", "python"])
every_client = pytest.mark.parametrize("language", ["typescript", "python", "asyncio"])


@functools.cache
def build_typescript():
    """Install and compile what has changed. The lock keeps pytest's workers from doing so together."""
    steps = [
        (["npm", "ci", "--no-audit", "--no-fund"], ["package-lock.json"], "node_modules"),
        (["npm", "run", "build"], ["tsconfig.json", "src/*.ts"], "dist"),
    ]
    with (TYPESCRIPT / "package.json").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        for command, patterns, output in steps:
            inputs = sorted(path for pattern in patterns for path in TYPESCRIPT.glob(pattern))
            digest = hashlib.sha256(b"".join(path.read_bytes() for path in inputs)).hexdigest()
            stamp = TYPESCRIPT / f"node_modules/.ccs-{output}"
            if not (stamp.exists() and stamp.read_text() == digest and (TYPESCRIPT / output).exists()):
                subprocess.run(command, cwd=TYPESCRIPT, check=True)
                stamp.write_text(digest)
    return TYPESCRIPT


def node(world, script, *args, **options):
    """Run a module that may import `ccs-client` and that package's development dependencies."""
    return world.run("node", "--input-type=module", "-e", script, *args, cwd=build_typescript(), **options)


def python(world, script, *args):
    return world.run(sys.executable, "-W", "error", "-c", script, *args, env=PYTHON_ENV)


class Driver(Rpc):
    """`call("gc.plan")` runs `client.gc.plan()`. `watch` and `follow` give a handle for `next` and `break`."""

    def __init__(self, world, language, **options):
        if language == "typescript":
            program = ["node", build_typescript() / "tests/driver.js"]
        else:
            program = [sys.executable, PYTHON / "tests/driver.py", language]
        self.socket, theirs = socket.socketpair()
        with theirs:
            streams = {"stdin": theirs, "stdout": theirs, "stderr": None}
            self.process = world.spawn(*program, json.dumps(options, default=str), env=PYTHON_ENV, **streams)
        self.socket.settimeout(PATIENCE)
        self.reader = self.socket.makefile("rb")
        self.ids = itertools.count(1)
        self.unclaimed = []
        world.cleanup.enter_context(self)

    def failure(self, request_id):
        """Return the typed error that a call from `start` ends in."""
        with pytest.raises(RpcError) as raised:
            self.finish(request_id)
        return raised.value

    def event(self, watch, kind):
        """Return a watch's next event of one kind."""
        while (event := self.call("next", watch=watch))["event"] != kind:
            pass
        return event


class Pause:
    """Holds `new` at a failpoint, for a caller that has `setting` as its CCS_FAILPOINT."""

    def __init__(self, world):
        self.file = world.root / "go-on"
        self.setting = f"launch-prepared:{self.file}"
        self.sign = world.root / "go-on.reached"

    def reached(self):
        until(self.sign.exists, "the call to reach the server")
        self.sign.unlink()

    def release(self):
        self.file.touch()

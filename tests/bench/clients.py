"""The interfaces other than the CLI and the bare socket."""

import contextlib
import json
import shutil
import subprocess
from unittest import mock

from ccs_client import Client
from support import REPO

from .measure import command


@contextlib.contextmanager
def python(world):
    """Yield a function that turns a call into one that can be timed."""
    with mock.patch.dict("os.environ", world.env, clear=True), Client() as client:
        yield lambda method, params: lambda: client.call(method, params)


@contextlib.contextmanager
def typescript(world):
    """As `python`. Node.js times the call itself, so that the pipe to it does not count."""
    script = REPO / "clients/typescript/tests/timer.js"
    node = world.spawn(shutil.which("node"), script, world.socket, stdin=subprocess.PIPE, stderr=None)

    def timer(method, params, bare=False):
        def run():
            print(json.dumps({"method": method, "params": params, "bare": bare}), file=node.stdin, flush=True)
            return float(node.stdout.readline())

        return run

    yield timer
    node.kill()


def mcp(world):
    """As `python`, through `ccs mcp`."""
    server = world.spawn("ccs", "mcp", stdin=subprocess.PIPE, stderr=None)

    def ask(method, **params):
        print(
            json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}),
            file=server.stdin,
            flush=True,
        )
        assert '"isError":true' not in server.stdout.readline()[-40:]

    ask(
        "initialize",
        protocolVersion="2025-06-18",
        capabilities={},
        clientInfo={"name": "bench", "version": "1"},
    )
    print(
        json.dumps({"jsonrpc": "2.0", "method": "notifications/initialized"}), file=server.stdin, flush=True
    )
    return lambda method, params: lambda: ask("tools/call", name=method.replace(".", "_"), arguments=params)


def completion(world):
    return command(world, "ccs", "completions", "bash", "--line", "ccs attach p", "--word", "p")

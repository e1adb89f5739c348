"""The real Claude Code, in a network namespace that holds only the mock API."""

import functools
import os
import shlex
import subprocess
import sys

import pytest

from .basics import IS_MAC, RIG, need

API_KEY = "dummy-key-for-rig"
IS_ROOT = os.geteuid() == 0
UNSHARE = ["unshare", "--net", *([] if IS_ROOT else ["--user", "--map-current-user", "--keep-caps"])]
NSENTER = ["nsenter", "--net", *([] if IS_ROOT else ["--user", "--preserve-credentials"])]


@functools.cache
def real_claude():
    """Return the path of the real Claude Code."""
    installed = os.environ.get("CCS_TEST_REAL_CLAUDE")
    return installed or subprocess.check_output([RIG / "install-claude"], text=True).strip()


@functools.cache
def can_unshare():
    return not IS_MAC and subprocess.run([*UNSHARE, "true"], capture_output=True).returncode == 0


def use_real_claude(world):
    need(can_unshare(), "root or user namespaces, to keep Claude Code off the network")
    claude = shlex.quote(real_claude())
    script = 'PATH=$PATH:/usr/sbin:/sbin ip link set lo up && exec "$@"'
    command = [sys.executable, "-B", RIG / "mock_api.py", world.root / "api.jsonl"]
    # A HOME outside the world lets the mock outlive a simulated reboot.
    mock = world.spawn(*UNSHARE, "sh", "-c", script, "sh", *command, env={"HOME": "/"}, stderr=None)
    port = int(mock.stdout.readline())
    # The wrapper confines claude whoever starts it, and keeps its pid. If the mock is gone, it fails.
    world.script(
        "claude",
        f'[ /proc/self/ns/net -ef /proc/{mock.pid}/ns/net ] && exec {claude} "$@"\n'
        f'exec {shlex.join(NSENTER)} --target {mock.pid} {claude} "$@"',
    )
    world.is_real = True
    world.export(
        ANTHROPIC_BASE_URL=f"http://127.0.0.1:{port}",
        ANTHROPIC_API_KEY=API_KEY,
        CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC="1",
        CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL="1",
        CLAUDE_CODE_TMPDIR=world.env["TMPDIR"],
        DISABLE_AUTOUPDATER="1",
        DISABLE_ERROR_REPORTING="1",
        DISABLE_TELEMETRY="1",
    )


def skip_if_older(release, lacks):
    """Skip a test that needs what an older Claude Code, chosen with CLAUDE_RIG_VERSION, does not write."""
    chosen = os.environ.get("CLAUDE_RIG_VERSION", release)
    if [*map(int, chosen.split("."))] < [*map(int, release.split("."))]:
        pytest.skip(f"Claude Code {chosen} does not write down {lacks}")

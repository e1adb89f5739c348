"""A world that behaves as a Mac does, and what differs on a real one."""

import shlex
import sys

import pytest

from .basics import RIG

IS_MAC = sys.platform == "darwin"
OVER_SSH = {"SSH_CONNECTION": "192.0.2.1 50000 192.0.2.2 22"}


def linux_only(reason):
    """Mark a test of something that a Mac does not have."""
    return pytest.mark.skipif(IS_MAC, reason=f"macOS has no {reason}")


def use_fake_launchd(world):
    world.script("launchctl", f'exec {shlex.join([sys.executable, "-S", str(RIG / "launchctl")])} "$@"')


def pretend_mac(world):
    """Give ccs and the stand-in a Mac's habits. Call it before the world's first command."""
    use_fake_launchd(world)
    world.env["CCS_TEST_MACOS"] = "1"
    world.write(".standin/mac")
    return world


def launchctl_calls(world):
    log = world.home / ".launchd/log"
    return log.read_text().splitlines() if log.exists() else []

"""A world that behaves as a Mac does, and what differs on a real one."""

import shlex
import shutil
import sys

import pytest

from .basics import IS_MAC, RIG, STANDIN

OVER_SSH = {"SSH_CONNECTION": "192.0.2.1 50000 192.0.2.2 22"}


def linux_only(reason):
    """Mark a test of something that a Mac does not have."""
    return pytest.mark.skipif(IS_MAC, reason=f"macOS has no {reason}")


def skip_if_of_linux(program):
    if IS_MAC and program in ("nsenter", "prlimit", "strace", "unshare"):
        pytest.skip(f"macOS has no {program}")


def borrow(world, name):
    """Put one of the rig's programs on the PATH."""
    world.script(name, f'exec {shlex.join([sys.executable, "-S", str(RIG / name)])} "$@"')


def settle_on_a_real_mac(world):
    # The user's own launchd is no test's business, unless it asks for /bin/launchctl.
    borrow(world, "launchctl")
    borrow(world, "setsid")
    # A process is named after the file that a symlink leads to.
    (world.bin / "claude").unlink()
    try:
        (world.bin / "claude").hardlink_to(STANDIN)
    except OSError:
        shutil.copy(STANDIN, world.bin / "claude")
    world.export(LANG="en_US.UTF-8", BASH_SILENCE_DEPRECATION_WARNING="1")


def pretend_mac(world):
    """Give ccs and the stand-in a Mac's habits. Call it before the world's first command."""
    borrow(world, "launchctl")
    world.env["CCS_TEST_MACOS"] = "1"
    world.write(".standin/mac")
    return world


def launchctl_calls(world):
    log = world.home / ".launchd/log"
    return log.read_text().splitlines() if log.exists() else []

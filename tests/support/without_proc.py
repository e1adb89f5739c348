"""What processes.py reads from /proc, for a system that has none. A test holds it to /proc on Linux."""

import contextlib
import os

import psutil
import pytest

STATES = {psutil.STATUS_ZOMBIE: "Z", psutil.STATUS_DEAD: "X", psutil.STATUS_STOPPED: "T"}


def read(pid, name):
    def ended(words):
        return b"".join(os.fsencode(word) + b"\0" for word in words)

    with contextlib.suppress(psutil.Error, OSError):
        process = psutil.Process(int(pid))
        match name:
            case "comm":
                return os.fsencode(process.name()) + b"\n"
            case "cmdline":
                return ended(process.cmdline())
            case "environ":
                # macOS withholds the variables of its own programs, such as the shell in a pane.
                variables = next(filter(None, map(environment, [process, *process.parents()])), {})
                return ended(f"{key}={value}" for key, value in variables.items())
        pytest.skip(f"needs /proc/<pid>/{name}")
    return b""


def environment(process):
    try:
        return process.environ()
    except (psutil.Error, OSError):
        return {}


def stat(pid):
    """Return the state, the parent, the terminal and the start in their places, and zeroes between."""
    fields = ["0"] * 20
    try:
        process = psutil.Process(int(pid))
        fields[0], fields[1] = STATES.get(process.status(), "S"), str(process.ppid())
        fields[4], fields[19] = process.terminal() or "0", str(process.create_time())
    except psutil.Error:
        return []
    return fields


def all_pids():
    return psutil.pids()


def open_files(pid):
    with contextlib.suppress(psutil.Error):
        return [file.path for file in psutil.Process(pid).open_files()]
    return []

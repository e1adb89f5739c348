"""Processes, as /proc shows them."""

import contextlib
import os
from pathlib import Path

from .basics import IS_MAC


def read(pid, name):
    try:
        return Path(f"/proc/{pid}/{name}").read_bytes()
    except OSError:
        return b""


def stat(pid):
    """Return the fields after the command name, which may itself hold spaces and brackets."""
    return read(pid, "stat").rpartition(b")")[2].decode().split()


def alive(pid):
    fields = stat(pid)
    return bool(fields) and fields[0] not in "ZX"


def gone(pid):
    """A process shows as a zombie while its last threads still hold its files and locks."""
    return not alive(pid) and stat(pid)[17:18] in ([], ["0"], ["1"])


def proc_start(pid):
    return stat(pid)[19]


def name(pid):
    return read(pid, "comm").decode(errors="replace").strip()


def environ(pid):
    pairs = (os.fsdecode(item).partition("=") for item in read(pid, "environ").split(b"\0") if item)
    return {key: value for key, _, value in pairs}


def all_pids():
    return [int(entry) for entry in os.listdir("/proc") if entry.isdigit()]


def children(pid):
    return [child for child in all_pids() if stat(child)[1:2] == [str(pid)] and alive(child)]


def open_files(pid):
    paths = []
    with contextlib.suppress(OSError):
        for descriptor in Path(f"/proc/{pid}/fd").iterdir():
            with contextlib.suppress(OSError):
                paths.append(os.readlink(descriptor))
    return paths


if IS_MAC:
    from .without_proc import all_pids, open_files, read, stat  # noqa: F811


def living_in(root):
    """Return the processes whose HOME is below `root`, and any ccsd that has a file open there."""

    def belongs(pid):
        if b"\0HOME=" + os.fsencode(root) + b"/" in b"\0" + read(pid, "environ"):
            return True
        return name(pid) == "ccsd" and any(path.startswith(f"{root}/") for path in open_files(pid))

    return [pid for pid in all_pids() if belongs(pid) and alive(pid)]


def send_signal(pids, number):
    for pid in pids:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, number)


def peak_resident_mib(pid):
    lines = read(pid, "status").splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(b"VmHWM")) / 1024

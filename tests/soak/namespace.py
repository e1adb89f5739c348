"""Namespaces of the soak's own, so that its mount and all its processes end with it."""

import os
import subprocess
import sys

UNSHARE = ["unshare", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"]
if os.geteuid() != 0:
    UNSHARE += ["--user", "--map-root-user"]
INSIDE = "CCS_TEST_INSIDE_SOAK"


def is_available():
    return sys.platform == "linux" and subprocess.run([*UNSHARE, "true"], capture_output=True).returncode == 0


def enter():
    """Run this program again inside them, unless it is there already."""
    if INSIDE not in os.environ:
        # The shell stays as process 1, where it reaps the orphans.
        command = [*UNSHARE, "sh", "-c", '"$@"; exit $?', "sh", *sys.orig_argv]
        command[-len(sys.orig_argv)] = sys.executable
        os.execvpe(command[0], command, {**os.environ, INSIDE: "1"})

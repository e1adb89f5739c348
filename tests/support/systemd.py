"""Runs one test again beside a private `systemd --user`, so that both see the same pids and files."""

import os
import subprocess
import sys

import pytest

from .basics import BIN_DIR, REPO, RIG, need
from .real import real_claude

INSIDE = "CCS_TEST_INSIDE_SYSTEMD" in os.environ
SETUP_FAILED = 125


def run_inside(item, home_name):
    need(os.geteuid() == 0, "root, to run a private systemd")
    need(os.path.exists("/lib/systemd/systemd"), "systemd")
    variables = {key: value for key, value in os.environ.items() if key.startswith(("CCS_TEST_", "CI"))}
    variables.update(CCS_TEST_INSIDE_SYSTEMD="1", CCS_TEST_BIN_DIR=BIN_DIR, LANG="C.UTF-8")
    if "real" in item.fixturenames:
        variables["CCS_TEST_REAL_CLAUDE"] = real_claude()
    command = [RIG / "with-user-systemd", "env", *(f"{key}={value}" for key, value in variables.items())]
    command += [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", item.nodeid]
    done = subprocess.run(
        command,
        cwd=REPO,
        env={"PATH": os.environ["PATH"], "HOME_NAME": home_name},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    )
    need(done.returncode != SETUP_FAILED, f"a private systemd: {done.stdout}")
    if done.returncode != 0:
        pytest.fail(done.stdout, pytrace=False)
    need("1 passed" in done.stdout, f"something that is missing:\n{done.stdout}")

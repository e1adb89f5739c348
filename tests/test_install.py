"""scripts/install, the README's set-up command."""

import json
import os
import shutil
from pathlib import Path

import pytest

from support import BIN_DIR, REPO, STANDIN

INSTALL = REPO / "scripts/install"


@pytest.fixture
def fresh(world):
    """A machine with few tools and no ccs, where cargo copies the binaries that are built already."""
    tools = "bash sh env cat cp rm mkdir dirname tr sed grep ln chmod git tmux"
    for tool in tools.split():
        (world.bin / tool).symlink_to(shutil.which(tool))
    world.script("cc", "")
    world.script("uname", "echo Linux")
    world.script("sudo", 'exec "$@"')
    world.script("cargo", f'mkdir -p "$6/bin" && cp {BIN_DIR}/ccs {BIN_DIR}/ccsd "$6/bin"')
    world.export(PATH=str(world.bin))
    return world


def without_tmux_and_claude(world):
    (world.bin / "tmux").unlink()
    (world.bin / "claude").unlink()
    world.script("apt-get", f'[ "$1" = update ] || ln -s {shutil.which("tmux")} {world.bin}')
    world.script("npm", f'mkdir -p "$4/bin" && ln -s {STANDIN} "$4/bin/claude"')


def test_it_builds_ccs_and_starts_the_real_claude(real):
    rust = {
        "PATH": f"{real.env['PATH']}:{Path(shutil.which('cargo')).parent}",
        "CARGO_HOME": os.environ.get("CARGO_HOME", Path.home() / ".cargo"),
        "RUSTUP_HOME": os.environ.get("RUSTUP_HOME", Path.home() / ".rustup"),
        "CARGO_INSTALL_ROOT": real.home / "installed",
        # The other tests are running the binaries in target/debug.
        "CARGO_TARGET_DIR": REPO / "target/install",
    }
    result = real.run(INSTALL, "--debug", "--offline", env=rust, timeout=1800).ok()
    assert {path.name for path in (real.home / "installed/bin").iterdir()} == {"ccs", "ccsd"}
    session = json.loads(result.out.splitlines()[0])
    assert real.entry(session["slug"])["status"] == "idle"
    assert result.out.splitlines()[2].split()[:2] == [session["slug"], "idle"]


def test_it_asks_before_getting_tmux_and_claude(fresh):
    without_tmux_and_claude(fresh)
    terminal = fresh.terminal(INSTALL)
    terminal.expect("tmux is missing")
    terminal.type("y\n")
    terminal.expect("Claude Code is missing")
    assert not (fresh.home / ".local/bin").exists()
    terminal.type("\n")
    assert terminal.wait() == 0, terminal.output
    assert len(fresh.registry()) == 1
    for directory in (".cargo/bin", ".local/bin"):
        assert f'export PATH={fresh.home / directory}:"$PATH"' in terminal.output


def test_no_installs_nothing(fresh):
    without_tmux_and_claude(fresh)
    terminal = fresh.terminal(INSTALL)
    terminal.expect("Go ahead?")
    terminal.type("n\n")
    assert terminal.wait() == 1
    assert not (fresh.bin / "tmux").exists()


def test_a_claude_named_in_the_config_is_not_installed_again(fresh):
    (fresh.bin / "claude").rename(fresh.bin / "my-claude")
    fresh.configure(CCS_CLAUDE_BIN="my-claude")
    assert "missing" not in fresh.run(INSTALL).ok().err


def test_a_newcomer_is_told_at_once_to_finish_the_first_run(fresh):
    fresh.standin(first_run=True, logged_out=True)
    last = fresh.run(INSTALL, env={"CCS_NEW_TIMEOUT": 9999}).ok().err.splitlines()[-1]
    assert "ccs attach" in last and "first-run" in last


def test_someone_logged_out_is_told_to_log_in(fresh):
    fresh.standin(logged_out=True)
    last = fresh.run(INSTALL).ok().err.splitlines()[-1]
    assert "ccs attach" in last and "/login" in last


def test_a_session_that_fails_fails_the_script(fresh):
    fresh.standin(exit_at_start="Error: broken")
    fresh.run(INSTALL).fails(1, "Error: broken", "did not start")


def test_a_macs_stub_of_a_compiler_is_not_taken_for_one(fresh):
    fresh.script("uname", "echo Darwin")
    fresh.script("xcode-select", "exit 2")
    fresh.run(INSTALL).fails(1, "xcode-select --install")
    assert not (fresh.home / ".cargo").exists()
    fresh.script("xcode-select", "echo /Library/Developer/CommandLineTools")
    fresh.run(INSTALL).ok()

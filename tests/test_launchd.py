"""ccs under launchd: a fake one everywhere, and the real one on a Mac."""

import os
import plistlib
import socket

import pytest

from support import new_id, parallel, until
from support.mac import IS_MAC, OVER_SSH, launchctl_calls, linux_only, pretend_mac

DOMAIN = f"gui/{os.getuid()}"


@pytest.fixture
def mac(world):
    return pretend_mac(world)


def install_server(world):
    """Do as `ccs units` says."""
    printed = world.ccs("units", "--dir", "Library/LaunchAgents").ok().out
    world.run("sh", "-c", printed.partition("To enable them:")[2]).ok()


def server_pid(world):
    with world.rpc(hello=False) as client:
        return client.call("hello")["pid"]


def assert_launchd_starts_each_server(world):
    inode = world.socket.stat().st_ino
    session = world.new("--tmp")
    first = server_pid(world)
    assert list(world.ls()) == list(world.ls()) == [session["slug"]]
    until(lambda: not world.processes("ccsd"), "the server to exit")
    assert server_pid(world) != first
    assert world.ls()[session["slug"]]["status"] == "idle"
    assert world.socket.stat().st_ino == inode


@linux_only("way of handing over a socket but launchd's own")
def test_the_printed_steps_make_launchd_start_the_server(mac):
    mac.export(CCS_SERVER_IDLE_MS="200")
    install_server(mac)
    assert_launchd_starts_each_server(mac)
    details = [finding["detail"] for finding in mac.ccs("doctor", "--json").ok().json["findings"]]
    assert "local.ccs.server.plist" in details


@pytest.mark.skipif(not IS_MAC, reason="needs the real launchd")
def test_the_real_launchd_starts_the_server(world):
    world.export(CCS_SERVER_IDLE_MS="200")
    world.ccs("units", "--dir", "out").ok()
    file = world.home / "out/local.ccs.server.plist"
    # With a label and a home of its own, the job meets nothing of the user's.
    job = {**plistlib.loads(file.read_bytes()), "Label": f"local.ccs.test.{new_id()}"}
    job["EnvironmentVariables"]["HOME"] = str(world.home)
    file.write_bytes(plistlib.dumps(job))
    world.socket.parent.mkdir(mode=0o700, exist_ok=True)
    world.run("/bin/launchctl", "bootstrap", DOMAIN, file).ok()
    try:
        assert_launchd_starts_each_server(world)
    finally:
        world.run("/bin/launchctl", "bootout", f"{DOMAIN}/{job['Label']}")


def test_a_socket_that_refuses_is_left_to_launchd_while_that_holds_it(mac):
    mac.export(CCS_SERVER_IDLE_MS="1")
    install_server(mac)
    # One that does not listen gives the same answer as a Mac's whose queue is full.
    mac.socket.unlink()
    with socket.socket(socket.AF_UNIX) as full:
        full.bind(str(mac.socket))
        assert mac.ls() == {}
        until(lambda: not mac.processes("ccsd"))
        assert mac.socket.is_socket()
        findings = mac.ccs("doctor", "--json").fails(1).json["findings"]
        [problem] = [finding for finding in findings if finding["level"] == "problem"]
        assert "launchctl bootstrap" in problem["remedy"]

        (mac.home / ".launchd/local.ccs.server").unlink()
        assert mac.ls() == {}
        until(lambda: not mac.socket.exists(), "the stale socket to go")


@pytest.mark.parametrize("config", ["", "run-shell 'sleep 1'"])
def test_over_ssh_tmux_is_started_once_in_the_login_session(mac, config):
    mac.write(".tmux.conf", f"{config}\n")
    parallel(lambda _: mac.new("--tmp", env=OVER_SSH), range(3))
    loaded, removed = [call for call in launchctl_calls(mac) if call != "managername"]
    assert loaded == f"bootstrap {DOMAIN}"
    assert removed.startswith(f"bootout {DOMAIN}/local.ccs.tmux.")
    assert mac.tmux("show-options", "-sv", "exit-empty") == "off"
    assert not list(mac.home.rglob("*.plist"))


@pytest.mark.parametrize("env", [{}, {**OVER_SSH, "CCS_TMUX_GUI": "off"}])
def test_no_job_is_loaded_at_the_screen_or_when_switched_off(mac, env):
    mac.new("--tmp", env=env)
    assert set(launchctl_calls(mac)) <= {"managername"}


def test_a_job_that_cannot_be_loaded_only_warns(mac):
    mac.write(".launchd/no-login")
    assert "Bootstrap failed" in mac.ccs("new", "--tmp", env=OVER_SSH).ok().err

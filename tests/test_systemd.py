"""The printed units, under a real `systemd --user`."""

import shutil
import stat
from pathlib import Path

import pytest

from support import BIN_DIR, alive, environ, until
from support.load import assert_no_call_is_lost_or_repeated
from support.processes import open_files


def follow(world, steps):
    """Run printed steps as a user would. There is no logind here, so linger is left out."""
    world.script("loginctl", "echo yes")
    world.run("sh", "-ec", steps).ok()


def install(world, directory=".config/systemd/user", ccs="ccs", **env):
    printed = world.run(ccs, "units", "--dir", directory, env=env).ok().out
    follow(world, printed.partition("To enable them:")[2])


def show(world, unit, name):
    return world.systemctl("show", "--value", "-p", name, unit).ok().out.strip()


def cgroup(pid):
    return Path(f"/proc/{pid}/cgroup").read_text().strip()


def is_quiet(world):
    return not world.processes("ccsd") and not world.processes("ccs")


def test_the_socket_starts_the_server_which_logs_to_the_journal_and_exits(systemd):
    install(systemd, CCS_SERVER_IDLE_MS=50)
    assert is_quiet(systemd)
    modes = [stat.S_IMODE(path.stat().st_mode) for path in (systemd.socket.parent, systemd.socket)]
    assert modes == [0o700, 0o600]
    with systemd.rpc(hello=False) as client:
        assert str(client.call("hello")["pid"]) == show(systemd, "ccsd.service", "MainPID")
        # Without the caller's environment, the unit's own PATH has to find claude.
        assert client.call("new", tmp=True, prompt="a secret prompt")["created"]
    until(lambda: show(systemd, "ccsd.service", "ActiveState") == "inactive")
    assert len(systemd.ls()) == 1

    def journal():
        return systemd.run("journalctl", "--user", "-o", "verbose", "-t", "ccsd").out

    until(lambda: "exiting" in journal() and "started a pane" in journal())
    assert "secret" not in journal()
    assert not (systemd.home / ".local/state/ccs/ccsd.log").exists()


def test_no_call_is_lost_or_repeated_around_the_idle_exit(systemd):
    install(systemd, CCS_SERVER_IDLE_MS=1)
    assert_no_call_is_lost_or_repeated(systemd)
    assert show(systemd, "ccsd.socket", "ActiveState") == "active"
    # A client that had to start a server of its own would have taken the socket's path from systemd.
    with systemd.rpc(hello=False) as client:
        assert str(client.call("hello")["pid"]) == show(systemd, "ccsd.service", "MainPID")


@pytest.mark.parametrize("has_scope", [True, False])
def test_sessions_outlive_the_server(systemd, has_scope):
    if not has_scope:
        systemd.script("systemd-run", "exit 1")
    install(systemd, CCS_SERVER_IDLE_MS=200)
    systemd.new(systemd.repo("api"))
    claude, tmux = systemd.entry("api")["pid"], int(systemd.pane("api", "pid"))
    assert cgroup(tmux).endswith(".scope" if has_scope else "ccsd.service")
    for pid in (claude, tmux):
        assert not {"LISTEN_FDS", "LISTEN_PID", "INVOCATION_ID", "JOURNAL_STREAM"} & set(environ(pid))
    listeners = [line.split() for line in Path("/proc/net/unix").read_text().splitlines()]
    inodes = {f"socket:[{fields[6]}]" for fields in listeners if fields[-1] == str(systemd.socket)}
    assert inodes
    assert not inodes & set(open_files(tmux))

    until(lambda: is_quiet(systemd))
    for end in (systemd.kill_server, lambda: systemd.systemctl("stop", "ccsd.service", "ccsd.socket").ok()):
        with systemd.rpc():
            end()
        until(lambda: is_quiet(systemd))
        assert systemd.ls()["api"]["pid"] == claude
    systemd.talk("api", "still there")


def test_the_units_take_over_from_a_server_that_a_client_started(systemd):
    with systemd.rpc():
        [earlier] = systemd.processes("ccsd")
        install(systemd, "elsewhere")
    until(lambda: not alive(earlier))
    with systemd.rpc(hello=False) as client:
        assert str(client.call("hello")["pid"]) == show(systemd, "ccsd.service", "MainPID")


@pytest.mark.home("""it's "100%h" $HOME \\ & more""")
def test_odd_paths_stay_text(systemd):
    programs = systemd.directory("bin")
    for name in ("ccs", "ccsd"):
        shutil.copy(BIN_DIR / name, programs)
    systemd.env.update(CCS_SOCKET=str(systemd.root / "run/100%h $x/s"), CCS_REMOTE_CONTROL="off")
    systemd.env["PATH"] = f"{programs}:{systemd.env['PATH']}"
    install(systemd, CCS_ENGINE_IDLE_KILL_MS=3_600_000)
    follow(systemd, systemd.run("ccs", "hub", "agent").ok().out)
    systemd.systemctl("start", "ccs-reap.service").ok()
    assert show(systemd, "ccsd.service", "ExecMainPID") != "0"
    assert systemd.entry("hub")["cwd"] == str(systemd.home / ".cc-hub")
    systemd.run("ccs", "doctor").ok()


def test_a_unit_whose_server_has_moved_hangs_nobody(systemd):
    programs = systemd.directory("bin")
    for name in ("ccs", "ccsd"):
        shutil.copy(BIN_DIR / name, programs)
    install(systemd, ccs=programs / "ccs")
    (programs / "ccsd").unlink()
    assert "ccsd, which is gone" in systemd.ccs("doctor").fails(1).out
    until(lambda: show(systemd, "ccsd.socket", "ActiveState") == "inactive")
    assert systemd.ls() == {}


def test_the_reapers_timer_puts_a_session_to_sleep(systemd):
    systemd.new(systemd.repo("api"))
    assert "no timer" in systemd.ccs("reap", "--idle", "1h").ok().err
    install(systemd, CCS_ENGINE_IDLE_KILL_MS=1000)
    assert "no timer" not in systemd.ccs("reap", "--idle", "1h").ok().err
    until(lambda: systemd.ls()["api"]["status"] == "asleep")
    systemd.systemctl("stop", "ccs-reap.timer").ok()
    systemd.expect("api", "press Enter")
    systemd.keys("api", "Enter")
    systemd.wait_status("api")


@pytest.mark.home("my 100% home")
@pytest.mark.parametrize("has_socket_unit", [True, False])
def test_the_timer_keeps_the_hub_alive(systemd, has_socket_unit):
    # The units alone must know where claude and the user's tmux server are. /etc/profile resets PATH.
    systemd.systemctl("unset-environment", "TMUX_TMPDIR").ok()
    systemd.systemctl("set-environment", f"TMUX_TMPDIR={systemd.directory('not-this-one')}").ok()
    systemd.write(".bash_profile", "PATH=/usr/bin:/bin\n")
    systemd.standin(remote_control=True)
    systemd.configure(CCS_HUB_AGENT_INTERVAL=2, CCS_SERVER_IDLE_MS=20, CCS_HUB_BACKOFF_MAX=0)
    if has_socket_unit:
        install(systemd)
    follow(systemd, systemd.ccs("hub", "agent").ok().out)
    first = systemd.wait_status("hub")["pid"]
    assert str(BIN_DIR) in environ(first)["PATH"].split(":")

    def new_hub(old):
        return until(lambda: (entry := systemd.entry("hub")) and entry["pid"] != old and entry["pid"])

    systemd.kill(first)
    second = new_hub(first)
    systemd.kill(int(systemd.pane("hub", "pid")), second)
    third = new_hub(second)
    assert cgroup(third).endswith(".scope")
    until(lambda: is_quiet(systemd), "a moment between ticks with no ccs process")
    assert systemd.tmux_sessions() == ["cc/hub"]

    systemd.ccs("hub", "status").ok()
    services = ["ccsd.service", "ccsd.socket"] if has_socket_unit else []
    systemd.systemctl("stop", "local-ccs-hub.timer", "local-ccs-hub.service", *services).ok()
    assert systemd.wait_status("hub")["pid"] == third
    systemd.ccs("hub", "down").ok()
    systemd.systemctl("start", "local-ccs-hub.service").ok()
    assert systemd.tmux_sessions() == []


def test_a_session_outlives_the_users_own_service_that_started_it(systemd):
    variables = [f"--setenv={name}={value}" for name, value in systemd.environment().items()]
    command = ["sh", "-c", '"$0" new "$1" && touch "$2" && exec sleep 600', BIN_DIR / "ccs"]
    started = systemd.root / "started"
    systemd.run(
        "systemd-run", "--user", "-u", "board", *variables, *command, systemd.repo("api"), started
    ).ok()
    until(started.exists)
    claude = systemd.entry("api")["pid"]
    systemd.systemctl("stop", "board").ok()
    assert alive(claude)

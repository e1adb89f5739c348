"""What `ccs units`, `ccs hub agent` and `ccs skill` print."""

import plistlib

import pytest

from support import BIN_DIR, REPO
from support.mac import linux_only

ODD_HOME = """a <b> & 'c' "100%" $d"""


def agent(world, *args, **options):
    return world.ccs("hub", "agent", *args, **options)


@linux_only("systemd")
def test_units_are_printed_and_nothing_is_enabled(world):
    world.script("systemctl", f"touch {world.root}/called")
    result = world.ccs("units", env={"ANTHROPIC_API_KEY": "secret"}).ok()
    assert f"ListenStream={world.socket}\n" in result.out
    assert f"ExecStart={BIN_DIR}/ccsd\n" in result.out
    assert "reap" not in result.out
    assert "secret" not in result.out
    assert "systemctl --user enable --now ccsd.socket" in result.err
    agent(world).ok()
    assert not (world.root / "called").exists()
    assert not (world.home / ".config/systemd").exists()


@linux_only("systemd")
def test_the_reapers_limit_is_carried_only_from_the_environment(world):
    carried = "Environment=CCS_ENGINE_IDLE_KILL_MS=600000\n"
    world.ccs("units", "--dir", "out", env={"CCS_ENGINE_IDLE_KILL_MS": 600000}).ok()
    assert carried in (world.home / "out/ccs-reap.service").read_text()
    assert "disable --now ccs-reap.timer" in world.ccs("units", "--dir", "out").ok().err
    world.configure(CCS_ENGINE_IDLE_KILL_MS=600000)
    assert "ccs-reap.timer" in world.ccs("units", "--dir", "out").ok().out
    assert carried not in (world.home / "out/ccs-reap.service").read_text()


@linux_only("systemd")
def test_refusals_write_nothing(world):
    foreign = world.write("out/ccsd.socket", "[Socket]\n")
    world.ccs("units", "--dir", "out").fails(1, "~/out/ccsd.socket")
    assert (list(foreign.parent.iterdir()), foreign.read_text()) == ([foreign], "[Socket]\n")
    world.ccs("units", "--dir", "new", env={"TMUX_TMPDIR": "/x\nExecStart=y"}).fails(1, "control")
    world.ccs("units", "--dir", "new", env={"CCS_SOCKET": "/" + "x" * 108}).fails(1, "too long")
    world.ccs("units", "--dir", "new", env={"CCS_SOCKET": "/it's"}).fails(1, "quotes")
    world.ccs("units", "--dir", "new", env={"CCS_NEW_TIMEOUT": "x"}).fails(2)
    assert not (world.home / "new").exists()


@linux_only("systemd")
def test_the_hubs_units(world):
    link = world.bin / "ccs"
    link.symlink_to(BIN_DIR / "ccs")
    both = world.run("ccs", "hub", "agent", "--print", env={"CCS_TMUX_BIN": "gone"}).ok().out
    for suffix in ("service", "timer"):
        assert f"# --- {world.home}/.config/systemd/user/local-ccs-hub.{suffix} ---\n" in both
    expected = [f"ExecStart=/bin/bash -lc 'exec {link} hub up --quiet'", "Type=oneshot", "KillMode=process"]
    expected += ["OnStartupSec=1min", "OnUnitActiveSec=300", "Unit=local-ccs-hub.service"]
    assert set(expected) < set(both.splitlines())
    assert f"Environment=PATH={world.bin}:" in both
    assert "[Timer]" not in agent(world, "--print", "--autostart", "login").ok().out
    agent(world, "--print", "--autostart", "login", "--unit", "timer").fails(2)
    agent(world, "--autostart", "off").fails(1)
    agent(world, "--autostart", "maybe").fails(2)
    agent(world, env={"CCS_HUB_AGENT_INTERVAL": 0}).fails(2)


@pytest.mark.home(ODD_HOME)
def test_the_plists_parse(world):
    env = {"XDG_RUNTIME_DIR": None, "CCS_ENGINE_IDLE_KILL_MS": 600000}
    world.ccs("units", "--for", "launchd", "--dir", "out", env=env).ok()
    jobs = {path.stem: plistlib.loads(path.read_bytes()) for path in (world.home / "out").iterdir()}
    assert {name: job["Label"] for name, job in jobs.items()} == {name: name for name in jobs}
    server, reaper = jobs["local.ccs.server"], jobs["local.ccs.reap"]
    path = str(world.home / ".local/state/ccs/ccsd.sock")
    assert server["Sockets"] == {"Listeners": {"SockPathName": path, "SockPathMode": 0o600}}
    assert (server["ProgramArguments"], server["AbandonProcessGroup"]) == ([f"{BIN_DIR}/ccsd"], True)
    assert server["ThrottleInterval"] == 1
    assert (reaper["ProgramArguments"][1:], reaper["StartInterval"]) == (["reap", "--yes", "--quiet"], 60)
    assert reaper["EnvironmentVariables"]["CCS_ENGINE_IDLE_KILL_MS"] == "600000"

    def hub(*args):
        return plistlib.loads(agent(world, "--for", "launchd", "--print", *args).ok().out.encode())

    job = hub()
    assert (job["Label"], job["RunAtLoad"], job["StartInterval"]) == ("local.ccs.hub", True, 300)
    assert job["StandardOutPath"] == job["StandardErrorPath"] == str(world.home / ".cc-hub/agent.log")
    assert "StartInterval" not in hub("--autostart", "login")
    world.standin(remote_control=True)
    world.run(*job["ProgramArguments"], env=job["EnvironmentVariables"]).ok()
    assert world.tmux_sessions() == ["cc/hub"]


def test_the_skill_is_printed_as_it_is(world):
    printed = world.ccs("skill").ok().out
    assert printed == (REPO / "clients/skill/SKILL.md").read_text()
    assert printed.startswith("---\nname: ccs\ndescription: ")

"""`ccs doctor`."""

import json
import shutil
import signal
import socket
import threading

import pytest

from support import BIN_DIR, find, need, processes
from support.mac import linux_only


def findings(world, code, **options):
    result = world.ccs("doctor", "--json", **options)
    assert (result.code, result.json["ok"]) == (code, code == 0), result
    return result.json["findings"]


def problem(world, check, code=1, **options):
    """Return the one problem that doctor finds, which must be with `check`."""
    [found] = [finding for finding in findings(world, code, **options) if finding["level"] == "problem"]
    assert found["check"] == check
    assert found["remedy"]
    return found


def mend(world, found):
    world.run("sh", "-ec", found["remedy"]).ok()
    findings(world, 0)


def test_a_sound_machine_passes_and_nothing_is_changed(world):
    before = set(find(world.root, "*"))
    details = {finding["check"]: finding["detail"] for finding in findings(world, 0)}
    assert list(details) == [
        "config",
        "ccs",
        "tmux",
        "git",
        "claude",
        "login",
        "hooks",
        "registry",
        "socket",
        "server",
        "units",
        "hub",
    ]
    assert world.tmux("-V") in details["tmux"]
    assert "(Claude Code)" in details["claude"]
    made = {path.name for path in set(find(world.root, "*")) - before}
    assert {name for name in made if not name.startswith("tmux-")} <= {
        ".standin",
        "log.jsonl",
        ".launchd",
        "log",
    }
    assert not world.processes("ccsd")
    assert "~/.claude/sessions" in world.ccs("doctor").ok().out


def test_the_registry_has_the_shape_that_ccs_reads_until_a_field_goes(either):
    either.new("--tmp")
    [entry] = either.registry()
    with either.rpc() as client:
        details = {finding["check"]: finding["detail"] for finding in client.call("doctor")["findings"]}
    assert details["registry"].startswith("1 running")
    assert "held by ccsd" in details["socket"]
    either.edit_entry(entry["pid"], cwd=None)
    assert "`cwd`" in problem(either, "registry")["detail"]


@pytest.mark.parametrize(
    ("env", "check", "remedy"),
    [
        ({"CCS_TMUX_BIN": "gone"}, "tmux", "tmux"),
        ({"CCS_CLAUDE_BIN": "gone"}, "claude", "install"),
        ({"CCS_NEW_TIMEOUT": "soon"}, "config", "unset CCS_NEW_TIMEOUT"),
        ({"CCS_SOCKET": "x" * 200}, "socket", "CCS_SOCKET"),
    ],
)
def test_it_reports_what_stops_other_verbs(world, env, check, remedy):
    code = 2 if check == "config" else 1
    assert remedy in problem(world, check, code, env=env)["remedy"]
    assert remedy in world.ccs("doctor", env=env).fails(code).out


def test_tools_and_config(world):
    findings(world, 0, env={"CCS_GIT_BIN": "gone"})
    old = world.script("old-tmux", '[ "$1" = -V ] && echo "tmux 2.9a" || exec tmux "$@"')
    assert "older" in problem(world, "tmux", env={"CCS_TMUX_BIN": old})["detail"]
    other = world.script("ccs", "echo 0.0.3")
    assert str(other) in problem(world, "ccs")["detail"]
    other.unlink()
    world.standin(logged_out=True)
    assert problem(world, "login")["remedy"] == "claude auth login"
    world.standin()
    world.configure(CCS_JQ_BIN="jq")
    assert "config:1" in problem(world, "config")["detail"]


def test_a_socket_that_cannot_be_used(world):
    world.write(world.socket, "mine")
    mend(world, problem(world, "socket"))
    world.socket.parent.chmod(0o777)
    mend(world, problem(world, "socket"))


def test_a_server_that_hangs(world):
    with world.rpc():
        [server] = world.processes("ccsd")
        processes.send_signal([server], signal.SIGSTOP)
        assert str(server) in problem(world, "server", env={"CCS_COMMAND_TIMEOUT": 3})["remedy"]


def test_a_server_of_another_version(world):
    world.socket.parent.mkdir(mode=0o700)
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(world.socket))
        listener.listen()

        def answer():
            with listener.accept()[0] as connection:
                connection.recv(4096)
                connection.sendall(b'{"id":1,"result":{"version":"0.0.1","pid":7}}\n')

        threading.Thread(target=answer, daemon=True).start()
        assert "0.0.1" in problem(world, "server")["detail"]


@pytest.mark.home("my 100% home")
@linux_only("systemd")
def test_stale_units_and_linger(world):
    world.script("systemctl", "true")
    world.script("loginctl", "echo yes")
    moved = world.directory("old place")
    for name in ("ccs", "ccsd"):
        shutil.copy(BIN_DIR / name, moved)
    world.run(moved / "ccs", "units", "--dir", ".config/systemd/user").ok()
    findings(world, 0)
    assert "listens on" in problem(world, "units", env={"CCS_SOCKET": world.root / "run/s"})["detail"]
    (moved / "ccsd").unlink()
    mend(world, problem(world, "units"))

    world.ccs("hub", "down").ok()
    unit = world.run(moved / "ccs", "hub", "agent", "--print", "--unit", "service").ok().out
    world.write(".config/systemd/user/local-ccs-hub.service", unit)
    findings(world, 0)
    (moved / "ccs").unlink()
    found = problem(world, "units")
    assert f"{moved}/ccs, which is gone" in found["detail"]
    mend(world, found)

    (world.bin / "claude").rename(moved / "claude")
    stale = findings(world, 1, env={"PATH": f"{moved}:{world.env['PATH']}"})
    assert sum("no longer finds claude" in finding["detail"] for finding in stale) == 2
    (moved / "claude").rename(world.bin / "claude")
    world.script("loginctl", "echo no")
    assert problem(world, "linger")["remedy"] == "loginctl enable-linger"


def test_the_hub_and_its_settings(world):
    world.ccs("hub", "up").fails(10)
    mend(world, problem(world, "hub"))
    world.exit("hub")
    mend(world, problem(world, "hub"))
    allowed = ["Bash(ccs new:*)", "Bash(ccs ls *)", "Bash(ccs agents:*)"]
    world.write(".cc-hub/.claude/settings.json", json.dumps({"permissions": {"allow": allowed}}))
    lacking = problem(world, "hub-settings")["detail"].partition("lacks ")[2]
    assert lacking == '"Bash(ccs restore:*)", "Bash(ccs resolve:*)"'


@pytest.mark.parametrize(
    ("shell", "file", "line", "what"),
    [
        ("bash", ".bashrc", "alias claude='KEY=s3cret claude'", "an alias"),
        ("bash", ".bashrc", 'claude() { KEY=s3cret command claude "$@"; }', "a function"),
        ("zsh", ".zshrc", "alias claude='KEY=s3cret claude'", "an alias"),
        ("zsh", ".zshrc", 'claude() { KEY=s3cret command claude "$@" }', "a function"),
        ("fish", ".config/fish/config.fish", "alias claude='env KEY=s3cret claude'", "a function"),
    ],
)
def test_a_claude_that_only_the_shell_knows_is_explained(world, shell, file, line, what):
    need(shutil.which(shell), shell)
    world.export(SHELL=shutil.which(shell))
    world.write(".bash_profile", ". ~/.bashrc")
    world.write(file, "echo function\n")
    assert [finding["level"] for finding in findings(world, 0) if finding["check"] == "claude"] == ["ok"]
    world.write(file, f"{line}\n")
    # At a terminal, an interactive shell would try to take that over.
    terminal = world.terminal("ccs", "doctor", columns=400)
    assert terminal.wait() == 0
    assert f"in {shell}, claude is {what}" in terminal.output and "s3cret" not in terminal.output


def test_the_words_of_a_plain_alias_move_into_the_config(world):
    (world.bin / "claude").rename(world.directory("local") / "claude")
    world.write(".bash_profile", ". ~/.bashrc")
    world.write(".bashrc", "alias claude='~/work/local/claude --effort high'\n")
    mend(world, problem(world, "claude"))
    world.new("--tmp")
    assert "--effort high" in " ".join(world.launches()[0]["argv"])


def test_hooks_that_are_off_are_noted(world):
    def hooks(**options):
        return next(finding for finding in findings(world, 0, **options) if finding["check"] == "hooks")

    assert hooks()["level"] == "ok"
    settings = world.write(".claude/settings.json", '{"disableAllHooks": true}')
    assert hooks()["level"] == "note" and f"disableAllHooks in {settings}" in hooks()["detail"]
    project = world.directory("api")
    world.write(project / ".claude/settings.local.json", '{"disableAllHooks": false}')
    assert hooks(cwd=project)["level"] == "ok"


def test_an_older_hub_is_told_what_it_lacks_for_answering(world):
    def advice():
        findings = world.ccs("doctor", "--json").json["findings"]
        return {
            one["check"]: one for one in findings if one["check"].startswith("hub-") and one["level"] != "ok"
        }

    world.ccs("hub", "up").fails(10)
    assert advice() == {}
    allowed = [f"Bash(ccs {verb}:*)" for verb in ("new", "restore", "ls", "agents", "resolve", "read")]
    world.write(".cc-hub/.claude/settings.json", json.dumps({"permissions": {"allow": allowed}}))
    world.write(".cc-hub/.claude/skills/ccs/SKILL.md", "Never answer another session's dialog.")
    settings, skill = advice().values()
    assert settings["level"] == "note" and settings["detail"].endswith(
        '"Bash(ccs wait:*)", "Bash(ccs answer:*)"'
    )
    world.run("sh", "-c", skill["remedy"]).ok()
    assert list(advice()) == ["hub-settings"]

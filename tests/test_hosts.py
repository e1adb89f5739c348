"""Several machines: `--host`, `host:slug` and `--all-hosts`, through real ssh to real sshds on loopback."""

import contextlib
import json
import shlex

import pytest

from support import BIN_DIR, World, until
from support.earlier import earlier_release
from support.screen import Screen
from support.ssh import Host

# Only a host that never answers costs this long.
QUICK = {"CCS_SSH_TIMEOUT": 2}


@pytest.fixture
def add_host(world):
    """Gives a function that adds a machine to `world`'s CCS_HOSTS."""
    names = []
    config = shlex.quote(str(world.home / "ssh_config"))
    world.configure(CCS_SSH_BIN=world.script("own-ssh", f'exec ssh -F {config} "$@"'), CCS_SSH_TIMEOUT=60)
    with contextlib.ExitStack() as stack:

        def add(name, programs=None):
            there = stack.enter_context(World())
            if programs:
                there.export(PATH=f"{programs}:{there.env['PATH']}")
            names.append(name)
            world.configure(CCS_HOSTS=",".join(names))
            return Host(there, world, name)

        yield add


def start(world, name, *args):
    """Start a session with the ccs of that world's PATH."""
    return world.run("ccs", "new", world.repo(name), *args).ok().json


def test_a_verb_acts_on_the_machine_that_is_named_and_on_no_other(world, add_host):
    box, other = add_host("box"), add_host("other")
    for machine in (world, other.world):
        start(machine, "api")
    path = box.world.repo("api")
    assert world.new("api", "--host", "box")["path"] == str(path)
    assert world.ccs("send", "box:api", "--wait", "héllo $HOME").ok().out == "echo: héllo $HOME\n"
    assert world.ccs("wait", "box:api", "--json").ok().json["sessions"][0]["outcome"] == "done"
    assert list(world.ls("--host", "box")) == ["api"]
    assert (box.world.messages(), other.world.messages(), world.messages()) == (["héllo $HOME"], [], [])

    for words in (
        ["wait", "box:api", "api"],
        ["wait", "box:api", "other:api"],
        ["kill", "box:api", "--host", "other"],
    ):
        world.ccs(*words).fails(2, "more than one machine")
    world.ccs("kill", "unknown:api").fails(1)
    world.ccs("new", ".", "--host", "box").fails(2, "means nothing on box")
    assert "ccs restore --host box api" in world.ccs("kill", "box:api").ok().out
    assert [machine.tmux_sessions() for machine in (box.world, other.world, world)] == [
        [],
        ["cc/api"],
        ["cc/api"],
    ]
    # All of that took one login.
    assert len(box.network.ends) == 2
    assert not other.commands.exists()


def test_a_host_is_no_option_and_comes_after_the_verb(world, add_host):
    ran = world.root / "ran"
    env = {"CCS_SSH_BIN": world.script("noting-ssh", f"touch {ran}")}
    for name in ("-V", "-oBatchMode=yes", "me@-V", "a b", "a;b", ""):
        world.ccs("ls", f"--host={name}", env=env).fails(2, "not a host name")
    world.ccs("ls", "--all-hosts", env={**env, "CCS_HOSTS": "box,-V"}).fails(2, "CCS_HOSTS")
    world.ccs("ls", "--all-hosts", env=env).fails(2, "CCS_HOSTS")
    # A permission rule such as `Bash(ccs hub down:*)` would not match these.
    for words in ("--host box kill api", "hub --host box down", "--host=box hub down"):
        world.ccs(*words.split(), env=env).fails(2, "after the verb")
    for verb in ("units", "hub agent", "completions bash", "skill"):
        world.ccs(*verb.split(), "--host", "box", env=env).fails(2, "ssh box ccs")
    assert not ran.exists()


def test_the_other_machine_has_its_own_environment_and_hints_lead_there(world, add_host):
    box = add_host("box")
    box.world.configure(CCS_NONSENSE=1)
    box.world.repo("api")
    mine = {"MY_SECRET": "only-here", "CCS_PREFIX": "mine/"}
    assert "box: " in world.ccs("new", "box:api", env=mine).ok().err
    assert box.world.tmux_sessions() == ["cc/api"]
    assert "only-here" not in json.dumps(box.world.launches()) + box.received.read_text()

    world.ccs("kill", "box:nothing-like-it").fails(1, "box: session", "--host box")
    box.world.type("api", "RUN touch x")
    box.world.wait_status("api", "waiting")
    world.ccs("wait", "box:api").fails(5, "--host box api")
    assert "--host box" in world.ccs("hub", "status", "--host", "box").fails(12).err
    doctor = world.ccs("doctor", "--host", "box").out
    assert str(box.world.root) in doctor and str(world.root) not in doctor
    assert world.ccs("status", "--host", "box").ok().out == "1 needs you\n"

    def offered(line):
        return world.ccs("completions", "fish", f"--line=ccs {line}").ok().out.split()[1:]

    start(world, "web")
    assert offered("kill --host box ") == ["api"]
    assert offered("kill box:") == ["box:api"]
    assert offered("new --host box ") == offered("new box:") == []
    assert offered("ls --host ") == ["box"]


def test_an_agent_is_an_agent_on_the_other_machine_too(real, add_host):
    box = add_host("box")
    box.world.repo("api")
    real.write(".claude/settings.json", '{"permissions": {"allow": ["Bash(ccs new:*)"]}}')
    # The session has no network of its own, and goes through the login that this leaves open.
    real.ccs("ls", "--host", "box").ok()
    real.new(real.directory("agent"))
    real.talk("agent", "RUN ccs new --host box api --permission-mode acceptEdits")
    assert "an agent may not" in real.api_log("tool_result")[-1]["results"][0]
    assert box.world.tmux_sessions() == []
    real.new("box:api", "--permission-mode", "acceptEdits")


def test_a_command_that_the_other_machine_gives_runs_only_there(world, add_host):
    box = add_host("box")
    start(box.world, "api", "--", "remember this")
    world.ccs("wait", "box:api").ok()
    world.ccs("kill", "box:api").ok()
    assert "--host box" in world.ccs("history", "--in", "box:api").ok().out
    assert "--host box" in world.ccs("restore", "box:api").ok().out
    terminal = world.terminal("ccs", "history", "--host", "box", "--pick")
    terminal.expect("Bring back which?")
    terminal.type("1\n")
    assert terminal.wait() == 0, terminal.output
    assert (box.world.tmux_sessions(), world.tmux_sessions()) == (["cc/api"], [])


def test_attach_shows_the_session_over_there(world, add_host):
    box = add_host("box")
    for machine in (world, box.world):
        start(machine, "api")
    box.world.type("api", "RUN touch x")
    box.world.wait_status("api", "waiting")
    for words in (["box:api"], ["--next", "--all-hosts"]):
        terminal = world.terminal("ccs", "attach", *words)
        until(lambda: box.world.tmux("list-clients", "-F", "#{session_name}") == "cc/api")
        assert world.tmux("list-clients") == ""
        box.world.tmux("detach-client", "-s", "cc/api")
        assert terminal.wait() == 0


def test_the_list_has_the_others_while_one_host_hangs_and_one_is_old(world, add_host):
    box, hung, old = add_host("box"), add_host("hung"), add_host("old", earlier_release())
    hung.network.is_silent = True
    for machine, name in ((world, "here"), (box.world, "api"), (old.world, "web")):
        start(machine, name)
    listing = world.terminal("ccs", "ls", "--all-hosts")
    for name in ("here", "box:api", "old:web"):
        listing.expect(name)
    assert listing.process.poll() is None

    result = world.ccs("ls", "--all-hosts", "--json", env=QUICK).ok()
    assert [(row["slug"], row["host"]) for row in result.json] == [
        ("here", None),
        ("box:api", "box"),
        ("old:web", "old"),
    ]
    assert "cannot reach hung" in result.err
    assert "No sessions." not in world.ccs("ls", "--all-hosts", "--label", "no=match", env=QUICK).ok().out
    assert world.ccs("status", "--all-hosts", env=QUICK).ok().out == "3 idle, 1 offline\n"
    assert world.ccs("kill", "hung:x", "--json", env=QUICK).fails(1).json["error"]["code"] == "unreachable"

    assert world.ccs("send", "old:web", "--wait", "hello").ok().out == "echo: hello\n"
    assert "echo: hello" in world.ccs("read", "old:web").ok().out
    old.world.repo("more")
    world.ccs("new", "old:more", "--effort", "low").fails(1, "old: ", "earlier release", "effort")
    world.ccs("diff", "old:web").fails(1, "earlier release")
    assert world.new("old:more")["slug"] == "more"
    for verb in ("wait old:web", "gc --host old", "reap --host old", "restore --host old", "kill old:more"):
        world.ccs(*verb.split()).ok()
    scratch = world.new("--tmp", "--host", "old")["slug"]
    world.ccs("promote", f"old:{scratch}", "kept").fails(2, "means nothing on old")
    assert "is now kept" in world.ccs("promote", f"old:{scratch}", "old:~/kept").ok().out
    assert (old.world.home / "kept").is_dir()
    world.terminal("ccs", "new", "old:web", "--attach")
    until(lambda: old.world.ls()["web"]["attached"], "a viewer")
    assert world.ccs("version", "--host", "old").ok().out == "0.1.0+237a277\n"
    assert old.world.messages() == ["hello"]


def test_a_host_whose_ccs_hangs_or_is_missing_is_named(world, add_host):
    box = add_host("box")
    world.ccs("ls", "--host", "box").ok()
    box.world.script("ccs", "exec sleep 600")
    world.ccs("ls", "--host", "box", env=QUICK).fails(1, "cannot reach box: no answer within 2 s")
    box.world.script("ccs", "exec no-such-ccs")
    world.ccs("ls", "--host", "box").fails(1, "not found", "install ccs on box")
    box.world.script("ccs", f'echo Welcome; exec {BIN_DIR}/ccs "$@"')
    world.ccs("ls", "--host", "box").fails(1, "cannot reach box", "print nothing")


def test_watch_names_each_machine_and_tells_of_one_that_goes(world, add_host):
    box = add_host("box")
    start(world, "here")
    start(box.world, "api")
    watch = world.spawn("ccs", "watch", "--all-hosts")
    events = map(json.loads, watch.stdout)

    def expect_snapshot(*names):
        snapshots = (event["sessions"] for event in events if event["event"] == "snapshot")
        assert any([row["slug"] for row in rows] == list(names) for rows in snapshots)

    expect_snapshot("here", "box:api")
    start(box.world, "web")
    added = next(event for event in events if event["event"] == "added")["session"]
    assert (added["slug"], added["host"]) == ("box:web", "box")
    box.network.cut()
    assert next(event for event in events if event["event"] == "error")["host"] == "box"
    expect_snapshot("here", "box:api", "box:web")


def test_top_recovers_when_a_host_returns_and_acts_on_the_right_one(world, add_host):
    box, hung, old = add_host("box"), add_host("hung"), add_host("old", earlier_release())
    for machine in (world, box.world, hung.world, old.world):
        start(machine, "api")
    hung.network.is_silent = True
    top = Screen(world, "CCS_SSH_TIMEOUT=4 ccs top --all-hosts")
    top.expect_rows(">api", "box:api", "old:api")
    top.expect("^cannot reach hung")
    hung.network.is_silent = False
    top.expect_rows(">api", "box:api", "hung:api", "old:api")
    top.until(lambda: "cannot reach" not in "".join(top.lines))

    box.network.is_silent = True
    box.network.cut()
    top.expect(r"box:api +offline")
    box.network.is_silent = False
    top.expect(r"box:api +idle")
    top.keys("-l", "old:api")
    top.keys("C-s", "h", "i", "Enter")
    top.expect("echo: hi")
    top.keys("C-u")
    top.keys("-l", "hung:api")
    top.keys("C-k", "y")
    top.expect("ended hung:api")
    machines = (world, box.world, hung.world, old.world)
    assert [len(machine.ls()) for machine in machines[:3]] == [1, 1, 0]
    assert [machine.messages() for machine in machines] == [[], [], [], ["hi"]]

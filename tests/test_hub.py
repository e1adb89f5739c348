"""The hub. Remote Control cannot connect offline, so its states are tested with the stand-in."""

import json
import re
import signal
import time

import pytest

from support import alive, parallel, until

UP_KEYS = [
    "slug",
    "state",
    "sessionId",
    "previousSessionId",
    "path",
    "tmux",
    "bridge",
    "transcript",
    "created",
]
STATUS_KEYS = ["slug", "state", "sessionId", "tmux", "path", "bridge", "remoteControl", "restarts", "paused"]
NO_WAIT = {"CCS_HUB_RC_TIMEOUT": 0}
NO_RC = {"CCS_REMOTE_CONTROL": "off"}


@pytest.fixture
def linked(world):
    """A world with a claude.ai login, whose Remote Control connects."""
    world.standin(remote_control=True)
    return world


def up(world, *args, **options):
    return world.ccs("hub", "up", *args, **options)


def state(world, **options):
    result = world.ccs("hub", "status", "--json", **options)
    return result.json["state"], result.code


def hub_file(world, name):
    return world.home / ".cc-hub" / name


def events(world):
    return [json.loads(line)["event"] for line in hub_file(world, "hub.log").read_text().splitlines()]


def crash(world):
    world.kill(world.entry("hub")["pid"])
    until(lambda: world.ls()["hub"]["status"] == "stopped")


def lose_link(world):
    """Leave a hub that has had a turn and has no link, where the next one would get a link."""
    world.standin(remote_control=True)
    up(world).ok()
    world.talk("hub", "remember this")
    world.standin(remote_control="never")
    world.ccs("hub", "restart", "--resume", env=NO_WAIT).fails(10)
    return world.wait_status("hub")


def test_the_first_start(linked):
    assert state(linked) == ("absent", 12)
    assert not hub_file(linked, "").exists()
    hub = up(linked).ok().json
    assert list(hub) == UP_KEYS
    assert (hub["slug"], hub["tmux"], hub["state"], hub["created"]) == ("hub", "cc/hub", "healthy", True)
    assert hub["bridge"] == linked.entry("hub")["bridgeSessionId"]
    assert hub["path"] in linked.trusted()
    [launch] = linked.launches()
    assert launch["argv"][:6] == ["-n", "hub", "--session-id", hub["sessionId"], "--remote-control", "hub"]

    status = linked.ccs("hub", "status", "--json").ok().json
    assert list(status) == STATUS_KEYS
    assert (status["sessionId"], status["restarts"], status["paused"]) == (hub["sessionId"], 1, False)
    rows = [line.split()[0] for line in linked.ccs("hub", "status").ok().out.splitlines()]
    assert rows == ["slug", "state", "tmux", "path", "sessionId", "bridge", "RC"]
    stored = json.loads(hub_file(linked, "state.json").read_text())
    assert list(stored) == ["restarts", "sessionId", "previousSessionId", "startedAt"]
    line = json.loads(hub_file(linked, "hub.log").read_text())
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", line.pop("ts"))
    assert line == {"event": "start", "detail": f"sessionId={hub['sessionId']}"}
    rules = json.loads(hub_file(linked, ".claude/settings.json").read_text())["permissions"]
    assert {"Bash(ccs new:*)", "Bash(ccs wait:*)", "Bash(ccs read:*)"} < set(rules["allow"])
    assert {f"Bash(ccs {verb}:*)" for verb in ("kill", "merge", "discard", "trust")} < set(rules["ask"])
    assert rules["deny"] == ["Bash(ccs hub down:*)", "mcp__ccs__hub_down"]
    assert "restore --last" in hub_file(linked, "CLAUDE.md").read_text()


def test_the_users_files_stay_and_a_broken_state_file_stops_nothing(linked):
    for name in ("CLAUDE.md", ".claude/settings.json", "state.json"):
        linked.write(hub_file(linked, name), "{}" if "settings" in name else "mine")
    assert "state.json" in up(linked).ok().err
    assert hub_file(linked, "CLAUDE.md").read_text() == "mine"
    assert hub_file(linked, ".claude/settings.json").read_text() == "{}"


@pytest.mark.parametrize("command", [["up", "--quiet"], ["status"]])
def test_a_healthy_hub_costs_one_tmux_call_and_no_claude(linked, command):
    up(linked).ok()
    linked.talk("hub", "hello")
    calls = linked.root / "calls"
    tmux = linked.script("counting-tmux", f'echo call >>{calls}; exec tmux "$@"')
    before = len(linked.standin_log("query")), events(linked)
    result = linked.ccs("hub", *command, env={"CCS_TMUX_BIN": tmux}).ok()
    assert (result.out == "", result.err) == (command[0] == "up", "")
    assert calls.read_text() == "call\n"
    assert (len(linked.standin_log("query")), events(linked)) == before


def test_a_healthy_busy_or_renamed_hub_is_left_alone(linked):
    hub = up(linked).ok().json
    assert up(linked, "--force").ok().json == {**hub, "created": False}
    linked.type("hub", f"HOLD {linked.root}/go")
    linked.wait_status("hub", "busy")
    assert up(linked).ok().json["created"] is False
    linked.tmux("rename-session", "-t", "=cc/hub", "cc/boss")
    assert up(linked).ok().json["tmux"] == "cc/boss"
    assert len(linked.launches()) == 1


@pytest.mark.parametrize(
    ("behaviour", "code"),
    [({"remote_control": 300}, 0), ({"remote_control": "never"}, 10), ({"exit_at_start": True}, 1)],
)
def test_ten_concurrent_calls_start_one_hub(world, behaviour, code):
    world.standin(**behaviour)
    # The first call is held until the other nine wait their turn, so that all ten do overlap.
    gate, queue = world.root / "gate", world.write(world.root / "queue", "")
    env = {"CCS_FAILPOINT": f"hub-ended:{gate},hub-queued:{queue}", "CCS_HUB_RC_TIMEOUT": 1 if code else 45}
    callers = [world.spawn("ccs", "hub", "up", env=env) for _ in range(10)]
    queued = queue.with_suffix(".reached")
    until(lambda: queued.exists() and len(queued.read_text()) == 9)
    gate.touch()
    results = parallel(world.finish, callers)
    assert [result.code for result in results] == [code] * 10
    assert len(world.launches()) == 1
    assert sum('"created":true' in result.out for result in results) == (code != 1)


def test_a_dead_hub_starts_afresh_in_its_own_pane(linked):
    first = up(linked).ok().json
    pane = linked.pane("hub")
    split = linked.tmux("split-window", "-d", "-P", "-F", "#{pane_pid}", "-t", pane, "sleep 600")
    crash(linked)
    assert state(linked) == ("stopped", 11)
    second = up(linked).ok().json
    assert second["previousSessionId"] == first["sessionId"] != second["sessionId"]
    assert linked.pane("hub") == pane
    assert alive(int(split))

    linked.tmux("kill-pane", "-t", pane)
    assert up(linked).ok().json["created"]
    assert (state(linked), linked.tmux_sessions()) == (("healthy", 0), ["cc/hub"])
    linked.ccs("hub", "down").ok()
    assert alive(int(split))


def test_what_runs_in_a_dead_hubs_pane_is_not_ended(linked):
    up(linked).ok()
    crash(linked)
    linked.type("hub", "sleep 600")
    [job] = until(lambda: linked.processes("sleep"))
    up(linked).fails(1, "sleep")
    assert linked.ccs("hub", "status", "--json").json["restarts"] == 1
    assert "sleep" in linked.ccs("hub", "down").ok().err
    assert alive(job)


def test_a_paused_hub_stays_down(linked):
    linked.ccs("hub", "down").ok()
    hub = up(linked, "--force").ok().json
    pid = linked.entry("hub")["pid"]
    assert linked.ccs("hub", "down", "--json").ok().json["previousSessionId"] == hub["sessionId"]
    assert not alive(pid)
    assert (state(linked), linked.tmux_sessions()) == (("paused", 14), [])
    assert up(linked).fails(14, "--force").out == ""
    quiet = up(linked, "--quiet").fails(14)
    assert (quiet.out, quiet.err, len(linked.launches())) == ("", "", 1)
    assert linked.ccs("hub", "restart").ok().json["previousSessionId"] == hub["sessionId"]
    assert events(linked) == ["paused", "resumed", "start", "paused", "resumed", "restart"]


def age_starts(world, seconds):
    path = hub_file(world, "state.json")
    stored = json.loads(path.read_text())
    path.write_text(json.dumps({**stored, "restarts": [at - seconds for at in stored["restarts"]]}))


@pytest.mark.parametrize("way_out", [["up", "--force"], ["restart"]])
def test_a_hub_that_dies_at_every_start_is_given_up_on_for_good(linked, way_out):
    linked.standin(remote_control=True, exit_at_start="Error: no luck")
    for _ in range(3):
        up(linked, "--quiet").fails(1, "no luck")
        age_starts(linked, 300)
    age_starts(linked, 86400)
    linked.standin(remote_control=True)
    assert state(linked) == ("needs-attention", 15)
    for _ in range(2):
        assert up(linked, "--quiet").fails(15, "hub up --force").out == ""
    assert (len(linked.launches()), events(linked).count("backoff")) == (3, 1)

    linked.ccs("hub", *way_out).ok()
    assert linked.ccs("hub", "status", "--json").ok().json["restarts"] == 3 + (way_out[0] == "up")
    crash(linked)
    up(linked).ok()


def test_a_hub_that_dies_soon_after_every_start_is_given_up_on_too(linked):
    for _ in range(3):
        up(linked).ok()
        crash(linked)
        age_starts(linked, 300)
    up(linked).fails(15)
    age_starts(linked, 86400)
    up(linked).fails(15)
    up(linked, env={"CCS_HUB_BACKOFF_MAX": 0}).ok()


def test_a_late_link_is_waited_for(world):
    world.standin(remote_control=world.root / "link")
    assert up(world, "--quiet", env=NO_WAIT).fails(10).json["state"] == "no-rc"
    assert state(world) == ("no-rc", 10)
    waiting = world.spawn("ccs", "hub", "up")
    (world.root / "link").touch()
    assert world.finish(waiting).ok().json["created"] is False


def test_a_hub_without_a_link_is_restarted_with_its_conversation(world):
    before = lose_link(world)
    up(world, env=NO_WAIT).fails(10)
    after = world.wait_status("hub")
    assert (after["sessionId"], alive(before["pid"])) == (before["sessionId"], False)
    assert world.launches()[-1]["argv"][:4] == ["--resume", before["sessionId"], "-n", "hub"]


@pytest.mark.parametrize("use", ["busy", "viewer", "draft", "late message"])
def test_a_hub_without_a_link_is_not_restarted_while_in_use(world, use):
    pid, gate = lose_link(world)["pid"], world.root / "gate"

    def work():
        world.type("hub", f"HOLD {world.root}/go")
        world.wait_status("hub", "busy")

    if use == "busy":
        work()
    elif use == "viewer":
        world.viewer("hub")
    elif use == "draft":
        world.keys("hub", "half a thought")
        world.expect("hub", "half a thought")
    late = {"CCS_FAILPOINT": f"hub-relink:{gate}"} if use == "late message" else {}
    caller = world.spawn("ccs", "hub", "up", env={**NO_WAIT, **late})
    if late:
        until(gate.with_suffix(".reached").exists)
        work()
        gate.touch()
    world.finish(caller).fails(10)
    assert world.entry("hub")["pid"] == pid


def test_an_api_key_is_named_at_once_and_causes_no_restart(either):
    for created in (True, False):
        result = up(either, "--quiet", env={"CCS_HUB_RC_TIMEOUT": 86400}).fails(10, "CCS_REMOTE_CONTROL=off")
        assert (result.json["state"], result.json["created"]) == ("no-rc", created)
    assert up(either, env=NO_RC).ok().json["created"] is False


@pytest.mark.parametrize("remote", ["auto", "off"])
def test_a_logged_out_claude_stops_for_a_person(either, remote):
    either.standin(logged_out=True)
    either.env.pop("ANTHROPIC_API_KEY", None)
    either.configure(CCS_REMOTE_CONTROL=remote)
    assert up(either).fails(13, "/login").out == ""
    pid = either.entry("hub")["pid"]
    assert state(either) == ("needs-login", 13)
    up(either, "--force").fails(13)
    assert either.entry("hub")["pid"] == pid
    assert events(either) == ["start", "needs-login"]


def test_a_login_brings_the_hub_back_to_health(world):
    world.standin(logged_out=True)
    up(world, env=NO_RC).fails(13)
    world.standin()
    assert up(world, env=NO_RC).ok().json["created"] is False
    queries = len(world.standin_log("query"))
    up(world, env=NO_RC).ok()
    assert len(world.standin_log("query")) == queries


def test_a_turn_that_failed_on_the_login_shows_until_one_succeeds(linked):
    up(linked).ok()
    linked.type("hub", "AUTHERROR")
    until(lambda: state(linked) == ("needs-login", 13))
    up(linked).fails(13)
    linked.talk("hub", "hello")
    assert (state(linked), len(linked.launches())) == (("healthy", 0), 1)


def test_a_dead_hub_is_not_restarted_without_a_login(linked):
    up(linked).ok()
    crash(linked)
    linked.standin(logged_out=True)
    up(linked).fails(13, "claude auth login")
    linked.standin(remote_control=True, exit_at_start="Invalid API key")
    up(linked).fails(1)
    linked.standin(remote_control=True)
    up(linked, "--force").fails(13, "ccs hub restart")
    assert len(linked.launches()) == 2
    linked.ccs("hub", "restart").ok()


def test_a_hub_at_a_dialog_is_left_for_a_person(linked):
    linked.standin(remote_control=True, first_run=True)
    up(linked).fails(1, "ccs attach hub")
    assert state(linked) == ("starting", 11)
    up(linked, "--force").fails(1, "ccs hub attach")
    assert len(linked.launches()) == 1
    linked.keys("hub", "Enter")
    until(lambda: state(linked) == ("healthy", 0))


def test_restart_resumes_the_latest_conversation(either):
    either.configure(**NO_RC)
    assert "afresh" in either.ccs("hub", "restart", "--resume").ok().err
    either.talk("hub", "before")
    later = either.clear("hub")
    either.talk("hub", "after")
    until(lambda: later in (either.config_dir / "launched").read_text())
    either.reboot()
    for _ in range(2):
        assert either.ccs("hub", "restart", "--resume").ok().json["sessionId"] == later
    either.talk("hub", "again")
    assert "after" in either.prompts()[-1]["history"]
    assert either.ccs("hub", "restart").ok().json["sessionId"] != later


def test_restart_ends_nothing_if_claude_is_missing(linked):
    up(linked).ok()
    linked.ccs("hub", "restart", env={"CCS_CLAUDE_BIN": "gone"}).fails(1, "gone")
    assert state(linked) == ("healthy", 0)


@pytest.mark.parametrize("verb", ["restart", "down"])
def test_a_call_from_inside_the_hub_finishes(either, verb):
    either.configure(**NO_RC)
    up(either).ok()
    first = either.entry("hub")
    if either.is_real:
        either.keys("hub", "!")
    either.type("hub", f"{'' if either.is_real else '!'}ccs hub {verb}")
    until(lambda: not alive(first["pid"]), lambda: either.screen("hub"))
    if verb == "down":
        until(lambda: either.tmux_sessions() == [])
        assert state(either) == ("paused", 14)
    else:
        until(lambda: state(either) == ("healthy", 0))
        assert either.entry("hub")["sessionId"] != first["sessionId"]


@pytest.mark.parametrize("step", ["hub-ended", "launch-prepared", "launch-started"])
def test_the_next_tick_mends_a_restart_whose_server_was_killed(linked, step):
    up(linked).ok()
    linked.ccs("hub", "restart", env={"CCS_FAILPOINT": step}).fails(1, "went away")
    until(lambda: up(linked).code == 0)
    assert (linked.tmux_sessions(), len(linked.registry())) == (["cc/hub"], 1)


def test_up_brings_back_no_other_session(linked):
    linked.new(linked.repo("api"))
    linked.talk("api", "hello")
    up(linked).ok()
    linked.reboot()
    assert "ccs restore --last" in up(linked).ok().err
    assert list(linked.ls()) == ["hub"]


@pytest.mark.parametrize("slug", ["hub", "boss"])
def test_kill_gc_and_reap_never_touch_the_hub(linked, slug):
    linked.configure(**NO_RC, CCS_ENGINE_IDLE_KILL_MS=1)
    hub = up(linked).ok().json
    linked.talk("hub", "hello")
    pid = linked.entry("hub")["pid"]
    closed = "Remote Control disconnected: this session was ended or archived"
    notice = {"type": "system", "subtype": "informational", "content": closed}
    linked.write_transcript(hub["path"], notice, session_id=hub["sessionId"], at=time.time() - 3600)
    linked.tmux("rename-session", "-t", "=cc/hub", f"cc/{slug}")
    linked.type(slug, f"!ccs kill --self --force; echo $? >{linked.root}/code")
    until(lambda: (linked.root / "code").exists() and (linked.root / "code").read_text() == "1\n")
    linked.wait_status(pid)
    for is_alive in (True, False):
        linked.ccs("kill", "--force", slug).fails(1, "hub")
        linked.ccs("gc", "--yes").ok()
        linked.ccs("reap", "--yes").ok()
        assert (alive(pid), linked.tmux_sessions()) == (is_alive, [f"cc/{slug}"])
        if is_alive:
            linked.kill(pid, number=signal.SIGTERM)
            until(lambda: linked.ls()[slug]["status"] == "stopped")


def test_attach(linked):
    linked.ccs("hub", "attach").fails(1, "ccs hub up")
    up(linked).ok()
    linked.terminal("ccs", "hub", "attach")
    until(lambda: linked.tmux("list-clients", "-F", "#{session_name}") == "cc/hub")


def test_bad_usage(world):
    world.ccs("hub").fails(2)
    world.ccs("hub", "sideways").fails(2)
    up(world, env={"CCS_TMUX_BIN": "gone"}).fails(4)
    up(world, env={"CCS_HUB_SLUG": "tmp"}).fails(2)
    assert not hub_file(world, "").exists()


def test_the_real_hub_starts_a_child_and_reads_its_answer_and_the_child_ends_itself(real):
    real.configure(**NO_RC)
    api = real.repo("api")
    real.write(".claude/settings.json", '{"permissions": {"allow": ["Bash(ccs kill --self)"]}}')
    up(real).ok()
    # The hub's own first-run settings must let these pass: nobody answers a permission prompt here.
    for command in ("ccs new api -- what is new", "ccs wait api", "ccs read api"):
        real.talk("hub", f"RUN {command}")
    assert "echo: what is new" in real.api_log("tool_result")[-1]["results"][0]
    child = real.entry("api")
    assert child["cwd"] == str(api)
    real.type("api", "RUN ccs kill --self")
    until(lambda: real.tmux_sessions() == ["cc/hub"] and not alive(child["pid"]))
    assert state(real) == ("healthy", 0)

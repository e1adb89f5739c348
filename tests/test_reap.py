"""Putting sessions to sleep, and what spares them."""

import json
import os
import signal
import time

import pytest

from support import alive, until
from support.processes import read

MCP_SERVER = """\
import json, os, signal, sys, time
signal.signal(signal.SIGHUP, signal.SIG_IGN)
signal.signal(signal.SIGINT, signal.SIG_IGN)
signal.signal(signal.SIGTERM, signal.SIG_IGN)
open(sys.argv[1], "w").write(str(os.getpid()))
for line in sys.stdin:
    request = json.loads(line)
    result = {"tools": []}
    if request.get("method") == "initialize":
        version = request["params"]["protocolVersion"]
        result = {"protocolVersion": version, "capabilities": {"tools": {}}, "serverInfo": {"name": "m", "version": "1"}}
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
time.sleep(600)
"""


def plan(world, idle="1ms", **options):
    items = world.ccs("reap", "--idle", idle, "--json", **options).ok().json["items"]
    return {item["slug"]: item for item in items}


def reap(world, idle="1ms", **options):
    items = world.ccs("reap", "--idle", idle, "--yes", "--json", **options).ok().json["items"]
    return {item["slug"]: item for item in items}


def put_to_sleep(world, slug):
    until(lambda: reap(world)[slug]["outcome"] == "done", lambda: f"a reap: {plan(world)}")


def now_ms():
    return int(time.time() * 1000)


def test_nothing_is_reaped_without_a_limit(world):
    world.new(world.repo("api"))
    world.edit_entry("api", statusUpdatedAt=1, startedAt=1)
    for env in ({}, {"CCS_ENGINE_IDLE_KILL_MS": "0"}):
        assert "reaping is off" in world.ccs("reap", "--yes", env=env).ok().err
    assert world.ls()["api"]["status"] == "idle"
    assert world.ccs("reap", "--yes", "--quiet", env={"CCS_ENGINE_IDLE_KILL_MS": "1000"}).ok().out == ""
    assert world.ls()["api"]["status"] == "asleep"


def test_the_dry_run_gives_verdicts_and_memory_and_ends_nothing(world):
    world.standin(world.repo("web"), stubborn_child=True)
    world.new("web")
    world.new(world.repo("api"), "--keep-awake")
    result = world.ccs("reap", "--idle", "1ms").ok()
    assert "keep-awake" in result.out and "ccs reap --idle 1ms --yes" in result.out
    assert "no timer" in result.err
    items = plan(world)
    assert (items["api"]["action"], items["web"]["action"]) == ("keep", "reap")
    assert items["web"]["rssMb"] > world.ls("-l")["web"]["rssMb"]
    assert {row["status"] for row in world.ls().values()} == {"idle"}


@pytest.mark.parametrize("clear", [False, True])
def test_send_wakes_it_with_its_history_and_labels(real, clear):
    real.new(real.repo("api"), "--label", "task=7")
    real.talk("api", "before")
    if clear:
        real.clear("api")
    conversation = real.talk("api", "remember this")
    pid = real.entry("api")["pid"]
    put_to_sleep(real, "api")
    row = real.ls()["api"]
    assert (row["status"], row["sessionId"], row["labels"]) == ("asleep", conversation, {"task": "7"})
    assert not alive(pid)

    sent = real.ccs("send", "api", "--wait", "--json", "after").ok().json
    assert (sent["woke"], sent["sessionId"], sent["reply"]) == (True, conversation, "echo: after")
    history = json.dumps(real.prompts()[-1]["history"])
    assert "remember this" in history and ('"before"' in history) != clear
    assert real.ls()["api"]["labels"] == {"task": "7"}


@pytest.mark.parametrize("way", ["new", "attach", "enter"])
def test_ways_to_wake(world, way):
    world.new(world.repo("api"), "--label", "a=b", "--model", "opus")
    conversation = world.talk("api", "hello")
    put_to_sleep(world, "api")
    world.expect("api", "ccs attach api")
    if way == "new":
        assert world.new("api")["created"] is False
    elif way == "attach":
        world.terminal("ccs", "attach", "api")
    else:
        world.keys("api", "Enter")
    assert world.wait_status("api")["sessionId"] == conversation
    argv = world.launches()[-1]["argv"]
    assert argv[argv.index("--resume") + 1] == conversation and argv[argv.index("--model") + 1] == "opus"
    assert world.ls()["api"]["labels"] == {"a": "b"}


def test_a_session_that_was_never_used_starts_again_under_its_id(either):
    conversation = either.new(either.repo("api"))["sessionId"]
    put_to_sleep(either, "api")
    assert either.new("api")["sessionId"] == conversation


def test_a_wake_never_opens_an_empty_conversation_for_a_lost_one(either):
    session = either.new(either.repo("api"))
    either.talk("api", "hello")
    put_to_sleep(either, "api")
    os.unlink(session["transcript"])
    (either.claude_dir / "history.jsonl").unlink()
    either.new(either.repo("web"))
    either.ccs("send", "api", "more").fails(1, "transcript")
    either.ccs("new", "api").fails(1, "transcript")
    assert either.ls()["api"]["status"] == "asleep"


def test_a_session_of_the_shell_version_sleeps_and_wakes(world):
    conversation = world.shell_session("old", world.directory("old"))
    world.tmux("set-option", "-t", "=cc/old:", "@ccs_labels", '{"a":"b"}')
    world.talk("old", "hello")
    put_to_sleep(world, "old")
    assert world.new(world.home / "work/old")["sessionId"] == conversation
    assert world.ls()["old"]["labels"] == {"a": "b"}


def test_a_background_job_spares_it_and_an_mcp_child_does_not(real):
    pid_file, done = real.home / "mcp.pid", real.home / "done"
    server = {"command": "python3", "args": [str(real.write("mcp.py", MCP_SERVER)), str(pid_file)]}
    settings = json.loads(real.trust_file.read_text())
    real.replace(real.trust_file, json.dumps({**settings, "mcpServers": {"m": server}}))
    real.write(".claude/settings.json", '{"permissions": {"defaultMode": "default", "allow": ["Bash"]}}')
    real.new(real.repo("api"))
    child = int(until(lambda: pid_file.exists() and pid_file.read_text(), "the MCP server"))
    job = real.script("job", f"while [ ! -e {done} ]; do sleep 0.1; done")
    real.type("api", "TOOL Bash " + json.dumps({"command": str(job), "run_in_background": True}))
    real.wait_status("api", "shell")
    assert "shell" in reap(real)["api"]["reason"]
    assert alive(child)
    done.touch()
    put_to_sleep(real, "api")
    assert not alive(child)


def test_what_is_shared_or_the_users_own_outlives_a_reap(real):
    real.new(real.repo("api"))
    real.talk("api", "hello")
    split = real.tmux("split-window", "-d", "-P", "-F", "#{pane_pid}", "-t", "=cc/api:", "sleep 600")
    real.keys("api", "Left")

    def daemons():
        return [pid for pid in real.processes() if b"\0daemon\0" in read(pid, "cmdline")]

    shared = until(daemons, "Claude Code's daemon")
    until(lambda: real.entry("api").get("parkedJobId"), "the move to the background")
    assert "background" in reap(real)["api"]["reason"]
    assert alive(int(split))
    real.ccs("kill", "api", "--force").ok()
    assert all(map(alive, shared))


def test_a_split_lives_through_sleep_and_wake(world):
    world.new(world.repo("api"))
    split = int(world.tmux("split-window", "-P", "-F", "#{pane_pid}", "-t", "=cc/api:", "sleep 600"))
    put_to_sleep(world, "api")
    assert world.ls()["api"]["status"] == "asleep"
    world.new("api")
    assert alive(split) and world.ls()["api"]["status"] == "idle"


def test_a_wake_leaves_an_editor_in_the_pane_alone(world):
    world.new(world.repo("api"))
    world.talk("api", "hello")
    world.exit("api")
    world.type("api", "sleep 600")
    editor = until(lambda: world.processes("sleep"))
    world.ccs("send", "api", "more").fails(1, "sleep is running")
    assert alive(editor[0])


def test_a_scheduled_job_spares_it_until_it_is_deleted(real):
    conversation = real.new(real.repo("api"))["sessionId"]
    real.talk("api", 'TOOL CronCreate {"cron": "0 0 1 6 *", "prompt": "later", "recurring": true}')
    until(lambda: "scheduled" in plan(real)["api"]["reason"], lambda: plan(real))
    assert reap(real)["api"]["outcome"] == "kept"
    results = [line["toolUseResult"] for line in real.transcript(conversation) if "toolUseResult" in line]
    real.talk("api", "TOOL CronDelete " + json.dumps({"id": results[-1]["id"]}))
    put_to_sleep(real, "api")


def test_a_draft_spares_it(either):
    either.new(either.repo("api"))
    either.keys("api", "-l", "half a sentence")
    either.expect("api", "half a sentence")
    assert "input box" in reap(either)["api"]["reason"]


def test_remote_control_spares_it_unless_allowed(world):
    world.standin(remote_control=True)
    world.new(world.repo("api"), env={"CCS_REMOTE_CONTROL": "on"})
    until(lambda: world.entry("api").get("bridgeSessionId"))
    assert "Remote Control" in reap(world)["api"]["reason"]
    assert reap(world, env={"CCS_REAP_REMOTE": "on"})["api"]["outcome"] == "done"


@pytest.mark.parametrize("control", [False, True])
def test_a_viewer_spares_it_and_the_clock_starts_when_they_have_left(world, control):
    world.new(world.repo("api"))
    world.edit_entry("api", statusUpdatedAt=1, startedAt=1)
    assert plan(world, "1h")["api"]["action"] == "reap"
    for is_seen in (True, False):
        detach = world.viewer("api", control)
        if is_seen:
            assert "viewer" in reap(world)["api"]["reason"]
        leaving = now_ms()
        detach()
        item = plan(world, "1h")["api"]
        assert item["action"] == "keep" and item["idleSince"] >= leaving
        assert plan(world, "1h")["api"]["idleSince"] == item["idleSince"]
    put_to_sleep(world, "api")


def test_a_session_of_unknown_age_gets_the_full_limit(world):
    world.new(world.repo("api"))
    world.edit_entry("api", statusUpdatedAt=None, startedAt=1)
    first_seen = now_ms()
    item = plan(world, "1h")["api"]
    assert item["action"] == "keep" and item["idleSince"] >= first_seen
    put_to_sleep(world, "api")


def test_a_long_first_turn_is_not_idle_time(either):
    release = either.home / "release"
    either.new(either.repo("api"), "--", f"HOLD {release}")
    either.wait_status("api", "busy")
    assert "busy" in reap(either)["api"]["reason"]
    ending = now_ms()
    release.touch()
    either.wait_status("api")
    assert plan(either, "1h")["api"]["idleSince"] >= ending


def test_a_message_between_plan_and_apply_saves_the_session(either):
    either.new(either.repo("api"))
    item = until(lambda: (found := plan(either)["api"])["action"] == "reap" and found)
    either.talk("api", "hello")
    assert either.rpc().call("reap.apply", items=[item])["items"][0]["outcome"] == "kept"
    assert either.ls()["api"]["status"] == "idle"


def test_a_message_at_the_last_moment_saves_the_session(world):
    world.new(world.repo("api"))
    reaping = world.paused("reap-recorded", "reap", "--idle", "1ms", "--yes")
    world.talk("api", "hello")
    assert "kept" in reaping.finish().ok().out
    world.kill(world.entry("api")["pid"], number=signal.SIGTERM)
    until(lambda: world.ls()["api"]["status"] == "stopped")


@pytest.mark.parametrize("step", ["reap-recorded", "signalled", "launch-prepared", "launch-started"])
def test_killing_the_server_during_a_reap_loses_nothing(world, step):
    world.new(world.repo("api"), "--label", "a=b")
    conversation = world.talk("api", "hello")
    world.ccs("reap", "--idle", "1ms", "--yes", env={"CCS_FAILPOINT": step}).fails(1, "went away")
    until(lambda: reap(world) and world.ls()["api"]["status"] == "asleep", world.ls)
    assert world.new("api")["sessionId"] == conversation
    assert world.ls()["api"]["labels"] == {"a": "b"}


def test_a_claude_that_ignores_sigterm_is_not_forced(world):
    world.standin(ignore_sigterm=True)
    world.new(world.repo("api"))
    world.ccs("reap", "--idle", "1ms", "--yes", "--quiet").fails(1, "still running")
    assert world.ls()["api"]["status"] == "idle"


def test_a_recycled_pid_gets_no_signal(world):
    world.new(world.repo("api"))
    bystander = world.spawn("sleep", "600")
    world.write_entry(bystander.pid, world.home, procStart="1", tmux="cc/api:@0.%0")
    put_to_sleep(world, "api")
    assert bystander.poll() is None


def test_a_conversation_that_has_no_transcript_stays_in_its_claude(world):
    session = world.new(world.repo("api"))
    world.talk("api", "hello")
    pid = world.entry("api")["pid"]
    until(lambda: plan(world)["api"]["action"] == "reap")
    os.unlink(session["transcript"])
    assert "could not be woken" in reap(world)["api"]["reason"]
    assert alive(pid)

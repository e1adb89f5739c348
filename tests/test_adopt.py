"""`ccs adopt`: taking over a claude that runs outside ccs, and refusing to."""

import json
import signal

import pytest

from support import alive, until


def outside(world, path):
    """Start claude outside tmux on a conversation that has begun, and return its entry."""
    return world.outside_claude(path, "--resume", world.write_transcript(path, "hello"))


def assert_untouched(world, *entries):
    assert all(alive(entry["pid"]) for entry in entries)
    assert world.standin_log("signal") == []
    assert world.tmux_sessions() == []


def assert_adopted(world, entry):
    until(lambda: world.ls().get("api", {}).get("status") == "idle")
    assert not alive(entry["pid"])
    assert [live["sessionId"] for live in world.registry()] == [entry["sessionId"]]


def test_the_conversation_moves_into_a_session(either):
    path = either.directory("api")
    pane = either.start_pane("mine", "claude 'remember the heron'; exec sh", cwd=path)
    session_id = until(either.registry)[0]["sessionId"]
    until(lambda: either.turns(session_id))
    entry = either.wait_status(session_id)

    adopted = either.ccs("adopt", path).ok().json
    assert (adopted["slug"], adopted["sessionId"], adopted["created"]) == ("api", session_id, True)
    assert_adopted(either, entry)
    assert either.pane(pane, "pane_dead") == "0"
    either.talk("api", "which bird")
    assert "heron" in json.dumps(either.prompts()[-1]["history"])
    assert either.ccs("adopt", path).ok().json == {**adopted, "created": False, "began": "found"}
    either.reboot()
    assert either.ccs("restore", "--last", "--json").ok().json["ready"][0]["sessionId"] == session_id


@pytest.mark.parametrize("status", ["busy", "shell", "something-new"])
def test_one_that_works_needs_force(world, status):
    entry = outside(world, path := world.directory("api"))
    world.edit_entry(entry["pid"], status=status)
    world.ccs("adopt", path).fails(1, status, "--force")
    assert_untouched(world, entry)
    world.ccs("adopt", path, "--force").ok()
    assert_adopted(world, entry)


@pytest.mark.parametrize(
    "change", [{"status": "busy"}, {"sessionId": "11111111-1111-4111-8111-111111111111"}]
)
def test_it_looks_again_just_before_the_signal(world, change):
    entry = outside(world, path := world.directory("api"))
    adopting = world.paused("adopt-recorded", "adopt", path)
    world.edit_entry(entry["pid"], **change)
    adopting.finish().fails(1, entry["pid"])
    assert_untouched(world, entry)


def test_a_print_run_is_never_adopted(either):
    path = either.directory("api")
    process = either.spawn("claude", "-p", f"HOLD {either.root}/gate", cwd=path)
    until(either.prompts)
    either.ccs("adopt", path, "--force", "--pid", until(either.registry)[0]["pid"]).fails(1, "claude -p")
    (either.root / "gate").touch()
    either.finish(process).ok()


def test_one_that_ignores_the_signal_stays_the_only_one(world):
    world.standin(ignore_sigterm=True)
    entry = outside(world, path := world.directory("api"))
    world.ccs("adopt", path, env={"CCS_ADOPT_TIMEOUT": 1}).fails(1, "still running", "nothing was launched")
    assert world.ccs("restore", "--yes", "--json").ok().json["restored"] == []
    assert alive(entry["pid"])
    assert len(world.launches()) == 1
    assert world.tmux_sessions() == []


def test_an_interrupted_client_does_not_stop_it(world):
    entry = outside(world, path := world.directory("api"))
    adopting = world.paused("signalled", "adopt", path)
    world.kill(adopting.process.pid, number=signal.SIGINT)
    adopting.release()
    assert_adopted(world, entry)


def test_nobody_takes_the_conversation_between_the_two_claudes(world):
    entry = outside(world, path := world.directory("api"))
    adopting = world.paused("adopt-ended", "adopt", path)
    rpc = world.rpc()
    applying = rpc.start("restore.apply", items=rpc.call("restore.plan")["ready"])
    assert world.ls() == {}
    assert adopting.finish().ok().json["created"]
    assert [item["slug"] for item in rpc.finish(applying)["alive"]] == ["api"]
    assert_adopted(world, entry)


@pytest.mark.parametrize("step", ["signalled", "adopt-ended", "launch-prepared", "launch-started"])
def test_restore_finishes_what_a_killed_server_left(world, step):
    entry = outside(world, path := world.directory("api"))
    world.ccs("adopt", path, env={"CCS_FAILPOINT": step}).fails(1)
    until(lambda: not alive(entry["pid"]))
    world.ccs("restore", "--yes").ok()
    assert_adopted(world, entry)


def test_stale_entries_are_not_live(world):
    path = world.directory("api")
    session_id = world.write_transcript(path, "hello")
    sleeper = world.spawn("sleep", "600")
    world.write_entry(world.dead_pid(), path, sessionId=session_id)
    world.write_entry(sleeper.pid, path, sessionId=session_id, procStart="1")
    world.ccs("adopt", path).fails(1, "no claude")
    world.ccs("adopt", path, "--pid", sleeper.pid, "--force").fails(1, "no claude")
    assert len(world.ccs("restore", path, "--yes", "--json").ok().json["restored"]) == 1
    assert alive(sleeper.pid)


def test_one_of_several_is_named_by_its_pid(world):
    path = world.directory("api")
    first, second = outside(world, path), outside(world, path)
    world.ccs("adopt", path).fails(1, f"--pid {first['pid']}", f"--pid {second['pid']}", first["name"])
    world.ccs("adopt", path, "--pid", "x").fails(2)
    assert_untouched(world, first, second)
    assert world.ccs("adopt", path, "--pid", second["pid"]).ok().json["sessionId"] == second["sessionId"]
    assert alive(first["pid"])


def test_a_transcript_that_holds_no_message_yet_is_not_taken_for_anothers(world):
    claude = world.outside_claude(world.directory("app"))
    transcript = world.transcript_path(claude["cwd"], claude["sessionId"])
    world.write(transcript, '{"type":"permission-mode","permissionMode":"plan"}\n')
    world.ccs("adopt", claude["cwd"]).fails(1, "no transcript")
    assert_untouched(world, claude)


def test_what_could_not_be_resumed_gets_no_signal(world):
    unused = world.outside_claude(world.directory("unused"))
    world.ccs("adopt", unused["cwd"]).fails(1, "no transcript")
    visitor = world.outside_claude(world.directory("visitor"))
    world.write("work/visitor/file")
    world.write_transcript(world.home, "hello", session_id=visitor["sessionId"])
    world.ccs("adopt", visitor["cwd"]).fails(1, "never in")
    twice = outside(world, world.directory("twice"))
    twin = world.outside_claude(world.directory("twin"), "--resume", twice["sessionId"])
    world.ccs("adopt", twice["cwd"]).fails(1, twin["pid"])
    fine = outside(world, world.directory("fine"))
    world.ccs("adopt", fine["cwd"], env={"CCS_CLAUDE_BIN": "no-such-claude"}).fails(1, "no-such-claude")
    world.write(world.trust_file, "{")
    world.ccs("adopt", fine["cwd"]).fails(1, "not valid JSON")
    assert_untouched(world, unused, visitor, twice, twin, fine)


def test_a_stopped_session_is_in_the_way(world):
    world.new(path := world.directory("api"))
    world.exit("api")
    until(lambda: world.ls()["api"]["status"] == "stopped")
    entry = outside(world, path)
    world.ccs("adopt", path).fails(1, "ccs kill api")
    assert alive(entry["pid"])

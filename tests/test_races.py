"""Crashes at the worst moment, each staged on purpose. The soak test meets them by chance."""

import os
import time

import pytest

from soak import namespace
from support import alive, need, until


def used_session(world):
    session = world.new(world.directory("api"))
    world.talk("api", "hello")
    return session


def crash_claude(world):
    world.kill(world.entry("api")["pid"])
    until(lambda: world.ls()["api"]["status"] == "stopped")


def tear(world, pid):
    path = world.claude_dir / f"sessions/{pid}.json"
    os.truncate(path, 20)


@pytest.mark.parametrize(
    ("step", "is_stopped", "command"),
    [
        ("launch-prepared", True, ["send", "api", "again"]),
        ("gc-recorded", True, ["gc", "--yes"]),
        ("signalled", False, ["kill", "api"]),
    ],
)
def test_a_new_tmux_servers_pane_with_the_same_id_is_left_alone(world, step, is_stopped, command):
    used_session(world)
    pane = world.pane("api")
    if is_stopped:
        crash_claude(world)
    finish = world.paused(step, *command).finish
    world.kill(*world.processes("tmux: server"))
    assert world.start_pane("cc/api", "exec sleep 600") == pane
    pid = int(world.pane(pane, "pane_pid"))
    finish()
    assert alive(pid) and world.pane(pane, "pane_pid") == str(pid)


@pytest.mark.parametrize("names_it", [True, False])
def test_a_claude_whose_entry_is_torn_keeps_its_conversation(world, names_it):
    place = world.directory("api")
    outside = world.outside_claude(place, *(["--resume", world.write_transcript(place, "hi")] * names_it))
    conversation = world.write_transcript(place, "hello", session_id=outside["sessionId"])
    tear(world, outside["pid"])
    world.ccs("new", place, "--session-id", conversation).fails(1, f"pid {outside['pid']}")
    assert world.ccs("restore", place, "--yes").code == 1
    assert len(world.launches()) == 1


def test_a_claude_that_has_not_registered_yet_keeps_its_conversation(world):
    place = world.directory("api")
    conversation = world.write_transcript(place, "hello")
    world.standin(never_register=True)
    outside = world.terminal("claude", "--resume", conversation, cwd=place)
    outside.expect("Loading")
    world.ccs("new", place, "--session-id", conversation).fails(1, f"pid {outside.process.pid}")


def test_a_claude_whose_entry_is_torn_is_not_taken_for_stuck(world):
    session = used_session(world)
    pid = world.entry("api")["pid"]
    tear(world, pid)
    world.ccs("new", session["path"], env={"CCS_NEW_TIMEOUT": 1}).fails(1, "could not be read")
    assert alive(pid)


def test_a_launch_that_outlives_its_server_is_not_doubled(world):
    place = world.directory("api")
    finish = world.paused("launch-prepared", "new", place).finish
    # This stands for the killed server's tmux command, which arrives after the next caller has looked.
    world.shell_session("api", place)
    finish().fails(1, "has just started api")
    assert list(world.ls()) == ["api"]


def test_a_message_is_not_typed_into_the_shell_that_follows_claude(world):
    session = used_session(world)
    finish = world.paused("send-checked", "send", "api", "--wait", "touch ran").finish
    crash_claude(world)
    assert finish().ok().out == "echo: touch ran\n"
    assert not os.path.exists(f"{session['path']}/ran")


def test_a_half_written_trust_file_is_cleared_away(world):
    place = world.directory("api", trusted=False)
    assert world.ccs("trust", place, env={"CCS_FAILPOINT": "replace"}).code == 1
    leftovers = [world.home / "..claude.json.ccs-tmp", world.home / ".claude.json.lock"]
    for path in leftovers:
        os.utime(path, (time.time() - 3600,) * 2)
    world.ccs("ls", env={"CCS_SERVER_IDLE_MS": 1}).ok()
    until(lambda: not any(path.exists() for path in leftovers), "the leftovers to go")


def test_a_half_written_spec_goes_with_its_secrets(world):
    used_session(world)
    args = ["new", world.directory("web"), "--env", "TOKEN=secret"]
    assert world.ccs(*args, env={"CCS_FAILPOINT": "replace"}).code == 1
    [leftover] = world.home.glob(".local/state/ccs/specs/.*.ccs-tmp")
    saved = world.home / ".local/state/ccs/discarded/api--fix"
    note, users = world.write(saved / ".note.json.ccs-tmp"), world.write(saved / "files/.mine.ccs-tmp")
    for path in (leftover, note, users):
        os.utime(path, (time.time() - 3600,) * 2)
    world.ccs("ls", env={"CCS_SERVER_IDLE_MS": 1}).ok()
    until(lambda: not (leftover.exists() or note.exists() or world.processes("ccsd")), "the leftovers to go")
    assert users.exists()


def test_a_caller_whose_process_group_lies_outside_its_container_is_served(world):
    need(namespace.is_available(), "root or user namespaces")
    world.repo("api")
    world.new("api@fix")
    world.ccs("kill", "api--fix").ok()
    # A server outside would see the group.
    world.kill_server()
    done = world.run(*namespace.UNSHARE, "sh", "-c", "ccs discard api@fix --json; exit $?")
    assert done.ok().json["worktree"]["branch"] == "fix"


def test_an_unused_session_keeps_its_options_while_its_pane_is_replaced(world):
    world.new(world.directory("api"), "--env", "TOKEN=secret")
    world.new(world.directory("web"), "--keep-awake")
    until(lambda: world.ccs("reap", "--idle", "1ms", "--json").json["items"][0]["action"] == "reap")
    with world.paused("launch-started", "reap", "--idle", "1ms", "--yes"):
        # This rewrites the launch record, in which the first has no transcript and no living pane.
        world.ccs("label", "web", "a=b").ok()
    world.ccs("send", "api", "--wait", "hello").ok()
    assert world.launches()[-1]["env"]["TOKEN"] == "secret"


def test_an_unused_session_keeps_its_options_if_its_sleep_was_never_recorded(world):
    world.new(world.directory("api"), "--permission-mode", "plan")
    until(lambda: world.ccs("reap", "--idle", "1ms", "--yes", env={"CCS_FAILPOINT": "launch-started"}).code)
    until(lambda: world.ls()["api"]["status"] == "asleep")
    world.new(world.directory("web"))
    world.ccs("send", "api", "hello").ok()
    assert "plan" in " ".join(world.launches()[-1]["argv"])


def test_no_session_comes_back_in_a_worktree_that_is_being_removed(world):
    repo = world.repo("api")
    world.new("api@fix")
    world.talk("api--fix", "hello")
    world.reboot()
    assert world.ccs("discard", "api@fix", "--yes", env={"CCS_FAILPOINT": "gc-set-aside"}).code == 1
    [aside] = repo.glob(".worktrees/.ccs-removing-*")
    assert world.ccs("restore", "--last", "--json").json["ready"] == []
    world.ccs("new", aside).fails(1, "removal has begun")

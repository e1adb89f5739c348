"""What people and Claude Code itself do to a session between two messages."""

import json
import os
import re
import shutil

import pytest

from support.basics import need, until
from support.processes import alive, read
from support.real import IS_ROOT, real_claude
from support.talking import hooks, put_to_sleep, settle, start


def reply(world, text):
    return world.ccs("send", "api", "--wait", text).ok().out.strip()


@pytest.mark.parametrize("shell", ["/bin/sh", "/bin/bash"])
def test_no_shell_reads_a_message_however_late_it_is_typed(world, shell):
    world.export(SHELL=shell)
    session = start(world)
    world.talk("api", "earlier")
    paused = world.paused("send-typing", "send", "api", "--wait", "true\ntouch ran\ntrue")
    world.kill(world.entry("api")["pid"])
    pane = int(world.pane("api", "pane_pid"))
    until(lambda: read(pane, "cmdline") == f"{shell}\0".encode(), "the shell to start")
    assert "echo: true" in paused.finish().ok().out
    assert not os.path.exists(f"{session['path']}/ran")


def test_claude_goes_on_after_ctrl_z(real):
    start(real)
    pid = real.entry("api")["pid"]
    real.keys("api", "C-z")
    until(lambda: real.keys("api", "x") or re.search("❯\u00a0x+", real.screen("api")))
    real.keys("api", "C-u")
    until(lambda: "❯\u00a0x" not in real.screen("api"))
    assert reply(real, "hello") == "echo: hello"
    assert real.entry("api")["pid"] == pid


def test_a_message_revives_a_claude_that_nothing_else_would(real):
    real.shell_session("api", real.directory("api", trusted=True))
    real.expect("api", "❯")
    real.keys("api", "C-z")
    real.expect("api", "suspended")
    assert reply(real, "hello") == "echo: hello"


def test_a_claude_that_a_shell_has_suspended_is_named(real):
    real.start_pane("cc/api", "bash", cwd=real.directory("api", trusted=True))
    real.type("api", "claude")
    real.wait_status("api")
    real.expect("api", "❯")
    real.keys("api", "C-z")
    real.expect("api", "Stopped")
    real.ccs("send", "api", "hello").fails(1, "Ctrl-Z", "fg")
    assert "hello" not in real.screen("api")


def test_the_lead_of_a_team_takes_messages_once_its_teammate_is_done(real):
    # Teammates must be started through the wrapper that keeps them off the network.
    real.export(
        CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS="1", CLAUDE_CODE_TEAMMATE_COMMAND=str(real.bin / "claude")
    )
    settle(real, teammateMode="tmux")
    start(real)
    task = {"description": "help", "prompt": "say hi", "name": "helper", "team_name": "t"}
    real.ccs("send", "api", f"TOOL Agent {json.dumps(task)}").ok()
    assert real.ccs("wait", "api").ok().out.split() == ["api", "done"]
    assert "idle_notification" in real.messages()[-1]
    assert real.entry("api")["status"] == "busy"
    assert reply(real, "next") == "echo: next"
    real.ccs("send", "api", "SLEEP 600").ok()
    assert real.ccs("interrupt", "api").ok().out == "SLEEP 600\n"
    real.kill_server()
    assert reply(real, "last") == "echo: last"


def test_a_dialog_is_on_the_screen_once_it_is_reported(real):
    start(real)
    for number in range(5):
        real.ccs("send", "api", "--wait", f"RUN touch file{number}").fails(5)
        assert "Do you want to proceed" in real.screen("api")
        real.ccs("interrupt", "api").ok()


def test_the_reply_is_whole_when_a_hook_has_the_turn_go_on(real):
    settle(real, **hooks("Stop", """grep -q '"stop_hook_active":true' || { echo go on >&2; exit 2; }"""))
    start(real)
    answer = reply(real, "hello")
    assert len(real.messages()) == 2 and answer.count("echo:") == 2
    assert real.ccs("read", "api", "--json").ok().json["turns"][0]["reply"].strip() == answer


def test_the_program_is_replaced_under_a_running_session(world):
    versions = world.directory("versions")
    for name in ("1", "2"):
        shutil.copy(world.bin / "claude", versions / name)
    (world.bin / "claude").unlink()
    (world.bin / "claude").symlink_to(versions / "1")
    start(world)
    pid = world.entry("api")["pid"]
    (world.bin / "claude").unlink()
    (world.bin / "claude").symlink_to(versions / "2")
    (versions / "1").unlink()
    assert reply(world, "first") == "echo: first"
    put_to_sleep(world)
    assert reply(world, "second") == "echo: second" and not alive(pid)
    world.reboot()
    world.ccs("restore", "--last", "--yes").ok()
    assert reply(world, "third") == "echo: third"
    assert world.prompts()[-1]["history"] == ["first", "second", "third"]


def test_the_confirmation_of_bypassing_permissions_is_left_to_a_person(real):
    # Claude Code refuses that mode to root, so it is given another user's number.
    if IS_ROOT:
        as_user = "unshare --user --map-user=1000 --map-group=1000"
        need(real.run(*as_user.split(), "true").code == 0, "user namespaces")
        wrapper = (real.bin / "claude").read_text().replace(real_claude(), f"{as_user} {real_claude()}")
        real.script("claude", wrapper)
    real.ccs("new", real.repo("api"), "--permission-mode", "bypassPermissions", "--", "first").fails(
        1, "dialog"
    )
    real.ccs("send", "api", "second").fails(5, "ccs attach api")
    real.ccs("wait", "api").fails(5)
    real.ccs("interrupt", "api").fails(5)
    assert "Yes, I accept" in real.screen("api")
    until(lambda: re.search("❯.*Yes, I accept", real.screen("api")) or real.keys("api", "Down"))
    real.keys("api", "Enter")
    until(lambda: real.messages() == ["first"])
    put_to_sleep(real)
    assert reply(real, "RUN touch unasked") == "done"


def test_a_reply_of_several_texts_is_whole_and_can_be_read_at_once(real):
    start(real)
    for text, expected in [("one", "echo: one"), ("TWICE", "echo: TWICE\n\necho: TWICE")] * 2:
        assert reply(real, text) == expected
        (turn,) = real.ccs("read", "api", "--json").ok().json["turns"]
        assert (turn["prompt"], turn["reply"], turn["outcome"]) == (text, expected, "done")


def test_a_claude_that_saves_no_transcript_is_refused(real):
    settle(real, env={"CLAUDE_CODE_SKIP_PROMPT_HISTORY": "1"})
    start(real)
    real.expect("api", "Transcript saving is off")
    real.ccs("send", "api", "hello").fails(1, "CLAUDE_CODE_SKIP_PROMPT_HISTORY", "nothing was typed")
    assert real.messages() == [] and "hello" not in real.screen("api")


def test_the_offer_of_a_summary_on_resuming_is_left_to_a_person(world):
    start(world)
    world.talk("api", "first")
    put_to_sleep(world)
    world.standin(resume_dialog=True)
    for _ in range(2):
        error = world.ccs("send", "api", "--id", "k", "--json", "second").fails(5).json["error"]
        assert (error["code"], error["delivered"]) == ("waiting", False)
    world.ccs("wait", "api").fails(5, "dialog open")
    world.ccs("interrupt", "api").fails(5)
    world.ccs("reap", "--idle", "1s", "--yes").ok()
    assert "Resume from summary" in world.screen("api") and world.standin_log("dialog-input") == []
    world.answer("api", "Enter")
    world.ccs("send", "api", "--id", "k", "--wait", "second").ok()
    assert world.messages() == ["first", "second"]

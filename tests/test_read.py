"""`read` gives the last turns of a conversation, or its screen."""

import json
import re
from pathlib import Path

from support import until
from support.claude import turn
from support.mac import linux_only
from support.talking import hold, start


def turns(world, *args):
    found = world.ccs("read", "api", "--json", *args).ok().json["turns"]
    return [(turn["prompt"], turn["reply"], turn["outcome"]) for turn in found]


def test_the_last_turns_oldest_first(either):
    start(either)
    assert turns(either) == []
    for text in ("one", "two", "RUN true"):
        either.ccs("send", "api", "--wait", text)
    if either.entry("api")["status"] == "waiting":
        either.answer("api", "Enter")
        either.wait_status("api")
    either.ccs("wait", "api").ok()
    assert turns(either) == [("RUN true", "done", "done")]
    assert [prompt for prompt, _, _ in turns(either, "--turns", "9")] == ["one", "two", "RUN true"]
    assert either.ccs("read", "api", "--turns", "2").ok().out == "> two\n\necho: two\n\n> RUN true\n\ndone\n"


def test_a_stopped_session_after_clear(either):
    start(either)
    either.talk("api", "before")
    either.clear("api")
    either.talk("api", "after")
    either.exit("api")
    assert turns(either, "--turns", "5") == [("after", "echo: after", "done")]
    assert either.registry() == []


def test_an_error_or_an_open_turn_is_no_reply(world):
    start(world)
    world.ccs("send", "api", "--wait", "APIERROR").fails(1)
    assert "[failed: " in world.ccs("read", "api").ok().out
    world.ccs("send", "api", "SLEEP 600").ok()
    assert turns(world, "--turns", "2") == [("APIERROR", None, "failed"), ("SLEEP 600", None, "working")]
    world.kill(world.entry("api")["pid"])
    assert turns(world) == [("SLEEP 600", None, "interrupted")]


def test_the_screen_is_that_of_claudes_pane(world):
    start(world)
    hold(world, "api", "RUN touch x")()
    world.expect("api", "Do you want to proceed?")
    world.tmux("new-window", "-t", "=cc/api:", "cat")
    assert "Do you want to proceed?" in world.ccs("read", "api", "--screen").ok().out


def test_bad_arguments(world):
    start(world, "api-2")
    world.ccs("read", "api").fails(1, "api-2")
    world.ccs("read", "api-2", "--turns", "0").fails(2)
    world.ccs("read", "api-2", "--turns", "2", "--screen").fails(2)


def test_escapes_stay_off_the_terminal(world):
    session = start(world)
    text = "a\x1b]0;title\x07\n\tb"
    world.write_transcript(session["path"], text, session_id=session["sessionId"])
    assert turns(world) == [(text, f"echo: {text}", "done")]
    shown = world.ccs("read", "api").ok().out
    assert "\x1b" not in shown and "\x07" not in shown and "\n\tb" in shown


@linux_only("/proc")
def test_a_huge_transcript_is_read_from_its_end(world):
    session = start(world)
    world.talk("api", "first")
    with open(session["transcript"], "r+b") as file:
        file.truncate(500 << 20)
    blob = {"type": "api-request-blob", "message": {"role": "user", "content": "x" * (20 << 20)}}
    lines = [b"\n", blob, "one", b"broken\n", "two", b'{"type":"user","mess']
    world.write_transcript(session["path"], *lines, session_id=session["sessionId"])

    client = world.rpc()
    counters = Path(f"/proc/{world.processes('ccsd')[0]}/io")

    def bytes_read():
        return int(re.search(r"rchar: (\d+)", counters.read_text())[1])

    before = bytes_read()
    found = client.call("read", slug="api", turns=2)["turns"]
    assert [turn["reply"] for turn in found] == ["echo: one", "echo: two"]
    assert bytes_read() - before < 2 << 20


def test_a_scheduled_turn_and_a_message_that_joined_one(world):
    session = start(world)
    _, answer, end = turn("check", session["path"], session["sessionId"])
    fired = {"type": "system", "subtype": "scheduled_task_fire", "prompt": "check"}
    meta = {"type": "user", "isMeta": True, "message": {"role": "user", "content": "check"}}
    joined = {"type": "attachment", "attachment": {"type": "queued_command", "prompt": "and more"}}
    lines = ["earlier", fired, meta, joined, answer, end]
    world.write_transcript(session["path"], *lines, session_id=session["sessionId"])
    assert turns(world) == [("check\n\nand more", "echo: check", "done")]


def test_a_turn_is_not_done_while_its_background_agent_works(real):
    start(real)
    # The escape keeps the mock from holding the turn that starts the agent.
    task = {"description": "d", "prompt": "SLEEP 600", "subagent_type": "general-purpose"}
    call = json.dumps({**task, "run_in_background": True}).replace("SLEEP", "\\u0053LEEP")
    session = real.ccs("send", "api", "--json", f"TOOL Agent {call}").ok().json
    until(lambda: real.turns(session["sessionId"]))
    assert turns(real)[0][2] == "working"
    real.kill(real.entry("api")["pid"])
    assert turns(real)[0][2] == "interrupted"

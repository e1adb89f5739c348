"""`interrupt` ends a turn, and leaves claude running with its input box as it was."""

import json
import random

import pytest

from support.basics import until
from support.talking import QUESTION, begin, bind, hold, settle, start

SET_UPS = {
    "plain": lambda world: None,
    "vim": lambda world: settle(world, editorMode="vim"),
    "no escape": lambda world: bind(world, {"escape": None}),
}


def interrupt(world):
    return world.ccs("interrupt", "api", "--json").ok().json


def reply(world, text):
    return world.ccs("send", "api", "--wait", text).ok().out.strip()


def test_it_ends_a_turn_and_otherwise_does_nothing(either):
    session = start(either)
    nothing = {
        "slug": "api",
        "sessionId": session["sessionId"],
        "status": "idle",
        "ended": None,
        "prompt": None,
    }
    assert interrupt(either) == nothing
    either.ccs("send", "api", "SLEEP 600").ok()
    assert interrupt(either)["ended"] == "turn"
    assert either.ccs("wait", "api", "--json").ok().json["sessions"][0]["outcome"] == "interrupted"
    assert reply(either, "next") == "echo: next"
    either.keys("api", "half typed")
    either.expect("api", "half typed")
    assert interrupt(either) == nothing
    assert "half typed" in either.screen("api")
    either.kill(either.entry("api")["pid"])
    until(lambda: either.ls()["api"]["status"] == "stopped")
    assert interrupt(either) == {**nothing, "status": "stopped"}
    either.ccs("interrupt", "ap").fails(1, "api")


@pytest.mark.parametrize("set_up", SET_UPS)
def test_a_prompt_that_comes_back_is_returned(real, set_up):
    SET_UPS[set_up](real)
    start(real)
    assert reply(real, "earlier") == "echo: earlier"
    for text in ("SLEEP 600", "SLEEP 600\n" + "a long line, " * 99 + "\nand more\n" * 30 + "end"):
        real.ccs("send", "api", text).ok()
        assert interrupt(real)["prompt"] == text
    real.ccs("send", "api", "RUN tail -f /dev/null").ok()
    real.expect("api", "$ tail -f")
    result = interrupt(real)
    assert (result["ended"], result["prompt"], result["status"]) == ("turn", None, "idle")
    assert reply(real, "next") == "echo: next"
    assert not any("SLEEP" in text for text in real.prompts()[-1]["history"])


def test_what_a_person_began_is_returned_too(real):
    start(real)
    for text in ("!sleep 600", "SLEEP 600\n" + "pasted\n" * 20 + "end"):
        real.type("api", text)
        real.wait_status("api", "busy")
        assert text in real.ccs("interrupt", "api").ok().out
    assert reply(real, "next") == "echo: next"


@pytest.mark.parametrize("set_up", SET_UPS)
def test_a_draft_is_refused_and_kept(real, set_up):
    SET_UPS[set_up](real)
    start(real)
    hold(real, "api")
    real.keys("api", "half typed")
    real.expect("api", "half typed")
    assert real.ccs("interrupt", "api", "--json").fails(1).json["error"]["code"] == "draft"
    assert real.entry("api")["status"] == "busy" and "half typed" in real.screen("api")


@pytest.mark.parametrize("set_up", SET_UPS)
def test_a_turn_that_ends_at_that_very_moment(real, set_up):
    SET_UPS[set_up](real)
    start(real)
    pid, chance = real.entry("api")["pid"], random.Random(3)
    for number in range(3):
        release = real.root / f"release-{number}"
        real.ccs("send", "api", f"HOLD {release}").ok()
        paused = real.paused("interrupt-pressing", "interrupt", "api", "--json")
        release.touch()
        real.wait_status("api")
        assert paused.finish().ok().json["prompt"] is None
    for _ in range(6):
        text = f"SLEEP {chance.uniform(0, 0.25):.2f}"
        real.ccs("send", "api", text).ok()
        assert interrupt(real)["prompt"] in (None, text)
    assert reply(real, "next") == "echo: next"
    assert real.entry("api")["pid"] == pid


def test_requests_and_menus(real):
    session = start(real)
    for text in ("RUN touch ran", QUESTION):
        real.ccs("send", "api", "--wait", text).fails(5)
        assert interrupt(real)["ended"] == "turn"
    for command in ("/model", "/config"):
        real.ccs("send", "api", "--command", "--wait", command).fails(5, "dialog open")
        assert interrupt(real)["ended"] == "menu"
    assert reply(real, "next") == "echo: next"
    assert real.run("test", "-e", f"{session['path']}/ran").code == 1


def test_a_dialog_that_no_command_opened_is_left_alone(world):
    start(world)
    world.talk("api", "earlier")
    world.edit_entry("api", status="waiting", waitingFor="dialog open")
    world.ccs("interrupt", "api").fails(5, "no command opened")
    world.ccs("new", world.directory("web", trusted=False)).fails(1)
    world.ccs("interrupt", "web").fails(5, "trust")


def test_queued_messages_get_their_turns(real):
    start(real)
    real.ccs("send", "api", "SLEEP 600").ok()
    release = real.root / "release"
    real.type("api", f"HOLD {release}")
    until(lambda: '"enqueue"' in json.dumps(real.transcript(real.entry("api")["sessionId"])))
    third = begin(real, "send", slug="api", text="third", wait=True)
    assert interrupt(real)["ended"] == "turn"
    until(lambda: len(real.messages()) == 2)
    release.touch()
    assert third()["reply"] == "echo: third"
    turns = real.ccs("read", "api", "--turns", "3", "--json").ok().json["turns"]
    assert [turn["outcome"] for turn in turns] == ["interrupted", "done", "done"]

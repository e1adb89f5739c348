"""What has been undone stays undone, and what has only been summed up is still read."""

import contextlib
import time

import pytest

from support.basics import until
from support.talking import put_to_sleep, start


def reply(world, text):
    return world.ccs("send", "api", "--wait", text).ok().out.strip()


def prompts(world):
    return [turn["prompt"] for turn in world.ccs("read", "api", "--turns", "9", "--json").ok().json["turns"]]


def rewind(world, prompt, slug="api"):
    """Go back to before `prompt`, and clear it from the box."""
    # ccs takes a change of status that follows a turn sooner than a person could act for that turn's end.
    until(lambda: time.time() * 1000 > world.entry(slug)["statusUpdatedAt"] + 300)
    world.type(slug, "/rewind")
    world.expect(slug, "(current)")

    def chosen():
        return [line for line in world.screen(slug).splitlines() if "  ❯ " in line]

    def step_up():
        before = chosen()
        if f"  ❯ {prompt}" in "".join(before):
            return True
        world.keys(slug, "Up")
        # The menu ignores a key that comes too soon.
        with contextlib.suppress(AssertionError):
            until(lambda: chosen() not in (before, []), timeout=5)

    until(step_up)
    world.keys(slug, "Enter")
    world.expect(slug, "Restore conversation")
    world.answer(slug, "Enter")
    world.expect(slug, f"❯\u00a0{prompt}")
    world.keys(slug, "C-u")
    until(lambda: f"❯\u00a0{prompt}" not in world.screen(slug))


@pytest.mark.parametrize(("undone", "kept"), [("second", ["first"]), ("first", [])])
def test_undone_turns_stay_undone(real, undone, kept):
    start(real)
    for text in ("first", "second", "third"):
        real.talk("api", text)
    rewind(real, undone)
    assert prompts(real) == kept
    until(lambda: "undone" in real.ccs("reap", "--idle", "1s", "--yes").ok().out)
    assert reply(real, "fourth") == "echo: fourth"
    put_to_sleep(real)
    assert prompts(real) == [*kept, "fourth"]
    assert reply(real, "fifth") == "echo: fifth"
    assert real.prompts()[-1]["history"] == [*kept, "fourth", "fifth"]


def test_a_prompt_that_was_taken_back_does_not_return_after_a_sleep(real):
    start(real)
    real.talk("api", "first")
    real.ccs("send", "api", "SLEEP 600").ok()
    real.ccs("interrupt", "api").ok()
    until(lambda: "undone" in real.ccs("reap", "--idle", "1s", "--yes").ok().out)
    assert reply(real, "next") == "echo: next"
    assert real.prompts()[-1]["history"] == prompts(real) == ["first", "next"]


def test_a_menu_or_a_compaction_undoes_nothing(real):
    start(real)
    real.talk("api", "first")
    real.talk("api", "second")
    real.ccs("send", "api", "--command", "--wait", "/rewind").fails(5)
    real.ccs("interrupt", "api").ok()
    assert prompts(real) == ["first", "second"]
    real.ccs("send", "api", "--command", "--wait", "/compact").ok()
    assert real.ccs("wait", "api").ok().out.split() == ["api", "done"]
    assert prompts(real) == ["first", "second"]
    put_to_sleep(real)
    assert reply(real, "third") == "echo: third"
    assert prompts(real) == ["first", "second", "third"]


def test_a_compaction_that_a_message_sets_off(real):
    real.export(CLAUDE_AUTOCOMPACT_PCT_OVERRIDE="0.0001")
    session = start(real)
    for text in ("first", "second", "third"):
        assert reply(real, text) == f"echo: {text}"
    until(lambda: prompts(real) == ["first", "second", "third"], lambda: prompts(real))
    assert any(line.get("subtype") == "compact_boundary" for line in real.transcript(session["sessionId"]))


@pytest.mark.parametrize(
    ("twice", "undone", "left"),
    [(False, "second", ["first"]), (True, "again", ["first"]), (False, "first", [])],
)
def test_a_fork_is_without_what_was_undone(real, twice, undone, left):
    start(real)
    for text in ("first", "second", "third"):
        real.talk("api", text)
    if twice:
        rewind(real, "second")
        real.talk("api", "again")
    rewind(real, undone)
    forked = real.ccs("fork", "api", "--tmp", "--", "other way").ok().json
    real.ccs("wait", forked["slug"]).ok()
    assert real.prompts()[-1]["history"] == [*left, "other way"]


def test_promote_names_what_it_brings_back(real):
    slug = real.new("--tmp")["slug"]
    for text in ("first", "second"):
        real.talk(slug, text)
    rewind(real, "second", slug)
    assert "what was undone" in real.ccs("promote", slug, real.home / "kept").ok().err

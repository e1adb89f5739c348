"""`follow`, and `read --follow`."""

import json

import pytest

from support import RpcError, until
from support.asking import answer, ask
from support.clients import Driver, every_client
from support.talking import start


def events(world, last, **params):
    """Follow api on a connection of its own, up to the event for which `last` holds."""
    with world.rpc() as client:
        client.call("follow", slug="api", **params)
        found = []
        while not found or not last(found[-1]):
            found.append(client.notification()["params"])
        return found


def brief(event):
    return event["event"], event.get("text") or event.get("tool") or event.get("outcome")


def is_gone(event):
    return event["event"] == "gone"


def say(world, *words):
    world.ccs("send", "api", "--wait", *words).ok()


def test_cut_at_any_event_it_misses_and_doubles_nothing(real):
    first = start(real)["sessionId"]
    live = real.spawn("ccs", "read", "api", "--follow", "--json")
    assert json.loads(live.stdout.readline())["event"] == "start"
    say(real, "one")
    answer(real, ask(real, "RUN touch x; echo made"), "--allow").ok()
    say(real, "--command", "/compact")
    say(real, "two")
    for text in ("three", "four"):
        say(real, "--command", "/clear")
        say(real, text)
    say(real, "--command", f"/resume {first}")
    say(real, "five")
    real.ccs("reap", "--idle", "1ms", "--yes").ok()
    assert real.ls()["api"]["status"] == "asleep"
    say(real, "six")
    real.ccs("kill", "api").ok()

    whole = [json.loads(line) for line in real.finish(live).ok().out.splitlines()]

    def turn(text):
        return [("prompt", text), ("text", f"echo: {text}"), ("end", "done")]

    with_tool = [("prompt", "RUN touch x; echo made"), ("tool", "Bash"), ("result", "made"), ("text", "done")]
    later = [step for text in ("two", "three", "four", "five", "six") for step in turn(text)]
    assert list(map(brief, whole)) == [*turn("one"), *with_tool, ("end", "done"), *later, ("gone", None)]
    assert whole[4]["callId"] == whole[5]["callId"] and len({event["sessionId"] for event in whole}) == 3
    for cut, event in enumerate(whole[:-1], 1):
        rest = events(real, is_gone, cursor=event["cursor"])
        assert rest == [{**event, "subscription": 1} for event in whole[cut:]], cut


def test_where_it_begins(world):
    start(world)
    for text in ("one", "two", "three"):
        say(world, text)
    for turns, first in ((None, "three"), (2, "two"), (9, "one")):
        assert events(world, lambda event: event["event"] == "prompt", turns=turns)[-1]["text"] == first
    (begun,) = events(world, bool, turns=0)
    world.clear("api")
    say(world, "new")
    assert brief(events(world, bool, cursor=begun["cursor"])[0]) == ("prompt", "new")
    for params in ({"cursor": "../x"}, {"cursor": begun["cursor"], "turns": 1}):
        with pytest.raises(RpcError) as refusal:
            events(world, bool, **params)
        assert refusal.value.code == "usage"


def test_a_cursor_can_stop_within_a_line_and_a_turn_ends_once(world):
    session = start(world)
    say(world, "one")
    (begun,) = events(world, bool, turns=0)
    calls = [{"type": "tool_use", "id": name, "name": name, "input": {}} for name in ("A", "B")]
    lines = [
        {"type": "assistant", "message": {"content": [{"type": "text", "text": "first"}, *calls]}},
        b"broken\n",
        {"type": "user", "message": {"content": "[Request interrupted by user]"}},
        {"type": "system", "subtype": "turn_duration"},
        {"type": "user", "message": {"content": "next"}},
        b'{"type":"user","message":{"content":"half',
    ]
    world.write_transcript(session["path"], *lines, session_id=session["sessionId"])
    found = [begun]
    for _ in range(5):
        found += events(world, bool, cursor=found[-1]["cursor"])
    expected = [("text", "first"), ("tool", "A"), ("tool", "B"), ("end", "interrupted"), ("prompt", "next")]
    assert list(map(brief, found[1:])) == expected
    world.write_transcript(session["path"], b' written"}}\n', session_id=session["sessionId"])
    assert brief(events(world, bool, cursor=found[-1]["cursor"])[0]) == ("prompt", "half written")


def test_a_person_reads_along_and_nothing_steers_the_terminal(world):
    session = start(world)
    say(world, "hello")
    terminal = world.terminal("ccs", "read", "api", "--follow")
    terminal.expect("> hello\n\necho: hello")
    world.write_transcript(session["path"], "clear \x1b[2J it", session_id=session["sessionId"])
    terminal.expect(r"echo: clear \u{1b}[2J it")
    world.ccs("kill", "api").ok()
    assert terminal.wait() == 0


@every_client
def test_a_clients_iterator_ends_with_the_session(world, language):
    world.export(CCS_SERVER_IDLE_MS="100")
    start(world, "api", "--", "hello")
    client = Driver(world, language)
    steps = client.call("follow", slug="api")
    assert client.event(steps, "text")["text"] == "echo: hello"
    client.event(steps, "end")
    world.ccs("kill", "api", "--force").ok()
    client.event(steps, "gone")
    assert client.call("next", watch=steps) is None
    until(lambda: not world.processes("ccsd"), "the server to exit")


def test_a_fork_is_followed_from_its_own_first_message(real):
    start(real)
    say(real, "the parent's")
    slug = real.ccs("fork", "api", "--tmp").ok().json["slug"]
    with real.rpc() as live, real.rpc() as later:
        live.call("follow", slug=slug, turns=0)
        cursor = live.notification()["params"]["cursor"]
        real.ccs("send", slug, "--wait", "its own").ok()
        later.call("follow", slug=slug, cursor=cursor)
        for client in (live, later):
            assert brief(client.notification()["params"]) == ("prompt", "its own")


def test_a_turn_that_is_interrupted_before_any_reply_has_an_end(real):
    start(real)
    with real.rpc() as live:
        live.call("follow", slug="api", turns=0)
        real.ccs("send", "api", "HOLD /nowhere").ok()
        assert [live.notification()["params"]["event"] for _ in range(2)] == ["start", "prompt"]
        real.ccs("interrupt", "api").ok()
        end = live.notification()["params"]
    assert brief(end) == ("end", "interrupted")
    say(real, "next")
    assert brief(events(real, lambda _: True, cursor=end["cursor"])[0]) == ("prompt", "next")

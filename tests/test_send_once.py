"""Messages arrive in order, a key makes one arrive once, and an error says whether it did."""

import os
import signal

import pytest

from support.basics import parallel, until
from support.real import skip_if_older
from support.rpc import RpcError
from support.talking import begin, bind, hold, prompt_hook, put_to_sleep, start

STEPS = ["checked", "announced", "typing", "batch", "typed", "arrived", "delivered"]
LINES = "\n".join(f"line {number}" for number in range(130))


def once(world, text, *flags, key="k", **options):
    return world.ccs("send", "api", "--id", key, "--json", *flags, "--", text, **options)


def failure(result):
    error = result.json["error"]
    return error["code"], error["delivered"]


def test_a_repeat_gives_the_first_result(either):
    start(either)
    first = once(either, "one", "--wait").ok().json
    either.ccs("send", "api", "--wait", "two").ok()
    assert once(either, "one", "--wait").ok().json == first
    assert failure(once(either, "other").fails(1)) == ("id-in-use", False)
    assert failure(once(either, "one", key="").fails(2)) == ("usage", False)
    release = hold(either, "api")
    assert once(either, "one", "--wait").ok().json["reply"] == "echo: one"
    release()
    cleared = once(either, "/clear", "--command", "--wait", key="clear").ok().json
    assert once(either, "/clear", "--command", "--wait", key="clear").ok().json == cleared
    either.ccs("send", "api", "--wait", "three").ok()
    put_to_sleep(either)
    assert once(either, "one", "--wait").ok().json == {**first, "status": "asleep"}
    assert either.ls()["api"]["status"] == "asleep"
    assert [text for text in either.messages() if "HOLD" not in text] == ["one", "two", "three"]


def test_a_key_belongs_to_one_session_and_serves_many_callers(world):
    start(world)
    start(world, "web")
    results = parallel(lambda _: once(world, "one", "--wait").ok().json["reply"], range(6))
    assert results == ["echo: one"] * 6
    world.ccs("send", "web", "--id", "k", "--wait", "two").ok()
    assert world.messages() == ["one", "two"]


def test_the_server_dies_at_each_step(either):
    start(either)
    for step in STEPS:
        text = f"{step}\n{LINES}"
        died = once(either, text, "--wait", key=step, env={"CCS_FAILPOINT": f"send-{step}"}).fails(1)
        assert failure(died) == ("server", None)
        assert once(either, text, "--wait", key=step).ok().json["reply"] == f"echo: {text}"
    assert either.messages() == [f"{step}\n{LINES}" for step in STEPS]


def test_the_client_dies_at_each_step(world):
    start(world)
    for step in STEPS:
        text = f"{step}\n{LINES}"
        paused = world.paused(f"send-{step}", "send", "api", "--id", step, "--wait", text)
        world.kill(paused.process.pid)
        paused.release()
        assert once(world, text, "--wait", key=step).ok().json["reply"] == f"echo: {text}"
    assert world.messages() == [f"{step}\n{LINES}" for step in STEPS]


@pytest.mark.parametrize("step", ["announced", "batch", "delivered"])
def test_everything_dies(world, step):
    start(world)
    world.talk("api", "earlier")
    once(world, LINES, env={"CCS_FAILPOINT": f"send-{step}"}).fails(1)
    world.reboot()
    world.ccs("restore", "--last", "--yes").ok()
    once(world, LINES).ok()
    assert world.messages() == ["earlier", LINES]


@pytest.mark.parametrize("step", ["announced", "typed"])
def test_a_command_runs_once(world, step):
    start(world)
    command = f"!echo ran >>{world.root}/log"
    once(world, "/rename one", "--command", env={"CCS_FAILPOINT": f"send-{step}"}).fails(1)
    once(world, "/rename one", "--command").ok()
    world.type("api", command)
    until((world.root / "log").exists)
    assert [line["text"] for line in world.standin_log("command")] == ["/rename one", command]


def test_a_repeat_keeps_what_a_person_added(either):
    start(either)
    once(either, LINES, env={"CCS_FAILPOINT": "send-batch"}).fails(1)
    either.keys("api", "and mine")
    either.expect("api", "and mine")
    assert failure(once(either, LINES).fails(1)) == ("draft", None)
    assert "and mine" in either.screen("api") and either.messages() == []


def test_messages_arrive_in_the_order_in_which_they_came(world):
    start(world)
    start(world, "web")
    release, client = hold(world, "api"), world.rpc()
    names = ["api", str(world.ls()["api"]["path"])]
    calls = [client.start("send", slug=names[n % 2], text=f"m{n}") for n in range(20)]
    world.ccs("send", "web", "--wait", "not held up").ok()
    release()
    for call in calls:
        client.finish(call)
    assert world.messages()[1:] == ["not held up", *(f"m{n}" for n in range(20))]


@pytest.mark.parametrize("step", ["checked", "batch"])
def test_a_message_on_its_way_is_work(world, step):
    start(world)
    paused = world.paused(f"send-{step}", "send", "api", LINES)
    world.ccs("wait", "api", "--timeout", "2s").fails(124, "message")
    waited = begin(world, "wait", slugs=["api"])
    paused.finish().ok()
    assert waited()["sessions"][0]["outcome"] == "done"
    assert world.ccs("read", "api", "--json").ok().json["turns"][0]["outcome"] == "done"


def test_errors_say_whether_the_message_was_delivered(world):
    start(world)

    def send(*args):
        return failure(world.ccs("send", "--json", *args))

    assert send("nobody", "x") == ("not-found", False)
    assert send("api", "--file", "missing")[1] is False
    assert send("api", "/clear") == ("looks-like-command", False)
    assert send("api", "--wait", "APIERROR") == ("api-error", True)
    assert send("api", "--wait", "--timeout", "1s", "SLEEP 600") == ("timeout", True)
    assert send("api", "--timeout", "1s", "late") == ("timeout", False)
    world.ccs("interrupt", "api").ok()
    paused = world.paused("send-typing", "send", "api", "--json", "lost")
    os.kill(world.entry("api")["pid"], signal.SIGSTOP)
    paused.release()
    world.kill(world.entry("api")["pid"])
    result = world.finish(paused.process)
    assert result.code == 0 or failure(result) == ("not-delivered", None)
    with pytest.raises(RpcError) as caught:
        world.rpc(env={"CCS_TMUX_BIN": "missing"}).call("send", slug="api", text="x")
    assert caught.value.data["delivered"] is False


def test_a_blocked_message_leaves_nothing_in_the_box(real):
    skip_if_older("2.1.358", "when it was prompted")
    prompt_hook(real, "! grep -q secret || { echo not today >&2; exit 2; }")
    start(real, "api", "--", "a first secret")
    waited = real.ccs("wait", "api", "--json").fails(1, "not today").json["sessions"][0]
    assert (waited["outcome"], waited["error"]) == ("not-delivered", "not today")
    assert failure(once(real, "another\nsecret").fails(1)) == ("not-delivered", False)
    assert once(real, "harmless", "--wait").ok().json["reply"] == "echo: harmless"
    assert real.messages() == ["harmless"]
    real.ccs("wait", "api").ok()


def test_with_no_key_to_submit_nothing_is_typed(real):
    bind(real, {"enter": "chat:newline", "ctrl+x enter": None})
    start(real)
    refused = once(real, "hello").fails(1)
    assert failure(refused) == ("no-key", False) and "keybindings.json" in refused.json["error"]["message"]
    assert "hello" not in real.screen("api")


@pytest.mark.parametrize("verb", [["send", "api", "hello"], ["wait", "api"]], ids=["send", "wait"])
@pytest.mark.parametrize("hindrance", ["tmux", "starting", "waking", "held"])
def test_the_time_limit_holds_whatever_is_slow(world, verb, hindrance):
    # Every other limit is far beyond the test's patience, so only --timeout can end the call.
    world.configure(CCS_COMMAND_TIMEOUT=3600, CCS_NEW_TIMEOUT=3600)
    start(world)
    world.talk("api", "earlier")
    if hindrance == "tmux":
        os.kill(int(world.pane("api", "pid")), signal.SIGSTOP)
    elif hindrance == "held":
        world.paused(
            "send-checked", "send", "api", "first", env={"CCS_SOCKET": world.root / "run/other.sock"}
        )
    else:
        put_to_sleep(world)
        world.standin(never_register=True)
        if hindrance == "starting":
            world.spawn("ccs", "new", "api")
            until(lambda: world.ls()["api"]["status"] == "starting")
    is_held_up = verb[0] == "send" or hindrance in ("tmux", "starting")
    world.ccs(*verb, "--timeout", "1s").fails(124 if is_held_up else 0)


def test_a_repeated_command_gets_its_own_output(real):
    start(real)
    first = once(real, "/rename heron", "--command", "--wait").ok().out
    real.ccs("send", "api", "--wait", "unrelated").ok()
    again = once(real, "/rename heron", "--command", "--wait").ok().out
    assert "heron" in first and "heron" in again and "unrelated" not in again


def test_a_repeat_after_a_rename_is_not_typed_again(world):
    start(world)
    once(world, "hello", "--wait").ok()
    world.tmux("rename-session", "-t", "=cc/api:", "cc/renamed")
    assert world.ccs("send", "renamed", "--id", "k", "--wait", "hello").ok().out == "echo: hello\n"
    assert world.messages() == ["hello"]

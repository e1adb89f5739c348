"""`label`, and what else tells a board how its sessions stand: `unseen`, `wait --label` and `watch`."""

import time

import pytest

from support import RpcError, until
from support.talking import hold, start


def label(world, *args):
    return world.ccs("label", *args, "--json").ok().json["labels"]


def test_labels_change_in_any_state_and_come_back_after_a_reboot(world):
    start(world, "api", "--label", "keep=1", "--label", "drop=1")
    world.talk("api", "hello")
    release = hold(world, "api")
    odd = "a=b '\"; #{pane_id} $HOME 日本"
    assert label(world, "api", f"odd={odd}", "--remove", "drop", "--remove", "none") == {
        "keep": "1",
        "odd": odd,
    }
    release()
    world.ccs("wait", "api").ok()
    world.ccs("reap", "--idle", "1ms", "--yes").ok()
    assert label(world, "api", "state=done", "--remove", "odd") == {"keep": "1", "state": "done"}
    assert (world.ls()["api"]["status"], len(world.launches())) == ("asleep", 1)
    world.reboot()
    world.ccs("restore", "--last", "--yes").ok()
    assert world.ccs("label", "api").ok().out == "keep=1\nstate=done\n"
    world.ccs("send", "api", "--wait", "wake up").ok()
    world.exit("api")
    assert label(world, "api", "--remove", "keep", "--remove", "state") == world.ls()["api"]["labels"] == {}


def test_no_change_is_lost_and_a_bad_one_changes_nothing(world):
    start(world)
    for process in [world.spawn("ccs", "label", "api", f"k{number}=v") for number in range(8)]:
        world.finish(process).ok()
    label(world, "api", f"long={'x' * 40_000}")
    for bad in (
        ["=v"],
        ["k0=v", "--remove", "k0"],
        ["--remove", "k0=v"],
        ["a=1\n2"],
        [f"more={'x' * 40_000}"],
    ):
        world.ccs("label", "api", *bad).fails(2)
    assert sorted(world.ls()["api"]["labels"]) == [*(f"k{number}" for number in range(8)), "long"]


def is_unseen(world):
    return world.ls()["api"]["unseen"]


def finish_turn(world, text="hello"):
    world.ccs("send", "api", text).ok()
    world.ccs("wait", "api").ok()


def test_a_turn_is_unseen_until_it_is_read(either):
    start(either)
    assert not is_unseen(either)
    finish_turn(either)
    assert is_unseen(either)
    either.ccs("read", "api").ok()
    assert not is_unseen(either)

    release = hold(either, "api")
    either.ccs("read", "api").ok()
    release()
    either.ccs("wait", "api").ok()
    assert is_unseen(either)
    either.ccs("send", "api", "--wait", "read at once").ok()
    assert not is_unseen(either)

    finish_turn(either)
    either.ccs("reap", "--idle", "1ms", "--yes").ok()
    assert (either.ls()["api"]["status"], is_unseen(either)) == ("asleep", True)
    either.ccs("read", "api").ok()
    assert not is_unseen(either)


def test_a_viewer_sees_a_turn(real):
    start(real)
    detach = real.viewer("api")
    finish_turn(real)
    until(lambda: real.pane("api", "@ccs_seen"), "the hook to note the viewer")
    detach()
    assert not is_unseen(real)
    until(lambda: time.time() * 1000 > int(real.pane("api", "@ccs_seen")))

    finish_turn(real)
    assert is_unseen(real)
    # tmux keeps a viewer's coming only to the second.
    ended = int(time.time())
    until(lambda: time.time() > ended + 1)
    real.viewer("api")()
    assert not is_unseen(real)


def test_wait_by_label_with_a_partial_result_and_a_missing_session(world):
    for name, board in (("a", "x"), ("b", "x"), ("c", "y")):
        start(world, name, "--label", f"board={board}")
    world.talk("a", "hello")
    release = hold(world, "b")
    hold(world, "c")

    def outcomes(sessions):
        return [(session["slug"], session["outcome"]) for session in sessions]

    world.ccs("wait", "a").ok()
    with pytest.raises(RpcError) as timeout:
        world.rpc().call("wait", labels={"board": "x"}, timeoutMs=1500)
    assert timeout.value.code == "timeout"
    assert outcomes(timeout.value.data["sessions"]) == [("a", "done"), ("b", "working")]
    printed = world.ccs("wait", "b", "--timeout", "1ms", "--json").fails(124).json
    assert outcomes(printed["error"]["sessions"]) == [("b", "working")]

    missing = world.ccs("wait", "b", "gone", "--any", "--json").fails(1, "not found").json
    assert outcomes(missing["sessions"]) == [("gone", "stopped")]
    assert world.ccs("wait", "b", "gone").fails(1, "not found").out == ""
    world.ccs("wait", "--label", "board=z").fails(1, "no session has")
    release()
    waited = world.ccs("wait", "--label", "board=x", "--json").ok().json
    assert outcomes(waited["sessions"]) == [("a", "done"), ("b", "done")]


def test_watch_tells_leaving_the_filter_from_ending_and_carries_requests(world):
    for name in ("a", "b"):
        start(world, name, "--label", "state=open")
    client = world.rpc()
    client.call("watch", long=True, labels={"state": "open"})

    def event(holds):
        return client.take(lambda message: "id" not in message and holds(message["params"]))["params"]

    def row(holds):
        return event(lambda one: one["event"] == "changed" and holds(one["session"]))["session"]

    event(lambda one: one["event"] == "snapshot")
    world.type("a", "RUN true")
    asks = row(lambda row: row["status"] == "waiting")["asks"]
    world.ccs("answer", "a", "--id", asks["id"], "--allow").ok()
    assert row(lambda row: row["status"] == "idle" and row["unseen"])["asks"] is None

    label(world, "a", "state=closed")
    left = event(lambda one: one["event"] == "removed")
    world.ccs("kill", "b").ok()
    ended = event(lambda one: one["event"] == "removed")
    assert [(one["session"]["slug"], one["ended"]) for one in (left, ended)] == [("a", False), ("b", True)]

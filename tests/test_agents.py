"""`ccs agents`, and which registry entries count as live."""

import re

from support import alive


def agents(world, *flags):
    return world.ccs("agents", "--json", *flags).ok().json


def test_unmanaged_sessions_follow_the_managed_ones_sorted_by_path(either):
    world = either
    places = [world.directory(name) for name in "ab"]
    world.new(world.repo("zebra"))
    last = world.outside_claude(places[1])
    world.shell_session("mine", places[0], prefix="")
    rows = agents(world)
    assert rows[0] == world.ls()["zebra"]
    assert [row["path"] for row in rows[1:]] == list(map(str, places))
    for row in rows[1:]:
        assert (row["slug"], row["tmux"], row["labels"], row["status"]) == (None, None, {}, "idle")
    assert (rows[2]["pid"], rows[2]["sessionId"]) == (last["pid"], last["sessionId"])
    line = world.ccs("agents").out.splitlines()[-1]
    assert re.split(" {2,}", line) == ["-", "idle", last["sessionId"], "~/work/b"]


def test_an_unmanaged_long_row_and_a_missing_status(world):
    entry = world.outside_claude(world.directory("a"))
    closed = {"type": "system", "subtype": "informational"}
    closed["content"] = "Remote Control disconnected: ended or archived"
    world.write_transcript(entry["cwd"], "hello", closed, session_id=entry["sessionId"])
    world.edit_entry(entry["pid"], status=None)
    [row] = agents(world, "-l")
    assert (row["status"], row["request"], row["closed"]) == ("-", "hello", None)


def test_dead_and_recycled_pids_are_not_live(world):
    recycled, old_release = (world.spawn("sleep", "9999").pid for _ in range(2))
    world.start_pane("cc/api", "sh")
    world.write_entry(world.dead_pid(), world.home)
    world.write_entry(recycled, world.home, procStart="5", tmux="cc/api:@0.%0")
    world.write_entry(old_release, world.home, procStart=None, startedAt=1_600_000_000_000)
    assert [(row["slug"], row["status"]) for row in agents(world)] == [("api", "stopped")]
    world.ccs("kill", "api").ok()
    assert alive(recycled) and alive(old_release)


def test_a_zombie_is_not_live(world):
    world.kill(world.outside_claude(world.directory("a"))["pid"])
    assert agents(world) == []


def test_an_entry_from_an_older_release_is_live_by_its_start_time(world):
    entry = world.outside_claude(world.directory("a"))
    world.edit_entry(entry["pid"], procStart=None)
    assert [row["pid"] for row in agents(world)] == [entry["pid"]]

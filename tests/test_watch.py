"""`watch` gives a snapshot and then every change that lasts."""

import json
import re
import subprocess
from pathlib import Path

import pytest

from support.basics import json_lines, until
from support.mac import linux_only
from support.rpc import RpcError
from support.talking import hold, start


class Watcher:
    """A running `ccs watch`, and the sessions as its events have described them."""

    def __init__(self, world, *args):
        self.path = world.root / "events"
        with self.path.open("w") as file:
            self.process = world.spawn("ccs", "watch", *args, stdout=file)
        until(self.events)

    def events(self):
        return json_lines(self.path)

    def rows(self):
        rows = {}
        for event in self.events():
            if event["event"] == "snapshot":
                rows = {row["slug"]: row for row in event["sessions"]}
            elif event["event"] != "error":
                slug = event["session"]["slug"]
                assert (rows.pop(slug, None) is None) == (event["event"] == "added")
                if event["event"] != "removed":
                    rows[slug] = event["session"]
        return rows

    def sees(self, slug, **fields):
        until(lambda: fields.items() <= self.rows().get(slug, {}).items(), self.events)


def test_a_sessions_whole_life(either):
    watcher = Watcher(either)
    assert watcher.events() == [{"event": "snapshot", "sessions": []}]
    start(either)
    watcher.sees("api", status="idle")
    release = hold(either, "api", "RUN touch x")
    watcher.sees("api", status="busy")
    release()
    watcher.sees("api", status="waiting", waitingFor="permission prompt")
    either.answer("api", "Escape")
    watcher.sees("api", status="idle", waitingFor=None)
    watcher.sees("api", sessionId=either.clear("api"))
    until(lambda: watcher.rows() == either.ls(), watcher.events)
    either.exit("api")
    watcher.sees("api", status="stopped")
    either.ccs("kill", "api").ok()
    until(lambda: watcher.rows() == {})


def test_changes_that_touch_no_file(world):
    for name in ("killed", "closed", "renamed"):
        start(world, name)
    world.exit("closed")
    watcher = Watcher(world)
    world.kill(world.entry("killed")["pid"])
    world.tmux("kill-session", "-t", "=cc/closed:")
    world.tmux("rename-session", "-t", "=cc/renamed:", "cc/other")
    statuses = {"killed": "stopped", "other": "idle"}
    until(lambda: {slug: row["status"] for slug, row in watcher.rows().items()} == statuses, watcher.events)
    world.tmux("kill-server")
    until(lambda: watcher.rows() == {})


def test_long_rows_and_labels(world):
    start(world, "other")
    watcher = Watcher(world, "-l", "--label", "task=1")
    start(world, "api", "--label", "task=1")
    world.talk("other", "unseen")
    world.ccs("send", "api", "AUTHERROR").ok()
    watcher.sees("api", request="AUTHERROR", waitingFor="login")
    assert '"slug": "other"' not in json.dumps(watcher.events())


def test_a_failing_tmux_is_not_an_empty_list(world):
    start(world)
    broken = world.root / "broken"
    real_tmux = world.run("sh", "-c", "command -v tmux").out.strip()
    world.script("tmux", f'[ -e {broken} ] && echo out of order >&2 && exit 1\nexec {real_tmux} "$@"')
    watcher = Watcher(world)
    broken.touch()
    until(lambda: len(watcher.events()) > 1)
    broken.unlink()
    until(lambda: len(watcher.events()) > 2)
    first, error, again = watcher.events()
    assert "out of order" in error["message"] and again == first


def test_unwatch_ends_one_subscription(world):
    start(world)
    client = world.rpc()
    ended, kept = (client.call("watch")["subscription"] for _ in range(2))
    assert {client.notification()["params"]["subscription"] for _ in range(2)} == {ended, kept}
    client.call("unwatch", subscription=ended)
    with pytest.raises(RpcError, match="no subscription"):
        client.call("unwatch", subscription=ended)
    for status in ("busy", "shell"):
        world.edit_entry("api", status=status)
        event = client.notification()["params"]
        assert (event["subscription"], event["session"]["status"]) == (kept, status)


def test_the_server_exits_once_nobody_listens(world):
    world.configure(CCS_SERVER_IDLE_MS=100)
    start(world)
    process = world.spawn("ccs", "watch", stderr=subprocess.DEVNULL)
    assert json.loads(process.stdout.readline())["event"] == "snapshot"
    process.kill()
    until(lambda: not world.processes("ccsd"), "the server to exit")


@linux_only("/proc")
def test_a_stalled_reader_costs_bounded_memory_and_catches_up(world):
    start(world, "api", "--label", "padding=" + "x" * 50_000)
    stalled, live = world.rpc(), world.rpc()
    for client in (stalled, live):
        client.call("watch")
        client.notification()
    status = Path(f"/proc/{world.processes('ccsd')[0]}/status")

    def resident_mb():
        return int(re.search(r"VmRSS:\s+(\d+)", status.read_text())[1]) / 1024

    before = resident_mb()
    for number in range(400):
        world.edit_entry("api", status=f"step-{number}")
        assert live.notification()["params"]["session"]["status"] == f"step-{number}"
    assert resident_mb() - before < 10
    missed = 399
    while stalled.notification()["params"]["session"]["status"] != "step-399":
        missed -= 1
    assert missed > 300


def test_it_ends_with_its_reader_although_nothing_changes(world):
    assert world.run("sh", "-c", "ccs watch | head -1").ok().json["event"] == "snapshot"

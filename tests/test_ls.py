"""`ccs ls` and `ccs agents`."""

import json
import re
import shutil
import time

import pytest

from support import REPO, encode_path, new_id, until
from support.claude import compact, turn
from support.processes import read

FIELDS = ["slug", "status", "sessionId", "path", "tmux", "labels", "startedAt", "transcript", "worktree"]
LONG_FIELDS = ["rssMb", "updatedAt", "age", "request", "closed", "requestedAt"]


def table(result):
    return [re.split(" {2,}", line) for line in result.ok().out.splitlines()]


def user(content, **fields):
    line = {"type": "user", "message": {"role": "user", "content": content}, "origin": {"kind": "human"}}
    return {**line, "timestamp": "2026-01-01T00:00:00.000Z", **fields}


def disconnected(reason):
    return {"type": "system", "subtype": "informational", "content": f"Remote Control disconnected: {reason}"}


@pytest.fixture
def say(world):
    """Start the session `app`. The function appends to its transcript and returns its long row."""
    session = world.new(world.directory("app"))

    def append(*items, at=None):
        world.write_transcript(session["path"], *items, session_id=session["sessionId"], at=at)
        return world.ls("-l")["app"]

    return append


def test_nothing_to_list(world):
    for verb in ("ls", "agents"):
        assert world.ccs(verb, "--json").ok().out == "[]\n"
        result = world.ccs(verb).ok()
        assert result.out or result.err
    assert world.processes("tmux: server") == []


def test_a_row(either):
    world = either
    session = world.new(world.repo("api"), "--label", "task=1")
    entry, row = world.entry("api"), world.ls()["api"]
    assert list(row)[:9] == FIELDS
    assert row == {
        **{key: session[key] for key in ("slug", "sessionId", "path", "tmux", "transcript")},
        **{"status": "idle", "labels": {"task": "1"}, "startedAt": entry["startedAt"], "worktree": None},
        **{"pid": entry["pid"], "waitingFor": None, "attached": False, "unseen": False},
    }
    assert table(world.ccs("ls")) == [
        ["SLUG", "STATUS", "SESSION ID", "PATH"],
        ["api", "idle", session["sessionId"], "~/ghq/github.com/acme/api"],
    ]


def test_statuses_follow_the_session(either):
    world = either
    world.new(world.repo("api"), "--", f"HOLD {world.root}/go RUN touch x")
    world.wait_status("api", "busy")
    assert world.ls()["api"]["status"] == "busy"
    world.write(world.root / "go")
    pid = world.wait_status("api", "waiting")["pid"]
    row = world.ls()["api"]
    assert (row["status"], row["waitingFor"]) == ("waiting", "permission prompt")
    world.kill(pid)
    stopped = until(lambda: (row := world.ls("-l")["api"])["status"] == "stopped" and row)
    assert (stopped["pid"], stopped["startedAt"], stopped["rssMb"]) == (None, None, None)
    assert (stopped["sessionId"], stopped["path"]) == (row["sessionId"], row["path"])


def test_unknown_and_missing_statuses(world):
    world.new(world.repo("api"))
    world.edit_entry("api", status="pondering", novelty={"a": 1})
    assert world.ls()["api"]["status"] == "pondering"
    world.edit_entry("api", status=None)
    assert world.ls()["api"]["status"] == "running"


def test_only_the_prefix_is_listed_sorted_by_slug(world):
    for name in ("cc/b", "cc/a-2", "cc/a", "ccx", "other/cc/c"):
        world.start_pane(name, "sh", cwd=world.home)
    rows = world.ls()
    assert list(rows) == ["a", "a-2", "b"]
    expected = {
        "status": "stopped",
        "sessionId": "-",
        "path": str(world.home),
        "transcript": None,
        "labels": {},
    }
    assert expected.items() <= rows["a"].items()


def test_labels_filter(world):
    world.new(world.repo("a"), "--label", "board=x", "--label", "task=1")
    world.new(world.repo("b"), "--label", "board=x", "--label", "task=12")
    world.new(world.repo("c"))
    assert list(world.ls("--label", "board=x")) == ["a", "b"]
    assert list(world.ls("--label", "board=x", "--label", "task=1")) == ["a"]
    assert world.ls("--label", "task=") == {}
    assert [row["slug"] for row in world.ccs("agents", "--json", "--label", "task=12").json] == ["b"]
    world.tmux("set-option", "-t", "=cc/c:", "@ccs_labels", "not\njson")
    assert world.ls()["c"]["labels"] == {}


@pytest.mark.parametrize("control", [False, True])
def test_viewers_count_as_attached(world, control):
    world.new(world.repo("api"))
    world.ls("-l")
    assert world.pane("api", "session_last_attached") == ""
    detach = world.viewer("api", control)
    assert world.ls()["api"]["attached"]
    detach()
    assert not world.ls()["api"]["attached"]


def test_a_session_is_its_claudes_pane_through_splits_and_renames(world):
    world.new(world.repo("api"))
    before = world.ls()["api"]
    world.tmux("split-window", "-b", "-t", "=cc/api:", "sh")
    world.tmux("new-window", "-b", "-t", "=cc/api:", "sh")
    assert world.ls() == {"api": before}
    world.tmux("rename-session", "-t", "=cc/api", "cc/renamed")
    world.start_pane("cc/api", "sh")
    rows = world.ls()
    assert rows["renamed"] == {**before, "slug": "renamed", "tmux": "cc/renamed"}
    assert rows["api"]["status"] == "stopped"


def test_a_nested_print_run_is_not_the_session(world):
    session = world.new(world.repo("api"), "--", 'RUN claude -p "HO""LD /never"')
    pid = world.wait_status("api", "waiting")["pid"]
    world.keys("api", "Enter")
    until(lambda: len(world.registry()) == 2)
    row = world.ls()["api"]
    assert (row["pid"], row["sessionId"]) == (pid, session["sessionId"])


def test_a_claude_of_another_tmux_server_is_not_this_ones(world):
    (world.root / "tmux2").mkdir()
    world.new(world.repo("api"), env={"TMUX_TMPDIR": world.root / "tmux2"})
    world.start_pane("cc/api", "sh")
    assert world.ls()["api"]["status"] == "stopped"


def test_the_conversation_follows_clear(either):
    world = either
    world.new(world.repo("api"))
    world.talk("api", "earlier")
    later = world.clear("api")
    world.talk("api", "later")
    assert world.ls()["api"]["sessionId"] == later
    world.exit("api")
    row = until(lambda: (row := world.ls("-l")["api"])["status"] == "stopped" and row)
    assert (row["sessionId"], row["request"]) == (later, "later")
    assert f"claude --resume {later}" in world.ccs("kill", "api").ok().out


def test_broken_registry_files_harm_nothing(world):
    world.new(world.repo("api"))
    for number, content in enumerate(["", '{"pid":', "[]", '{"pid":"x"}', '{"pid":-1}', '{"pid":0}', "\0"]):
        world.write(world.claude_dir / f"sessions/999999{number}.json", content)
    assert [row["slug"] for row in world.ccs("agents", "--json").ok().json] == ["api"]


def test_a_listing_starts_one_child(world):
    world.repo("api")
    for target in ("api", "api@one", "api@two", "--tmp"):
        world.new(target)
    world.exit("api--two")
    log = world.root / "children"
    for tool in ("tmux", "git", "ps"):
        world.script(tool, f'echo {tool} >>{log}; exec {shutil.which(tool)} "$@"')
    for flags in ([], ["-l"]):
        log.write_text("")
        assert len(world.ls(*flags)) == 4
        assert log.read_text() == "tmux\n"


def test_a_long_row(real):
    session = real.new(real.repo("api"))
    row = real.ls("-l")["api"]
    assert [key for key in row if key in LONG_FIELDS] == LONG_FIELDS
    assert [row[key] for key in LONG_FIELDS[1:]] == [None, "", "", None, None]
    assert re.fullmatch(r"\d+M", table(real.ccs("ls", "-l"))[1][2])
    real.talk("api", "fix   the build")
    # Older releases ask the mock API for no title.
    release = [int(number) for number in real.entry("api")["version"].split(".")]
    title = "Mock title" if release > [2, 1, 324] else ""
    row = until(lambda: (row := real.ls("--long")["api"])["title"] == title and row)
    assert row["request"] == "fix the build"
    assert row["rssMb"] > 20
    assert row["updatedAt"] >= row["requestedAt"] >= real.entry(session["sessionId"])["startedAt"] // 1000
    assert table(real.ccs("ls", "-l"))[0] == ["SLUG", "STATUS", "RSS", "AGE", "REQUEST"]


def test_a_real_transcript(say):
    row = say((REPO / "tests/rig/samples/transcript.jsonl").read_bytes())
    assert (row["title"], row["request"]) == ("demo", "日本語 line 2 line 3 line 4")


def test_age(say):
    for seconds, age in [(7.5 * 86400, "7d"), (23.5 * 3600, "23h"), (90 * 60, "1h"), (-600, "0m")]:
        moment = int(time.time() - seconds)
        say("hello", at=moment)
        row = say({"type": "cost-state"})
        assert (row["age"], row["requestedAt"]) == (age, moment)


def test_what_counts_as_a_request(say):
    blocks = [{"type": "text", "text": " two\n"}, {"type": "image"}, {"type": "text", "text": "blocks"}]
    assert say(user(blocks))["request"] == "two blocks"
    noise = ["<command-name>/x", "[Request interrupted by user]", "[Image: a]", "Caveat: x", " \n "]
    noise += ["Base directory for this skill: x", "This session is being continued", "Please continue"]
    noise += ["Continue from where you left off", "Another Claude session sent a message"]
    others = [
        user([{"type": "tool_result", "content": "x"}]),
        user("from a peer", origin={"kind": "peer"}),
        user("a blob", type="api-request-blob"),
        b'{"type":"user","message":{"content":"torn\n',
        b"\xff\xfe\n\n[]\n",
    ]
    assert say(*map(user, noise), *others)["request"] == "two blocks"
    old = {"type": "user", "message": {"role": "user", "content": "from an older release"}}
    assert say(old)["request"] == "from an older release"


def test_a_request_is_cut_by_columns(say):
    assert say("x" * 70)["request"] == "x" * 70
    assert say("x" * 71)["request"] == "x" * 69 + "…"
    assert say("あ" * 35)["request"] == "あ" * 35
    assert say("あ" * 36)["request"] == "あ" * 34 + "…"


def test_a_custom_title_beats_a_later_automatic_one(say):
    assert say({"type": "ai-title", "aiTitle": "a"}, {"type": "ai-title", "aiTitle": "b"})["title"] == "b"
    custom = {"type": "custom-title", "customTitle": "mine"}
    assert say(custom, "hello", {"type": "ai-title", "aiTitle": "c"})["title"] == "mine"


def test_closed_in_the_app(world, say):
    assert say("hello", disconnected("the network is down"))["closed"] is None
    row = say(disconnected("it was ended or archived"), user("<command-name>"))
    assert (row["closed"], row["status"]) == ("archived", "idle")
    assert table(world.ccs("ls", "-l"))[1][1] == "archived"
    assert table(world.ccs("ls"))[1][1] == "idle"
    assert say("Remote Control disconnected: ended or archived, I read")["closed"] is None
    assert say(disconnected("the server no longer reports this session"))["closed"] == "deleted"
    world.edit_entry("app", bridgeSessionId="session_1")
    assert say()["closed"] is None
    world.exit("app")
    assert say()["closed"] is None


def test_terminal_escapes_are_harmless_text(world):
    evil = "\x1b]0;x\x07\x1b[2J\x9b1m\r\u202e!"
    session = world.new(world.directory(f"a{evil}"), "--label", f"k={evil}")
    title = {"type": "custom-title", "customTitle": evil}
    world.write_transcript(session["path"], f"say {evil}", title, session_id=session["sessionId"])
    world.edit_entry(session["sessionId"], status=f"odd{evil}")
    commands = [
        ["ls"],
        ["ls", "-l"],
        ["agents", "-l"],
        ["resolve", f"./{evil}"],
        ["kill", "-f", session["slug"]],
    ]
    assert world.ls("-l")[session["slug"]]["labels"] == {"k": evil}
    for args in commands:
        result = world.ccs(*args)
        assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]", result.out + result.err), args


def test_a_huge_transcript_costs_little(world, say):
    session = world.ls()["app"]
    say()
    lines = [*turn("the last request", session["path"], session["sessionId"])]
    lines += [
        {"type": "ai-title", "aiTitle": "Title"},
        user([{"type": "tool_result", "content": "x" * 20_000_000}]),
    ]
    with open(session["transcript"], "r+b") as file:
        # A hole stands for 480 MB of earlier turns.
        file.seek(480_000_000)
        file.write("".join(f"\n{compact(line)}" for line in lines).encode() + b'\n{"type":"user","mess')
    client = world.rpc()
    [server] = world.processes("ccsd")
    [row] = client.call("ls", long=True)["sessions"]
    assert (row["request"], row["title"]) == ("the last request", "Title")
    assert int(re.search(rb"rchar: (\d+)", read(server, "io"))[1]) < 100_000_000


def test_mcp_failures(world):
    session = world.new(world.repo("api"))
    world.new(world.repo("web"))
    logs = world.cache / "claude-cli-nodejs" / encode_path(session["path"])

    def log(server, name, *kinds, session_id=session["sessionId"]):
        lines = "".join(json.dumps({kind: "x", "sessionId": session_id}) + "\n" for kind in kinds)
        world.write(logs / f"mcp-logs-{server}/{name}.jsonl", lines)

    log("broken", "1", "debug", "error")
    log("broken", "2", "debug", session_id=new_id())
    log("down", "1", "error")
    log("recovered", "1", "error")
    log("recovered", "2", "error", "debug")
    log("foreign", "1", "error", session_id=new_id())
    rows = world.ccs("ls", "--mcp", "--json").ok().json
    assert rows[0] == {"slug": "api", "sessionId": session["sessionId"], "failed": ["broken", "down"]}
    assert rows[1]["failed"] == []
    assert table(world.ccs("ls", "--mcp"))[-2:] == [["api", "NG", "broken,down"], ["web", "ok", "-"]]


def test_a_server_that_hangs_up_on_every_client_is_not_one_without_sessions(world):
    # This is what tmux 3.4 says of a server that runs 3.6.
    world.script("tmux", "echo server exited unexpectedly >&2; exit 1")
    world.ccs("ls").fails(1, "server exited unexpectedly", "CCS_TMUX_BIN")


def test_callers_share_a_listing_but_none_that_began_before_they_asked(world):
    world.start_pane("cc/early", "cat")
    log, gate = world.root / "calls", world.root / "gate"
    # Each call takes its listing, and then holds it back until the gate opens.
    hold = f'listing=$(tmux "$@"); echo >>{log}; until [ -e {gate} ]; do sleep 0.01; done; echo "$listing"'
    client = world.rpc(env={"CCS_TMUX_BIN": world.script("slow-tmux", hold)})
    first = client.start("ls")
    until(log.exists)
    world.start_pane("cc/late", "cat")
    later = [client.start("ls") for _ in range(40)]
    client.call("config")
    gate.touch()
    assert [row["slug"] for row in client.finish(first)["sessions"]] == ["early"]
    for call in later:
        assert [row["slug"] for row in client.finish(call)["sessions"]] == ["early", "late"]
    assert len(log.read_text()) < 20

"""The stand-in leaves the same traces as the real Claude Code, and the harness keeps to itself."""

import json
import os
import signal

from support import World, alive, new_id, proc_start, until
from support.basics import json_lines
from support.mac import IS_MAC

ENTRY_FIELDS = {"pid", "sessionId", "cwd", "startedAt", "procStart", "version", "kind", "entrypoint", "tmux"}
ENTRY_FIELDS |= {"name", "nameSource", "status", "updatedAt", "statusUpdatedAt"}


def chain(world, session_id):
    """Return the lines of a transcript that ccs reads, cut down to what it reads of them."""
    lines = []
    for line in world.transcript(session_id):
        if line["type"] == "user" and "origin" in line:
            lines.append(("user", line["origin"]["kind"], line["message"]["content"]))
        elif line["type"] == "assistant":
            message = line["message"]
            lines.append((message["stop_reason"], line.get("error"), message["content"][0].get("text")))
        elif line.get("subtype") == "turn_duration":
            lines.append(("turn_duration",))
        else:
            continue
        assert {"cwd", "timestamp", "uuid", "parentUuid", "sessionId"} <= line.keys()
    return lines


def exchange(text):
    return [("user", "human", text), ("end_turn", None, f"echo: {text}"), ("turn_duration",)]


def test_registry_transcript_and_hooks(either):
    world = either
    place = world.directory("a.b 日本語 😀/" + "long" * 50)
    log = world.root / "hooks.jsonl"
    command = [{"type": "command", "command": f"cat >>{log}"}]
    hooks = {
        "SessionStart": [{"matcher": "^(?!startup$)", "hooks": command}],
        "SessionEnd": [{"matcher": "prompt_input_exit|logout", "hooks": command}],
    }
    first = world.shell_session("a", place, "--settings", json.dumps({"hooks": hooks}))

    entry = world.entry("a")
    pid, file = entry["pid"], world.claude_dir / f"sessions/{entry['pid']}.json"
    assert entry.keys() >= ENTRY_FIELDS and "promptedAt" not in entry
    assert (entry["sessionId"], entry["cwd"]) == (first, str(place))
    assert IS_MAC or entry["procStart"] == proc_start(pid)
    assert (entry["kind"], entry["entrypoint"], entry["tmux"]) == ("interactive", "cli", "cc/a:@0.%0")
    assert not world.transcript(first)

    world.type("a", f"wait here HOLD {world.root}/go")
    world.wait_status("a", "busy")
    world.write(world.root / "go")
    until(lambda: world.turns(first) == 1)
    entry = world.wait_status("a")
    # Older releases have no such stamp, and give this message no title.
    if "CLAUDE_RIG_VERSION" not in os.environ:
        assert entry["promptedAt"] >= entry["startedAt"]
        until(lambda: any(line.get("aiTitle") == "Mock title" for line in world.transcript(first)))
    assert world.transcript_path(place, first).exists()
    assert chain(world, first) == exchange(f"wait here HOLD {world.root}/go")

    second = world.clear("a")
    assert world.entry("a")["pid"] == pid
    world.talk("a", "again")
    world.exit("a")
    assert not file.exists()
    assert chain(world, second) == exchange("again")
    events = [(line["session_id"], line.get("source") or line["reason"]) for line in json_lines(log)]
    assert events == [(second, "clear"), (second, "prompt_input_exit")]
    history = json_lines(world.claude_dir / "history.jsonl")
    assert ("again", second, str(place)) in [(h["display"], h["sessionId"], h["project"]) for h in history]

    world.shell_session("b", world.directory("elsewhere"), session_id=second, resume=True)
    world.talk("b", "more")
    assert world.prompts()[-1]["history"][-2:] == ["again", "more"]
    assert len(list(world.claude_dir.glob(f"projects/*/{second}.jsonl"))) == 1


def test_permission_prompt_errors_and_signals(either):
    world = either
    place = world.directory("a")
    session_id = world.shell_session("a", place, "--", "RUN touch made", wait=False)
    assert world.wait_status("a", "waiting")["waitingFor"] == "permission prompt"
    world.expect("a", "Do you want to proceed?")
    until(lambda: world.keys("a", "Enter") or (place / "made").exists())
    until(lambda: world.turns(session_id) == 1)

    for text, error in [("APIERROR", "unknown"), ("AUTHERROR", "authentication_failed")]:
        world.wait_status("a")
        world.type("a", text)
        until(lambda error=error: ("stop_sequence", error) in [line[:2] for line in chain(world, session_id)])

    world.kill(world.entry("a")["pid"], number=signal.SIGTERM)
    assert not list(world.claude_dir.glob("sessions/*.json"))
    world.shell_session("b", place)
    world.kill(world.entry("b")["pid"])
    assert len(list(world.claude_dir.glob("sessions/*.json"))) == 1


def test_refusals_at_start(either):
    world = either
    place = world.directory("a")
    used, unused = new_id(), new_id()
    assert world.run("claude", "-p", "--session-id", used, "hi", cwd=place).ok().out == "echo: hi\n"
    world.shell_session("used", place, session_id=used, wait=False)
    world.expect("used", f"Session ID {used} is already in use")
    world.shell_session("unused", place, session_id=unused, resume=True, wait=False)
    world.expect("unused", f"No conversation found with session ID: {unused}")

    world.shell_session("repo", world.repo(place / "repo"), wait=False)
    world.expect("repo", "Yes, I trust this folder")
    assert world.registry() == []


def test_a_world_ends_its_own_processes_and_no_others(world):
    world.shell_session("kept", world.directory("kept"))
    with World() as other:
        other.standin(stubborn_child=True, ignore_sighup=True)
        other.shell_session("gone", other.directory("gone"))
        other.viewer("gone")
        other.viewer("gone", control=True)
        pids = [other.entry("gone")["pid"], other.standin_log("child")[0]["child"]]
    assert not any(map(alive, pids))
    assert world.entry("kept")


def test_the_real_claude_has_no_network_but_loopback(real):
    real.shell_session("a", real.directory("a"))
    with open(f"/proc/{real.entry('a')['pid']}/net/route") as routes:
        assert routes.readlines()[1:] == []


def test_systemd_runs_services_in_the_world(systemd):
    systemd.run("systemd-run", "--user", "sh", "-c", 'printenv TMUX_TMPDIR >"$HOME/seen"').ok()
    seen = systemd.home / "seen"
    until(lambda: seen.exists() and seen.read_text() == f"{systemd.root}/tmux\n")

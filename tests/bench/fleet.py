"""The sessions and transcripts that are measured."""

import contextlib
import json
import os
import random

from support import World, new_id, until
from support.claude import compact, turn
from support.real import use_real_claude

from .measure import command

MEGABYTE = 1 << 20


@contextlib.contextmanager
def world_of(real=False):
    with World() as world:
        world.export(CCS_SERVER_IDLE_MS="600000", CCS_REMOTE_CONTROL="off", ANTHROPIC_API_KEY="unused")
        if real:
            use_real_claude(world)
        os.chdir(world.home)
        yield world
        os.chdir("/")


def place_for(world, number):
    """Make a plain directory for an even number, and a worktree for an odd one."""
    if number % 2 == 0:
        return world.directory(f"project{number}", trusted=False)
    repo = world.ghq / f"github.com/acme/repo{number // 20}"
    if not repo.exists():
        world.trust(world.repo(repo))
    return world.worktree(repo, f"feature/task-{number}")


def grow(world, count):
    """Start stand-in sessions until there are `count`. Past 200 plain tmux starts them, which is quicker."""
    world.trust(world.home / "work")
    with world.rpc() as rpc:
        for number in range(len(world.ls()), count):
            place, labels = place_for(world, number), {"task": f"T-{number}", "board": "main"}
            if number < 200:
                rpc.call("new", target=str(place), labels=labels)
                continue
            claude = ["sh", "-c", 'claude "$@"; exec sh', "sh", "--session-id", new_id()]
            session = ["new-session", "-d", "-s", f"cc/session{number}", "-c", place, *claude]
            command(world, "tmux", *session, ";", "set-option", "@ccs_labels", compact(labels))()
    until(lambda: all(row["status"] == "idle" for row in world.ls().values()), "every session to start")


def work(cwd, session_id, chance, steps):
    """Return a request, so many tool calls with their bulky lines, an answer, and the titles."""
    request, answer, end = turn(f"Please look into failure {chance.random()} " * 3, cwd, session_id)
    lines = [request]
    for _ in range(steps):
        output = "a line of some tool's output\n" * int(chance.lognormvariate(4, 1.2))
        call = {
            "role": "assistant",
            "content": [{"type": "tool_use", "id": "t", "name": "Bash", "input": {}}],
        }
        result = {"role": "user", "content": [{"tool_use_id": "t", "type": "tool_result", "content": output}]}
        lines += [{**answer, "message": call}, {"type": "user", "message": result, "cwd": str(cwd)}]
        lines.append({"type": "api-request-blob", "message": result})
    lines += [answer, end, {"type": "ai-title", "aiTitle": "Looking into a failure", "sessionId": session_id}]
    return "".join(compact(line) + "\n" for line in lines).encode()


def write_long_transcript(path, cwd, size, chance):
    """Write turns of up to 30 tool calls until the file has `size` bytes."""
    session_id = new_id()
    turns = [work(cwd, session_id, chance, chance.randrange(31)) for _ in range(20)]
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        while file.tell() < size:
            file.write(chance.choice(turns))


def give_transcripts(world):
    """Give each session a transcript of 50 MB. Sessions share 24 files, as hard links, to spare the disk."""
    chance = random.Random(os.getpid())
    for number, row in enumerate(world.ls().values()):
        source, path = (
            world.root / f"transcript{number % 24}",
            world.transcript_path(row["path"], row["sessionId"]),
        )
        if not source.exists():
            write_long_transcript(source, row["path"], 50 * MEGABYTE, chance)
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            os.link(source, path)
    os.sync()


def is_idle(world, session_id, skipped=()):
    """Look in the registry, as a bare launch would have to."""
    for path in (world.claude_dir / "sessions").glob("*.json"):
        with contextlib.suppress(OSError, ValueError):
            if (
                path.name not in skipped
                and (entry := json.loads(path.read_bytes()))["sessionId"] == session_id
            ):
                return entry.get("status") == "idle" and entry
    return None

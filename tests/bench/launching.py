"""Starting, waking and restoring the real Claude Code, beside doing the same with bare tmux."""

import itertools
import time

from support import new_id, until

from .fleet import is_idle, world_of
from .measure import COMPARISON, command, comparison, medians, since, spin, table

NUMBERS = itertools.count()


def bare_launch(world, path, *args):
    command(world, "tmux", "new-session", "-d", "-s", f"bare{next(NUMBERS)}", "-c", path, "claude", *args)()


def end_all(world):
    """End every claude, so that none competes with the next measurement."""
    for name in world.tmux_sessions():
        if name != "keeper":
            world.tmux("kill-session", "-t", f"={name}")
    until(lambda: not world.registry() and not world.processes("claude"), "every claude to end")


def measured(world, action):
    def run():
        began = time.perf_counter()
        action()
        taken = since(began)
        end_all(world)
        return taken

    return run


def starting(world):
    path, repo = (
        world.directory("plain"),
        world.repo("api", {f"src/{n}.txt": f"{n}\n" * 200 for n in range(500)}),
    )
    world.trust(repo)

    def bare(place=path):
        session_id = new_id()
        bare_launch(world, place, "--session-id", session_id)
        spin(lambda: is_idle(world, session_id))

    def bare_worktree():
        branch = f"bare{next(NUMBERS)}"
        command(world, "git", "-C", repo, "worktree", "add", "-b", branch, f".worktrees/{branch}")()
        bare(repo / ".worktrees" / branch)

    actions = {
        "bare": bare,
        "new": command(world, "ccs", "new", path),
        "bare worktree": bare_worktree,
        "new worktree": lambda: command(world, "ccs", "new", f"api@task{next(NUMBERS)}")(),
    }
    times = medians({name: measured(world, action) for name, action in actions.items()}, 11)
    both = "`git worktree add` and a bare launch"
    return [
        comparison("`ccs new` on a path", times["new"], "a bare launch, up to `idle`", times["bare"], "1.1×"),
        comparison("`ccs new repo@branch`", times["new worktree"], both, times["bare worktree"], "1.1×"),
    ]


def waking(world):
    path = world.directory("sleeper")
    session_id = world.new(path, "--", "hello")["sessionId"]
    world.ccs("wait", "sleeper").ok()
    end_all(world)
    send = command(world, "ccs", "send", "sleeper", "hello again")

    def bare():
        bare_launch(world, path, "--resume", session_id)
        spin(lambda: is_idle(world, session_id))

    def resumed():
        world.new(path, "--session-id", session_id)

    def wake_and_send():
        resumed()
        until(
            lambda: (
                world.ccs("reap", "--idle", "1ms", "--yes") and world.ls()["sleeper"]["status"] == "asleep"
            )
        )
        return measured(world, send)()

    def send_alone():
        resumed()
        return measured(world, send)()

    times = medians({"bare": measured(world, bare), "wake": wake_and_send, "send": send_alone}, 5)
    name, base = "Waking and sending, less that send", "a bare `claude --resume`, up to `idle`"
    return [comparison(name, times["wake"] - times["send"], base, times["bare"], "1.3×")]


def restoring(world):
    places = {}
    for number in range(24):
        repo = world.repo(f"restored{number}")
        places[world.new(repo, "--", "hello")["sessionId"]] = repo
        world.ccs("wait", f"restored{number}").ok()
    end_all(world)

    def bare():
        for session_id, place in places.items():
            bare_launch(world, place, "--resume", session_id)
        waiting = set(places)
        while waiting:
            time.sleep(0.02)
            waiting -= {entry["sessionId"] for entry in world.registry() if entry.get("status") == "idle"}

    restore = ["ccs", "restore", "--yes", *(place.name for place in places.values())]
    actions = {
        "bare": bare,
        "restore": command(world, *restore),
        "asleep": command(world, *restore, "--asleep"),
    }
    times = medians({name: measured(world, action) for name, action in actions.items()}, 3)
    return [
        comparison(
            "Restoring 24 sessions", times["restore"], "24 bare launches at once", times["bare"], "1.2×"
        ),
        comparison(
            "The same with `--asleep`", times["asleep"], "restoring them awake", times["restore"], "0.1×"
        ),
    ]


def run():
    rows = []
    for part in (starting, waking, restoring):
        with world_of(real=True) as world:
            world.start_pane("keeper", "sleep 3600")
            rows += part(world)
    table("Launching the real Claude Code", COMPARISON, rows)

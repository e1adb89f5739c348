"""`fork` beside the git and claude commands that it stands for, with the real Claude Code."""

import itertools
import time

from support import new_id, until

from .fleet import is_idle, world_of
from .measure import COMPARISON, command, floor, medians, since, spin, table
from .worktrees import against, files, settle


def forking(size, rounds):
    with world_of(real=True) as world:
        repo, numbers = world.repo("api", files(size)), itertools.count()
        world.git(repo, "gc", "-q")
        parent = world.new(repo, "--", "hello")["sessionId"]
        world.ccs("wait", "api").ok()
        for name in ("src/0/0.txt", "notes.txt"):
            world.write(repo / name, "edited\n")
        settle(world, repo)

        def bare_claude(name, place):
            session_id = new_id()
            claude = ["claude", "--resume", parent, "--fork-session", "--session-id", session_id]
            command(world, "tmux", "new-session", "-d", "-s", name, "-c", place, *claude)()
            spin(lambda: is_idle(world, session_id))

        def bare_branch(name):
            place = repo / ".worktrees" / name
            stash = world.git(repo, "stash", "create")
            new = world.git(repo, "ls-files", "--others", "--exclude-standard", ":!.worktrees").split()
            command(world, "git", "-C", repo, "worktree", "add", "-b", name, place)()
            command(world, "git", "-C", place, "stash", "apply", "--index", stash)()
            command(world, "cp", *(repo / file for file in new), place)()
            bare_claude(name, place)

        def measured(action):
            def run():
                name, began = f"try-{next(numbers)}", time.perf_counter()
                action(name)
                taken = since(began)
                for session in set(world.tmux_sessions()) - {"cc/api"}:
                    world.tmux("kill-session", "-t", f"={session}")
                until(lambda: len(world.registry()) == 1, "the fork to end")
                return taken

            return run

        def compare(name, ours, bare, words):
            times = medians({"floor": floor(world), "ccs": measured(ours), "git": measured(bare)}, rounds)
            return against(name, times, words)

        claude, plain = "`claude --resume --fork-session`", world.directory("plain")
        return [
            compare(
                f"`ccs fork @branch`, {size:,} files",
                lambda name: command(world, "ccs", "fork", "api", f"@{name}")(),
                bare_branch,
                f"`git stash create`, `git worktree add`, `git stash apply`, the new files, {claude}",
            ),
            compare(
                "`ccs fork --tmp`",
                lambda _: command(world, "ccs", "fork", "api", "--tmp")(),
                lambda name: bare_claude(name, plain),
                claude,
            ),
        ]


def run():
    table("Forking", COMPARISON, forking(200, 7))


def large():
    table("Forking in a large repository", COMPARISON, forking(100_000, 1))

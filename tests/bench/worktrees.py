"""`ls --git` against workmux, and `diff` and `merge` against the git commands that they stand for."""

import itertools
import json
import os
import time

from support.earlier import CACHE

from .fleet import world_of
from .measure import COMPARISON, command, comparison, floor, medians, ms, ratio, since, table

WORKMUX = CACHE / "workmux/bin/workmux"


def files(count):
    return {f"src/{number // 100}/{number}.txt": f"{number}\n" * 50 for number in range(count)}


def settle(world, *checkouts):
    """git reads every file that is as new as its index, which no worktree of any age has."""
    time.sleep(1.1)
    for checkout in checkouts:
        world.git(checkout, "status")


def listing():
    with world_of() as world:
        repo = world.repo("api", files(200))
        paths = [world.home / world.new(f"api@task-{number}")["path"] for number in range(24)]
        # A quarter each: untouched, committed, edited, and both.
        for number, path in enumerate(paths):
            if number % 2:
                world.commit(path, {f"{number}.txt": "work\n" * 20})
            if number % 4 > 1:
                world.write(path / "src/0/0.txt", "edited\n")
                world.write(path / "notes.txt", "new\n")
            if number % 6 == 0:
                world.commit(repo, {f"main-{number}.txt": "work\n"})
        settle(world, repo, *paths)
        assert sum(row["git"]["dirty"] for row in world.ls("--git").values()) == 12
        os.chdir(repo)
        calls = {"floor": floor(world), "ls": command(world, "ccs", "ls", "--json")}
        calls["git"] = command(world, "ccs", "ls", "--git", "--json")
        assert len(json.loads(world.run(WORKMUX, "list", "--json", cwd=repo).ok().out)) == 25
        times = medians({**calls, "workmux": command(world, WORKMUX, "list", "--json")}, 21)
    name = "`ccs ls --git --json`, 24 worktrees"
    return [
        comparison(name, times["git"], "`workmux list --json`", times["workmux"], "0.5×"),
        comparison(name, times["git"], "The floor", times["floor"], ""),
        comparison("`ccs ls --json` there", times["ls"], "The floor", times["floor"], ""),
    ]


def against(name, times, bare):
    allowed = 1.2 * times["git"] + 3 * times["floor"]
    return [
        name,
        ms(times["ccs"]),
        bare,
        ms(times["git"]),
        ratio(times["ccs"], times["git"]),
        ratio(allowed, times["git"]),
    ]


def in_turn(*functions):
    return lambda: [function() for function in functions] and None


def finishing(size, rounds):
    with world_of() as world:
        repo, numbers = world.repo("api", files(size)), itertools.count()
        world.git(repo, "gc", "-q")
        world.new(world.directory("bystander"))

        def task():
            name = f"task-{next(numbers)}"
            path = world.home / world.new(f"api@{name}")["path"]
            world.commit(path, {f"{name}.txt": "work\n" * 20})
            world.commit(repo, {f"main-{name}.txt": "work\n"})
            settle(world, repo, path)
            return name, path

        def git(where, *args):
            return command(world, "git", "-C", where, *args)

        name, path = task()
        world.write(path / "src/0/0.txt", "edited\n")
        world.write(path / "notes.txt", "new\n")
        bare = in_turn(git(path, "add", "--intent-to-add", "."), git(path, "diff", "--merge-base", "main"))
        forget = git(path, "rm", "--cached", "--quiet", "notes.txt")

        def bare_diff():
            began = time.perf_counter()
            bare()
            taken = since(began)
            forget()
            return taken

        calls = {
            "floor": floor(world),
            "git": bare_diff,
            "ccs": command(world, "ccs", "diff", f"api--{name}"),
        }
        diffs = medians(calls, 7)

        def merge(how):
            name, path = task()
            work = command(world, "ccs", "merge", f"api--{name}", "--yes")
            if how == "git":
                work = in_turn(
                    git(repo, "merge", "--no-edit", name),
                    command(world, "tmux", "kill-session", "-t", f"=cc/api--{name}"),
                    git(repo, "worktree", "remove", path),
                    git(repo, "branch", "-d", name),
                )
            began = time.perf_counter()
            work()
            return since(began)

        merges = medians({"git": lambda: merge("git"), "ccs": lambda: merge("ccs")}, rounds)
    return [
        against(f"`ccs diff`, {size:,} files", diffs, "`git add -N`, `git diff --merge-base`"),
        against(
            f"`ccs merge --yes`, {size:,} files",
            {**merges, "floor": diffs["floor"]},
            "`git merge`, `tmux kill-session`, `git worktree remove`, `git branch -d`",
        ),
    ]


def run():
    table("Worktrees", COMPARISON, [*listing(), *finishing(200, 7)])


def large():
    table("Worktrees of a large repository", COMPARISON, finishing(100_000, 1))

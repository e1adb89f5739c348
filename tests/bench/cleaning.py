"""The dry runs of `restore` and `gc`, on a home that has been used for a long time."""

import os
import random
import time

from .fleet import world_of
from .measure import COMPARISON, command, comparison, medians, table


def restoring():
    with world_of() as world:
        chance, launched = random.Random(os.getpid()), []
        for number in range(1000):
            repo = world.ghq / f"github.com/owner{number % 50}/repo{number}"
            world.write(repo / ".git/HEAD", "ref: refs/heads/main\n")
            # Ten conversations each, from the last 30 days. ccs started the newest in one repository of ten.
            ages = sorted((chance.uniform(0, 30 * 86400) for _ in range(10)), reverse=True)
            ids = [world.write_transcript(repo, "a request", "another", at=time.time() - age) for age in ages]
            launched += [f"{ids[-1]}\t{repo}\n"] * (number % 10 == 0)
        world.write(world.config_dir / "launched", "".join(launched))
        assert len(world.ccs("restore", "--json").ok().json["ready"]) > 50
        os.sync()
        find = command(world, "find", world.ghq, world.claude_dir / "projects")
        times = medians({"find": find, "restore": command(world, "ccs", "restore")}, 21)
    name = "`ccs restore`, 1,000 repositories and 10,000 transcripts"
    return comparison(name, times["restore"], "`find` over both trees", times["find"], "2×")


def collecting():
    with world_of() as world:
        worktrees = []
        for number in range(200):
            if number % 20 == 0:
                repo = world.repo(
                    f"repo{number}", {f"src/{n // 20}/{n}.txt": f"{n}\n" * 50 for n in range(200)}
                )
            worktrees.append(world.worktree(repo, f"task-{number}"))
            # A quarter each: edited, unmerged, merged and squashed.
            world.write(worktrees[-1] / f"{number}.txt", "work\n")
            if number % 4:
                world.commit(worktrees[-1])
            if number % 4 > 1:
                world.git(
                    repo, "merge", "-q", "--squash" if number % 4 == 3 else "--no-edit", f"task-{number}"
                )
                world.commit(repo)
        # git reads every file that is as new as its index, which no worktree of any age has.
        time.sleep(1.1)
        for worktree in worktrees:
            world.git(worktree, "status")
        assert sum(item["action"] == "remove" for item in world.ccs("gc", "--json").ok().json["items"]) == 100
        os.sync()
        statuses = [command(world, "git", "-C", worktree, "status", "--porcelain") for worktree in worktrees]
        times = medians({"git": lambda: [run() for run in statuses], "gc": command(world, "ccs", "gc")}, 7)
    return comparison(
        "`ccs gc`, 200 worktrees", times["gc"], "`git status` in each, in turn", times["git"], "1×"
    )


def run():
    table("Dry runs", COMPARISON, [restoring(), collecting()])

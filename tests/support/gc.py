"""Running gc, and making what it clears away."""

import json
from pathlib import Path

from .basics import new_id, until


def by_name(items):
    return {item["slug"] if item["kind"] == "session" else Path(item["path"]): item for item in items}


def plan(world):
    """Return the dry run's items: sessions by slug, and the rest by path."""
    items = world.ccs("gc", "--json").ok().json["items"]
    assert all(item["reason"] and (item["hint"] or item["action"] == "remove") for item in items)
    return by_name(items)


def act(world, name):
    return plan(world)[name]["action"]


def collect(world):
    """Run `gc --yes`, in which nothing may fail, and return its items as `plan` does."""
    items = world.ccs("gc", "--yes", "--json").ok().json["items"]
    assert [item for item in items if item["outcome"] == "failed"] == []
    return by_name(items)


def apply(world, items):
    return world.rpc().call("gc.apply", items=items)["items"]


def merged_worktree(world, repo, branch, files=None):
    path = world.worktree(repo, branch)
    world.git(repo, "config", f"branch.{branch}.ccsBase", "refs/heads/main")
    world.commit(path, files or {branch: branch})
    world.git(repo, "merge", "-q", "--no-edit", branch)
    return path


def empty_scratch(world):
    name = new_id()[:8]
    mark = {"schema": 1, "workspaceId": name, "kind": "scratch", "issuedAt": "2026-01-01T00:00:00Z"}
    return world.write(
        world.scratch / name / ".ccs.json", json.dumps({**mark, "issuedSlug": f"tmp-{name}"})
    ).parent


def killed_at(world, step, *args):
    """Run a ccs command whose server is killed at a failpoint, and wait until that server is gone."""
    world.ccs(*args, env={"CCS_FAILPOINT": step}).fails(1, "went away")
    until(lambda: not world.processes("ccsd"), "the server to be gone")

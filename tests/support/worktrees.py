"""Making worktrees through ccs, and telling whether one is as it was."""

import os
import stat
from pathlib import Path


def made(world, target, *args, session=False, **options):
    """Make a worktree with `ccs new`, and return its path. Its session is ended unless it is wanted."""
    launched = world.new(target, *args, **options)
    if not session:
        world.ccs("kill", launched["slug"]).ok()
    return Path(launched["path"])


def branches(world, repo):
    return world.git(repo, "branch", "--format=%(refname:short)").split()


def contents(top, *passed_over):
    """Return each entry's mode with its bytes, target or entries, or None if the directory is gone."""
    if not top.exists():
        return None
    found = {}
    for path in top.iterdir():
        if path.is_symlink():
            found[path.name] = os.readlink(path)
        elif path.name not in (".git", ".worktrees", *passed_over):
            inside = contents(path, *passed_over) if path.is_dir() else path.read_bytes()
            found[path.name] = (stat.S_IMODE(path.stat().st_mode), inside)
    return found


def state(world, checkout, *passed_over):
    """Return all that a user would notice of a checkout: its files, its index, its HEAD and its status."""
    asked = ["ls-files --stage", "rev-parse HEAD", "branch --show-current", "--no-optional-locks status -s"]
    return [contents(checkout, *passed_over), *(world.git(checkout, *words.split()) for words in asked)]


def hook(world, repo, name, body):
    path = repo / ".git/hooks" / name
    path.unlink(missing_ok=True)
    path.symlink_to(world.script(f"{name}-hook", body))
    return path


def slow_filter(world, repo, pattern):
    """Make a checkout of the matching files wait. Return the file that says so, and the one that ends it."""
    reached, gate = world.root / "filter.reached", world.root / "filter.gate"
    script = world.script("slow-filter", f"touch {reached}; until [ -e {gate} ]; do sleep 0.02; done; cat")
    world.git(repo, "config", "filter.slow.smudge", script)
    world.write(repo / ".git/info/attributes", f"{pattern} filter=slow\n")
    return reached, gate

"""`ccs diff` and `ccs ls --git`."""

import random

import pytest

from support import until
from support.worktrees import contents, made

LINES = "".join(f"line {number}\n" for number in range(20))


@pytest.fixture
def task(world):
    """A worktree with commits, edits and new files, whose base has gone on."""
    files = {".gitignore": ".env\n", "edited": LINES, "staged": "1\n", "deleted": "1\n2\n", "old": LINES * 2}
    repo = world.repo("api", files)
    path = made(world, "api@fix", session=True)
    world.git(path, "mv", "old", "renamed")
    world.commit(path, {"committed": "a\nb\n"})
    world.commit(repo, {"on-main": "x\n"})
    world.commit(repo)
    world.write(path / "edited", LINES.replace("line 3", "changed"))
    world.git(path, "add", world.write(path / "staged", "1\n2\n"))
    (path / "deleted").unlink()
    for name, content in {"deep/new é": "x\ny", "binary": b"\0\n\n", ".env": "secret\n"}.items():
        world.write(path / name, content)
    return path


def counts(world, name, **options):
    files = world.ccs("diff", name, "--json", **options).ok().json["files"]
    return {file["path"]: (file["added"], file["deleted"]) for file in files}


def test_everything_since_the_base_and_nothing_changes(world, task):
    git_dir = task.parents[1] / ".git"
    before = contents(git_dir), contents(task)
    expected = {"committed": (2, 0), "edited": (1, 1), "staged": (1, 0), "deleted": (0, 2), "renamed": (0, 0)}
    assert counts(world, "api--fix") == {**expected, "deep/new é": (2, 0), "binary": (None, None)}
    assert world.ls("--git")["api--fix"]["git"] == {
        "ahead": 1,
        "behind": 2,
        "dirty": True,
        "added": 6,
        "deleted": 3,
    }
    assert (
        "7 files changed, 6 insertions(+), 3 deletions(-)" in world.ccs("diff", "api@fix", "--stat").ok().out
    )
    assert (contents(git_dir), contents(task)) == before


def test_the_patch_applies_to_the_base(world, task):
    (task / "binary").unlink()
    patch = world.ccs("diff", ".", cwd=task / "deep").ok().out
    other = made(world, "api@other", "--base", "fix~")
    world.run("git", "apply", input=patch, cwd=other).ok()
    assert contents(other) == contents(task, ".env")


def test_a_worktree_needs_no_session(world, task):
    expected = counts(world, "api--fix")
    world.ccs("kill", "api--fix").ok()
    for name in ("api--fix", "api@fix", task):
        assert counts(world, name) == expected
    world.git(task, "branch", "-m", "feat/x")
    for name in ("api--fix", "api@fix", "api@feat/x", "api--feat-x"):
        assert counts(world, name) == expected
    world.git(task, "branch", "fix")
    world.ccs("diff", "api@fix").fails(1, "feat/x")
    for name in ("api--fi", "api@nothing", task.with_name("nothing"), world.directory("plain")):
        assert world.ccs("diff", name, "--json").fails(1).json["error"]["code"] == "not-found"


def test_the_base_is_the_one_that_it_was_started_from(world):
    repo = world.repo("api")
    a = made(world, "api@a")
    world.commit(a, {"a": "a\n"})
    b, users = made(world, "api@b", "--base", "a"), world.worktree(repo, "users")
    world.commit(b, {"b": "b\n"})
    world.git(users, "merge", "-q", "b")
    assert (list(counts(world, b)), list(counts(world, users))) == (["b"], ["a", "b"])
    world.commit(a, {"later": "x\n"})
    world.git(b, "merge", "-q", "--no-edit", "a")
    assert list(counts(world, b)) == ["b"]
    world.ccs("merge", a, "--yes").ok()
    assert world.ccs("diff", b, "--json").ok().json["base"] == "main" and list(counts(world, b)) == ["b"]


def test_a_terminal_gets_gits_pager_and_colours_and_no_other_escapes(world, task):
    world.write(task / "evil", "\x1b]0;title\x07\x1b[2J\n")
    paged = world.root / "paged"
    world.git(task, "config", "core.pager", f"cat >{paged}; echo $LESS >>{paged}")
    world.git(task, "config", "color.diff.new", "blue")
    assert world.terminal("ccs", "diff", "api--fix").process.wait() == 0
    text = until(lambda: paged.read_text().endswith("FRX\n") and paged.read_text())
    assert "\x1b[34m+" in text and "\x1b]" not in text and "\x1b[2J" not in text
    assert "\x1b[34m" not in world.ccs("diff", "api--fix").ok().out


def test_ls_git(world):
    repo = world.repo("api")
    world.new(world.directory("plain"))
    world.new("api")
    world.new(world.directory("empty"))
    world.git(world.home / "work/empty", "init", "-q")
    world.commit(made(world, "api@fix", session=True), {"a": "1\n2\n"})
    world.write(repo / "README.md", "")
    rows = world.ls("--git")
    assert rows["plain"].get("git") is None and rows["empty"].get("git") is None
    assert rows["api"]["git"] == {"ahead": 0, "behind": 0, "dirty": True, "added": 0, "deleted": 1}
    assert rows["api--fix"]["git"] == {"ahead": 1, "behind": 0, "dirty": False, "added": 2, "deleted": 0}
    assert ["api--fix", "idle", "fix", "1", "0", "+2", "-0", "clean"] in map(
        str.split, world.ccs("ls", "--git").ok().out.splitlines()
    )
    failing = {"CCS_GIT_BIN": world.script("no-git", f"touch {world.root}/ran; exit 1")}
    assert "git" not in world.ls(env=failing)["api--fix"] and not (world.root / "ran").exists()


def test_the_figures_are_gits_own_in_a_tangled_history(world):
    rng, repo = random.Random(1), world.repo("api")
    paths = {}
    for step in range(60):
        if step % 10 == 0:
            paths[f"b{step}"] = made(world, f"api@b{step}", session=True)
        here = rng.choice([repo, repo, *paths.values()])
        if rng.random() < 0.3:
            world.git(here, "merge", "-q", "--no-edit", rng.choice(["main", "main", *paths]))
        else:
            world.commit(here, {f"f{step}": "x\n" * (step + 1)})
    world.git(paths["b0"], "checkout", "-q", "--detach")
    rows = world.ls("--git")
    for name, path in paths.items():
        behind, ahead = map(
            int, world.git(path, "rev-list", "--left-right", "--count", "main...HEAD").split()
        )
        added = sum(added for added, _ in counts(world, path).values())
        assert rows[f"api--{name}"]["git"] == {
            "ahead": ahead,
            "behind": behind,
            "dirty": False,
            "added": added,
            "deleted": 0,
        }

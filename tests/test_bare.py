"""Bare repositories, alone or with their checkouts beside them."""

import pytest

from support.gc import collect, plan
from support.worktrees import branches, made

FILES = {".gitignore": ".env\n", ".worktreeinclude": ".env\n", "README.md": "hello\n"}
# Where the git directory is, where the user's checkout of main is, and where ccs puts `fix`.
LAYOUTS = {
    "dot-bare": ("shop/.bare", "shop/main", "shop/fix"),
    "dot-bare-unnamed": ("shop/.bare", "shop/main", "shop/fix"),
    "dot-git": ("shop/.git", "shop/main", "shop/fix"),
    "alone": ("shop.git", "shop-main", "shop.git/.worktrees/fix"),
}


def lay_out(world, layout, below="work"):
    common, main, fix = (world.home / below / path for path in LAYOUTS[layout])
    world.git(world.repo(world.home / "origin", FILES), "clone", "-q", "--bare", ".", common)
    if layout == "dot-bare":
        world.write(common.parent / ".git", "gitdir: ./.bare\n")
    world.git(common, "worktree", "add", "-q", main, "main")
    return common, main, fix


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_task_from_new_to_gc(world, layout):
    common, main, fix = lay_out(world, layout)
    top = common if layout == "alone" else common.parent
    world.ccs("trust", top).ok()
    world.write(main.parent / "shared.env", "secret")
    (main / ".env").symlink_to("../shared.env")
    world.git(common, "worktree", "add", "-q", users := main.with_name("users"))

    session = world.new(".@fix", cwd=main)
    assert (session["slug"], session["path"]) == ("shop--fix", str(fix))
    assert world.ls()["shop--fix"]["worktree"] == {"repo": str(top), "branch": "fix"}
    assert (fix / ".env").read_text() == "secret"
    for target in (f"{top}@fix", f"{common}@fix", "shop@fix", fix):
        assert world.new(target)["sessionId"] == session["sessionId"]
    assert world.new("shop@main")["path"] == str(main)
    world.ccs("kill", "shop--main").ok()

    world.commit(fix, {"a": "a\n"})
    assert [file["path"] for file in world.ccs("diff", "shop@fix", "--json").ok().json["files"]] == ["a"]
    world.ccs("merge", "shop--fix", "--yes").ok()
    assert (main / "a").exists() and not fix.exists()

    done = made(world, "shop@done")
    assert list(plan(world)) == [done] and collect(world)[done]["outcome"] == "done"
    assert branches(world, common) == ["main", "users"] and users.exists() and (main / ".env").exists()
    world.ccs("discard", users, "--yes").fails(1, "ccs did not make it")


def test_a_bare_repository_without_any_checkout(world):
    common = world.ghq / "github.com/acme/shop.git"
    world.git(world.repo(world.home / "origin"), "clone", "-q", "--bare", ".", common)
    path = made(world, "shop@fix")
    tip = world.commit(path, {"a": "a"})
    world.ccs("merge", "shop--fix", "--yes").ok()
    assert world.git(common, "rev-parse", "main") == tip and branches(world, common) == ["main"]
    assert len(world.git(common, "worktree", "list").splitlines()) == 1


def test_a_sibling_of_the_users_is_never_taken_over(world):
    _, main, _ = lay_out(world, "dot-bare", "ghq/host")
    notes = world.write(main.with_name("notes") / "todo", "mine")
    world.ccs("new", "shop@notes").fails(1, "notes")
    assert notes.read_text() == "mine" and collect(world) == {}


@pytest.mark.parametrize("layout", ["dot-bare", "dot-git", "alone"])
def test_the_hinted_trust_is_what_claude_code_goes_by(real, layout):
    _, main, _ = lay_out(real, layout)
    hint = real.ccs("new", f"{main}@a").fails(1, "ccs trust ").err.split("`")[-2]
    real.run("sh", "-c", hint).ok()
    real.new(f"{main}@b")

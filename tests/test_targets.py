"""Naming a session by its directory or its branch, and a repository by a short name."""

import pytest

from support import RpcError
from support.talking import start


def read(world, name, **options):
    return world.ccs("read", name, "--json", **options).ok().json


def test_a_path_or_a_branch_names_a_session(world):
    repo = world.repo("api")
    world.new(repo)
    tree = world.new("api@feat/x")["path"]
    world.git(repo, "worktree", "add", "-b", "far", world.home / "anywhere")
    world.new(world.home / "anywhere")
    (repo / "src").mkdir()
    for name, cwd, slug in [
        (".", repo, "api"),
        (".", repo / "src", "api"),
        ("acme/api", None, "api"),
        (".", tree, "api--feat-x"),
        (tree, None, "api--feat-x"),
        ("api@feat/x", None, "api--feat-x"),
        ("@feat/x", repo / "src", "api--feat-x"),
        ("@far", tree, "api--far"),
    ]:
        assert read(world, name, cwd=cwd)["slug"] == slug, name
    waited = world.ccs("wait", ".", "api", "@far", "--json", cwd=repo).ok().json
    assert [session["slug"] for session in waited["sessions"]] == ["api", "api--far"]


def test_no_name_reaches_a_session_that_it_does_not_mean(world):
    repo = world.repo("api")
    world.new(repo)
    world.new("api@feat/x")
    world.git(repo, "worktree", "add", "-b", "empty", repo / ".worktrees/empty")
    (repo / "src").mkdir()
    client = world.rpc(cwd=repo)
    for name in ("src", "ap", "@feat-x", "@missing", "@empty", ".worktrees/empty", "./missing", "..", "no@x"):
        with pytest.raises(RpcError) as refusal:
            client.call("attach", slug=name)
        assert refusal.value.code == "not-found", name
    assert not (repo / ".worktrees/missing").exists()


def test_an_ended_session_can_be_read(world):
    repo = start(world)["path"]
    tree = world.new("api@fix")
    world.talk("api--fix", "first")
    session_id = world.clear("api--fix")
    world.talk("api--fix", "second")
    world.ccs("kill", "api--fix").ok()
    world.git(repo, "worktree", "remove", tree["path"])
    for name in ("api--fix", "api@fix", tree["path"]):
        reading = read(world, name)
        assert (reading["slug"], reading["status"], reading["sessionId"]) == ("api--fix", "ended", session_id)
        assert [turn["reply"] for turn in reading["turns"]] == ["echo: second"]
    world.ccs("read", "api--fix", "--screen").fails(1, "not found")
    world.ccs("read", "api--fi").fails(1, "not found")


def test_a_short_name_finds_a_repository_that_ccs_has_used_and_trusts_nothing(world):
    shop, twin = world.directory("code/shop"), world.directory("old/shop")
    for repo in (shop, twin):
        world.git(repo, "init")
        world.git(repo, "commit", "--allow-empty", "-m", "first")
    world.ccs("resolve", "shop").fails(1, "neither a directory")
    world.new(shop)
    assert world.new("shop@fix")["path"] == str(shop / ".worktrees/fix")
    assert world.trusted() == {str(shop), str(twin)}

    world.new(twin)
    world.ccs("resolve", "shop").fails(1, "ambiguous", "code/shop", "old/shop")
    in_ghq = world.repo("shop")
    assert world.ccs("resolve", "shop", "--json").ok().json["path"] == str(in_ghq)

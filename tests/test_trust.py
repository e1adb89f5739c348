"""Which directories ccs trusts, and how it writes Claude Code's settings."""

import json
import os
import stat
import threading
import time

import pytest

from support import parallel, until


def test_ghq_repositories_their_worktrees_and_scratch_are_trusted(either):
    world = either
    repo = world.repo("api")
    world.git(repo, "worktree", "add", "-b", "far", world.home / "far")
    for target in (world.home / "far", "api@near", "api", "--tmp"):
        result = world.ccs("new", target).ok()
        assert result.json["path"] in world.trusted()
        assert "trust" in result.err.lower()
    until(lambda: {row["status"] for row in world.ls().values()} == {"idle"}, world.ls)


def test_what_is_trusted_already_is_not_written_again(world):
    world.trust(world.repo("api"))
    before = world.trust_file.stat()
    assert world.ccs("new", "api").ok().err == ""
    assert world.trust_file.stat().st_ino == before.st_ino


def test_nothing_else_is_trusted(world):
    outside = world.repo(world.home / "outside")
    (world.repo("api").parent / "link").symlink_to(world.repo(world.home / "linked"))
    used = world.scratch / "0badf00d"
    world.write(used / ".ccs.json", '{"schema":1,"workspaceId":"0badf00d","kind":"scratch"}')
    world.write(used / ".mcp.json", "{}")
    copied = world.write(world.scratch / "copied/.ccs.json", (used / ".ccs.json").read_text()).parent
    (world.scratch / "unmarked").mkdir()
    sibling = world.repo(world.home / "ghq-other/repo")
    before = world.trust_file.read_bytes()
    for target in (outside, f"{outside}@fix", "link", used, copied, world.scratch / "unmarked", sibling):
        assert world.ccs("new", target).fails().json["error"]["code"] == "not-registered", target
    assert world.trust_file.read_bytes() == before


def test_an_untrusted_directory_fails_at_once_and_trust_mends_it(either):
    world = either
    place = world.directory("notes", trusted=False)
    command = ["new", ".", "--label", "task=1", "--", "first words"]
    # Were ccs to wait for this timeout, the test would time out first.
    result = world.ccs(*command, cwd=place, env={"CCS_NEW_TIMEOUT": 9999})
    assert result.fails(1, "ccs trust", "ccs attach notes").json["error"]["code"] == "not-registered"
    assert world.ls()["notes"]["status"] == "starting"
    assert world.trusted() == set()

    world.ccs("trust", ".", cwd=place).ok()
    assert world.ccs(*command, cwd=place).ok().json["created"]
    until(lambda: world.messages() == ["first words"])
    assert world.ls()["notes"]["labels"] == {"task": "1"}
    assert len(world.processes("claude")) == 1


def test_answering_the_dialog_by_hand_keeps_the_labels_and_the_prompt(either):
    world = either
    world.ccs("new", world.directory("notes", trusted=False), "--label", "a=b", "--", "hello").fails()

    def press_one_key():
        # The real dialog starts over at a key that comes faster than a person's would, and shows nothing of that.
        time.sleep(1)
        screen = world.screen("notes")
        if "❯ No" in screen or "❯ Yes" in screen:
            world.keys("notes", "Enter" if "❯ Yes" in screen else "Down")
        return world.messages()

    assert until(press_one_key, lambda: world.screen("notes")) == ["hello"]
    assert world.ls()["notes"]["labels"] == {"a": "b"}


def test_trust_is_keyed_by_the_real_path(world):
    place = world.directory("notes", trusted=False)
    (world.home / "link").symlink_to(place)
    assert world.ccs("trust", "link", "--json").ok().json["path"] == str(place)
    assert world.trusted() == {str(place)}
    assert world.tmux_sessions() == []
    world.ccs("trust", "./missing").fails()


def test_a_missing_file_is_created_private(world):
    world.trust_file.unlink()
    path = world.new("--tmp")["path"]
    assert world.trusted() == {path}
    assert stat.S_IMODE(world.trust_file.stat().st_mode) == 0o600


def test_concurrent_writes_keep_every_key_the_mode_and_the_link(world):
    original = {"z": [1.5, None, "日本語"], "big": 2**70, "projects": {"/old": {"history": [1]}}, "a": 1e-7}
    repos = [world.repo(f"r{number}") for number in range(16)]
    original["projects"][str(repos[0])] = {"allowedTools": ["x"], "hasTrustDialogAccepted": False}
    target = world.write("dotfiles/claude.json", json.dumps(original))
    target.chmod(0o600)
    world.trust_file.unlink()
    world.trust_file.symlink_to("dotfiles/claude.json")
    done, torn = threading.Event(), []

    def read_all_along():
        while not done.wait(0.0005):
            try:
                json.loads(world.trust_file.read_bytes())
            except (ValueError, OSError) as error:
                torn.append(error)

    reader = threading.Thread(target=read_all_along)
    reader.start()
    try:
        parallel(world.new, repos)
    finally:
        done.set()
        reader.join()

    assert torn == []
    for repo in repos:
        original["projects"].setdefault(str(repo), {})["hasTrustDialogAccepted"] = True
    assert json.loads(target.read_text()) == original
    assert list(json.loads(target.read_text())) == list(original)
    assert world.trust_file.is_symlink()
    assert stat.S_IMODE(target.stat().st_mode) == 0o600
    assert os.listdir(target.parent) == ["claude.json"]
    assert list(world.home.glob(".claude.json*")) == [world.trust_file]


@pytest.mark.parametrize("content", ['{"projects": {"/a": {"hasTrust', "[]", '{"projects": 3}'])
def test_a_broken_file_is_untouched_and_nothing_is_half_made(world, content):
    repo = world.repo("api")
    world.write(world.trust_file, content)
    for args in (["new", "api"], ["new", "api@fix"], ["new", "--tmp"], ["trust", "api"]):
        world.ccs(*args).fails(1, ".claude.json")
    assert world.trust_file.read_text() == content
    assert world.tmux_sessions() == list(world.scratch.glob("*")) == list(repo.glob(".worktrees/*")) == []


def test_claude_codes_lock_is_respected_until_it_is_stale(world):
    lock = world.home / ".claude.json.lock"
    lock.mkdir()
    place = world.directory("a", trusted=False)
    waiting = world.spawn("ccs", "trust", place)
    for _ in range(5):
        world.ccs("resolve", place).ok()
        os.utime(lock)
    assert world.trusted() == set()
    os.utime(lock, (1, 1))
    world.finish(waiting).ok()
    assert world.trusted() == {str(place)}
    assert not lock.exists()


def test_what_claude_code_writes_without_the_lock_is_not_overwritten(world):
    place = world.directory("a", trusted=False)
    with world.paused("replace", "trust", place):
        world.replace(world.trust_file, '{"oauthAccount": "just logged in"}')
    assert json.loads(world.trust_file.read_text())["oauthAccount"] == "just logged in"
    assert world.trusted() == {str(place)}
    assert list(world.home.glob(".*.ccs-tmp")) == []


@pytest.mark.parametrize("target", ["api", "--tmp"])
def test_trust_that_is_overwritten_before_claude_reads_it_is_given_again(either, target):
    world = either
    world.repo("api")
    before = world.trust_file.read_text()
    with world.paused("launch-prepared", "new", target, "--label", "a=b", "--", "hello"):
        world.replace(world.trust_file, before)
    until(lambda: world.messages() == ["hello"])
    assert [row["labels"] for row in world.ls().values()] == [{"a": "b"}]
    assert len(world.processes("claude")) == 1


def test_real_sessions_that_start_together_lose_no_trust(real):
    repos = [real.repo(f"r{number}") for number in range(6)]
    parallel(real.new, repos)
    assert real.trusted() == set(map(str, repos))


def test_a_directory_that_only_claims_to_be_a_worktree_is_not_trusted(world):
    repo = world.repo("api")
    worktree, copy = world.worktree(repo, "fix"), world.directory("unpacked", trusted=False)
    world.write(copy / ".git", (worktree / ".git").read_text())
    world.ccs("new", copy).fails(1, "ccs trust")
    assert str(copy) not in world.trust_file.read_text()

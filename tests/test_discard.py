"""`ccs discard`, and its undo."""

import os
import random
import shutil
import tempfile
from pathlib import Path

import pytest

from support import alive, need
from support.gc import collect, killed_at
from support.rpc import RpcError
from support.worktrees import branches, made, state

FILES = {
    ".gitignore": ".env\n*.log\nsecrets/\n__pycache__\nnode_modules\n",
    ".gitattributes": "*.crlf text\n*.ipynb filter=strip\n",
    "a": "a\n",
    "b": "b\n",
    "src/c": "c\n",
    "src/d": "d\n",
    "note.ipynb": "code\n",
    "local.conf": "x\n",
}
SECRET = "hunter2"


def repository(world):
    repo = world.repo("api", FILES)
    world.git(repo, "config", "filter.strip.clean", "sed /^output/d")
    return repo


def busy_worktree(world, session=True):
    repo = repository(world)
    path = made(world, "api@fix", session=session)
    world.commit(path, {"committed": "x"})
    world.git(path, "add", world.write(path / "a", "staged"))
    for name, content in {"a": "edited", "new/file": "new", ".env": SECRET, "secrets/key": SECRET}.items():
        world.write(path / name, content)
    return repo, path


def assert_gone(world, repo, saved):
    assert not (repo / ".worktrees").exists() and branches(world, repo) == ["main"] and world.ls() == {}
    assert len(world.git(repo, "worktree", "list").splitlines()) == 1
    assert len(world.git(repo, "for-each-ref", "refs/ccs/discarded").splitlines()) == saved
    assert len(list((world.home / ".local/state/ccs/discarded").iterdir())) == saved


def test_the_printed_command_brings_it_all_back(world):
    repo, path = busy_worktree(world)
    world.talk("api--fix", "hello")
    world.write(path / "__pycache__/a.pyc")
    before, entry = state(world, path, "__pycache__"), world.entry("api--fix")
    assert "build output goes: __pycache__" in world.ccs("discard", "api--fix").ok().out
    assert state(world, path, "__pycache__") == before and alive(entry["pid"])

    undo = world.ccs("discard", "api--fix", "--yes").ok().out.splitlines()[-1]
    assert_gone(world, repo, 1)
    assert not alive(entry["pid"])
    assert SECRET not in world.git(repo, "cat-file", "--batch-all-objects", "--batch", "--unordered")
    assert (world.home / ".local/state/ccs/discarded").stat().st_mode & 0o077 == 0
    world.git(repo, "reflog", "expire", "--expire=now", "--all")
    world.git(repo, "gc", "-q", "--prune=now")

    resume = world.run("sh", "-c", undo).ok().out.split("`")[1]
    assert state(world, path) == before
    world.run("sh", "-c", undo).fails(1, "nothing is saved")
    world.run("sh", "-c", resume).ok()
    assert world.ls()["api--fix"]["sessionId"] == entry["sessionId"]
    assert world.git(repo, "config", "branch.fix.ccsBase") == "refs/heads/main"


def test_the_ref_is_a_stash_that_git_alone_can_apply(world):
    repo, _ = busy_worktree(world, session=False)
    reference = world.ccs("discard", "api@fix", "--yes", "--json").ok().json["ref"]
    world.git(repo, "switch", "-q", "-c", "rescued", f"{reference}^")
    world.git(repo, "stash", "apply", "-q", reference)
    assert [(repo / name).read_text() for name in ("committed", "a", "new/file")] == ["x", "edited", "new"]


def test_gc_shows_what_is_saved_and_removes_it_only_by_name(world):
    repo, path = busy_worktree(world, session=False)
    name = world.ccs("discard", "api@fix", "--yes", "--json").ok().json["name"]
    item = collect(world)[path]
    assert (item["id"], item["outcome"]) == (f"discarded:{name}", "kept") and "--undo" in item["hint"]
    world.ccs("gc", "api--fix", "--yes").fails(1)
    world.ccs("gc", name).ok()
    assert_gone(world, repo, 1)
    world.ccs("gc", name, "--yes").ok()
    assert_gone(world, repo, 0)


def test_after_a_reboot_the_session_need_not_be_restored_first(world):
    repo, _ = busy_worktree(world)
    world.talk("api--fix", "hello")
    world.reboot()
    world.ccs("discard", "api--fix", "--yes").ok()
    assert "api--fix" not in world.ccs("restore", "--last", "--yes").ok().out
    assert_gone(world, repo, 1)


def test_the_users_own_branch_stays(world):
    repo = repository(world)
    tip = world.commit(path := world.worktree(repo, "mine"), {"x": "x"})
    assert "its branch stays" in world.ccs("discard", path, "--yes").ok().out
    assert world.git(repo, "rev-parse", "mine") == tip


def test_an_undo_overwrites_nothing_that_has_come_since(world):
    repo, path = busy_worktree(world, session=False)
    before = state(world, path)
    name = world.ccs("discard", "api@fix", "--yes", "--json").ok().json["name"]
    made(world, "api@fix")
    world.write(path / "a", "second attempt")
    second = state(world, path)
    world.ccs("discard", "--undo", name).fails(1, "something else")
    assert state(world, path) == second
    other = world.ccs("discard", "api@fix", "--yes", "--json").ok().json["name"]
    world.git(repo, "branch", "fix")
    world.ccs("discard", "--undo", name).fails(1, "another commit")
    world.git(repo, "branch", "-m", "fix", "aside")
    world.ccs("discard", "--undo", name).ok()
    assert state(world, path) == before and other != name


def test_a_working_session_or_a_moved_branch_is_refused(world):
    (_, path), rpc = busy_worktree(world), world.rpc()
    head = rpc.call("discard.plan", name="api--fix")["worktree"]["head"]
    world.commit(path)
    with pytest.raises(RpcError, match="branch-moved"):
        rpc.call("discard.apply", name="api--fix", head=head)
    editor = world.spawn("sleep", "600", cwd=path / "src")
    world.ccs("discard", "api--fix", "--yes").fails(1, f"sleep (pid {editor.pid})")
    world.kill(editor.pid)
    world.type("api--fix", f"HOLD {world.root}/gate")
    world.wait_status("api--fix", "busy")
    world.ccs("discard", "api--fix", "--yes").fails(1, "working")
    assert world.ls()["api--fix"]["status"] == "busy" and (path / ".env").exists()


def test_a_submodules_own_commits_are_refused_by_name(world):
    _, path = busy_worktree(world)
    world.git(path, "submodule", "add", "-q", world.repo(world.home / "library"), "vendored")
    world.commit(path / "vendored", {"patch": "mine"})
    world.ccs("discard", "api--fix", "--yes").fails(1, "submodule", "vendored")
    assert (path / "vendored/patch").exists() and list(world.ls()) == ["api--fix"]


def test_a_mount_is_refused_by_name(world):
    unshare = ["unshare", "--mount", *(["--user", "--map-root-user"] if os.geteuid() else [])]
    need(
        shutil.which("unshare") and world.run(*unshare, "true").code == 0, "root or user namespaces, to mount"
    )
    path = world.worktree(repository(world), "fix")
    precious = world.write("data/file", "precious")
    (path / "secrets").mkdir()
    # The server starts inside the namespace, and so sees the mount.
    script = 'mount -n --bind "$1" "$2" && ccs discard api@fix --yes'
    world.run(*unshare, "sh", "-c", script, "sh", precious.parent, path / "secrets").fails(
        1, "secrets is a mount"
    )
    assert precious.exists()


def test_the_private_directory_may_be_on_another_file_system(world):
    need(
        os.path.isdir("/dev/shm") and os.stat("/dev/shm").st_dev != world.root.stat().st_dev,
        "a second file system",
    )
    store = world.cleanup.enter_context(tempfile.TemporaryDirectory(dir="/dev/shm"))
    _, path = busy_worktree(world, session=False)
    (world.home / ".local/state/ccs/discarded").symlink_to(store)
    before = state(world, path)
    report = world.ccs("discard", "api@fix", "--yes", "--json").ok().json
    assert Path(report["files"], ".env").read_text() == SECRET
    world.run("sh", "-c", report["undo"]).ok()
    assert state(world, path) == before


@pytest.mark.parametrize("step", ["gc-judged", "discard-saved", "gc-set-aside"])
def test_a_file_written_meanwhile_keeps_the_worktree(world, step):
    repo, path = busy_worktree(world, session=False)
    with (path / "b").open("a") as file:
        paused = world.paused(step, "discard", "api@fix", "--yes")
        file.write("late")
    paused.finish().fails(1, "changed")
    assert (path / "b").read_text() == "b\nlate" and (path / ".env").read_text() == SECRET
    assert world.git(repo, "for-each-ref", "refs/ccs/discarded") == ""


def test_of_two_at_once_the_second_says_that_it_is_gone(world):
    busy_worktree(world, session=False)
    second = world.paused("discard-named", "discard", "api@fix", "--yes")
    world.ccs("discard", "api@fix", "--yes", env={"CCS_SOCKET": world.root / "run/other.sock"}).ok()
    second.finish().fails(1, "just been removed")


STEPS = [
    "discard-recorded",
    "discard-ended",
    "gc-noted",
    "discard-referenced",
    "discard-saved",
    "gc-set-aside",
    "discard-moving",
    "gc-deleting",
    "gc-deleted",
    "gc-detached",
    "gc-branch-deleted",
]


@pytest.mark.parametrize(("step", "verb"), [*((step, "discard") for step in STEPS), ("discard-moving", "gc")])
def test_a_repeat_finishes_a_discard_whose_server_was_killed(world, step, verb):
    repo, path = busy_worktree(world)
    before = state(world, path)
    killed_at(world, step, "discard", "api--fix", "--yes")
    world.ccs(verb, "api--fix", "--yes").ok()
    assert_gone(world, repo, 1)
    world.run("sh", "-c", collect(world)[path]["hint"].split("`")[1]).ok()
    assert state(world, path) == before


@pytest.mark.parametrize(
    "step", ["undo-branched", "worktree-added", "undo-filled", "worktree-filled", "undo-finished"]
)
def test_a_repeat_finishes_an_undo_whose_server_was_killed(world, step):
    repo, path = busy_worktree(world, session=False)
    before = state(world, path)
    name = world.ccs("discard", "api@fix", "--yes", "--json").ok().json["name"]
    killed_at(world, step, "discard", "--undo", name)
    if step == "undo-filled":
        world.ccs("new", "api@fix").fails(1, f"--undo {name}")
    world.ccs("discard", "--undo", name).ok()
    assert state(world, path) == before and world.git(repo, "for-each-ref", "refs/ccs/discarded") == ""


class Mess:
    """Each method does one thing that people do to a worktree. Those named `refused_` cannot be saved."""

    def __init__(self, world, rng, path):
        self.world, self.rng, self.path = world, rng, path

    def git(self, *args):
        return self.world.run("git", *args, cwd=self.path)

    def write(self, *names, content=None):
        file = self.path / self.rng.choice(names)
        if any(above.is_symlink() or above.is_file() for above in file.parents) or file.is_dir():
            file = self.path / "instead"
        file.unlink(missing_ok=True)
        return self.world.write(file, content or f"{self.rng.random()}\n")

    def edit(self):
        return self.write("a", "b", "src/c", "new", "deep/er/new", "-dash", "line\nbreak", "日本語 é")

    def commit(self):
        self.stage()
        self.git("commit", "-qm", "Work")

    def stage(self):
        self.git("add", "--", self.edit())

    def stage_and_delete(self):
        self.git("add", "--", file := self.edit())
        file.unlink()

    def delete(self):
        self.git("rm", "-qf", *self.rng.choice([[], ["--cached"]]), self.rng.choice(["a", "src/d"]))

    def ignored(self):
        self.write(".env", "src/run.log", "secrets/deep/key", "node_modules/patched/index.js")

    def binary(self):
        self.write("b", "image", "x.log", content=b"\0" + self.rng.randbytes(300))

    def carriage_returns(self):
        self.write("windows.crlf", content=b"a\r\nb\n")

    def link(self):
        (file := self.write("a", "link", "link.log")).unlink()
        file.symlink_to(self.rng.choice(["nowhere", "b", self.world.home / ".gitconfig"]))

    def link_in_place_of_a_directory(self):
        if not (self.path / "src").is_symlink():
            shutil.rmtree(self.path / "src", ignore_errors=True)
            (self.path / "src").symlink_to(self.world.home / "outside")

    def mode(self):
        self.rng.choice([self.edit(), self.path / ".gitignore"]).chmod(self.rng.choice([0o755, 0o600, 0o444]))

    def directory(self):
        (self.path / self.rng.choice(["empty", "secrets", "deep"])).mkdir(
            mode=self.rng.choice([0o700, 0o755]), exist_ok=True
        )

    def hidden_edit(self):
        self.git("update-index", self.rng.choice(["--skip-worktree", "--assume-unchanged"]), "local.conf")
        self.write("local.conf")

    def stripped_output(self):
        self.git("add", self.write("note.ipynb", content="code\noutput 42\n"))

    def detach(self):
        self.git("checkout", "-q", "--detach")

    def refused_rebase(self):
        self.git("add", "-A")
        self.git("commit", "-qm", "Work", "--allow-empty")
        self.git(
            "-c", "sequence.editor=sed -i.bak s/^pick/edit/", "rebase", "-q", "-i", "--autostash", "HEAD~"
        ).ok()

    def refused_clone(self):
        self.git("init", "-q", "clone").ok()


@pytest.mark.parametrize("seed", range(int(os.environ.get("CCS_TEST_SEEDS", "4"))))
def test_a_random_worktree_comes_back_as_it_was_or_is_refused(world, seed):
    rng, repo = random.Random(seed), repository(world)
    outside = world.write("outside/c", "not the worktree's")
    changes = sorted(name for name in vars(Mess) if name not in ("git", "write") and name[0] != "_")
    for number in range(8):
        mess = Mess(world, rng, path := world.worktree(repo, f"w{number}"))
        if number % 2:
            world.git(repo, "config", f"branch.w{number}.ccsBase", "refs/heads/main")
        done = rng.choices([name for name in changes if "refused" not in name], k=rng.randrange(1, 9))
        done += [rng.choice(["refused_rebase", "refused_clone"])] * (rng.random() < 0.15)
        for name in done:
            getattr(mess, name)()
        before = state(world, path)
        result = world.ccs("discard", path, "--yes")
        assert result.code == ("refused" in done[-1]), (done, result)
        if result.code == 0:
            assert not path.exists()
            world.run("sh", "-c", result.out.splitlines()[-1]).ok()
        assert state(world, path) == before, done
    assert outside.read_text() == "not the worktree's"


def half_undone(world):
    repo, path = busy_worktree(world, session=False)
    name = world.ccs("discard", "api@fix", "--yes", "--json").ok().json["name"]
    assert world.ccs("discard", "--undo", name, env={"CCS_FAILPOINT": "undo-filled"}).code == 1
    return path, lambda: world.ccs("discard", "--undo", name)


@pytest.mark.parametrize("name", ["a", "b", ".env"])
def test_a_repeated_undo_overwrites_nothing_that_was_written_since(world, name):
    path, undo = half_undone(world)
    (path / name).unlink(missing_ok=True)
    world.write(path / name, "an hour's work")
    undo().fails(1, f"{name} was changed since")
    (path / name).rename(world.home / "aside")
    world.write(path / "staged-since", "more")
    world.git(path, "add", "staged-since")
    undo().ok()
    assert (world.home / "aside").read_text() == "an hour's work"
    assert (path / "staged-since").read_text() == "more" and (path / ".env").read_text() == SECRET


def test_a_repeated_undo_takes_back_no_commit(world):
    path, undo = half_undone(world)
    world.commit(path, {"later": "work"})
    undo().fails(1, "HEAD has moved")
    assert (path / "later").read_text() == "work"

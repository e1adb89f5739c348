"""`ccs merge`."""

import os
import random
import signal

import pytest

from support import alive, parallel, processes, until
from support.gc import killed_at
from support.rpc import RpcError
from support.worktrees import branches, contents, hook, made, slow_filter, state

LINES = "".join(f"line {number}\n" for number in range(30))
FILES = {".gitignore": "*.env\n", "shared": LINES, "mine": "1\n", "staged": "1\n", "old/gone": "1\n"}
STYLES = {"forward": [], "merge": [], "squash": ["--squash"]}


class Task:
    """Two commits on a branch whose base, unless the style is `forward`, has gone on."""

    def __init__(self, world, style="merge", session=True):
        self.world, self.options = world, STYLES[style]
        self.repo = world.repo("api", FILES)
        self.path = made(world, "api@fix", session=session)
        world.commit(self.path, {"shared": LINES.replace("line 3\n", "ours\n")}, "First")
        world.git(self.path, "rm", "-q", "old/gone")
        self.head = world.commit(self.path, {"new/a": "a\n", "new/z": "z\n"}, "Second")
        if style != "forward":
            world.commit(self.repo, {"shared": LINES.replace("line 25\n", "theirs\n")})
        self.tree = world.git(self.repo, "merge-tree", "--write-tree", "main", "fix")
        self.commits = (
            int(world.git(self.repo, "rev-list", "--count", "main"))
            + {"forward": 2, "merge": 3, "squash": 1}[style]
        )
        world.write(self.repo / "mine", "uncommitted\n")
        world.write(self.repo / "untracked", "uncommitted\n")

    def merge(self, *args, **options):
        return self.world.ccs("merge", "api--fix", "--yes", *self.options, *args, **options)

    def state(self):
        return state(self.world, self.repo), state(self.world, self.path), list(self.world.ls())

    def assert_refused(self, code, *mentions, args=()):
        before = self.state()
        assert self.merge("--json", *args).fails(1, *mentions).json["error"]["code"] == code
        assert self.state() == before

    def assert_done(self):
        world, repo = self.world, self.repo
        assert world.git(repo, "rev-parse", "main^{tree}") == self.tree
        assert int(world.git(repo, "rev-list", "--count", "main")) == self.commits
        assert world.git(repo, "status", "--porcelain") == " M mine\n?? untracked"
        assert (repo / "mine").read_text() == "uncommitted\n"
        assert branches(world, repo) == ["main"] and not (repo / ".worktrees").exists() and world.ls() == {}
        assert len(world.git(repo, "worktree", "list").splitlines()) == 1
        assert self.head in world.git(repo, "rev-list", "--all")
        assert not [name for name in os.listdir(repo / ".git") if "ccs" in name or name == "MERGE_HEAD"]


@pytest.mark.parametrize("style", STYLES)
def test_it_merges_ends_the_session_and_removes_the_worktree(world, style):
    task = Task(world, style)
    before, pid = task.state(), world.entry("api--fix")["pid"]
    out = world.ccs("merge", "api--fix", *task.options).ok().out
    assert "2 commits of fix into main" in out and "End the session api--fix" in out and "branch goes" in out
    assert task.state() == before
    assert "Merged 2 commits" in task.merge().ok().out
    task.assert_done()
    message = {"forward": "Second", "merge": "Merge branch 'fix'", "squash": "First\n\nSecond"}[style]
    assert world.git(task.repo, "log", "-1", "--format=%B") == message and not alive(pid)


def test_a_real_session_is_ended(real):
    task = Task(real)
    real.talk("api--fix", "hello")
    task.merge("--message", "Fix it").ok()
    task.assert_done()
    assert real.git(task.repo, "log", "-1", "--format=%s") == "Fix it"


def test_unfinished_work_is_refused(world):
    task = Task(world)
    file = world.write(task.path / "forgotten")
    task.assert_refused("dirty", "forgotten")
    file.unlink()
    world.git(task.path, "bisect", "start")
    task.assert_refused("dirty", "bisect")
    world.git(task.path, "bisect", "reset")
    world.keys("api--fix", "half")
    world.expect("api--fix", "half")
    task.assert_refused("draft")
    world.type("api--fix", f" HOLD {world.root}/gate")
    world.wait_status("api--fix", "busy")
    task.assert_refused("working")


def test_a_session_that_asks_for_permission_is_refused(world):
    task = Task(world)
    world.type("api--fix", "RUN touch x")
    world.wait_status("api--fix", "waiting")
    task.assert_refused("working")


def test_a_conflict_names_the_files_and_the_way_forward(world):
    task = Task(world)
    world.commit(task.repo, {"new/a": "other\n", "new/z": "other\n"})
    task.assert_refused(
        "conflict", "new/a and new/z", f"git -C ~/{task.path.relative_to(world.home)} merge main"
    )
    world.git(task.path, "merge", "-q", "--no-edit", "-X", "ours", "main")
    task.merge().ok()


@pytest.mark.parametrize("style", STYLES)
def test_work_in_the_bases_checkout_is_never_disturbed(world, style):
    task = Task(world, style)
    repo = task.repo
    world.git(repo, "config", "merge.autoStash", "true")
    world.write(repo / ".git/info/exclude", "/.worktrees/\n/new/z\n")
    for name in ("shared", "old/gone", "new/a", "new/z", "new"):
        file = world.write(repo / name, "uncommitted\n")
        task.assert_refused("dirty", name)
        file.unlink()
        world.git(repo, "checkout", "--", "shared", "old/gone")
        world.run("rm", "-rf", repo / "new").ok()
    world.git(repo, "add", world.write(repo / "staged", "2\n"))
    if style != "forward":
        task.assert_refused("dirty", "staged")
    else:
        task.merge().ok()
        assert world.git(repo, "status", "--porcelain") == " M mine\nM  staged\n?? untracked"


@pytest.mark.parametrize(
    ("style", "name"), [("merge", "pre-merge-commit"), ("merge", "commit-msg"), ("squash", "pre-commit")]
)
def test_hooks_run_on_the_merged_files_and_a_refusal_changes_nothing(world, style, name):
    task, ran = Task(world, style), world.root / "ran"
    refusing = hook(
        world, task.repo, name, "grep -q ours shared && grep -q theirs shared && echo tests fail; exit 1"
    )
    task.assert_refused("git-refused", "tests fail")
    refusing.unlink()
    hook(world, task.repo, "post-merge", f"touch {ran}")
    task.merge().ok()
    task.assert_done()
    assert ran.exists()


@pytest.mark.parametrize("style", STYLES)
def test_a_base_that_is_not_checked_out(world, style):
    task, ran = Task(world, style), world.root / "ran"
    world.git(task.repo, "switch", "-q", "-c", "other")
    world.git(task.repo, "config", "core.hooksPath", "hooks.env")
    (task.repo / "hooks.env").mkdir()
    (task.repo / "hooks.env/post-merge").symlink_to(world.script("post-merge", f"touch {ran}"))
    before = state(world, task.repo)
    killed_at(world, "merge-checked-out", "merge", "api--fix", "--yes", *task.options)
    task.merge().ok()
    assert state(world, task.repo) == before and ran.exists()
    world.git(task.repo, "switch", "-q", "main")
    world.git(task.repo, "branch", "-D", "other")
    task.assert_done()


def test_a_branch_that_ccs_did_not_create_needs_into_and_stays(world):
    repo = world.repo("api")
    world.git(repo, "branch", "fix")
    tip = world.commit(path := made(world, "api@fix"), {"a": "a"})
    world.ccs("merge", "api@fix", "--yes").fails(1, "--into main")
    for wrong in ("fix", "nothing", "main~", "main\nHEAD"):
        world.ccs("merge", "api@fix", "--yes", "--into", wrong).fails(1, "local branch")
    world.ccs("merge", repo, "--yes").fails(2, "main checkout")
    assert "its branch stays" in world.ccs("merge", "api@fix", "--yes", "--into", "main").ok().out
    assert world.git(repo, "rev-parse", "main", "fix").split() == [tip, tip] and not path.exists()


def test_a_remote_base_means_its_local_branch_and_nothing_is_pushed(world):
    repo = world.repo("api")
    remote, before = world.remote(repo), world.git(repo, "rev-parse", "main")
    tip = world.commit(made(world, "api@fix", "--base", "origin/main"), {"a": "a"})
    world.ccs("merge", "api@fix", "--yes").ok()
    assert (world.git(repo, "rev-parse", "main"), world.git(remote, "rev-parse", "main")) == (tip, before)


def test_a_branch_that_moves_after_the_plan_is_not_merged(world):
    task, rpc = Task(world), world.rpc()
    head = rpc.call("merge.plan", name="api--fix")["worktree"]["head"]
    world.commit(task.path, {"unseen": "x"})
    before = task.state()
    with pytest.raises(RpcError, match="branch-moved"):
        rpc.call("merge.apply", name="api--fix", head=head)
    assert task.state() == before


@pytest.mark.parametrize("step", ["merge-noted", "merge-done", "merge-ended", "gc-judged"])
def test_a_commit_made_during_the_merge_is_neither_merged_nor_lost(world, step):
    task = Task(world, "squash")
    paused = world.paused(step, "merge", "api--fix", "--yes", "--squash")
    late = world.commit(task.path, {"late": "x"})
    paused.finish().fails(1, "is merged, but")
    assert world.git(task.repo, "rev-parse", "main^{tree}") == task.tree
    assert world.git(task.path, "rev-parse", "fix") == late and (task.path / "late").exists()


def test_a_worktree_that_the_gate_keeps_is_a_failure_although_the_merge_stands(world):
    task = Task(world)
    secret = world.write(task.path / "only.env", "secret")
    assert world.ccs("merge", "api--fix", "--json").ok().json["worktree"]["cause"] == "ignored"
    assert task.merge("--json").fails(1, "only.env").json["worktree"]["outcome"] == "kept"
    secret.unlink()
    assert "merged already" in task.merge().ok().out
    task.assert_done()


def test_it_can_be_run_from_a_shell_in_the_worktree(world):
    task = Task(world)
    world.run("bash", "-o", "pipefail", "-c", "ccs merge . --yes | cat; exit $?", cwd=task.path).fails(
        0, "cd ~/"
    )
    task.assert_done()


def test_many_merges_at_once(world):
    repo = world.repo("api")
    for name in "abcd":
        world.commit(made(world, f"api@{name}"), {name: name})
    parallel(lambda name: world.ccs("merge", f"api@{name}", "--yes").ok(), "abcd")
    assert sorted(contents(repo)) == ["README.md", *"abcd"] and branches(world, repo) == ["main"]


BEFORE = ["merge-noted", "merge-ran", "merge-done"]
AFTER = [
    "merge-recorded",
    "signalled",
    "merge-ended",
    "gc-noted",
    "gc-set-aside",
    "gc-deleting",
    "gc-deleted",
    "gc-detached",
    "gc-branch-deleted",
]


@pytest.mark.parametrize(
    ("style", "step"),
    [
        *(("merge", step) for step in BEFORE),
        *(("squash", step) for step in [*BEFORE, "merge-squashed", *AFTER]),
    ],
)
def test_a_repeat_finishes_a_merge_whose_server_was_killed(world, style, step):
    task = Task(world, style)
    killed_at(world, step, "merge", "api--fix", "--yes", *task.options)
    world.ccs("merge", "api--fix", *task.options).ok()
    task.merge().ok()
    task.assert_done()


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("victims", ["ccsd", "ccsd git"])
def test_a_repeat_finishes_a_merge_that_was_killed_while_it_wrote_files(world, style, victims):
    task = Task(world, style, session=False)
    reached, gate = slow_filter(world, task.repo, "new/z")
    first = world.spawn("ccs", "merge", "api--fix", "--yes", *task.options)
    until(reached.exists, "git to write the files")
    pids = [pid for name in victims.split() for pid in world.processes(name)]
    processes.send_signal(pids, signal.SIGSTOP)
    world.kill(*pids)
    world.finish(first)
    world.kill_server()
    second = world.spawn("ccs", "merge", "api--fix", "--yes", *task.options)
    gate.touch()
    world.finish(second).ok()
    task.assert_done()


def test_what_the_user_wrote_after_a_crash_is_not_taken_back(world):
    task = Task(world, "squash")
    killed_at(world, "merge-squashed", "merge", "api--fix", "--yes", "--squash")
    edited = [world.write(task.repo / name, "after the crash\n") for name in ("shared", "new/a", "old/gone")]
    task.merge().fails(1, "shared")
    assert [file.read_text() for file in edited] == ["after the crash\n"] * 3
    assert not (task.repo / "new/z").exists() and world.git(task.repo, "diff", "--cached") == ""


def shuffle(world, rng, checkout):
    """Change a few of the files that both sides know, in any way that git can see."""
    for name in rng.sample(["a", "b", "d/c", "d/e", "new", "other"], 2):
        file, change = (
            checkout / name,
            rng.choice(["line", "line", "binary", "delete", "mode", "link", "rename"]),
        )
        if not file.is_file() or file.is_symlink():
            file.unlink(missing_ok=True)
            world.write(file, rng.choice(["same", checkout.name]))
        elif change == "line":
            file.write_bytes(
                file.read_bytes().replace(b"line %d\n" % rng.randrange(30), checkout.name.encode() + b"\n")
            )
        elif change == "binary":
            file.write_bytes(b"\0" + rng.randbytes(9))
        elif change == "mode":
            file.chmod(0o755)
        elif change == "rename":
            file.rename(f"{file}-{checkout.name}")
        else:
            file.unlink()
            if change == "link":
                file.symlink_to("elsewhere")


@pytest.mark.parametrize("seed", range(int(os.environ.get("CCS_TEST_SEEDS", "4"))))
def test_a_random_merge_gives_gits_tree_or_changes_nothing(world, seed):
    rng, merged = random.Random(seed), 0
    for number in range(6):
        repo = world.repo(f"r{number}", {name: f"{name}\n{LINES}" for name in ("a", "b", "d/c", "d/e")})
        path = world.worktree(repo, "fix")
        for checkout in [path, *rng.choices([path, repo], k=rng.randrange(2))]:
            shuffle(world, rng, checkout)
            world.commit(checkout)
        world.git(repo, "clone", "-q", ".", oracle := world.home / f"oracle{number}")
        is_clean = world.run("git", "merge", "--no-edit", "origin/fix", cwd=oracle).code == 0
        dirty = rng.choice([None, None, None, repo, repo, path])
        if dirty:
            shuffle(world, rng, dirty)
            if rng.random() < 0.3:
                world.git(dirty, "add", "-A")
        before, work = (state(world, repo), state(world, path)), world.git(repo, "diff", "--binary", "HEAD")
        result = world.ccs("merge", path, "--into", "main", "--yes", *rng.choice([[], ["--squash"]]))
        assert result.code == 0 or dirty or not is_clean, result
        if result.code == 0:
            merged += 1
            assert is_clean and not path.exists()
            assert world.git(repo, "rev-parse", "HEAD^{tree}") == world.git(
                oracle, "rev-parse", "HEAD^{tree}"
            )
            assert world.git(repo, "diff", "--binary", "HEAD") == work
        else:
            assert (state(world, repo), state(world, path)) == before, result
    assert merged or seed > 3


def with_a_commit(world, branch, *options):
    path = world.home / world.new(f"api@{branch}", *options)["path"]
    world.commit(path, {branch: "work\n"})
    return path


@pytest.mark.parametrize("has_crashed", [False, True])
def test_the_lock_of_the_users_own_git_is_left_alone(world, has_crashed):
    repo, gate = world.repo("api"), world.root / "gate"
    with_a_commit(world, "x")
    slow = world.script("slow", f"until [ -e {gate} ]; do sleep 0.05; done; cat")
    world.git(repo, "config", "filter.slow.clean", slow)
    world.write(repo / ".git/info/attributes", "*.big filter=slow\n")
    world.write(repo / "mine.big")
    merge = ["merge", "api--x", "--yes"]
    if has_crashed:
        assert world.ccs(*merge, env={"CCS_FAILPOINT": "merge-noted"}).code == 1
    finish = (lambda: world.ccs(*merge)) if has_crashed else world.paused("merge-noted", *merge).finish
    adding = world.spawn("git", "add", "mine.big", cwd=repo)
    until((repo / ".git/index.lock").exists)
    finish().fails(1, "under way")
    gate.touch()
    world.finish(adding).ok()


def test_a_checkout_that_has_left_the_base_gets_no_merge(world):
    repo = world.repo("api")
    with_a_commit(world, "x")
    paused = world.paused("merge-noted", "merge", "api--x", "--yes")
    world.git(repo, "switch", "-q", "-c", "mine")
    paused.finish().fails(1, "just left main")
    assert not (repo / "x").exists()


def test_after_a_crash_another_merge_takes_back_nothing(world):
    repo = world.repo("api")
    with_a_commit(world, "x"), with_a_commit(world, "y")
    assert world.ccs("merge", "api--x", "--yes", env={"CCS_FAILPOINT": "merge-noted"}).code == 1
    world.git(repo, "merge", "--squash", "x")
    world.ccs("merge", "api--y", "--yes").fails(1, "unfinished merge")
    world.git(repo, "commit", "-q", "-m", "By hand")
    world.ccs("merge", "api--y", "--yes").ok()
    assert (repo / "x").exists() and (repo / "y").exists()


def test_a_branch_follows_its_base_into_whichever_that_was_merged(world):
    repo = world.repo("api")
    world.git(repo, "branch", "release")
    with_a_commit(world, "a"), with_a_commit(world, "b", "--base", "a")
    world.ccs("merge", "api--a", "--into", "release", "--yes").ok()
    assert world.ccs("merge", "api--b", "--json").ok().json["into"] == "release"

"""gc: which worktrees are finished, and that nothing in the others is lost."""

import os
import random
import shutil

import pytest

from support import need
from support.gc import apply, collect, empty_scratch, merged_worktree, plan

TAG = "Signature: 8a477f597d28d172789f06886806bc55\n"
LINES = "".join(f"line {number}\n" for number in range(30))
FILES = {
    ".gitignore": ".env\n*.log\n*.pyc\nnode_modules\nbuild/\ntarget/\nvenv/\n",
    "README.md": "hello\n",
    "src/main.c": LINES,
    "data/CACHEDIR.TAG": TAG,
}


class Scene:
    """A merged worktree that the functions below change. What they `write` or `commit` must survive."""

    def __init__(self, world, repo, name):
        self.world, self.repo, self.name = world, repo, name
        self.path = merged_worktree(world, repo, name)
        self.files, self.commits, self.count = {}, [], 0

    def git(self, *args):
        return self.world.git(self.path, *args)

    def unique(self):
        self.count += 1
        return f"only in {self.name}, {self.count}\n"

    def litter(self, name, content="made again"):
        return self.world.write(self.path / name, content)

    def write(self, name):
        path = self.litter(name, self.unique())
        self.files[path] = path.read_text()
        return path

    def commit(self, *options):
        self.litter(self.name, self.unique())
        self.git("commit", "-q", "-m", "Mine", *options, "--", self.name)
        self.commits.append(self.git("rev-parse", "HEAD"))

    def merge(self):
        self.world.git(self.repo, "merge", "-q", "--no-edit", self.name)

    def nest(self, name):
        self.world.git(self.path, "init", "-q", name)
        self.write(f"{name}/.git/description")

    def add_submodule(self):
        library = self.world.repo(self.world.home / "libraries" / self.name)
        self.git("submodule", "add", "-q", library, f"lib-{self.name}")
        self.git("commit", "-q", "-m", "Add a library")
        self.merge()
        return self.path / f"lib-{self.name}"

    def assert_nothing_lost(self):
        for path, content in self.files.items():
            assert path.read_text() == content
        if self.commits:
            reachable = self.world.git(self.repo, "rev-list", "--all", "--reflog").split()
            assert set(self.commits) <= set(reachable), self.name


KEEPS, GOES = {}, {}


def keeps(reason):
    def register(change):
        KEEPS[change.__name__] = (change, reason)
        return change

    return register


def goes(change):
    GOES[change.__name__] = change
    return change


@keeps("uncommitted")
def edit(s):
    s.write("README.md")


@keeps("uncommitted")
def staged(s):
    s.git("add", s.write("staged"))


@keeps("untracked")
def untracked_although_status_hides_it(s):
    s.git("config", "status.showUntrackedFiles", "no")
    s.write("notes/new")


@keeps("ignored")
def ignored(s):
    s.write("src/run.log")


@keeps("ignored")
def ignored_and_unlike_the_main_copy(s):
    s.world.write(s.repo / f"{s.name}.log", "x" * len(s.write(f"{s.name}.log").read_text()))


@keeps("ignored")
def main_copy_is_a_link_to_it(s):
    (s.repo / f"link-{s.name}.log").symlink_to(s.write(f"link-{s.name}.log"))


@keeps("ignored")
def build_directory_without_a_tag(s):
    s.write("build/results/data.csv")


@keeps("ignored")
def tag_without_its_signature(s):
    s.litter("target/CACHEDIR.TAG", "not one")
    s.write("target/thesis.tex")


@keeps("ignored")
def file_named_like_a_build_directory(s):
    s.write("src/node_modules")


@keeps("ignored")
def ignored_file_in_a_tracked_directory_with_a_tag(s):
    s.write("data/.env")


@keeps("ignored")
def venv_that_is_none(s):
    s.write("src/venv/notes")


@keeps("after its installer ran")
def file_in_node_modules_that_is_in_no_package(s):
    s.write("node_modules/notes/todo.txt")


@keeps("not merged, and README.md has uncommitted")
def unmerged_with_an_edit(s):
    s.commit()
    s.write("README.md")


@keeps("hidden")
def skip_worktree_edit(s):
    s.git("update-index", "--skip-worktree", "src/main.c")
    s.write("src/main.c")


@keeps("hidden")
def assume_unchanged_edit(s):
    s.git("update-index", "--assume-unchanged", ".gitignore")
    s.litter(".gitignore", FILES[".gitignore"] + "# mine\n")
    s.files[s.path / ".gitignore"] = FILES[".gitignore"] + "# mine\n"


@keeps("hidden")
def edit_that_a_filter_strips(s):
    s.git("config", "filter.strip.clean", "sed '/^only in/d'")
    s.world.write(s.repo / ".git/info/attributes", "*.ipynb filter=strip\n")
    s.git("add", s.write(f"{s.name}.ipynb"))
    s.git("commit", "-q", "-m", "Add a notebook", "--", f"{s.name}.ipynb")
    s.merge()


@keeps("not merged")
def unmerged(s):
    s.commit()


@keeps("not merged")
def the_same_edit_in_another_part_of_the_file(s):
    name, block = f"{s.name}.yml", "{}:\n  tls: on\n  public: {}\n  retries: 3\n\n".format
    s.world.commit(s.path, {name: block("staging", "yes") + block("production", "yes")})
    s.merge()
    s.commits.append(s.world.commit(s.path, {name: block("staging", "yes") + block("production", "no")}))
    s.world.commit(s.repo, {name: block("staging", "no") + block("production", "yes")})


@keeps("not merged")
def commit_after_a_squash(s):
    squashed(s)
    s.commit()


@keeps("not merged")
def return_to_an_older_state(s):
    s.commit()
    s.merge()
    s.git("revert", "--no-edit", "HEAD")
    s.world.commit(s.repo, {f"later-{s.name}": "x"})


@keeps("detached")
def detached(s):
    s.git("checkout", "-q", "--detach")
    s.commit()


@keeps("on no branch")
def commit_left_behind_on_a_detached_head(s):
    detached(s)
    s.git("checkout", "-q", s.name)


@keeps("ref of its own")
def own_ref(s):
    s.commit()
    s.git("update-ref", "refs/worktree/mine", "HEAD")
    s.git("reset", "-q", "--keep", "HEAD~")


@keeps("rebase")
def rebase_under_way(s):
    s.commit()
    s.git("-c", "sequence.editor=sed -i.bak s/^pick/edit/", "rebase", "-q", "-i", "HEAD~")


@keeps("bisect")
def bisect_under_way(s):
    s.git("bisect", "start")


@keeps("locked")
def locked(s):
    s.git("worktree", "lock", s.path)


@keeps("submodules")
def commit_in_a_submodule_that_was_put_away(s):
    library = s.add_submodule()
    s.world.git(library, "commit", "-q", "--allow-empty", "-m", "Mine")
    git_dir = s.world.home / s.world.git(library, "rev-parse", "--absolute-git-dir")
    s.files[git_dir / "logs/HEAD"] = (git_dir / "logs/HEAD").read_text()
    s.git("submodule", "deinit", "-q", "--force", library)


@keeps("hidden")
def file_in_a_submodule_that_is_not_checked_out(s):
    submodule_that_is_not_checked_out(s)
    s.write(f"lib-{s.name}/mine")


@keeps("nested repository")
def repository_in_a_tracked_directory(s):
    s.nest("src")


@keeps("nested repository")
def repository_in_build_output(s):
    s.nest("node_modules/@scope/patched")


@keeps("on no branch")
def gone_with_the_only_ref_to_a_commit(s):
    detached(s)
    shutil.rmtree(s.path)


@keeps("staged")
def gone_with_a_staged_file(s):
    s.git("add", s.litter("staged", s.unique()))
    shutil.rmtree(s.path)


@keeps("locked")
def gone_and_locked(s):
    locked(s)
    shutil.rmtree(s.path)


@keeps("moved")
def moved_by_hand(s):
    s.path.rename(f"{s.path}-moved")


@keeps("does not know it")
def replaced_by_a_plain_directory(s):
    shutil.rmtree(s.path)
    s.write("mine")


@goes
def plain(s):
    pass


@goes
def build_output(s):
    for name in ("node_modules/a/package.json", "src/__pycache__/a.pyc", "target/debug/a", "venv/pyvenv.cfg"):
        s.litter(name)
    s.litter("target/CACHEDIR.TAG", TAG)
    s.litter(".pytest_cache/.gitignore", "*\n")
    (s.path / "target/debug").chmod(0o500)


@goes
def copy_of_an_ignored_file(s):
    s.litter(".env", "KEY=1")
    s.files[s.world.write(s.repo / ".env", "KEY=1")] = "KEY=1"


@goes
def links_that_point_outside(s):
    outside = s.write(s.world.home / "outside" / s.name / "mine").parent
    (s.path / "node_modules").mkdir(exist_ok=True)
    for link in ("node_modules/linked", f"link-{s.name}"):
        (s.path / link).symlink_to(outside)
    s.git("add", f"link-{s.name}")
    s.git("commit", "-q", "-m", "Add a link")
    s.merge()


@goes
def stash(s):
    s.litter("README.md", s.unique())
    s.git("stash", "-q")
    s.commits.append(s.git("rev-parse", "refs/stash"))


@goes
def amended(s):
    s.commit()
    s.commit("--amend")
    s.merge()


@goes
def untouched_skip_worktree_file(s):
    s.git("update-index", "--skip-worktree", "data/CACHEDIR.TAG")


@goes
def submodule_that_is_not_checked_out(s):
    (s.path / f"lib-{s.name}").mkdir(exist_ok=True)
    s.git("update-index", "--add", "--cacheinfo", f"160000,{s.git('rev-parse', 'HEAD')},lib-{s.name}")
    s.git("commit", "-q", "--allow-empty", "-m", "Add a library")
    s.merge()


@goes
def squashed(s):
    s.commit()
    s.commit()
    s.world.git(s.repo, "merge", "-q", "--squash", s.name)
    s.world.git(s.repo, "commit", "-q", "-m", "Squash")


@goes
def squashed_between_other_edits_to_the_file(s):
    name = f"{s.name}.c"
    s.world.commit(s.path, {name: LINES})
    s.merge()
    s.commits.append(s.world.commit(s.path, {name: LINES.replace("line 9\n", "ours\n")}))
    s.world.commit(s.repo, {name: "top\n" + LINES.replace("line 7\n", "theirs\n")})
    s.world.git(s.repo, "merge", "-q", "--squash", s.name)
    s.world.git(s.repo, "commit", "-q", "-m", "Squash")
    s.world.commit(s.repo, {name: "rewritten"})


@goes
def squashed_after_merging_main(s):
    s.commit()
    s.world.commit(s.repo, {f"later-{s.name}": "x"})
    s.git("merge", "-q", "--no-edit", "main")
    squashed(s)


@goes
def squashed_and_then_caught_up_with_main(s):
    squashed(s)
    s.git("merge", "-q", "--no-edit", "-X", "theirs", "main")


@goes
def rebased_onto_another_edit_to_the_file(s):
    name, once = f"{s.name}.c", LINES.replace("line 3\n", "ours\n")
    s.world.commit(s.path, {name: LINES})
    s.merge()
    s.commits += [s.world.commit(s.path, {name: text}) for text in (once, once.replace("line 9\n", ""))]
    s.world.commit(s.repo, {name: LINES.replace("line 25\n", "theirs\n")})
    s.world.git(s.repo, "cherry-pick", *s.commits[-2:])


@goes
def picked_commit_by_commit(s):
    s.commits += [s.world.commit(s.path, {f"{s.name}-{part}": part}) for part in "ab"]
    s.world.git(s.repo, "cherry-pick", "-x", *s.commits[-2:])
    s.world.commit(s.repo, {f"{s.name}-a": "again"})


@goes
def gone_with_an_unmerged_branch(s):
    s.commit()
    shutil.rmtree(s.path)


def registered(world, repo):
    lines = world.git(repo, "worktree", "list", "--porcelain").splitlines()
    return {line.removeprefix("worktree ") for line in lines if line.startswith("worktree ")}


def repository(world, *options):
    repo = world.ghq / "github.com/acme/api"
    repo.mkdir(parents=True)
    world.git(repo, "init", "-q", *options)
    world.commit(repo, FILES)
    return repo


@pytest.mark.parametrize(
    "options", [[], ["--ref-format=reftable", "--object-format=sha256"]], ids=["usual", "new"]
)
def test_each_worktree_stays_for_its_reason_or_goes(world, options):
    if options:
        (world.bin / "git").symlink_to(shutil.which("git"))
    if options and world.run("git", "init", *options, "trial").code != 0:
        pytest.skip("this git has no reftable, so no repository can have one")
    repo, scenes = repository(world, *options), {}
    for name, change in [*((name, change) for name, (change, _) in KEEPS.items()), *GOES.items()]:
        scenes[name] = Scene(world, repo, name)
        change(scenes[name])
    items = plan(world)
    verdicts = {name: items[scene.path]["action"] for name, scene in scenes.items()}
    assert verdicts == {**dict.fromkeys(KEEPS, "keep"), **dict.fromkeys(GOES, "remove")}
    for name, (_, reason) in KEEPS.items():
        assert reason in items[scenes[name].path]["reason"], name

    # The apply must come to the same verdicts by itself.
    report = apply(world, [{**items[scene.path], "action": "remove"} for scene in scenes.values()])
    outcomes = dict(zip(scenes, (item["outcome"] for item in report), strict=True))
    assert outcomes == {**dict.fromkeys(KEEPS, "kept"), **dict.fromkeys(GOES, "done")}, report
    assert registered(world, repo) == {str(repo), *(str(scenes[name].path) for name in KEEPS)}
    assert not any(scenes[name].path.exists() for name in GOES)
    for scene in scenes.values():
        scene.assert_nothing_lost()


# These leave the worktree on its branch, so that any other change can follow.
HARMLESS = [plain, build_output, copy_of_an_ignored_file, links_that_point_outside, stash, amended]


@pytest.mark.parametrize("seed", range(int(os.environ.get("CCS_TEST_SEEDS", "4"))))
def test_random_worktrees_and_scratch_directories(world, seed):
    rng, repo = random.Random(seed), repository(world)
    scenes = []
    for number in range(10):
        scene, stays = Scene(world, repo, f"w{number}"), rng.random() < 0.55
        last = KEEPS[rng.choice(sorted(KEEPS))][0] if stays else GOES[rng.choice(sorted(GOES))]
        for change in [*rng.sample([one for one in HARMLESS if one is not last], rng.randrange(4)), last]:
            change(scene)
        scenes.append((scene, stays))
    scratch = {}
    for _ in range(8):
        path, kind = empty_scratch(world), rng.choice(["empty", "empty", "file", "link", "copied", "broken"])
        if kind == "file":
            world.write(path / rng.choice([".hidden", "a/b", "node_modules/c"]), path.name)
        elif kind == "link":
            (path / "link").symlink_to(repo)
        elif kind == "copied":
            path = path.rename(f"{path}0")
        elif kind == "broken":
            world.write(path / ".ccs.json", rng.choice(["", "[]", '{"kind":"scratch"}']))
        scratch[path] = None if kind == "empty" else snapshot(path)
    main_before = snapshot(repo, ".git", ".worktrees")
    before = {scene.name: snapshot(scene.path) for scene, stays in scenes if stays}

    collect(world)
    for scene, stays in scenes:
        scene.assert_nothing_lost()
        assert snapshot(scene.path) == before.get(scene.name), scene.name
        assert (str(scene.path) in registered(world, repo)) == stays, scene.name
    assert {path: snapshot(path) for path in scratch} == scratch
    assert snapshot(repo, ".git", ".worktrees") == main_before
    assert all(item["action"] == "keep" for item in plan(world).values())


def snapshot(top, *passed_over):
    """Return every file's bytes and every link's target, or None if the directory is gone."""
    if not top.exists():
        return None
    found = {}
    for path in top.iterdir():
        if path.is_symlink():
            found[path.name] = path.readlink()
        elif path.name not in passed_over:
            found[path.name] = snapshot(path) if path.is_dir() else path.read_bytes()
    return found


def test_a_squash_on_the_remote_removes_the_worktree_and_leaves_the_branch(world):
    repo = repository(world)
    remote, worktree, other = world.remote(repo), world.worktree(repo, "fix"), world.home / "other"
    world.commit(worktree, {"README.md": "first\n"})
    tip = world.commit(worktree, {"README.md": "second\n"})
    world.git(worktree, "push", "-q", "-u", "origin", "fix")
    world.git(world.home, "clone", "-q", remote, other)
    world.git(other, "merge", "-q", "--squash", "origin/fix")
    world.commit(other)
    world.commit(other, {"README.md": "third\n"})
    world.git(other, "push", "-q", "origin", "main", ":fix")
    assert "git fetch" in collect(world)[worktree]["hint"]
    world.git(repo, "fetch", "-q", "-p")
    assert "branch stays" in collect(world)[worktree]["reason"]
    assert not worktree.exists() and world.git(repo, "rev-parse", "fix") == tip


def test_worktrees_elsewhere_are_neither_removed_nor_pruned(world):
    repo = repository(world)
    for name in ("present", "unmounted"):
        world.git(repo, "worktree", "add", "-q", world.home / name)
    shutil.rmtree(world.home / "unmounted")
    shutil.rmtree(merged_worktree(world, repo, "gone").parent)
    assert [item["outcome"] for item in collect(world).values()] == ["done"]
    assert registered(world, repo) == {str(repo), str(world.home / "present"), str(world.home / "unmounted")}


def test_a_copy_of_a_repository_does_not_reach_into_the_original(world):
    original = world.repo(world.home / "original")
    worktree = merged_worktree(world, original, "a")
    copy = shutil.copytree(original, world.ghq / "github.com/acme/copy")
    assert [item["outcome"] for item in collect(world).values()] == ["kept"]
    assert worktree.exists() and (copy / ".worktrees/a").exists()


def test_the_main_branch_outlives_its_worktree(world):
    repo = repository(world)
    world.git(repo, "switch", "-q", "-c", "other")
    world.git(repo, "worktree", "add", "-q", ".worktrees/main", "main")
    assert collect(world)[repo / ".worktrees/main"]["outcome"] == "done"
    assert world.git(repo, "branch", "--list", "main")


def test_a_repository_deep_in_build_output_is_found_by_the_apply(world):
    scene = Scene(world, repository(world), "a")
    for number in range(100):
        scene.litter(f"node_modules/.cache/{number}/index.js")
    scene.nest("node_modules/.cache/50/deep/clone")
    assert "nested repository" in collect(world)[scene.path]["reason"]
    scene.assert_nothing_lost()


@pytest.mark.parametrize("how", ["--bind", "-t tmpfs"])
def test_nothing_is_deleted_through_a_mount_in_build_output(world, how):
    unshare = ["unshare", "--mount", *(["--user", "--map-root-user"] if os.geteuid() else [])]
    need(world.run(*unshare, "true").code == 0, "root or user namespaces, to mount")
    scene = Scene(world, repository(world), "a")
    point = scene.litter("node_modules/.cache/index.js").parent
    # The server starts inside the namespace, and so sees the mount.
    script = f'mount -n {how} "$1" "$2" && echo precious >"$2/file" && ccs gc --yes && cat "$2/file"'
    result = world.run(*unshare, "sh", "-c", script, "sh", world.directory("data"), point).ok()
    assert "unmount it" in result.out and result.out.endswith("precious\n")


def test_a_dry_run_changes_nothing_and_runs_about_one_git_for_each_worktree(world):
    repo = repository(world)
    for number in range(12):
        (squashed if number % 2 else plain)(Scene(world, repo, f"w{number}"))
    log, before = world.root / "git.log", snapshot(repo)
    world.export(CCS_GIT_BIN=str(world.script("counting-git", f'echo >>{log}; exec git "$@"')))
    assert [item["action"] for item in plan(world).values()] == ["remove"] * 12
    assert len(log.read_text()) <= 12 + 10
    assert snapshot(repo) == before


def test_a_detached_main_checkout_makes_nothing_merged(world):
    repo = repository(world)
    world.remote(repo)
    tried, squashed = world.worktree(repo, "tried"), world.worktree(repo, "squashed")
    world.commit(squashed, {"b": "b"})
    world.git(repo, "merge", "-q", "--squash", "squashed")
    world.git(repo, "commit", "-q", "-m", "Squash")
    world.git(repo, "push", "-q", "origin", "main")
    world.git(repo, "remote", "set-head", "origin", "main")
    world.git(tried, "merge", "-q", "squashed")
    world.commit(tried, {"a": "a"})
    world.git(repo, "checkout", "-q", "--detach", "tried")
    items = collect(world)
    assert (items[tried]["outcome"], items[squashed]["outcome"]) == ("kept", "done")
    assert world.git(repo, "branch", "--list", "tried") and world.git(repo, "branch", "--list", "squashed")


def test_a_worktree_that_was_moved_away_and_used_stays_linked(world):
    old = world.worktree(repository(world), "moved")
    new = old.rename(world.home / "elsewhere")
    world.trust(new)
    slug = world.new(new)["slug"]
    world.talk(slug, "hello")
    world.ccs("kill", slug).ok()
    assert "worktree repair" in collect(world)[old]["hint"]
    assert world.git(new, "branch", "--show-current") == "moved"

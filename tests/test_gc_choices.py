"""gc: by name, which branches go, and what it makes of installed and copied files."""

import json
import os
import shutil
import sys
import time
import zipfile

import pytest

from support import until
from support.gc import collect, empty_scratch, merged_worktree, plan
from support.worktrees import branches, made


def test_only_a_branch_that_ccs_created_goes(world):
    repo = world.repo("api")
    world.git(repo, "branch", "release-1.0")
    world.commit(repo)
    paths = {name: made(world, f"api@{name}") for name in ("release-1.0", "own", "renamed", "left", "copied")}
    world.git(paths["renamed"], "branch", "-m", "new-name")
    world.git(paths["left"], "switch", "-q", "-c", "users")
    world.git(paths["copied"], "branch", "-c", "backup")
    world.git(paths["copied"], "switch", "-q", "backup")
    planned = {item["branch"]: item["deletesBranch"] for item in plan(world).values()}
    assert planned == {"release-1.0": False, "own": True, "new-name": True, "users": False, "backup": False}
    assert "its branch stays" in plan(world)[paths["release-1.0"]]["reason"]
    assert {item["branch"]: item["deletesBranch"] for item in collect(world).values()} == planned
    assert branches(world, repo) == ["backup", "copied", "left", "main", "release-1.0", "users"]
    assert not (repo / ".worktrees").exists() and "own" not in (repo / ".git/config").read_text()


def test_a_branch_is_merged_once_its_own_base_has_it(world):
    repo = world.repo("api")
    develop = made(world, "api@develop")
    world.commit(develop, {"a": "a"})
    fix = made(world, "api@fix", "--base", "develop")
    world.commit(fix, {"b": "b"})
    assert plan(world)[fix]["cause"] == "unmerged"
    world.git(develop, "merge", "-q", "fix")
    assert collect(world)[fix]["outcome"] == "done" and branches(world, repo) == ["develop", "main"]


def test_names_choose_what_goes(world):
    repo = world.repo("api")
    paths = [merged_worktree(world, repo, name) for name in "abcde"]
    scratch, other = empty_scratch(world), empty_scratch(world)
    names = ["api--a", "api@b", paths[2], f"tmp-{scratch.name}", "api@a"]
    assert len(world.ccs("gc", "--json", *names).ok().json["items"]) == 4
    world.ccs("gc", "--yes", *names).ok()
    world.ccs("gc", "--yes", "@d", cwd=repo).ok()
    assert [path.exists() for path in (*paths, scratch, other)] == [False] * 4 + [True, False, True]
    world.ccs("gc", "--yes", "api--e", "api--ee").fails(1, "did you mean api--e?")
    world.ccs("gc", "--yes", repo).fails(1, "main checkout")
    assert paths[4].exists()


def test_a_named_session_goes_with_its_place(world):
    world.repo("api")
    sessions = [world.new(*args, "--label", "task=7") for args in (["api@a"], ["--tmp"], ["api@b"])]
    for session in sessions:
        world.exit(session["slug"])
    names = [session["slug"] for session in sessions[:2]]

    def items():
        return world.ccs("gc", "--json", *names).ok().json["items"]

    until(lambda: [item["cause"] for item in items()] == ["exited", "exited", "empty", "merged"], items)
    assert [item["labels"] for item in items()] == [{"task": "7"}] * 4
    world.ccs("gc", "--yes", *names).ok()
    assert [os.path.exists(session["path"]) for session in sessions] == [False, False, True]
    assert list(world.ls()) == ["api--b"]


def test_what_is_named_and_kept_is_a_failure(world):
    repo = world.repo("api")
    running, unmerged = (
        made(world, "api@running", session=True),
        made(world, "api@unmerged", "--label", "pr=7"),
    )
    world.commit(unmerged, {"a": "a"})
    world.git(repo, "worktree", "add", "-q", foreign := world.home / "foreign")
    world.ccs("gc", "--yes").ok()
    for path, cause in ((running, "in-use"), (unmerged, "unmerged"), (foreign, "foreign")):
        world.ccs("gc", path).ok()
        item = world.ccs("gc", "--yes", "--json", path).fails(1, "kept").json["items"][-1]
        assert (item["outcome"], item["cause"]) == ("kept", cause) and path.exists()


def test_a_worktree_goes_right_after_its_session_was_killed(world):
    world.repo("api")
    # A shell that is slow to leave stands for one on a busy machine.
    world.write(".bashrc", "trap 'sleep 0.3' EXIT")
    world.write(".bash_profile", (world.home / ".bash_profile").read_text() + ". ~/.bashrc")
    path = made(world, "api@a", session=True)
    world.exit("api--a")
    until(lambda: plan(world)["api--a"]["action"] == "remove", "the shell to settle")
    world.ccs("kill", "api--a").ok()
    assert plan(world)[path]["action"] == "remove"


def test_an_untouched_copy_goes_although_its_original_has_changed(world):
    repo = world.repo("api", {".gitignore": ".env*\n", ".worktreeinclude": ".env*\n"})
    world.write(repo / ".env", "old")
    untouched, edited = made(world, "api@untouched"), made(world, "api@edited")
    world.write(repo / ".env.gone", "only copy")
    orphaned = made(world, "api@orphaned")
    (repo / ".env.gone").unlink()
    world.write(repo / ".env", "new")
    world.write(edited / ".env", "own")
    items = collect(world)
    assert [items[path]["outcome"] for path in (untouched, edited, orphaned)] == ["done", "kept", "kept"]
    assert "diff " in items[edited]["hint"] and "copy it" not in items[edited]["hint"]


def npm_install(world, project, name):
    package = world.write(
        f"packages/{name}/package.json", json.dumps({"name": name, "version": "1.0.0", "bin": "index.js"})
    ).parent
    world.write(package / "index.js", "#!/usr/bin/env node\n")
    offline = ["--offline", "--no-audit", "--no-fund", "--no-update-notifier"]
    world.run(
        shutil.which("npm"), "install", "--install-links", "--no-save", *offline, package, cwd=project
    ).ok()


def pip_install(world, project, name):
    wheel, info = world.root / f"{name}-1-py3-none-any.whl", f"{name}-1.dist-info"
    with zipfile.ZipFile(wheel, "w") as archive:
        archive.writestr(f"{name}/__init__.py", "def main(): pass\n")
        archive.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n")
        archive.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        archive.writestr(f"{info}/entry_points.txt", f"[console_scripts]\n{name} = {name}:main\n")
        archive.writestr(f"{info}/RECORD", "")
    if not (project / ".venv").exists():
        world.run(sys.executable, "-m", "venv", "--without-pip", project / ".venv").ok()
    pip = [sys.executable, "-m", "pip", "--python", project / ".venv/bin/python"]
    world.run(*pip, "install", "--no-index", "--disable-pip-version-check", wheel).ok()


@pytest.fixture
def project(world):
    files = {".gitignore": "node_modules\n.venv\n", "package.json": "{}"}
    return merged_worktree(world, world.repo("api", files), "a")


def assert_each_keeps_it(world, project, new_files):
    for name in new_files:
        file = world.write(world.home / "moved-in", "mine")
        os.utime(file, (0, 0))
        file.rename(project / name)
        assert f"{name} was added or edited after" in collect(world)[project]["reason"]
        (project / name).unlink()


def test_what_was_done_in_node_modules_after_npm_keeps_the_worktree(world, project):
    npm_install(world, project, "left")
    assert_each_keeps_it(world, project, ["node_modules/notes.txt", "node_modules/left/patch.js"])
    world.write(project / "node_modules/.cache/babel/x.json")
    item = plan(world)[project]
    assert item["buildOutput"] == ["node_modules"] and "build output goes: node_modules" in item["reason"]
    with (project / "node_modules/left/index.js").open("a") as file:
        file.write("// patched")
    assert "node_modules/left/index.js" in collect(world)[project]["reason"]
    shutil.rmtree(project / "node_modules")
    npm_install(world, project, "right")
    assert collect(world)[project]["outcome"] == "done"


def test_what_was_done_in_a_venv_after_pip_keeps_the_worktree(world, project):
    pip_install(world, project, "left")
    [module] = project.glob(".venv/lib/*/site-packages/left/__init__.py")
    assert_each_keeps_it(world, project, [".venv/notes", module.with_name("own.py").relative_to(project)])
    world.run(project / ".venv/bin/left").ok()
    assert plan(world)[project]["buildOutput"] == [".venv"]

    script, later = project / ".venv/bin/activate", time.time() + 5
    times = script.stat()
    os.utime(script, (later, later))
    assert "bin/activate" in collect(world)[project]["reason"]
    os.utime(script, ns=(times.st_atime_ns, times.st_mtime_ns))

    module.write_text(module.read_text().upper())
    pip_install(world, project, "right")
    assert "left/__init__.py" in collect(world)[project]["reason"]
    module.unlink()
    assert collect(world)[project]["outcome"] == "done"

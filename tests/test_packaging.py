"""Each way to install gives something that does the main job, away from the checkout."""

import fcntl
import json
import os
import shutil
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import psutil
import pytest

from support import BIN_DIR, REPO
from support.clients import build_typescript

# One directory for all of them, so that the dependencies are compiled once.
TARGET = REPO / "target/packaging"
LICENCES = {"LICENSE-MIT", "LICENSE-APACHE"}


def tool(*args, cwd):
    """Run a package manager, which needs the real environment for its toolchain and its cache."""
    env = {**os.environ, "CARGO_TARGET_DIR": str(TARGET)}
    done = subprocess.run([str(arg) for arg in args], cwd=cwd, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def source(world):
    """A repository with the checkout's files as they are now, and nothing that git ignores."""
    copy = world.root / f"source-{world.root.name}"
    names = tool("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=REPO)
    for name in filter(None, names.split("\0")):
        if (REPO / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(REPO / name, copy / name)
    world.git(copy, "init", "-q")
    world.commit(copy)
    return copy


def from_path(world, source):
    return ["--path", source]


def from_git(world, source):
    def remove_cargos_clones():
        cargo_home = Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo")
        for clone in cargo_home.glob(f"git/*/{source.name}-*"):
            shutil.rmtree(clone)

    world.cleanup.callback(remove_cargos_clones)
    return ["--git", source.as_uri(), "ccs"]


def from_archive(world, source):
    tool("cargo", "package", "--locked", "--no-verify", cwd=source)
    archive = max(TARGET.glob("package/ccs-*.crate"), key=os.path.getmtime)
    with tarfile.open(archive) as files:
        assert {name.partition("/")[2] for name in files.getnames()} >= LICENCES
    tool("tar", "-xzf", archive, cwd=world.root)
    return ["--path", world.root / archive.stem]


@pytest.mark.parametrize("origin", [from_path, from_git, from_archive])
def test_cargo_install_gives_both_programs(world, source, origin):
    root = world.root / "installed"
    TARGET.mkdir(parents=True, exist_ok=True)
    # Each build puts its programs at the same path, from where cargo then copies them.
    with (TARGET / "test.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        # cargo would take the build from another origin for this one's.
        tool("cargo", "clean", "--locked", "--package", "ccs", cwd=source)
        tool(
            "cargo", "install", "--debug", "--locked", "--root", root, *origin(world, source), cwd=world.root
        )
    commit = world.git(source, "rev-parse", "HEAD")
    for tree in (source, *world.root.glob("ccs-*")):
        shutil.rmtree(tree)
    assert sorted(os.listdir(root / "bin")) == ["ccs", "ccsd"]

    world.export(PATH=world.env["PATH"].replace(str(BIN_DIR), str(root / "bin")), CCS_SERVER_IDLE_MS="600000")
    assert world.run("ccs", "version").ok().out.strip().endswith(f"+{commit[:7]}")
    world.repo("api")
    world.run("ccs", "new", "api").ok()
    assert world.run("ccs", "send", "api", "--wait", "hello").ok().out == "echo: hello\n"
    assert [psutil.Process(pid).exe() for pid in world.processes("ccsd")] == [str(root / "bin/ccsd")]
    world.run("ccs", "kill", "api").ok()
    assert world.run("ccs", "ls", "--json").ok().json == []


def readme_example(package, language):
    return (package / "README.md").read_text().split(f"```{language}\n")[1].split("```")[0]


def test_the_npm_tarball_runs_its_readme(world, source):
    package = source / "clients/typescript"
    (package / "node_modules").symlink_to(build_typescript() / "node_modules")
    tool("npm", "pack", "--pack-destination", world.root, cwd=package)
    [tarball] = world.root.glob("ccs-client-*.tgz")
    project = world.write("project/main.mjs", readme_example(package, "ts")).parent
    world.write(project / "package.json", "{}")
    world.run("npm", "install", "--offline", "--no-audit", "--no-fund", tarball, cwd=project).ok()
    shutil.rmtree(source)

    installed = project / "node_modules/ccs-client"
    assert all((installed / name).exists() for name in (*LICENCES, "dist/index.d.ts", "dist/types.d.ts"))
    world.repo("api")
    assert world.run("node", "main.mjs", cwd=project).ok().out == "echo: Why does the login fail?\n"


def test_the_wheel_runs_its_readme(world, source):
    package = source / "clients/python"
    tool(sys.executable, "-m", "build", "--outdir", world.root, cwd=package)
    [wheel] = world.root.glob("ccs_client-*-py3-none-any.whl")
    script = world.write("main.py", readme_example(package, "python"))
    shutil.rmtree(source)
    with zipfile.ZipFile(wheel) as files:
        assert {os.path.basename(name) for name in files.namelist()} >= {*LICENCES, "py.typed"}

    python = world.root / "venv/bin/python"
    world.run(sys.executable, "-m", "venv", "--without-pip", world.root / "venv").ok()
    world.run(sys.executable, "-m", "pip", "--python", python, "install", "--no-index", wheel).ok()
    world.repo("api")
    assert world.run(python, script).ok().out == "echo: Why does the login fail?\n"


def test_the_three_packages_have_one_version(world):
    version = world.ccs("version", "--short").ok().out.strip()
    assert json.loads((REPO / "clients/typescript/package.json").read_text())["version"] == version
    assert f'\nversion = "{version}"\n' in (REPO / "clients/python/pyproject.toml").read_text()


def test_the_npm_lock_file_names_no_private_registry():
    packages = json.loads((REPO / "clients/typescript/package-lock.json").read_text())["packages"]
    addresses = [package["resolved"] for package in packages.values() if "resolved" in package]
    assert packages and [one for one in addresses if not one.startswith("https://registry.npmjs.org/")] == []

"""The first release of ccs, built from git's history, for tests in which two releases meet."""

import fcntl
import functools
import json
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from .basics import REPO, need

COMMIT = "237a277"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "ccs-tests"


@functools.cache
def earlier_release():
    """Return a directory that holds that release's `ccs` and `ccsd`. It is built once."""
    built = CACHE / f"ccs-{COMMIT}"
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / "earlier.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not built.exists():
            archive = subprocess.run(["git", "archive", COMMIT], cwd=REPO, capture_output=True)
            need(archive.returncode == 0, f"commit {COMMIT} in git's history")
            build(archive.stdout, built)
    return built


def build(archive, built):
    with tempfile.TemporaryDirectory(dir=CACHE) as directory:
        source = Path(directory)
        subprocess.run(["tar", "-x"], cwd=source, input=archive, check=True)
        (source / ".cargo_vcs_info.json").write_text(json.dumps({"git": {"sha1": COMMIT}}))
        # Under other names, the programs can share the compiled dependencies without replacing today's.
        manifest = source / "Cargo.toml"
        manifest.write_text(re.sub(r'(\[\[bin]]\nname = ")', r"\1earlier-", manifest.read_text()))
        target = REPO / "target"
        subprocess.run(
            ["cargo", "build", "-q", "--locked", "--bins", "--target-dir", target], cwd=source, check=True
        )
        (source / "bin").mkdir()
        for name in ("ccs", "ccsd"):
            shutil.move(target / f"debug/earlier-{name}", source / "bin" / name)
        (source / "bin").rename(built)

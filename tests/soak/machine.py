"""A world whose home is a small file system, with the places in which sessions run."""

import json
import shutil
import subprocess
from pathlib import Path

from support import STANDIN, World
from support.real import use_real_claude

SCRATCH_SLOTS = 8
SETTINGS = {"oauthAccount": {"emailAddress": "me@example.com"}, "soakBallast": ["é" * 50] * 200}


class Machine(World):
    def __init__(self):
        super().__init__()
        self.shrink_home()
        self.install_claude()
        self.replace(self.trust_file, json.dumps({**json.loads(self.trust_file.read_text()), **SETTINGS}))
        self.state_dir = self.home / ".local/state/ccs"
        self.configure(
            CCS_SERVER_IDLE_MS=200,
            CCS_NEW_TIMEOUT=10,
            CCS_SCRATCH_SLOTS=SCRATCH_SLOTS,
            CCS_REMOTE_CONTROL="off",
            CCS_HUB_BACKOFF_MAX=0,
        )
        self.repos = [self.repo(f"repo-{n}") for n in range(3)]
        self.real = [self.directory(f"real-{n}") for n in range(3)]
        # Pairs with one name compete for a slug.
        self.plain = [self.directory(f"{side}/twin-{n}") for side in "ab" for n in range(3)]
        self.plain += [self.directory(f"plain-{n}") for n in range(17)]
        # Each target, and its place.
        self.targets = {str(place): str(place) for place in self.plain + self.repos}
        for repo in self.repos:
            self.targets |= {f"{repo.name}@topic/{n}": f"{repo}/.worktrees/topic-{n}" for n in range(4)}
            # One in ten of the user's files is an ignored one.
            self.write(repo / ".git/info/exclude", "file-*7x\n")
            self.trust(repo)
        self.add_scripts(self.repos[-1])
        # The user runs claude here by hand, and never asks ccs to adopt it.
        self.foreign = [self.directory(f"foreign-{n}") for n in range(2)]
        self.promoted = self.directory("promoted")
        shutil.copy(self.trust_file, self.claude_dir / ".claude.json")
        self.add_second_account()
        self.trust_file.chmod(0o640)
        for place in self.plain[-4:]:
            self.standin(place, stubborn_child=True)
        # Whatever is typed at the wrong pane, or reaches a shell, ends up in this file.
        self.stray_input = self.root / "stray-input"
        self.script("note", f'echo "a shell ran the message $*" >>{self.stray_input}')
        # The rows of the latest listing, from which calls and faults pick their sessions.
        self.rows = {}
        # A request that is allowed leaves its token here.
        self.approved = self.root / "approved"
        self.approved.mkdir()

    def add_scripts(self, repo):
        """A worktree of this repository has a file with its port for as long as it is set up."""
        self.set_up = self.root / "set-up"
        self.set_up.mkdir()
        mark = f'{self.set_up}/"${{PWD##*/}}"'
        for name, line in {"setup": f"echo $CCS_PORT >{mark}", "teardown": f"rm -f {mark}"}.items():
            self.write(repo / ".ccs" / name, f"#!/bin/sh\n{line}\n").chmod(0o755)
        self.git(repo, "add", ".ccs")
        self.git(repo, "commit", "-q", "-m", "Set up")
        self.ccs("trust", repo).ok()

    def add_second_account(self):
        """Some callers' shells choose it, and so does a profile."""
        self.second = self.root / "second account"
        self.second.mkdir()
        shutil.copy(self.claude_dir / "settings.json", self.second)
        shutil.copy(self.trust_file, self.second)
        self.accounts = [self.claude_dir, self.second]
        profile = (
            f"CLAUDE_CONFIG_DIR={self.second}\nCCS_CLAUDE_ARGS=--effort low\nSOAK_GIVEN=of the profile\n"
        )
        self.write(self.config_dir / "profiles/second", profile)

    def in_accounts(self, pattern):
        return [path for account in self.accounts for path in account.glob(pattern)]

    def entries(self, pid):
        return self.in_accounts(f"sessions/{pid}.json")

    def shrink_home(self):
        """Claude Code's own directory stays outside, since the checks need its transcripts whole."""
        self.claude_dir.rename(self.root / "claude")
        self.home.rename(self.root / "seed")
        self.home.mkdir()
        subprocess.run(["mount", "-n", "-t", "tmpfs", "-o", "size=96m", "soak", self.home], check=True)
        self.cleanup.callback(subprocess.run, ["umount", "-n", "-l", self.home], check=True)
        shutil.copytree(self.root / "seed", self.home, dirs_exist_ok=True)
        for name in ("standin", "held"):
            (self.root / name).mkdir()
        self.claude_dir.symlink_to(self.root / "claude")
        (self.home / ".standin").symlink_to(self.root / "standin")

    def install_claude(self):
        use_real_claude(self)
        (self.bin / "claude").rename(self.bin / "real-claude")
        (self.root / "standin/claude").symlink_to(STANDIN)
        (self.bin / "claude").symlink_to(Path(__file__).with_name("claude").resolve())

    def worktrees(self):
        return sorted(path for repo in self.repos for path in repo.glob(".worktrees/topic-*"))

    def files_in(self, repo, *refs):
        """Return the name of every file that these refs' commits have touched."""
        return set(self.git(repo, "log", *refs, "-m", "--root", "--format=", "--name-only").split())

    def scratch_directories(self):
        return sorted(self.scratch.glob("[0-9a-f]*"))

    def panes(self, *fields):
        """Return these tmux variables for every pane."""
        template = "\t".join(f"#{{{name}}}" for name in fields)
        listing = self.tmux("list-panes", "-a", "-F", template, check=False)
        return [line.split("\t") for line in listing.splitlines()]

    def take(self, path):
        """Return the lines of a log that nobody is writing, and empty it."""
        lines = path.read_text(errors="replace").splitlines() if path.exists() else []
        path.write_text("")
        return lines

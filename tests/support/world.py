"""One test's private machine: a home directory, an environment, a tmux server and a ccsd."""

import contextlib
import json
import os
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

from . import processes
from .basics import BIN_DIR, IS_MAC, PATIENCE, STANDIN, Result, until
from .claude import Claude
from .mac import settle_on_a_real_mac, skip_if_of_linux
from .panes import Panes
from .paused import Paused
from .real import API_KEY
from .repos import GIT_CONFIG, Repos
from .rpc import Rpc
from .terminal import Terminal


def tool_path():
    found = [shutil.which(tool) for tool in ("tmux", "git", "node", "direnv")]
    directories = [os.path.dirname(path) for path in [*found, sys.executable] if path]
    return list(dict.fromkeys([*directories, "/usr/bin", "/bin", "/usr/sbin", "/sbin"]))


class World(Claude, Panes, Repos):
    def __init__(self, home_name="home", systemd_root=None):
        assert STANDIN.exists(), "build first: cargo build --features failpoints --bins --examples"
        # pytest's own temporary paths are too long for a socket.
        self.root = Path(systemd_root or tempfile.mkdtemp(prefix="ccs-", dir="/tmp")).resolve()
        self.has_systemd = systemd_root is not None
        self.is_real = False
        self.home = self.root / home_name
        self.bin = self.root / "bin"
        self.ghq = self.home / "ghq"
        self.scratch = self.home / ".cc-scratch"
        self.config_dir = self.home / ".config/ccs"
        self.cache = self.home / ("Library/Caches" if IS_MAC else ".cache")
        self.claude_dir = self.home / ".claude"
        self.trust_file = self.home / ".claude.json"
        self.socket = self.root / "run/ccs/ccsd.sock"
        self.cleanup = contextlib.ExitStack()
        for name in (home_name, "bin", "run", "tmux", "tmp"):
            (self.root / name).mkdir(mode=0o700, exist_ok=True)
        (self.bin / "claude").symlink_to(STANDIN)

        self.env = {"PATH": ":".join([str(self.bin), str(BIN_DIR), *tool_path()])}
        self.env.update(HOME=str(self.home), XDG_RUNTIME_DIR=str(self.root / "run"))
        self.env.update(LANG="C.UTF-8", TERM="xterm-256color", TZ="UTC")
        self.export(
            SHELL="/bin/bash",
            TMUX_TMPDIR=str(self.root / "tmux"),
            TMPDIR=str(self.root / "tmp"),
            GIT_CONFIG_NOSYSTEM="1",
        )
        self.write(".gitconfig", GIT_CONFIG)
        # tmux starts login shells, and /etc/profile resets PATH.
        self.write(".bash_profile", f"export PATH={shlex.quote(self.env['PATH'])}\n")
        self.write(".claude/settings.json", '{"permissions": {"defaultMode": "default"}}')
        onboarded = {"hasCompletedOnboarding": True, "hasSeenAutoDefaultNudge": True}
        keys = {"approved": [API_KEY], "rejected": []}
        self.write(self.trust_file, json.dumps({**onboarded, "customApiKeyResponses": keys, "projects": {}}))
        if IS_MAC:
            settle_on_a_real_mac(self)

    def export(self, **variables):
        """Set variables for all later commands, and for systemd's services."""
        self.env.update(variables)
        if self.has_systemd:
            self.systemctl("set-environment", *(f"{key}={value}" for key, value in variables.items())).ok()

    def environment(self, changes=None):
        """Return the world's environment with `changes`, in which None removes a variable."""
        merged = {**self.env, **(changes or {})}
        return {key: str(value) for key, value in merged.items() if value is not None}

    def configure(self, **settings):
        """Add lines to ccs's config file."""
        path = self.config_dir / "config"
        lines = "".join(f"{key}={value}\n" for key, value in settings.items())
        self.replace(path, (path.read_text() if path.exists() else "") + lines)

    def script(self, name, body):
        """Put a shell script first on the PATH, and return its path."""
        path = self.bin / name
        path.unlink(missing_ok=True)
        # Were this process to write it, a child that another thread forks could hold it open, and busy.
        self.run("sh", "-c", 'cat >"$1" && chmod +x "$1"', "sh", path, input=f"#!/bin/sh\n{body}\n").ok()
        return path

    def run(self, *args, env=None, cwd=None, input="", timeout=2 * PATIENCE):
        """Run a command to its end, by default in the home directory."""
        args = [arg if isinstance(arg, bytes) else str(arg) for arg in args]
        skip_if_of_linux(args[0])
        done = subprocess.run(
            args,
            env=self.environment(env),
            cwd=cwd or self.home,
            input=input.encode() if isinstance(input, str) else input,
            capture_output=True,
            timeout=timeout,
            start_new_session=True,
        )
        out, err = (stream.decode(errors="replace") for stream in (done.stdout, done.stderr))
        if "CCS_FAILPOINT" in (env or {}) and "the server went away" in err:
            self.outwait_dying_server()
        return Result(args, done.returncode, out, err)

    def outwait_dying_server(self):
        """A killed server may close its listener later than its connections, and swallow the next call."""
        with contextlib.suppress(OSError), Rpc(self.socket) as probe:
            probe.send({"jsonrpc": "2.0", "id": 1, "method": "hello"})
            probe.reader.readline()

    def spawn(self, *args, env=None, cwd=None, **streams):
        """Start a command in the background, and return its Popen, with text pipes for its output."""
        defaults = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        process = subprocess.Popen(
            [str(arg) for arg in args],
            env=self.environment(env),
            cwd=cwd or self.home,
            start_new_session=True,
            **{**defaults, "text": True, **streams},
        )
        self.cleanup.enter_context(process)
        self.cleanup.callback(process.kill)
        return process

    def finish(self, process):
        """Wait for a command from `spawn`, and return its Result."""
        out, err = process.communicate(timeout=2 * PATIENCE)
        return Result(process.args, process.returncode, out or "", err or "")

    def terminal(self, *args, env=None, cwd=None, **size):
        """Start a command at a pseudo-terminal."""
        terminal = Terminal([str(arg) for arg in args], self.environment(env), cwd or self.home, **size)
        self.cleanup.callback(terminal.close)
        return terminal

    def systemctl(self, *args):
        assert self.has_systemd, "ask for the systemd fixture"
        return self.run("systemctl", "--user", *args)

    def ccs(self, *args, **options):
        return self.run(BIN_DIR / "ccs", *args, **options)

    def paused(self, step, *args, env=None):
        """Start a ccs command, and return once it has stopped at the failpoint `step`."""
        return Paused(self, step, args, env)

    def new(self, *args, **options):
        """Run `ccs new`, which must succeed, and return its JSON."""
        __tracebackhide__ = True
        return self.ccs("new", *args, **options).ok().json

    def ls(self, *args, **options):
        """Return the rows of `ccs ls --json` by slug."""
        return {row["slug"]: row for row in self.ccs("ls", "--json", *args, **options).ok().json}

    def rpc(self, hello=True, env=None, cwd=None):
        """Connect to the socket, starting the server if none listens."""

        def connect():
            try:
                return Rpc(self.socket)
            except (FileNotFoundError, ConnectionRefusedError):
                self.ccs("ls")
                return None

        client = self.cleanup.enter_context(until(connect, "the server to listen"))
        if hello:
            version = self.ccs("version").ok().out.strip()
            client.call("hello", cwd=str(cwd or self.home), env=self.environment(env), version=version)
        return client

    def processes(self, name=None):
        """Return the pids of this world's processes, or of those called `name`."""
        # Beside a private systemd, the manager and the test itself share the world's HOME.
        spared = ("systemd", "(sd-pam)", "systemd-journal") if self.has_systemd else ()
        outside = {1, os.getpid(), os.getppid()}
        names = {pid: processes.name(pid) for pid in processes.living_in(self.root) if pid not in outside}
        return [pid for pid, found in names.items() if found not in spared and name in (None, found)]

    def dead_pid(self):
        """Return the pid of a process that has just ended."""
        return int(self.run("sh", "-c", "echo $$").out)

    def kill(self, *pids, number=signal.SIGKILL):
        """Signal processes of this world, and wait until they are gone."""
        processes.send_signal(pids, number)
        until(lambda: all(map(processes.gone, pids)), f"{pids} to end")

    def kill_server(self):
        self.kill(*self.processes("ccsd"))

        def is_released():
            with socket.socket(socket.AF_UNIX) as probe:
                return probe.connect_ex(str(self.socket)) != 0 or self.processes("ccsd")

        # The listener can outlive its process for a moment, and would then swallow the next call.
        if not self.has_systemd:
            until(is_released, "the socket to close")

    def power_cut(self):
        """SIGKILL every process in the world. Registry files and sockets stay behind."""
        while pids := self.processes():
            # Frozen first, so that none can react to another's death.
            processes.send_signal(pids, signal.SIGSTOP)
            self.kill(*pids)

    def reboot(self):
        """A power cut, after which the registry and the runtime directories are empty."""
        assert not self.has_systemd, "systemd needs its runtime directory"
        self.power_cut()
        for directory in (self.claude_dir / "sessions", self.root / "run", self.root / "tmux"):
            shutil.rmtree(directory, ignore_errors=True)
            directory.mkdir(mode=0o700, parents=True)

    def close(self):
        if not self.has_systemd:
            self.power_cut()
            self.cleanup.close()
            shutil.rmtree(self.root, ignore_errors=True)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

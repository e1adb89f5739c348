"""The part of a World that reads and makes Claude Code's files, and steers the stand-in."""

import contextlib
import json
import os
import re
import time
from datetime import datetime, timezone

from .basics import PATIENCE, RIG, json_lines, new_id, until
from .processes import alive, proc_start, read, stat


def encode_path(path):
    """Return the name of the folder that holds a directory's transcripts."""
    raw = str(path).encode("utf-16-be")
    units = [int.from_bytes(raw[i : i + 2], "big") for i in range(0, len(raw), 2)]
    name = re.sub("[^A-Za-z0-9]", "-", "".join(map(chr, units)))
    if len(name) <= 200:
        return name
    code = 0
    for unit in units:
        code = (code * 31 + unit) % 2**32
    code, digits = min(code, 2**32 - code), ""
    while code:
        code, digit = divmod(code, 36)
        digits = "0123456789abcdefghijklmnopqrstuvwxyz"[digit] + digits
    return f"{name[:200]}-{digits}"


def compact(value):
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def turn(text, cwd, session_id, at=None):
    """Return the transcript lines of one request and its answer."""
    moment = datetime.fromtimestamp(time.time() if at is None else at, timezone.utc)
    stamp = moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
    answer = {"role": "assistant", "content": [{"type": "text", "text": f"echo: {text}"}]}
    lines = [
        {"type": "user", "message": {"role": "user", "content": text}, "origin": {"kind": "human"}},
        {"type": "assistant", "message": {**answer, "stop_reason": "end_turn"}},
        {"type": "system", "subtype": "turn_duration", "durationMs": 5},
    ]
    common = {"isSidechain": False, "timestamp": stamp, "cwd": str(cwd), "sessionId": session_id}
    return [{**line, "uuid": new_id(), **common} for line in lines]


class Claude:
    def trust(self, path):
        """Accept the trust dialog for `path` in advance."""
        # Without Claude Code's own lock, a claude that is starting would write the old content back.
        lock = self.home / ".claude.json.lock"
        until(lambda: make_directory(lock), f"{lock} to be free")
        settings = json.loads(self.trust_file.read_text())
        settings.setdefault("projects", {}).setdefault(str(path), {})["hasTrustDialogAccepted"] = True
        self.replace(self.trust_file, json.dumps(settings))
        lock.rmdir()

    def trusted(self):
        projects = json.loads(self.trust_file.read_text()).get("projects", {})
        return {path for path, project in projects.items() if project.get("hasTrustDialogAccepted")}

    def replace(self, path, text):
        """Write a file that a running claude may be reading."""
        self.write(f"{path}.test", text).replace(path)

    def registry(self):
        """Return the entries of the claudes that are alive."""
        entries = []
        for path in sorted((self.claude_dir / "sessions").glob("*.json")):
            # One that was killed as it wrote leaves a file that will never parse.
            def read_or_dead(path=path):
                return read_entry(path) or (not alive(int(path.stem)) and "gone")

            entry = until(read_or_dead, f"{path} to parse")
            if entry != "gone" and alive(entry["pid"]):
                entries.append(entry)
        return entries

    def entry(self, key):
        """Return the live entry for a slug (as it was at launch), conversation id or pid, or None."""
        for entry in self.registry():
            session = entry.get("tmux", "").rpartition(":")[0]
            if key in (entry["pid"], entry["sessionId"]) or session == f"cc/{key}":
                return entry
        return None

    def wait_status(self, key, status="idle"):
        """Wait until the entry for `key` has `status`, and return it."""

        def reached():
            entry = self.entry(key)
            return entry if entry and entry.get("status") == status else None

        return until(reached, lambda: f"{key} to be {status}; the registry has {self.registry()}")

    def write_entry(self, pid, cwd, **fields):
        """Write a registry file for any pid, and return the entry. A field set to None is left out."""
        entry = json.loads((RIG / "samples/registry-idle.json").read_text())
        entry.update(pid=pid, cwd=str(cwd), sessionId=new_id(), tmux=None, pidDomain=None)
        entry.update(startedAt=int(time.time() * 1000), procStart=proc_start(pid) if alive(pid) else "1")
        entry = {key: value for key, value in {**entry, **fields}.items() if value is not None}
        self.replace(self.claude_dir / f"sessions/{pid}.json", compact(entry))
        return entry

    def edit_entry(self, key, **fields):
        """Change a live entry, until its claude next writes it. A field set to None is removed."""
        entry = {name: value for name, value in {**self.entry(key), **fields}.items() if value is not None}
        self.replace(self.claude_dir / f"sessions/{entry['pid']}.json", compact(entry))

    def transcript_path(self, cwd, session_id):
        return self.claude_dir / "projects" / encode_path(cwd) / f"{session_id}.jsonl"

    def transcript(self, session_id):
        """Return a conversation's lines, wherever its file is."""
        paths = list(self.claude_dir.glob(f"projects/*/{session_id}.jsonl"))
        return json_lines(paths[0]) if paths else []

    def requests(self, session_id):
        """Return what the user said in a conversation, according to its transcript."""
        lines = self.transcript(session_id)
        return [line["message"]["content"] for line in lines if line.get("origin", {}).get("kind") == "human"]

    def write_transcript(self, cwd, *items, session_id=None, at=None):
        """Append to a conversation, and return its id.

        A str is a request with its answer, a dict is one line, and bytes go in as they are.
        `at` (epoch seconds) is the time of the requests and of the file.
        """
        session_id = session_id or new_id()
        path = self.transcript_path(cwd, session_id)
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("ab") as file:
            for item in items:
                if isinstance(item, bytes):
                    file.write(item)
                    continue
                for line in turn(item, cwd, session_id, at) if isinstance(item, str) else [item]:
                    file.write(compact(line).encode() + b"\n")
        if at is not None:
            os.utime(path, (at, at))
        return session_id

    def turns(self, session_id):
        return sum(line.get("subtype") == "turn_duration" for line in self.transcript(session_id))

    def talk(self, slug, text):
        """Type a message without ccs, wait for the turn to end, and return the conversation's id."""
        session_id = self.wait_status(slug)["sessionId"]
        before = self.turns(session_id)
        self.type(slug, text)
        until(lambda: self.turns(session_id) > before, lambda: f"an answer:\n{self.screen(slug)}")
        self.wait_status(slug)
        return session_id

    def answer(self, slug, key):
        """Answer a permission prompt with Enter or Escape, which it may ignore until it has shown a while."""
        deadline = time.monotonic() + PATIENCE
        while self.entry(slug)["status"] == "waiting" and time.monotonic() < deadline:
            self.keys(slug, key)
            with contextlib.suppress(AssertionError):
                until(lambda: self.entry(slug)["status"] != "waiting", timeout=3)

    def clear(self, slug):
        """Type /clear, and return the new conversation's id."""
        before = self.wait_status(slug)["sessionId"]
        self.type(slug, "/clear")
        until(lambda: self.entry(slug)["sessionId"] != before, "a new conversation")
        return self.wait_status(slug)["sessionId"]

    def exit(self, slug):
        """Type /exit, and wait until claude is gone and its pane no longer discards what is typed."""
        pid = self.wait_status(slug)["pid"]
        launcher = stat(pid)[1]
        self.type(slug, "/exit")
        until(lambda: not alive(pid), lambda: f"claude to exit:\n{self.screen(slug)}")

        def is_shell():
            # In the middle of an exec, a process has no arguments.
            arguments = read(launcher, "cmdline")
            return b"/ccs/launch/" not in arguments if arguments else not alive(launcher)

        until(is_shell, "the pane's shell to start")

    def outside_claude(self, cwd, *args):
        """Start claude at a terminal of its own, outside tmux, and return its entry."""
        return self.wait_status(self.terminal("claude", *args, cwd=cwd).process.pid)

    def standin(self, cwd=None, **behaviour):
        """Set how stand-ins behave in `cwd`, or everywhere. With no keywords they are normal again."""
        path = self.home / ".standin/control.json"
        control = json.loads(path.read_text()) if path.exists() else {}
        self.replace(path, json.dumps({**control, str(cwd or "*"): behaviour}, default=str))

    def standin_log(self, event=None):
        lines = json_lines(self.home / ".standin/log.jsonl")
        return [line for line in lines if event in (None, line["event"])]

    def launches(self):
        """Return each start of a stand-in session: {pid, argv, cwd, env}."""
        return self.standin_log("start")

    def api_log(self, kind="prompt"):
        """Return the requests of one kind that the real Claude Code made of the mock API."""
        return [line for line in json_lines(self.root / "api.jsonl") if line["kind"] == kind]

    def prompts(self):
        """Return what reached the model, real or stand-in: [{text, history}]."""
        return self.api_log() if self.is_real else self.standin_log("prompt")

    def messages(self):
        return [prompt["text"] for prompt in self.prompts()]


def make_directory(path):
    try:
        path.mkdir()
    except FileExistsError:
        return False
    return True


def read_entry(path):
    # Claude Code rewrites the file in place, so a read may be torn.
    try:
        return json.loads(path.read_text())
    except FileNotFoundError:
        return "gone"
    except ValueError:
        return None

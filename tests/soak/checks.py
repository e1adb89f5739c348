"""The invariants. Each check yields what is wrong, once the clients have stopped."""

import contextlib
import json
import os
import time
from collections import Counter

from support import alive, processes, until
from support.basics import find
from support.claude import read_entry

from .client import Client
from .ledger import Process
from .machine import SETTINGS
from .starts import Starts
from .transcripts import Transcripts


def lasting(look):
    """Return what `look` still finds once things have had time to end."""
    with contextlib.suppress(AssertionError):
        until(lambda: not look(), timeout=20)
        return []
    return look()


def describe(pid):
    return f"pid {pid} ({processes.read(pid, 'cmdline').replace(bytes(1), b' ').decode()[:150]})"


def watches(pid):
    try:
        files = [processes.read(pid, f"fdinfo/{number}") for number in os.listdir(f"/proc/{pid}/fd")]
    except (FileNotFoundError, ProcessLookupError):
        # A call whose caller had gone has only now come to its failpoint.
        return []
    return [line for file in files for line in file.decode().splitlines() if line.startswith("inotify")]


class Checker:
    def __init__(self, machine, ledger):
        self.machine, self.ledger = machine, ledger
        self.transcripts = Transcripts(machine)
        self.starts = Starts(machine, ledger)

    def run(self):
        # The first check also waits for the calls whose callers have gone.
        for invariant, check in [
            ("no descriptor is left", self.descriptors),
            ("no process is left", self.processes),
            ("no lock or temporary file is left", self.leftovers),
            ("nothing is held twice", self.holders),
            ("no message is lost or doubled", self.messages),
            ("only a caller decides a dialog", self.dialogs),
            ("a session comes back as it was", lambda: self.starts.check(self.ledger.round.went_on)),
            ("a worktree is set up first", self.set_ups),
            ("no file or commit is gone", self.work),
            ("~/.claude.json is whole", self.trust_file),
            ("nothing foreign is touched", self.foreign),
        ]:
            for detail in check():
                self.ledger.violation(invariant, detail)

    def descriptors(self):
        """With one idle client, the server holds only its sockets, its event loops and its own lock."""

        def held(pid):
            return Counter(name.partition(":")[0] for name in processes.open_files(pid))

        client = Client(self.machine, self.ledger, None)
        pid = client.connect()["pid"]
        allowed = Counter({"socket": 8, "anon_inode": 6, "/dev/null": 3, f"{self.machine.socket}.lock": 1})
        logs = f"{self.machine.state_dir}/ccsd.log"
        yield from lasting(lambda: [name for name in held(pid) - allowed if not name.startswith(logs)])
        yield from lasting(lambda: watches(pid))
        client.close()

    def processes(self):
        machine, ledger = self.machine, self.ledger
        yield from map(describe, lasting(lambda: machine.processes("ccsd")))

        def strays():
            living = machine.processes()
            roots = {int(pid) for (pid,) in machine.panes("pane_pid")}
            roots |= {claude.pid for claude, *_ in ledger.foreign_claudes + ledger.outside_claudes}

            def is_rooted(pid):
                return pid in roots or (pid > 1 and is_rooted(int((processes.stat(pid) or [0, 0])[1])))

            found = [pid for pid in living if not is_rooted(pid) and processes.name(pid) != "tmux: server"]
            if ledger.round.has_crashes():
                # A claude that crashed, or whose ending was cut short, leaves its stubborn child to nobody.
                machine.kill(*(pid for pid in found if processes.name(pid) == "sleep"))
            return found

        found = lasting(strays)
        yield from map(describe, found)
        machine.kill(*found)

    def leftovers(self):
        """What a killed server left must be gone once it is old and another server has come and gone."""
        machine = self.machine

        def left():
            patterns = [".claude.json.lock", ".local/state/ccs/locks/*", ".local/state/ccs/launch/*"]
            # One in git's own directory is part of a step that was cut short, and goes when that is repeated.
            halves = [path for path in find(machine.home, "*.ccs-tmp") if ".git" not in path.parts]
            return halves + [path for one in patterns for path in machine.home.glob(one)]

        if has_crashes := self.ledger.round.has_crashes():
            for path in left():
                with contextlib.suppress(FileNotFoundError):
                    os.utime(path, (time.time() - 3600,) * 2)
        if has_crashes or left():
            machine.ccs("ls").ok()
            until(lambda: not machine.processes("ccsd"), "the server to exit")
        # A claude that is starting takes its own lock for a moment.
        for path in lasting(left):
            yield path
            path.rmdir() if path.is_dir() else path.unlink()
        yield from lasting(lambda: list(machine.socket.parent.iterdir()))
        yield from machine.tmux("list-buffers", check=False).splitlines()

    def holders(self):
        machine = self.machine
        yield from machine.take(machine.root / "held-twice")
        # The wrapper sees only the conversation that a claude starts with. The registry follows /clear.
        entries = [read_entry(path) for path in machine.in_accounts("sessions/*.json") if alive(path.stem)]
        holders = Counter(entry["sessionId"] for entry in entries if isinstance(entry, dict))
        yield from (
            f"conversation {name} has {count} processes" for name, count in holders.items() if count > 1
        )
        for path in (machine.root / "held").iterdir():
            lines = path.read_text().splitlines(keepends=True)
            living = [line for line in lines if Process(int(line.split()[0]), (line.split()[1],)).runs()]
            path.write_text("".join(living)) if living else path.unlink()

    def messages(self):
        ledger, transcripts = self.ledger, self.transcripts
        yield from (f"the transcript of {name} is damaged" for name in transcripts.read())
        for token, conversation in ledger.round.acknowledged.items():
            if not transcripts.has(token, conversation):
                yield f"{token} is not in {conversation}, but in {transcripts.turns.get(token)}"
        ledger.totals["acknowledged messages"] += len(ledger.round.acknowledged)
        # `new` returns once claude has taken up the prompt, which a crash can still keep off the disk.
        if not ledger.round.faults & {"kill_claude", "kill_tmux"}:
            for token, conversation in ledger.round.prompts.items():
                if not transcripts.has(token, conversation):
                    yield f"the prompt {token} is not in {conversation}"
        for token, lines in transcripts.lines.items():
            if len(lines) > (token not in ledger.refused):
                how = "refused" if token in ledger.refused else "sent once"
                yield f"{token}, {how}, began {len(lines)} turns in {transcripts.turns[token]}"
                lines.clear()

    def dialogs(self):
        machine, ledger = self.machine, self.ledger
        for line in machine.take(machine.home / ".standin/log.jsonl"):
            event = json.loads(line)
            ledger.totals["stand-ins started"] += event["event"] == "start"
            if event["event"] == "prompt":
                ledger.round.went_on.setdefault(event["sessionId"], event["pid"])
            if event["event"] == "dialog-input":
                yield f"a dialog was typed into: {line}"
        decided = Counter(token for token, _ in ledger.round.answers)
        yield from (f"{token} was decided {count} times" for token, count in decided.items() if count > 1)
        for path in machine.approved.iterdir():
            ledger.totals["allowed commands that ran"] += 1
            if path.name not in ledger.allowed or (path.name, "deny") in ledger.round.answers:
                yield f"the command of {path.name} ran, though nobody allowed it"
            path.unlink()

    def set_ups(self):
        machine = self.machine
        yield from (f"claude started in {place}" for place in machine.take(machine.root / "not-set-up"))
        marks = [
            machine.set_up / path.name for path in machine.worktrees() if machine.repos[-1] in path.parents
        ]
        ports = Counter(mark.read_text().strip() for mark in marks if mark.exists())
        yield from (f"{count} worktrees have the port {port}" for port, count in ports.items() if count > 1)

    def work(self):
        machine, ledger = self.machine, self.ledger
        found = {path.name for path in find(machine.home, "file-*") if path.read_text() == path.name}
        kept = {
            repo: machine.files_in(repo, "--branches", "--glob=refs/ccs/discarded") for repo in machine.repos
        }
        lost = ledger.files.difference(found, *kept.values())
        ledger.files -= lost
        yield from lost
        # Each commit adds a file of its own name, which outlasts a squash.
        for name in [name for name, repo in ledger.commits.items() if name not in kept[repo]]:
            yield f"{name} is on no branch of {ledger.commits.pop(name)}"

    def trust_file(self):
        machine = self.machine
        settings = json.loads(machine.trust_file.read_text())
        written = SETTINGS | self.ledger.settings
        yield from (f"{key} has changed" for key, value in written.items() if settings.get(key) != value)
        trusted = machine.trusted()
        yield from (f"{path} is no longer trusted" for path in self.ledger.trusted - trusted)
        self.ledger.trusted = trusted
        if machine.trust_file.stat().st_mode & 0o777 != 0o640:
            yield "its mode has changed"

    def foreign(self):
        machine, ledger = self.machine, self.ledger
        panes = {int(pid): rest for pid, *rest in machine.panes("pane_pid", "session_name", "@ccs_labels")}
        for name, pane in ledger.foreign_panes.items():
            if not pane.runs() or panes.get(pane.pid) != [name, ""]:
                yield f"the tmux session {name} is now {panes.get(pane.pid)}"
        for claude, place, _ in ledger.foreign_claudes:
            if not claude.runs():
                yield f"the user's claude in {place} was ended"
        for split, slug in ledger.splits.items():
            if not split.runs() and not ledger.round.was_killed(slug):
                yield f"the user's split in {slug} was ended"
        living = [split for split in ledger.splits if split.runs() and split.pid in panes]
        ledger.splits = {split: panes[split.pid][0].removeprefix("cc/") for split in living}
        yield from (f"stray input: {line[:200]}" for line in machine.take(machine.stray_input))

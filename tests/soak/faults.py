"""What goes wrong while the clients call. They drop their own connections, and ask for failpoints."""

import contextlib
import os
import signal
import time

from support import processes, until

from .ledger import Process
from .user import User

# How often each strikes in a round that has it.
STRIKES = {
    "kill_ccsd": 6,
    "kill_claude": 8,
    "kill_tmux": 1,
    "rename": 5,
    "split": 5,
    "tear_registry": 2,
    "fill_disk": 2,
    "drop_connection": 0,
    "failpoint": 0,
}


class Saboteur(User):
    def run(self, operations, is_over):
        """Spread the faults and the user's own work over a round of so many operations."""
        acts = [fault for fault in sorted(self.ledger.round.faults) for _ in range(STRIKES[fault])]
        acts += ["write_file", "commit", "commit"] * 5 + ["change_settings"] * 30
        for due, act in sorted((self.random.randrange(operations * 9 // 10), act) for act in acts):
            while self.ledger.round.operations < due and not is_over.wait(0.005):
                pass
            getattr(self, act)()
            if act in STRIKES:
                self.ledger.faults[act] += 1

    def kill_ccsd(self):
        self.machine.kill_server()

    def kill_claude(self):
        managed = [pid for pid in self.machine.processes("claude") if "TMUX" in processes.environ(pid)]
        # The newest are the ones that a call is most likely to be working on.
        pool = managed[-3:] if self.random.random() < 0.5 else managed
        self.machine.kill(*self.random.sample(pool, min(1, len(pool))))

    def kill_tmux(self):
        for pane in self.ledger.foreign_panes.values():
            if not pane.runs():
                self.ledger.violation("nothing foreign is touched", f"the pane of {pane} was ended")
        self.machine.kill(*self.machine.processes("tmux: server"))
        self.ledger.foreign_panes.clear()
        self.ledger.splits.clear()
        # The new server gives out the same pane ids again, while calls still hold the old ones.
        self.open_foreign_sessions()

    def session(self):
        slugs = [
            row["slug"] for row in list(self.machine.rows.values()) if not row["path"].endswith(".cc-hub")
        ]
        return self.random.choice(slugs or ["none"])

    def rename(self):
        old, new = self.session(), self.ledger.name("renamed")
        self.ledger.round.renames.append((old, new))
        self.machine.tmux("rename-session", "-t", f"=cc/{old}:", f"cc/{new}", check=False)

    def split(self):
        slug, how = self.session(), self.random.choice(["split-window", "new-window"])
        command = [how, "-P", "-F", "#{pane_pid}", "-t", f"=cc/{slug}:", self.listener]
        if pid := self.machine.tmux(*command, check=False):
            self.ledger.splits[Process.of(pid)] = slug

    def tear_registry(self):
        """Cut entries short for a while, as a crash or a full disk in the middle of a write would."""
        pids = self.machine.processes("claude")
        chosen = {*self.random.sample(pids, min(6, len(pids))), self.ledger.foreign_claudes[0][0].pid}
        torn = []
        for pid in chosen:
            with self.entry_of(pid) as file:
                whole = file.read()
                part = whole[: self.random.randrange(len(whole) + 1)]
                file.truncate(len(part))
                torn.append((pid, whole, part))
        time.sleep(self.random.uniform(0.1, 1.5))
        for pid, whole, part in torn:
            with self.entry_of(pid) as file:
                if file.read() == part:
                    file.write(whole[len(part) :])

    @contextlib.contextmanager
    def entry_of(self, pid):
        """Open a claude's entry while it cannot write there. One that has none gets a throwaway file."""
        processes.send_signal([pid], signal.SIGSTOP)
        until(lambda: processes.stat(pid)[:1] in ([], ["T"], ["Z"], ["D"]), f"{pid} to pause")
        try:
            descriptor = os.open(self.machine.entries(pid)[0], os.O_RDWR)
        except (IndexError, FileNotFoundError):
            descriptor = os.memfd_create("entry")
        try:
            with open(descriptor, "r+b") as file:
                yield file
        finally:
            processes.send_signal([pid], signal.SIGCONT)

    def fill_disk(self):
        path = self.machine.home / "filler"
        with path.open("wb", buffering=0) as file:
            deadline = time.monotonic() + self.random.uniform(0.3, 1)
            while time.monotonic() < deadline:
                with contextlib.suppress(OSError):
                    while True:
                        file.write(bytes(1 << 20))
                # Whatever a call frees is taken again, but not at once, so that some writes get half way.
                time.sleep(0.02)
        path.unlink()

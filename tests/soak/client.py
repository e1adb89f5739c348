"""One client's connection, which it makes again whenever the server dies."""

import contextlib

from support import Rpc, RpcError, until

from .effects import CUT_OFF, FAILED, outcome

# A call may queue behind several launches, but one that takes this long hangs.
HANG_SECONDS = 180

LAUNCHING = "launch-prepared launch-started replace"
MAKING = "worktree-added worktree-marked worktree-filled"
REMOVING = "gc-judged gc-noted gc-set-aside gc-deleting gc-deleted gc-detached gc-branch-deleted"
FAILPOINTS = {
    "new": f"{LAUNCHING} {MAKING}",
    "fork": f"{LAUNCHING} {MAKING} fork-placed",
    "send": "launch-started send-checked send-announced send-typed send-delivered",
    "interrupt": "interrupt-pressing interrupt-pressed",
    "label": "replace",
    "kill": "kill-recorded signalled replace",
    "adopt": "adopt-recorded signalled adopt-ended launch-started",
    "promote": f"signalled {LAUNCHING} promote-stopped promote-moved promote-transcript promote-recorded",
    "hub.restart": "signalled hub-ended replace launch-started",
    "restore.apply": f"{LAUNCHING} restore-noted restore-judged restore-started",
    "reap.apply": "reap-recorded signalled launch-prepared launch-started",
    "gc.apply": f"gc-recorded gc-pane-closed {REMOVING} scratch-unmarked",
    "merge.apply": f"merge-noted merge-ran merge-squashed merge-done merge-ended {REMOVING}",
    "discard.apply": f"discard-ended discard-referenced discard-saved discard-moving {REMOVING}",
    "discard.undo": "undo-branched undo-filled undo-finished",
}


class Client:
    def __init__(self, machine, ledger, random, number=0):
        self.machine, self.ledger, self.random, self.number = machine, ledger, random, number
        # Each has a shell of its own, so that it shows when a session comes back with its waker's.
        self.account = str(machine.second) if number % 4 == 3 else ""
        self.umask = ["0022", "0027", "0077"][number % 3]
        self.rpc = self.error = self.delivered = None

    def connect(self, **variables):
        variables |= {"SOAK_SHELL": self.number, "CLAUDE_CONFIG_DIR": self.account or None}
        hello = {"env": self.machine.environment(variables), "umask": int(self.umask, 8)}

        def attempt():
            self.close()
            try:
                self.rpc = Rpc(self.machine.socket)
                self.rpc.socket.settimeout(HANG_SECONDS)
                return self.rpc.call("hello", cwd=str(self.machine.home), **hello)
            except (FileNotFoundError, ConnectionError):
                self.machine.ccs("resolve", "--tmp")
                return None

        return until(attempt, "a server")

    def close(self):
        if self.rpc:
            with contextlib.suppress(OSError):
                self.rpc.close()
        self.rpc = None

    def suffers(self, fault, odds):
        chosen = self.random.random() < odds and fault in self.ledger.round.faults
        self.ledger.faults[fault] += chosen
        return chosen

    def call(self, method, counts_as=None, **params):
        """Return the result, or None with the reason in `error`."""
        is_doomed = method in FAILPOINTS and self.suffers("failpoint", 0.04)
        if is_doomed:
            self.connect(CCS_FAILPOINT=self.random.choice(FAILPOINTS[method].split()))
        elif not self.rpc:
            self.connect()
        result = self.error = self.delivered = None
        try:
            request = self.rpc.start(method, **params)
            if self.suffers("drop_connection", 0.03):
                self.rpc.socket.sendall(self.random.choice([b"", b'{"jsonrpc": "2.0", "meth']))
                self.error = "dropped"
            else:
                result = self.rpc.finish(request)
        except RpcError as error:
            self.error, self.delivered = error.code, (error.data or {}).get("delivered")
            self.ledger.note_error(method, error.message)
            if error.code in (None, "internal"):
                self.ledger.violation("every call is answered", f"{method} {params}: {error}")
        except TimeoutError:
            self.error = "lost"
            self.ledger.violation("every call is answered", f"{method} {params} hangs")
        except (ConnectionError, ValueError):
            self.error = "lost"
            if not self.ledger.round.faults & {"kill_ccsd", "failpoint"}:
                self.ledger.violation("every call is answered", f"the server hung up on {method} {params}")
        for item in [*(result or {}).get("items", []), *(result or {}).get("failed", [])]:
            self.ledger.note_item(method, item)
        is_cut_off = self.error in ("dropped", "lost")
        if is_doomed or is_cut_off:
            self.close()
        if result is None:
            self.ledger.count(method, CUT_OFF if is_cut_off else FAILED)
        else:
            self.ledger.count(method, counts_as or outcome(method, result))
        return result

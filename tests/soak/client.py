"""One client's connection, which it makes again whenever the server dies."""

import contextlib

from support import Rpc, RpcError, until

# A call may queue behind several launches, but one that takes this long hangs.
HANG_SECONDS = 180

FAILPOINTS = {
    "new": ["launch-prepared", "launch-started", "replace"],
    "send": ["launch-started", "send-checked"],
    "kill": ["signalled", "replace"],
    "adopt": ["signalled", "launch-started"],
    "promote": ["signalled", "replace", "launch-prepared", "launch-started"],
    "hub.restart": ["signalled", "replace", "launch-started"],
    "restore.apply": ["launch-prepared", "launch-started", "replace"],
    "reap.apply": ["reap-recorded", "signalled", "launch-prepared", "launch-started"],
    "gc.apply": ["gc-recorded", "gc-noted", "gc-set-aside", "gc-deleting", "gc-detached", "scratch-unmarked"],
}


class Client:
    def __init__(self, machine, ledger, random):
        self.machine, self.ledger, self.random = machine, ledger, random
        self.rpc = None
        self.calls = 0
        self.error = None

    def connect(self, **variables):
        def attempt():
            self.close()
            try:
                self.rpc = Rpc(self.machine.socket)
                self.rpc.socket.settimeout(HANG_SECONDS)
                return self.rpc.call(
                    "hello", cwd=str(self.machine.home), env=self.machine.environment(variables)
                )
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

    def call(self, method, **params):
        """Return the result, or None with the reason in `error`."""
        is_doomed = method in FAILPOINTS and self.suffers("failpoint", 0.04)
        if is_doomed:
            self.connect(CCS_FAILPOINT=self.random.choice(FAILPOINTS[method]))
        elif not self.rpc:
            self.connect()
        result, self.error = None, None
        try:
            request = self.rpc.start(method, **params)
            if self.suffers("drop_connection", 0.03):
                self.rpc.socket.sendall(self.random.choice([b"", b'{"jsonrpc": "2.0", "meth']))
                self.error = "dropped"
            else:
                result = self.rpc.finish(request)
        except RpcError as error:
            self.error = error.code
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
        if is_doomed or self.error in ("dropped", "lost"):
            self.close()
        self.record(method, self.error or "ok")
        return result

    def record(self, method, outcome):
        self.calls += 1
        self.ledger.count(method, outcome)

"""The random mix of calls, and those of them that only look."""

from .effects import FAILED, READ
from .living import Living
from .talking import Talking

COMMANDS = [
    ["ls"],
    ["ls", "-l", "--json"],
    ["ls", "--git"],
    ["agents"],
    ["config"],
    ["doctor"],
    ["status"],
    ["gc"],
    ["hub", "agent", "--print"],
    ["reap", "--idle", "1h", "--yes"],
]

# What a client does next, each with its weight.
WEIGHTS = {"new": 24, "new_scratch": 6, "fork": 4, "kill": 26, "restore": 10, "reap": 8, "gc": 2, "adopt": 3}
WEIGHTS |= {"promote": 3, "hub": 5, "trust": 3, "merge": 4, "discard": 4}
WEIGHTS |= {"send": 50, "clear": 3, "interrupt": 8, "ask": 8, "answer": 2, "label": 14}
WEIGHTS |= {"ls": 10, "read": 3, "wait": 1, "subscribe": 2, "attach": 2, "diff": 1, "look": 2, "command": 1}


class Caller(Living, Talking):
    def run(self, operations):
        """Call until the round has had so many operations, or has plainly got stuck."""
        now = self.ledger.round
        while now.operations < operations and now.calls < 10 * operations:
            getattr(self, self.random.choices(list(WEIGHTS), list(WEIGHTS.values()))[0])()
        self.close()

    def ls(self):
        if listing := self.call(self.random.choice(["ls", "ls", "agents"]), long=self.chance(0.2)):
            self.machine.rows = {row["slug"]: row for row in listing["sessions"] if row["slug"]}

    def read(self):
        self.call("read", slug=self.name(self.row()), screen=self.chance(0.3))

    def wait(self):
        self.call("wait", slugs=[self.row()["slug"], self.row()["slug"]], any=self.chance(0.5), timeoutMs=200)

    def subscribe(self):
        watching = self.call("watch") if self.chance(0.5) else self.call("follow", slug=self.row()["slug"])
        self.send()
        if watching and self.chance(0.5):
            self.call("unwatch", subscription=watching["subscription"])
        else:
            self.close()

    def attach(self):
        self.call("attach", slug=self.row()["slug"])

    def diff(self):
        self.call("diff", name=self.worktree(), stat=self.chance(0.5))

    def look(self):
        calls = [
            ("history", {"words": ["note"], "limit": 5}),
            ("usage", {"by": self.random.choice(["session", "repo", "label=by"])}),
            ("resolve", {"target": self.target()}),
            ("hub.status", {}),
            ("restore.list", {}),
            ("rpc.discover", {}),
        ]
        method, params = self.random.choice(calls)
        self.call(method, **params)

    def command(self):
        result = self.machine.ccs(*self.random.choice(COMMANDS))
        if result.code not in (0, 1):
            self.ledger.violation("every call is answered", result)
        self.ledger.count("command line", FAILED if result.code else READ)

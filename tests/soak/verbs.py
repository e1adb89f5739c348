"""The random mix of calls."""

from support import new_id

from .client import Client

# The errors with which `send` promises to have typed nothing.
REFUSALS = {"not-found", "draft", "waiting", "copy-mode", "closed", "looks-like-command", "occupied"}

COMMANDS = [
    ["ls"],
    ["ls", "-l", "--json"],
    ["agents"],
    ["doctor"],
    ["version"],
    ["gc"],
    ["hub", "agent", "--print"],
    ["reap", "--idle", "1h", "--yes"],
]

# The calls that change something, and then those that only look, each with its weight.
CHANGES = {"new": 20, "new_scratch": 8, "send": 22, "kill": 12, "restore": 11, "reap": 11, "gc": 11}
CHANGES |= {"adopt": 11, "promote": 11, "hub": 11, "trust": 11, "attach": 11, "clear": 2}
LOOKS = {"ls": 24, "read": 10, "wait": 2, "watch": 2, "describe": 4, "resolve": 4, "command": 2}


class Caller(Client):
    def run(self, calls, cheap):
        """Make about so many calls, of which `cheap` per cent are `config`."""
        weights = {**CHANGES, **LOOKS}
        # A plan is followed by its apply, and a watch by two more calls.
        others = sum(weights.values()) + sum(
            weights[name] for name in ("restore", "reap", "gc", "watch", "watch")
        )
        weights["config"] = others * cheap / (100 - cheap)
        while self.calls < calls:
            getattr(self, self.random.choices(list(weights), list(weights.values()))[0])()
        self.close()

    def chance(self, odds):
        return self.random.random() < odds

    def some(self, items, most):
        """The real Claude Code takes seconds to start, so it is picked less often."""
        items = [item for item in items if "/real-" not in str(item.get("path")) or self.chance(0.15)]
        return self.random.sample(items, min(most, len(items)))

    def in_focus(self, items):
        """The one item that all clients go for at the moment. Left to chance, they would seldom collide."""
        return items[self.ledger.round.changes // 30 * 7 % len(items)]

    def row(self, prefix=""):
        if not prefix and self.chance(0.4):
            place = self.in_focus(self.machine.plain)
            return next((row for row in self.machine.rows if row["path"] == str(place)), None) or self.row()
        rows = self.some([row for row in self.machine.rows if row["slug"].startswith(prefix)], 1)
        return rows[0] if rows else {"slug": "none", "path": "/none", "sessionId": "-"}

    def target(self):
        if self.chance(0.4):
            return str(self.in_focus(self.machine.plain))
        return str(self.random.choice(self.machine.real if self.chance(0.02) else self.machine.targets))

    def known_conversation(self):
        """A place and a conversation that some process may well hold."""
        if self.chance(0.3):
            _, place, conversation = self.random.choice(self.ledger.foreign_claudes)
            return str(place), conversation
        row = self.row()
        return row["path"], new_id() if row["sessionId"] == "-" else row["sessionId"]

    def launch(self, **params):
        token = self.ledger.name("msg")
        if self.chance(0.5):
            params["prompt"] = f"note {token}"
        result = self.call("new", labels={"by": str(self.random.randrange(3))}, **params)
        if result and result["created"] and "prompt" in params and not result.get("warnings"):
            self.ledger.round.prompts[token] = result["sessionId"]
        return result

    def new(self):
        if self.chance(0.8):
            return self.launch(target=self.target())
        place, conversation = self.known_conversation()
        return self.launch(target=place if self.chance(0.7) else self.target(), sessionId=conversation)

    def new_scratch(self):
        return self.launch(tmp=True)

    def send(self):
        token = self.ledger.name("msg")
        tails = ["", " SLEEP 0.1", "\nand a second line", " long" * 300, " RUN touch approved"]
        text = f"note {token}" + self.random.choices(tails, [70, 15, 10, 4, 1])[0]
        result = self.call("send", slug=self.row()["slug"], text=text, wait=self.chance(0.4), timeoutMs=1500)
        if result:
            self.ledger.round.acknowledged[token] = result["sessionId"]
            if result.get("reply") and token not in result["reply"]:
                self.ledger.violation("a reply answers its own message", f"{token} got {result}")
        elif self.error in REFUSALS:
            self.ledger.refused.add(token)

    def clear(self):
        self.call("send", slug=self.row()["slug"], text="/clear", command=True, timeoutMs=500)

    def kill(self):
        slug = self.row("tmp-" if self.chance(0.3) else "")["slug"]
        self.ledger.round.killed.add(slug)
        self.call("kill", slug=slug, force=self.chance(0.5))

    def restore(self):
        place, conversation = self.known_conversation()
        filters = [
            {},
            {"last": True},
            {"names": [self.target()]},
            {"names": [place], "sessionId": conversation},
        ]
        chosen = self.random.choice(filters)
        if plan := self.call("restore.plan", **chosen):
            self.call("restore.apply", items=self.some(plan["ready"], 12 if "last" in chosen else 2))

    def reap(self):
        if plan := self.call("reap.plan", idleMs=1):
            self.call("reap.apply", items=self.some([i for i in plan["items"] if i["action"] == "reap"], 2))

    def gc(self):
        if plan := self.call("gc.plan"):
            # Apply must judge for itself, so it is also given what the plan would keep.
            items = [item for item in plan["items"] if item["action"] == "remove" or self.chance(0.1)]
            self.call("gc.apply", items=[{**item, "action": "remove"} for item in self.some(items, 3)])

    def adopt(self):
        self.call("adopt", target=str(self.random.choice(self.ledger.outside_claudes)[1]))

    def promote(self):
        slug, name = self.row("tmp-")["slug"], self.ledger.name("kept")
        self.ledger.round.renames.append((slug, name))
        self.call("promote", slug=slug, directory=str(self.machine.promoted / name))

    def hub(self):
        calls = [("up", {"force": True}), ("up", {}), ("restart", {"resume": self.chance(0.5)}), ("down", {})]
        verb, params = self.random.choice(calls)
        self.call(f"hub.{verb}", **params)

    def trust(self):
        place = self.machine.root / "tmp" / self.ledger.name("trusted")
        place.mkdir()
        if result := self.call("trust", target=str(place)):
            self.ledger.trusted.add(result["path"])

    def attach(self):
        self.call("attach", slug=self.row()["slug"])

    def ls(self):
        if listing := self.call(self.random.choice(["ls", "ls", "agents"]), long=self.chance(0.2)):
            self.machine.rows = [row for row in listing["sessions"] if row["slug"]]

    def read(self):
        self.call("read", slug=self.row()["slug"], screen=self.chance(0.3))

    def wait(self):
        self.call("wait", slugs=[self.row()["slug"], self.row()["slug"]], any=self.chance(0.5), timeoutMs=200)

    def watch(self):
        watching = self.call("watch")
        self.send()
        if watching and self.chance(0.5):
            self.call("unwatch", subscription=watching["subscription"])
        else:
            self.close()

    def describe(self):
        self.call(self.random.choice(["hub.status", "hub.status", "restore.list", "rpc.discover"]))

    def config(self):
        self.call("config")

    def resolve(self):
        self.call("resolve", target=self.target())

    def command(self):
        result = self.machine.ccs(*self.random.choice(COMMANDS))
        if result.code not in (0, 1):
            self.ledger.violation("every call is answered", result)
        self.record("command line", "fail" if result.code else "ok")

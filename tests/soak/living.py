"""The calls that start, park and end sessions."""

from .picks import Picker
from .starts import OPTIONS, Shape


class Living(Picker):
    def launch(self, method, **params):
        token = self.ledger.name("msg")
        if self.chance(0.5):
            params["prompt"] = f"note {token}"
        result = self.call(method, labels={"by": str(self.number)}, **params)
        if result and result["prompted"]:
            self.ledger.round.prompts[token] = result["sessionId"]
        return self.note_session(result)

    def new_with_options(self, **where):
        # The real Claude Code writes its own model and mode into the transcript, and those win.
        is_real = "/real-" in where.get("target", "")
        options, variable, flags = OPTIONS[0] if is_real or self.chance(0.3) else self.random.choice(OPTIONS)
        result = self.launch("new", **where, **options)
        if result and result["created"] and result["began"] == "afresh" and not is_real:
            account = str(self.machine.second) if "profile" in options else self.account
            self.ledger.round.asked_for[result["sessionId"]] = Shape(self.umask, account, variable, flags)

    def new(self):
        if self.chance(0.9):
            return self.new_with_options(target=self.target())
        place, conversation = self.known_conversation()
        self.ledger.round.given_ids.add(conversation)
        return self.launch("new", target=place if self.chance(0.7) else self.target(), sessionId=conversation)

    def new_scratch(self):
        self.new_with_options(tmp=True)

    def fork(self):
        if self.chance(0.5):
            row, where = self.row(), {"tmp": True}
        else:
            row = self.row(lambda row: "/repo-" in row["path"])
            where = {"branch": f"topic/{self.ledger.name('fork')}"}
        if "/real-" not in row["path"] and (result := self.launch("fork", slug=row["path"], **where)):
            self.ledger.round.forks[result["sessionId"]] = row["path"]

    def kill(self):
        slug = (self.scratch_row() if self.chance(0.2) else self.row())["slug"]
        self.ledger.round.killed.add(slug)
        if self.call("kill", slug=slug, force=self.chance(0.5)):
            self.machine.rows.pop(slug, None)

    def restore(self):
        place, conversation = self.known_conversation()
        filters = [
            {},
            {"last": True},
            {"names": [self.target()]},
            {"names": [place], "sessionId": conversation},
        ]
        [chosen] = self.random.choices(filters, [1, 1, 6, 1])
        plan = self.call("restore.plan", **chosen)
        if items := plan and self.some(plan["ready"], 12 if "last" in chosen else 2):
            asleep = {"asleep": True} if self.chance(0.3) else {}
            self.call("restore.apply", items=[{**item, **asleep} for item in items])

    def reap(self):
        if plan := self.call("reap.plan", idleMs=1):
            for item in self.some([item for item in plan["items"] if item["action"] == "reap"], 2):
                self.call("reap.apply", items=[item])

    def gc(self):
        if plan := self.call("gc.plan"):
            # Apply must judge for itself, so it is also given what the plan would keep.
            items = [item for item in plan["items"] if item["action"] == "remove" or self.chance(0.1)]
            items = [{**item, "action": "remove"} for item in items if item["kind"] != "discarded"]
            if items:
                self.call("gc.apply", items=self.some(items, 3))

    def adopt(self):
        if running := [place for claude, place, _ in self.ledger.outside_claudes if claude.runs()]:
            self.note_session(self.call("adopt", target=str(self.random.choice(running))))

    def promote(self):
        slug, name = self.scratch_row()["slug"], self.ledger.name("kept")
        self.ledger.round.renames.append((slug, name))
        if self.note_session(self.call("promote", slug=slug, directory=str(self.machine.promoted / name))):
            self.machine.rows.pop(slug, None)

    def hub(self):
        calls = [("up", {"force": True}), ("up", {}), ("restart", {"resume": self.chance(0.5)}), ("down", {})]
        verb, params = self.random.choice(calls)
        self.call(f"hub.{verb}", **params)

    def trust(self):
        place = self.machine.root / "tmp" / self.ledger.name("trusted")
        place.mkdir()
        if (result := self.call("trust", target=str(place))) and not self.account:
            self.ledger.trusted.add(result["path"])

    def worktree(self):
        return str(self.random.choice(self.machine.worktrees() or ["/none"]))

    def finish(self, verb, **params):
        if plan := self.call(f"{verb}.plan", **params):
            self.ledger.round.killed.add(plan["worktree"]["slug"])
            if result := self.call(f"{verb}.apply", head=plan["worktree"]["head"], **params):
                self.machine.rows.pop(plan["worktree"]["slug"], None)
                return result
        return None

    def merge(self):
        self.finish("merge", name=self.worktree(), into="main", squash=self.chance(0.3))

    def discard(self):
        report = self.finish("discard", name=self.worktree())
        if report and report["name"] and self.chance(0.5):
            self.call("discard.undo", name=report["name"])

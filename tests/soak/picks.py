"""How a client chooses what to call a method on."""

from support import new_id

from .client import Client

NO_ROW = {"slug": "none", "path": "/none", "sessionId": "-", "status": "stopped"}


class Picker(Client):
    def chance(self, odds):
        return self.random.random() < odds

    def some(self, items, most):
        """The real Claude Code takes seconds to start, so it is picked less often."""
        items = [item for item in items if "/real-" not in str(item.get("path")) or self.chance(0.05)]
        return self.random.sample(items, min(most, len(items)))

    def in_focus(self):
        """The one place that all clients go for at the moment. Left to chance, they would seldom collide."""
        return str(self.machine.plain[self.ledger.round.calls // 30 * 7 % len(self.machine.plain)])

    def row(self, wanted=None):
        rows = list(self.machine.rows.values())
        focused = [row for row in rows if row["path"] == self.in_focus()] if self.chance(0.3) else []
        return next(iter(self.some(list(filter(wanted, rows)) if wanted else focused or rows, 1)), NO_ROW)

    def scratch_row(self):
        return self.row(lambda row: row["slug"].startswith("tmp-"))

    def name(self, row):
        """A session goes by its slug or its path."""
        return row["path"] if row["path"] != "-" and self.chance(0.2) else row["slug"]

    def target(self):
        machine = self.machine
        if self.chance(0.2):
            return self.in_focus()
        if self.chance(0.005):
            return str(self.random.choice(machine.real))
        taken = {row["path"] for row in list(machine.rows.values())}
        free = [target for target, place in machine.targets.items() if place not in taken]
        return self.random.choice(free or list(machine.targets))

    def known_conversation(self):
        """A place and a conversation that some process may well hold."""
        if self.chance(0.3):
            _, place, conversation = self.random.choice(self.ledger.foreign_claudes)
            return str(place), conversation
        row = self.row()
        return row["path"], new_id() if row["sessionId"] == "-" else row["sessionId"]

    def note_session(self, launched):
        """Tell the other clients, who would otherwise learn of it only from the next listing."""
        if launched:
            self.machine.rows[launched["slug"]] = {**launched, "status": "idle"}
        return launched

"""The calls that talk to a session."""

import contextlib
import json

from .effects import NOTHING
from .picks import Picker


class Talking(Picker):
    def message(self, row, tail, **params):
        """Send a message with a token of its own, and repeat it as a caller would who has a key."""
        token, ledger = self.ledger.name("msg"), self.ledger
        params |= {"slug": self.name(row), "text": f"note {token}{tail.format(token)}", "timeoutMs": 1500}
        if self.chance(0.3):
            params["id"] = token
        result = self.call("send", **params)
        if self.delivered is False:
            ledger.refused.add(token)
        elif "id" in params and (not result or self.chance(0.2)):
            result = self.call("send", counts_as=NOTHING if result else None, **params) or result
        if result:
            ledger.round.acknowledged[token] = result["sessionId"]
            if result.get("reply") and token not in result["reply"] and "RUN" not in tail:
                ledger.violation("a reply answers its own message", f"{token} got {result}")
        return result

    def send(self):
        tails = ["", " SLEEP 0.1", "\nand a second line", " long" * 300]
        self.message(self.row(), self.random.choices(tails, [75, 10, 10, 5])[0], wait=self.chance(0.4))

    def clear(self):
        row = self.row()
        self.call("send", slug=row["slug"], text="/clear", command=True, timeoutMs=500)
        for entry in self.machine.entries(row.get("pid")):
            with contextlib.suppress(OSError, ValueError):
                self.ledger.round.went_on[json.loads(entry.read_text())["sessionId"]] = row["pid"]

    def interrupt(self):
        row = self.row()
        if self.chance(0.1) or self.message(row, " SLEEP 2"):
            self.call("interrupt", slug=self.name(row))

    def ask(self):
        row = self.row()
        if self.message(row, f" RUN touch {self.machine.approved}/{{}}", wait=True) and self.chance(0.9):
            self.answer(row)

    def answer(self, row=None):
        """Any client may answer a request, so several race for it."""
        row = row or self.row(lambda row: row["status"] == "waiting")
        asks = row["slug"] != "none" and (self.call("read", slug=row["slug"]) or {}).get("asks")
        if asks and asks["kind"] == "permission" and asks["input"]:
            decision, token = (
                self.random.choice(["allow", "deny"]),
                asks["input"]["command"].rpartition("/")[2],
            )
            result = self.call("answer", slug=row["slug"], id=asks["id"], **{decision: True})
            if decision == "allow" and self.error not in ("stale-request", "not-found"):
                self.ledger.allowed.add(token)
            if result:
                self.ledger.round.answers.append((token, decision))

    def label(self):
        row, key, value = self.row(), f"client-{self.number}", self.ledger.name("label")
        result = self.call("label", slug=self.name(row), labels={key: value}, remove=["by"])
        if result and (result["labels"].get(key) != value or "by" in result["labels"]):
            self.ledger.violation("a label is set", f"{key}={value} gave {result}")

"""That a session comes back as it was, according to what the wrapper around `claude` was given."""

from dataclasses import dataclass, replace

# The options of `new`, each with the variable and the flags that claude must get for them.
OPTIONS = [
    ({}, "", ""),
    ({"permissionMode": "plan"}, "", "--permission-mode=plan"),
    ({"model": "opus", "effort": "high"}, "", "--effort=high --model=opus"),
    ({"env": {"SOAK_GIVEN": "it's $HOME #1;"}}, "it's $HOME #1;", ""),
    (
        {"args": ["--disallowedTools=WebFetch"], "permissionMode": "acceptEdits", "env": {"SOAK_GIVEN": "é"}},
        "é",
        "--disallowedTools=WebFetch --permission-mode=acceptEdits",
    ),
    ({"profile": "second"}, "of the profile", "--effort=low"),
]


@dataclass(frozen=True)
class Shape:
    """What must be the same at every start of a conversation."""

    umask: str
    account: str
    variable: str
    flags: str


@dataclass(frozen=True)
class Start:
    pid: int
    conversation: str
    is_resumed: bool
    pane: str
    place: str
    # A variable of the caller's shell, which only lasts as long as the pane.
    shell: str
    shape: Shape

    @classmethod
    def parse(cls, line):
        pid, conversation, how, pane, place, shell, *shape, flags = line.split("\t")
        flags = " ".join(sorted(set(flags.split()) - {"--permission-mode=default"}))
        return cls(int(pid), conversation, how == "--resume", pane, place, shell, Shape(*shape, flags))


class Starts:
    def __init__(self, machine, ledger):
        self.machine, self.ledger = machine, ledger
        self.latest = {}
        self.of_process = {}
        self.shapes_in = {}

    def check(self, went_on):
        """`went_on` gives the pid of each conversation that `/clear` has begun."""
        now, firsts = self.ledger.round, {}
        starts = [Start.parse(line) for line in self.machine.take(self.machine.root / "starts")]
        for start in starts:
            before = self.latest.get(start.conversation) or self.of_process.get(
                went_on.get(start.conversation)
            )
            self.latest[start.conversation] = self.of_process[start.pid] = start
            self.shapes_in.setdefault(start.place, set()).add(start.shape)
            firsts.setdefault(start.conversation, start)
            # A caller may give an id that was never used to another session, and a hub that never got
            # going takes its next caller's options.
            is_free = start.conversation in now.given_ids or start.place.endswith(".cc-hub")
            if before and (start.is_resumed or not is_free):
                self.ledger.totals["sessions that came back"] += 1
                if self.has_changed(before, start):
                    yield f"{start} had been {before}"
        for conversation, pid in went_on.items():
            if pid in self.of_process:
                self.latest.setdefault(conversation, replace(self.of_process[pid], conversation=conversation))
        for conversation, shape in now.asked_for.items():
            if conversation in firsts and firsts[conversation].shape != shape:
                yield f"{firsts[conversation]} was to be {shape}"
        for conversation, place in now.forks.items():
            if conversation in firsts and firsts[conversation].shape not in self.shapes_in.get(place, ()):
                yield f"the fork {firsts[conversation]} is like no session of {place}"
        self.of_process = {start.pid: start for start in self.latest.values()}

    def has_changed(self, before, start):
        is_promoted = before.place.startswith(str(self.machine.scratch)) and "/promoted/" in start.place
        has_moved = start.place != before.place and not is_promoted
        is_wake = start.pane == before.pane
        return start.shape != before.shape or has_moved or (is_wake and start.shell != before.shell)

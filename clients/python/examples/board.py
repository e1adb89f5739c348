"""A minimal board: one task, one session, one worktree.

    python3 board.py api login="Why does the login fail?" docs="Fix the typos" deps="What is outdated?"

It keeps no state of its own. After a crash or a reboot, run the same command again.
"""

import argparse
import sys
import uuid

from ccs_client import CcsError, Client
from ccs_client.types import Row

NAMESPACE = uuid.UUID("6f1c5d0e-3b7a-4c58-9a41-0d2e8c7b5f93")
AT_REST = ("idle", "waiting", "asleep", "stopped")


def say(name: str, text: str) -> None:
    print(f"{name}: {text}", file=sys.stderr, flush=True)


class Board:
    def __init__(self, ccs: Client, repo: str, tasks: dict[str, str]) -> None:
        self.ccs = ccs
        self.repo = ccs.resolve(target=repo)["path"]
        self.tasks = tasks
        self.labels = {"board": self.repo}
        # The tasks that were under way before this run, which a reboot may have cut short.
        self.inherited: set[str] = set()

    def session_id(self, name: str) -> str:
        """The same task always gets the same id, which makes it safe to start it twice."""
        return str(uuid.uuid5(NAMESPACE, repr((self.repo, name, self.tasks[name]))))

    def sessions(self) -> dict[str, Row]:
        rows = self.ccs.ls(labels=self.labels)["sessions"]
        return {row["labels"]["task"]: row for row in rows if row["labels"].get("task") in self.tasks}

    def restore(self) -> None:
        """Bring back this board's sessions, and nobody else's. Their labels come back with them."""
        ids = {self.session_id(name) for name in self.tasks}
        items = [item for item in self.ccs.restore.plan(last=True)["ready"] if item["sessionId"] in ids]
        report = self.ccs.restore.apply(items=items)
        for failure in report["failed"]:
            sys.exit(f"{failure['slug']}: {failure['reason']}")
        for restored in report["restored"]:
            say(restored["slug"], "restored")

    def start(self) -> None:
        self.inherited = set(self.sessions())
        for name, prompt in self.tasks.items():
            if name in self.inherited:
                say(name, "found again")
                continue
            target, labels = f"{self.repo}@board/{name}", {**self.labels, "task": name}
            session = self.ccs.new(
                target=target, prompt=prompt, session_id=self.session_id(name), labels=labels
            )
            say(name, f"started in {session['path']}")

    def reply(self, name: str, slug: str) -> str | None:
        """Return a task's reply, or None while it has none."""
        try:
            # A session also looks idle just before its turn. `wait` knows when the turn is really over.
            [session] = self.ccs.wait(slugs=[slug], timeout_ms=1000)["sessions"]
        except CcsError as error:
            if error.code == "timeout":
                return None
            raise
        turns = self.ccs.read(slug=slug).get("turns")
        outcome = turns[-1]["outcome"] if turns else "interrupted"
        if turns and outcome == "done":
            return turns[-1]["reply"] or ""
        if name in self.inherited and outcome in ("interrupted", "stopped"):
            self.inherited.remove(name)
            self.ccs.send(slug=slug, text="Go on with the task." if turns else self.tasks[name])
            return self.reply(name, slug)
        say(name, f"needs you ({session['waitingFor'] or session['error'] or outcome}): ccs attach {slug}")
        return None

    def follow(self) -> dict[str, str]:
        replies: dict[str, str] = {}
        for event in self.ccs.watch(labels=self.labels):
            if event["event"] == "error":
                say("ccs", event["message"])
                continue
            for row in event["sessions"] if event["event"] == "snapshot" else [event["session"]]:
                name, slug = row["labels"].get("task", ""), row["slug"]
                if name not in self.tasks or name in replies or slug is None:
                    continue
                if event["event"] == "removed":
                    sys.exit(f"{name}: its session was ended; run the board again to resume it")
                say(name, row["status"])
                if row["status"] in AT_REST and (reply := self.reply(name, slug)) is not None:
                    replies[name] = reply
            if len(replies) == len(self.tasks):
                break
        return replies

    def clean_up(self) -> None:
        """End the sessions, and remove those of their worktrees that hold no work."""
        paths = set()
        for name, row in self.sessions().items():
            paths.add(row["path"])
            try:
                self.ccs.kill(slug=row["slug"])
            except CcsError as error:
                if error.code != "working":
                    raise
                say(name, f"left running: {error}")
        items = [item for item in self.ccs.gc.plan()["items"] if item["path"] in paths]
        for item in self.ccs.gc.apply(items=items)["items"]:
            say(str(item["path"]), "removed" if item["outcome"] == "done" else f"kept: {item['reason']}")


def task(text: str) -> tuple[str, str]:
    name, prompt = text.split("=", 1)
    return name, prompt


def main() -> None:
    parser = argparse.ArgumentParser(
        description="Run each task in a worktree of its own, and print the replies."
    )
    parser.add_argument("repo", help="a path, or a ghq repository")
    parser.add_argument("tasks", nargs="+", type=task, metavar="NAME=PROMPT")
    args = parser.parse_args()
    with Client() as ccs:
        board = Board(ccs, args.repo, dict(args.tasks))
        board.restore()
        board.start()
        replies = board.follow()
        for name in board.tasks:
            print(f"{name}: {replies[name]}", flush=True)
        board.clean_up()


if __name__ == "__main__":
    try:
        main()
    except CcsError as error:
        print(f"board: {error}", file=sys.stderr)
        sys.exit(error.exit)

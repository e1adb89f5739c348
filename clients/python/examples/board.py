"""A queue of tasks, three at a time, each with a session and a worktree of its own.

    python3 board.py api --allow "npm test" login="Why does the login fail?" docs="Fix the typos"

It keeps no state but the sessions' labels. After a crash or a reboot, run the same command again.
"""

import argparse
import asyncio
import contextlib
import sys
import uuid
from dataclasses import dataclass

from ccs_client import AsyncClient, CcsError
from ccs_client.types import Asks

NAMESPACE = uuid.UUID("6f1c5d0e-3b7a-4c58-9a41-0d2e8c7b5f93")
AT_A_TIME = 3


@dataclass
class Task:
    ccs: AsyncClient
    repo: str
    name: str
    prompt: str
    allowed: list[str]
    limit_ms: int
    slug: str = ""

    def say(self, text: str) -> None:
        print(f"{self.name}: {text}", file=sys.stderr, flush=True)

    async def move(self, state: str) -> None:
        await self.ccs.label(slug=self.slug, labels={"state": state})
        self.say(state)

    async def run(self) -> str:
        """Return the reply, or in brackets why there is none."""
        # The same task always gets the same id, so a second `new` finds or resumes it and repeats nothing.
        session_id = str(uuid.uuid5(NAMESPACE, repr((self.repo, self.name, self.prompt))))
        target, labels = f"{self.repo}@board/{self.name}", {"board": self.repo, "task": self.name}
        session = await self.ccs.new(target=target, prompt=self.prompt, session_id=session_id, labels=labels)
        if session["sessionId"] != session_id:
            return f"[left alone: {session['slug']} is someone else's session]"
        self.slug = session["slug"]
        state = (await self.ccs.label(slug=self.slug))["labels"].get("state")
        if state not in ("done", "cancelled"):
            await self.move("running")
            state = await self.work()
            await self.move(state)
        turns = (await self.ccs.read(slug=self.slug))["turns"]
        await self.clean_up(session["path"])
        return (turns[-1]["reply"] or "") if turns and state == "done" else f"[{state}]"

    async def work(self) -> str:
        """See the turn through, and return how it ended."""
        turns = (await self.ccs.read(slug=self.slug))["turns"]
        if turns and turns[-1]["outcome"] == "interrupted":
            # A reboot cut it short. With an id, a board that crashes here does not say it twice.
            key = f"go-on-{turns[-1]['requestedAt']}"
            await self.ccs.send(slug=self.slug, text="Go on with the task.", id=key)
        while True:
            try:
                [session] = (await self.ccs.wait(slugs=[self.slug], timeout_ms=self.limit_ms))["sessions"]
            except CcsError as error:
                if error.code != "timeout":
                    raise
                await self.ccs.interrupt(slug=self.slug)
                return "cancelled"
            if not session["asks"]:
                return session["outcome"]
            await self.handle(session["asks"])

    async def handle(self, asks: Asks) -> None:
        if asks["answerable"] and asks["summary"] in [f"Bash: {command}" for command in self.allowed]:
            try:
                await self.ccs.answer(slug=self.slug, id=asks["id"], allow=True)
                self.say(f"allowed {asks['summary']}")
            except CcsError as error:
                # A person was quicker.
                if error.code != "stale-request":
                    raise
            return
        await self.move("needs-you")
        self.say(f"asks {asks['summary']}; see `ccs answer {self.slug}`")
        changes = self.ccs.watch(long=True, labels={"board": self.repo, "task": self.name})
        async with contextlib.aclosing(changes):
            async for event in changes:
                if event["event"] == "error":
                    continue
                rows = event["sessions"] if event["event"] == "snapshot" else [event["session"]]
                if event["event"] == "removed" or not any(row["asks"] == asks for row in rows):
                    break
        await self.move("running")

    async def clean_up(self, path: str) -> None:
        """End the session, and remove its worktree if that holds no work."""
        try:
            await self.ccs.kill(slug=self.slug)
        except CcsError as error:
            return self.say(f"left running: {error}")
        items = [item for item in (await self.ccs.gc.plan())["items"] if item["path"] == path]
        for item in (await self.ccs.gc.apply(items=items))["items"]:
            self.say("worktree removed" if item["outcome"] == "done" else f"worktree kept: {item['reason']}")


async def run(args: argparse.Namespace) -> int:
    slots = asyncio.Semaphore(AT_A_TIME)

    async def in_turn(task: Task) -> bool:
        async with slots:
            try:
                print(f"{task.name}: {await task.run()}", flush=True)
            except CcsError as error:
                task.say(f"failed: {error}")
                return False
        return True

    async with AsyncClient() as ccs:
        repo = (await ccs.resolve(target=args.repo))["path"]
        limit_ms = int(args.limit * 1000)
        tasks = [
            Task(ccs, repo, name, prompt, args.allow, limit_ms) for name, prompt in dict(args.tasks).items()
        ]
        return 0 if all(await asyncio.gather(*map(in_turn, tasks))) else 1


def task(text: str) -> tuple[str, str]:
    name, prompt = text.split("=", 1)
    return name, prompt


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description="Run each task in a worktree of its own, and print the replies."
    )
    parser.add_argument("repo", help="a path, or a repository's name")
    parser.add_argument("tasks", nargs="+", type=task, metavar="NAME=PROMPT")
    parser.add_argument("--allow", action="append", default=[], metavar="COMMAND", help="allow exactly this")
    parser.add_argument(
        "--limit", type=float, default=1800, metavar="SECONDS", help="cancel a longer stretch of work"
    )
    try:
        sys.exit(asyncio.run(run(parser.parse_intermixed_args())))
    except CcsError as error:
        print(f"board: {error}", file=sys.stderr)
        sys.exit(error.exit)

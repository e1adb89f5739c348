"""The example board, against the real Claude Code."""

import re
import sys

from support import REPO, until
from support.clients import PYTHON, PYTHON_ENV, both_languages, node, python

NAMES = ("login", "docs", "deps")


class Run:
    def __init__(self, world, tasks):
        self.log = world.write("board.log")
        arguments = [f"{name}={prompt}" for name, prompt in tasks.items()]
        with self.log.open("w") as log:
            board = PYTHON / "examples/board.py"
            self.process = world.spawn(sys.executable, board, "api", *arguments, env=PYTHON_ENV, stderr=log)

    def says(self, *texts):
        def has_said():
            is_running = self.process.poll() is None
            said = all(text in self.log.read_text() for text in texts)
            assert said or is_running, self.log.read_text()
            return said

        until(has_said, lambda: f"{texts} in:\n{self.log.read_text()}")

    def replies(self):
        until(lambda: self.process.poll() is not None, self.log.read_text)
        assert self.process.returncode == 0, self.log.read_text()
        return dict(line.split(": ", 1) for line in self.process.stdout.read().splitlines())


def conversations(world):
    return {row["labels"]["task"]: row["sessionId"] for row in world.ls().values() if row["labels"]}


def test_the_board_survives_its_own_crash_and_a_reboot(real):
    repo = real.repo("api")
    foreign = real.worktree(repo, "someone-elses")
    gates = {name: real.root / name for name in NAMES}
    tasks = {name: f"HOLD {gate}" for name, gate in gates.items()}

    first = Run(real, tasks)
    first.says(*(f"{name}: busy" for name in NAMES))
    until(lambda: len(real.messages()) == 3)
    ids = conversations(real)
    assert sorted(row["worktree"]["branch"] for row in real.ls().values()) == sorted(
        f"board/{n}" for n in NAMES
    )
    first.process.kill()

    second = Run(real, tasks)
    second.says(*(f"{name}: found again" for name in NAMES))
    for name in ("login", "docs"):
        gates[name].touch()
        second.says(f"{name}: idle")
        until(lambda name=name: real.turns(ids[name]) == 1)
    assert conversations(real) == ids
    until(lambda: real.requests(ids["deps"]))
    real.commit(repo / ".worktrees/board-docs", {"notes.md": "not merged yet\n"})
    real.reboot()

    third = Run(real, tasks)
    replies = third.replies()
    third.says(
        *(f"api--board-{name}: restored" for name in NAMES), *(f"{name}: found again" for name in NAMES)
    )
    assert (replies["login"], replies["docs"]) == (f"echo: {tasks['login']}", f"echo: {tasks['docs']}")
    assert replies["deps"] == "echo: Go on with the task."
    assert {name: real.requests(ids[name]) for name in NAMES} == {
        "login": [tasks["login"]],
        "docs": [tasks["docs"]],
        "deps": [tasks["deps"], "Go on with the task."],
    }
    assert real.ls() == {} and real.registry() == []
    assert sorted(path.name for path in (repo / ".worktrees").iterdir()) == ["board-docs", foreign.name]


def test_the_board_waits_for_a_person_and_leaves_uncommitted_work(real):
    repo = real.repo("api")
    run = Run(real, {"quick": "hello", "edit": "RUN touch new-file"})
    run.says("edit: needs you", "ccs attach api--board-edit")
    real.expect("api--board-edit", "Do you want to proceed?")
    real.answer("api--board-edit", "Enter")
    assert run.replies() == {"quick": "echo: hello", "edit": "done"}
    assert (repo / ".worktrees/board-edit/new-file").exists()
    run.says("board-edit: kept")
    assert real.ls() == {} and not (repo / ".worktrees/board-quick").exists()


@both_languages
def test_the_pages_snippets_run_in_order(world, language):
    fence, run = ("ts", node) if language == "typescript" else ("python", python)
    snippets = re.findall(f"```{fence}\n(.*?)```", (REPO / "docs/board.md").read_text(), re.DOTALL)
    world.repo("api")
    lines = run(world, "\n".join(snippets)).ok().out.splitlines()
    assert lines == ["echo: Why does the login fail?", "api--fix-login idle", "not-found"]

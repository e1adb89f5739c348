"""The example board, against the real Claude Code."""

import re
import sys

from support import REPO, until
from support.asking import answer, asked
from support.clients import PYTHON, PYTHON_ENV, both_languages, node, python


class Run:
    def __init__(self, world, tasks, *options):
        self.log = world.write("board.log")
        arguments = ["api", *options, *(f"{name}={prompt}" for name, prompt in tasks.items())]
        with self.log.open("w") as log:
            board = PYTHON / "examples/board.py"
            self.process = world.spawn(sys.executable, board, *arguments, env=PYTHON_ENV, stderr=log)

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


def test_three_tasks_run_at_a_time_and_survive_a_crash_and_a_reboot(real):
    repo = real.repo("api")
    foreign = real.worktree(repo, "someone-elses")
    gates = {name: real.root / name for name in ("login", "docs", "deps", "last")}
    tasks = {name: f"HOLD {gate}" for name, gate in gates.items()}

    first = Run(real, tasks)
    first.says("login: running", "docs: running", "deps: running")
    until(lambda: len(real.messages()) == 3)
    ids = conversations(real)
    assert sorted(ids) == ["deps", "docs", "login"]
    first.process.kill()

    second = Run(real, tasks)
    second.says("login: running", "docs: running", "deps: running")
    assert conversations(real) == ids
    real.commit(repo / ".worktrees/board-docs", {"notes.md": "not merged yet\n"})
    gates["login"].touch()
    second.says("login: done", "last: running")
    ids.update(conversations(real))
    until(lambda: all(map(real.requests, ids.values())))
    real.reboot()

    replies = Run(real, tasks).replies()
    went_on = dict.fromkeys(("docs", "deps", "last"), "echo: Go on with the task.")
    assert replies == {"login": f"echo: {tasks['login']}", **went_on}
    for name, prompt in tasks.items():
        assert real.requests(ids[name]) == [prompt, *(["Go on with the task."] if name in went_on else [])]
    assert real.ls() == {} and real.registry() == []
    assert sorted(path.name for path in (repo / ".worktrees").iterdir()) == ["board-docs", foreign.name]


def test_requests_are_allowed_by_rule_or_left_to_a_person(real):
    repo = real.repo("api")
    run = Run(real, {"known": "RUN touch known", "other": "RUN touch known other"}, "--allow", "touch known")
    run.says("known: allowed", "other: asks Bash: touch known other")
    assert list(real.ls("--label", "state=needs-you")) == ["api--board-other"]
    answer(real, asked(real, "api--board-other"), "--allow", slug="api--board-other").ok()
    assert run.replies() == {"known": "done", "other": "done"}
    run.says("known: worktree kept", "other: worktree kept")
    assert (repo / ".worktrees/board-other/other").exists() and real.ls() == {}


def test_a_runaway_turn_is_cancelled_and_a_strangers_session_left_alone(real):
    real.repo("api")
    stranger = real.new("api@board/taken", "--label", "task=mine")
    replies = Run(real, {"runaway": "SLEEP 600", "taken": "hello"}, "--limit", "3").replies()
    assert replies["runaway"] == "[cancelled]" and "left alone" in replies["taken"]
    (row,) = real.ls().values()
    assert (row["sessionId"], row["status"], row["labels"]) == (
        stranger["sessionId"],
        "idle",
        {"task": "mine"},
    )
    assert real.messages() == ["SLEEP 600"]


@both_languages
def test_the_pages_snippets_run_in_order(world, language):
    fence, run = ("ts", node) if language == "typescript" else ("python", python)
    snippets = re.findall(f"```{fence}\n(.*?)```", (REPO / "docs/board.md").read_text(), re.DOTALL)
    world.repo("api")
    lines = run(world, "\n".join(snippets)).ok().out.splitlines()
    steps = ["start", "prompt", "tool", "result", "text", "end"]
    assert lines == [
        "echo: Why does the login fail?",
        "api--fix-login idle",
        "Bash: touch notes",
        *steps,
        "not-found",
    ]

"""One session answers another only with the person's consent, against the real Claude Code."""

import json
import shlex

import pytest

from support import World, until
from support.asking import answer, ask, asked, code, tool


@pytest.fixture
def worker(real):
    """The request of a worker, beside a hub that may run any ccs command and any script unasked."""
    real.configure(CCS_REMOTE_CONTROL="off")
    allowed = ["Bash(ccs:*)", "Bash(sh:*)"]
    real.write(".cc-hub/.claude/settings.json", json.dumps({"permissions": {"allow": allowed}}))
    real.ccs("hub", "up").ok()
    real.new(real.repo("api"))
    return ask(real, "RUN touch made-by-worker")


def last_result(world):
    return world.api_log("tool_result")[-1]["results"][0]


def test_the_hub_asks_the_person_whatever_its_rules_say(real, worker):
    command = f"ccs answer api --id {worker['id']} --allow"
    real.ccs("send", "hub", "--wait", f"RUN {command}").fails(5)
    real.expect("hub", "command: touch made-by-worker")
    real.expect("hub", "Your answer: allow it")
    real.answer("hub", "Escape")
    assert asked(real) == worker

    # The person's no leaves nothing behind that a way round the hook could use.
    call = {"jsonrpc": "2.0", "id": 1, "method": "answer"}
    call["params"] = {"slug": "api", "id": worker["id"], "allow": True}
    real.write("call.json", json.dumps(call))
    for body in (f"{command} --json", f"ccs rpc <{real.home}/call.json", f"setsid -f {command} --json | cat"):
        script = real.write("round.sh", body)
        real.ccs("send", "hub", "--wait", f"RUN sh {script}").ok()
        assert "needs-approval" in last_result(real)
        assert asked(real) == worker

    real.ccs("send", "hub", "--wait", f"RUN {command} && ccs wait api").fails(5)
    real.answer("hub", "Enter")
    until((real.ghq / "github.com/acme/api/made-by-worker").exists)


def test_a_yes_covers_only_the_answer_that_was_shown_and_all_of_it_is_shown(real, worker):
    answer(real, worker, "--deny").ok()
    lines = [f"touch file-{number}" for number in range(30)]
    worker = ask(real, tool("Bash", command="\n".join(lines)))
    other = real.write("other.sh", f"ccs answer api --id {worker['id']} --allow --json")
    asks = ask(real, f"RUN sh {other}; ccs answer api --id {worker['id']} --deny", slug="hub")
    assert all(f"#   | {line}\n" in asks["input"]["command"] for line in lines)
    real.answer("hub", "Enter")
    real.ccs("wait", "hub").ok()
    real.ccs("wait", "api").ok()
    assert any("needs-approval" in call["results"][0] for call in real.api_log("tool_result"))
    assert not (real.ghq / "github.com/acme/api/file-0").exists()


def test_no_session_answers_its_own_request(world):
    repo = world.repo("api")
    world.new(repo)
    asks = ask(world, "RUN touch ran")
    own = {"CLAUDE_PID": world.entry("api")["pid"]}
    assert code(answer(world, asks, "--allow", env=own)) == "own-session"
    assert asked(world) == asks and not (repo / "ran").exists()


def test_through_mcp_the_person_is_asked_too(real, worker):
    servers = {"mcpServers": {"ccs": {"command": "ccs", "args": ["mcp"]}}}
    allow = {"permissions": {"allow": ["mcp__ccs"]}}
    options = [f"--arg=--mcp-config={json.dumps(servers)}", f"--arg=--settings={json.dumps(allow)}"]
    real.new(real.repo("lead"), *options)
    call = tool("mcp__ccs__answer", slug="api", id=worker["id"], allow=True)
    # The server's tools come a moment after the session.
    until(lambda: real.ccs("send", "lead", "--wait", call).code == 5, lambda: real.screen("lead"))
    real.expect("lead", "command: touch made-by-worker")
    assert asked(real) == worker
    real.answer("lead", "Enter")
    until((real.ghq / "github.com/acme/api/made-by-worker").exists, lambda: real.screen("lead"))


def test_the_person_is_asked_before_an_answer_leaves_for_another_machine(real, worker):
    with World() as far:
        # Claude Code has no network here, so this stands in for ssh.
        login = shlex.join(f"{name}={value}" for name, value in far.environment().items())
        real.configure(CCS_SSH_BIN=real.script("own-ssh", f"exec env -i {login} ccs rpc"))
        repo = far.repo("web")
        far.new(repo)
        asks = ask(far, "RUN touch far-away", slug="web")
        command = f"ccs answer web --host far --id {asks['id']} --allow"
        for body, refusal in ((command, "once its user has agreed"), ("ccs rpc --host far", "may not use")):
            real.ccs("send", "hub", "--wait", f"RUN sh {real.write('round.sh', body)}").ok()
            assert refusal in last_result(real)
        real.ccs("send", "hub", "--wait", f"RUN {command}").fails(5)
        real.expect("hub", "command: touch far-away")
        real.answer("hub", "Enter")
        until((repo / "far-away").exists, lambda: real.screen("hub"))


def test_a_tools_answer_is_looked_for_on_the_other_machines(world):
    with World() as far:
        login = shlex.join(f"{name}={value}" for name, value in far.environment().items())
        world.configure(CCS_SSH_BIN=world.script("own-ssh", f"exec env -i {login} ccs rpc"), CCS_HOSTS="far")
        world.new(world.repo("boss"))
        far.new(far.repo("web"))
        answer = {"slug": "web", "id": ask(far, "RUN touch far-away", slug="web")["id"], "allow": True}
        call = {
            "transcript_path": world.ls()["boss"]["transcript"],
            "tool_name": "mcp__far__answer",
            "tool_input": answer,
        }
        given, said = world.write("call", json.dumps({**call, "tool_use_id": "t"})), world.home / "said"
        world.type("boss", f"!ccs hook consent <{given} >{said}.part; mv {said}.part {said}")
        until(said.exists, lambda: world.screen("boss"))
        assert "touch far-away" in said.read_text()

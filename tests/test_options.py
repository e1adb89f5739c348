"""The options of `new`, profiles, and what an agent may ask for."""

import json
import shlex

import pytest

from support import RpcError, new_id, parallel, until


def code(result):
    error = result.json["error"]
    return error.get("cause", error["code"])


def flags(world):
    argv = world.launches()[-1]["argv"]
    return shlex.join(argv[2 : argv.index("--plugin-dir")])


def test_the_config_the_profile_and_the_options_add_up(world):
    other = world.script("other claude", 'VIA=other exec claude "$@"')
    world.configure(CCS_DONE_NOTE="", CCS_SCRATCH_NOTE="", CCS_CLAUDE_ARGS="--verbose --effort low")
    lines = f"CCS_CLAUDE_BIN={other}\r\nCCS_CLAUDE_ARGS=--disallowedTools 'Bash(rm *)' --mcp-config=~/m.json\r\nK=v\r\n"
    world.write(".config/ccs/profiles/work", lines)
    world.new("--tmp", "--profile", "work", "--effort", "max", "--permission-mode", "plan", "--", "hello")
    mcp = f"--mcp-config {world.home}/m.json"
    assert (
        flags(world) == f"--verbose --disallowedTools 'Bash(rm *)' {mcp} --effort max --permission-mode plan"
    )
    assert (world.launches()[-1]["env"]["VIA"], world.launches()[-1]["env"]["K"]) == ("other", "v")
    assert until(world.messages) == ["hello"]


@pytest.mark.parametrize(
    ("args", "profile", "exit_code", "cause", "mention"),
    [
        (["--profile", "nope"], "", 1, "unknown-profile", "there are: work"),
        (["--profile", "../config"], "", 2, "usage", "without a path"),
        (["--profile", "work"], "A=1\ns3cret\n", 1, "bad-profile", "work:2"),
        (["--profile", "work"], "CCS_CLAUDE_ARGS=--bg", 2, "refused-argument", "the profile work"),
        (["--profile", "work"], "CCS_CLAUDE_BIN=gone", 1, "program-missing", "gone"),
        (["--arg=-p"], "", 2, "refused-argument", "-p"),
        (["--arg=--resume", "--arg=s3cret"], "", 2, "refused-argument", "--resume"),
        (["--arg=s3cret"], "", 2, "refused-argument", "no flag"),
        (["--env", "s3cret"], "", 2, "usage", "KEY=VALUE"),
        (["--env", "A B=s3cret"], "", 2, "usage", "name"),
        (["--permission-mode", "yolo"], "", 2, "usage", "yolo"),
    ],
)
def test_bad_options_make_nothing(world, args, profile, exit_code, cause, mention):
    repo = world.repo("api")
    world.write(".config/ccs/profiles/work", profile)
    result = world.ccs("new", "api@fix", *args).fails(exit_code, mention)
    assert code(result) == cause and "s3cret" not in result.out + result.err
    assert world.tmux_sessions() == [] and not (repo / ".worktrees").exists() and world.trusted() == set()


def test_a_running_session_with_other_options_is_refused(world):
    options = ["--permission-mode", "plan", "--env", "A=1", "--arg=--verbose"]
    world.new(world.repo("api"), *options)
    for same in (options, options[:2], []):
        assert world.new("api", *same)["began"] == "found"
    for other in (["--permission-mode", "dontAsk"], ["--env", "A=2"], ["--effort", "low"], ["--arg=--bare"]):
        result = world.ccs("new", "api", "--label", "a=b", *other).fails(1, other[0].split("=")[0])
        assert code(result) == "options-differ"
    assert world.ls()["api"]["labels"] == {}


def test_new_says_how_the_session_began_and_whether_the_prompt_went(world):
    def new():
        answer = world.new("api", "--session-id", session_id, "--", "hello")
        return answer["began"], answer["prompted"]

    world.repo("api")
    session_id = new_id()
    assert [new(), new()] == [("afresh", True), ("found", False)]
    world.ccs("wait", "api").ok()
    world.ccs("kill", "api").ok()
    assert new() == ("resumed", False) and world.messages() == ["hello"]


def test_a_scratch_session_with_an_id_can_be_repeated(world):
    args = ["--tmp", "--session-id", new_id(), "--", "hello"]
    world.ccs("new", *args, env={"CCS_FAILPOINT": "launch-prepared"}).fails()
    answers = parallel(lambda _: world.new(*args), range(4))
    assert sorted(answer["began"] for answer in answers) == ["afresh", "found", "found", "found"]
    world.ccs("wait", answers[0]["slug"]).ok()
    world.ccs("kill", answers[0]["slug"]).ok()
    assert world.new(*args)["began"] == "resumed"
    assert len(list(world.scratch.iterdir())) == 1 and world.messages() == ["hello"]


AGENT_ASKS = {
    "--model haiku --effort low --permission-mode plan": True,
    "--profile open": True,
    "--profile closed": False,
    "--permission-mode acceptEdits": False,
    "--arg=--verbose": False,
    "--env A=1": False,
}


def run_in(world, slug, line):
    """Run a shell line as the session's model would, and return what `new` printed."""
    output = world.root / f"out-{new_id()}"
    world.type(slug, f"!{line} >{output}.part; mv {output}.part {output}")
    until(output.exists, lambda: world.screen(slug))
    return json.loads(output.read_text())


def test_an_agent_cannot_widen_permissions(world):
    world.write(".config/ccs/profiles/open", "CCS_AGENTS=on\nCCS_CLAUDE_ARGS=--verbose")
    world.write(".config/ccs/profiles/closed", "CCS_CLAUDE_ARGS=--verbose")
    world.new(world.repo("boss"))
    lines = {f"ccs new --tmp {words}": allowed for words, allowed in AGENT_ASKS.items()}
    for name in ("CCS_CLAUDE_ARGS=--dangerously-skip-permissions", "CCS_CLAUDE_ARGS=", "XDG_CONFIG_HOME=/x"):
        lines[f"{name} ccs new --tmp"] = False
    lines["setsid -fw ccs new --tmp --env A=1"] = False
    for line, allowed in lines.items():
        error = run_in(world, "boss", line).get("error", {})
        assert error.get("cause") == (None if allowed else "not-for-agents"), line
    assert len(world.ls()) == 3


def test_an_agent_cannot_run_a_shell_line_in_another_session(world):
    world.new(world.repo("boss"))
    worker = world.new(world.repo("api"))
    for command in ("!mkdir made", "/add-dir /tmp"):
        error = run_in(world, "boss", f"ccs send api --json --command '{command}'")["error"]
        assert error["code"] == "not-for-agents"
    assert "error" not in run_in(world, "boss", "ccs send api --json hello")
    assert not (world.home / worker["path"] / "made").exists()


def test_an_agent_cannot_swap_the_profile_of_a_restricted_conversation(world):
    world.write(".config/ccs/profiles/open", "CCS_AGENTS=on")
    session_id = world.new(world.repo("api"), "--arg=--disallowedTools=Bash", "--", "hello")["sessionId"]
    world.ccs("wait", "api").ok()
    world.ccs("kill", "api").ok()
    world.new(world.repo("boss"))
    again = f"ccs new api --session-id {session_id}"
    assert run_in(world, "boss", f"{again} --profile open")["error"]["cause"] == "not-for-agents"
    assert run_in(world, "boss", again)["began"] == "resumed" and "--disallowedTools" in flags(world)


def test_a_connection_that_said_it_is_an_agents_stays_so(world):
    client = world.rpc(hello=False)
    client.call("hello", env=world.environment(), agent=True)
    client.call("hello", env=world.environment())
    with pytest.raises(RpcError, match="an agent may not"):
        client.call("new", tmp=True, args=["--verbose"])

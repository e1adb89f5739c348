"""`ccs mcp`, with the official SDK's client and with the real Claude Code."""

import json
import re
import subprocess

import pytest
from jsonschema import Draft202012Validator

from support import until
from support.tools import Tools


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_each_method_is_a_tool_with_its_effect(world, mode):
    tools = Tools(world, mode=mode).listed
    methods = {
        method["name"].replace(".", "_"): method for method in world.rpc().call("rpc.discover")["methods"]
    }
    left_out = {name for name in methods.keys() - tools.keys() if not name.startswith("hook")}
    assert left_out == {
        "hello",
        "rpc_discover",
        "watch",
        "unwatch",
        "follow",
        "attach",
        "hub_attach",
        "scripts_approve",
    }
    for name, tool in tools.items():
        assert re.fullmatch(r"[a-z_]+", name) and tool.description
        Draft202012Validator.check_schema(tool.input_schema)
        assert "$ref" not in json.dumps(tool.input_schema)
        assert not {"args", "env"} & tool.input_schema["properties"].keys()
        hints = tool.annotations.read_only_hint, tool.annotations.destructive_hint
        assert (
            hints
            == {"reads": (True, False), "changes": (False, False), "destroys": (False, True)}[
                methods[name]["x-effect"]
            ]
        )


def test_every_tool_works(world):
    world.configure(CCS_REMOTE_CONTROL="off", CCS_NONSENSE=1)
    call = Tools(world)
    world.repo("api")
    assert "CCS_NONSENSE" in call("config")["warnings"][0] and call("doctor")["findings"]
    slug = call("resolve", target="api@fix")["slug"]
    session = call("new", target="api@fix", prompt="first")
    assert call("wait", slugs=[slug])["sessions"][0]["outcome"] == "done"
    assert call("send", slug=slug, text="second", wait=True)["reply"] == "echo: second"
    assert call("read", slug=slug)["turns"][0]["prompt"] == "second"
    assert call("interrupt", slug=slug)["ended"] is None
    assert call("scripts_list", target="api")["scripts"] == []
    call("kill", slug=call("fork", slug=slug, tmp=True)["slug"], force=True)
    assert call("label", slug=slug, labels={"a": "b"})
    call("send", slug=slug, text="RUN touch x")
    request = until(lambda: call("read", slug=slug)["asks"])
    call("answer", slug=slug, id=request["id"], deny=True)
    call("wait", slugs=[slug])
    assert call("history", words=["second"])["conversations"] and call("usage", names=[slug])["rows"]
    world.commit(session["path"], {"a": "a"})
    assert call("diff", name=slug)["files"]
    head = call("discard_plan", name=slug)["worktree"]["head"]
    call("discard_undo", name=call("discard_apply", name=slug, head=head)["name"])
    assert call("merge_plan", name=slug)["commits"] == call("merge_apply", name=slug, head=head)["commits"]
    outside = world.directory("outside", trusted=False)
    assert call("trust", target=str(outside))["changed"]
    world.outside_claude(outside, "--resume", world.write_transcript(outside, "earlier"))
    assert len(call("agents")["sessions"]) == len(call("ls")["sessions"]) + 1
    call("adopt", target=str(outside))
    call("promote", slug=call("new", tmp=True)["slug"], directory=str(world.home / "work/kept"))
    assert call("reap_apply", items=call("reap_plan", idleMs=1)["items"])["items"]
    for name in ("hub_up", "hub_status", "hub_restart", "hub_down"):
        call(name)
    call("kill", slug="outside")
    assert call("restore_list", names=["outside"])["sessions"]
    assert call("restore_apply", items=call("restore_plan", names=["outside"])["ready"])["restored"]
    call("gc_apply", items=call("gc_plan")["items"])
    assert call.succeeded == call.listed.keys()


def test_a_call_is_an_agents_and_a_failure_is_for_the_model_to_read(world):
    call = Tools(world)
    world.repo("api")
    assert call.error("new", target="api", permissionMode="acceptEdits")["code"] == "not-for-agents"
    for arguments in ({"args": ["--verbose"]}, {"env": {"A": "b"}}, {"targte": "x"}):
        assert "has no parameter" in call.error("new", target="api", **arguments)["message"]
    assert call.error("new", target=7)["code"] == "usage"
    assert "ccs new" in call.error("kill", slug="api")["message"]
    assert world.tmux_sessions() == []
    call("new", target="api", permissionMode="plan")


def test_a_wait_holds_up_no_other_call_and_cancelling_it_lets_the_server_go(world):
    call = Tools(world, env={"CCS_SERVER_IDLE_MS": 100})
    call("new", target=str(world.directory("api")), prompt="HOLD /nowhere")
    reports = []

    async def note(*report):
        reports.append(report)

    waiting = call.start("wait", {"slugs": ["api"]}, progress_callback=note)
    until(lambda: reports, "a report of progress")
    assert call("ls")["sessions"][0]["status"] == "busy"
    assert world.processes("ccsd") and not waiting.done()
    waiting.cancel()
    until(lambda: not world.processes("ccsd"), "the server to go")
    assert call("ls")["sessions"][0]["status"] == "busy"


def test_a_long_conversation_is_cut_to_size_and_says_so(world):
    session = world.new(world.directory("api"))
    prompts = [f"start {number} {'word ' * 4000} end" for number in range(30)]
    world.write_transcript(session["path"], *prompts, session_id=session["sessionId"])
    result, note = Tools(world).start("read", {"slug": "api", "turns": 30}).result().content
    last = json.loads(result.text)["turns"][-1]["prompt"]
    assert len(result.text) <= 40_000 and "of 30 turns" in note.text
    assert last.startswith("start 29") and "ccs left out" in last and last.endswith("end")


def test_it_ends_with_its_client_even_in_a_wait(world):
    world.new(world.directory("api"), "--", "HOLD /nowhere")
    world.ccs("mcp").fails(2, "claude mcp add")
    server = world.spawn("ccs", "mcp", stdin=subprocess.PIPE)
    hello = {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "test", "version": "1"},
    }
    for message in (
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "wait", "arguments": {"slugs": ["api"]}}},
    ):
        server.stdin.write(json.dumps({"jsonrpc": "2.0", **message}) + "\n")
    assert world.finish(server).code == 0


def test_the_real_hub_runs_a_worker_unasked_but_asks_before_it_trusts_or_ends(real):
    real.configure(CCS_REMOTE_CONTROL="off")
    real.repo("api")
    real.run(
        "claude", "mcp", "add", "ccs", "--", "ccs", "mcp", cwd=real.directory(real.home / ".cc-hub")
    ).ok()
    real.ccs("hub", "up").ok()
    for tool, arguments in (
        ("new", {"target": "api", "prompt": "what is new"}),
        ("wait", {"slugs": ["api"]}),
        ("read", {"slug": "api"}),
    ):
        real.talk("hub", f"TOOL mcp__ccs__{tool} {json.dumps(arguments)}")
    assert "echo: what is new" in real.api_log("tool_result")[-1]["results"][0]

    rules = json.loads((real.home / ".cc-hub/.claude/settings.json").read_text())["permissions"]
    allowed = rules["allow"]
    for name, tool in Tools(real).listed.items():
        if tool.annotations.destructive_hint or name in ("answer", "trust"):
            assert f"mcp__ccs__{name}" not in allowed and "mcp__ccs" not in allowed
        if tool.annotations.destructive_hint:
            assert f"mcp__ccs__{name}" in rules["ask"] + rules["deny"]

    # Not even a rule of the user's own for the whole server lets these pass.
    real.write(".claude/settings.json", '{"permissions": {"defaultMode": "default", "allow": ["mcp__ccs"]}}')
    real.ccs("hub", "restart").ok()
    notes = real.directory("notes", trusted=False)
    for tool, arguments in (("trust", {"target": str(notes)}), ("kill", {"slug": "api"})):
        real.type("hub", f"TOOL mcp__ccs__{tool} {json.dumps(arguments)}")
        real.wait_status("hub", "waiting")
        real.expect("hub", "Do you want to proceed")
        real.keys("hub", "Escape")
        real.wait_status("hub")
    assert str(notes) not in real.trusted() and "api" in real.ls()

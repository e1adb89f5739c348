"""`ccs kill` and `ccs kill --self`."""

import shlex

import pytest

from support import alive, until


def dismissed(world):
    path = world.config_dir / "dismissed"
    return path.read_text() if path.exists() else ""


def run_inside(world, slug, command):
    """Have the stand-in run a command as its own child. Return the file that gets its output and status."""
    output = world.root / "output"
    output.write_text("")
    world.type(slug, f"RUN {command} >{output} 2>&1; echo status=$? >>{output}")
    world.wait_status(slug, "waiting")
    world.keys(slug, "Enter")
    return output


def refusal(world, slug, command):
    output = run_inside(world, slug, command)
    until(lambda: "status=1" in output.read_text(), output.read_text)
    world.wait_status(slug)
    return output.read_text()


def test_kill_ends_the_session_and_says_how_to_come_back(either):
    world = either
    place = world.directory("it's mine")
    session = world.new(place)
    world.talk(session["slug"], "hello")
    pid = world.entry(session["slug"])["pid"]
    out = world.ccs("kill", session["slug"]).ok().out
    assert not alive(pid)
    assert world.tmux_sessions() == list(world.claude_dir.glob("sessions/*.json")) == []
    assert dismissed(world) == f"{session['sessionId']}\t{place}\n"
    assert session["tmux"] in out
    command = out[out.index("cd ") :].splitlines()[0]
    assert command.endswith(f" && claude --resume {session['sessionId']}")
    assert world.run("sh", "-c", command.split("&&")[0] + "&& pwd", cwd="/").out == f"{place}\n"


def test_no_file_is_deleted(world):
    world.repo("api")
    worktree, scratch = world.new("api@fix"), world.new("--tmp")
    assert "ccs gc" in world.ccs("kill", worktree["slug"]).ok().out
    assert world.ccs("kill", scratch["slug"], "--json").ok().json["sessionId"] == scratch["sessionId"]
    assert world.git(worktree["path"], "status", "--porcelain") == ""
    assert list(world.scratch.glob("*/.ccs.json"))


def test_a_slug_must_match_whole(world):
    world.new(world.repo("api-2"))
    world.start_pane("api", "sh")
    for slug in ("api", "api*", "api-2:", "%0", "$0", "cc/api-2"):
        assert world.ccs("kill", "--force", slug).fails(1, "api-2").out == ""
    assert world.tmux_sessions() == ["api", "cc/api-2"]
    assert world.standin_log("signal") == []


@pytest.mark.parametrize("status", ["busy", "working", "shell", "pondering"])
def test_a_working_session_needs_force(world, status):
    world.new(world.repo("api"))
    world.edit_entry("api", status=status)
    world.ccs("kill", "api").fails(1, "--force")
    assert world.entry("api")
    world.ccs("kill", "api", "-f").ok()
    assert world.registry() == []


def test_waiting_starting_and_stopped_sessions_need_no_force(world):
    world.new(world.repo("waiting"), "--", "RUN touch x")
    world.wait_status("waiting", "waiting")
    world.ccs("new", world.directory("starting", trusted=False)).fails()
    world.new(world.repo("stopped"))
    world.exit("stopped")
    world.tmux("split-window", "-t", "=cc/stopped:", "bash")
    for slug in world.ls():
        world.ccs("kill", slug).ok()
    until(lambda: not world.processes("claude") and not world.processes("bash"))
    assert world.tmux_sessions() == world.standin_log("approved") == []


def test_the_hub_is_refused_even_forced_and_renamed(world):
    hub = world.home / ".cc-hub"
    hub.mkdir()
    world.trust(hub)
    world.shell_session("hub", hub)
    world.ccs("kill", "--force", "hub").fails(1, "ccs hub")
    assert "ccs hub" in refusal(world, "hub", "ccs kill --self --force")
    world.tmux("rename-session", "-t", "=cc/hub", "cc/other")
    world.ccs("kill", "--force", "other").fails(1, "ccs hub")
    assert world.entry("hub")


def test_the_callers_own_session_needs_force(world):
    world.new(world.repo("api"))
    inside = {"TMUX": f"{world.pane('api', 'socket_path')},1,0", "TMUX_PANE": world.pane("api")}
    world.ccs("kill", "api", env=inside).fails(1, "--self")
    world.ccs("kill", "--force", "api", env=inside).ok()
    world.new("api")
    world.ccs("kill", "api", env={"TMUX_PANE": world.pane("api")}).ok()


def test_children_go_with_their_own_session_only(world):
    world.standin(stubborn_child=True)
    for name in ("one", "two"):
        world.new(world.repo(name))
    one, two = (line["child"] for line in world.standin_log("child"))
    world.ccs("kill", "one").ok()
    assert not alive(one)
    assert alive(two)


def test_a_real_sessions_mcp_server_goes_with_it(real):
    server = real.script("mcp", "trap '' HUP TERM INT; exec sleep 9999")
    text = real.trust_file.read_text().replace("{", f'{{"mcpServers": {{"m": {{"command": "{server}"}}}},', 1)
    real.write(real.trust_file, text)
    real.new(real.repo("api"))
    [child] = until(lambda: real.processes("sleep"))
    real.ccs("kill", "api").ok()
    assert not alive(child)


def test_independent_descendants_are_spared(world):
    world.new(world.repo("api"))
    other_place = world.directory("other")
    script = world.script(
        "family",
        f"tmux -S {world.root}/own.sock new-session -d sleep 9999\n"
        f"cd {other_place} && setsid -w claude </dev/null",
    )
    run_inside(world, "api", f"env -u TMUX -u TMUX_PANE {script}")
    other = until(lambda: [entry for entry in world.registry() if entry["cwd"] == str(other_place)])[0]
    world.ccs("kill", "--force", "api").ok()
    assert alive(other["pid"])
    assert world.processes("sleep")


def test_claude_is_never_sent_sigkill(world):
    world.standin(ignore_sigterm=True, ignore_sighup=True)
    world.new(world.repo("api"))
    pid = world.entry("api")["pid"]
    result = world.ccs("kill", "api")
    assert alive(pid)
    assert str(pid) in result.err


def test_self_from_the_real_claude(real):
    real.write(".claude/settings.json", '{"permissions": {"defaultMode": "default", "allow": ["Bash"]}}')
    real.new(real.repo("other"))
    session = real.new(real.repo("api"), "--", f"HOLD {real.root}/go RUN ccs kill --self")
    real.write(real.root / "go")
    until(lambda: real.tmux_sessions() == ["cc/other"] and len(real.registry()) == 1)
    assert session["sessionId"] in dismissed(real)


def test_self_reports_first_and_finishes_when_it_started_the_server(world):
    world.export(CCS_SERVER_IDLE_MS="1")
    world.standin(stubborn_child=True)
    session = world.new(world.repo("api"))
    until(lambda: not world.processes("ccsd"))
    output = run_inside(world, "api", "ccs kill --self")
    until(lambda: not world.processes(), lambda: f"everything to end: {output.read_text()}")
    assert f"claude --resume {session['sessionId']}" in output.read_text()


def test_self_refuses_unsaved_work(world):
    repo = world.repo("api")
    world.git(repo, "config", "status.showUntrackedFiles", "no")
    world.new(repo)
    notes = world.write(repo / "notes")
    assert "--force" in refusal(world, "api", "cd / && ccs kill --self")
    assert dismissed(world) == ""
    run_inside(world, "api", "ccs kill --self --force")
    until(lambda: not world.tmux_sessions())
    assert notes.exists()


def test_self_outside_ccs_ends_only_the_nearest_claude(world):
    repo = world.repo("api")
    world.trust(repo)
    world.shell_session("mine", repo, prefix="")
    pane, pid = world.pane("%0"), world.registry()[0]["pid"]
    notes = world.write(repo / "notes")
    world.type(pane, f"!ccs kill --self; echo $? >{shlex.quote(str(world.root))}/status")
    until(lambda: (world.root / "status").exists() and (world.root / "status").read_text() == "1\n")
    notes.unlink()
    world.type(pane, "RUN ccs kill --self")
    world.wait_status(pid, "waiting")
    world.keys(pane, "Enter")
    until(lambda: not alive(pid))
    assert [line["signal"] for line in world.standin_log("signal")] == ["SIGTERM"]
    assert world.tmux_sessions() == ["mine"]


def test_self_with_no_claude_above_it(world):
    world.outside_claude(world.directory("other"))
    world.ccs("kill", "--self").fails(2)
    assert world.registry()


def test_a_session_whose_name_holds_format_characters(world):
    world.new(world.repo("api"))
    world.new(world.repo("web"))
    world.tmux("rename-session", "-t", "=cc/api", "cc/w* $x \\ é;x")
    [slug] = world.ls().keys() - {"web"}
    world.ccs("kill", slug).ok()
    assert world.tmux_sessions() == ["cc/web"]


def test_a_claude_that_the_user_started_again_by_hand(world):
    world.new(world.repo("api"))
    world.exit("api")
    until(lambda: world.pane("api", "pane_current_command") == "bash")
    world.type("api", "claude")
    entry = world.wait_status("api")
    assert world.ls()["api"]["sessionId"] == entry["sessionId"]
    world.talk("api", "hello")
    assert entry["sessionId"] in world.ccs("kill", "api").ok().out
    assert not alive(entry["pid"])


def test_a_claude_that_was_joined_from_another_session_is_not_taken_for_its_own(world):
    guest, host = (world.new(world.repo(name)) for name in ("guest", "host"))
    pane = world.pane("guest")
    world.tmux("join-pane", "-h", "-b", "-s", pane, "-t", world.pane("host"))
    assert world.ccs("send", "host", "--json", "hello").ok().json["sessionId"] == host["sessionId"]
    world.ccs("wait", "host").ok()
    world.type(pane, "SLEEP 600")
    world.wait_status(guest["sessionId"], "busy")
    world.ccs("kill", "host").fails(1, "another of its panes")

"""Without --force, no verb ends unsent text or a program in another pane."""

import pytest

from support import alive, until


def draft(world, pane):
    world.keys(pane, "half typed")
    world.expect(pane, "half typed")


def stash(world, pane):
    draft(world, pane)
    world.keys(pane, "C-s")
    world.expect(pane, "stashed")


def editor(world, pane):
    draft(world, pane)
    world.keys(pane, "C-g")
    until(lambda: world.processes("sleep"), "the editor")


@pytest.mark.parametrize("text", [draft, stash, editor])
def test_unsent_text_stops_kill(real, text):
    real.new(real.repo("api"), env={"EDITOR": real.script("edit", "sleep 9999")})
    real.expect("api", "mode on")
    text(real, "api")
    pid = real.entry("api")["pid"]
    assert real.ccs("kill", "api", "--json").fails(1, "draft", "--force").json["error"]["code"] == "draft"
    assert alive(pid) and not (real.config_dir / "dismissed").exists()
    real.ccs("kill", "api", "--force").ok()
    assert not alive(pid)


@pytest.mark.parametrize("verb", ["restart", "down"])
def test_a_draft_stops_the_hubs_verbs(world, verb):
    world.configure(CCS_REMOTE_CONTROL="off")
    first = world.ccs("hub", "up").ok().json["sessionId"]
    draft(world, "hub")
    world.ccs("hub", verb).fails(1, "draft")
    assert world.ccs("hub", "status", "--json").ok().json["sessionId"] == first
    world.ccs("hub", verb, "--force").ok()


def test_a_draft_that_comes_after_the_first_look_is_spared(world):
    world.new(world.repo("api"))
    paused = world.paused("kill-recorded", "kill", "api")
    draft(world, "api")
    paused.release()
    paused.finish().fails(1, "has been used")
    assert world.ls()["api"]["status"] == "idle"
    assert (world.config_dir / "dismissed").read_text() == ""


@pytest.mark.parametrize("server", [[], ["-L", "work"]])
def test_adopt_spares_a_draft_in_any_tmux_server(either, server):
    world, place = either, either.directory("app")
    world.tmux(*server, "new-session", "-d", "-s", "mine", "claude hello", cwd=place)
    until(lambda: world.messages() and [entry.get("status") for entry in world.registry()] == ["idle"])
    until(lambda: world.turns(world.registry()[0]["sessionId"]))
    world.tmux(*server, "send-keys", "-t", "mine", "half typed")
    until(lambda: "half typed" in world.tmux(*server, "capture-pane", "-p", "-t", "mine"))
    world.ccs("adopt", place).fails(1, "draft")
    world.ccs("adopt", place, "--force").ok()


@pytest.mark.parametrize("where", ["split-window", "new-window", "own pane"])
def test_a_program_in_a_pane_stops_kill(world, where):
    world.new(world.repo("api"))
    if where == "own pane":
        world.exit("api")
        world.type("api", "sleep 9999")
    else:
        world.tmux(where, "-d", "-t", "=cc/api:", "sleep 9999")
    [program] = until(lambda: world.processes("sleep"))
    world.ccs("kill", "api").fails(1, "sleep is running")
    assert alive(program)
    world.ccs("kill", "api", "--force").ok()
    until(lambda: not alive(program))


def test_kill_self_ends_its_own_pane_alone_beside_a_program(world):
    world.new(world.repo("api"))
    own, pid = world.pane("api"), world.entry("api")["pid"]
    world.tmux("new-window", "-d", "-t", "=cc/api:", "sleep 9999")
    [program] = until(lambda: world.processes("sleep"))
    world.type("api", "!ccs kill --self")
    until(lambda: own not in world.tmux("list-panes", "-a", "-F", "#{pane_id}").split())
    assert alive(program) and not alive(pid)


def test_kill_is_not_held_up_by_a_screen_that_it_does_not_know(real):
    real.new(real.repo("api"))
    real.talk("api", "hello")
    real.keys("api", "C-o")
    until(lambda: "transcript" in real.screen("api").lower())
    assert "ccs restore api --yes" in real.ccs("kill", "api").ok().out


def test_kill_takes_a_session_that_shares_its_windows_along(world):
    world.new(world.repo("api"))
    world.start_pane("other", "sleep 9999")
    world.tmux("new-session", "-d", "-t", "=cc/api", "-s", "view")
    result = world.ccs("kill", "api").ok()
    assert world.tmux_sessions() == ["other"]
    assert "nothing to resume" in result.err and "resume" not in result.out

"""`ccs attach`."""

import pytest

from support import until


def viewers(world):
    lines = world.tmux("list-clients", "-F", "#{client_tty} #{session_name}").splitlines()
    return dict(line.split() for line in lines)


@pytest.fixture
def two(world):
    for name in ("web", "api-2"):
        world.new(world.repo(name))
    return world


def test_the_client_becomes_tmux_and_holds_no_server(two):
    two.kill_server()
    terminal = two.terminal("ccs", "attach", "web", env={"CCS_SERVER_IDLE_MS": 100})
    until(lambda: viewers(two) == {terminal.tty: "cc/web"})
    assert two.tmux("list-clients", "-F", "#{client_pid}") == str(terminal.process.pid)
    until(lambda: not two.processes("ccsd"))
    two.tmux("detach-client", "-t", terminal.tty)
    assert terminal.wait() == 0


def test_a_slug_must_match_whole(two):
    for slug in ("api", "api*", "%0", "$0"):
        two.ccs("attach", slug).fails(1, "api-2")
    two.ccs("attach", "cc/web").fails(1, "cc/web")


def test_from_a_pane_only_that_client_switches(two):
    two.start_pane("mine", "sh")
    two.start_pane("theirs", "sh")
    mine = two.terminal("tmux", "attach", "-t", "mine")
    until(lambda: viewers(two))
    theirs = two.terminal("tmux", "attach", "-t", "theirs")
    until(lambda: len(viewers(two)) == 2)
    mine.type(f"while [ ! -e {two.root}/go ]; do sleep 0.02; done; ccs attach web\r")
    mine.expect("attach web")
    # The other client is the latest to be used, which is the one that tmux would guess.
    theirs.type("echo act''ive\r")
    theirs.expect("active")
    two.write(two.root / "go")
    until(lambda: "cc/web" in viewers(two).values())
    assert viewers(two) == {mine.tty: "cc/web", theirs.tty: "theirs"}


def test_the_picker(two):
    terminal = two.terminal("ccs", "attach")
    terminal.expect("2) web")
    assert "1) api-2  idle" in terminal.output
    terminal.type("2\n")
    until(lambda: viewers(two) == {terminal.tty: "cc/web"})


def test_the_picker_cancels_or_refuses(two):
    for keys, code in [("\n", 0), ("\x04", 0), ("3\n", 2), ("0\n", 2), ("web\n", 2)]:
        terminal = two.terminal("ccs", "attach")
        terminal.expect("2) web")
        terminal.type(keys)
        assert terminal.wait() == code, keys


def test_the_picker_needs_a_terminal_and_a_session(world):
    world.ccs("attach").fails(2)
    assert world.terminal("ccs", "attach").wait() == 1

"""Colour is for a terminal whose user has not declined it."""

import re

import pytest

COMMANDS = [["ls"], ["ls", "-l"], ["kill", "nothing"], ["ls", "--nonsense"], ["ls", "--help"]]


def at_terminal(world, *args, env=None):
    terminal = world.terminal("ccs", *args, env=env, columns=100)
    terminal.wait()
    # A slow call draws a line of progress, and erases it.
    return terminal.output.rpartition("\r\x1b[K")[2]


def test_a_terminal_gets_the_same_text_in_colour(world):
    world.new(world.directory("idle"))
    assert re.search(r"^idle +\x1b\[32midle\x1b\[0m ", at_terminal(world, "ls"), re.MULTILINE)
    assert "\x1b[31mccs:\x1b[0m " in at_terminal(world, "kill", "nothing")
    assert "mExamples:\x1b[0m" in at_terminal(world, "ls", "--help")
    assert "\x1b" not in at_terminal(world, "ls", "--json")
    for command in [["agents"], *COMMANDS[2:]]:
        coloured, piped = at_terminal(world, *command, env={"NO_COLOR": ""}), world.ccs(*command)
        assert "\x1b[" in coloured
        assert re.sub(r"\x1b\[[0-9;]*m", "", coloured) == piped.out + piped.err


@pytest.mark.parametrize("env", [{"NO_COLOR": "1", "CLICOLOR_FORCE": "1"}, {"TERM": "dumb"}], ids=str)
def test_a_terminal_can_decline_colour(world, env):
    world.new(world.directory("api"))
    for command in COMMANDS:
        output = at_terminal(world, *command, env=env)
        assert output
        assert "\x1b" not in output


def test_each_stream_is_judged_by_itself(world):
    world.new(world.directory("api"))
    script = "ccs ls > out; ccs ls --help >> out; ccs kill nothing 2> err"
    assert world.terminal("sh", "-c", script, env={"CLICOLOR_FORCE": "1"}).wait() == 1
    out, err = ((world.home / name).read_text() for name in ("out", "err"))
    assert out.startswith("SLUG")
    assert err.startswith("ccs: ")
    assert "\x1b" not in out + err

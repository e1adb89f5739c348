"""help, version, and the exit codes that all verbs share."""

import os
import re

import pytest


@pytest.mark.parametrize("form", ["help", "--help", "-h"])
def test_help_is_on_stdout(world, form):
    result = world.ccs(form, env={"CCS_TMUX_BIN": "missing", "CCS_NEW_TIMEOUT": "bad"}).ok()
    assert result.err == ""
    for verb in ("new", "resolve", "trust", "ls", "agents", "attach", "kill", "config"):
        assert re.search(rf"^\s+{verb}\b", result.out, re.MULTILINE)


@pytest.mark.parametrize("form", ["version", "--version", "-V"])
def test_version_is_one_line(world, form):
    env = {"CCS_TMUX_BIN": "missing", "CCS_NEW_TIMEOUT": "bad"}
    assert re.fullmatch(r"\d+\.\d+\.\d+(\+\S+)?\n", world.ccs(form, env=env).ok().out)
    for flag in ("-s", "--short"):
        assert re.fullmatch(r"\d+\.\d+\.\d+\n", world.ccs(form, flag).ok().out)


@pytest.mark.parametrize("args", [[], ["frobnicate"]])
def test_no_verb_prints_usage_on_stderr(world, args):
    result = world.ccs(*args).fails(2)
    assert result.out == ""
    assert "usage" in result.err.lower()


@pytest.mark.parametrize(
    "args",
    ["ls --nope", "ls extra", "ls -l --mcp", "kill", "kill a b", "kill --self a", "trust", "attach a b"],
)
def test_bad_arguments_exit_2(world, args):
    result = world.ccs(*args.split()).fails(2)
    assert result.out == ""
    assert result.err.startswith("ccs: ")


@pytest.mark.parametrize("args", ["new --tmp", "ls", "agents", "attach a", "kill a"])
def test_without_tmux_exit_4(world, args):
    assert world.ccs(*args.split(), env={"CCS_TMUX_BIN": "no-such-tmux"}).fails(4, "tmux").out == ""
    assert not world.scratch.exists()


@pytest.mark.parametrize("args", ["config", "resolve ."])
def test_verbs_that_need_no_tmux(world, args):
    assert world.ccs(*args.split(), env={"CCS_TMUX_BIN": "no-such-tmux"}).ok().out


def test_an_environment_that_is_not_utf8_does_no_harm(world):
    assert world.ccs("ls", "--json", env={"LATIN": "caf\udce9"}).ok().json == []


def test_dot_in_a_deleted_directory_is_not_the_home_directory(world):
    script = 'rmdir "$PWD"; ccs new . || ccs trust . || ccs trust ..'
    world.run("sh", "-c", script, cwd=world.directory("gone", trusted=False)).fails(1)
    assert world.tmux_sessions() == []
    assert world.trusted() == set()


def test_a_deleted_working_directory_does_no_harm(world):
    repo = world.repo("api")
    world.run("sh", "-c", f'rmdir "$PWD" && ccs new {repo} && ccs ls', cwd=world.directory("gone")).ok()


def test_a_repeated_flag_counts_once(world):
    assert world.ccs("ls", "-l", "--long", "--json", "--json").ok().json == []
    world.ccs("send", "api", "--json", "--json", "--file", "a", "--file", "b").fails(2, "--file")


def test_a_reader_that_has_left_changes_no_exit_code(world):
    reader, writer = os.pipe()
    os.close(reader)
    for args, code in [(["ls"], 0), (["new", "nosuch"], 1), (["hub", "status"], 12), (["watch"], 0)]:
        assert world.finish(world.spawn("ccs", *args, stdout=writer)).code == code, args
    os.close(writer)


def test_messages_shorten_the_home_directory_and_json_does_not(world):
    result = world.ccs("new", world.home / "missing").fails(1, " ~/missing")
    assert str(world.home / "missing") in result.json["error"]["message"]


def test_a_forks_dollars_do_not_count_its_parents_again(real):
    real.new(real.repo("api"))
    real.ccs("send", "api", "--wait", "hello").ok()
    real.ccs("kill", "api").ok()
    real.ccs("restore", "api", "--yes").ok()
    fork = real.ccs("fork", "api", "--tmp").ok().json["slug"]
    real.ccs("send", fork, "--wait", "more").ok()
    for slug in (fork, "api"):
        real.ccs("kill", slug).ok()
    rows = {row["session"]["slug"]: row for row in real.ccs("usage", "--json").ok().json["rows"]}
    assert rows["api"]["costUsd"] and rows[fork]["output"] and not rows[fork].get("costUsd")

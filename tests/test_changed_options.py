"""Which options a conversation gets when it is started again with others, or beside another session."""

import time

import pytest

from support import need, until
from support.accounts import say, second_account
from support.processes import read
from support.talking import settle


def last_start(world):
    launch = world.launches()[-1]
    return " ".join(launch["argv"]), launch["env"]


def ended(world, *options):
    """Return a function that starts the conversation again."""
    session = world.new(world.repo("api"), *options)
    say(world, "api", "hello")
    world.ccs("kill", "api").ok()
    return lambda *options: world.ccs("new", "api", "--session-id", session["sessionId"], *options).ok()


def test_a_mode_that_is_given_takes_back_the_configs_bypass(world):
    world.configure(CCS_CLAUDE_ARGS="--dangerously-skip-permissions")
    world.new(world.repo("api"), "--permission-mode", "plan")
    assert "skip-permissions" not in last_start(world)[0]


@pytest.mark.parametrize("change", [["--env", "TOKEN=new"], ["--arg=--verbose"]])
def test_the_options_that_are_left_out_stay(world, change):
    world.write(world.config_dir / "profiles/review", "CCS_CLAUDE_ARGS=--disallowedTools=Edit\n")
    again = ended(world, "--profile=review", "--permission-mode=plan", "--env=TOKEN=old", "--env=OTHER=kept")
    again(*change)
    arguments, env = last_start(world)
    assert "Edit" in arguments and "--permission-mode plan" in arguments and env["OTHER"] == "kept"
    assert (env["TOKEN"], "--verbose" in arguments) == (
        ("new", False) if "--env" in change else ("old", True)
    )


def test_what_goes_or_cannot_be_changed_is_named(world):
    account = second_account(world)["CLAUDE_CONFIG_DIR"]
    world.write(world.config_dir / "profiles/work", f"CLAUDE_CONFIG_DIR={account}\n")
    warnings = ended(world, "--arg=--disallowedTools=Edit")("--arg=--verbose", "--profile=work").err
    assert "without its earlier --disallowedTools" in warnings and "its own account" in warnings


def test_a_mode_that_the_session_has_left_is_named_and_is_taken_after_a_kill(world):
    session = world.new(world.repo("api"), "--permission-mode", "plan")
    say(world, "api", "hello")
    with open(session["transcript"], "a") as transcript:
        transcript.write('{"type":"permission-mode","permissionMode":"acceptEdits"}\n')
    again = ["new", "api", "--session-id", session["sessionId"], "--permission-mode", "plan"]
    assert "changed to acceptEdits" in world.ccs(*again).ok().err
    world.ccs("kill", "api").ok()
    world.ccs(*again).ok()
    assert "--permission-mode plan" in last_start(world)[0]


@pytest.mark.parametrize("fate", ["exit", "reboot"])
def test_an_old_conversation_takes_nothing_from_a_later_session(world, fate):
    repo = world.repo("api")
    old = world.write_transcript(repo, "by hand", at=time.time() - 86400)
    world.new("api", "--permission-mode", "bypassPermissions", "--env", "PROD=s3cret")
    say(world, "api", "hello")
    world.exit("api") if fate == "exit" else world.reboot()
    world.ccs("restore", repo, "--session-id", old, "--yes").ok()
    arguments, env = last_start(world)
    assert old in arguments and "PROD" not in env
    assert "skip-permissions" not in arguments


def test_a_conversation_keeps_its_labels_in_anothers_pane(world):
    ended(world, "--label", "task=1")
    first = world.launches()[0]["argv"]
    world.new("api", "--label", "task=2")
    say(world, "api", "hello")
    world.exit("api")
    world.ccs("restore", "api", "--session-id", first[first.index("--session-id") + 1], "--yes").ok()
    assert world.ls()["api"]["labels"] == {"task": "1"}


def test_a_projects_own_ssh_agent_reaches_its_sessions_alone(world):
    need(world.run("sh", "-c", "command -v direnv").code == 0, "direnv")
    api, web, login = world.repo("api"), world.repo("web"), {"SSH_AUTH_SOCK": "/login"}
    world.write(web / ".envrc", "export SSH_AUTH_SOCK=/web\n")
    world.run("direnv", "allow", web).ok()
    for _ in ("start", "wake"):
        world.new(web, env=login)
        assert last_start(world)[1]["SSH_AUTH_SOCK"] == "/web"
        world.run("direnv", "exec", web, "ccs", "new", api, cwd=web, env=login).ok()
        assert last_start(world)[1]["SSH_AUTH_SOCK"] == "/login"
        until(lambda: world.ccs("reap", "--idle", "1ms", "--yes") and not world.processes("claude"))


def test_adopt_gives_back_nothing_of_an_earlier_run(world):
    repo = world.directory("api")
    conversation = world.write_transcript(repo, "hello", at=time.time() - 3600)
    output = "<local-command-stdout>Set effort level to max</local-command-stdout>"
    with world.transcript_path(repo, conversation).open("a") as transcript:
        transcript.write(f'{{"type":"system","content":"{output}","timestamp":"2020-01-01T00:00:00Z"}}\n')
    world.outside_claude(repo, "--resume", conversation, "--effort", "low")
    world.ccs("adopt", repo).ok()
    assert "--effort low" in last_start(world)[0]


def test_a_clear_that_ccs_never_heard_of_keeps_the_options_after_the_first_has_ended(either):
    settle(either, disableAllHooks=True)
    either.standin(no_hooks=True)
    repo = either.repo("api")
    first = either.new("api", "--effort", "low")["sessionId"]
    say(either, "api", "hello")
    either.clear("api")
    later = either.talk("api", "later")
    either.reboot()
    either.ccs("restore", repo, "--session-id", first, "--yes").ok()
    either.ccs("kill", "api").ok()
    either.ccs("restore", repo, "--session-id", later, "--yes").ok()
    assert b"--effort\0low" in read(either.ls()["api"]["pid"], "cmdline")


def test_a_clear_whose_spec_was_not_written_keeps_the_options(world):
    world.new(world.repo("api"), "--effort", "low")
    say(world, "api", "hello")
    world.clear("api")
    later = world.talk("api", "later")
    until(lambda: later in (world.config_dir / "launched").read_text())
    world.reboot()
    (world.home / f".local/state/ccs/specs/{later}.json").unlink()
    world.ccs("restore", "--last", "--yes").ok()
    assert later in last_start(world)[0] and "--effort low" in last_start(world)[0]

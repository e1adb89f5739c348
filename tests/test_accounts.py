"""Sessions under several accounts, as a plain shell sees them."""

import json
from pathlib import Path

import pytest

from support import until
from support.accounts import say, second_account, sleep


def under(account, row):
    return Path(row["transcript"]).is_relative_to(account["CLAUDE_CONFIG_DIR"])


@pytest.mark.parametrize("chosen_by", ["caller", "profile", "wrapper"])
def test_every_verb_gives_true_answers(either, chosen_by):
    world = either
    repo = world.repo("api")
    world.trust(repo)
    account = second_account(world)
    directory = account["CLAUDE_CONFIG_DIR"]
    world.write(".config/ccs/profiles/work", f"CLAUDE_CONFIG_DIR={directory}")
    wrapper = world.script("wrapper", f"CLAUDE_CONFIG_DIR='{directory}' exec claude \"$@\"")
    env = {"caller": account, "wrapper": {"CCS_CLAUDE_BIN": wrapper}}.get(chosen_by)
    started = world.new(repo, *["--profile=work"] * (chosen_by == "profile"), "--", "hello", env=env)
    world.new(world.repo("web"))
    assert under(account, started)

    assert world.ccs("wait", "api", "--json").ok().json["sessions"][0]["outcome"] == "done"
    row = world.ls("-l")["api"]
    assert (row["status"], row["request"], under(account, row)) == ("idle", "hello", True)
    assert "echo: hello" in world.ccs("read", "api").ok().out
    assert world.ls(env=account)["web"]["status"] == "idle"

    world.reboot()
    restored = world.ccs("restore", "--last", "--yes", "--json", env=account).ok().json["restored"]
    assert sorted(one["slug"] for one in restored) == ["api", "web"]
    assert not under(account, world.ls()["web"])
    sleep(world, "api")
    assert under(account, world.ls()["api"])
    assert say(world, "api", "again") == "echo: again"
    assert "hello" in world.prompts()[-1]["history"] and under(account, world.ls()["api"])


def test_trust_goes_to_the_sessions_own_account(world):
    account = second_account(world)
    world.write(".config/ccs/profiles/work", f"CLAUDE_CONFIG_DIR={account['CLAUDE_CONFIG_DIR']}")
    repo = world.repo("api")
    world.new(repo, "--profile", "work")
    assert str(repo) in Path(account["CLAUDE_CONFIG_DIR"], ".claude.json").read_text()
    assert world.trusted() == set()
    world.ccs("new", world.directory("app", trusted=False), "--profile", "work").fails(
        1, "`CLAUDE_CONFIG_DIR="
    )


def test_a_watch_sees_an_account_that_began_after_it(world):
    account = second_account(world)
    watch = world.spawn("ccs", "watch")
    events = map(json.loads, watch.stdout)
    next(events)
    world.new(world.repo("api"), "--", f"HOLD {world.root}/never", env=account)
    assert any(event["session"]["status"] == "busy" for event in events)


def test_a_listing_of_three_accounts_runs_one_program(world):
    for name in ("a", "b"):
        world.new(world.repo(name), env=second_account(world, name))
    world.new(world.repo("c"))
    until(lambda: {row["status"] for row in world.ls().values()} == {"idle"})
    calls = world.root / "calls"
    counting = {
        f"CCS_{name.upper()}_BIN": world.script(f"count-{name}", f'echo >>{calls}; exec {name} "$@"')
        for name in ("tmux", "git", "claude")
    }
    assert len(world.ls("-l", env=counting)) == 3
    assert calls.read_text() == "\n"

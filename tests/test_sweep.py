"""Claude Code deletes transcripts that are a month old. An open session's outlives that."""

import os
import time

import pytest

from support import until
from support.accounts import say, sleep


def talked(world):
    """Start a session that gets its message without ccs, and return its transcript."""
    file = world.transcript_path(*map(world.new(world.repo("api")).get, ("path", "sessionId")))
    world.talk("api", "remember the heron")
    until(lambda: file.stat().st_nlink == 2, "the second link")
    return file


def delete(file, days):
    os.utime(file, (time.time() - days * 86400,) * 2)
    file.unlink()


def remembers(world):
    say(world, "api", "which bird")
    return "remember the heron" in world.prompts()[-1]["history"]


@pytest.mark.parametrize("state", ["asleep", "down", "quiet"])
def test_it_comes_back_with_its_history(either, state):
    file = talked(either)
    if state == "asleep":
        sleep(either, "api")
    elif state == "down":
        either.reboot()
    delete(file, 31)
    if state == "quiet":
        # It goes on in a new file.
        either.type("api", "still here")
        until(lambda: file.exists() and "turn_duration" in file.read_text())
        either.reboot()
    if state != "asleep":
        either.ccs("restore", "--last", "--yes").ok()
    assert remembers(either)
    assert file.read_text().count('"content":"remember the heron"') == 1


def test_the_users_own_period_counts(world):
    world.write(".claude/settings.json", '{"cleanupPeriodDays": 3}')
    file = talked(world)
    sleep(world, "api")
    delete(file, 4)
    assert remembers(world)


def test_one_that_was_deleted_on_purpose_is_not_kept(world):
    file = talked(world)
    sleep(world, "api")
    delete(file, 2)
    world.ccs("send", "api", "hello").fails(1, "is gone")
    world.new(world.repo("web"))
    assert not file.exists() and list((world.home / ".local/state/ccs/kept").iterdir()) == []


@pytest.mark.parametrize("how", ["kill", "exit"])
def test_nor_is_one_whose_session_was_ended(world, how):
    file = talked(world)
    world.ccs("kill", "api").ok() if how == "kill" else world.exit("api")
    assert file.stat().st_nlink == 1

"""The server is killed at each step of each changing verb in turn, and the same command is given again."""

import itertools

import pytest

from support import World, new_id, until
from support.accounts import say, sleep

OPTIONS = ["--arg=--disallowedTools=Bash", "--env", "A=1", "--label", "a=b"]


def started(world, target=None):
    session = world.new(target or world.repo("api"), *OPTIONS, "--", "the task")
    world.ccs("wait", session["slug"]).ok()
    return session["slug"]


def new(world):
    return ["new", world.repo("api"), "--session-id", new_id(), *OPTIONS, "--", "the task"]


def new_worktree(world):
    world.repo("api")
    return ["new", "api@fix", *OPTIONS, "--", "the task"]


def new_scratch(world):
    return ["new", "--tmp", "--session-id", new_id(), *OPTIONS, "--", "the task"]


def wake(world):
    sleep(world, started(world))
    return ["new", "api"]


def reap(world):
    started(world)
    return ["reap", "--idle", "1ms", "--yes"]


def restore(world):
    started(world)
    world.reboot()
    return ["restore", "--last", "--yes"]


def restore_by_name(world):
    world.ccs("kill", started(world)).ok()
    return ["restore", "api", "--yes"]


def promote(world):
    return ["promote", started(world, "--tmp"), "kept"]


def adopt(world):
    place = world.directory("app")
    world.export(A="1")
    entry = world.outside_claude(place, "--disallowedTools", "Bash", "--", "the task")
    world.export(A="2")
    world.write(".bash_profile", "export A=1")
    until(lambda: world.turns(entry["sessionId"]))
    world.wait_status(entry["pid"])
    return ["adopt", place]


def kill(world):
    return ["kill", started(world)]


def hub_restart(world):
    world.export(CCS_REMOTE_CONTROL="off")
    world.ccs("hub", "up", env={"A": "1", "CCS_CLAUDE_ARGS": "--disallowedTools Bash"}).ok()
    say(world, "hub", "the task")
    return ["hub", "restart", "--resume"]


@pytest.mark.parametrize(
    "verb",
    [new, new_worktree, new_scratch, wake, reap, restore, restore_by_name, promote, adopt, kill, hub_restart],
)
def test_a_repeat_finishes_the_work(verb):
    for step in itertools.count(1):
        with World() as world:
            command = verb(world)
            countdown = world.write("countdown", "." * step)
            first = world.ccs(*command, env={"CCS_FAILPOINT": f"#:{countdown}"})
            has_crashed = not countdown.read_text()
            countdown.write_text("")
            if not has_crashed:
                assert first.ok() and step > 3
                return

            again = world.ccs(*command)
            if verb is kill:
                assert again.code == 0 or "not found" in again.err, again
                assert world.ls() == {} and world.ccs("restore", "--last", "--json").json["ready"] == []
                world.ccs("restore", "api", "--yes").ok()
            else:
                assert again.code == 0, f"step {step}: {again}"
            [(slug, row)] = world.ls().items()
            assert (row["status"] == "asleep") == (verb is reap), f"step {step}: {row}"
            assert row["labels"] == ({} if verb in (adopt, hub_restart) else {"a": "b"}), f"step {step}"
            say(world, slug, "again")
            assert world.prompts()[-1]["history"] == world.messages() == ["the task", "again"], f"step {step}"
            launch = world.launches()[-1]
            assert "--disallowedTools" in launch["argv"] and launch["env"]["A"] == "1", f"step {step}"
            assert len(world.registry()) == 1

"""Which variables a session has: at its start, after a sleep and after a reboot."""

import os
import shutil

import pytest

from support import find, need, until
from support.accounts import sleep
from support.processes import read


def last(world):
    return world.launches()[-1]["env"]


def used(world, name, *args, **options):
    world.new(world.repo(name), *args, "--", "hello", **options)
    world.ccs("wait", name).ok()


def test_each_session_has_its_own_callers_variables(world):
    world.new(world.repo("shop"), env={"DB": "prod", "SHOP": "1", "odd.name": "a'b\n$c", "KITTY_PID": "7"})
    shop = last(world)
    assert (shop["DB"], shop["odd.name"]) == ("prod", "a'b\n$c") and "KITTY_PID" not in shop
    assert (shop["TMUX_PANE"], shop["PWD"]) == (world.pane("shop"), world.ls()["shop"]["path"])
    world.new(world.repo("blog"), env={"DB": "test"})
    assert last(world)["DB"] == "test" and "SHOP" not in last(world)
    assert "DB=" not in world.tmux("show-environment", "-g")

    sleep(world, "shop", env={"DB": "reaper's"})
    world.new("shop", env={"DB": "test", "BLOG": "1", "SSH_AUTH_SOCK": "/new/agent"})
    assert last(world) == {**shop, "SSH_AUTH_SOCK": "/new/agent"}


def test_the_shell_after_claude_has_them_too(world):
    world.new(world.repo("api"), env={"DB": "prod"})
    world.exit("api")
    world.type("api", "echo is-$DB")
    world.expect("api", "is-prod")


def test_only_a_caller_without_a_terminal_gets_the_tmux_servers(world):
    stale = {"FROM_TMUX": "1", "CCS_SCRATCH_SLOTS": "1", "CLAUDE_CONFIG_DIR": "/stale", "INVOCATION_ID": "1"}
    world.start_pane("first", "sleep 9999", env={**stale, "DB": "tmux's"})
    world.new("--tmp")
    assert not last(world).keys() & stale.keys()
    world.new("--tmp", env={"TERM": None, "DB": "own"})
    assert (last(world).keys() & stale.keys(), last(world)["DB"]) == ({"FROM_TMUX"}, "own")


def test_after_a_reboot_values_are_gathered_again(world):
    used(
        world, "api", "--env", "GIVEN=kept", env={"SAME": "1", "OF_SHELL": "2", "LOST": "3", "DISPLAY": ":1"}
    )
    world.write(".bash_profile", "echo Welcome; export OF_SHELL=2\n")
    world.reboot()
    restorer = {
        "SAME": "1",
        "OF_SHELL": "other",
        "LOST": "other",
        "GIVEN": "other",
        "EXTRA": "1",
        "DISPLAY": ":2",
    }
    result = world.ccs("restore", "--last", "--yes", env=restorer).ok()
    found = {name: last(world).get(name) for name in restorer}
    assert found == {
        "SAME": "1",
        "OF_SHELL": "2",
        "LOST": None,
        "GIVEN": "kept",
        "EXTRA": None,
        "DISPLAY": ":2",
    }
    assert "api is without LOST," in result.err


@pytest.mark.parametrize("step", [None, "launch-prepared", "launch-started"])
def test_no_inherited_value_is_on_disk_or_in_a_command_line(world, step):
    secret = f"s3cret-{world.root.name}"
    env = {"TOKEN": secret, "CCS_TOKEN": secret, "CCS_FAILPOINT": step}
    result = world.ccs("new", world.repo("api"), "--env", "GIVEN=given-value", env=env)
    if not step:
        assert last(world)["TOKEN"] == secret
        sleep(world, "api")
    assert secret not in result.out + result.err and "given-value" not in result.out + result.err
    assert not [pid for pid in world.processes() if secret.encode() in read(pid, "cmdline")]
    files = [path for path in find(world.root, "*") if path.is_file() and ".standin" not in path.parts]
    assert [path for path in files if not path.is_symlink() and secret.encode() in path.read_bytes()] == []
    [holder] = [path for path in files if not path.is_symlink() and b"given-value" in path.read_bytes()]
    assert holder.parent == world.home / ".local/state/ccs/specs" and holder.stat().st_mode & 0o077 == 0


@pytest.fixture
def direnv(world):
    """Return a function that gives a repository an .envrc, and one that runs ccs in a shell that has loaded it."""
    need(shutil.which("direnv"), "direnv")
    (world.bin / "direnv").symlink_to(shutil.which("direnv"))

    def project(name, lines, allowed=True):
        repo = world.repo(name, {".envrc": lines})
        if allowed:
            world.run("direnv", "allow", repo).ok()
        return repo

    def inside(repo, *args):
        return world.run(
            "bash", "-c", 'eval "$(direnv export bash)" && ccs "$@"', "bash", *args, cwd=repo
        ).ok()

    return project, inside


def test_direnv_unloads_the_callers_directory_and_loads_the_sessions(world, direnv):
    project, inside = direnv
    shop = project("shop", "export DB=prod SHOP=1\nPATH_add shop-bin")
    project("blog", "export DB=test")
    inside(shop, "new", "blog", "--", "hello")
    assert last(world)["DB"] == "test" and "SHOP" not in last(world)
    assert "shop-bin" not in last(world)["PATH"] + world.tmux("show-environment", "-g")
    inside(shop, "new", "--tmp", "--env", "A=1")
    assert not last(world).keys() & {"DB", "SHOP"}

    until(lambda: world.turns(world.ls()["blog"]["sessionId"]))
    world.reboot()
    assert "without" not in inside(shop, "restore", "blog", "--yes").err
    assert last(world)["DB"] == "test" and "SHOP" not in last(world)


def test_a_blocked_envrc_is_named_and_stays_blocked(world, direnv):
    project, inside = direnv
    shop = project("shop", "export DB=prod\ntouch ran")
    os.unlink(inside(shop, "version") and shop / "ran")
    result = inside(shop, "new", "shop@fix")
    assert ".worktrees/fix/.envrc is blocked" in result.err and "direnv allow" in result.err
    assert "DB" not in last(world) and not (shop / ".worktrees/fix/ran").exists()


def test_the_profile_and_then_env_go_on_top_of_direnv(world, direnv):
    project, _ = direnv
    project("shop", "export A=direnv B=direnv C=direnv")
    world.write(".config/ccs/profiles/p", "B=profile\nC=profile\n")
    world.new("shop", "--profile", "p", "--env", "C=given", env=dict.fromkeys("ABC", "caller"))
    assert [last(world)[name] for name in "ABC"] == ["direnv", "profile", "given"]

"""A session whose claude the caller's registry does not show looks as if it were starting, and may be working."""

import shutil

from support import alive


def test_a_claude_with_another_config_directory_is_neither_replaced_nor_killed(world):
    repo, other = world.repo("api"), world.home / "second account"
    shutil.copytree(world.claude_dir, other)
    shutil.copy(world.trust_file, other)
    theirs = {"CLAUDE_CONFIG_DIR": other}
    world.new(repo, "--", f"HOLD {world.root}/never", env=theirs)
    pid = world.ls(env=theirs)["api"]["pid"]
    assert world.new(repo)["began"] == "found"
    world.ccs("kill", "api").fails(1, "working")
    assert alive(pid)


def test_a_claude_whose_entry_is_gone_is_not_replaced(world):
    repo = world.repo("api")
    world.new(repo)
    world.talk("api", "hello")
    pid = world.entry("api")["pid"]
    (world.claude_dir / f"sessions/{pid}.json").unlink()
    world.ccs("new", repo, env={"CCS_NEW_TIMEOUT": 1}).fails(1, "ccs attach api")
    assert alive(pid)


def test_callers_with_different_config_directories_keep_each_others_records(world):
    theirs = {"CLAUDE_CONFIG_DIR": world.home / "second account"}
    ids = []
    for slug, env in (("api", theirs), ("web", None), ("docs", theirs)):
        ids.append(world.new(world.repo(slug), "--", "hello", env=env)["sessionId"])
        world.ccs("wait", slug, env=env).ok()
        world.ccs("kill", slug, env=env).ok()
    assert [line[:36] for line in (world.config_dir / "launched").read_text().splitlines()] == ids

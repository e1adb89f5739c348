"""Settings, and `ccs config`."""

import re

import pytest

from support.mac import linux_only

KEYS = """PREFIX CLAUDE_BIN TMUX_BIN GIT_BIN LAUNCHCTL_BIN TMUX_GUI SESSIONS_DIR TRUST_FILE SCRATCH_ROOT
SCRATCH_SLOTS SCRATCH_NOTE DONE_NOTE PROJECTS_DIR NEW_TIMEOUT ADOPT_TIMEOUT RESTORE_MAX_AGE
RESTORE_LAST_WINDOW LAUNCHED_FILE MCP_LOG_DIR RESTORE_BOOT_EPOCH DISMISSED_FILE REMOTE_CONTROL HUB_SLUG
HUB_HOME HUB_RC_TIMEOUT HUB_BACKOFF_WINDOW HUB_BACKOFF_MAX HUB_AUTOSTART HUB_AGENT_LABEL HUB_AGENT_INTERVAL"""


def settings(world, **env):
    found = world.ccs("config", "--json", env=env).ok().json["settings"]
    return {key.removeprefix("CCS_"): (item["value"], item["source"]) for key, item in found.items()}


def test_defaults(world):
    report = world.ccs("config", "--json").ok().json
    assert list(report) == ["configFile", "configFileExists", "settings"]
    assert (report["configFile"], report["configFileExists"]) == (str(world.config_dir / "config"), False)
    found = settings(world)
    assert [key for key in found if key in KEYS.split()] == KEYS.split()
    assert {source for _, source in found.values()} == {"default"}
    expected = {
        "PREFIX": "cc/",
        "CLAUDE_BIN": "claude",
        "TMUX_GUI": "auto",
        "SESSIONS_DIR": world.claude_dir / "sessions",
        "TRUST_FILE": world.trust_file,
        "SCRATCH_ROOT": world.scratch,
        "SCRATCH_SLOTS": 20,
        "PROJECTS_DIR": world.claude_dir / "projects",
        "NEW_TIMEOUT": 30,
        "ADOPT_TIMEOUT": 20,
        "RESTORE_MAX_AGE": 7,
        "RESTORE_LAST_WINDOW": 300,
        "LAUNCHED_FILE": world.config_dir / "launched",
        "MCP_LOG_DIR": world.cache / "claude-cli-nodejs",
        "RESTORE_BOOT_EPOCH": "",
        "DISMISSED_FILE": world.config_dir / "dismissed",
        "REMOTE_CONTROL": "auto",
        "HUB_SLUG": "hub",
        "HUB_HOME": world.home / ".cc-hub",
        "HUB_RC_TIMEOUT": 45,
        "HUB_BACKOFF_WINDOW": 600,
        "HUB_BACKOFF_MAX": 3,
        "HUB_AUTOSTART": "on",
        "HUB_AGENT_LABEL": "local.ccs.hub",
        "HUB_AGENT_INTERVAL": 300,
        "SERVER_IDLE_MS": 5000,
    }
    assert {key: found[key][0] for key in expected} == {key: str(value) for key, value in expected.items()}
    assert "ccs kill --self" in found["DONE_NOTE"][0]


def test_environment_beats_file_beats_default(world):
    world.configure(CCS_PREFIX="file/", CCS_HUB_SLUG="file")
    found = settings(world, CCS_PREFIX="env/")
    assert (found["PREFIX"], found["HUB_SLUG"]) == (("env/", "env"), ("file", "config"))


def test_the_file_format(world):
    text = """
# A comment
  CCS_PREFIX = first/
CCS_PREFIX=last/   # wins
CCS_SCRATCH_NOTE="keep # this = too"  # but not this
CCS_DONE_NOTE='$(touch ran) `touch ran` "quoted"'
CCS_SCRATCH_ROOT="~/my scratch"
CCS_HUB_SLUG=crlf\r
CCS_NEW_TIMEOUT=
CCS_SCRATCH_SLOTS=3"""
    world.write(world.config_dir / "config", text)
    found = {key: value for key, (value, _) in settings(world).items()}
    assert found["PREFIX"] == "last/"
    assert found["SCRATCH_NOTE"] == "keep # this = too"
    assert found["DONE_NOTE"] == '$(touch ran) `touch ran` "quoted"'
    assert found["SCRATCH_ROOT"] == str(world.home / "my scratch")
    assert (found["HUB_SLUG"], found["NEW_TIMEOUT"], found["SCRATCH_SLOTS"]) == ("crlf", "30", "3")
    assert not (world.home / "ran").exists()


def test_an_empty_value_disables_a_note(world):
    world.configure(CCS_DONE_NOTE="")
    found = settings(world, CCS_SCRATCH_NOTE="")
    assert found["DONE_NOTE"][0] == found["SCRATCH_NOTE"][0] == ""


def test_strange_lines_warn_once_with_their_place(world):
    path = world.write(world.config_dir / "config", "CCS_PREFIX=x/\nCCS_JQ_BIN=jq\nnonsense\n")
    for verb in ("config", "ls"):
        err = world.ccs(verb, "--json").ok().err
        assert err.count("config:2") == err.count("config:3") == err.count("CCS_JQ_BIN") == 1
    assert "warnings" not in world.ccs("config", "--json").json
    path.unlink()
    path.mkdir()
    assert "config" in world.ccs("ls").ok().err


@linux_only("XDG cache directory")
def test_where_the_files_are(world):
    world.write("xdg/ccs/config", "CCS_PREFIX=xdg/")
    found = settings(world, XDG_CONFIG_HOME=world.home / "xdg", XDG_CACHE_HOME=world.home / "cache")
    assert found["PREFIX"][0] == "xdg/"
    assert found["LAUNCHED_FILE"][0] == str(world.home / "xdg/ccs/launched")
    assert found["MCP_LOG_DIR"][0] == str(world.home / "cache/claude-cli-nodejs")
    assert settings(world, CCS_CONFIG_FILE=world.write("own", "CCS_PREFIX=own/"))["PREFIX"][0] == "own/"
    found = settings(world, CLAUDE_CONFIG_DIR=world.home / "c")
    paths = [found[key][0] for key in ("SESSIONS_DIR", "PROJECTS_DIR", "TRUST_FILE")]
    assert paths == [str(world.home / "c" / name) for name in ("sessions", "projects", ".claude.json")]


def test_the_table(world):
    lines = world.ccs("config").ok().out.splitlines()
    assert lines[0].split() == ["KEY", "VALUE", "SOURCE"]
    assert ["CCS_SCRATCH_ROOT", "~/.cc-scratch", "default"] in [re.split(" {2,}", line) for line in lines]
    assert "~/.config/ccs/config" in lines[-1]


@pytest.mark.parametrize(
    "setting",
    [
        "CCS_REMOTE_CONTROL=maybe",
        "CCS_HUB_AUTOSTART=yes",
        "CCS_HUB_SLUG=tmp",
        "CCS_HUB_SLUG=a.b",
        "CCS_NEW_TIMEOUT=-1",
        "CCS_SCRATCH_SLOTS=1.5",
        "CCS_RESTORE_BOOT_EPOCH=soon",
        "CCS_SERVER_IDLE_MS=long",
    ],
)
def test_an_invalid_setting_stops_every_verb_but_config_prints_first(world, setting):
    key, value = setting.split("=")
    for args in ("new --tmp", "ls", "agents", "resolve .", "trust .", "kill a", "attach a"):
        assert world.ccs(*args.split(), env={key: value}).fails(2, key).out == ""
    assert (
        world.ccs("config", "--json", env={key: value}).fails(2, key).json["settings"][key]["value"] == value
    )
    assert not world.scratch.exists()


def test_a_huge_timeout_is_no_crash(world):
    assert world.new("--tmp", env={"CCS_NEW_TIMEOUT": 2**64 - 1})["created"]


def test_a_byte_that_is_not_utf8_spoils_only_its_own_line(world):
    world.config_dir.mkdir(parents=True)
    (world.config_dir / "config").write_bytes(b"# caf\xe9\nCCS_PREFIX=my/\nCCS_HUB_HOME=/caf\xe9\n")
    (warning,) = world.ccs("config").ok().err.splitlines()
    assert "config:3" in warning and "UTF-8" in warning
    assert (settings(world)["PREFIX"], settings(world)["HUB_HOME"][1]) == (("my/", "config"), "default")


def test_such_a_byte_in_the_launched_file_hides_no_other_conversation(world):
    place = world.directory("api")
    conversation = world.write_transcript(place, "hello")
    world.config_dir.mkdir(parents=True)
    lines = b"11111111-1111-4111-8111-111111111111\t/caf\xe9\n" + f"{conversation}\t{place}\n".encode()
    (world.config_dir / "launched").write_bytes(lines)
    assert [item["sessionId"] for item in world.ccs("restore", "--json").ok().json["ready"]] == [conversation]

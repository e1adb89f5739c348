"""A session comes back as it was: every way of starting again, crossed with all that must survive it."""

import json
import os
import shlex
import signal
from pathlib import Path
from types import SimpleNamespace

import pytest

from support import alive, environ, new_id, until
from support.accounts import record, say, second_account, sleep
from support.processes import read

DENY_RM = json.dumps({"permissions": {"allow": ["Bash"], "deny": ["Bash(rm:*)"]}})
# Whoever starts it again has another project's variables, the usual account and another umask.
STRANGER = {"PROJECT": "other", "LEAK": "1"}
MARKER = 'echo $PPID >"$1"; exec cat >/dev/null'


def with_umask(world, *command, env):
    return world.run("sh", "-c", 'umask 027 && exec "$@"', "sh", *command, env=env).ok()


def begin(world, how, keep_awake):
    """Start a session that has everything, and return what it takes to check that."""
    place, added = world.directory("app"), world.directory("added-lib")
    account = second_account(world)
    # After a reboot, only a login shell still has the value.
    world.write(".bash_profile", (world.home / ".bash_profile").read_text() + "export PROJECT=mine\n")
    marker = world.root / "mcp-parent"
    servers = {"mcpServers": {"m": {"command": "sh", "args": ["-c", MARKER, "sh", str(marker)]}}}
    flags = ["--settings", str(world.write("deny.json", DENY_RM)), "--add-dir", str(added)]
    flags += ["--mcp-config", str(world.write("mcp.json", json.dumps(servers)))]
    choices = ["--model", "sonnet", "--effort", "low", "--permission-mode", "acceptEdits"]
    env = {**account, "PROJECT": "mine", "MCP_TIMEOUT": "200"}
    world.export(MCP_TIMEOUT="200")
    own = SimpleNamespace(
        slug="app", account=account, marker=marker, labels={}, keep_awake=False, given=False
    )
    if how == "by hand":
        command = f"umask 027; exec claude {shlex.join(flags + choices)}"
        pane = world.start_pane("mine", command, cwd=place, env=env)
        until(lambda: list(Path(account["CLAUDE_CONFIG_DIR"]).glob("sessions/*.json")), "claude to start")
        world.expect(pane, "accept edits on")
        world.type(pane, "remember the heron")
        world.expect(pane, "echo: remember the heron")
        until(lambda: [row["status"] for row in world.ccs("agents", "--json", env=account).json] == ["idle"])
        return own
    if how == "hub":
        world.configure(CCS_REMOTE_CONTROL="off")
        with_umask(world, "ccs", "hub", "up", env={**env, "CCS_CLAUDE_ARGS": shlex.join(flags + choices)})
        own.slug = "hub"
    else:
        options = [
            *choices,
            *(f"--arg={flag}" for flag in flags),
            "--env",
            "GIVEN=s3cret",
            "--label",
            "task=7",
        ]
        options += ["--keep-awake"] * keep_awake
        target = "--tmp" if how == "scratch" else place
        own.slug = with_umask(world, "ccs", "new", target, *options, env=env).json["slug"]
        own.labels, own.keep_awake, own.given = {"task": "7"}, keep_awake, True
    say(world, own.slug, "remember the heron")
    return own


def stranger(world, *args):
    return world.ccs(*args, env=STRANGER).ok()


def crash(world, slug):
    world.kill(world.ls()[slug]["pid"])
    until(lambda: world.ls()[slug]["status"] == "stopped")


def by_send(world, own):
    sleep(world, own.slug, env=STRANGER)


def by_new(world, own):
    sleep(world, own.slug, env=STRANGER)
    assert stranger(world, "new", "work/app").json["began"] == "resumed"


def by_enter(world, own):
    sleep(world, own.slug, env=STRANGER)
    world.expect(own.slug, "press Enter")
    world.keys(own.slug, "Enter")
    until(lambda: world.ls()[own.slug]["status"] == "idle")


def after_a_crash(world, own):
    crash(world, own.slug)


def after_clear(world, own):
    before = world.ls()[own.slug]["sessionId"]
    stranger(world, "send", own.slug, "--command", "/clear")
    until(lambda: world.ls()[own.slug]["sessionId"] != before)
    say(world, own.slug, "remember the heron")
    after_a_reboot(world, own)


def after_kill(world, own):
    stranger(world, "kill", own.slug)
    stranger(world, "restore", own.slug, "--yes")


def by_its_id(world, own):
    session_id = stranger(world, "kill", own.slug, "--json").json["sessionId"]
    stranger(world, "new", "work/app", "--session-id", session_id)


def after_a_reboot(world, own):
    world.reboot()
    stranger(world, "restore", "--last", "--yes")


def asleep_across_a_reboot(world, own):
    sleep(world, own.slug)
    after_a_reboot(world, own)


def by_promote(world, own):
    own.slug = stranger(world, "promote", own.slug, "work/kept", "--json").json["slug"]


def by_adopt(world, own):
    stranger_with_account = {**STRANGER, **own.account}
    world.ccs("adopt", "work/app", env=stranger_with_account).ok()


def adopted_and_rebooted(world, own):
    by_adopt(world, own)
    after_a_reboot(world, own)


def by_hub_restart(world, own):
    stranger(world, "hub", "restart", "--resume")


def by_hub_up(world, own):
    crash(world, "hub")
    stranger(world, "hub", "up")
    say(world, "hub", "remember the heron")


# The way, how the session began, and whether it may be kept awake.
WAYS = [
    (by_send, "new", False),
    (by_new, "new", False),
    (by_enter, "new", False),
    (after_a_crash, "new", True),
    (after_clear, "new", True),
    (after_kill, "new", True),
    (by_its_id, "new", True),
    (after_a_reboot, "new", True),
    (asleep_across_a_reboot, "new", False),
    (by_promote, "scratch", True),
    (by_adopt, "by hand", False),
    (adopted_and_rebooted, "by hand", False),
    (by_hub_restart, "hub", False),
    (by_hub_up, "hub", False),
]


@pytest.mark.parametrize(("way", "how", "keep_awake"), WAYS, ids=[way.__name__ for way, *_ in WAYS])
def test_everything_survives(real, way, how, keep_awake):
    own = begin(real, how, keep_awake)
    first = int(until(lambda: own.marker.exists() and own.marker.read_text()))
    way(real, own)
    notes = real.write("notes.txt")
    say(real, own.slug, f"RUN rm {notes}", env=STRANGER)
    row, request = real.ls()[own.slug], real.prompts()[-1]
    variables = environ(row["pid"])
    until(lambda: own.marker.read_text() == f"{row['pid']}\n", "the MCP server to start")
    found = {
        "another process": row["pid"] != first,
        "conversation": "remember the heron" in request["history"],
        "deny rule": notes.exists(),
        "effort": request["effort"] == "low",
        "added directory": "added-lib" in request["context"],
        "mode": "accept edits on" in real.screen(own.slug),
        "model": "sonnet" in request["model"],
        "--env": variables.get("GIVEN") == ("s3cret" if own.given else None),
        "inherited variable": variables.get("PROJECT") == "mine" and "LEAK" not in variables,
        "umask": b"Umask:\t0027" in read(row["pid"], "status"),
        "account": row["transcript"].startswith(own.account["CLAUDE_CONFIG_DIR"])
        and os.path.exists(row["transcript"]),
        "labels": row["labels"] == own.labels,
        "keep-awake": record(real, row["sessionId"]).get("keepAwake", False) == own.keep_awake,
    }
    assert [name for name, holds in found.items() if not holds] == []


def command(world, slug, text, *confirmations):
    """Run a slash command as a person would, pressing Enter at each dialog that it shows."""
    world.type(slug, text)
    for words in confirmations:
        world.expect(slug, words)
        world.answer(slug, "Enter")
    world.wait_status(slug)


def test_what_was_changed_inside_the_session_wins(real):
    added = real.directory("added-lib")
    real.new(real.repo("api"), "--model", "haiku", "--effort", "low", "--permission-mode", "acceptEdits")
    real.talk("api", "hello")
    command(real, "api", "/model opus", "Switch model?")
    real.expect("api", "Set model to")
    command(real, "api", f"/add-dir {added}", "Yes, for this session")
    real.expect("api", "as a working directory")
    command(real, "api", "/effort high")
    real.expect("api", "Set effort level")
    real.keys("api", "BTab")
    real.expect("api", "plan mode on")
    # The commands have also changed the defaults, which must not be what brings the choices back.
    real.write(".claude/settings.json", '{"permissions": {"defaultMode": "acceptEdits"}, "model": "haiku"}')
    for _ in range(2):
        sleep(real, "api")
        say(real, "api", "again")
        request = real.prompts()[-1]
        assert ("opus" in request["model"], request["effort"]) == (True, "high")
        assert str(added).encode() in read(real.ls()["api"]["pid"], "cmdline")
        assert "plan mode on" in real.screen("api")


@pytest.mark.parametrize("used", [True, False])
def test_manual_mode_does_not_come_back_as_a_looser_default(real, used):
    real.write(".claude/settings.json", '{"permissions": {"defaultMode": "plan"}}')
    real.new(real.repo("api"))

    def is_manual():
        before = real.screen("api")
        if "manual mode on" not in before:
            real.keys("api", "BTab")
            until(lambda: real.screen("api").splitlines()[-1] != before.splitlines()[-1])
        return "manual mode on" in real.screen("api")

    real.expect("api", "plan mode on")
    until(is_manual)
    if used:
        real.talk("api", "hello")
    real.write(".claude/settings.json", '{"permissions": {"defaultMode": "acceptEdits"}}')
    sleep(real, "api")
    real.new("api")
    real.expect("api", "manual mode on")


@pytest.mark.parametrize(
    ("recorded", "mode"), [("bypassPermissions", "bypassPermissions"), ("plan", "plan"), (None, "default")]
)
def test_bypass_returns_after_a_crash_only_if_the_record_shows_it(world, recorded, mode):
    repo = world.repo("api")
    session_id = world.new(repo, "--arg=--dangerously-skip-permissions")["sessionId"]
    world.power_cut()
    line = {"type": "permission-mode", "permissionMode": recorded}
    world.write_transcript(repo, "hello", *[line] * bool(recorded), session_id=session_id)
    result = world.ccs("restore", "--last", "--yes").ok()
    argv = world.launches()[-1]["argv"]
    assert argv[argv.index("--permission-mode") + 1] == mode and "--dangerously-skip-permissions" not in argv
    assert ("will ask" in result.err) == (recorded is None)


def test_a_transcript_alone_does_not_switch_permissions_off(world):
    world.write_transcript(
        world.repo("api"), "hello", {"type": "permission-mode", "permissionMode": "bypassPermissions"}
    )
    world.ccs("restore", "api", "--yes").ok()
    assert "bypassPermissions" not in world.launches()[-1]["argv"]


def test_a_wrappers_settings_hooks_and_prompt_all_hold(real):
    hook = {"hooks": [{"type": "command", "command": f"echo >>{real.root}/hooked"}]}
    settings = real.write("w.json", json.dumps({**json.loads(DENY_RM), "hooks": {"SessionStart": [hook]}}))
    wrapper = real.script(
        "wrapper", f'exec claude --settings {settings} --append-system-prompt "Be terse." "$@"'
    )
    real.new(real.repo("api"), env={"CCS_CLAUDE_BIN": wrapper, "CCS_DONE_NOTE": "Say goodbye."})
    cleared = real.clear("api")
    until(lambda: cleared in (real.config_dir / "launched").read_text(), "ccs's own hook")
    notes = real.write("notes.txt")
    for _ in range(2):
        say(real, "api", f"RUN rm {notes}")
        assert notes.exists() and "Be terse." in real.prompts()[-1]["system"]
        assert "Say goodbye." in real.prompts()[-1]["context"]
        sleep(real, "api")
    assert (real.root / "hooked").read_text() == "\n" * 3


def test_options_outlive_clear_and_promote_with_hooks_off(real):
    real.write(
        ".claude/settings.json", '{"disableAllHooks": true, "permissions": {"defaultMode": "default"}}'
    )
    slug = real.new("--tmp", "--keep-awake", "--model", "haiku", "--arg=--disallowedTools=Read")["slug"]
    real.talk(slug, "before")
    real.clear(slug)
    cleared = real.talk(slug, "after")
    real.ccs("promote", slug, "kept").ok()
    say(real, "kept", "again")
    assert "haiku" in real.prompts()[-1]["model"] and "Read" not in real.prompts()[-1]["tools"]
    assert record(real, cleared)["keepAwake"]


def test_a_conversation_that_was_resumed_elsewhere_comes_back_there(real):
    repo = real.repo("api")
    fix = real.new("api@fix")
    real.talk("api--fix", "in the worktree")
    real.ccs("kill", "api--fix").ok()
    real.new(repo)
    real.type("api", f"/resume {fix['sessionId']}")
    launched = real.config_dir / "launched"
    until(lambda: record(real, fix["sessionId"])["fate"] == "running", "the hook")
    until(lambda: f"{fix['sessionId']}\t{fix['path']}\t" in launched.read_text(), "its directory")
    real.reboot()
    assert [item["action"] for item in real.ccs("gc", "--json").ok().json["items"]] == ["keep"]
    real.ccs("restore", "--last", "--yes").ok()
    assert [(row["sessionId"], row["path"]) for row in real.ls().values()] == [
        (fix["sessionId"], fix["path"])
    ]


def test_a_session_whose_spec_is_gone_is_refused(world):
    session_id = world.new(world.repo("api"), "--arg=--disallowedTools=Bash", "--", "hello")["sessionId"]
    world.ccs("wait", "api").ok()
    sleep(world, "api")
    spec = world.home / f".local/state/ccs/specs/{session_id}.json"
    kept = spec.read_text()
    for damage in (spec.unlink, lambda: spec.write_text(kept[:-9])):
        damage()
        assert (
            world.ccs("send", "api", "--json", "hi").fails(1, spec.name).json["error"]["code"]
            == "options-lost"
        )
    assert len(world.launches()) == 1


@pytest.mark.parametrize("step", ["launch-prepared", "launch-started"])
def test_a_crash_during_the_launch_loses_no_option(world, step):
    repo, session_id = world.repo("api"), new_id()
    args = ["new", repo, "--session-id", session_id, "--arg=--disallowedTools=Bash", "--env", "A=1"]
    world.ccs(*args, env={"CCS_FAILPOINT": step}).fails()
    world.ccs(*args).ok()
    world.talk("api", "hello")
    pid = world.ls()["api"]["pid"]
    world.kill(pid, number=signal.SIGTERM)
    world.ccs("send", "api", "again", env={"CCS_FAILPOINT": ""}).ok()
    last = world.launches()[-1]
    assert not alive(pid) and "--disallowedTools" in last["argv"] and last["env"]["A"] == "1"


def test_an_added_directory_that_would_stop_the_wake_is_named(world):
    gone, untrusted = world.directory("gone"), world.directory("untrusted", trusted=False)
    world.new(world.repo("api"), f"--arg=--add-dir={gone}", f"--arg=--add-dir={untrusted}", "--", "hello")
    world.ccs("wait", "api").ok()
    sleep(world, "api")
    gone.rmdir()
    result = world.ccs("new", "api").ok()
    assert "work/gone is left out" in result.err and "ccs trust ~/work/untrusted" in result.err
    assert "--add-dir" not in world.launches()[-1]["argv"]
    world.trust(untrusted)
    sleep(world, "api")
    world.new("api")
    assert str(untrusted) in world.launches()[-1]["argv"]

"""`ccs doctor --live`."""

import json
import signal

import pytest

from support import find, until
from support.mac import pretend_mac

STEPS = "start registry process input-box typing clear hooks file-events end restart hang-up"


def state(world):
    """Return what the check must leave as it is."""
    files = [path for path in find(world.root, "*") if path.is_file() or path.name.startswith("ccs-live")]
    # These are the tests' own, or what any start of Claude Code changes.
    others = (
        "/.standin/",
        "/.launchd/",
        "/backups/",
        "/dconf/",
        "/applications/",
        "/api.jsonl",
        "/history.jsonl",
        "/.claude.json",
    )
    history = world.claude_dir / "history.jsonl"
    return {
        "files": {path for path in files if not any(part in str(path) for part in others)},
        "folders": set(find(world.root, "*ccs-live*")),
        "projects": json.loads(world.trust_file.read_text())["projects"],
        "history": history.read_text() if history.exists() else "",
        "processes": set(world.processes()),
    }


def live(world, code, **env):
    before = state(world)
    result = world.ccs("doctor", "--live", "--json", env=env)
    assert (result.code, result.json["ok"]) == (code, code == 0), problems(result.json["findings"])
    after = state(world)
    assert after.pop("files") == before.pop("files")
    assert after == before
    return result.json["findings"]


def problems(findings):
    return {finding["check"]: finding for finding in findings if finding["level"] == "problem"}


def test_every_step_passes_without_the_model_and_nothing_is_left(either):
    either.write(".tmux.conf", f"run-shell 'touch {either.home}/read'\n")
    either.write(".claude/history.jsonl", '{"display":"mine","project":"/work"}\n')
    either.directory("trusted")
    checks = [finding["check"] for finding in live(either, 0) if finding["check"].startswith("live")]
    assert checks == [f"live-{step}" for step in STEPS.split()]
    assert either.prompts() == [] and not (either.root / "api.jsonl").exists()
    assert either.is_real or len(either.launches()) == 2


def test_it_passes_with_a_macs_habits(world):
    live(pretend_mac(world), 0)


def test_the_users_own_sessions_and_server_are_untouched(world):
    world.configure(CCS_SERVER_IDLE_MS=600_000)
    world.new(world.directory("doctor"))
    before, record = world.ls(), (world.config_dir / "launched").read_text()
    live(world, 0, TMUX=world.tmux("display-message", "-p", "#{socket_path},#{pid},0"), TMUX_PANE="%0")
    assert (world.ls(), (world.config_dir / "launched").read_text()) == (before, record)


@pytest.mark.parametrize(
    ("fault", "value", "check", "words"),
    [
        ("exit_at_start", "Error: broken", "live-start", "Error: broken"),
        ("first_run", True, "live-start", "set up"),
        ("never_register", True, "live-start", "did not register"),
        ("register_when", "/nonexistent", "live-start", "did not register"),
        (
            "never_register",
            f"{'─' * 80}\n❯\u00a0\n{'─' * 80}\n  ? for shortcuts",
            "live-registry",
            "no usable entry",
        ),
        ("no_status", True, "live-registry", "no status"),
        ("other_box", True, "live-input-box", "does not recognise"),
        ("ignore_paste", True, "live-typing", "pasted text"),
        ("no_hooks", True, "live-hooks", "did not report"),
        ("ignore_sigterm", True, "live-end", "still running"),
        ("stubborn_child", True, "live-end", "sleep"),
        ("ignore_sighup", True, "live-hang-up", "still running"),
        ("logged_out", True, "login", "not logged in"),
    ],
    ids=lambda value: str(value)[:16],
)
def test_each_fault_is_named_by_its_step(world, fault, value, check, words):
    world.standin(**{fault: value})
    found = problems(live(world, 1, CCS_NEW_TIMEOUT=4, CCS_COMMAND_TIMEOUT=3))
    assert list(found) == [check]
    assert words in found[check]["detail"] and found[check]["remedy"]


@pytest.mark.parametrize(
    ("settings", "env", "cause"),
    [
        ({"disableAllHooks": True}, {}, "disableAllHooks in"),
        ({"enabledPlugins": {"ccs@inline": False}}, {}, "enabledPlugins in"),
        ({}, {"CCS_CLAUDE_ARGS": "--safe-mode"}, "--safe-mode"),
        ({}, {"CLAUDE_CODE_SIMPLE": "1"}, "CLAUDE_CODE_SIMPLE"),
    ],
)
def test_what_doctor_says_switches_hooks_off_does(real, settings, env, cause):
    real.write(".claude/settings.json", json.dumps({"permissions": {"defaultMode": "default"}, **settings}))
    findings = live(real, 1, **env)
    assert list(problems(findings)) == ["live-hooks"]
    [noted] = [finding for finding in findings if finding["check"] == "hooks"]
    assert noted["level"] == "note" and cause in noted["detail"]


def test_ctrl_c_leaves_nothing(world):
    world.standin(never_register=True, ignore_sigterm=True, ignore_sighup=True)
    before = state(world)
    doctor = world.spawn("ccs", "doctor", "--live", env={"CCS_NEW_TIMEOUT": 9999})
    until(world.launches)
    doctor.send_signal(signal.SIGINT)
    assert "interrupted" in world.finish(doctor).fails(1).out
    assert state(world) == before


def test_its_tmux_server_does_not_outlive_a_killed_doctor(world):
    world.standin(never_register=True)
    doctor = world.spawn("ccs", "doctor", "--live", env={"CCS_NEW_TIMEOUT": 9999})
    until(world.launches)
    doctor.kill()
    doctor.wait()
    until(
        lambda: set(world.processes()) == set(world.processes("ccsd")) and not find(world.root, "ccs-live-*")
    )


def test_a_tmux_that_insists_on_the_users_server_is_refused(world):
    world.new("--tmp")
    socket = world.tmux("display-message", "-p", "#{socket_path}")
    wrapper = world.script("my-tmux", f'exec tmux -S {socket} "$@"')
    world.kill_server()
    assert "does not use the socket" in problems(live(world, 1, CCS_TMUX_BIN=wrapper))["live-start"]["detail"]

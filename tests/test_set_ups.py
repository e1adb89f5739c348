"""One thing about a user's Claude Code or tmux is changed at a time, and a session lives its whole life.

To check a new release of Claude Code, set CLAUDE_RIG_VERSION and CCS_TEST_SWEEP=all, and run this file.
"""

import json
import os

import pytest

from support.basics import until
from support.talking import bind, hooks, put_to_sleep, settle, start

COMMAND = {"type": "command", "command": "printf 'first line\\n$ ❯ ─── second line'"}


# These change the box or its keys, and so run every time.
USUAL = {
    "screen reader": {"settings": {"axScreenReader": True}},
    "not full screen": {"settings": {"tui": "default"}},
    "enter is a newline": {"keys": {"enter": "chat:newline", "meta+enter": "chat:submit"}},
    "own keys only": {
        "keys": {
            **{"enter": None, "ctrl+x enter": None, "ctrl+j": "chat:submit"},
            **{"escape": None, "ctrl+q": "chat:cancel", "ctrl+u": "chat:stash", "ctrl+k": None},
        }
    },
}
SETTINGS = [
    {"editorMode": "vim"},
    {"editorMode": "vim", "vimInsertModeRemaps": {"jk": "<Esc>"}},
    {"tui": "fullscreen"},
    {"theme": "light-ansi"},
    {"viewMode": "focus"},
    {"verbose": True},
    {"statusLine": COMMAND},
    {"statusLine": COMMAND, "axScreenReader": True},
    {"statusLine": {**COMMAND, "hideVimModeIndicator": True}, "editorMode": "vim"},
    {"showTurnDuration": False},
    {"prefersReducedMotion": True, "spinnerTipsEnabled": False},
    {"companyAnnouncements": ["──────────── Enter to confirm"]},
    {"outputStyle": "Explanatory", "language": "japanese"},
    {"promptSuggestionEnabled": True},
    {"voiceEnabled": True},
    {"autoScrollEnabled": False},
    {"disableAllHooks": True},
    {"disableAgentView": True},
    {"permissions": {"defaultMode": "plan"}},
    {"permissions": {"defaultMode": "acceptEdits"}},
    {"permissions": {"defaultMode": "dontAsk"}},
    {"cleanupPeriodDays": 1},
    hooks("Stop", "sleep 1"),
    hooks("UserPromptSubmit", "echo some context"),
    hooks("SessionStart", "sleep 3"),
    hooks("SessionEnd", "sleep 1"),
]
VARIABLES = [
    "NO_COLOR=1",
    "CLAUDE_CODE_ACCESSIBILITY=1",
    "CLAUDE_CODE_NATIVE_CURSOR=1",
    "CLAUDE_CODE_NO_FLICKER=0",
    "CLAUDE_CODE_DISABLE_ALTERNATE_SCREEN=1",
    "CLAUDE_CODE_DISABLE_MOUSE=1",
    "CLAUDE_CODE_DISABLE_TERMINAL_TITLE=1",
    "CLAUDE_CODE_DISABLE_FILE_CHECKPOINTING=1",
    "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS=1",
    "CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS=1",
    "CLAUDE_CODE_HIDE_CWD=1",
    "CLAUDE_CODE_RESUME_INTERRUPTED_TURN=1",
    "CLAUDE_CODE_SAFE_MODE=1",
    "CLAUDE_CODE_SIMPLE=1",
    "CLAUDE_CODE_SHELL_PREFIX=/usr/bin/env",
    "CLAUDE_AX_SCREEN_READER=1",
    "IS_DEMO=1",
    "LANG=C",
]
RARE = {
    **{json.dumps(settings)[:70]: {"settings": settings} for settings in SETTINGS},
    **{variable: {"env": dict([variable.split("=")])} for variable in VARIABLES},
}
SET_UPS = {**USUAL, **(RARE if os.environ.get("CCS_TEST_SWEEP") == "all" else {})}

TMUX = {
    "an option that tmux no longer knows": "set -g utf8 on\nset -g mode-mouse on",
    "exit-unattached": "set -s exit-unattached on",
    "destroy-unattached": "set -g destroy-unattached on",
    "a session of its own": "new-session -d -s main",
    "sensible": "set -s escape-time 0\nset -g history-limit 50000\nset -g focus-events on\nset -g status-keys emacs\n"
    "set -g default-terminal screen-256color\nsetw -g aggressive-resize on\nset -g default-command 'exec bash -l'",
    "oh my tmux": "set -g prefix2 C-a\nset -g base-index 1\nsetw -g pane-base-index 1\nset -g renumber-windows on\n"
    "setw -g automatic-rename on\nset -g set-titles on\nset -g monitor-activity on\nset -g mouse on\nsetw -g mode-keys vi",
    "extended keys": "set -s extended-keys on\nset -s set-clipboard on\nset -g pane-border-status top",
    "a navigator's root keys": "bind -n C-j select-pane -D\nbind -n C-k select-pane -U\nbind -n Enter kill-pane",
    "a plugin that prints or is missing": "run-shell 'echo loaded'\nrun '~/.tmux/plugins/tpm/tpm'",
    "a sidebar in each session": "set-hook -g after-new-session 'split-window -hb -l 20'",
    "logging": "set-hook -g after-new-session 'pipe-pane \"cat >/dev/null\"'\nset -g buffer-limit 1",
    "panes that remain": "set -g remain-on-exit on\nsetw -g alternate-screen off\nsetw -g synchronize-panes on",
}


def live(world):
    """Take a session through new, wait, send, interrupt, reap, a wake and restore."""

    def reply(text):
        assert (
            world.ccs("send", "api", "--wait", "--timeout", "50s", text).ok().out.strip() == f"echo: {text}"
        )

    session = start(world, "api", "--", "first")
    assert world.ccs("wait", "api", "--timeout", "50s").ok().out.split() == ["api", "done"]
    long = "\n".join(f"line {number} jk" for number in range(130))
    reply(long)
    world.ccs("send", "api", "SLEEP 600\nat length").ok()
    assert world.ccs("interrupt", "api", "--json").ok().json["ended"] == "turn"
    reply("after the interruption")

    pane = world.entry("api")["tmux"].rpartition(".")[2]
    world.tmux("set-buffer", "a draft", ";", "paste-buffer", "-p", "-t", pane)
    world.expect(pane, "a draft")
    world.ccs("send", "api", "never").fails(1, "has a draft")
    world.tmux("set-buffer", "\x03", ";", "paste-buffer", "-t", pane)
    put_to_sleep(world)
    reply("after the sleep")

    world.reboot()
    world.ccs("restore", "--last", "--yes").ok()
    reply("after the reboot")
    assert world.entry("api")["sessionId"] == session["sessionId"]
    said = [text.strip() for text in world.prompts()[-1]["history"] if "SLEEP" not in text]
    assert said == ["first", long, "after the interruption", "after the sleep", "after the reboot"]


@pytest.mark.parametrize("name", SET_UPS)
def test_claude_code(real, name):
    set_up = SET_UPS[name]
    settle(real, **set_up.get("settings", {}))
    bind(real, set_up.get("keys", {}))
    real.export(**set_up.get("env", {}))
    live(real)


@pytest.mark.parametrize("name", TMUX)
def test_tmux(world, name):
    world.write(".tmux.conf", TMUX[name] + "\n")
    live(world)


def test_a_stash_is_kept_however_narrow_the_pane(real):
    start(real)
    real.talk("api", "earlier")
    real.keys("api", "a draft")
    real.expect("api", "a draft")
    real.keys("api", "C-s")
    real.expect("api", "stashed")
    for columns in (14, 12, 5):
        real.tmux("resize-window", "-t", "=cc/api:", "-x", columns, "-y", 24)
        until(lambda columns=columns: f"\n{'─' * columns}\n❯" in real.screen("api"))
        until(lambda: "stash" in real.ccs("reap", "--idle", "1s", "--yes").ok().out)
        assert real.ls()["api"]["status"] == "idle"

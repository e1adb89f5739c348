"""What claude is started with: arguments, environment and pane, whatever the user's shell and tmux."""

import shutil

import pytest

from support import environ, find, need, until
from support.processes import read

HOSTILE = "a b 'q' \"d\" $HOME `touch ran` $(touch ran) #(touch ran) #S #[x] \\ ! *\tt\nn;"
PARENT = {
    "CLAUDECODE": "1",
    "CLAUDE_PID": "1",
    "CLAUDE_CODE_SESSION_ID": "73888a43-4042-4d5e-8fb9-557f69cf5225",
    "CLAUDE_CODE_CHILD_SESSION": "1",
    "CLAUDE_CODE_ENTRYPOINT": "claude-desktop",
    "CLAUDE_CODE_MESSAGING_SOCKET": "/nowhere",
    "CLAUDE_CODE_MESSAGING_TOKEN": "secret",
    "CLAUDE_EFFORT": "low",
    "AI_AGENT": "claude",
    "GIT_EDITOR": "true",
}


def arguments(world):
    """Return the last launch's arguments, without the hooks that ccs adds."""
    argv = world.launches()[-1]["argv"]
    at = argv.index("--plugin-dir")
    return [word for word in argv[:at] + argv[at + 2 :] if word != "--"]


def test_arguments(world):
    world.configure(CCS_SCRATCH_NOTE="scratch", CCS_DONE_NOTE="done")
    note = "--append-system-prompt"
    cases = [
        ([world.repo("a")], {}, [note, "done"]),
        (["--tmp", "--", "two", "words"], {}, [note, "scratch\n\ndone", "two words"]),
        (["--tmp"], {"CCS_DONE_NOTE": ""}, [note, "scratch"]),
        ([world.repo("b")], {"CCS_DONE_NOTE": ""}, []),
        ([world.repo("c")], {"CCS_REMOTE_CONTROL": "on"}, ["--remote-control", "c", note, "done"]),
    ]
    for args, env, expected in cases:
        session = world.new(*args, env=env)
        assert arguments(world) == ["--session-id", session["sessionId"], *expected]


def test_the_model_and_the_notes_reach_the_api(real):
    real.new("--tmp", "--model", "claude-haiku-4-5", "--", "hello", env={"CCS_DONE_NOTE": "Say goodbye."})
    [request] = until(real.api_log)
    assert "haiku" in request["model"]
    assert "Say goodbye." in request["context"]


PROMPTS = {
    "hostile": HOSTILE,
    "dash": "--version is what I ask about",
    "bang": "!touch ran",
    "backslash": "ends with \\",
    "largest": "日本語\n" * 12_799 + "0123456789",
}


@pytest.mark.parametrize("name", PROMPTS)
def test_a_prompt_arrives_intact(either, name):
    world = either
    world.new("--tmp", "--prompt-file", world.write("prompt", PROMPTS[name] + "\n\n"))
    assert until(world.messages) == [PROMPTS[name]]
    assert not find(world.root, "ran")


def test_a_prompt_that_names_a_subcommand_is_a_message(real):
    real.new("--tmp", "--", "agents")
    assert [text.strip() for text in until(real.messages)] == ["agents"]


@pytest.mark.parametrize("prompt", ["exit", "/exit", "/clear", "/logout"])
def test_a_prompt_that_would_end_the_session_is_refused(world, prompt):
    world.ccs("new", "--tmp", "--", prompt).fails(2, prompt)
    assert world.launches() == []


def test_no_copy_of_the_prompt_stays_behind(world):
    world.new("--tmp", "--", "s3cret words")
    until(world.messages)
    files = [path for path in find(world.root, "*") if path.is_file() and not path.is_symlink()]
    # A second link to the transcript is no copy.
    files = [path for path in files if "kept" not in path.parts or path.stat().st_nlink == 1]
    holders = {path.relative_to(world.root).parts[:2] for path in files if b"s3cret" in path.read_bytes()}
    assert holders <= {("home", ".claude"), ("home", ".standin")}
    assert world.tmux("list-buffers") == ""


@pytest.mark.parametrize("shell", ["bash", "fish", "zsh", "sh"])
def test_a_hostile_directory_under_each_shell(world, shell):
    need(shutil.which(shell), shell)
    world.export(SHELL=shutil.which(shell))
    world.write(".zshrc")
    place = world.directory(HOSTILE)
    session = world.new(place, "--", HOSTILE, env={"CCS_DONE_NOTE": HOSTILE})
    assert world.launches()[0]["cwd"] == str(place)
    assert arguments(world) == [
        "--session-id",
        session["sessionId"],
        "--append-system-prompt",
        HOSTILE,
        HOSTILE,
    ]
    assert len(world.ccs("ls").ok().out.splitlines()) == 2
    assert world.ls()[session["slug"]]["path"] == str(place)

    until(lambda: world.turns(session["sessionId"]))
    world.exit(session["slug"])
    until(lambda: world.pane(session["slug"], "pane_current_command") in (shell, "dash"), "the shell")
    row = world.ls()[session["slug"]]
    assert (row["status"], row["sessionId"], row["path"]) == ("stopped", session["sessionId"], str(place))
    assert not find(world.root, "ran")


@pytest.mark.home("my 'home' 100% #(x) $y")
def test_a_hostile_home(either):
    world = either
    slug = world.new("--tmp")["slug"]
    cleared = world.clear(slug)
    world.exit(slug)
    assert world.ls()[slug]["sessionId"] == cleared


@pytest.mark.parametrize(
    "options",
    [
        "set -g base-index 5\nset -g pane-base-index 3",
        "set -g default-command 'echo nothing'",
        "set -g default-shell /bin/false",
        "set -g remain-on-exit on",
        "set -g destroy-unattached on",
        "new-session -d -s autostarted",
        "set-hook -g after-new-session 'split-window sleep\\ 999'",
    ],
)
def test_the_users_tmux_options_confuse_nothing(world, options):
    world.write(".tmux.conf", options + "\n")
    session = world.new(world.repo("api"), "--label", "a=b")
    row = world.ls()["api"]
    assert (row["status"], row["sessionId"], row["labels"]) == ("idle", session["sessionId"], {"a": "b"})
    world.ccs("kill", "api", *(["--force"] if "split-window" in options else [])).ok()
    assert world.registry() == [] and world.ls() == {}


@pytest.mark.parametrize("through", ["caller", "tmux server"])
def test_a_parent_sessions_variables_stay_behind(world, through):
    config = {"CLAUDE_CONFIG_DIR": str(world.root / "other-claude")}
    if through == "tmux server":
        world.start_pane("first", "sleep 9999", env={**PARENT, **config})
    world.new("--tmp", env={**PARENT, **config} if through == "caller" else config)
    env = world.launches()[0]["env"]
    assert not env.keys() & PARENT.keys()
    assert env["CLAUDE_CONFIG_DIR"] == config["CLAUDE_CONFIG_DIR"]


def test_a_real_session_starts_a_child(real):
    real.write(".claude/settings.json", '{"permissions": {"defaultMode": "default", "allow": ["Bash"]}}')
    real.repo("child")
    real.new(real.repo("parent"), "--", "RUN ccs new child")
    assert not environ(real.wait_status("child")["pid"]).keys() & PARENT.keys()


def test_the_callers_values_are_in_no_command_line(world):
    secret = f"s3cret-{world.root.name}"
    world.new("--tmp", env={"CCS_TOKEN": secret})
    assert world.launches()[0]["env"]["CCS_TOKEN"] == secret
    assert not [pid for pid in world.processes() if secret.encode() in read(pid, "cmdline")]


def test_claude_may_run_below_a_wrapper(world):
    wrapper = world.script("my wrapper", 'claude "$@"; echo wrapper done')
    world.configure(CCS_CLAUDE_BIN=wrapper)
    world.new(world.repo("api"))
    row = world.ls()["api"]
    assert (row["status"], row["pid"]) == ("idle", world.launches()[0]["pid"])
    world.ccs("kill", "api").ok()
    assert world.registry() == []


def test_interrupting_claude_leaves_the_pane(world):
    world.script("slow", '[ "$1" = auth ] || exec sleep 9999')
    world.ccs("new", world.repo("api"), env={"CCS_CLAUDE_BIN": "slow", "CCS_NEW_TIMEOUT": 0}).fails()
    until(lambda: world.processes("sleep"))
    world.keys("api", "C-c")
    until(lambda: world.ls()["api"]["status"] == "stopped")


def test_the_users_own_hooks_still_run_and_ours_say_nothing(real):
    hook = f'{{"hooks": [{{"type": "command", "command": "echo >>{real.root}/hooked"}}]}}'
    real.write(".claude/settings.json", f'{{"hooks": {{"SessionStart": [{hook}]}}}}')
    real.new(real.repo("api"))
    real.clear("api")
    real.talk("api", "hello")
    assert (real.root / "hooked").read_text() == "\n\n"
    assert "hook" not in real.screen("api").lower()

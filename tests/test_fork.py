"""`ccs fork`: a new session with a copy of another's conversation, options and work."""

import json
import os

import pytest

from support import environ, until


def fork(world, *args, **options):
    __tracebackhide__ = True
    return world.ccs("fork", *args, **options).ok().json


def parent(world, *options, target="api@fix", env=None):
    """Start a session that has had one turn."""
    if not (world.ghq / "github.com/acme/api").exists():
        world.repo("api", {"a": "a\n", "b": "b\n", "c": "c\n", ".gitignore": "built\n"})
    session = world.new(target, *options, "--", "one", env=env)
    world.ccs("wait", session["slug"]).ok()
    return session


def history(world, slug, text):
    """Send a message, and return the conversation that the model got with it."""
    assert world.ccs("send", slug, "--wait", "--", text).ok().out.strip() == f"echo: {text}"
    return world.prompts()[-1]["history"]


def state(world, checkout):
    files = {
        path.name: os.readlink(path) if path.is_symlink() else (path.read_bytes(), path.stat().st_mode)
        for path in checkout.iterdir()
        if path.name not in (".git", "built")
    }
    asked = [("rev-parse", "HEAD"), ("--no-optional-locks", "status", "--porcelain"), ("diff", "--cached")]
    return files, [world.git(checkout, *words) for words in asked]


def make_dirty(world, checkout):
    world.commit(checkout, {"done": "committed\n"})
    world.write(checkout / "a", "staged\n")
    world.git(checkout, "add", "a")
    for name, content in {"a": "edited again\n", "new": b"\0\xff", "built": "ignored"}.items():
        world.write(checkout / name, content)
    (checkout / "b").unlink()
    (checkout / "c").chmod(0o755)
    (checkout / "link").symlink_to("a")


def worktree(world, name):
    return world.ghq / "github.com/acme/api/.worktrees" / name


def sleep(world, slug):
    until(lambda: world.ccs("reap", "--idle", "1ms", "--yes") and world.ls()[slug]["status"] == "asleep")


def test_the_first_turn_has_the_history_and_the_restrictions(real):
    options = ["--arg=--disallowedTools=Write", "--model", "claude-haiku-4-5", "--permission-mode", "plan"]
    first = parent(real, *options)
    real.write(worktree(real, "fix") / ".claude/settings.json", '{"permissions": {"deny": ["Edit"]}}')
    for place in ("@try", "--tmp"):
        child = fork(real, "api--fix", place, "--", "two")
        real.ccs("wait", child["slug"]).ok()
        request = real.prompts()[-1]
        assert request["history"] == ["one", "two"] and "haiku" in request["model"]
        assert "Read" in request["tools"] and not {"Write", "Edit"} & set(request["tools"])
        assert "is a fork" in request["context"]
        assert [line for line in real.transcript(child["sessionId"]) if "origin" in line][-1][
            "permissionMode"
        ] == "plan"
    assert real.requests(first["sessionId"]) == ["one"]


def test_what_was_changed_inside_the_parent_goes_along(real):
    parent(real)
    real.type("api--fix", "/model sonnet")
    real.expect("api--fix", "Switch model?")
    real.answer("api--fix", "Enter")
    real.expect("api--fix", "Set model to")
    real.talk("api--fix", "two")
    real.keys("api--fix", "BTab")
    real.expect("api--fix", "accept edits on")
    child = fork(real, "api--fix", "--tmp")
    real.expect(child["slug"], "accept edits on")
    history(real, child["slug"], "three")
    assert "sonnet" in real.prompts()[-1]["model"]


def test_an_unused_fork_survives_a_sleep_and_a_reboot(either):
    world = either
    first = parent(world)
    child = fork(world, "api--fix", "@try")
    world.talk("api--fix", "later")
    sleep(world, "api--try")
    assert world.new("api@try")["sessionId"] == child["sessionId"]
    world.ccs("kill", "api--fix").ok()
    os.unlink(first["transcript"])
    world.kill_server()

    world.reboot()
    world.ccs("restore", "--last", "--yes").ok()
    assert world.ls()["api--try"]["sessionId"] == child["sessionId"]
    # The same words as the parent's must not be answered with the parent's reply.
    assert history(world, "api--try", "one") == ["one", "one"]
    sleep(world, "api--try")
    assert history(world, "api--try", "two") == ["one", "one", "two"]
    assert not list(world.home.glob(".local/state/ccs/forks/*"))


def test_a_busy_parent_is_untouched(either):
    world = either
    parent(world)
    gate = world.root / "gate"
    world.ccs("send", "api--fix", f"HOLD {gate}").ok()
    pid = world.wait_status("api--fix", "busy")["pid"]
    child = fork(world, "api--fix", "--tmp")
    assert (world.entry("api--fix")["pid"], world.entry("api--fix")["status"]) == (pid, "busy")
    gate.touch()
    world.ccs("send", child["slug"], "--wait", "other").ok()
    assert world.prompts()[-1]["history"][0] == "one" and "other" in world.prompts()[-1]["history"][-1]
    assert world.ccs("wait", "api--fix").ok()


def test_the_worktree_gets_the_commit_and_the_uncommitted_work(world):
    parent(world, "--label", "task=1", "--label", "try=a")
    own = worktree(world, "fix")
    make_dirty(world, own)
    before, index = state(world, own), own.parent.parent / ".git/worktrees/fix/index"
    written = index.read_bytes()
    child = fork(world, ".", "@try/b", "--label", "try=b", cwd=own)
    assert (child["slug"], child["created"]) == ("api--try-b", True)
    assert index.read_bytes() == written
    assert state(world, worktree(world, "try-b")) == before == state(world, own)
    assert not (worktree(world, "try-b") / "built").exists()
    assert world.ls()["api--try-b"]["labels"] == {"task": "1", "try": "b"}
    assert world.ccs("diff", "api--try-b").ok().out == world.ccs("diff", "api--fix").ok().out


def test_the_environment_and_the_account_are_the_parents(world):
    account = world.home / "other-account"
    parent(world, "--env", f"CLAUDE_CONFIG_DIR={account}", "--env", "GIVEN=1", env={"INHERITED": "parent"})
    child = fork(world, "api--fix", "--tmp", env={"INHERITED": "caller", "CALLERS": "1"})
    env = environ(world.ls()[child["slug"]]["pid"])
    assert (env["GIVEN"], env["INHERITED"], env.get("CALLERS")) == ("1", "parent", None)
    assert child["transcript"].startswith(str(account))
    assert history(world, child["slug"], "two") == ["one", "two"]


def test_parents_that_are_asleep_unused_or_unused_forks(world):
    parent(world)
    sleep(world, "api--fix")
    second = fork(world, fork(world, "api--fix", "--tmp")["slug"], "--tmp")
    assert history(world, second["slug"], "two") == ["one", "two"]
    assert world.ls()["api--fix"]["status"] == "asleep"
    empty = fork(world, world.new("--tmp")["slug"], "--tmp")
    assert history(world, empty["slug"], "first") == ["first"]


def test_an_unused_fork_that_has_exited_is_not_replaced_by_an_empty_session(world):
    parent(world)
    child = fork(world, "api--fix", "@try")
    for again in (["new", "api@try"], ["restore", "api--try", "--yes"], ["fork", "api--fix", "@try"]):
        world.exit("api--try")
        world.ccs(*again).ok()
        assert world.entry("api--try")["sessionId"] == child["sessionId"]
    assert history(world, "api--try", "two") == ["one", "two"]


@pytest.mark.parametrize("step", ["worktree-added", "worktree-filled", "fork-placed", "launch-started"])
def test_a_fork_that_was_cut_short_is_finished_by_a_repeat(world, step):
    parent(world)
    make_dirty(world, worktree(world, "fix"))
    world.ccs("fork", "api--fix", "@try", env={"CCS_FAILPOINT": step}).fails(1)
    child = fork(world, "api--fix", "@try")
    assert state(world, worktree(world, "try")) == state(world, worktree(world, "fix"))
    again = fork(world, "api--fix", "@try", "--", "unsent")
    assert (again["sessionId"], again["created"]) == (child["sessionId"], False)
    assert history(world, "api--try", "two") == ["one", "two"]


def test_a_repeat_overwrites_no_edit_in_a_half_made_fork(world):
    parent(world)
    make_dirty(world, worktree(world, "fix"))
    world.ccs("fork", "api--fix", "@try", env={"CCS_FAILPOINT": "worktree-added"}).fails(1)
    edited = world.write(worktree(world, "try") / "new", "mine")
    world.ccs("fork", "api--fix", "@try").fails(1, "new was changed")
    assert edited.read_text() == "mine"


def test_refusals_make_nothing(world):
    first = parent(world)
    repo = world.ghq / "github.com/acme/api"
    world.git(repo, "branch", "old")
    world.worktree(repo, "by-hand")
    scratch = world.new("--tmp")["slug"]
    branches = world.git(repo, "branch")
    for args, code, words in [
        (["api--fix"], 2, "@BRANCH"),
        (["api--fix", "try"], 2, "write @"),
        (["api--fix", "@a", "--tmp"], 2, "--tmp"),
        (["api--fix", "@a", "--", "exit"], 2, "exit"),
        (["api--fi", "@a"], 1, "not found"),
        (["api--fix", "@a..b"], 1, "not a valid branch"),
        (["api--fix", "@old"], 1, "has a branch old"),
        (["api--fix", "@main"], 1, "has a branch main"),
        (["api--fix", "@fix"], 1, "has a branch fix"),
        (["api--fix", "@by-hand"], 1, "has a branch by-hand"),
        ([scratch, "@a"], 1, "no git checkout"),
    ]:
        world.ccs("fork", *args).fails(code, words)
    world.git(worktree(world, "fix"), "bisect", "start")
    world.ccs("fork", "api--fix", "@a").fails(1, "a bisect")
    os.unlink(first["transcript"])
    world.ccs("fork", "api--fix", "--tmp").fails(1, "transcript")
    assert world.git(repo, "branch") == branches and set(world.ls()) == {"api--fix", scratch}


def test_an_agent_gains_nothing(world):
    parent(world, target="api@plain")
    parent(world, "--permission-mode", "plan", target="api@plan")
    world.write(".config/ccs/profiles/open", "CCS_AGENTS=on\nTOKEN=1\n")
    world.write(".config/ccs/profiles/closed", "TOKEN=2\n")
    parent(world, "--profile", "open", target="api@open")
    refused = {
        "mode": ["--permission-mode", "bypassPermissions"],
        "arg": ["--arg=--add-dir=/"],
        "env": ["--env", "TOKEN=3"],
        "closed": ["--profile", "closed"],
    }
    for name, options in refused.items():
        parent(world, *options, target=f"api@{name}")
    parent(world, target="api@config", env={"CCS_CLAUDE_ARGS": "--verbose"})

    def as_agent(caller, slug):
        answer = world.root / f"{caller}-{slug}"
        world.type(caller, f"!ccs fork {slug} --tmp --json >{answer}.new; mv {answer}.new {answer}")
        until(answer.exists)
        world.wait_status(caller)
        return json.loads(answer.read_text())

    for name in [*refused, "config"]:
        assert "not-for-agents" in json.dumps(as_agent("api--plain", f"api--{name}")), name
    for caller, slug in [("api--plain", "api--plan"), ("api--plain", "api--open"), ("api--env", "api--env")]:
        assert as_agent(caller, slug)["created"]


def test_a_slug_that_begins_with_a_dash_is_no_flag(world):
    repo = world.repo(".dotfiles")
    slug = world.new(f"{repo}@fix", "--", "one")["slug"]
    assert slug.startswith("-")
    world.ccs("wait", slug).ok()
    for verb in ("diff", "merge", "discard", "gc"):
        world.ccs(verb, slug).ok()
    assert fork(world, slug, "@other")["slug"] == "-dotfiles--other"


def test_restore_takes_a_directory_below_the_sessions(world):
    session = parent(world)
    world.ccs("kill", "api--fix").ok()
    (below := world.home / session["path"] / "src").mkdir()
    world.ccs("restore", ".", "--yes", cwd=below).ok()
    assert world.ls()["api--fix"]["sessionId"] == session["sessionId"]


def test_work_that_git_does_not_see_is_named(world):
    world.repo("api", {"conf": "plain\n"})
    path = world.home / world.new("api@fix")["path"]
    world.repo(path / "vendor/lib")
    world.write(path / "fresh/file")
    world.git(path / "fresh", "init", "-q")
    world.git(path, "update-index", "--assume-unchanged", "conf")
    world.write(path / "conf", "edited\n")
    world.write(path / "notes")
    forked = world.ccs("fork", "api--fix", "@other").ok()
    assert all(name in forked.err for name in ("conf", "fresh", "vendor/lib"))
    assert world.git(forked.json["path"], "status", "--short") == "?? notes"


def test_a_file_that_goes_while_the_work_is_copied_stops_no_fork(world):
    repo = world.repo("api")
    path = world.home / world.new("api@fix")["path"]
    world.git(repo, "config", "filter.tidy.clean", "rm -f z-passing; cat")
    world.write(repo / ".git/info/attributes", "a-notes filter=tidy\n")
    world.write(path / "a-notes"), world.write(path / "z-passing")
    assert world.git(fork(world, "api--fix", "@other")["path"], "status", "--short") == "?? a-notes"

"""`.ccs/setup` and `.ccs/teardown`: their approval, their variables, and what shows when they go wrong."""

import json

from support import alive, environ, parallel, until

NOTE = 'echo "{} $CCS_REPO $CCS_BRANCH $CCS_PORT $PWD" >>~/ran'


def script(world, repo, name, body):
    world.write(repo / ".ccs" / name, f"#!/bin/sh\n{body}\n").chmod(0o755)


def approved(world, name="api", **bodies):
    repo = world.repo(name)
    for kind, body in bodies.items():
        script(world, repo, kind, body)
    world.commit(repo)
    world.ccs("trust", repo).ok()
    return repo


def ran(world):
    return (world.home / "ran").read_text().splitlines() if (world.home / "ran").exists() else []


def port(world, slug):
    return environ(world.ls()[slug]["pid"]).get("CCS_PORT")


def state(world, slug):
    return world.ls().get(slug, {}).get("setup", {}).get("state")


def code(result):
    assert result.code != 0, result
    error = result.json["error"]
    return error.get("cause", error["code"])


def test_setup_runs_once_before_claude_and_the_session_keeps_its_port(either):
    world = either
    body = NOTE.format("setup") + '\ntest -t 0 && test "$GIVEN" = 1'
    repo = approved(world, "my $(api)'s", setup=body)
    session = world.new(f"{repo}@feat/x", "--env", "GIVEN=1", "--", "hello")
    slug, own = session["slug"], port(world, session["slug"])
    assert (session["created"], session["prompted"], session["running"]) == (True, True, True)
    assert ran(world) == [f"setup {repo} feat/x {own} {session['path']}"]
    world.ccs("wait", slug).ok()
    assert world.messages() == ["hello"] and state(world, slug) is None

    world.reboot()
    assert "CCS_PORT" not in world.ccs("restore", "--last", "--yes", env={"CCS_PORT": "1"}).ok().err
    assert port(world, slug) == own and len(ran(world)) == 1
    assert port(world, world.new(repo, env={"CCS_PORT": own})["slug"]) is None and len(ran(world)) == 1


def test_none_runs_unapproved_or_after_an_edit(world):
    repo = world.repo("api")
    script(world, repo, "setup", NOTE.format("first"))
    world.new(repo)

    def is_refused(name):
        world.ccs("new", "api@no").fails(1, f".ccs/{name}", "ccs trust")
        assert code(world.ccs("fork", "api", "@no", "--json")) == "unapproved"
        assert not (repo / ".worktrees/no").exists() and "no" not in world.git(repo, "branch")

    is_refused("setup")
    assert ".ccs/setup" in world.ccs("trust", "api").ok().out
    world.new("api@a")
    script(world, repo, "setup", NOTE.format("edited"))
    is_refused("setup")
    script(world, repo, "setup", NOTE.format("first"))
    script(world, repo, "teardown", "true")
    is_refused("teardown")
    # Neither a directory inside the repository nor another repository with the same text approves it.
    world.ccs("trust", repo / ".ccs").ok()
    approved(world, "other", teardown="true")
    is_refused("teardown")
    assert [line.split()[0] for line in ran(world)] == ["first"]


def test_neither_the_branch_nor_a_last_moment_edit_decides_what_runs(world):
    repo = approved(world, setup=NOTE.format("approved"))
    world.git(repo, "switch", "-qc", "theirs")
    for name in ("setup", "teardown"):
        script(world, repo, name, NOTE.format("theirs"))
    world.commit(repo)
    world.git(repo, "switch", "-q", "main")
    world.new("api@theirs")
    paused = world.paused("launch-prepared", "new", "api@late")
    script(world, repo, "setup", NOTE.format("late"))
    paused.finish().ok()
    assert [line.split()[0] for line in ran(world)] == ["approved", "approved"]


def test_an_agent_cannot_approve(world):
    repo = world.repo("api")
    script(world, repo, "setup", NOTE.format("setup"))
    world.new(repo)
    world.type("api", "!ccs trust . 2>~/said; echo $? >~/status")
    until(lambda: (world.home / "status").exists() and (world.home / "status").read_text() == "1\n")
    assert "an agent may not approve" in (world.home / "said").read_text()
    world.ccs("new", "api@a").fails(1, "approval")


def test_a_terminal_is_asked(world):
    repo = world.repo("api")
    script(world, repo, "setup", NOTE.format("setup") + " # \x1b[2K\rhidden")

    def ask(*args):
        terminal = world.terminal("ccs", *args)
        terminal.expect("[y/N]")
        return terminal

    terminal = ask("new", "api@a")
    assert 'echo "setup $CCS_REPO' in terminal.output
    terminal.type("\n")
    assert terminal.wait() == 1 and not (repo / ".worktrees").exists()

    terminal = ask("new", "api@a")
    script(world, repo, "setup", NOTE.format("swapped"))
    terminal.type("y\n")
    terminal.expect("changed since it was shown")
    assert terminal.wait() == 1 and not ran(world)

    for args in (["new", "api@a"], ["fork", "api--a", "@b"]):
        script(world, repo, "setup", NOTE.format(args[0]))
        terminal = ask(*args)
        terminal.type("Y\n")
        assert terminal.wait() == 0
    assert [line.split()[0] for line in ran(world)] == ["new", "fork"]
    assert port(world, "api--a") != port(world, "api--b")


def test_trusting_a_directory_at_the_question_approves_no_script(world):
    repo = world.repo(world.home / "elsewhere")
    script(world, repo, "setup", NOTE.format("setup"))
    terminal = world.terminal("ccs", "new", f"{repo}@a")
    terminal.expect("Trust it?")
    terminal.type("y\n")
    terminal.expect("is new or changed")
    assert not ran(world)


def test_a_failure_shows_and_a_repeat_goes_on_with_the_message_and_the_options(world):
    approved(world, setup="test -e ~/mended || { echo no database; exit 7; }")
    result = world.ccs("new", "api@a", "--permission-mode", "plan", "--", "hello")
    result.fails(1, ".ccs/setup failed", "no database", "with the first message")
    world.expect("api--a", "failed with status 7")
    assert state(world, "api--a") == "failed" and "set-up" in world.ccs("ls", "-l").ok().out
    first = world.ls()["api--a"]["sessionId"]
    world.ccs("gc", "--yes")
    assert code(world.ccs("new", "api@a", "--json")) == "script-failed" and not world.launches()

    world.write("mended")
    session = world.new("api@a")
    assert (session["sessionId"], session["prompted"], session["created"]) == (first, True, True)
    until(lambda: world.messages() == ["hello"])
    assert "plan" in world.launches()[0]["argv"] and state(world, "api--a") is None


def test_a_repeat_may_bring_another_message_or_find_the_script_gone(world):
    repo = approved(world, setup="false")
    for branch in "ab":
        world.ccs("new", f"api@{branch}", "--", "old").fails(1, "failed")
    script(world, repo, "setup", "true")
    world.ccs("new", "api@a").fails(1, "approval")
    (repo / ".ccs/setup").unlink()
    assert "no effect" not in world.ccs("new", "api@a", "--", "new").ok().err
    assert world.new("api@b")["prompted"]
    until(lambda: world.messages() == ["new", "old"])


def test_a_fork_keeps_its_history_through_a_failure(world):
    approved(world, setup="test -e ~/mended")
    world.new("api", "--", "one")
    world.ccs("wait", "api").ok()
    world.ccs("fork", "api", "@try", "--", "two").fails(1, "failed")
    world.write("mended")
    assert world.ccs("fork", "api", "@try", "--", "two").ok().json["prompted"]
    until(lambda: world.prompts()[-1]["history"] == ["one", "two"])


def test_a_script_that_hangs_shows_and_delays_nothing(world):
    approved(world, setup='[ "$CCS_BRANCH" != hangs ] || { echo $$ >~/pid; echo fetching; exec sleep 600; }')
    waiting = world.spawn("ccs", "new", "api@hangs", "--", "hello")
    until(lambda: world.ls().get("api--hangs", {}).get("setup") == {"state": "running", "line": "fetching"})
    pid = int((world.home / "pid").read_text())
    world.new("api@other")
    world.ccs("send", "api--hangs", "more").fails(1, "still running")
    world.ccs("new", "api@hangs", env={"CCS_SETUP_TIMEOUT": "0"}).fails(1, "still running", "fetching")
    assert alive(pid) and waiting.poll() is None
    world.ccs("kill", "api--hangs").ok()
    assert world.finish(waiting).code == 1
    until(lambda: not alive(pid))


def test_a_question_shows_and_can_be_answered(world):
    approved(world, setup='printf "Which database? "; read -r name; echo "$name" >~/ran')
    result = world.ccs("new", "api@a", "--", "hello", env={"CCS_NEW_TIMEOUT": "0"})
    result.fails(5, "asks something", "Which database?")
    assert world.ls()["api--a"]["setup"] == {"state": "asking", "line": "Which database?"}
    world.terminal("ccs", "ls").expect("Which database?")
    world.type("api--a", "shop")
    until(lambda: world.messages() == ["hello"])
    assert ran(world) == ["shop"]

    terminal = world.terminal("ccs", "new", "api@b", "--attach")
    until(lambda: world.ls().get("api--b", {}).get("attached") and state(world, "api--b") == "asking")
    terminal.type("other\r")
    world.wait_status("api--b")


def test_a_reboot_during_the_script_loses_no_message(world):
    approved(world, setup="test -e ~/mended || sleep 600")
    world.ccs("new", "api@a", "--", "hello", env={"CCS_SETUP_TIMEOUT": "0"}).fails(1, "still running")
    world.reboot()
    world.write("mended")
    world.ccs("restore", "--last", "--yes").ok()
    until(lambda: world.messages() == ["hello"])


def test_scripts_as_people_save_them(world):
    repo = world.repo("api")
    setup = repo / ".ccs/setup"
    for branch, content in {
        "crlf": "\ufeff#!/bin/sh\r\necho crlf >>~/ran\r\n",
        "bare": "echo bare >>~/ran",
    }.items():
        world.write(setup, content).chmod(0o755)
        world.ccs("trust", repo).ok()
        world.new(f"api@{branch}")
    setup.chmod(0o644)
    assert "chmod +x" in world.ccs("new", "api@plain").ok().err
    assert ran(world) == ["crlf", "bare"]
    world.write(setup, b"\x7fELF\xff").chmod(0o755)
    world.ccs("trust", repo).fails(1, ".ccs/setup", "short script")


def test_twenty_worktrees_at_once_get_different_ports(world):
    for name in "ab":
        approved(world, name, setup=NOTE.format("setup"))
    targets = [f"{'ab'[number % 2]}@w{number}" for number in range(20)]
    slugs = [session["slug"] for session in parallel(world.new, targets)]
    ports = {slug: int(port(world, slug)) for slug in slugs}
    assert sorted(ports.values()) == list(range(20000, 20200, 10))
    assert sorted(int(line.split()[3]) for line in ran(world)) == sorted(ports.values())
    world.ccs("discard", slugs[7], "--yes").ok()
    assert int(port(world, world.new("a@next")["slug"])) == ports[slugs[7]]
    assert port(world, world.new("a@shifted", env={"CCS_FIRST_PORT": "20005"})["slug"]) == "20205"


def test_teardown_runs_before_every_removal(world):
    repo = approved(world, teardown=NOTE.format("teardown") + "\ntest -f README.md")
    expected = []
    for verb in ("gc", "merge", "discard"):
        place = world.new(f"api@{verb}")["path"]
        expected.append(f"teardown {repo} {verb} {port(world, f'api--{verb}')} {place}")
        if verb == "gc":
            world.ccs("kill", "api--gc").ok()
        else:
            world.commit(place, {verb: "work"})
        world.ccs(verb, f"api@{verb}").ok()
        assert ran(world) == expected[:-1]
        world.ccs(verb, f"api@{verb}", "--yes").ok()
        assert ran(world) == expected and not (repo / ".worktrees" / verb).exists()
    assert len(world.git(repo, "for-each-ref", "refs/ccs/discarded").splitlines()) == 1


def test_discard_saves_what_teardown_deletes(world):
    approved(world, teardown=": >.env; git clean -qfdx; git checkout -q .")
    place = world.home / world.new("api@a")["path"]
    world.commit(place, {".gitignore": ".env\n"})
    work = {".env": "SECRET=1\n", "new": "work\n", "README.md": "edited\n"}
    for name, text in work.items():
        world.write(place / name, text)
    undo = world.ccs("discard", "api@a", "--yes").ok().out.split("ccs discard --undo ")[1].split()[0]
    assert not place.exists()
    world.ccs("discard", "--undo", undo).ok()
    assert {name: (place / name).read_text() for name in work} == work


def test_a_teardown_that_goes_wrong_keeps_the_worktree(world):
    repo = approved(world, setup=NOTE.format("setup"))
    place = repo / ".worktrees/a"
    world.new("api@a")
    script(world, repo, "teardown", NOTE.format("unapproved"))
    world.ccs("discard", "api@a", "--yes").fails(1, "approval")
    assert "api--a" in world.ls()
    world.ccs("kill", "api--a").ok()
    assert "approval" in world.ccs("gc").ok().out

    for body, words in [
        ("echo database in use >&2; exit 3", "database in use"),
        ("echo $$ >~/pid; exec sleep 600", "did not finish"),
        ("echo precious >dump.sql", "dump.sql"),
    ]:
        script(world, repo, "teardown", body)
        world.ccs("trust", repo).ok()
        limit = "1" if "sleep" in body else "60"
        result = world.ccs("gc", "api@a", "--yes", "--json", env={"CCS_TEARDOWN_TIMEOUT": limit})
        assert result.code == 1 and words in json.dumps(result.json) and (place / "README.md").exists()
    assert not alive(int((world.home / "pid").read_text())) and (place / "dump.sql").exists()
    world.new("api@a")
    assert [line.split()[0] for line in ran(world)] == ["setup", "setup"]


def test_teardown_may_end_what_setup_started_and_nothing_else_is_passed_over(world):
    start = "nohup sleep 600 >/dev/null 2>&1 & echo $! >~/$CCS_PORT.pid"
    repo = approved(world, setup=start, teardown=NOTE.format("teardown"))
    place = repo / ".worktrees/a"
    world.new("api@a")
    pid = int((world.home / "20000.pid").read_text())
    world.ccs("kill", "api--a").ok()
    assert alive(pid)
    stranger = world.spawn("sleep", "600", cwd=place, env={"CCS_PORT": "20000"})
    assert world.ccs("gc", "api@a", "--yes").code == 1 and not ran(world)
    world.kill(stranger.pid)
    assert world.ccs("gc", "api@a", "--yes").code == 1 and len(ran(world)) == 1 and place.exists()

    script(world, repo, "teardown", 'kill "$(cat ~/$CCS_PORT.pid)"')
    world.ccs("trust", repo).ok()
    world.ccs("gc", "api@a", "--yes").ok()
    assert not alive(pid) and not place.exists()


def test_a_teardown_gets_the_name_that_its_set_up_got(world):
    note = 'echo "{} [$CCS_BRANCH]" >>~/names'
    approved(world, setup=note.format("up"), teardown=note.format("down"))
    for branch, change in {"a": ["branch", "-m", "renamed"], "b": ["checkout", "-q", "--detach"]}.items():
        world.git(world.new(f"api@{branch}")["path"], *change)
        world.ccs("discard", f"api--{branch}", "--yes").ok()
    assert (world.home / "names").read_text() == "up [a]\ndown [a]\nup [b]\ndown [b]\n"


def test_a_bare_repository_keeps_its_scripts_while_no_checkout_is_on_its_main_branch(world):
    origin, top = world.repo(world.home / "origin"), world.home / "work/shop"
    for name in ("setup", "teardown"):
        script(world, origin, name, f'echo "{name} $CCS_BRANCH" >>~/names')
    world.commit(origin)
    world.git(origin, "clone", "-q", "--bare", ".", top / ".bare")
    world.git(top / ".bare", "worktree", "add", "-q", top / "main", "main")
    world.ccs("trust", top).ok()
    world.git(top / "main", "switch", "-q", "-c", "mine")
    script(world, top / "main", "setup", "echo edited >>~/names")
    world.new(".@a", cwd=top / "main")
    world.ccs("discard", "shop--a", "--yes").ok()
    assert (world.home / "names").read_text() == "setup a\nteardown a\n"

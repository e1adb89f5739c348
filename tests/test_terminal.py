"""What a person at a terminal gets, and what a program gets in its place."""

import json
import re
import time

import pytest

from support import until


def shown(world, *args, **options):
    terminal = world.terminal("ccs", *args, env={"NO_COLOR": "1"}, **options)
    assert terminal.wait() == 0, terminal.output
    # A slow call draws a line of progress, and erases it.
    return terminal.output.rpartition("\r\x1b[K")[2]


def viewed(world):
    return world.tmux("list-clients", "-F", "#{session_name}", check=False).split()


def test_new_tells_a_person_in_words(world):
    place = world.directory("api")
    assert shown(world, "new", place).endswith("Started api in ~/work/api.\n`ccs attach api` shows it.\n")
    assert "api is running already" in shown(world, "new", place)
    assert json.loads(shown(world, "new", place, "--json"))["slug"] == "api"
    failed = world.terminal("ccs", "new", "./nothing")
    assert failed.wait() == 1
    assert "{" not in failed.output


def test_a_first_new_asks_for_trust(either):
    world = either
    repo = world.repo(world.home / "code/app")
    refused = world.terminal("ccs", "new", "@fix", cwd=repo)
    refused.expect("does not trust ~/code/app yet")
    refused.type("\n")
    assert refused.wait() == 2
    assert (world.trusted(), world.tmux_sessions(), (repo / ".worktrees").exists()) == (set(), [], False)

    terminal = world.terminal("ccs", "new", ".", "--", "hello", cwd=repo)
    terminal.expect("Trust it? [y/N]")
    terminal.type("y\n")
    assert terminal.wait() == 0, terminal.output
    until(lambda: world.messages() == ["hello"])
    for target in (f"{repo}@fix", world.repo("in-ghq")):
        assert "Trust it?" not in shown(world, "new", target)


def test_a_worktrees_window_is_named_after_its_branch(world):
    world.repo("api")
    for target, name in (
        ("api@fix/login", "fix/login"),
        ("api@a#{pid}#(true)", "a-{pid}-(true)"),
        ("api", "claude"),
    ):
        assert world.pane(world.new(target)["slug"], "window_name") == name


def test_new_can_attach(world):
    place = world.directory("api")
    world.ccs("new", place, "--attach").fails(2, "needs a terminal")
    assert world.tmux_sessions() == []
    world.terminal("ccs", "new", place, "--attach")
    until(lambda: viewed(world) == ["cc/api"])


@pytest.mark.parametrize("columns", [40, 80])
def test_ls_shows_titles_within_the_width(world, columns):
    session = world.new(world.directory("api"))
    title = {"type": "custom-title", "customTitle": "Fix the\x1b login " * 20}
    world.write_transcript(session["path"], "hello", title, session_id=session["sessionId"])
    head, row = shown(world, "ls", columns=columns).splitlines()
    assert head.split() == ["SLUG", "STATUS", "AGE", "TITLE"]
    assert re.fullmatch(r"api +unseen +\w+ +Fix the.*…", row)
    assert len(row) == columns
    assert world.ccs("ls").ok().out.split()[5:] == ["api", "idle", session["sessionId"], "~/work/api"]


def test_status_counts_without_a_server(world):
    assert world.ccs("status").ok().out == "\n"
    for name in ("asks", "works", "rests", "idles"):
        world.new(world.directory(name), "--label", f"name={name}")
    world.type("asks", "RUN touch x")
    world.type("works", "HOLD /nowhere")
    world.exit("rests")
    until(lambda: world.ccs("status").ok().out == "1 needs you, 1 working, 1 idle\n")
    world.kill_server()
    assert world.ccs("status", "--label", "name=works").ok().out == "1 working\n"
    assert world.ccs("status", "--json").ok().json["atRest"] == 1
    assert world.processes("ccsd") == []
    world.ccs("status", env={"CCS_TMUX_BIN": "no-such-tmux"}).fails(4)


def test_next_goes_to_the_longest_wait_and_then_moves_on(world):
    world.new(world.directory("idle"))
    world.ccs("attach", "--next").fails(1, "no session needs you")
    for name, waited in [("early", 600), ("a-late", 60)]:
        transcript = world.new(world.directory(name))["transcript"]
        world.type(name, "RUN touch x")
        world.wait_status(name, "waiting")
        world.run("touch", "-d", f"@{int(time.time()) - waited}", transcript).ok()
    world.tmux("bind-key", "N", "run-shell", "ccs attach --next")
    terminal = world.terminal("ccs", "attach", "--next")
    until(lambda: viewed(world) == ["cc/early"])
    terminal.type("\x02N")
    until(lambda: viewed(world) == ["cc/a-late"])


def test_the_help_groups_every_verb_once(world):
    page = world.ccs("--help").ok().out
    listed = re.findall(r"^  ([a-z]+)  ", page, re.M)
    verbs = re.findall(r"^## ccs (\w+)$", world.ccs("man", "--markdown").ok().out, re.M)
    assert sorted(listed) == sorted(verbs)
    assert re.search(r"^Start and look:\n  new ", page, re.M)
    assert max(map(len, shown(world, "--help", columns=60).splitlines()[1:])) <= 60


def test_every_verb_with_json_prints_its_error_as_json(world):
    sections = world.ccs("man", "--markdown").ok().out.split("\n## ccs ")
    verbs = [section.split("\n")[0] for section in sections[1:] if "| `--json`" in section]
    assert len(verbs) > 15
    for verb in verbs:
        error = world.ccs(*verb.split(), "--json", "--nonsense").fails(2).json["error"]
        assert (error["code"], error["exit"]) == ("usage", 2), verb
    for command in ("kill", "read", "wait", "send x"):
        verb, *words = command.split()
        error = world.ccs(verb, "--json", "nothing", *words).fails(1, "nothing").json["error"]
        assert error["code"] == "not-found" and "ccs new" in error["message"], verb
    assert world.ccs("ls", "--json", env={"CCS_TMUX_BIN": "none"}).fails(4).json["error"]["exit"] == 4
    assert world.ccs("send", "nothing", "--", "--json").fails(1).out == ""
    assert "settings" in world.ccs("config", "--json", env={"CCS_NEW_TIMEOUT": "x"}).fails(2).json


def test_an_unknown_flag_of_new_is_not_offered_as_the_message(world):
    for words in (["api", "--nonsense", "plan"], ["--tmp", "-z"]):
        result = world.ccs("new", *words).fails(2, "ccs new --help")
        assert "use '--" not in result.err


def test_status_counts_a_session_that_needs_a_login(world):
    world.new(world.repo("api"))
    world.ccs("send", "api", "--wait", "AUTHERROR").fails(5)
    assert world.ccs("status").ok().out == "1 needs you\n"


def test_asking_what_a_session_asks_leaves_its_turn_unseen(world):
    world.new(world.repo("api"), "--", "hello")
    until(lambda: world.ls()["api"]["unseen"])
    world.ccs("answer", "api", "--json").ok()
    assert world.ls()["api"]["unseen"]

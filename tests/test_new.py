"""`ccs new`: its answer, its errors, and repeating it."""

import json
import re

import pytest

from support import alive, find, new_id, parallel, until
from support.mac import linux_only


def error_of(result, code, exit_status=1):
    error = result.fails(exit_status, "ccs: ").json["error"]
    assert list(error)[:3] == ["code", "message", "exit"]
    assert (error["code"], error["exit"]) == (code, exit_status), result
    assert error["message"]
    return error


def test_the_answer(either):
    world = either
    repo = world.repo("api")
    result = world.ccs("new", "api").ok()
    entry = world.entry("api")
    assert entry["status"] == "idle"
    expected = {
        "slug": "api",
        "sessionId": entry["sessionId"],
        "path": str(repo),
        "tmux": "cc/api",
        "transcript": str(world.transcript_path(repo, entry["sessionId"])),
        "created": True,
        "running": True,
    }
    assert list(result.json.items())[:7] == list(expected.items())
    assert result.out.count("\n") == 1
    assert world.ccs("new", "--json", "api").ok().json == {**result.json, "created": False, "began": "found"}
    world.talk("api", "hello")
    assert world.transcript_path(repo, entry["sessionId"]).exists()


def test_the_transcript_of_a_long_path_is_predicted(world):
    session = world.new(world.directory("😀/" + "long" * 50 + "/app"))
    world.talk("app", "hello")
    assert session["transcript"] == str(next(world.claude_dir.glob("projects/*/*.jsonl")))


def test_32_at_once_give_one_session(world):
    repo = world.repo("api")
    results = parallel(lambda number: world.new(repo, "--label", f"k{number}=v"), range(32))
    assert sum(result["created"] for result in results) == 1
    assert len({result["sessionId"] for result in results}) == len(world.launches()) == 1
    assert len(world.ls()["api"]["labels"]) == 32


def test_two_servers_give_one_session(world):
    repo = world.repo("api")
    sockets = [world.root / f"run/{number}.sock" for number in range(8)]
    results = parallel(lambda path: world.new(repo, env={"CCS_SOCKET": path}), sockets)
    assert sum(result["created"] for result in results) == len(world.launches()) == 1


def test_directories_with_one_name_get_a_session_each_even_at_once(world):
    places = [world.directory(f"{number}/app") for number in range(8)]
    results = parallel(world.new, places)
    assert [result["path"] for result in results] == list(map(str, places))
    assert len(world.ls()) == 8
    assert len((world.config_dir / "launched").read_text().splitlines()) == 8


def test_a_slow_launch_blocks_no_other(world):
    slow = world.repo("slow")
    world.standin(slow, register_when=world.root / "go")
    waiting = world.spawn("ccs", "new", slow)
    until(world.launches)
    assert world.new(world.repo("quick"))["created"]
    world.write(world.root / "go")
    assert world.finish(waiting).ok().json["created"]


def test_a_symlink_and_the_real_path_share_a_session(world):
    repo = world.repo("api")
    (world.home / "link").symlink_to(repo)
    assert world.new("./link")["path"] == str(repo)
    assert not world.new(repo)["created"]
    assert world.trusted() == {str(repo)}


def test_repeating_applies_labels_but_no_prompt_or_id(world):
    first = world.new(world.repo("api"), "--label", "a=1", "--label", "b=1")
    world.tmux("rename-session", "-t", "=cc/api", "cc/renamed")
    result = world.ccs("new", "api", "--label", "b=2", "--session-id", new_id(), "--", "again").ok()
    assert result.json == {
        **first,
        "slug": "renamed",
        "tmux": "cc/renamed",
        "created": False,
        "began": "found",
    }
    assert "ccs send" in result.err
    assert world.ls()["renamed"]["labels"] == {"a": "1", "b": "1"}, "they were meant for another conversation"
    world.new("api", "--label", "b=2", "--session-id", first["sessionId"])
    assert world.ls()["renamed"]["labels"] == {"a": "1", "b": "2"}
    assert world.messages() == []


def test_an_unmanaged_session_does_not_block(world):
    place = world.directory("app")
    world.outside_claude(place)
    assert world.new(place)["created"]


def test_labels_are_opaque(world):
    labels = {"url": "a=b=c", "empty": "", "日本": '#{pane_id} #(touch ran) "q" \\ $HOME \t\x1f ;', ";": ";"}
    world.new(world.repo("api"), *(f"--label={key}={value}" for key, value in labels.items()))
    assert world.ls(env={"LANG": "C"})["api"]["labels"] == labels
    assert json.loads(world.tmux("show-options", "-v", "-t", "=cc/api:", "@ccs_labels")) == labels
    assert not find(world.root, "ran")


def test_labels_larger_than_a_tmux_command_fit_or_are_refused_whole(world):
    result = world.ccs("new", world.repo("api"), "--label", "big=" + "x" * 40_000)
    if result.code == 0:
        assert world.ls()["api"]["labels"] == {"big": "x" * 40_000}
    else:
        assert "label" in error_of(result, "usage", 2)["message"]
        assert world.tmux_sessions() == []


def test_a_chosen_id_is_lowercased_and_cannot_be_used_twice(world):
    chosen = new_id()
    assert world.new(world.repo("api"), "--session-id", chosen.upper())["sessionId"] == chosen
    error_of(world.ccs("new", "--tmp", "--session-id", chosen), "session-id-in-use")
    assert world.tmux_sessions() == ["cc/api"]
    assert not list(world.scratch.glob("*"))


def test_one_id_for_many_directories_at_once_starts_one(world):
    chosen = new_id()
    places = [world.directory(f"d{number}") for number in range(8)]
    results = parallel(lambda place: world.ccs("new", place, "--session-id", chosen), places)
    assert sorted(result.code for result in results) == [0] + [1] * 7
    assert len(world.launches()) == 1


def test_an_id_with_a_transcript_here_resumes_without_the_prompt(either):
    world = either
    chosen = new_id()
    command = [world.repo("api"), "--session-id", chosen, "--", "the task"]
    world.new(*command)
    until(lambda: world.turns(chosen))
    world.reboot()
    assert world.new(*command)["sessionId"] == chosen
    world.talk("api", "and then")
    assert world.messages() == ["the task", "and then"]
    assert world.prompts()[-1]["history"] == ["the task", "and then"]


def test_an_id_with_a_transcript_elsewhere_gets_no_second_file(world):
    used = world.write_transcript(world.directory("old"), "hello")
    world.ccs("new", world.directory("other"), "--session-id", used).fails(1, used)
    assert world.launches() == []


def test_a_stopped_conversation_is_a_stale_pane(world):
    world.new(world.repo("api"))
    world.talk("api", "hello")
    world.exit("api")
    pane = world.pane("api", "pane_pid")
    result = world.ccs("new", "api").fails(1, "ccs restore", "ccs attach", "ccs kill")
    error_of(result, "stale-pane")
    assert world.pane("api", "pane_pid") == pane


def test_an_exit_at_start_fails_at_once_and_can_be_repeated(world):
    world.standin(exit_at_start="Error: the disk is on fire")
    world.write_transcript(world.repo("api"), "an unrelated conversation", at=1_700_000_000)
    result = world.ccs("new", "api", "--", "task", env={"CCS_NEW_TIMEOUT": 9999})
    error_of(result.fails(1, "the disk is on fire"), "not-registered")
    assert world.ls()["api"]["status"] == "stopped"
    world.standin()
    assert world.new("api", "--", "task")["created"]
    until(lambda: world.messages() == ["task"])


def test_repeating_spares_a_program_in_the_stopped_pane(world):
    world.new(world.repo("api"))
    world.exit("api")
    world.type("api", "sleep 9999")
    [editor] = until(lambda: world.processes("sleep"))
    error_of(world.ccs("new", "api"), "stale-pane")
    assert alive(editor)


def test_repeating_spares_the_users_split(world):
    world.new(world.repo("api"))
    world.exit("api")
    editor = int(world.tmux("split-window", "-P", "-F", "#{pane_pid}", "-t", "=cc/api:", "sleep 9999"))
    assert world.new("api")["created"]
    assert alive(editor)


def test_a_timeout_shows_the_pane_and_keeps_it(world):
    world.standin(never_register="Thinking about starting")
    result = world.ccs("new", world.repo("api"), env={"CCS_NEW_TIMEOUT": 3})
    error_of(result.fails(1, "Thinking about starting"), "not-registered")
    assert world.ls()["api"]["status"] == "starting"


def test_a_dead_entry_with_the_same_id_is_not_registration(world):
    chosen, repo = new_id(), world.repo("api")
    world.write_entry(world.dead_pid(), repo, sessionId=chosen)
    world.standin(never_register=True)
    error_of(world.ccs("new", repo, "--session-id", chosen, env={"CCS_NEW_TIMEOUT": 1}), "not-registered")


def test_a_claude_that_has_never_run_fails_at_once(real):
    real.trust_file.unlink()
    result = real.ccs("new", "--tmp", env={"CCS_NEW_TIMEOUT": 9999})
    error_of(result.fails(1, "ccs attach"), "not-registered")


def test_the_first_run_screen_and_a_missing_login_are_named(world):
    world.standin(first_run=True)
    error_of(world.ccs("new", "--tmp", env={"CCS_NEW_TIMEOUT": 9999}).fails(1, "set up"), "not-registered")
    world.standin(logged_out=True)
    assert "/login" in world.ccs("new", "--tmp").ok().err


def test_a_missing_claude_is_named_and_nothing_is_made(world):
    result = world.ccs("new", "--tmp", env={"CCS_CLAUDE_BIN": "no-such-claude"})
    assert result.fails(1, "no-such-claude").json["error"]["exit"] == 1
    assert world.tmux_sessions() == list(world.scratch.glob("*")) == []


def test_a_tmux_failure_leaves_no_scratch_directory(world):
    script = 'case "$*" in *new-session*) echo "out of ptys" >&2; exit 1;; esac; exec tmux "$@"'
    result = world.ccs("new", "--tmp", env={"CCS_TMUX_BIN": world.script("failing-tmux", script)})
    error_of(result.fails(1, "out of ptys"), "tmux")
    assert not list(world.scratch.glob("*"))


@pytest.mark.parametrize(
    ("args", "code"),
    [
        ([], "usage"),
        (["api", "--tmp"], "usage"),
        (["api", "more"], "usage"),
        (["api", "--nope"], "usage"),
        (["api@"], "usage"),
        (["--tmp", "--label", "novalue"], "usage"),
        (["--tmp", "--label", "=v"], "usage"),
        (["api@fix", "--label", "a=b\nc"], "usage"),
        (["api@fix", "--session-id", "1234"], "usage"),
        (["--tmp", "--session-id", "0123456789abcdef0123456789abcdef"], "usage"),
        (["--tmp", "--prompt-file", ".gitconfig", "--", "words"], "usage"),
        (["--tmp", "--base", "main"], "usage"),
        (["--tmp", "--", "x" * 128_001], "usage"),
        (["--tmp", "--prompt-file", "missing"], "prompt-file"),
        (["api@fix", "--prompt-file", "."], "prompt-file"),
        (["nothing"], "fail"),
        (["./nothing"], "fail"),
        (["hub"], "fail"),
    ],
    ids=lambda value: " ".join(value)[:40] if isinstance(value, list) else value,
)
def test_bad_input_makes_nothing(world, args, code):
    repo = world.repo("api")
    error_of(world.ccs("new", *args), code, 2 if code == "usage" else 1)
    assert world.tmux_sessions() == []
    assert world.trusted() == set()
    assert not world.scratch.exists() and not (repo / ".worktrees").exists()


@pytest.mark.parametrize("content", [b"a\0b", b"caf\xe9", b"x" * 5_000_000], ids=["nul", "latin-1", "huge"])
def test_a_prompt_that_cannot_arrive_intact_is_refused(world, content):
    result = world.ccs("new", "--tmp", "--prompt-file", world.write("prompt", content))
    assert result.json["error"]["code"] in ("usage", "prompt-file")
    assert not world.scratch.exists()


def test_a_scratch_directory_is_marked(world):
    parent = new_id()
    session = world.new("--tmp", env={"CLAUDE_CODE_SESSION_ID": parent})
    [place] = world.scratch.iterdir()
    assert (session["slug"], session["path"]) == (f"tmp-{place.name}", str(place))
    assert [path.name for path in place.iterdir()] == [".ccs.json"]
    mark = json.loads((place / ".ccs.json").read_text())
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", mark["issuedAt"])
    version, host = world.ccs("version", "-s").out.strip(), world.run("uname", "-n").out.strip()
    assert list(mark.items()) == [
        ("schema", 1),
        ("workspaceId", place.name),
        ("kind", "scratch"),
        ("issuedAt", mark["issuedAt"]),
        ("issuedBy", {"ccs": version, "host": host, "sessionId": parent}),
        ("issuedSlug", session["slug"]),
        ("issuedSessionId", session["sessionId"]),
    ]


def test_the_scratch_limit_counts_live_sessions_managed_or_not(world):
    world.configure(CCS_SCRATCH_SLOTS=2)
    first = world.new("tmp")
    (world.scratch / "own").mkdir()
    world.trust(world.scratch / "own")
    world.outside_claude(world.scratch / "own")
    error_of(world.ccs("new", "--tmp"), "scratch-full")
    world.ccs("resolve", "--tmp").fails()
    world.ccs("kill", first["slug"]).ok()
    assert world.new("--tmp")["created"]


def test_the_scratch_limit_holds_in_a_race(world):
    world.configure(CCS_SCRATCH_SLOTS=3)
    results = parallel(lambda _: world.ccs("new", "--tmp"), range(10))
    assert sum(result.code == 0 for result in results) == len(list(world.scratch.iterdir())) == 3


def test_a_launch_record_that_cannot_be_written_only_warns(world):
    result = world.ccs("new", "--tmp", env={"CCS_LAUNCHED_FILE": world.write("file") / "launched"}).ok()
    assert "launched" in result.err
    assert result.json["created"]


@pytest.mark.parametrize("step", ["launch-prepared", "launch-started"])
@pytest.mark.parametrize("target", ["api", "api@fix"])
def test_repeating_after_the_server_was_killed_half_way(world, step, target):
    world.repo("api")
    command = ["new", target, "--label", "a=b", "--", "the task"]
    world.ccs(*command, env={"CCS_FAILPOINT": step}).fails()
    session = world.ccs(*command).ok().json
    assert until(world.messages) == ["the task"]
    assert [row["labels"] for row in world.ls().values()] == [{"a": "b"}]
    assert len(world.launches()) == 1
    assert session["sessionId"] in (world.config_dir / "launched").read_text()


def test_a_prompt_file_may_be_a_pipe(world):
    world.run("bash", "-c", "ccs new --tmp --prompt-file <(echo from a pipe)").ok()
    assert until(world.messages) == ["from a pipe"]


def test_a_linked_scratch_root_is_resolved(world):
    elsewhere = world.directory("elsewhere", trusted=False)
    world.scratch.symlink_to(elsewhere)
    session = world.new("--tmp")
    assert session["path"] == str(elsewhere / session["slug"].removeprefix("tmp-"))
    assert not world.new(world.scratch / session["slug"].removeprefix("tmp-"))["created"]


@pytest.mark.parametrize(
    "prefix", ["a.b/", "a:b/", "#(touch ran)#S ", "$", "%", "=", "-", "日本/", "a\\b", "a;"]
)
def test_an_odd_prefix_works_or_is_refused(world, prefix):
    world.export(CCS_PREFIX=prefix)
    result = world.ccs("new", world.repo("api"), "--label", "a=b")
    if result.code == 0:
        assert world.ls()["api"]["labels"] == {"a": "b"}
        world.ccs("kill", "api").ok()
    else:
        result.fails(2, "CCS_PREFIX")
    assert world.tmux_sessions() == find(world.root, "ran") == []


@pytest.mark.parametrize(("name", "escape"), [(".dotfiles", []), (".hidden", []), (".x", ["--"])])
def test_a_slug_that_starts_with_a_dash_can_be_used(world, name, escape):
    slug = world.new(world.directory(name))["slug"]
    assert slug == name.replace(".", "-")
    world.ccs("send", *escape, slug, "hello").ok()
    assert world.ccs("wait", *escape, slug).ok().out.split() == [slug, "done"]
    assert "echo: hello" in world.ccs("read", *escape, slug).ok().out
    world.ccs("kill", "-f", *escape, slug).ok()
    world.ccs("restore", *(["-y", "--", slug] if escape else [slug, "-y"])).ok()
    assert list(world.ls()) == [slug]


@linux_only("such names")
def test_a_directory_whose_name_is_not_utf8_is_refused(world):
    place = world.directory("caf\udce9", trusted=False)
    assert world.ccs("new", ".", cwd=place).code in (1, 2)
    assert world.tmux_sessions() == []
